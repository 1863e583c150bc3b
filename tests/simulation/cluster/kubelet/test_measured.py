"""A dump's measured usage belongs to the workload."""

import pytest

import simulation
from simulation import Source, load, run
from simulation.change import Change
from simulation.loading import export, freeze, thaw
from simulation.model.objects import merge_patch
from tests.support.autoscaling import autoscaler, loaded, metric, replicas
from tests.support.documents import document, pool, scenario, simulate
from tests.support.workloads import as_dumped, cron_job, dumped_pod, workload

WEB = "default/deployment/web"
RESTART = {"at": "1m", "restart": "deployment/web"}
PROXY = {"name": "proxy", "image": "proxy:1", "resources": {"requests": {"cpu": 1}}}


def measured(name, usage):
    """`usage` is a pair of CPU and memory, or such pairs by container."""
    parts = usage if isinstance(usage, dict) else {"main": usage}
    containers = [{"name": n, "usage": {"cpu": c, "memory": m}} for n, (c, m) in parts.items()]
    return document("metrics.k8s.io/v1beta1", "PodMetrics", name, containers=containers)


def dump(*usages, kind="Deployment", limits=None, sidecar=None, cpu=1, **spec):
    """A pod on each of as many nodes, and the objects that own them."""
    resources = {"requests": {"cpu": cpu}, "limits": limits or {}}
    if kind != "DaemonSet":
        spec["parallelism" if kind == "Job" else "replicas"] = len(usages)
    top = maker = as_dumped(workload(kind, "web", container={"resources": resources}, **spec))
    top["spec"]["template"]["spec"]["containers"] += [sidecar] if sidecar else []
    objects = [top]
    if kind == "Deployment":
        owner = {"apiVersion": "apps/v1", "kind": kind, "name": "web", "controller": True}
        hashed = {"pod-template-hash": "abc"}
        maker = merge_patch(
            top,
            {
                "kind": "ReplicaSet",
                "metadata": {
                    "name": "web-abc",
                    "labels": {"app": "web"},
                    "ownerReferences": [owner],
                },
                "spec": {
                    "selector": {"matchLabels": hashed},
                    "template": {"metadata": {"labels": hashed}},
                },
            },
        )
        objects.append(maker)
    for number, usage in enumerate(usages):
        objects.append(dumped_pod(maker, f"web-{number}", f"general-{number}"))
        objects += [measured(f"web-{number}", usage)] if usage else []
    return objects


def used(result, resource, at=None):
    pods = [pod for pod in result.get("pods", at=at) if pod["status"]["phase"] == "Running"]
    usages = (result.pod_metrics(pod["metadata"]["name"], at)["usage"] for pod in pods)
    return sorted((usage or {}).get(resource, "unknown") for usage in usages)


def resized(container="main", **resources):
    containers = [{"name": container, "resources": resources}]
    changes = {"spec": {"template": {"spec": {"containers": containers}}}}
    return {"at": "1m", "patch": "deployment/web", "with": changes}


def figures(result):
    return result.summary().to_dict()


UNEVEN = ("900m", "1Gi"), ("200m", "2Gi"), ("400m", "6Gi")


def test_left_alone_each_pod_uses_what_it_was_measured_at():
    result = simulate(pool(3), *dump(*UNEVEN), autoscaler(), until="1d")

    assert used(result, "cpu") == ["200m", "400m", "900m"]
    assert figures(result)["pods"]["total"] == 3
    assert figures(result)["workloads"][WEB]["unserved_cpu_seconds"] == 0
    assert figures(result)["warnings"] == []


@pytest.mark.parametrize(
    "event",
    [RESTART, {"at": "1m", "delete": "pod/web-2"}, {"at": "1m", "drain": "node/general-0"}],
    ids=["a rollout", "a deletion", "a drain"],
)
@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(lambda given: given, id="as loaded"),
        pytest.param(lambda given: thaw(freeze(given)), id="frozen"),
        pytest.param(lambda given: load(Source("all.yaml", export(given).encode())), id="exported"),
        pytest.param(Change(pools={"general": 2}).apply, id="on fewer nodes"),
    ],
)
def test_replacements_use_the_same_memory_and_share_the_cpu(event, stored):
    result = run(stored(load([pool(3), *dump(*UNEVEN), scenario(event)])))

    assert used(result, "memory") == ["1Gi", "2Gi", "6Gi"]
    assert used(result, "cpu") == ["500m"] * 3


