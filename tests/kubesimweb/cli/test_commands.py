import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from kubesimweb.cli import main
from kubesimweb.examples import FOLDER, all_examples
from tests.support.documents import deployment, pod, pool, scenario, stream

MICROSERVICES = Path(__file__).parents[4] / "shared/samples/microservices-demo.yaml"
TOO_FULL = pool(cpu=1), deployment("web", 3, cpu="400m")


def kubesim(*arguments, documents=()):
    given = ["-f", "-"] if documents else []
    words = [*map(str, arguments), *given]
    text = yaml.safe_dump_all(documents)
    return CliRunner().invoke(main, words, input=text, catch_exceptions=False)


def test_the_summary_says_what_is_pending_and_why():
    done = kubesim("run", documents=TOO_FULL)

    assert done.exit_code == 0
    assert "3: 1 pending, 2 running" in done.stdout
    assert "1 Insufficient cpu" in done.stdout


def test_json_goes_to_standard_output_and_warnings_to_standard_error():
    done = kubesim("run", "-o", "json", "--seed", 7, documents=[pool(), pod("p"), pod("p")])

    figures = json.loads(done.stdout)
    assert (figures["seed"], figures["pods"]["total"]) == (7, 1)
    assert figures["warnings"][0] in done.stderr


@pytest.mark.parametrize(("most", "status", "verdict"), [(1, 0, "passed"), (0, 1, "FAILED")])
def test_an_expectation_decides_the_exit_status(most, status, verdict):
    check = scenario(expect=[{"metric": "pods.pending", "atMost": most}])

    done = kubesim("run", documents=[*TOO_FULL, check])

    assert done.exit_code == status
    assert verdict in done.stdout


def test_bad_input_lists_every_problem_with_its_place():
    done = kubesim("run", documents=[pool(cpu="lots"), deployment("web", "three")])

    assert done.exit_code == 2
    assert "<stdin>:7: spec.allocatable.cpu" in done.stderr
    assert "spec.replicas" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["run", "--until", "soon"], 2, "not a duration"),
        (["run", "--scheduler", "best"], 2, "bin-packing"),
        (["run", "-f", "absent.yaml"], 2, "absent.yaml"),
        (["run", "--export", "pdf=x"], 2, "perfetto"),
        (["run", "--window", "1d"], 2, "FROM..TO"),
        (["get", "gadgets"], 2, "gadgets"),
        (["get", "pods", "-l", "a b"], 2, "key=value"),
        (["get", "pod/nobody"], 1, "not found"),
        (["explain", "nobody"], 1, "nobody"),
        (["explain", "deployment/nobody"], 1, "has no deployment/nobody"),
    ],
    ids=str,
)
def test_a_slip_gets_a_message(arguments, status, said):
    done = kubesim(*arguments, documents=TOO_FULL)

    assert done.exit_code == status
    assert said in done.stderr


def test_users_text_cannot_steer_the_terminal():
    evil = pod("p", container={"image": "a\x1b]0;owned\x07"})

    done = kubesim("get", "events", documents=[pool(), evil])

    assert "owned" in done.output
    assert "\x1b]" not in done.output


@pytest.mark.parametrize(("until", "pods", "warned"), [([], 19, False), (["--until=1h"], 7, True)])
def test_get_goes_on_to_a_later_time_unless_until_ends_the_run(until, pods, warned):
    endless = [pool(), stream("ci", arrivals={"every": "10m"})]

    done = kubesim("get", "pods", "--at", "3h", "-o", "json", *until, documents=endless)

    assert len(json.loads(done.stdout)["items"]) == pods
    assert ("after the run's until" in done.stderr) == warned


def test_get_shows_kubectls_columns_at_any_time():
    documents = [pool(), stream("ci", count=2, arrivals={"every": "2m"}, runtime="1m")]

    done = kubesim("get", "po", "--at", "130s", documents=documents)

    assert [line.split() for line in done.stdout.splitlines()] == [
        ["NAMESPACE", "NAME", "READY", "STATUS", "RESTARTS", "AGE"],
        ["default", "ci-0", "0/1", "Completed", "0", "2m10s"],
        ["default", "ci-1", "1/1", "Running", "0", "10s"],
    ]


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_get_prints_a_list(output):
    done = kubesim("get", "pods", "-l", "app=b", "-o", output, documents=[pod("a"), pod("b")])

    listed = yaml.safe_load(done.stdout)
    assert (listed["kind"], [each["metadata"]["name"] for each in listed["items"]]) == (
        "List",
        ["b"],
    )


