import pytest

from tests.support.documents import budget, deployment, names, pod, pool, scenario, simulate

ZONE = "topology.kubernetes.io/zone"


def scale(at, replicas):
    return {"at": at, "scale": "nodepool/general", "replicas": replicas}


def test_nodes_are_dealt_to_the_zones_in_turn():
    nodes = simulate(pool(4, zones=["a", "b", "c"])).get("nodes")

    assert names(nodes) == ["general-0", "general-1", "general-2", "general-3"]
    assert [node["metadata"]["labels"][ZONE] for node in nodes] == ["a", "b", "c", "a"]


def test_only_nodes_added_after_the_start_wait_to_boot():
    result = simulate(
        pool(1, bootTime="90s"), deployment("web", 2, cpu=3), scenario(scale("1m", 2))
    )

    def running(at):
        return [each["status"]["phase"] for each in result.get("pods", at=at)].count("Running")

    assert (running(0), running("149999ms"), running("150s")) == (1, 1, 2)


def test_shrinking_drains_the_highest_numbers_within_the_budgets():
    plan = scenario(scale("1m", 1), behaviors=[{"startup": "20s", "shutdown": "5s"}])
    probed = {"readinessProbe": {"tcpSocket": {"port": 80}}}
    web = deployment("web", 6, container=probed)

    result = simulate(pool(3), web, budget("web", maxUnavailable=1), plan)

    def ready(at):
        return result.get("deployments", at=at)[0]["status"]["readyReplicas"]

    assert min(ready(at) for at in range(60, 200, 5)) == 5
    assert len(result.get("nodes", at="61s")) == 3
    assert names(result.get("nodes")) == ["general-0"]


def test_a_node_that_cannot_be_drained_goes_after_an_hour():
    plan = scenario(scale("1m", 1), scale("2m", 1), until="2h")

    result = simulate(pool(2), deployment("web", 2), budget("web", minAvailable=2), plan)

    assert [len(result.get("nodes", at=at)) for at in ("60m", "61m")] == [2, 1]
    assert "pool_drain_timeout" in [
        each["name"] for each in result.summary().to_dict()["assumptions"]
    ]


def test_shrinking_evicts_a_pod_that_has_no_controller():
    result = simulate(pool(2), pod("bare", nodeName="general-1"), scenario(scale("1m", 1)))

    assert names(result.get("nodes")) == ["general-0"]
    assert result.summary().to_dict()["disruptions"]["lost"] == 1


@pytest.mark.parametrize("given", ["kubernetes.io/arch", "beta.kubernetes.io/arch"])
def test_the_beta_label_and_todays_agree(given):
    (node,) = simulate(pool(labels={given: "arm64"})).get("nodes")

    labels = node["metadata"]["labels"]
    assert labels["kubernetes.io/arch"] == labels["beta.kubernetes.io/arch"] == "arm64"


def test_a_deleted_node_stays_away_until_the_pool_is_scaled():
    result = simulate(pool(3), scenario({"at": "1m", "delete": "node/general-1"}, scale("5m", 3)))

    assert names(result.get("nodes", at="4m")) == ["general-0", "general-2"]
    assert sorted(names(result.get("nodes"))) == ["general-0", "general-1", "general-2"]


def test_applying_a_pool_again_refits_its_nodes_and_keeps_a_cordon():
    result = simulate(
        pool(2, labels={"disk": "hdd"}),
        pool(2, labels={"disk": "ssd"}, at="5m"),
        pod("db", nodeSelector={"disk": "ssd"}),
        scenario({"at": "1m", "cordon": "node/general-0"}),
    )

    assert result.get("pods", at="4m")[0]["status"]["phase"] == "Pending"
    assert result.get("pods", at="5m")[0]["spec"]["nodeName"] == "general-1"
    assert result.get("nodes")[0]["spec"]["unschedulable"]
