import pytest

from tests.support.documents import pod, pool, scenario, simulate

PREDICATES = ("running", "terminated", "terminating", "deleted", "failed_to_start")
PHASES = """
- {seconds: 10, resourceUsage: {cpu: 500m, memory: 1Gi}}
- {seconds: 20, resourceUsage: {cpu: 1500m, memory: 2Gi}}
"""


@pytest.fixture(scope="module")
def result():
    resources = {"requests": {"cpu": 1, "memory": "1Gi"}, "limits": {"cpu": 2, "memory": "4Gi"}}
    phased = pod("phased", at=5, container={"resources": resources})
    phased["metadata"]["annotations"]["simSpec"] = PHASES
    return simulate(
        pool(),
        phased,
        pod("doomed"),
        pod("refused", cpu=9, nodeName="general-0"),
        pod("big", cpu=9, at=2),
        scenario({"at": 10, "delete": "pod/doomed"}, {"at": 50, "delete": "pod/phased"}, until=60),
    )


@pytest.mark.parametrize(
    ("name", "at", "holds", "status"),
    [
        pytest.param("big", 30, [], None, id="nothing holds of a pending pod"),
        pytest.param("phased", "34999ms", ["running"], "Ok", id="the last instant running"),
        pytest.param("phased", 35, ["terminated"], "Ok", id="the first instant terminated"),
        pytest.param("phased", 60, ["terminated"], "Ok", id="a finished pod keeps its outcome"),
        pytest.param("doomed", 10, ["terminating"], "Deleted", id="the deletion"),
        pytest.param("doomed", "39999ms", ["terminating"], "Deleted", id="the last of the grace"),
        pytest.param("doomed", 40, ["deleted"], "Deleted", id="the end of the grace period"),
        pytest.param("refused", 0, ["failed_to_start"], "OverCapacity", id="a refused pod"),
    ],
)
def test_predicates(result, name, at, holds, status):
    found = result.pod(name, at)

    assert [each for each in PREDICATES if getattr(found, each)] == holds
    assert found.metrics()["status"] == status


def test_metrics_of_a_pod(result):
    assert result.pod_metrics("default/phased", 15) == {
        "namespace": "default",
        "name": "phased",
        "request": {"cpu": "1", "memory": "1Gi"},
        "limit": {"cpu": "2", "memory": "4Gi"},
        "usage": {"cpu": "1500m", "memory": "2Gi"},
        "node": "general-0",
        "bound_at": "2025-01-01T00:00:05Z",
        "bound_seconds": 5,
        "executed_seconds": 10,
        "priority": 0,
        "status": "Ok",
    }
    assert result.pod_metrics("phased", "14999ms")["usage"] == {"cpu": "500m", "memory": "1Gi"}
    assert result.pod_metrics("phased")["executed_seconds"] == 30
    assert result.pod_metrics("doomed", 5)["usage"] is None


def test_metrics_of_a_node(result):
    assert result.node_metrics("general-0", 20) == {
        "name": "general-0",
        "allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"},
        "request": {"cpu": "1100m", "memory": "1Gi", "pods": "2"},
        "usage": {"cpu": "1500m", "memory": "2Gi"},
        "running_pods": 1,
        "terminating_pods": 1,
        "failed_pods": 1,
    }
    assert result.node_metrics("general-0", 1)["usage"] is None


def test_metrics_of_the_queue(result):
    queue = result.queue_metrics(30)

    assert (queue["pending"], queue["longest_wait_seconds"]) == (1, 28)
    assert [(g["reason"], g["pod"]) for g in queue["groups"]] == [
        ("Insufficient cpu", "default/big")
    ]
    assert result.queue_metrics(1)["longest_wait_seconds"] is None
