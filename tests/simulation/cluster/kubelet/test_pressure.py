import re
from pathlib import Path

import pytest
import yaml

import simulation
from simulation.cluster.core.clock import Stage
from simulation.cluster.kubelet import Kubelet
from tests.support.documents import condition, document, pod, pool, scenario, simulate, summary
from tests.support.pod_status import assert_course, containers, events, glance, pod_at

READY, EVICTED = "Running ready", "Failed Evicted"
HIGH = document("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)


def user(name, *memory, request=None, limit=None, **options):
    """A pod that uses each amount of memory for ten seconds, and the last for an hour."""
    resources = {"requests": {"memory": request} if request else {}}
    if limit:
        resources["limits"] = {"memory": limit}
    made = pod(name, container={"resources": resources}, **options)
    phases = [{"seconds": 10, "resourceUsage": {"memory": amount}} for amount in memory]
    phases[-1]["seconds"] = 3600
    made["metadata"].setdefault("annotations", {})["simSpec"] = yaml.safe_dump(phases)
    return made


@pytest.mark.parametrize(
    ("made", "course"),
    [
        pytest.param(user("p", 1000, limit=1000), {0: READY, 60_000: READY}, id="at the limit"),
        pytest.param(
            user("p", 1000, 1001, limit=1000),
            {0: READY, 10_000: "Failed OOMKilled"},
            id="a byte above it",
        ),
        pytest.param(user("p", 1001, limit=1000), {0: "Failed OOMKilled"}, id="from the start"),
        pytest.param(
            user("p", 1000, 1001, limit=1000, restartPolicy="Always"),
            {0: READY, 10_000: "Running CrashLoopBackOff", 20_000: READY},
            id="a restart begins its phases again",
        ),
    ],
)
def test_the_memory_limit(made, course):
    assert_course(simulate(pool(), made, until=90), "p", course)


def test_an_oom_kill_has_exit_code_137_and_is_counted():
    result = simulate(pool(), user("p", "1Gi", "3Gi", limit="2Gi"))

    assert containers(pod_at(result, "p"))[0]["state"]["terminated"]["exitCode"] == 137
    assert result.summary().to_dict()["disruptions"]["oom_kills"] == 1


@pytest.mark.parametrize(
    ("pods", "evicted"),
    [
        pytest.param([user("a", "1Gi", "2Gi"), user("b", "2Gi")], [], id="a full node is enough"),
        pytest.param(
            [user("a", "3Gi", request="3Gi"), user("b", "1Gi", "1025Mi", request="1Gi")],
            ["b"],
            id="a pod over its request goes before a bigger one within it",
        ),
        pytest.param(
            [user("a", "2Gi", request="2Gi"), user("b", "1Gi", "3Gi", priorityClassName="high")],
            ["b"],
            id="whatever its priority",
        ),
        pytest.param(
            [user("a", "1Gi", "3500Mi", priorityClassName="high"), user("b", "1Gi")],
            ["b"],
            id="then the lower priority",
        ),
        pytest.param(
            [user("a", "3Gi", request="2Gi"), user("b", "1Gi", "2Gi", request="512Mi")],
            ["b"],
            id="then the one further over its request",
        ),
        pytest.param(
            [user("a", 1, "3Gi", priorityClassName="high"), *[user(n, "1Gi") for n in "bcd"]],
            ["b", "c"],
            id="as many go as it takes, and no more",
        ),
        pytest.param(
            [
                user("a", "1Gi", "3Gi", priorityClassName="system-node-critical"),
                user("b", "2Gi", request="2Gi"),
            ],
            ["b"],
            id="a critical pod never goes",
        ),
        pytest.param(
            [user("a", "1Gi", "3Gi"), user("b", "3Gi", "1Gi")],
            [],
            id="changes at one instant are counted together",
        ),
    ],
)
def test_eviction_order(pods, evicted):
    result = simulate(pool(memory="4Gi"), HIGH, *pods, until=60)

    for name in (each["metadata"]["name"] for each in pods):
        assert_course(result, name, {0: READY, 10_000: EVICTED if name in evicted else READY})


def test_an_eviction_is_told_in_the_kubelets_words():
    result = simulate(pool(memory="4Gi"), user("p", "1Gi", "4100Mi", request="1Gi"))

    message = (
        "The node was low on resource: memory. Threshold quantity: 100Mi, available: 96Mi. "
        "Container main was using 4100Mi, request is 1Gi, has larger consumption of memory. "
    )
    assert pod_at(result, "p")["status"]["message"] == message
    assert ("Evicted", message) in events(result, "p")
    assert ("EvictionThresholdMet", "Attempting to reclaim memory") in events(result, "general-0")
    assert result.summary().to_dict()["disruptions"]["evictions"] == 1


def test_a_node_keeps_pods_away_for_five_minutes_after_it_ran_short():
    pinned = {"at": 20, "nodeName": "general-0"}
    pods = pod("next", at=20), user("best-effort", 1, **pinned), pod("burstable", **pinned)

    relabelled = pool(memory="4Gi", at=30, labels={"team": "a"})

    result = simulate(pool(memory="4Gi"), relabelled, user("p", "1Gi", "5Gi"), *pods)

    nodes = [result.get("nodes", at=f"{at_ms}ms")[0] for at_ms in (9999, 10_000, 309_999, 310_000)]
    statuses = [condition(node, "MemoryPressure")["status"] for node in nodes]
    assert statuses == ["False", "True", "True", "False"]
    assert_course(result, "next", {20_000: "Pending", 310_000: READY})
    assert (glance(result, "best-effort"), glance(result, "burstable")) == (EVICTED, READY)


@pytest.mark.parametrize(
    ("limit", "amounts", "outcome", "usage"),
    [
        pytest.param("1Gi", {"cpu": 400}, READY, {"cpu": 400}, id="it is taken up"),
        pytest.param("1Gi", {"cpu": 4000}, READY, {"cpu": 1000}, id="CPU is capped"),
        pytest.param("1Gi", {"memory": 2**31}, "Failed OOMKilled", None, id="memory is limited"),
        pytest.param("8Gi", {"memory": 2**33}, EVICTED, None, id="and so is the node's"),
    ],
)
def test_usage_that_is_set_from_outside(limit, amounts, outcome, usage):
    resources = {"requests": {"cpu": 1, "memory": 1}, "limits": {"cpu": 1, "memory": limit}}
    made = pod("p", runtime=60, container={"resources": resources})
    run = simulation.Simulation(simulation.load([pool(memory="4Gi"), made, scenario()]))
    cluster, seen = run.cluster, []
    kubelet, pods = cluster.component(Kubelet), cluster.pods.by_key
    call_at = cluster.clock.call_at
    call_at(5000, Stage.EVENTS, lambda key: kubelet.set_usage(pods[key], amounts), "default/p")
    call_at(6000, Stage.EVENTS, lambda key: seen.append(kubelet.usage(pods[key])), "default/p")

    result = simulation.Result(run)

    assert_course(result, "p", {0: READY, 5000: outcome, 59_999: outcome})
    assert seen == [usage]
    assert glance(result, "p", 60_000) == ("Succeeded Completed" if usage else outcome)


def test_the_overcommit_example_ends_in_evictions_that_honest_requests_avoid():
    text = (Path(__file__).parents[4] / "examples" / "overcommit.yaml").read_text()
    honest = re.sub(r"(requests: {cpu: 500m, memory: )\w+", r"\g<1>4Gi", text)

    cut, kept = (summary(*yaml.safe_load_all(each)) for each in (text, honest))

    assert cut["disruptions"]["evictions"] >= 10
    assert cut["workloads"]["shop/deployment/cache"]["ready_min"] < 3
    assert cut["workloads"]["shop/deployment/api"]["ready_min"] == 6
    assert kept["disruptions"]["evictions"] == 0
