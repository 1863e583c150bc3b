import pytest

from tests.support.documents import (
    budget,
    deployment,
    names,
    pod,
    pool,
    scenario,
    simulate,
    summary,
    terminating,
)

DRAIN = {"at": "1m", "drain": "node/general-0"}
# Both replicas start on general-0, and the spare pool gives them somewhere to go.
CLUSTER = pool(1), pool(1, name="spare", at="30s"), deployment("web", 2)


def test_several_nodes_are_cordoned_together_and_emptied_one_after_another():
    pods = [pod(f"p{number}", nodeName=f"general-{number}") for number in range(2)]

    result = simulate(pool(2), *pods, scenario({"at": "1m", "drain": "nodepool/general"}))

    assert all(node["spec"]["unschedulable"] for node in result.get("nodes", at="1m"))
    assert names(terminating(result.get("pods", at="89999ms"))) == ["p0"]
    assert names(terminating(result.get("pods", at="90s"))) == ["p1"]


def test_a_budget_paces_the_drain_by_kubectls_five_second_retries():
    plan = scenario(DRAIN, behaviors=[{"selector": "app=web", "startup": "12s"}])

    result = simulate(*CLUSTER, budget("web", minAvailable=1), plan)

    assert [len(terminating(result.get("pods", at=at))) for at in (60, 74.999, 75)] == [1, 1, 2]
    figures = result.summary().to_dict()
    assert (figures["workloads"]["default/deployment/web"]["ready_min"], figures["stuck"]) == (
        1,
        [],
    )


def test_a_blocked_drain_names_its_budget():
    (stuck,) = summary(*CLUSTER, budget("web", minAvailable=2), scenario(DRAIN))["stuck"]

    assert (stuck["object"], stuck["since_seconds"]) == ("node/general-0", 60)
    assert "budget" in stuck["message"].lower()
    assert "web" in stuck["message"]


def test_uncordon_calls_the_drain_off():
    budgets = budget("web", minAvailable=2), budget("web", minAvailable=0, at="9m")
    plan = scenario(DRAIN, {"at": "5m", "uncordon": "node/general-0"})

    figures = summary(*CLUSTER, *budgets, plan)

    assert (figures["disruptions"]["evictions"], figures["stuck"]) == (0, [])


def test_deleting_the_budget_lets_the_drain_go_on():
    plan = scenario(DRAIN, {"at": "5m", "delete": "pdb/web"})

    result = simulate(*CLUSTER, budget("web", minAvailable=2), plan)

    assert {each["spec"]["nodeName"] for each in result.get("pods")} == {"spare-0"}


def test_the_drain_of_a_dead_node_is_stuck():
    plan = scenario({"at": "50s", "fail": "node/general-0"}, DRAIN)

    assert "DrainBlocked" in [each["reason"] for each in summary(*CLUSTER, plan)["stuck"]]


@pytest.mark.parametrize(
    ("victim", "flag", "named"),
    [
        (pod("lone"), "--force", "default/pod/lone"),
        (
            deployment("web", volumes=[{"name": "scratch", "emptyDir": {}}]),
            "--delete-emptydir-data",
            "default/deployment/web",
        ),
    ],
)
def test_a_drain_names_the_pods_for_which_kubectl_needs_a_flag(victim, flag, named):
    (warning,) = summary(*CLUSTER[:2], victim, scenario(DRAIN))["warnings"]

    assert flag in warning
    assert warning.endswith(f"({named})")


def test_a_pod_under_two_budgets_ends_the_drain_of_its_node_alone():
    pods = [pod(name, nodeName=f"general-{n}") for name, n in (("a", 0), ("b", 0), ("c", 1))]
    first, second = budget("a", minAvailable=0), budget("a", minAvailable=0)
    second["metadata"]["name"] = "second"
    events = {"at": "1m", "drain": "nodepool/general"}, {"at": "2h", "uncordon": "node/general-0"}

    result = simulate(pool(2), *pods, first, second, scenario(*events, until="1h"))

    figures = result.summary().to_dict()
    (stuck,), (drain,) = figures["stuck"], figures["operations"]
    assert names(result.get("pods", at="2m")) == ["a"]
    assert (stuck["object"], "gave up" in stuck["text"]) == ("node/general-0", True)
    assert (drain["state"], drain["ended_seconds"], len(drain["blocked_by"])) == ("failed", None, 2)
    assert summary(pool(2), *pods, first, second, scenario(*events))["stuck"] == []
