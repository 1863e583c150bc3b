import pytest

import simulation
from simulation.change import Change
from simulation.loading import export
from simulation.studies.inputs import with_pools
from simulation.studies.plan.cluster import planned_cluster
from tests.simulation.studies.plan_documents import (
    HOST,
    ZONE,
    ZONES,
    apart,
    autoscaler,
    daemon_set,
    trials,
)
from tests.support.documents import (
    budget,
    deployment,
    document,
    pod,
    pool,
    scenario,
    stream,
    template,
)
from tests.support.studies import plan


@pytest.mark.parametrize(
    ("options", "count", "limit"),
    [
        pytest.param({"cpu": 1}, 2, "cpu", id="requests add up"),
        pytest.param({"cpu": "2100m"}, 5, "cpu", id="two do not fit one node"),
        pytest.param(
            {"container": {"resources": {"requests": {"memory": "8Gi"}}}}, 3, "memory", id="memory"
        ),
        pytest.param({"affinity": apart("web", HOST)}, 5, "pod anti-affinity", id="one to a node"),
        pytest.param(
            {"container": {"ports": [{"containerPort": 80, "hostPort": 80}]}},
            5,
            "host ports",
            id="a host port",
        ),
    ],
)
def test_it_names_the_limit_and_shows_one_node_fewer(options, count, limit):
    found = plan(pool(1), deployment("web", 5, **options))

    assert (found["count"], found["limit"], found["minimum"]) == (count, limit, "proven")
    assert found["one_fewer"]["count"] == count - 1
    assert "default/deployment/web has 4 of 5 pods ready" in found["one_fewer"]["failures"]


def test_the_wait_decides_for_batch_work():
    jobs = stream("job", cpu=4, count=6, runtime="1m")

    counts = [plan(pool(), jobs, max_wait=wait)["count"] for wait in (0, None, "2m", "5m")]

    assert counts == [6, 3, 2, 1]


def test_expectations_replace_the_default_goal():
    goal = scenario(expect=[{"metric": "pods.pending", "atMost": 4}])

    found = plan(pool(), deployment("web", 12, cpu=1), goal)

    assert (found["count"], found["goal"]) == (2, ["pods.pending is at most 4"])


def test_a_bound_on_utilization_takes_nodes_that_no_pod_needs():
    goal = scenario(expect=[{"metric": "resources.cpu.requested_peak", "atMost": 0.1}])

    assert plan(pool(), deployment("web", 2, cpu=2), goal)["count"] == 10


@pytest.mark.parametrize(("budget", "count"), [(3, 3), (2.5, None)])
def test_a_budget_that_the_given_count_exceeds_does_not_mislead_it(budget, count):
    expect = [{"metric": "pods.pending", "atMost": 0}, {"metric": "cost", "atMost": budget}]

    found = plan(pool(40, pricePerHour=1), deployment("web", 12, cpu=1), scenario(expect=expect))

    assert found["count"] == count
    assert count or "It takes 3 nodes to meet the rest, and then cost is 3" in found["sentence"]


def test_fewer_nodes_may_work_where_more_do_not():
    """The third node opens a zone that is too small for its share of the pods."""
    rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    rule["labelSelector"] = {"matchLabels": {"app": "web"}}
    web = deployment("web", 8, cpu=1, topologySpreadConstraints=[rule])
    others = [pod("big", cpu=4, nodeSelector={"kubesim/pool": "side"}), pool(1, name="side")]
    hog = document("apps/v1", "DaemonSet", "hog", spec=deployment("hog", None, cpu=4)["spec"])
    hog["spec"]["template"]["spec"]["nodeSelector"] = {ZONE: "c"}

    found = plan(pool(6, zones=ZONES), *others, hog, web, pools=["general"])

    assert (found["count"], found["minimum"]) == (2, "proven")
    assert not any(each["passed"] for each in trials(found) if each["count"] > 2)


def test_where_runs_are_not_cheap_it_says_that_the_minimum_is_local():
    found = plan(pool(120), deployment("web", 100, affinity=apart("web", HOST)))

    assert (found["count"], found["minimum"]) == (100, "local")
    assert "local minimum" in found["sentence"]
    assert len(trials(found)) < 20


@pytest.mark.parametrize(
    ("documents", "survive", "reason", "most_runs"),
    [
        pytest.param(
            [pool(3), deployment("web", 900, cpu=5)],
            None,
            "could not run even on an empty node",
            1,
            id="the only pod is too big",
        ),
        pytest.param(
            [pool(3, zones=["a"]), deployment("web")],
            "zone",
            "the whole pool is in that zone",
            8,
            id="one zone",
        ),
    ],
)
def test_it_soon_says_why_no_count_can_work(documents, survive, reason, most_runs):
    found = plan(*documents, survive=survive)

    assert found["count"] is None
    assert reason in found["sentence"]
    assert len(trials(found)) <= most_runs


def test_of_several_pools_the_cheapest_wins():
    pools = [
        pool(name="small", cpu=2, pricePerHour=0.1),
        pool(name="large", cpu=8, pricePerHour=0.45),
        pool(name="tiny", cpu=1, pricePerHour=0.01),
    ]

    found = plan(*pools, deployment("web", 10, cpu="1500m"), pools=["tiny", "small", "large"])

    table = [(each["pool"], each["count"], each["cost_per_hour"]) for each in found["candidates"]]
    assert table == [("large", 2, 0.9), ("small", 10, 1.0), ("tiny", None, None)]
    assert found["sentence"].startswith("Of 3 pools, large is the cheapest. 2 nodes of large")


