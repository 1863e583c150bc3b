"""Tells whether two pod templates are the same revision.

A dumped template has every default written out and a handwritten one has not, so both are
reduced to what differs from the API server's defaults before they are compared.
"""

from typing import Any

import orjson

from simulation.cluster.controllers.workloads.names import revision_hash
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.placeholders import without_hashes
from simulation.model.pods import PodTemplate
from simulation.model.quantities import parse_milli

TEMPLATE_HASH_LABEL = "pod-template-hash"
REVISION_HASH_LABEL = "controller-revision-hash"
INFERRED_ANNOTATION = "kubesim/inferred"

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_DEFAULTS: Json = {
    "apiVersion": "v1",
    "defaultMode": 0o644,
    "dnsPolicy": "ClusterFirst",
    "failureThreshold": 3,
    "hostIPC": False,
    "hostNetwork": False,
    "hostPID": False,
    "initialDelaySeconds": 0,
    "operator": "Equal",
    "path": "/",
    "periodSeconds": 10,
    "protocol": "TCP",
    "readOnly": False,
    "scheme": "HTTP",
    "schedulerName": "default-scheduler",
    "successThreshold": 1,
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "timeoutSeconds": 1,
    "volumeMode": "Filesystem",
    "divisor": "0",
}
# In these the keys are the user's own, so none of them has a default.
_FREE_FORM = ("labels", "annotations", "nodeSelector", "matchLabels")


def without_defaults(template: Json) -> Json:
    """A template, or a pod, without its defaults and its revision label."""
    metadata = template.get("metadata") or {}
    labels = dict(metadata.get("labels") or {})
    labels.pop(TEMPLATE_HASH_LABEL, None)
    spec = dict(template["spec"])
    if spec.get("restartPolicy") == "Always":
        del spec["restartPolicy"]
    if alias := spec.pop("serviceAccount", None):
        spec.setdefault("serviceAccountName", alias)
    whole = {"labels": labels, "annotations": metadata.get("annotations"), "spec": spec}
    bare: Json = _strip_defaults(whole)
    return bare


def hash_of(bare: Json, collisions: int = 0) -> str:
    """Pods get the same names on every server, so templates collide if only placeholders differ."""
    content = orjson.dumps([bare, collisions], option=orjson.OPT_SORT_KEYS)
    return revision_hash(without_hashes(content))


def matches_template(bare: Json, pod_manifest: Json) -> bool:
    """Whether the pod has all that the template asks for. Admission only adds to a pod."""
    # These are the parts that get rewritten on the way to a pod, or left out of a loaded dump.
    rewritten = {"affinity": None, "tolerations": None, "topologySpreadConstraints": None}
    wanted = merge_patch(bare, {"annotations": None, "spec": rewritten})
    if restarted := bare.get("annotations", {}).get(_RESTARTED_AT):
        wanted["annotations"] = {_RESTARTED_AT: restarted}
    return _is_within(wanted, without_defaults(pod_manifest))


def is_from_dump(obj: ApiObject) -> bool:
    """Whether an API server wrote the object, or it was worked out from pods that one wrote."""
    metadata = obj.manifest["metadata"]
    marks = (metadata.get("uid"), metadata.get("creationTimestamp"))
    return any(marks) or INFERRED_ANNOTATION in obj.meta.annotations


def owner_reference(owner: ApiObject) -> Json:
    uid = owner.manifest["metadata"].get("uid")
    return {
        "apiVersion": owner.manifest.get("apiVersion"),
        "kind": owner.meta.kind,
        "name": owner.meta.name,
        **({"uid": uid} if uid else {}),
        "controller": True,
        "blockOwnerDeletion": True,
    }


def owned_template(manifest: Json, owner: ApiObject, labels: Json | None = None) -> PodTemplate:
    """The template that an owner's pods are made from."""
    metadata: Json = {
        "generateName": f"{owner.meta.name}-",
        "ownerReferences": [owner_reference(owner)],
    }
    if labels:
        metadata["labels"] = labels
    return PodTemplate(merge_patch(manifest, {"metadata": metadata}))


def _strip_defaults(value: Any) -> Any:
    if isinstance(value, list):
        return [_strip_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    bare = {}
    for key, item in value.items():
        if key in ("requests", "limits") and isinstance(item, dict):
            item = {resource: _quantity(amount) for resource, amount in item.items()}
        elif key not in _FREE_FORM:
            item = _strip_defaults(item)
        if item not in (None, "", {}, [], _DEFAULTS.get(key)):
            bare[key] = item
    if "imagePullPolicy" in bare and bare["imagePullPolicy"] == _pull_policy(bare):
        del bare["imagePullPolicy"]
    return bare


def _quantity(amount: object) -> object:
    try:
        return str(parse_milli(amount))
    except ValueError:
        return amount


def _pull_policy(container: Json) -> str:
    name = str(container.get("image")).rpartition("/")[2]
    return "Always" if ":" not in name or name.endswith(":latest") else "IfNotPresent"


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_within(item, whole.get(key)) for key, item in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return all(any(_is_within(item, other) for other in whole) for item in part)
    return bool(part == whole)
