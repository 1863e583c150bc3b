"""The tables state outcomes that Karpenter's own disruption suites assert."""

import pytest

from tests.support.documents import budget, document, pod
from tests.support.karpenter import (
    CAPACITY,
    DO_NOT_DISRUPT,
    HOST,
    PROTECTED,
    SPARE,
    TYPE,
    ZONE,
    affinity,
    cases,
    daemon_set,
    each_with_a_pod,
    free_pool,
    gone_at,
    instance_type,
    labelled,
    left,
    need,
    node,
    node_pool,
    oversized,
    pending,
    run,
    running,
    said,
    spread,
    types,
)

APART = affinity("podAntiAffinity", "web", HOST)
SPOT_LADDER = [instance_type(f"t{n}", 4, 1, zones="a", spot=(n + 1) / 100) for n in range(20)]
SPOT_TO_SPOT = {"spotToSpotConsolidation": True}


def busy_and_quiet(**pod_options):
    return [
        free_pool("default", need(TYPE, "In", "m")),
        *(node("busy"), running("busy", "a"), running("busy", "b")),
        *(node("quiet"), running("quiet", "web", **pod_options)),
    ]


# The input, and the nodes that are left.
CONSOLIDATED = {
    "an empty node goes": ([free_pool(), node("n")], ""),
    "DaemonSets' pods leave a node empty": ([free_pool(), node("n"), daemon_set("logs", 1)], ""),
    "WhenEmpty removes an empty node": (
        [free_pool(consolidationPolicy="WhenEmpty"), node("n")],
        "",
    ),
    "a node that is not Karpenter's stays": ([free_pool(), SPARE], "spare"),
    "a node is replaced by a cheaper one": (oversized(), "+s"),
    "a node goes if its pods fit another": ([free_pool(), *each_with_a_pod(2, "s", 1)], "n1"),
    "somebody else's node can take the pods": ([*oversized(), SPARE], "spare"),
    "a pod without an owner is evicted too": ([*oversized(owner=None), SPARE], "spare"),
    "a pod that can never run holds nothing up": (
        [*oversized(), SPARE, pod("huge", cpu=99)],
        "spare",
    ),
    "a pool that can launch nothing holds nothing up": (
        [*oversized(), SPARE, free_pool("broken", need(TYPE, "In", "none"))],
        "spare",
    ),
    "spot and on-demand nodes become one": (
        [
            *types(0.4),
            free_pool(),
            *(node("a", "l", how="spot"), node("b", "l"), node("c", "l")),
            *(running(name, "web") for name in "abc"),
        ],
        "+m",
    ),
    "the busier node goes if a PodDisruptionBudget holds the other": (
        [*busy_and_quiet(), budget("web", minAvailable=1)],
        "quiet",
    ),
    "the busier node goes if do-not-disrupt holds the other": (
        busy_and_quiet(**PROTECTED),
        "quiet",
    ),
    "another namespace's PodDisruptionBudget is no obstacle": (
        [
            *oversized(),
            budget("web", maxUnavailable=0) | {"metadata": {"name": "web", "namespace": "other"}},
        ],
        "+s",
    ),
    "four nodes become one": ([free_pool(), *each_with_a_pod(4, "s", 2)], "+l"),
    "two nodes are not replaced by one of their own type": (
        [free_pool("default", need(TYPE, "In", "m")), *each_with_a_pod(2, "m", 2)],
        "n1",
    ),
    "the node that saves most for its pods goes first": (
        [
            node_pool(),
            *(node("busy", "l"), running("busy", "a"), running("busy", "b")),
            *(node("quiet", "l"), running("quiet", "c", 5)),
        ],
        "busy",
    ),
    "do-not-disrupt: false protects nothing": (
        oversized(annotations={DO_NOT_DISRUPT: "false"}),
        "+s",
    ),
    "a do-not-disrupt that is no duration protects nothing": (
        oversized(annotations={DO_NOT_DISRUPT: "soon"}),
        "+s",
    ),
    "a PodDisruptionBudget with room is no obstacle": (
        [*oversized(), budget("web", maxUnavailable=1)],
        "+s",
    ),
    "a budget for another reason is no obstacle": (
        oversized(free_pool(budgets=[{"nodes": "0", "reasons": ["Drifted"]}])),
        "+s",
    ),
    "a budget outside its hours is no obstacle": (
        oversized(free_pool(budgets=[{"nodes": "0", "schedule": "0 9 * * *", "duration": "8h"}])),
        "+s",
    ),
    "pods go to a node of a pool that never consolidates": (
        [*oversized(), free_pool("still", consolidateAfter="Never"), node("still", pool="still")],
        "still",
    ),
    "Balanced takes a saving that is worth it": (
        oversized(free_pool(consolidationPolicy="Balanced")),
        "+s",
    ),
}


@cases(CONSOLIDATED)
def test_what_is_consolidated(case):
    documents, expected = case

    assert left(run(*documents)) == expected