def test_explain_gives_the_numbers():
    done = kubesim("explain", "big", documents=[pool(cpu=1), pod("big", cpu=2)])

    assert "asks 2 cpu" in done.stdout


@pytest.mark.parametrize(("options", "placed"), [([], 1), (["--scheduler", "Picky"], 0)])
def test_a_plugin_file_is_used_when_named_and_otherwise_warned_of(tmp_path, options, placed):
    (tmp_path / "picky.py").write_text(
        "from simulation.scheduler import Plugin, Rejection\n"
        "class Picky(Plugin):\n"
        "    def filter(self, pod, nodes):\n"
        "        yield Rejection('too small', where=nodes.allocatable('cpu') < 99_000)\n"
    )
    command = [sys.executable, "-m", "kubesimweb", "run", "-f", "-", "-o", "json", *options]

    done = subprocess.run(
        [*command, "--plugin", tmp_path / "picky.py"],
        input=yaml.safe_dump_all([pool(), pod("p")]),
        capture_output=True,
        text=True,
    )

    assert json.loads(done.stdout)["pods"]["running"] == placed
    assert ("--scheduler Picky" in done.stderr) is bool(placed)


def test_the_exported_input_reproduces_the_run(tmp_path):
    exported = tmp_path / "input.yaml"
    options = ["--seed", 5, "--until", "50m", "--scheduler", "bin-packing"]
    exports = ["--export", f"input={exported}", "--export", f"pods={tmp_path}/pods.csv"]

    first = kubesim("run", "-f", FOLDER / "ci-rush.yaml", "-o", "json", *options, *exports)

    assert kubesim("run", "-f", exported, "-o", "json").stdout == first.stdout
    rows = (tmp_path / "pods.csv").read_text().splitlines()
    assert len(rows) == 1 + json.loads(first.stdout)["pods"]["total"]


@pytest.mark.parametrize("example", all_examples(), ids=lambda example: example.name)
def test_each_example_asks_a_question_and_runs(example):
    done = kubesim("run", "-f", FOLDER / f"{example.name}.yaml")

    assert example.question.endswith("?")
    assert example.description
    assert done.exit_code == 0


@pytest.mark.skipif(not MICROSERVICES.exists(), reason="the sample files are not here")
@pytest.mark.parametrize(("nodes", "all_run"), [(pool(3, cpu=4), True), (pool(1, cpu=1), False)])
def test_a_real_application_unchanged(nodes, all_run):
    done = kubesim("run", "-o", "json", "-f", MICROSERVICES, documents=[nodes])

    figures = json.loads(done.stdout)
    assert figures["pods"]["running"] + figures["pods"]["pending"] == 12
    assert (figures["pods"]["running"] == 12) is all_run
    assert any("Insufficient cpu" in each["message"] for each in figures["stuck"]) is not all_run


def test_a_run_loads_neither_django_nor_the_compiler():
    command = [sys.executable, "-X", "importtime", "-m", "kubesimweb", "run"]

    done = subprocess.run([*command, "-f", FOLDER / "release-day.yaml"], capture_output=True)

    imported = {line.split(b"|")[-1].strip() for line in done.stderr.splitlines()}
    assert b"numpy" in imported
    assert not imported & {b"django", b"celery", b"llvmlite"}


def test_a_terminal_gets_a_progress_bar_once_the_work_is_long():
    script = (
        "import time; from kubesimweb.cli.output import progress_bar\n"
        "with progress_bar() as show: show(0.1, 'early'); time.sleep(0.6); show(0.5, 'late')"
    )
    ours, theirs = pty.openpty()

    subprocess.run(
        [sys.executable, "-c", script], stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )

    shown = os.read(ours, 65536).decode()
    assert "50%" in shown
    assert "early" not in shown
