"""A manifest over a dump gives the same run, whichever way it comes in."""

import json
from copy import deepcopy

import pytest

import simulation
from simulation.change import Change
from simulation.loading import describe, export, freeze, redact, thaw
from simulation.loading.applying.field_sets import LAST_APPLIED
from simulation.loading.redaction.manifests import redacted
from simulation.loading.redaction.saved_text import redact_credentials
from simulation.model.objects import merge_patch
from tests.support.documents import deployment, document, names, pod, pool, simulate

PASSWORD = "hunter2-hunter2"
RESTARTED = {"kubectl.kubernetes.io/restartedAt": "2025-01-01T00:00:00Z"}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def web(image="web:1", at=None, kind="Deployment", **options):
    variables = [{"name": "DB_PASSWORD", "value": PASSWORD}]
    container = {"image": image, "env": variables, "args": [f'--token="{PASSWORD}"']}
    made = deployment("web", None, at=at, container=container, **options)
    made["spec"]["template"]["spec"]["automountServiceAccountToken"] = True
    if kind == "StatefulSet":
        made["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": CLAIM}]
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
        made["spec"]["template"]["spec"]["volumes"] = [volume]
    return made | {"kind": kind}


def owned(manifest, owner, labels):
    reference = {"apiVersion": "apps/v1", "controller": True}
    reference |= {"kind": owner["kind"], "name": owner["metadata"]["name"]}
    metadata = {"uid": "u", "labels": labels, "ownerReferences": [reference]}
    return merge_patch(manifest, {"metadata": metadata})


def dump(installed, annotations=None):
    """As it stands after `kubectl scale`, `set env` and `rollout restart`."""
    annotations = {LAST_APPLIED: json.dumps(installed)} if annotations is None else annotations
    metadata = {"uid": "u", "resourceVersion": "7", "annotations": annotations}
    live = merge_patch(deepcopy(installed), {"metadata": metadata, "spec": {"replicas": 3}})
    template = live["spec"]["template"]
    template["metadata"]["annotations"] = RESTARTED
    template["spec"]["containers"][0]["env"].append({"name": "DEBUG", "value": "1"})
    objects, labels = [pool(), live], {"controller-revision-hash": "web-1"}
    if live["kind"] == "Deployment":
        labels = {"pod-template-hash": "1"}
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}
        replica_set = document(
            "apps/v1", "ReplicaSet", "web-1", spec=merge_patch(live["spec"], spec)
        )
        objects.append(owned(replica_set, live, labels | {"app": "web"}))
    else:
        live["status"] = {"updateRevision": "web-1"}
    owner = objects[-1]
    for number in range(3):
        made = document("v1", "Pod", f"web-{number}", status={"phase": "Running"})
        spec = {"nodeName": "general-0"}
        if "volumes" in template["spec"]:
            claim = {"claimName": f"data-web-{number}"}
            spec["volumes"] = [{"name": "data", "persistentVolumeClaim": claim}]
        objects.append(
            owned(
                merge_patch(
                    made | template | made, {"metadata": template["metadata"], "spec": spec}
                ),
                owner,
                labels,
            )
        )
    return objects


def text_of(documents):
    return "\n---\n".join(map(json.dumps, documents)).replace('{"', '{ "').replace("{ ", "{\n ")


def saved(documents):
    text = "# A saved cluster\n" + text_of(documents)
    return redact_credentials(redact(simulation.Source("dump.yaml", text.encode())))[0]


def from_text(text):
    return simulation.Source("input.yaml", text.encode())


def later(manifest):
    return merge_patch(manifest, {"metadata": {"annotations": {"kubesim/at": "5m"}}})


def what_if(base, manifest, check=True):
    change = Change(simulation.loading.documents([manifest]))
    return change.apply(thaw(freeze(simulation.load(base))), check=check)


WAYS = {
    "after the dump": lambda base, new: simulation.load([*base, new]),
    "before the dump": lambda base, new: simulation.load([new, *base]),
    "at a later time": lambda base, new: simulation.load([later(new), *base]),
    "in a what-if": what_if,
    "in a study": lambda base, new: what_if(base, new, check=False),
    "in a what-if, later": lambda base, new: what_if(base, later(new)),
    "frozen": lambda base, new: thaw(freeze(simulation.load([*base, new]))),
    "exported": lambda base, new: simulation.load(from_text(export(simulation.load([*base, new])))),
    "over a snapshot": lambda base, new: simulation.load([*map(redacted, base), new]),
    "over a saved cluster": lambda base, new: simulation.load(from_text(saved(base)), [new]),
}


