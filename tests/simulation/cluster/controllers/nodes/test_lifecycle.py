import pytest

from tests.support.documents import (
    condition,
    deployment,
    document,
    pod,
    pool,
    scenario,
    simulate,
    terminating,
)

FAIL = {"at": "1m", "fail": "node/general-0"}


def fail_first(count):
    return [{"at": "1m", "fail": f"node/general-{number}"} for number in range(count)]


def taints(node):
    return sorted(f"{each['key']}:{each['effect']}" for each in node["spec"].get("taints") or ())


def evicting(result, at):
    return sum("NoExecute" in str(taints(node)) for node in result.get("nodes", at=at))


def test_a_failure_is_noticed_after_50_seconds_and_pods_are_evicted_300_later():
    plan = scenario(FAIL, {"at": "20m", "recover": "node/general-0"})

    result = simulate(pool(2), pod("p", nodeName="general-0"), plan)

    def ready(kind, at):
        return condition(result.get(kind, at=at)[0], "Ready")["status"]

    assert (ready("nodes", "109999ms"), ready("nodes", "110s")) == ("True", "Unknown")
    assert (ready("pods", "109999ms"), ready("pods", "110s")) == ("True", "False")
    assert taints(result.get("nodes", at="110s")[0]) == [
        "node.kubernetes.io/unreachable:NoExecute",
        "node.kubernetes.io/unreachable:NoSchedule",
    ]
    counts = [len(terminating(result.get("pods", at=at))) for at in ("409999ms", "410s", "19m")]
    assert counts == [0, 1, 1]
    assert (ready("nodes", "20m"), taints(result.get("nodes", at="20m")[0])) == ("True", [])
    assert result.get("pods", at="21m") == []


def test_a_node_that_says_it_is_not_ready_differs_from_an_unreachable_one():
    node = simulate(pool(2), scenario(FAIL | {"notReady": True}, until="2m")).get("nodes")[0]

    assert condition(node, "Ready")["status"] == "False"
    assert "node.kubernetes.io/not-ready:NoExecute" in taints(node)


def test_the_pods_of_a_node_that_says_it_is_not_ready_stay_ready_until_they_are_evicted():
    plan = scenario(FAIL | {"notReady": True}, until="10m")

    result = simulate(pool(2), pod("p", nodeName="general-0"), plan)

    assert condition(result.get("pods", at="369s")[0], "Ready")["status"] == "True"
    assert [len(terminating(result.get("pods", at=at))) for at in ("369s", "370s")] == [0, 1]


@pytest.mark.parametrize("back_at", ["90s", "5m"])
def test_a_node_that_is_back_in_time_keeps_its_pods(back_at):
    plan = scenario(FAIL, {"at": back_at, "recover": "node/general-0"})

    (survivor,) = simulate(pool(2), pod("p", nodeName="general-0"), plan).get("pods")

    assert condition(survivor, "Ready")["status"] == "True"


def test_availability_falls_at_the_failure_itself():
    result = simulate(pool(2), deployment("web", 2, cpu=3), scenario(FAIL, until="70s"))

    assert result.summary().to_dict()["workloads"]["default/deployment/web"]["ready_min"] == 1


@pytest.mark.parametrize(
    ("size", "down", "tainted"),
    [
        pytest.param(10, 4, [1, 2, 4], id="one node every ten seconds"),
        pytest.param(3, 2, [1, 2, 2], id="two nodes never trip the brake"),
        pytest.param(10, 6, [0, 0, 0], id="a small zone that is mostly down evicts nothing"),
        pytest.param(60, 40, [1, 1, 2], id="a large one slows to a node every hundred seconds"),
        pytest.param(4, 4, [0, 0, 0], id="with every node down nothing is evicted"),
    ],
)
def test_the_rate_limits_on_mass_eviction(size, down, tainted):
    result = simulate(pool(size), scenario(*fail_first(down), until="5m"))

    assert [evicting(result, at) for at in ("110s", "120s", "210s")] == tainted


def test_a_zone_that_is_wholly_down_is_evicted_at_the_normal_rate():
    outage = {"at": "1m", "fail": "nodes", "selector": "topology.kubernetes.io/zone=a"}

    result = simulate(pool(8, zones=["a", "b"]), scenario(outage, until="5m"))

    assert [evicting(result, at) for at in ("110s", "139s", "140s")] == [1, 3, 4]


def test_a_node_that_the_input_shows_as_unreachable_takes_no_pods():
    status = {
        "allocatable": {"cpu": 4, "pods": 9},
        "conditions": [{"type": "Ready", "status": "Unknown"}],
    }

    (waiting,) = simulate(document("v1", "Node", "down", status=status), pod("p")).get("pods")

    assert "untolerated taint" in condition(waiting, "PodScheduled")["message"]


@pytest.mark.parametrize(
    ("tolerations", "evicted_at"),
    [
        pytest.param([], "1m", id="an untolerated taint evicts at once"),
        pytest.param(
            [{"key": "spot", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 45}],
            "105s",
            id="tolerationSeconds count from the taint",
        ),
        pytest.param([{"operator": "Exists"}], None, id="without them the pod stays"),
    ],
)
def test_taints_that_evict(tolerations, evicted_at):
    plan = scenario({"at": "1m", "taint": "node/general-0", "taints": ["spot:NoExecute"]})

    result = simulate(pool(), pod("p", tolerations=tolerations), plan)

    times = [at for at in ("59999ms", "1m", "105s") if terminating(result.get("pods", at=at))]
    assert times == ([evicted_at] if evicted_at else [])
