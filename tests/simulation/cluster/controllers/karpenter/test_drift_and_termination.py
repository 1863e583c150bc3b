"""Nodes that must go. The table states outcomes that Karpenter's own suites assert."""

import pytest

from tests.support.documents import budget, deployment
from tests.support.karpenter import (
    DO_NOT_DISRUPT,
    HOST,
    PROTECTED,
    SPARE,
    TYPE,
    cases,
    change,
    each_with_a_pod,
    free_pool,
    gone_at,
    left,
    need,
    node,
    node_pool,
    oversized,
    pending,
    relabel,
    run,
    running,
    said,
    types,
)


def still(**spec):
    return free_pool(consolidateAfter="Never", **spec)


# The input, the event at 1m, and the nodes that are left.
DRIFT = {
    "a new label": (oversized(still()), relabel(), "+s"),
    "a new expireAfter": (
        oversized(still()),
        change(template={"spec": {"expireAfter": "48h"}}),
        "+s",
    ),
    "requirements that the node no longer meets, even if that costs more": (
        oversized(still()),
        change(template={"spec": {"requirements": [need(TYPE, "In", "xl")]}}),
        "+xl",
    ),
    "not requirements that it still meets": (
        oversized(still()),
        change(template={"spec": {"requirements": [need(TYPE, "In", "l", "s")]}}),
        "n",
    ),
    "not a new weight or limit": (oversized(still()), change(weight=5, limits={"cpu": 1}), "n"),
    "an empty node is not replaced": ([still(), node("n")], relabel(), ""),
    "one node may become several": (
        [still(), node("n", "l"), running("n", "a", 2), running("n", "b", 2)],
        change(template={"spec": {"requirements": [need(TYPE, "In", "s")]}}),
        "+s +s",
    ),
    "not if a pod would have nowhere to go": (
        oversized(still(), nodeSelector={HOST: "n"}),
        relabel(),
        "n",
    ),
    "not past do-not-disrupt": (oversized(still(), **PROTECTED), relabel(), "n"),
    "not past a PodDisruptionBudget": (
        [*oversized(still()), budget("web", minAvailable=1)],
        relabel(),
        "n",
    ),
    "past do-not-disrupt, with a terminationGracePeriod": (
        oversized(still(node={"terminationGracePeriod": "5m"}), **PROTECTED),
        relabel(),
        "+s",
    ),
    "not past the budget for drift": (
        oversized(still(budgets=[{"nodes": "0", "reasons": ["Drifted"]}])),
        relabel(),
        "n",
    ),
}


@cases(DRIFT)
def test_what_drift_replaces(case):
    documents, event, expected = case
    result = run(*documents, events=[event])

    assert left(result) == expected
    assert pending(result) == 0


def test_drift_takes_empty_nodes_first_and_keeps_to_the_budget():
    pool = node_pool(consolidateAfter="Never")

    result = run(pool, *each_with_a_pod(2, "s", 2), node("z", "s"), events=[relabel()])

    assert gone_at(result, "z") < gone_at(result, "n0") < gone_at(result, "n1") - 60


def test_a_node_stays_if_its_replacement_is_lost():
    lost = {"at": "90s", "delete": "nodes", "selector": "release=2"}
    stop = change("90s", disruption={"budgets": [{"nodes": "0"}]})

    result = run(*oversized(still()), events=[relabel(), lost, stop])

    assert left(result) == "n"
    assert not result.get("nodes")[0]["spec"].get("taints")


def expiring(**node_fields):
    return still(budgets=[{"nodes": "0"}], node={"expireAfter": "10m", **node_fields})


def test_a_node_expires_whatever_the_budget_and_before_any_replacement():
    result = run(*oversized(expiring()), until="15m")

    assert (pending(result, at="599s"), pending(result, at="630s")) == (0, 1)
    assert left(result) == "+s"


@pytest.mark.parametrize(
    ("documents", "why"),
    [
        (oversized(expiring(), **PROTECTED), DO_NOT_DISRUPT),
        (
            [*oversized(expiring()), budget("web", maxUnavailable=0)],
            "PodDisruptionBudget default/web",
        ),
    ],
    ids=["do-not-disrupt", "a PodDisruptionBudget"],
)
def test_this_holds_an_expired_node_for_ever_and_nothing_is_launched(documents, why):
    result = run(*documents, until="2h")

    assert left(result) == "n"
    assert why in said(result, "n")[-1]
    assert [each["reason"] for each in result.summary().to_dict()["stuck"]] == ["DrainBlocked"]


