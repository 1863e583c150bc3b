import os
import subprocess
import sys

import numpy as np
import pytest

import simulation
from kubesimweb.examples import FOLDER, all_examples
from tests.support.documents import (
    deployment,
    document,
    pod,
    pool,
    scenario,
    simulate,
    stream,
    summary,
    template,
)

JOB = {"spec": {"template": template("tick", restartPolicy="Never")}}
CRON = document("batch/v1", "CronJob", "tick", spec={"schedule": "0 * * * *", "jobTemplate": JOB})
ENDLESS = stream("ci", arrivals={"every": "10m"}, runtime="1m")


@pytest.mark.parametrize(
    ("documents", "seconds"),
    [
        pytest.param([], 0, id="nothing to do ends at once"),
        pytest.param([pod("p", at="30d", runtime="1m")], 30 * 86_400 + 60, id="at the last exit"),
        pytest.param([deployment("web")], 3600, id="an hour on, if a pod runs for ever"),
        pytest.param([pod("p", cpu=9)], 3600, id="or is pending for ever"),
        pytest.param([deployment("web"), pod("p", runtime="2h")], 3 * 3600, id="after an exit"),
        pytest.param([ENDLESS], 3600, id="an endless stream does not prolong it"),
        pytest.param([CRON], 86_400, id="a day with a CronJob"),
        pytest.param([pod("p", runtime="1m"), scenario(until="5m")], 300, id="until, though idle"),
    ],
)
def test_when_a_run_ends(documents, seconds):
    assert summary(pool(), *documents)["simulated_seconds"] == seconds


def test_what_is_due_at_until_still_happens():
    assert summary(pool(), pod("p", runtime="5m"), until="5m")["pods"]["succeeded"] == 1


def test_an_exit_makes_room_for_an_arrival_at_the_same_instant():
    urgent = document("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=9)
    second = pod("second", cpu=4, at="1m", priorityClassName="urgent")

    figures = summary(pool(), urgent, second, pod("first", cpu=4, runtime="1m"))

    assert (figures["wait_seconds"]["max"], figures["disruptions"]["preemptions"]) == (0, 0)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("rival", [deployment("rival", cpu=3), stream("rival", count=1, cpu=3)])
def test_pods_queue_in_input_order_whatever_makes_them(rival, order):
    workloads = [pod("bare", cpu=3), rival][::order]

    pods = simulate(*workloads, pool()).get("pods")

    (winner,) = [each for each in pods if each["status"]["phase"] == "Running"]
    assert winner["metadata"]["labels"]["app"] == workloads[0]["metadata"]["name"]


def test_a_policy_that_arrives_mid_run_affects_only_later_pods():
    limits = [{"type": "Container", "defaultRequest": {"memory": "1Gi"}}]
    defaults = document("v1", "LimitRange", "defaults", at="1m", spec={"limits": limits})

    pods = simulate(pool(), stream("ci", count=2, arrivals={"every": "1m"}), defaults).get("pods")

    requests = [each["spec"]["containers"][0]["resources"]["requests"] for each in pods]
    assert [each.get("memory") for each in requests] == [None, "1Gi"]


@pytest.mark.parametrize("example", all_examples(), ids=lambda example: example.name)
@pytest.mark.slow
def test_how_the_work_is_divided_changes_nothing(example):
    loaded = simulation.load(simulation.Source(example.name, example.text.encode()))
    whole = np.hstack([chunk.columns for chunk in simulation.Simulation(loaded)])

    run = simulation.Simulation(loaded)
    while not run.done:
        run.advance(1)

    assert np.array_equal(run.flush().columns, whole)


def test_a_burst_is_cut_into_steps_with_rising_progress():
    run = simulation.Simulation(simulation.load([pool(60), stream("ci", count=5000, cpu="10m")]))

    progress = [run.progress for _ in run]

    assert len(progress) > 2
    assert progress == sorted(progress)
    assert 0 < progress[0] < progress[-1] == 1


DIGESTS = """
import pathlib, sys, simulation
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.yaml")):
    print(path.name, [each.digest() for each in simulation.Simulation(simulation.load(path))])
"""


@pytest.mark.slow
def test_separate_processes_give_identical_journals_whatever_the_hash_seed():
    def digests(hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", DIGESTS, FOLDER], env=environment)

    first = digests("1")

    assert len(first.splitlines()) == len(all_examples())
    assert first == digests("2")


@pytest.mark.parametrize(
    "option", [{"until": "soon"}, {"seed": 2**70}, {"scheduler": "best"}], ids=str
)
def test_a_bad_option_is_bad_input(option):
    with pytest.raises(simulation.InvalidInput, match=next(iter(option))):
        simulate(pool(), **option)