def pods_of(result):
    summary = result.summary().to_dict()
    return summary["pods"]["total"], summary["pods"]["running"], summary["warnings"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
@pytest.mark.parametrize("way", WAYS)
def test_an_unchanged_manifest_restarts_nothing(way, kind):
    loaded = WAYS[way](dump(web(kind=kind)), web(kind=kind))

    created, running, warnings = pods_of(simulation.run(loaded))

    assert (created, running) == (3, 3)
    assert [each for each in warnings if "claims" not in each.lower()] == []
    assert describe(loaded)["totals"]["requested"]["cpu"] == 300


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
@pytest.mark.parametrize("way", WAYS)
def test_a_change_removes_what_was_applied_and_keeps_the_drift(way, kind):
    installed = web(kind=kind, terminationGracePeriodSeconds=5)
    loaded = WAYS[way](dump(installed), web("web:2", kind=kind))

    result = simulation.run(loaded)

    assert pods_of(result)[:2] == (6, 3)
    for each in result.get("pods"):
        (container,) = each["spec"]["containers"]
        assert container["image"] == "web:2"
        assert [variable["name"] for variable in container["env"]] == ["DB_PASSWORD", "DEBUG"]
        assert each["spec"].get("terminationGracePeriodSeconds") != 5
    assert PASSWORD not in export(loaded) + json.dumps(result.get(kind))
    assert "appliedFields" not in json.dumps(result.get(kind))


@pytest.mark.parametrize("way", WAYS)
def test_an_immutable_field_is_refused(way):
    labels = {"v": "2"}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}

    loaded = WAYS[way](dump(web()), merge_patch(web(), {"spec": spec}))

    created, _, (warning,) = pods_of(simulation.run(loaded))
    assert created == 3
    assert warning.endswith("was refused: spec.selector: field is immutable")


def test_neither_a_snapshot_nor_a_saved_cluster_has_the_password():
    base = dump(web())

    assert PASSWORD not in saved(base) + json.dumps(list(map(redacted, base)))
    assert redacted(redacted(base[1])) == redacted(base[1])


@pytest.mark.parametrize(
    ("annotations", "grace", "variables", "assumed"),
    [
        ({"meta.helm.sh/release-name": "web"}, None, 1, "was taken for the chart's"),
        ({}, 5, 2, "was kept"),
    ],
)
def test_a_dump_that_does_not_say_what_was_applied(annotations, grace, variables, assumed):
    result = simulate(*dump(web(terminationGracePeriodSeconds=5), annotations), web())

    spec = result.get("deployments")[0]["spec"]
    assert (spec["replicas"], spec["template"]["metadata"]["annotations"]) == (3, RESTARTED)
    assert spec["template"]["spec"].get("terminationGracePeriodSeconds") == grace
    assert len(spec["template"]["spec"]["containers"][0]["env"]) == variables
    assert any(assumed in each["text"] for each in result.summary().to_dict()["assumptions"])


def test_an_edited_copy_of_a_dumped_workload_is_rolled_out():
    base = dump(web(kind="StatefulSet"))
    edited = deepcopy(base[1])
    edited["spec"]["template"]["spec"]["containers"][0]["image"] = "web:2"

    assert pods_of(simulate(*base, edited))[:2] == (6, 3)


def test_a_varied_field_wins_over_both_the_dump_and_its_manifest():
    loaded = simulation.load([*dump(web()), merge_patch(web(), {"spec": {"replicas": 2}})])

    changed = Change(fields={"deployment/web:replicas": 5}).apply(loaded)

    assert pods_of(simulation.run(changed))[:2] == (5, 5)


def test_a_dumped_pod_keeps_running_under_its_own_manifest():
    written = pod("lone", cpu=0.5)
    live = pod("lone", cpu="500m", nodeName="general-0", dnsPolicy="ClusterFirst", priority=0)
    live = merge_patch(live, {"metadata": {"uid": "u"}, "status": {"phase": "Running"}})

    result = simulate(pool(), written, live)

    assert (pods_of(result), names(result.get("pods"))) == ((1, 1, []), ["lone"])


def test_a_dumped_node_takes_a_label():
    node = document("v1", "Node", "a", status={"allocatable": {"cpu": 4, "memory": "8Gi"}})
    live = merge_patch(node, {"metadata": {"uid": "u", "labels": {"zone": "a"}}})

    result = simulate(merge_patch(node, {"metadata": {"labels": {"disk": "ssd"}}}), live)

    assert result.get("nodes")[0]["metadata"]["labels"].keys() >= {"zone", "disk"}