# The input, in which the node `n` or `n0` must stay, and part of the last thing that is said of it.
KEPT = {
    "consolidateAfter: Never keeps even an empty node": (
        [free_pool(consolidateAfter="Never"), node("n")],
        "has consolidation disabled",
    ),
    "WhenEmpty keeps a node with a pod": (
        oversized(free_pool(consolidationPolicy="WhenEmpty")),
        "WhenEmpty",
    ),
    "it is the cheapest that holds its pods": (
        [free_pool(), *each_with_a_pod(1, "m", 3)],
        "cheaper",
    ),
    "a type at the same price is no saving": (
        [instance_type("l", 8, 0.36), instance_type("same", 2, 0.36), *oversized()],
        "cheaper",
    ),
    "a type that is dearer in some zone is no sure saving": (
        [
            instance_type("l", 8, 0.36),
            document(
                "kubesim/v1",
                "InstanceType",
                "uneven",
                spec={
                    "capacity": {"cpu": 2, "memory": "8Gi"},
                    "offerings": [
                        {"zone": "a", "pricePerHour": 0.1},
                        {"zone": "b", "pricePerHour": 0.5},
                    ],
                },
            ),
            *oversized(),
        ],
        "cheaper",
    ),
    "the node says do-not-disrupt": (
        [free_pool(), node("n", **PROTECTED)],
        "The node has the annotation",
    ),
    "a pod says do-not-disrupt": (oversized(**PROTECTED), "Pod default/web-n has the annotation"),
    "terminationGracePeriod lets no consolidation past do-not-disrupt": (
        oversized(free_pool(node={"terminationGracePeriod": "1m"}), **PROTECTED),
        "has the annotation",
    ),
    "a PodDisruptionBudget allows nothing": (
        [*oversized(), budget("web", minAvailable=1)],
        "PodDisruptionBudget default/web allows no eviction",
    ),
    "two PodDisruptionBudgets cover a pod": (
        [
            *oversized(),
            budget("web", maxUnavailable=1),
            budget("web", maxUnavailable=1) | {"metadata": {"name": "other"}},
        ],
        "more than one PodDisruptionBudget",
    ),
    "a budget of no nodes": (
        [free_pool(budgets=[{"nodes": "0"}]), node("n")],
        "(nodes: 0) allows none",
    ),
    "the smallest budget wins": (
        oversized(
            free_pool(budgets=[{"nodes": "5"}, {"nodes": "0%", "reasons": ["Underutilized"]}])
        ),
        "(nodes: 0%) allows none",
    ),
    "anti-affinity keeps pods on a node each": (
        [free_pool(), *each_with_a_pod(2, "s", "100m", **APART)],
        "cheaper",
    ),
    "a pod would have nowhere to go": (
        oversized(nodeSelector={HOST: "n"}),
        "Pod default/web-n would fit on no other node",
    ),
    "one node would become two": (
        [*oversized(nodeSelector={TYPE: "s"}), running("n", "db", nodeSelector={TYPE: "m"})],
        "more than one node",
    ),
    "minValues is not met by the cheaper types": (
        oversized(free_pool("default", need(TYPE, "Exists", minValues=3))),
        "minValues",
    ),
    "spot is not replaced by spot": (
        [*types(0.4), free_pool(), node("n", "l", how="spot"), running("n", "web")],
        "SpotToSpotConsolidation is disabled",
    ),
    "Balanced declines a small saving": (
        [
            instance_type("l", 8, 0.36),
            instance_type("near", 8, 0.35),
            *oversized(free_pool(consolidationPolicy="Balanced")),
        ],
        "Balanced",
    ),
}


@cases(KEPT)
def test_what_stays_and_why(case):
    documents, why = case
    result = run(*documents)

    names = [each["metadata"]["name"] for each in documents if each["kind"] == "Node"]
    assert left(result).split() == names
    assert why in said(result, names[0])[-1]


def test_on_demand_is_replaced_by_spot():
    result = run(*types(0.4), free_pool(), *each_with_a_pod(1, "m", 3))

    assert labelled(result, TYPE, CAPACITY) == ["m/spot"]


@pytest.mark.parametrize(("size", "expected"), [("t15", "+t0"), ("t14", "n")])
def test_spot_replaces_one_spot_node_only_with_fifteen_cheaper_types(size, expected):
    spot = node("n", size, cpu=4, how="spot")

    result = run(*SPOT_LADDER, free_pool(), spot, running("n", "web"), karpenter=SPOT_TO_SPOT)

    assert left(result) == expected


def test_spot_replaces_several_spot_nodes_with_any_cheaper_type():
    nodes = [node(name, "s", how="spot") for name in "ab"]
    pods = [running(name, "web", 2) for name in "ab"]

    assert left(run(*types(0.4), free_pool(), *nodes, *pods, karpenter=SPOT_TO_SPOT)) == "+m"