def test_an_inferred_owner_on_inferred_nodes_has_its_pods_usage():
    pods = [each for each in dump(*UNEVEN) if each["kind"].startswith("Pod")]

    result = simulate(*pods, scenario({"at": "1m", "delete": "pod/web-2"}))

    assert used(result, "memory") == ["1Gi", "2Gi", "6Gi"]
    assert figures(result)["disruptions"]["evictions"] == 0


def test_a_member_of_a_stateful_set_comes_back_as_it_was():
    restart = {"at": "1m", "restart": "statefulset/web"}

    result = simulate(pool(3), *dump(*UNEVEN, kind="StatefulSet"), scenario(restart))

    usages = [result.pod_metrics(f"web-{number}")["usage"] for number in range(3)]
    assert [(each["cpu"], each["memory"]) for each in usages] == list(UNEVEN)


def test_a_daemon_uses_what_the_one_on_its_node_did_and_on_a_new_node_what_is_typical():
    events = (
        {"at": "1m", "restart": "ds/web"},
        {"at": "1m", "scale": "nodepool/general", "replicas": 4},
    )

    result = simulate(pool(3), *dump(*UNEVEN, kind="DaemonSet"), scenario(*events))

    usages = [result.node_metrics(f"general-{number}")["usage"] for number in range(4)]
    assert [(each["cpu"], each["memory"]) for each in usages] == [*UNEVEN, UNEVEN[1]]
    assert figures(result)["workloads"]["default/daemonset/web"]["unserved_cpu_seconds"] is None


def test_a_daemon_set_keeps_its_usage_on_other_nodes():
    given = load([pool(2, name="other"), *dump(*UNEVEN, kind="DaemonSet")])

    assert used(run(thaw(freeze(given))), "memory") == ["2Gi", "2Gi"]


def test_the_next_job_of_a_cron_job_uses_as_much():
    job, *rest = dump(("700m", "3Gi"), kind="Job")
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "controller": True}
    job["metadata"]["ownerReferences"] = [owner]
    timed = scenario(behaviors=[{"runtime": "10m"}], until="2h")

    result = simulate(pool(), as_dumped(cron_job("nightly", "30 * * * *")), job, *rest, timed)

    assert (used(result, "cpu", "35m"), used(result, "memory", "35m")) == (["700m"], ["3Gi"])


@pytest.mark.parametrize(
    ("usage", "change", "settled"),
    [
        pytest.param("500m", resized(requests={"cpu": "500m"}), 4, id="half the request"),
        pytest.param("150m", RESTART, 1, id="too many pods"),
        pytest.param("1", RESTART, 4, id="too few"),
    ],
)
def test_an_autoscaler_responds_and_the_load_is_conserved(usage, change, settled):
    result = simulate(pool(4), *dump(*[(usage, "1Gi")] * 2), autoscaler(), scenario(change))

    assert replicas(result, None) == [settled]


def test_a_pod_that_was_not_measured_serves_as_much_as_the_others():
    result = simulate(pool(2), *dump(("500m", "1Gi"), None), autoscaler())

    assert (used(result, "cpu"), used(result, "memory")) == (["500m"] * 2, ["1Gi", "unknown"])


@pytest.mark.parametrize(
    ("container", "limit", "killed"),
    [("main", "1Gi", ["main"]), ("proxy", "100Mi", ["proxy"]), ("proxy", "300Mi", [])],
)
def test_a_container_is_killed_for_its_own_limit(container, limit, killed):
    objects = dump({"main": ("1", "2Gi"), "proxy": ("100m", "200Mi")}, sidecar=PROXY)
    given = load([pool(), *objects, scenario(resized(container, limits={"memory": limit}))])

    result = run(thaw(freeze(given)), until="5m")

    statuses = [each for pod in result.get("pods") for each in pod["status"]["containerStatuses"]]
    assert [each["name"] for each in statuses if each["restartCount"]] == killed


