import re
from collections import Counter

import pytest

from simulation.model.errors import SimulationError
from tests.support.documents import document, names, pod, pool, scenario, simulate
from tests.support.workloads import pods_at, stuck, workload


def scale(kind, at, replicas):
    return {"at": at, "scale": f"{kind}/web", "replicas": replicas}


def test_names_are_kubernetes_like_and_depend_on_the_seed_alone():
    web = workload("Deployment", "web", replicas=50)

    def names_with(*others, seed):
        result = simulate(pool(3), *others, web, seed=seed, until="1m")
        return names(result.get("pods", selector="app=web"))

    alone = names_with(seed=1)
    assert all(re.fullmatch(r"web-[4-9b-df]{6,10}-[b-df-hj-np-tv-z24-9]{5}", n) for n in alone)
    assert len(set(alone)) == 50
    assert names_with(workload("Deployment", "other", replicas=5), seed=1) == alone
    assert set(names_with(seed=2)).isdisjoint(alone)


def test_a_long_name_is_cut_to_make_room_for_the_suffix():
    owner = workload("ReplicaSet", "web")
    owner["metadata"]["name"] = "w" * 100

    (name,) = names(simulate(pool(), owner, until="1m").get("pods"))

    assert (len(name), name[:58]) == (63, "w" * 58)


@pytest.mark.parametrize(
    ("costs", "survivor"),
    [
        pytest.param((0, 0), "early", id="the pod that has been ready for less time goes"),
        pytest.param((-1, 0), "late", id="a lower deletion cost goes before that"),
        pytest.param(("soon", 1), "late", id="a cost that is no number counts as 0"),
    ],
)
def test_which_of_two_pods_goes(costs, survivor):
    pods = [pod("web", at=0), pod("web", at="50m")]
    for each, name, cost in zip(pods, ("early", "late"), costs, strict=True):
        each["metadata"]["name"] = name
        each["metadata"]["annotations"]["controller.kubernetes.io/pod-deletion-cost"] = str(cost)

    result = simulate(pool(), *pods, workload("ReplicaSet", "web", at="1h"), until="2h")

    assert names(result.get("pods")) == [survivor]


def test_a_deployment_thins_its_most_crowded_node_even_of_its_oldest_pods():
    result = simulate(
        pool(name="first"),
        pool(name="second", at="10m"),
        workload("Deployment", "web", replicas=4),
        scenario(
            {"at": "11m", "cordon": "node/first-0"},
            scale("deployment", "30m", 6),
            scale("deployment", "31m", 3),
            until="40m",
        ),
    )

    per_node = Counter(each["spec"]["nodeName"] for each in result.get("pods"))
    assert per_node == {"first-0": 1, "second-0": 2}


def test_a_large_set_that_shrinks_by_ones_still_gives_up_pending_pods_first():
    steps = [scale("replicaset", f"{minute}m", 200 - minute) for minute in range(1, 41)]

    result = simulate(
        pool(4), workload("ReplicaSet", "web", replicas=200), scenario(*steps, until="40m")
    )

    assert pods_at(result) == {"web:1 running": 160}


def test_a_matching_pod_that_comes_later_is_adopted_and_deleted_as_surplus():
    result = simulate(
        pool(), workload("ReplicaSet", "web", tag="2", replicas=2), pod("web", at="1m"), until="5m"
    )

    assert pods_at(result) == {"web:2 running": 2}


def test_a_relabelled_pod_is_released_and_outlives_its_owner():
    result = simulate(
        pool(),
        workload("ReplicaSet", "web", replicas=1),
        scenario(
            {"at": "1m", "label": "pods", "selector": "app=web", "labels": {"app": "debug"}},
            {"at": "5m", "delete": "replicaset/web"},
            until="10m",
        ),
    )

    assert pods_at(result, "2m") == {"web:1 running": 2}
    (released,) = result.get("pods")
    assert released["metadata"]["labels"] == {"app": "debug"}
    assert "ownerReferences" not in released["metadata"]


def test_refused_pods_are_reported_and_made_when_the_refusal_ends():
    owner = workload("ReplicaSet", "web", replicas=2, pod={"priorityClassName": "gold"})
    gold = document("scheduling.k8s.io/v1", "PriorityClass", "gold", at="5m", value=9)

    before, after = (simulate(pool(), owner, gold, until=until) for until in ("4m", "5m"))

    assert "no PriorityClass with name gold was found" in stuck(before)["FailedCreate"]
    assert (pods_at(after), stuck(after)) == ({"web:1 running": 2}, {})


@pytest.mark.parametrize("kind", ["ReplicaSet", "Deployment", "StatefulSet"])
def test_pods_that_their_node_refuses_for_ever_stop_the_run(kind):
    owner = workload(kind, "web", cpu=8, pod={"nodeName": "general-0"})

    with pytest.raises(SimulationError, match=f"default/{kind.lower()}/web makes pods without end"):
        simulate(pool(), owner, until="1h")
