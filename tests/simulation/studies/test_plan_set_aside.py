"""What no count would mend is named, and does not spoil a plan's count."""

import pytest

from tests.simulation.studies.plan_documents import (
    HOST,
    ZONE,
    ZONES,
    apart,
    on_zonal_volumes,
    spread,
    stateful_set,
    trials,
)
from tests.support.documents import budget, deployment, document, pod, pool, scenario, template
from tests.support.studies import plan

WEB = deployment("web", 10, cpu=1)
ODD = "default/deployment/odd"
FOREVER = [{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}]


def aside(found):
    return [(each["object"], each["pods"], each["budget"]) for each in found["set_aside"]]


@pytest.mark.parametrize("survive", ["node", "zone"])
@pytest.mark.parametrize(("needed", "verdict", "enough"), [(2, "met", True), (3, "broken", False)])
def test_a_member_on_a_dead_node_passes_only_by_its_budget(survive, needed, verdict, enough):
    documents = *on_zonal_volumes("db", 3), budget("db", minAvailable=needed)

    found = plan(pool(6, zones=ZONES), *documents, survive=survive, check=True)

    assert (found["count"], found["enough"]) == (3, enough)
    assert aside(found) == [("default/statefulset/db", 1, verdict)]
    assert "bring all but default/statefulset/db through" in found["sentence"]
    assert ("a zonal volume" in found["sentence"]) == (survive == "zone")


@pytest.mark.parametrize(
    ("members", "budgets", "count"), [(3, [], 3), (5, [budget("db", maxUnavailable=1)], 5)]
)
def test_members_that_share_a_node_get_more_nodes(members, budgets, count):
    found = plan(pool(1), stateful_set("db", members), *budgets, survive="node")

    assert (found["count"], found["set_aside"][0]["pods"]) == (count, 1)


def test_a_strict_spread_is_short_at_any_size():
    web = deployment("web", 6, cpu=1, topologySpreadConstraints=spread("web"))

    found = plan(pool(3, cpu=8, zones=ZONES), web, survive="zone", check=True)

    assert (found["count"], found["enough"]) == (3, False)
    assert "has 4 of 6 pods ready, because its strict topology spread" in found["sentence"]


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        pytest.param(spread("web", nodeTaintsPolicy="Honor"), 5, id="it ignores dead nodes"),
        pytest.param(spread("web", HOST), 8, id="over nodes"),
    ],
)
def test_a_spread_that_more_nodes_satisfy_is_not_set_aside(rules, count):
    web = deployment("web", 5, cpu=2, topologySpreadConstraints=rules)

    found = plan(pool(3, zones=ZONES), web, survive="zone")

    assert found["set_aside"] == []
    assert found["count"] == count


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ({"nodeSelector": {ZONE: "b"}}, "is ruled out by node affinity"),
        ({"tolerations": FOREVER}, "have not been evicted"),
    ],
)
def test_the_rest_still_needs_its_room_after_the_outage(odd, cause):
    found = plan(pool(3, zones=ZONES), WEB, deployment("odd", **odd), survive="zone")

    assert (found["count"], aside(found)) == (5, [(ODD, 1, None)])
    assert cause in found["sentence"]


def job(name, namespace=None, **spec):
    pods = template(name, restartPolicy="Never")
    pods["metadata"]["annotations"] = {"kubesim/runtime": "2h"}
    return document("batch/v1", "Job", name, namespace=namespace, spec=spec | {"template": pods})


def quota(pods):
    spec = {"hard": {"pods": pods}}
    return document("v1", "ResourceQuota", "quota", namespace="tight", spec=spec)


@pytest.mark.parametrize(
    ("documents", "lacking", "cause"),
    [
        ([deployment("odd", 2, cpu=5)], (ODD, 2), "has too little cpu"),
        ([deployment("odd", 2, nodeSelector={"disk": "ssd"})], (ODD, 2), "node affinity"),
        ([deployment("odd", 5, affinity=apart("odd", ZONE))], (ODD, 2), "pod anti-affinity"),
        ([deployment("odd", schedulingGates=[{"name": "hold"}])], (ODD, 1), "gates"),
        (
            [deployment("odd"), scenario(images=[{"name": "odd:1", "missing": True}])],
            (ODD, 1),
            "cannot pull its image",
        ),
        (
            [deployment("odd"), scenario(behaviors=[{"image": "odd:1", "startup": "never"}])],
            (ODD, 1),
            "not ready",
        ),
        (
            [quota(1), deployment("odd", 3, namespace="tight")],
            ("tight/deployment/odd", 2),
            "exceeded quota",
        ),
        ([job("odd", suspend=True)], ("default/job/odd", 1), "it is suspended"),
        ([quota(0), job("odd", namespace="tight")], ("tight/job/odd", 1), "exceeded quota"),
        ([pod("odd", cpu=5)], ("default/pod/odd", 1), "has too little cpu"),
    ],
)
def test_a_pod_that_is_stuck_at_any_count_is_set_aside(documents, lacking, cause):
    found = plan(pool(8, zones=ZONES), deployment("web", 9, cpu=1), *documents, check=True)

    assert (found["count"], found["minimum"], found["enough"]) == (3, "proven", False)
    assert aside(found) == [(*lacking, None)]
    assert f"3 nodes of general meet the goal for all but {lacking[0]}." in found["sentence"]
    assert cause in found["set_aside"][0]["text"]
    assert len(trials(found)) < 8


@pytest.mark.parametrize("others", [[], [deployment("odd", cpu=5)], [scenario(until="1h")]])
def test_a_wait_under_a_quota_is_not_set_aside(others):
    jobs = [job(name, namespace="tight") for name in ("first", "second", "third")]

    found = plan(pool(4), quota(1), *jobs, *others, max_wait="60s")

    assert found["count"] is None
    assert "the p95 wait is" in found["sentence"]
    assert "exceeded quota" in found["sentence"]


def test_a_pod_that_others_crowd_out_of_its_own_pool_is_not_set_aside():
    """With no general node, web fills the one node that the pinned pod may use."""
    pinned = deployment("pinned", cpu=1, nodeSelector={"kubesim/pool": "side"}, at="1m")
    documents = pool(3), pool(1, name="side"), deployment("web", 4, cpu=1), pinned

    found = plan(*documents, pools=["general"])

    assert (found["count"], found["set_aside"]) == (1, [])


def test_a_pod_that_is_tied_to_one_of_the_inputs_nodes_keeps_that_node():
    tied = deployment("tied", nodeSelector={HOST: "general-14"})

    found = plan(pool(20), tied, WEB)

    assert (found["count"], found["set_aside"]) == (15, [])


def test_a_pool_does_not_win_by_setting_aside_what_another_can_run():
    pools = pool(name="tiny", cpu=2, pricePerHour=0.01), pool(name="large", pricePerHour=1)

    found = plan(*pools, deployment("odd", cpu=3), WEB, pools=["tiny", "large"])

    assert [(each["pool"], each["count"]) for each in found["candidates"]] == [
        ("large", 4),
        ("tiny", None),
    ]
    assert "large is the only one that works" in found["sentence"]


def test_a_zone_that_the_scenario_fails_itself_is_treated_alike():
    outage = scenario({"at": "5m", "fail": "nodes", "selector": f"{ZONE}=a"})
    odd = deployment("odd", 3, topologySpreadConstraints=spread("odd"))

    found = plan(pool(6, zones=ZONES), WEB, odd, outage)

    assert (found["count"], aside(found)) == (5, [(ODD, 1, None)])
