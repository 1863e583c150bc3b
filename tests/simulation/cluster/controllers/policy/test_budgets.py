import pytest

from tests.support.documents import budget, pool, scenario, simulate
from tests.support.workloads import pods_at, stuck, workload

DRAIN = {"at": "5m", "drain": "node/general-0"}


@pytest.mark.parametrize(
    ("kind", "spec", "words"),
    [
        pytest.param(
            "Deployment",
            {"minAvailable": "100%"},
            "needs 1 healthy pod and has 1",
            id="none to spare",
        ),
        pytest.param("Deployment", {}, "neither minAvailable nor maxUnavailable", id="no limits"),
        pytest.param("Job", {"maxUnavailable": 1}, "Job web has no replica count", id="no scale"),
    ],
)
def test_a_refusal_names_the_budget_and_the_cause(kind, spec, words):
    settings = scenario(DRAIN, behaviors=[{"selector": "app=web", "runtime": "1h"}], until="10m")

    result = simulate(pool(), workload(kind, "web"), budget("web", **spec), settings)

    assert "PodDisruptionBudget default/web" in stuck(result)["DrainBlocked"]
    assert words in stuck(result)["DrainBlocked"]


def test_a_drain_goes_at_the_pace_at_which_replacements_become_ready():
    web = workload(
        "Deployment", "web", replicas=3, container={"readinessProbe": {"periodSeconds": 1}}
    )
    settings = scenario(DRAIN, behaviors=[{"selector": "app=web", "startup": "1m"}], until="20m")

    result = simulate(
        pool(), pool(name="new", at="4m"), web, budget("web", maxUnavailable=1), settings
    )

    assert result.summary().to_dict()["workloads"]["default/deployment/web"]["ready_min"] == 2
    assert {each["spec"]["nodeName"] for each in result.get("pods")} == {"new-0"}


def test_a_budget_does_not_limit_a_rollout():
    web = workload("Deployment", "web", replicas=2, strategy={"type": "Recreate"})
    update = {"at": "5m", "setImage": "deployment/web", "image": "web:2"}

    result = simulate(pool(), web, budget("web", minAvailable=2), scenario(update, until="10m"))

    assert pods_at(result) == {"web:2 running": 2}
