import json
import subprocess
import sys

import pytest
import yaml

from tests.support.documents import deployment, pool, scenario


@pytest.fixture
def submit(server, tmp_path):
    def call(documents, *arguments, **environment):
        (tmp_path / "input.yaml").write_text(yaml.safe_dump_all(documents))
        return subprocess.run(
            [sys.executable, "-m", "kubesimweb", "submit", "-f", tmp_path, *arguments],
            env=server.env | environment,
            capture_output=True,
            text=True,
        )

    return call


def test_the_local_server_is_found_and_the_link_is_printed(server, submit):
    done = submit([pool(), deployment("web")], KUBESIM_TOKEN="")

    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"{server.url}/runs/")


def test_waiting_gives_the_run_and_the_verdict_of_its_expectations(submit):
    check = scenario(expect=[{"metric": "pods.running", "atLeast": 3}])

    done = submit([pool(), deployment("web", 2), check], "--wait", "--seed", "4", "-o", "json")

    run = json.loads(done.stdout)
    assert (run["status"], run["summary"]["seed"], done.returncode) == ("succeeded", 4, 1)


def test_the_servers_complaints_name_the_local_file(submit):
    done = submit([pool(cpu="lots")])

    assert done.returncode == 2
    assert "input.yaml:7: spec.allocatable.cpu" in done.stderr


def test_a_wrong_token_is_said_plainly(server, submit):
    done = submit([pool()], "--server", server.url, KUBESIM_TOKEN="wrong")

    assert (done.returncode, "401" in done.stderr) == (2, True)


def test_without_a_server_it_says_how_to_start_one(submit, tmp_path):
    done = submit([pool()], KUBESIM_HOME=str(tmp_path))

    assert (done.returncode, "kubesim serve" in done.stderr) == (2, True)


def test_a_trace_is_windowed_and_compressed_on_the_server(submit, tmp_path):
    (tmp_path / "trace.csv").write_text("arrival,runtime,cpu\n0,1m,1\n2h,1m,1\n4h,1m,1\n")

    done = submit([pool()], "--window", "2h..", "--compress-arrivals", "2", "--wait", "-o", "json")

    run = json.loads(done.stdout)
    assert (run["summary"]["pods"]["total"], run["now_ms"]) == (2, 61 * 60_000)
