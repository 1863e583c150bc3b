"""A change at time 0 starts from the dump, so it has the figures of one that comes later."""

from copy import deepcopy

import pytest

from simulation import load, run
from tests.support.documents import document
from tests.support.dumped_workloads import live_node, ready, workload

FIGURES = ("ready_min", "unavailable_seconds", "shortfall_max", "shortfall_pod_seconds")


def dump(kind):
    placed = [("a", ready(took=40)), ("b", ready(took=40))]
    return [*workload(kind, "web", placed), live_node("a"), live_node("b")]


def release(kind, at, **spec):
    spec = deepcopy(dump(kind)[0]["spec"]) | spec
    spec["template"]["spec"]["containers"][0]["image"] = "web:next"
    made = document("apps/v1", kind, "web", spec=spec)
    made["metadata"]["annotations"] = {"kubesim/at": at}
    return made


def figures(kind, change):
    summary = run(load([*dump(kind), change]), until="30m").summary().to_dict()
    return [summary["workloads"][f"default/{kind.lower()}/web"][name] for name in FIGURES]


@pytest.mark.parametrize("at", ["0s", "1s"])
def test_a_release_that_recreates_its_pods_is_an_outage(at):
    change = release("Deployment", at, strategy={"type": "Recreate"})
    # The old pods take 30 s to stop, and the new ones 40 s to start.
    assert figures("Deployment", change) == [0, 70, 2, 140]


@pytest.mark.parametrize(
    ("kind", "spec"), [("StatefulSet", {}), ("DaemonSet", {}), ("Deployment", {"replicas": 4})]
)
def test_a_rolling_release(kind, spec):
    at_once = figures(kind, release(kind, "0s", **spec))
    assert at_once == figures(kind, release(kind, "1s", **spec))
    assert at_once[0] == (2 if spec else 1)


@pytest.mark.parametrize("action", ["drain", "fail"])
def test_the_loss_of_a_node(action):
    events = [{"at": "0s", action: "node/a"}]
    scenario = document("kubesim/v1", "Scenario", "s", spec={"events": events})
    assert figures("Deployment", scenario)[:3] == [1, 0, 1]
