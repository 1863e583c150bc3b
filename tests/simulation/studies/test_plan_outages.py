"""`survive`: a plan rehearses a real failure, with demand held at its peak."""

from pathlib import Path

import pytest

import simulation
from simulation.change import Change
from tests.simulation.studies.plan_documents import (
    ZONE,
    ZONES,
    autoscaler,
    daemon_set,
    failure,
    trials,
)
from tests.support.documents import (
    deployment,
    document,
    pod,
    pool,
    scenario,
    stream,
    summary,
    template,
)
from tests.support.studies import plan

SIZING = Path(__file__).parents[3] / "examples" / "sizing"


def test_an_outage_that_is_not_the_heaviest_is_tried_too():
    pinned = deployment("pinned", cpu="10m", nodeSelector={ZONE: "c"})

    found = plan(pool(3, zones=ZONES), deployment("web", 2, cpu=3), pinned, survive="node")

    assert found["count"] == 6
    assert found["one_fewer"]["case"] == "node general-2"


def test_alike_nodes_are_one_case():
    found = plan(pool(1), deployment("web", 8, cpu=4), survive="node")

    cases = [each["case"] for each in trials(found) if each["count"] == found["count"]]
    assert (found["count"], len(cases)) == (9, 3), "no outage, a full node and the empty one"


def scale(at, replicas, name="web"):
    return {"at": at, "scale": f"deployment/{name}", "replicas": replicas}


def load(*points):
    curve = [{"at": at, "usage": {"cpu": cpu}} for at, cpu in points]
    return [{"target": "deployment/web", "curve": curve}]


@pytest.mark.parametrize(
    "peak",
    [
        pytest.param([scenario(scale("2h", 24), scale("3h", 4))], id="a long one"),
        pytest.param([scenario(scale("10m", 24), scale("24m", 4))], id="an event ends it"),
        pytest.param([scenario(scale("10m", 24), scale("610s", 4))], id="it lasts 10 s"),
        pytest.param(
            [deployment("web", 24, cpu=1, at="10m"), deployment("web", 4, cpu=1, at="15m")],
            id="a later manifest ends it",
        ),
        pytest.param(
            [
                deployment("sale", 20, cpu=1, at="10m"),
                scenario({"at": "15m", "delete": "deployment/sale"}),
            ],
            id="its workload is deleted",
        ),
        pytest.param(
            [
                autoscaler("web", 4, 24),
                scenario(loads=load(("0s", 40), ("5m", 40), ("6m", 1)), until="1h"),
            ],
            id="an autoscaler ends it",
        ),
        pytest.param(
            [
                scenario(
                    scale("10m", 24), {"at": "15m", "scale": "nodepool/general", "replicas": 30}
                )
            ],
            id="nodes are added after it",
        ),
    ],
)
@pytest.mark.slow
def test_demand_is_held_at_its_peak(peak):
    """24 pods fill 6 nodes, and a zone is a third of the pool."""
    found = plan(pool(9, zones=ZONES), deployment("web", 4, cpu=1), *peak, survive="zone")

    assert (found["count"], found["set_aside"]) == (9, [])


TWO_PEAKS = scenario(
    scale("10m", 24), scale("24m", 4), scale("40m", 8, "other"), scale("50m", 0, "other")
)


def test_a_pool_survives_its_own_peak_when_the_clusters_is_elsewhere():
    found = plan(
        pool(9, zones=ZONES, labels={"for": "web"}),
        pool(12, name="large", cpu=8, zones=ZONES, labels={"for": "other"}),
        deployment("web", 4, cpu=1, nodeSelector={"for": "web"}),
        deployment("other", 0, cpu=8, nodeSelector={"for": "other"}),
        TWO_PEAKS,
        pools=["general"],
        survive="zone",
    )

    assert (found["count"], found["set_aside"]) == (9, [])


def test_the_peak_of_a_resource_that_is_not_the_scarcest_is_survived():
    """Each of the other's 8 pods takes over half a node's memory, so 8 nodes must be left."""
    other = deployment("other", 0, container={"resources": {"requests": {"memory": "9Gi"}}})
    documents = pool(9, zones=ZONES), deployment("web", 4, cpu=1), other

    assert plan(*documents, TWO_PEAKS, survive="zone")["count"] == 12


def test_another_pool_does_not_regrow_in_the_lost_zone():
    spare = pool(1, name="spare", zones=["a"], autoscale={"min": 0, "max": 10})
    documents = pool(3, zones=ZONES), spare, deployment("web", 24, cpu=1)

    assert plan(*documents, pools=["general"], survive="zone")["count"] == 9