def test_a_replacement_keeps_the_spread_over_zones():
    nodes = [node(zone, "l" if zone == "b" else "s", zone=zone) for zone in "abc"]

    result = run(free_pool(), *nodes, *(running(zone, "web", **spread("web")) for zone in "abc"))

    assert labelled(result, ZONE, TYPE) == ["a/s", "b/s", "c/s"]


def test_a_node_is_drained_only_once_its_replacement_is_ready():
    result = run(*oversized(), karpenter={"bootTime": "2m"})

    # It is seen at 10 s, and validated at 25 s.
    assert [each["metadata"]["name"] for each in result.get("pods", at="144s")] == ["web-n"]
    assert pending(result, at="146s") == 0
    assert "web-n" not in [each["metadata"]["name"] for each in result.get("pods", at="4m")]
    assert result.summary().to_dict()["nodes"]["peak"] == 2


@pytest.mark.parametrize(
    ("pool", "gone"),
    [
        pytest.param(free_pool(), 25, id="after validation"),
        pytest.param(free_pool(consolidateAfter="5m"), 315, id="after consolidateAfter"),
        pytest.param(
            free_pool(budgets=[{"nodes": "0", "schedule": "@daily", "duration": "10m"}]),
            615,
            id="after a budget's hours",
        ),
    ],
)
def test_when_an_empty_node_goes(pool, gone):
    assert gone_at(run(pool, node("n")), "n") == gone


def test_a_pod_that_comes_and_goes_starts_consolidate_after_again():
    result = run(free_pool(consolidateAfter="5m"), node("n"), pod("brief", at="4m", runtime="1m"))

    assert gone_at(result, "n") == 10 * 60 + 15


def test_do_not_disrupt_with_a_duration_ends():
    result = run(*oversized(annotations={DO_NOT_DISRUPT: "10m"}))

    assert (left(result, at="10m"), left(result)) == ("n", "+s")


def test_no_pod_is_moved_to_a_node_within_its_consolidate_after():
    young = [free_pool("young", consolidateAfter="1h"), node("young", pool="young")]

    assert left(run(*oversized(), *young), at="3m") == "+s young"


@pytest.mark.parametrize(
    ("nodes", "at_once"), [("3", 3), ("30%", 3), ("25%", 3), ("100%", 10), (None, 1)]
)
def test_a_budget_bounds_how_many_empty_nodes_go_at_once(nodes, at_once):
    pool = node_pool(budgets=[{"nodes": nodes}]) if nodes else node_pool()

    result = run(pool, *(node(f"n{number}") for number in range(10)))

    assert len(result.get("nodes", at="30s")) == 10 - at_once
    assert left(result) == ""


def test_each_pool_has_its_own_budget():
    pools = [node_pool(name, budgets=[{"nodes": "2"}]) for name in "ab"]
    nodes = [node(f"{name}{number}", pool=name) for name in "ab" for number in range(3)]

    assert left(run(*pools, *nodes), at="30s") == "a2 b2"


@pytest.mark.parametrize(
    "late",
    [
        pod("late", at="15s", cpu=1, nodeName="n")
        | {
            "metadata": {
                "name": "late",
                "annotations": {"kubesim/at": "15s", DO_NOT_DISRUPT: "true"},
            }
        },
        budget("web", at="15s", minAvailable=1),
        pod("late", at="15s", cpu=6, nodeName="n"),
    ],
    ids=["a pod that must not be disrupted", "a PodDisruptionBudget", "a pod that fills it"],
)
def test_a_consolidation_is_dropped_if_this_comes_while_it_is_validated(late):
    result = run(*oversized(), late)

    assert left(result) == "n"
    assert any(each.startswith("ConsolidationRejected") for each in said(result, "n"))


def test_room_elsewhere_is_used_at_the_next_round_however_large_the_cluster():
    others = [node(f"other{number}", pool=None, cpu=0.1) for number in range(100)]
    busy = pod("busy", runtime="60s", cpu=4, nodeName="spare")

    result = run(free_pool(), *each_with_a_pod(1, "s", 2), SPARE, busy, *others, until="5m")

    # It is seen at 70 s, and validated at 85 s.
    assert ["n0" in left(result, at=at).split() for at in ("84s", "120s")] == [True, False]
    assumed = [each["name"] for each in result.summary().to_dict()["assumptions"]]
    assert "karpenter_rounds" not in assumed


def test_a_cluster_too_busy_for_that_waits_its_turn_and_says_so(monkeypatch):
    monkeypatch.setattr("simulation.cluster.controllers.karpenter.retries._MOST_SAVED", 30)
    monkeypatch.setattr("simulation.cluster.controllers.karpenter.retries._MS_PER_ATTEMPT", 90_000)
    busy = pod("busy", runtime="30s", cpu=4, nodeName="spare")

    result = run(free_pool(), *each_with_a_pod(40, "s", 2, **APART), SPARE, busy, until="10m")

    assert [len(result.get("nodeclaims", at=at)) for at in ("90s", "10m")] == [40, 39]
    assumed = [each["name"] for each in result.summary().to_dict()["assumptions"]]
    assert "karpenter_rounds" in assumed
