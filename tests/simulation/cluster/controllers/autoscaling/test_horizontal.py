import pytest

from simulation import Simulation, load
from simulation.model.objects import merge_patch
from tests.support.autoscaling import NODES, TARGET, autoscaler, loaded, metric, replicas
from tests.support.documents import deployment, document, scenario, simulate, summary


def test_the_load_is_shared_among_the_ready_pods_and_is_linear_between_points():
    result = simulate(NODES, deployment("web", 4), loaded((0, 2), ("10m", 6)))

    name = result.get("pods")[0]["metadata"]["name"]
    used = [result.pod_metrics(name, at)["usage"]["cpu"] for at in (0, "5m", "1h")]
    assert used == ["500m", "1", "1500m"]


def test_it_reads_the_load_of_the_same_instant_also_after_a_point_between_two_samples():
    load = loaded((0, 0), (607, "6070m"), (1207, "12070m"), until=630)
    result = simulate(NODES, deployment("web", 2), autoscaler(minReplicas=2, maxReplicas=2), load)

    statuses = (result.get("hpa", at=at)[0]["status"] for at in (600, 615, 630))
    read = [each["currentMetrics"][0]["resource"]["current"]["averageValue"] for each in statuses]
    assert read == ["3", "3075m", "3150m"]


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


@pytest.mark.parametrize(
    ("spec", "sizes"),
    [
        pytest.param({}, [1, 4, 8, 16, 30], id="without behavior, to four pods or double"),
        pytest.param({"behavior": {}}, [1, 5, 10, 20, 30], id="with one, by four pods or double"),
    ],
)
def test_the_default_steps_up(spec, sizes):
    result = simulate(NODES, deployment("web", cpu=1), autoscaler(**spec), loaded((0, 15)))

    assert replicas(result, 14, 15, 30, 45, 60) == sizes


@pytest.mark.parametrize(("spec", "peak"), [({}, 40), ({"behavior": {}}, 6)])
def test_without_behavior_it_goes_on_rising_after_a_spike(spec, peak):
    spike = loaded((0, 1), ("59s", 1), ("60s", 20), ("61s", 20), ("62s", 1))

    result = simulate(NODES, deployment("web", 2, cpu=1), autoscaler(**spec), spike)

    assert replicas(result, "5m", "10m") == [peak, 2]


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


def test_pod_level_requests_win_over_the_containers():
    web = deployment("web", 2, cpu="500m", resources={"requests": {"cpu": 2}})

    assert replicas(simulate(NODES, web, autoscaler(), loaded((0, 2))), None) == [2]


@pytest.mark.parametrize(
    ("behavior", "sizes"),
    [
        pytest.param({"unhealthyAfter": "10m"}, [4, 4], id="one that turned unready counts"),
        pytest.param({"unhealthyAfter": "1m"}, [4, 4], id="also if that was in its first minutes"),
        pytest.param({"startup": "never"}, [2, 2], id="one that was never ready does not"),
    ],
)
def test_unready_pods_after_their_first_five_minutes(behavior, sizes):
    web = deployment("web", 2, cpu=1, container={"readinessProbe": {"tcpSocket": {"port": 80}}})
    late = merge_patch(
        autoscaler(maxReplicas=4), {"metadata": {"annotations": {"kubesim/at": "12m"}}}
    )
    busy = scenario(behaviors=[{"selector": "app=web", "usage": {"cpu": 1}, **behavior}])

    assert replicas(simulate(NODES, web, late, busy, until="20m"), "12m", "20m") == sizes


@pytest.mark.parametrize(
    ("direction", "cores", "settled"), [("scaleUp", 5.3, 11), ("scaleDown", 4, 10)]
)
def test_its_own_tolerance(direction, cores, settled):
    tolerance = {"scaleUp": "0.05", "scaleDown": "300m"}[direction]
    scaler = autoscaler(behavior={direction: {"tolerance": tolerance}})

    result = simulate(NODES, deployment("web", 10, cpu=1), scaler, loaded((0, cores)))

    assert replicas(result, None) == [settled]


def test_two_autoscalers_of_one_target_do_nothing_until_one_is_deleted():
    second = merge_patch(autoscaler(), {"metadata": {"name": "second"}})
    curve = loaded((0, 2), events=[{"at": "10m", "delete": "hpa/second"}])

    result = simulate(NODES, deployment("web", 2, cpu=1), autoscaler(), second, curve)

    assert replicas(result, "9m", None) == [2, 4]


@pytest.mark.parametrize(
    ("queue_length", "settled"),
    [
        pytest.param("30", 10, id="at its target"),
        pytest.param("15", 5, id="at half of it"),
        pytest.param("0", 2, id="empty, so that the CPU decides"),
        pytest.param(None, 10, id="not known"),
    ],
)
def test_an_external_metric_keeps_the_pods_that_it_needed(queue_length, settled):
    queue = {"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "30"}}
    now = {"type": "External", "external": {"current": {"averageValue": queue_length}}}
    scaler = autoscaler(metric(), {"type": "External", "external": queue})
    scaler["status"] = {"currentReplicas": 10, "currentMetrics": [{"type": ""}, now]}

    result = simulate(NODES, deployment("web", 10, cpu=1), scaler, loaded((0, 1)))

    assert replicas(result, None) == [settled]
    assert result.summary().to_dict()["complete"] is False


def test_autoscalers_without_usage_are_one_warning():
    other = {"metadata": {"name": "api"}, "spec": {"scaleTargetRef": {"name": "api"}}}
    scalers = autoscaler(), merge_patch(autoscaler(), other)

    figures = summary(NODES, deployment("web"), deployment("api"), *scalers)

    (warning,) = figures["warnings"]
    assert "horizontalpodautoscaler/api" in warning
    assert [each["count"] for each in figures["assumptions"] if each["name"] == "replicas"] == [2]


def test_version_one_has_its_behavior_in_an_annotation():
    spec = {"scaleTargetRef": TARGET, "maxReplicas": 20, "targetCPUUtilizationPercentage": 50}
    old = document("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec=spec)
    rules = '{"ScaleUp": null, "ScaleDown": {"SelectPolicy": "Disabled", "Policies": null}}'
    old["metadata"]["annotations"] = {"autoscaling.alpha.kubernetes.io/behavior": rules}

    assert replicas(simulate(NODES, deployment("web", 9, cpu=1), old, loaded((0, 1))), None) == [9]


@pytest.mark.parametrize(("kind", "complete"), [("Deployment", True), ("Prometheus", False)])
def test_a_target_that_is_absent_is_a_warning_and_one_that_is_not_simulated_is_missing(
    kind, complete
):
    figures = summary(NODES, autoscaler(scaleTargetRef=TARGET | {"kind": kind}))

    assert (figures["complete"], len(figures["warnings"])) == (complete, 1)
