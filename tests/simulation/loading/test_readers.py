import pytest

from simulation import load
from simulation.loading import freeze, strategic_merge, thaw
from simulation.model.autoscaling import MetricTarget
from simulation.model.objects import merge_patch
from simulation.model.workloads import IntOrPercent
from tests.support.documents import deployment, document, pod, pool, template
from tests.support.inputs import problem, read, warnings

MAIN = {"name": "main", "image": "i"}


def job(**spec):
    pods = template("j", restartPolicy="Never")
    return document("batch/v1", "Job", "j", spec={"template": pods, **spec})


def cron(schedule, **spec):
    spec |= {"schedule": schedule, "jobTemplate": {"spec": job()["spec"]}}
    return document("batch/v1", "CronJob", "c", spec=spec)


def autoscaler(version, **spec):
    spec |= {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 5}
    return document(f"autoscaling/{version}", "HorizontalPodAutoscaler", "web", spec=spec)


def web(**spec):
    return merge_patch(deployment("web"), {"spec": spec})


def with_resources(**resources):
    return pod("p", container={"resources": resources})


@pytest.mark.parametrize(
    ("manifest", "field", "reason", "words"),
    [
        pytest.param(
            web(selector={"matchLabels": {"app": "api"}}),
            "spec.selector",
            "Invalid",
            "app=api does not match",
            id="a selector misses its template",
        ),
        pytest.param(web(selector=None), "spec.selector", "Required", "required", id="no selector"),
        pytest.param(
            web(selector={"app": "web"}),
            "spec.selector.app",
            "Invalid",
            "under matchLabels",
            id="a selector without matchLabels",
        ),
        pytest.param(
            web(replicas="3"), "spec.replicas", "Invalid", "remove the quotes", id="quoted replicas"
        ),
        pytest.param(
            web(strategy={"type": "Rolling"}),
            "spec.strategy.type",
            "NotSupported",
            "RollingUpdate, Recreate",
            id="an unknown strategy",
        ),
        pytest.param(
            web(strategy={"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}}),
            "spec.strategy.rollingUpdate.maxUnavailable",
            "Invalid",
            "may not be 0",
            id="a rollout that cannot move",
        ),
        pytest.param(
            pod("p", containers=[]),
            "spec.containers",
            "Required",
            "at least one",
            id="no containers",
        ),
        pytest.param(
            pod("p", containers=[MAIN, MAIN]),
            "spec.containers[1].name",
            "Duplicate",
            "twice",
            id="two containers of one name",
        ),
        pytest.param(
            pod("a b", containers=[MAIN]),
            "metadata.name",
            "Invalid",
            "not a valid name",
            id="a name with a space",
        ),
        pytest.param(
            pod("p", at="soon"),
            "metadata.annotations[kubesim/at]",
            "Invalid",
            "90s",
            id="a time that is none",
        ),
        pytest.param(
            with_resources(requests={"memory": "1GB"}),
            "spec.containers[0].resources.requests.memory",
            "Invalid",
            "Did you mean 1Gi?",
            id="GB",
        ),
        pytest.param(
            with_resources(requests={"gpu": 1}),
            "spec.containers[0].resources.requests.gpu",
            "NotSupported",
            "nvidia.com/gpu",
            id="a resource with no domain",
        ),
        pytest.param(
            with_resources(requests={"cpu": 2}, limits={"cpu": 1}),
            "spec.containers[0].resources.requests.cpu",
            "Invalid",
            "limit of 1",
            id="a request above its limit",
        ),
        pytest.param(
            job(template=template("j")),
            "spec.template.spec.restartPolicy",
            "NotSupported",
            "OnFailure or Never",
            id="a Job that restarts for ever",
        ),
        pytest.param(
            cron("61 * * * *"), "spec.schedule", "Invalid", "bad minute", id="a bad schedule"
        ),
        pytest.param(
            cron("@daily", timeZone="Mars/Base"),
            "spec.timeZone",
            "Invalid",
            "Europe/Paris",
            id="a bad zone",
        ),
    ],
)
def test_what_the_api_server_refuses(manifest, field, reason, words):
    found = problem([manifest])

    assert (found.field, found.reason) == (field, f"FieldValue{reason}")
    assert words in found.message


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        pytest.param(
            with_resources(requests={"memory": "512m"}), "Did you mean 512Mi?", id="millibytes"
        ),
        pytest.param(
            with_resources(requests={"cpu": "500Mi"}), "Did you mean 500m?", id="mebicores"
        ),
        pytest.param(
            with_resources(request={"cpu": 1}), "Did you mean requests?", id="a misspelt field"
        ),
        pytest.param(
            web(nodeSelector={"a": "b"}),
            "'nodeSelector' is not a field of a Deployment's",
            id="a misplaced field",
        ),
        pytest.param(
            job(successPolicy={"rules": []}), "would refuse successPolicy", id="successPolicy"
        ),
        pytest.param(
            autoscaler("v2", metrics=[{"type": "External"}]),
            "External metric is not simulated",
            id="an external metric",
        ),
        pytest.param(
            document("postgresql.cnpg.io/v1", "Cluster", "db", spec={"instances": 3}),
            "Cluster is not simulated",
            id="an operator's pods",
        ),
        pytest.param(
            document("serving.knative.dev/v1", "Service", "s", spec={"template": template("s")}),
            "Service.serving.knative.dev is not",
            id="a namesake of a built-in kind",
        ),
    ],
)
def test_what_is_warned_of(manifest, words):
    assert words in warnings([manifest])