def test_one_throttled_container_holds_back_its_pod():
    objects = dump({"main": ("1500m", "1Gi"), "proxy": ("500m", "1Gi")}, sidecar=PROXY)
    halved = resized("proxy", requests={"cpu": "250m"}, limits={"cpu": "250m"})

    result = simulate(pool(), *objects, scenario(halved), until="3m")

    assert used(result, "cpu") == ["1"]
    assert figures(result)["workloads"][WEB]["unserved_cpu_seconds"] == 120


def test_a_pod_that_is_measured_just_over_its_cpu_limit_is_not_short_of_anything():
    result = simulate(pool(), *dump(("1002m", "1Gi"), limits={"cpu": 1}), scenario(RESTART))

    assert figures(result)["workloads"][WEB]["unserved_cpu_seconds"] == 0


def test_an_autoscaler_of_one_container_reads_that_one():
    source = metric()["resource"] | {"container": "proxy"}
    scaler = autoscaler({"type": "ContainerResource", "containerResource": source})
    objects = dump({"main": ("100m", "1Gi"), "proxy": ("1500m", "1Gi")}, sidecar=PROXY)

    assert replicas(simulate(pool(3), *objects, scaler), None) == [3]


@pytest.mark.parametrize(
    ("settings", "cpu", "memory"),
    [
        (loaded((0, 3), events=[RESTART]), "1500m", "1Gi"),
        (loaded((0, {"memory": "6Gi"}), events=[RESTART]), "500m", "3Gi"),
        (scenario(RESTART, behaviors=[{"usage": {"cpu": 2}}]), "2", "1Gi"),
        (scenario(RESTART, behaviors=[{"usage": {"memory": "4Gi"}}]), "500m", "4Gi"),
    ],
)
def test_the_scenario_wins_for_the_resources_that_it_names(settings, cpu, memory):
    result = simulate(pool(4), *dump(*[("500m", "1Gi")] * 2), settings)

    for at in ("30s", None):
        assert (used(result, "cpu", at), used(result, "memory", at)) == ([cpu] * 2, [memory] * 2)


@pytest.mark.parametrize("with_pods", [True, False])
@pytest.mark.parametrize(
    "status",
    [
        {"currentMetrics": [{"type": "Resource", "resource": {"name": "cpu", "current": current}}]}
        for current in ({"averageValue": "500m"}, {"averageUtilization": 50})
    ]
    + [{"currentCPUUtilizationPercentage": 50}],
)
def test_an_autoscalers_status_stands_in_for_metrics(status, with_pods):
    objects = dump(None, None)[: None if with_pods else 1]
    scaler = as_dumped(autoscaler(), currentReplicas=2, **status)
    given = load([pool(2), *objects, scaler, scenario(resized(requests={"cpu": "500m"}))])

    assert replicas(run(thaw(freeze(given))), "59s", None) == [2, 4]


@pytest.mark.parametrize("usage", [("500m", "1Gi"), None], ids=["metrics", "a status"])
@pytest.mark.parametrize("manifests_first", [False, True])
def test_manifests_over_a_dump_keep_its_usage(usage, manifests_first):
    now = {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 50}}}
    dumped = [*dump(usage, usage), as_dumped(autoscaler(), currentReplicas=2, currentMetrics=[now])]
    manifests = [workload("Deployment", "web", cpu="500m"), autoscaler()]
    given = load([pool(2), *(manifests + dumped if manifests_first else dumped + manifests)])

    assert replicas(run(thaw(freeze(given))), None) == [4]


def test_a_plan_leaves_room_for_the_measured_memory():
    given = load([pool(4), *dump(*[("100m", "12Gi")] * 4, cpu="100m")])

    assert simulation.plan(given)["count"] == 4
