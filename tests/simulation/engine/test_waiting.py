import pytest

import simulation
from simulation.cluster.core.clock import Stage
from simulation.engine.actions import Actions
from simulation.engine.applying import Applier
from simulation.engine.waiting import WhenFinished, WhenSettled
from tests.support.documents import budget, deployment, pool, scenario, stream, summary
from tests.support.workloads import workload

ONE_BY_ONE = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
DRAIN = {"at": "1h", "drain": "node/general-0"}
RESTART = {"at": "1h", "restart": "deployment/web"}


def start(*documents):
    """A run, a callback for it, and the calls that this gets with their times in seconds."""
    run, calls = simulation.Simulation(simulation.load(list(documents))), []
    return run, lambda outcome: calls.append((run.now_ms / 1000, outcome)), calls


@pytest.mark.parametrize(
    ("event", "extra", "expected"),
    [
        pytest.param(DRAIN, [], [(3630, True)], id="a drain"),
        pytest.param(RESTART, [], [(3640, True)], id="a rollout"),
        pytest.param({"at": "1h", "cordon": "node/general-0"}, [], [(3600, True)], id="neither"),
        pytest.param(DRAIN, [budget("web", minAvailable=2)], [], id="one that is blocked"),
    ],
)
def test_waiting_for_what_an_event_started(event, extra, expected):
    documents = [pool(), deployment("web", 2), *extra]
    run, then, calls = start(*documents, scenario(behaviors=[{"startup": 20}]))
    (parsed,) = simulation.load([*documents, scenario(event)]).settings.events

    def perform(cluster):
        WhenFinished(cluster, then)
        Actions(cluster, Applier(cluster)).perform(parsed)

    run.cluster.clock.call_at(parsed.at_ms, Stage.EVENTS, perform, run.cluster, True)
    list(run)

    assert calls == expected


@pytest.mark.parametrize(
    ("documents", "settings", "last_change"),
    [
        pytest.param([pool(), deployment("web")], {}, 100, id="a pod that starts"),
        pytest.param([pool(), deployment("web", cpu=9)], {}, 0, id="one that fits nowhere"),
        pytest.param(
            [pool(), workload("StatefulSet", "web", replicas=3, minReadySeconds=60)],
            {},
            3 * (100 + 60),
            id="pods that start in turn",
        ),
        pytest.param(
            [pool(0, autoscale={"min": 0, "max": 1}, bootTime="5m"), deployment("web")],
            {},
            10 + 300 + 100,
            id="a node that the autoscaler adds",
        ),
        pytest.param(
            [pool(), pool(name="spare", at=1), deployment("web")],
            {"events": [{"at": 2, "fail": "node/general-0"}]},
            2 + 50 + 300 + 100,
            id="a pod that leaves a failed node",
        ),
        pytest.param(
            [pool(), stream("jobs", arrivals={"every": "5s"}, runtime="200s")],
            {},
            0,
            id="a stream that never ends",
        ),
    ],
)
def test_waiting_for_a_cluster_to_settle(documents, settings, last_change):
    run, then, calls = start(*documents, scenario(behaviors=[{"startup": 100}], **settings))
    WhenSettled(run.cluster, then, 3_600_000)

    list(run)

    ((seconds, settled),) = calls
    assert settled
    assert last_change < seconds <= last_change + 30


def test_giving_up_on_a_cluster_that_does_not_settle():
    run, then, calls = start(pool(), deployment("web"), scenario(behaviors=[{"startup": "5h"}]))
    WhenSettled(run.cluster, then, 600_000)

    list(run)

    assert calls == [(600, False)]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("Deployment", {"replicas": 10, "strategy": ONE_BY_ONE}),
        ("StatefulSet", {"replicas": 10, "podManagementPolicy": "Parallel"}),
        ("DaemonSet", {}),
    ],
)
def test_a_run_without_until_sees_a_long_rollout_finish(kind, fields):
    restart = {"at": "1h", "restart": f"{kind.lower()}/web"}
    settings = scenario(restart, behaviors=[{"startup": "8m", "shutdown": 0}])

    found = summary(pool(10), workload(kind, "web", **fields), settings)

    assert found["operations"][0]["ended_seconds"] == 3600 + 10 * 480
    assert found["warnings"] == []
    assert 900 <= found["simulated_seconds"] - found["operations"][0]["ended_seconds"] < 1800


def test_and_a_drain_whose_budget_waits_for_hours_on_a_slow_start():
    documents = [pool(), pool(name="spare", at=60), deployment("web", 2)]
    settings = scenario(DRAIN | {"at": "3h"}, behaviors=[{"startup": "2h"}])

    (drain,) = summary(*documents, budget("web", maxUnavailable=1), settings)["operations"]

    assert drain["ended_seconds"] == 5 * 3600 + 30


def test_but_it_does_not_wait_for_one_that_is_blocked_for_good():
    found = summary(pool(), deployment("web"), budget("web", minAvailable=1), scenario(DRAIN))

    assert (found["operations"][0]["state"], found["simulated_seconds"]) == ("blocked", 2 * 3600)
