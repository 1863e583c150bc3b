import os
import resource
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

from kubesimweb.cli import main
from kubesimweb.common.memory import is_out_of_memory
from tests.support.documents import deployment, pool, scenario, stream

TICKING = [pool(), deployment("web"), stream("s", arrivals={"every": "1s"}, runtime="1s")]
COMMANDS = ["run", "get pods", "explain web", "plan", "headroom deploy/web", "compare --seeds 2"]


def kubesim(words, documents):
    text = yaml.safe_dump_all(documents)
    return CliRunner().invoke(main, [*words.split(), "-f", "-"], text, catch_exceptions=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_until_that_passes_the_pod_limit_is_refused(command):
    done = kubesim(f"{command} --until 3650d", TICKING)

    assert done.exit_code == 2
    assert "spec.arrivals: with this the input has 315,360,001 pods" in done.stderr


def test_an_until_that_brings_it_under_the_limit_is_not():
    assert kubesim("run --until 1m", [*TICKING, scenario(until="3650d")]).exit_code == 0


@pytest.mark.parametrize("command", ["run", "compare --seeds 2 --workers 1"])
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS")
@pytest.mark.slow
def test_running_out_of_memory_is_a_plain_message(command):
    cap = 400 * 2**20
    done = subprocess.run(
        [sys.executable, "-m", "kubesimweb", *command.split(), "-f", "-"],
        input=yaml.safe_dump_all([pool(), deployment("web", 9_000_000)]),
        capture_output=True,
        text=True,
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        timeout=120,
    )

    assert done.returncode == 2
    assert done.stderr.startswith("error: out of memory")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("error", "is_memory"),
    [
        (SystemError("<function run> returned NULL without setting an exception"), True),
        (SystemError("error return without exception set"), True),
        (ImportError("libllvmlite.so: failed to map segment from shared object"), True),
        (ValueError("not enough memory on any node"), False),
    ],
)
def test_the_other_forms_that_it_takes_are_known(error, is_memory):
    assert is_out_of_memory(error) == is_memory
