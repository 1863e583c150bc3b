import json

from tests.kubesimweb.cli.test_commands import kubesim
from tests.support.documents import pod, pool
from tests.support.gpus import GPU, gpu_pod, gpu_pool

INPUT = gpu_pool(2), gpu_pod("p", 0.4)


def test_the_answer_comes_first_and_then_the_curve():
    done = kubesim("fill", "--scheduler", "fgd", "--seeds", 2, documents=INPUT)

    lines = done.stdout.splitlines()
    assert lines[0] == f"fgd allocated 80.00% of {GPU}"
    assert "16 placed of 26 offered" in done.stdout
    assert lines[-1].split() == ["130%", "80.00%"]


def test_json_has_each_seed():
    options = "--resource", GPU, "--to", 0.5, "--seed", 3, "--seeds", 2, "-o", "json"

    found = json.loads(kubesim("fill", *options, documents=INPUT).stdout)

    assert (found["allocated"], found["scheduler"]) == (0.5, "kube-1.34")
    assert [run["seed"] for run in found["runs"]] == [3, 4]


def test_a_cluster_without_gpus_is_bad_input():
    done = kubesim("fill", documents=[pool(), pod("p")])

    assert done.exit_code == 2
    assert f"no node of the input has {GPU}: use one of cpu, memory, pods" in done.stderr
