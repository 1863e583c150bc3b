"""What admission added to a workload's dumped pods is added to its new ones, once."""

import json
from copy import deepcopy

import pytest

from simulation import Source, load, run
from simulation.change import Change
from simulation.loading import export, freeze, thaw
from tests.support.documents import document, pool, scenario, simulate
from tests.support.dumped_workloads import INIT, live_node, ready, workload

NODES = [live_node(name, labels={"team": "a"}) for name in ("n1", "n2")]
TOLERATION = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}
AGAIN = {"at": "1m", "delete": "pods", "selector": "app=web"}


def helper(name, cpu, **more):
    return {"name": name, "image": f"{name}:1", "resources": {"requests": {"cpu": cpu}}, **more}


def mesh(spec):
    spec["containers"].append(helper("istio-proxy", "1"))


def everything(spec):
    mesh(spec)
    native = helper("logs", "200m", restartPolicy="Always")
    spec["initContainers"] = [native, *spec["initContainers"], helper("iptables", "10m")]
    spec["containers"][0]["resources"]["requests"]["memory"] = "1Gi"
    spec |= {"tolerations": [TOLERATION], "nodeSelector": {"team": "a"}, "overhead": {"cpu": "50m"}}


def web(admit, kind="Deployment", **options):
    return workload(kind, "web", [("n1", ready()), ("n2", ready())], admit=admit, **options)


def new_spec(*documents, events=(AGAIN,)):
    first, second = (
        each["spec"] for each in simulate(*documents, scenario(*events), until="1h").get("pods")
    )
    assert first["containers"] == second["containers"]
    return first


def patch_template(**template):
    return {"at": "1m", "patch": "deployment/web", "with": {"spec": {"template": template}}}


def container_names(spec):
    return [each["name"] for each in (*spec.get("initContainers", ()), *spec["containers"])]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize("rollout", [False, True])
def test_new_pods_get_all_that_was_added(kind, rollout):
    event = {"at": "1m", "setImage": f"{kind}/web", "image": "web:2"} if rollout else AGAIN

    spec = new_spec(*NODES, *web(everything, kind, **INIT), events=[event])

    assert container_names(spec) == ["logs", "init", "iptables", "main", "istio-proxy"]
    assert spec["containers"][0]["image"] == ("web:2" if rollout else "web:1")
    assert spec["containers"][0]["resources"]["requests"] == {"cpu": "100m", "memory": "1Gi"}
    assert spec["tolerations"].count(TOLERATION) == 1
    assert (spec["nodeSelector"], spec["overhead"]) == ({"team": "a"}, {"cpu": "50m"})


def test_they_are_kept_without_the_replica_set():
    deployment, _, *pods = web(mesh)

    assert container_names(new_spec(*NODES, deployment, *pods)) == ["main", "istio-proxy"]


def test_they_outlast_the_pods_and_each_copy_of_the_input():
    loaded = load([pool(1), *web(mesh, "DaemonSet")])
    changed = Change(fields={"daemonset/web:template.spec.hostPID": True}).apply(loaded)

    for copy in (thaw(freeze(loaded)), load(Source("a.yaml", export(loaded).encode())), changed):
        (pod,) = run(copy).get("pods")
        assert container_names(pod["spec"]) == ["main", "istio-proxy"]


def test_a_pod_from_before_the_webhook_gets_nothing():
    dump = web(mesh)
    dump[-2]["spec"]["containers"].pop()
    dump[-1]["status"] = ready(age=600)

    pods = simulate(*NODES, *dump).get("pods")

    assert [len(each["spec"]["containers"]) for each in pods] == [1, 2]
    assert container_names(new_spec(*NODES, *dump)) == ["main", "istio-proxy"]


def test_a_limit_range_speaks_for_itself():
    def defaulted(spec):
        spec["containers"][0]["resources"]["requests"]["memory"] = "1Gi"

    limits = [{"type": "Container", "defaultRequest": {"memory": "1Gi"}}]
    dump = [*NODES, *web(defaulted), document("v1", "LimitRange", "sizes", spec={"limits": limits})]
    without = [{"at": "30s", "delete": "limitrange/sizes"}, AGAIN]

    assert new_spec(*dump)["containers"][0]["resources"]["requests"]["memory"] == "1Gi"
    assert "memory" not in new_spec(*dump, events=without)["containers"][0]["resources"]["requests"]


