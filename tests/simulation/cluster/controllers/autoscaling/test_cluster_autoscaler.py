import pytest

from simulation import Simulation, load
from tests.support.documents import (
    budget,
    deployment,
    document,
    names,
    pod,
    pool,
    scenario,
    simulate,
    stream,
    template,
)

ZONE = "topology.kubernetes.io/zone"
SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict"


def scaling(count, least=0, most=10, **options):
    return pool(count, autoscale={"min": least, "max": most}, **options)


def size(result, at=None):
    return len(result.get("nodes", at=at))


def said(result, reason):
    return [each["message"] for each in result.get("events") if each["reason"] == reason]


def annotated(workload, annotations):
    workload["spec"]["template"]["metadata"]["annotations"] = annotations
    return workload


def test_a_pool_grows_from_zero_once_and_waits_out_the_boot():
    result = simulate(scaling(0, bootTime="90s"), deployment("web", 5, cpu=2))

    figures = result.summary().to_dict()
    assert (figures["nodes"]["peak"], figures["pods"]["running"]) == (3, 5)
    assert figures["wait_seconds"]["max"] == 10 + 90
    assert len(said(result, "ScaledUpGroup")) == 1
    assert set(said(result, "TriggeredScaleUp")) == {
        "pod triggered scale-up: [{general 0->3 (max: 10)}]"
    }


@pytest.mark.parametrize(
    ("workload", "nodes", "why"),
    [
        pytest.param(deployment("web", cpu=5), 0, "1 Insufficient cpu", id="too big for any node"),
        pytest.param(deployment("web", cpu=4), 0, "1 Insufficient cpu", id="once daemons count"),
        pytest.param(deployment("web", nodeSelector={"a": "b"}), 0, "affinity", id="wrong labels"),
        pytest.param(deployment("web", 3, cpu=3), 2, "max node group size", id="at its maximum"),
    ],
)
def test_a_refusal_to_grow_is_an_event_with_its_reason(workload, nodes, why):
    spec = {"selector": {"matchLabels": {"app": "logs"}}, "template": template("logs")}

    result = simulate(
        scaling(0, most=2), document("apps/v1", "DaemonSet", "logs", spec=spec), workload
    )

    (message,) = said(result, "NotTriggerScaleUp")
    assert size(result) == nodes
    assert why in message


def test_a_node_is_added_in_the_zone_that_the_pod_needs():
    result = simulate(scaling(0, zones=["a", "b", "c"]), deployment("db", nodeSelector={ZONE: "c"}))

    assert [node["metadata"]["labels"][ZONE] for node in result.get("nodes")] == ["c"]


def test_new_nodes_keep_the_zones_even():
    result = simulate(scaling(1, zones=["a", "b", "c"]), deployment("web", 6, cpu=3))

    assert sorted(node["metadata"]["labels"][ZONE] for node in result.get("nodes")) == [*"aabbcc"]


@pytest.mark.parametrize(("expander", "chosen"), [("least-waste", "snug-0"), ("price", "cheap-0")])
def test_the_expander_picks_the_pool(expander, chosen):
    pools = (
        scaling(0, name="cheap", cpu=16, pricePerHour=1),
        scaling(0, name="snug", pricePerHour=2),
    )

    result = simulate(*pools, deployment("web", cpu=3), scenario(autoscaler={"expander": expander}))

    assert names(result.get("nodes")) == [chosen]


def test_an_expendable_pod_gets_no_node():
    lowly = document("scheduling.k8s.io/v1", "PriorityClass", "lowly", value=-11)

    assert size(simulate(scaling(0), lowly, deployment("web", priorityClassName="lowly"))) == 0


def test_empty_nodes_go_after_ten_minutes_but_not_below_the_minimum():
    result = simulate(scaling(3, least=1), stream("ci", count=3, cpu=3, runtime="295s"), until="1h")

    assert [size(result, at) for at in ("899s", "15m", "1h")] == [3, 1, 1]
    assert "below 1 nodes" in said(result, "ScaleDownBlocked")[0]


def test_nothing_is_removed_for_ten_minutes_after_a_scale_up():
    pools = scaling(1, name="idle"), scaling(0, name="big", cpu=16)

    result = simulate(*pools, deployment("web", cpu=9, at="295s"))

    assert [size(result, at) for at in ("899s", "15m")] == [2, 1]


def test_free_space_elsewhere_is_not_counted_twice():
    # Three nodes at 45% each. Any one could go, but two pods cannot both join the third.
    result = simulate(scaling(3), deployment("web", 3, cpu="1800m"))

    figures = result.summary().to_dict()
    assert (size(result), figures["pods"]["running"], figures["wait_seconds"]["max"]) == (2, 3, 0)
    assert any("fits on no other node" in each for each in said(result, "ScaleDownBlocked"))


def test_a_node_at_half_its_capacity_is_not_under_used():
    assert size(simulate(scaling(2), deployment("web", 2, cpu=2))) == 2


SCRATCH = [{"name": "scratch", "emptyDir": {}}]


@pytest.mark.parametrize(
    ("documents", "why"),
    [
        pytest.param([deployment("web", 2)], None, id="replicas can move"),
        pytest.param(
            [deployment("web", 2), budget("web", minAvailable=2)], "Budget web", id="budget"
        ),
        pytest.param([deployment("web", 2), budget("web", minAvailable=1)], None, id="with slack"),
        pytest.param([annotated(deployment("web", 2), {SAFE: "false"})], SAFE, id="not safe"),
        pytest.param([pod("a", cpu=1), pod("b", cpu=1)], "no controller", id="bare pods"),
        pytest.param([deployment("web", 2, volumes=SCRATCH)], "local storage", id="local storage"),
        pytest.param(
            [annotated(deployment("web", 2, volumes=SCRATCH), {SAFE: "true"})], None, id="made safe"
        ),
        pytest.param([deployment("dns", 2, namespace="kube-system")], "kube-system", id="system"),
    ],
)
def test_what_keeps_an_under_used_node(documents, why):
    result = simulate(scaling(2), *documents)

    assert size(result) == (2 if why else 1)
    assert result.summary().to_dict()["pods"]["running"] == 2
    assert why is None or why in said(result, "ScaleDownBlocked")[0]


def test_a_dead_node_is_replaced_and_then_removed():
    plan = scenario({"at": "1m", "fail": "node/general-0"})

    result = simulate(scaling(2), deployment("web", 2, cpu=3), plan)

    assert names(result.get("nodes")) == ["general-1", "general-2"]
    assert result.summary().to_dict()["pods"]["running"] == 2


def test_a_settled_cluster_has_no_scan_due():
    run = Simulation(load([scaling(3, least=2), deployment("web", 2)]), until="1h")

    list(run)

    assert run.cluster.clock.next_due_ms() is None