def test_a_warning_is_given_once_for_all_that_it_concerns():
    pods = [pod(f"p{n}", resourceClaims=[{"name": "gpu"}]) for n in range(10)]

    scenario = load([pool(), *pods])

    (warning,) = scenario.warnings
    assert list(map(str, scenario.not_simulated)) == [warning]
    assert warning.startswith("resourceClaims is not simulated")
    assert warning.endswith("(default/pod/p0, default/pod/p1, default/pod/p2 and 7 more)")


def test_what_is_not_simulated_names_each_object_its_field_and_what_it_affects():
    gates = [{"conditionType": "balancer"}]
    scaler = document("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web", namespace="shop")

    scenario = load(
        [pool(), pod("a", readinessGates=gates), deployment("web", readinessGates=gates), scaler]
    )

    field, kind = scenario.not_simulated
    assert (field.what, field.affects) == ("readinessGates", "lifecycle")
    assert dict(field.uses) == {
        "default/pod/a": "spec.readinessGates",
        "default/deployment/web": "spec.template.spec.readinessGates",
    }
    assert (kind.affects, kind.uses) == ("requests", (("shop/verticalpodautoscaler/web", ""),))
    assert str(kind) == "VerticalPodAutoscaler is not simulated: requests stay as written (web)"
    assert thaw(freeze(scenario)).not_simulated == scenario.not_simulated


@pytest.mark.parametrize(
    ("written", "schedule", "zone", "suspended"),
    [
        pytest.param("@hourly", "0 * * * *", None, False, id="a macro"),
        pytest.param("@every 15m", "*/15 * * * *", None, False, id="an interval"),
        pytest.param("CRON_TZ=Asia/Tokyo 0 9 ? * *", "0 9 * * *", "Asia/Tokyo", False, id="a zone"),
        pytest.param("0 0 31 2 *", "0 0 1 1 *", None, True, id="a day that never comes"),
    ],
)
def test_schedules(written, schedule, zone, suspended):
    found = read([cron(written)])

    assert (found.schedule, found.time_zone, found.suspend) == (schedule, zone, suspended)


def test_an_old_deployment_keeps_the_defaults_of_its_version():
    found = read([web(selector=None) | {"apiVersion": "extensions/v1beta1"}])

    assert found.manifest["apiVersion"] == "apps/v1"
    assert (str(found.selector), found.max_surge) == ("app=web", IntOrPercent(1))


@pytest.mark.parametrize(
    "manifest",
    [
        autoscaler("v1", targetCPUUtilizationPercentage=60),
        autoscaler(
            "v2beta1",
            metrics=[
                {"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 60}}
            ],
        ),
    ],
    ids=["v1", "v2beta1"],
)
def test_older_autoscalers(manifest):
    assert read([manifest]).metrics == (MetricTarget("cpu", utilization=60),)


def test_generated_names_differ_and_repeat():
    nameless = merge_patch(job(), {"metadata": {"name": None, "generateName": "job-"}})

    first, second = ([o.meta.name for o in load([nameless] * 2).objects] for _ in range(2))

    assert first == second
    assert len(set(first)) == 2


@pytest.mark.parametrize(
    ("patch", "merged"),
    [
        pytest.param([{"name": "b", "image": "2"}], [("a", "1"), ("b", "2")], id="by name"),
        pytest.param(
            [{"name": "c", "image": "2"}],
            [("c", "2"), ("a", "1"), ("b", "1")],
            id="a new one goes first",
        ),
        pytest.param([{"name": "a", "$patch": "delete"}], [("b", "1")], id="delete"),
        pytest.param(
            [{"$patch": "replace"}, {"name": "c", "image": "2"}], [("c", "2")], id="replace"
        ),
    ],
)
def test_containers_merge(patch, merged):
    before = {"containers": [{"name": name, "image": "1"} for name in "ab"], "gone": 1}

    after = strategic_merge(before, {"containers": patch, "gone": None})

    assert after == {"containers": [{"name": name, "image": image} for name, image in merged]}
    assert [each["image"] for each in before["containers"]] == ["1", "1"]