@pytest.mark.parametrize(
    ("resources", "requests"),
    [
        ({}, {"cpu": "700m", "memory": "1Gi"}),
        ({"requests": {"cpu": "200m", "memory": "2Gi"}}, {"cpu": "200m", "memory": "2Gi"}),
        ({"limits": {"cpu": "500m", "memory": "512Mi"}}, {"cpu": "500m", "memory": "512Mi"}),
    ],
)
def test_what_the_template_now_sets_wins(resources, requests):
    def resized(spec):
        spec["containers"][0]["resources"]["requests"] = {"cpu": "700m", "memory": "1Gi"}

    main = {"name": "main", "image": "web:2", "resources": resources}
    event = patch_template(spec={"containers": [main]})

    spec = new_spec(*NODES, *web(resized), events=[event])

    assert spec["containers"][0]["resources"]["requests"] == requests


def test_a_sidecar_that_the_template_now_has_is_not_doubled():
    event = patch_template(spec={"containers": [helper("istio-proxy", "10m")]})

    spec = new_spec(*NODES, *web(mesh), events=[event])

    assert [each["resources"]["requests"]["cpu"] for each in spec["containers"]] == ["10m", "100m"]


def two_injectors(spec):
    mesh(spec)
    spec["containers"].append(helper("vault-agent", "50m"))


@pytest.mark.parametrize(
    ("metadata", "left"),
    [
        ({"labels": {"sidecar.istio.io/inject": "false"}}, "vault-agent"),
        ({"annotations": {"vault.hashicorp.com/agent-inject": None}}, "istio-proxy"),
    ],
)
def test_a_template_opts_out_of_one_injector(metadata, left):
    asks = {"annotations": {"vault.hashicorp.com/agent-inject": "true"}}
    dump = web(two_injectors, metadata=deepcopy(asks))

    spec = new_spec(*NODES, *dump, events=[patch_template(metadata=metadata)])

    assert container_names(spec) == ["main", left]


def test_a_namespace_opts_out():
    namespace = document("v1", "Namespace", "default", labels={"istio-injection": "enabled"})
    off = {"at": "30s", "patch": "namespace/default"}
    off["with"] = {"metadata": {"labels": {"istio-injection": None}}}

    assert container_names(new_spec(*NODES, namespace, *web(mesh))) == ["main", "istio-proxy"]
    assert container_names(new_spec(*NODES, namespace, *web(mesh), events=[off, AGAIN])) == ["main"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_a_manifest_over_the_dump_keeps_what_was_injected_and_drops_what_it_removes(kind):
    dump = web(mesh, kind, **INIT)
    applied = {key: dump[0][key] for key in ("apiVersion", "kind", "spec")}
    last_applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(applied)}
    dump[0]["metadata"]["annotations"] = last_applied
    manifest = deepcopy(applied) | {"metadata": {"name": "web"}}
    del manifest["spec"]["template"]["spec"]["initContainers"]
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "50m"
    loaded = load([*NODES, *dump, manifest])
    what_if = Change(manifests=[manifest]).apply(load([*NODES, *dump]))

    for copy in (loaded, thaw(freeze(loaded)), Change().apply(loaded), what_if):
        specs = [each["spec"] for each in run(copy, until="1h").get("pods")]
        assert [container_names(each) for each in specs] == [["main", "istio-proxy"]] * 2
        assert specs[0]["containers"][0]["resources"]["requests"] == {"cpu": "50m"}


def test_an_edited_copy_of_the_dumped_workload_is_a_change_and_no_webhook():
    dump = web(mesh, "StatefulSet")
    edited = deepcopy(dump[0])
    edited["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "50m"

    spec = new_spec(*NODES, *dump, edited)

    assert [each["resources"]["requests"]["cpu"] for each in spec["containers"]] == ["50m", "1"]
