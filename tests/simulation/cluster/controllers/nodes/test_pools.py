from tests.support.documents import deployment, names, pod, pool, scenario, simulate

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


def test_shrinking_takes_the_highest_numbers_and_their_pods_at_once():
    bare = pod("bare", nodeName="general-2")

    result = simulate(pool(3), deployment("web", 6), bare, scenario(scale("1m", 1)))

    assert {each["spec"]["nodeName"] for each in result.get("pods", at="1m")} == {"general-0"}
    figures = result.summary().to_dict()
    assert figures["nodes"] == {"initial": 3, "peak": 3, "final": 1}
    assert figures["disruptions"]["lost"] == 1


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