@pytest.mark.parametrize(
    ("events", "ready"),
    [
        ([failure("zone", "a", "1m")], 0),
        ([{"at": "1m", "fail": "node/general-0"}], 1),
        (
            [
                failure("zone", "a", "1m"),
                {"at": "10m", "delete": "node/general-0"},
                {"at": "15m", "recover": "nodes", "selector": f"{ZONE}=a"},
            ],
            1,
        ),
    ],
    ids=["the zone fails", "its only node fails", "it recovers with no node left"],
)
def test_the_autoscaler_adds_nodes_only_to_a_zone_that_is_up(events, ready):
    nodes = pool(2, zones=["a", "b"], autoscale={"min": 2, "max": 9})
    web = deployment("web", nodeSelector={ZONE: "a"})

    found = summary(nodes, web, scenario(*events, until="20m"))

    assert found["workloads"]["default/deployment/web"]["ready_final"] == ready


def test_a_pod_with_no_controller_does_not_survive_its_node():
    found = plan(pool(3), deployment("web", 2), pod("solo"), survive="node", check=True)

    assert [each["object"] for each in found["set_aside"]] == ["default/pod/solo"]
    assert (found["count"], found["enough"]) == (2, False)


def batch(kind):
    """20 CPUs for 3 minutes, from 10m."""
    pods = template("batch", cpu=1, restartPolicy="Never")
    pods["metadata"]["annotations"] = {"kubesim/runtime": "3m"}
    spec = {"parallelism": 20, "completions": 20, "template": pods}
    if kind == "Pod":
        return [pod(f"batch-{number}", cpu=1, at="10m", runtime="3m") for number in range(20)]
    if kind == "PodStream":
        return [stream("batch", cpu=1, at="10m", count=20, runtime="3m")]
    if kind == "Job":
        return [document("batch/v1", "Job", "batch", at="10m", spec=spec)]
    spec = {"schedule": "10,20 * * * *", "jobTemplate": {"spec": spec}}
    return [document("batch/v1", "CronJob", "batch", spec=spec), scenario(until="1h")]


@pytest.mark.parametrize("kind", ["Pod", "Job", "CronJob", "PodStream"])
def test_batch_work_is_held_at_its_peak_too(kind):
    """The peak fills 6 nodes. Were the batch to end, web would find room on the 4 that are left."""
    found = plan(pool(9, zones=ZONES), deployment("web", 4, cpu=1), *batch(kind), survive="zone")

    six = next(each for each in trials(found) if each["count"] == 6 and each["case"])
    assert six["failures"] == ["default/deployment/web has 2 of 4 pods ready"]
    assert 6 < found["count"] <= 9


def test_a_daemon_sets_pod_on_a_dead_node_is_no_loss():
    documents = pool(3, zones=ZONES), daemon_set("logs"), deployment("web", 3, cpu=1)

    found = plan(*documents, survive="zone", check=True)

    assert (found["count"], found["set_aside"], found["enough"]) == (2, [], True)


def test_a_large_zone_gets_the_time_that_its_evictions_take():
    documents = deployment("web", 140, cpu=4), daemon_set("logs", cpu=0)

    found = plan(pool(210, zones=ZONES), *documents, survive="zone")

    assert (found["count"], found["set_aside"]) == (210, [])
    assert "Recovery may take 21m40s" in found["sentence"]


@pytest.mark.parametrize("survive", ["node", "zone"])
def test_losing_every_node_is_not_survived(survive):
    """Kubernetes then evicts nothing, so no pod is even pending."""
    assert plan(pool(1, zones=ZONES), deployment("web"), survive=survive)["count"] == 2


def test_the_readmes_plan_is_borne_out_by_each_zone_outage():
    shop = simulation.load(SIZING)
    found = simulation.plan(shop, pools=["general"], survive="zone")

    def short(count):
        for zone in ZONES:
            change = Change(pools={"general": count}, events=[failure("zone", zone, "10m")])
            workloads = simulation.run(change.apply(shop)).summary().to_dict()["workloads"]
            for key, each in workloads.items():
                if "daemonset" not in key and each["ready_final"] < each["desired"]:
                    yield each["desired"] - each["ready_final"], key

    (aside,) = found["set_aside"]
    assert {key for _, key in short(found["count"])} == {aside["object"]}
    assert max(short(found["count"])) == (aside["pods"], "shop/statefulset/cache")
    assert {key for _, key in short(found["count"] - 1)} > {aside["object"]}
