import pytest

from tests.support.documents import names, pod, pool, scenario, simulate
from tests.support.workloads import (
    as_dumped,
    creation_seconds,
    dumped_pod,
    pods_at,
    rolling,
    stuck,
    workload,
)

UPDATE = {"at": "10m", "setImage": "daemonset/agent", "image": "agent:2"}


def agent(**options):
    return workload("DaemonSet", "agent", **options)


def test_it_follows_a_pool_that_grows_and_shrinks():
    resize = [
        {"at": at, "scale": "nodepool/general", "replicas": n} for at, n in (("1m", 4), ("5m", 1))
    ]

    result = simulate(pool(2, bootTime="1m"), agent(), scenario(*resize, until="10m"))

    running = [pods_at(result, at) for at in ("90s", "2m", "5m")]
    assert running == [{"agent:1 running": count} for count in (2, 4, 1)]
    assert result.summary().to_dict()["workloads"]["default/daemonset/agent"]["desired"] == 1


def test_a_pod_waits_for_its_own_node_although_another_has_room():
    full = pod("big", cpu=4, nodeName="general-0")

    result = simulate(pool(2), full, agent(), until="1m")

    assert pods_at(result, app="agent") == {"agent:1 pending": 1, "agent:1 running": 1}


@pytest.mark.parametrize(
    ("options", "created"),
    [
        pytest.param({}, [630, 660, 690, 720], id="one node at a time, after the old pod has gone"),
        pytest.param(
            {"minReadySeconds": 10}, [630, 670, 710, 750], id="minReadySeconds adds a pause"
        ),
        pytest.param(
            {"updateStrategy": rolling(maxUnavailable="50%")}, [630, 630, 660, 660], id="in halves"
        ),
        pytest.param(
            {"updateStrategy": rolling(maxSurge=1, maxUnavailable=0), "minReadySeconds": 10},
            [600, 610, 620, 630],
            id="a surge does not wait for old pods",
        ),
        pytest.param({"updateStrategy": {"type": "OnDelete"}}, [0] * 4, id="OnDelete does nothing"),
    ],
)
def test_the_pace_of_an_update(options, created):
    result = simulate(pool(4), agent(**options), scenario(UPDATE, until="20m"))

    assert creation_seconds(result.get("pods")) == created


def test_one_failed_node_stops_an_update_until_it_recovers():
    events = [
        {"at": "1m", "fail": "node/general-2"},
        UPDATE,
        {"at": "30m", "recover": "node/general-2"},
    ]

    during, after = (
        simulate(pool(3), agent(), scenario(*events, until=until)) for until in ("29m", "40m")
    )

    assert pods_at(during) == {"agent:1 running": 2, "agent:1 terminating": 1}
    assert "general-2 has failed" in stuck(during)["RolloutStalled"]
    assert (pods_at(after), stuck(after)) == ({"agent:2 running": 3}, {})


def test_a_pod_that_its_node_refuses_is_made_again_ever_more_slowly():
    result = simulate(pool(), agent(cpu=8, pod={"nodeName": "general-0"}), until="1h")

    made = [creation_seconds(result.get("pods", at=at)) for at in (0, 1, 6, 7, 1922, 1923)]
    assert made == [[0], [1], [3], [7], [1023], [1923]]


def test_dumped_pods_are_kept_and_only_the_outdated_one_is_replaced():
    pods = [
        dumped_pod(agent(tag=tag), f"agent-{tag}", node, labels={"controller-revision-hash": tag})
        for tag, node in (("old", "general-0"), ("new", "general-1"))
    ]

    result = simulate(pool(2), as_dumped(agent(tag="new")), *pods, until="5m")

    assert pods_at(result) == {"agent:new running": 2}
    assert "agent-new" in names(result.get("pods"))
    assert len(result.get("pods", selector="controller-revision-hash=new")) == 2