def test_an_autoscaled_pool_is_planned_at_a_fixed_size():
    found = plan(pool(autoscale={"min": 1, "max": 9}), deployment("web", 12, cpu=1))

    assert found["count"] == 3
    assert "fixed size" in found["warnings"][0]


@pytest.mark.parametrize(("count", "enough"), [(2, False), (3, True), (7, True)])
def test_a_check_judges_the_count_that_is_given(count, enough):
    found = plan(pool(count), deployment("web", 12, cpu=1), check=True)

    assert (found["enough"], found["count"]) == (enough, 3)


def dump():
    def running(name, node, kind):
        made = document(
            "v1", "Pod", name, labels={"app": kind.lower()}, status={"phase": "Running"}
        )
        owner = {"apiVersion": "apps/v1", "kind": kind, "name": kind.lower(), "controller": True}
        made["metadata"]["ownerReferences"] = [owner]
        return made | {"spec": template("app", cpu=1)["spec"] | {"nodeName": node}}

    status = {"allocatable": {"cpu": 4, "memory": "16Gi", "pods": 110}}
    names = [f"ip-10-0-{number}.internal" for number in range(6)]
    return [
        *(document("v1", "Node", name, status=status) for name in names),
        *(running(f"web-{n}", name, "ReplicaSet") for n, name in enumerate(names)),
        *(running(f"agent-{n}", name, "DaemonSet") for n, name in enumerate(names)),
        pod("lone", cpu=1, nodeName=names[5]) | {"status": {"phase": "Running"}},
    ]


def test_a_dump_needs_no_configuration():
    found = plan(*dump())

    assert (found["pool"], found["count"], found["limit"]) == ("pool", 3, "cpu")


def test_a_resized_dump_exports_as_what_was_run():
    smaller = Change(pools={"pool": 3}).apply(with_pools(simulation.load(dump())), check=False)
    again = simulation.load(simulation.Source("run.yaml", export(smaller).encode()))

    first, second = (simulation.run(each).summary().to_dict() for each in (smaller, again))

    assert first["pods"] == second["pods"]
    assert (first["pods"]["total"], first["pods"]["running"]) == (10, 10)


def beside_the_dump(**options):
    big, small = pool(0, name="big", pricePerHour=9), pool(0, name="small", pricePerHour=0.2)
    return plan(*dump(), big, small, **options)


def test_candidates_beside_a_dump_say_that_its_nodes_stay():
    found = beside_the_dump(pools=["big", "small"])

    assert (found["pool"], found["count"]) == ("small", 0)
    assert found["sentence"].startswith("Of 2 pools, none is needed.")
    assert "The 6 other nodes stay in the cluster and carry everything" in found["sentence"]
    assert "(--replace pool)" in found["sentence"]


@pytest.mark.parametrize(
    "options",
    [{"pools": ["big", "small"], "replace": ["pool"]}, {"pools": ["pool", "big", "small"]}],
)
def test_candidates_can_replace_a_group_of_the_dump(options):
    found = beside_the_dump(**options)

    assert (found["pool"], found["count"], found["cost_per_hour"]) == ("small", 3, 0.6)
    assert "$0.60 an hour for the cluster" in found["sentence"]


def test_the_chosen_cluster_lacks_the_group_that_was_replaced():
    documents = [pool(3, name="old"), pool(0, name="new", autoscale={"min": 0, "max": 1})]
    found = plan(*documents, deployment("web", 5, cpu=1), pools=["new"], replace=["old"])

    (only,) = planned_cluster(
        documents, found, lambda sources, **options: simulation.load(*sources, **options)
    )

    assert only == pool(2, name="new")


def test_the_price_says_which_nodes_it_leaves_out():
    pools = pool(3, name="old"), pool(0, name="new", pricePerHour=0.2)

    found = plan(*pools, deployment("web", 16, cpu=1), pools=["new"])

    assert "$0.20 an hour, which leaves out 3 of the 4 nodes" in found["sentence"]
    assert found["candidates"][0]["unpriced_nodes"] == {"old": 3}


def test_it_says_which_replicas_it_is_for_and_what_the_maximum_would_take():
    documents = pool(3, zones=ZONES), deployment("web", None, cpu=1), autoscaler("web", 3, 50)

    usual, most = (plan(*documents, survive="zone", replicas=each) for each in (None, "max"))

    # 50 pods fill 13 nodes, which is what 20 leave when they lose a zone of 7.
    assert (usual["count"], usual["count_at_max_replicas"], most["count"]) == (2, 20, 20)
    assert "for 3 replicas of default/deployment/web." in usual["sentence"]
    assert "default/deployment/web to 50, which would take 20 nodes" in usual["sentence"]
    assert "for 50 replicas of default/deployment/web, with every autoscaler" in most["sentence"]


def test_a_large_maximum_is_named_but_not_tried_unasked():
    found = plan(pool(), deployment("web", 3, cpu=1), autoscaler("web", 3, 5000))

    assert found["count_at_max_replicas"] is None
    assert "to 5,000: --replicas max sizes for that" in found["sentence"]


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ([deployment("web")], {}, "there is no pool to size"),
        ([pool()], {"pools": ["gpu"]}, "choose from general"),
        ([pool()], {"survive": "zone"}, "no node is in a zone"),
        ([pool()], {"replace": ["general"]}, "name another pool"),
        ([pool()], {"replace": ["old"]}, "choose from general"),
        ([pool(), budget("web", minAvailable=1)], {"check": True}, "no workload"),
        ([pool(), daemon_set("logs")], {"check": True}, "no workload"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(documents, options, message):
    with pytest.raises(simulation.InvalidInput, match=message):
        plan(*documents, **options)