def test_a_held_pod_is_deleted_in_time_for_the_termination_grace_period():
    pool = expiring(terminationGracePeriod="5m")

    result = run(*oversized(pool, terminationGracePeriodSeconds=60, **PROTECTED), until="16m")

    def is_terminating(at):
        pods = result.get("pods", at=at)
        return any(
            "deletionTimestamp" in each["metadata"] or each["metadata"]["name"] != "web-n"
            for each in pods
        )

    assert (is_terminating("839s"), is_terminating("840s")) == (False, True)
    assert "n" not in left(result, at="15m").split()


def test_critical_pods_are_evicted_after_the_others():
    critical = running("n", "dns", priorityClassName="system-cluster-critical")
    slow = [{"selector": "app=web", "shutdown": "20s"}]

    result = run(*oversized(expiring()), critical, behaviors=slow, until="12m")

    def dns(at):
        pods = result.get("pods", at=at)
        return [p["metadata"]["name"] for p in pods if "deletionTimestamp" not in p["metadata"]]

    assert "dns-n" in dns("619s")
    assert "dns-n" not in dns("620s")


@pytest.mark.parametrize("target", ["nodeclaim/n", "nodepool.karpenter.sh/default"])
def test_deleting_this_drains_the_node(target):
    result = run(*oversized(still()), SPARE, events=[{"at": "1m", "delete": target}])

    assert (left(result), pending(result)) == ("spare", 0)
    assert result.get("nodeclaims") == []


def test_a_failed_nodes_pods_get_a_new_node_and_it_uses_up_the_default_budget():
    result = run(
        node_pool("default", need(TYPE, "In", "s")),
        *each_with_a_pod(2, "s", 2),
        events=[{"at": "1m", "fail": "node/n0"}],
    )

    assert (left(result), pending(result)) == ("+s n0 n1", 0)
    assert "used up by nodes that are leaving or not ready" in said(result, "n0")[-1]


def test_a_failed_node_goes_once_it_is_empty_if_the_budget_has_room():
    pool = free_pool(consolidationPolicy="WhenEmpty")

    result = run(pool, *each_with_a_pod(2, "s", 2), events=[{"at": "1m", "fail": "node/n0"}])

    assert left(result) == "+s n1"


@pytest.mark.parametrize(("failed", "remaining"), [(1, 0), (3, 3)])
def test_node_repair_removes_failed_nodes_unless_too_many_have_failed(failed, remaining):
    events = [{"at": "1m", "fail": f"node/n{number}"} for number in range(failed)]

    result = run(
        still(),
        *each_with_a_pod(5, "s", 2),
        events=events,
        until="40m",
        karpenter={"nodeRepair": True},
    )

    def broken(at):
        return sum(f"n{number}" in left(result, at=at).split() for number in range(failed))

    assert (broken("31m"), broken("32m")) == (failed, remaining)


def test_an_interrupted_spot_node_is_replaced_within_its_notice():
    spot = {"interruptionsPerNodeDay": 24, "notice": "2m"}

    result = run(*types(0.4), node_pool(), deployment("web", cpu=1), spot=spot, until="6h")

    figures = result.summary().to_dict()
    assert figures["spot"]["interruptions"] >= 2
    assert (figures["nodes"]["peak"], figures["wait_seconds"]["max"]) == (2, 61)


def test_a_drifted_node_that_nothing_can_replace_is_stuck_until_its_pool_is_mended():
    def allowing(size, at):
        return change(at, template={"spec": {"requirements": [need(TYPE, "In", size)]}})

    def stuck(*events):
        result = run(*oversized(still()), events=events)
        return [(each["object"], each["reason"]) for each in result.summary().to_dict()["stuck"]]

    assert stuck(allowing("none", "1m")) == [("node/n", "DriftBlocked")]
    assert stuck(allowing("none", "1m"), allowing("l", "5m")) == []
    assert stuck(allowing("none", "1m"), allowing("s", "5m")) == []
