import pytest

from simulation import Simulation, load
from tests.support.documents import deployment, document, pool, scenario, simulate, summary

NODES = pool(4, cpu=64, memory="256Gi")
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def metric(resource="cpu", **target):
    target = target or {"averageUtilization": 50}
    kind = "Utilization" if "averageUtilization" in target else "AverageValue"
    return {"type": "Resource", "resource": {"name": resource, "target": {"type": kind, **target}}}


def autoscaler(*metrics, **spec):
    spec = {
        "scaleTargetRef": TARGET,
        "maxReplicas": 100,
        "metrics": [*metrics] or [metric()],
        **spec,
    }
    return document("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)


def loaded(*points, **spec):
    curve = [{"at": at, "usage": u if isinstance(u, dict) else {"cpu": u}} for at, u in points]
    return scenario(loads=[{"target": "deployment/web", "curve": curve}], **spec)


def replicas(result, *times):
    return [result.get("deployments", at=at)[0]["spec"]["replicas"] for at in times]


def test_the_load_is_shared_among_the_ready_pods_and_is_linear_between_points():
    result = simulate(NODES, deployment("web", 4), loaded((0, 2), ("10m", 6)))

    name = result.get("pods")[0]["metadata"]["name"]
    used = [result.pod_metrics(name, at)["usage"]["cpu"] for at in (0, "5m", "1h")]
    assert used == ["500m", "1", "1500m"]


@pytest.mark.parametrize(
    ("cores", "settled"),
    [
        pytest.param(10, 20, id="twice the target doubles the replicas"),
        pytest.param(5.5, 10, id="a tenth above is tolerated"),
        pytest.param(5.6, 12, id="more is not, and the count is rounded up"),
        pytest.param(2, 4, id="below the target it scales down"),
        pytest.param(500, 100, id="never above the maximum"),
        pytest.param(0, 1, id="never below the minimum"),
    ],
)
def test_the_formula(cores, settled):
    result = simulate(NODES, deployment("web", 10, cpu=1), autoscaler(), loaded((0, cores)))

    assert replicas(result, None) == [settled]


def test_version_one_and_the_loudest_of_several_metrics():
    spec = {"scaleTargetRef": TARGET, "maxReplicas": 9, "targetCPUUtilizationPercentage": 100}
    old = document("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec=spec)
    both = autoscaler(metric(), metric("memory", averageValue="1Gi"))
    rest = NODES, deployment("web", cpu=1), loaded((0, {"cpu": 3, "memory": "8Gi"}))

    assert [replicas(simulate(each, *rest), None) for each in (old, both)] == [[3], [8]]


def test_by_default_it_adds_four_pods_or_doubles_in_each_sync():
    result = simulate(NODES, deployment("web", cpu=1), autoscaler(), loaded((0, 15)))

    assert replicas(result, 14, 15, 30, 45, 60) == [1, 5, 10, 20, 30]


def test_it_scales_down_only_after_five_quiet_minutes():
    curve = loaded((0, 5), ("1h", 5), ("3601s", 1))

    result = simulate(NODES, deployment("web", 10, cpu=1), autoscaler(), curve)

    assert replicas(result, "3899s", "3900s") == [10, 2]


@pytest.mark.parametrize(
    ("select", "sizes"), [("Max", [16, 12, 9]), ("Min", [18, 16, 14]), ("Disabled", [20, 20, 20])]
)
def test_rate_policies(select, sizes):
    policies = [
        {"type": "Pods", "value": 2, "periodSeconds": 60},
        {"type": "Percent", "value": 20, "periodSeconds": 60},
    ]
    rules = {"stabilizationWindowSeconds": 0, "policies": policies, "selectPolicy": select}
    scaler = autoscaler(behavior={"scaleDown": rules})

    result = simulate(NODES, deployment("web", 20, cpu=1), scaler, loaded((0, 1)))

    assert replicas(result, 74, 75, 135) == sizes


def test_pods_that_are_starting_do_not_make_it_overshoot():
    curve = loaded((0, 2), behaviors=[{"selector": "app=web", "startup": "2m"}])

    figures = summary(NODES, deployment("web", 2, cpu=1), autoscaler(), curve)

    assert figures["pods"]["total"] == 4


@pytest.mark.parametrize(
    ("documents", "said"),
    [
        ([deployment("web")], "no usage to scale on"),
        (
            [deployment("web", container={"resources": {}}), loaded((0, 1))],
            "missing request for cpu",
        ),
    ],
)
def test_an_autoscaler_that_cannot_work_says_why_and_still_keeps_its_minimum(documents, said):
    figures = summary(NODES, autoscaler(minReplicas=3), *documents)

    assert figures["pods"]["running"] == 3
    assert any(said in each for each in figures["warnings"])


def test_under_a_flat_load_nothing_is_due():
    documents = [NODES, deployment("web", cpu=1), autoscaler(), loaded((0, 3))]
    run = Simulation(load(documents), until="1h")

    list(run)

    assert run.cluster.clock.next_due_ms() is None
