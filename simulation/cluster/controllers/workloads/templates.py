"""Names the revisions of a pod template, and finds which one a dumped pod has."""

from collections.abc import Container
from typing import Any

import orjson

from simulation.cluster.controllers.workloads.names import revision_hash
from simulation.loading.applying.defaults import without_defaults
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.placeholders import without_hashes
from simulation.model.pods import PodTemplate

REVISION_HASH_LABEL = "controller-revision-hash"
INFERRED_ANNOTATION = "kubesim/inferred"

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def hash_of(bare: Json, collisions: int = 0) -> str:
    """Pods get the same names on every server, so templates collide if only placeholders differ."""
    content = orjson.dumps([bare, collisions], option=orjson.OPT_SORT_KEYS)
    return revision_hash(without_hashes(content))


def matches_template(bare: Json, pod_manifest: Json, claims: Container[str] = ()) -> bool:
    """Whether the pod has all that the template asks for. Admission only adds to a pod.

    A StatefulSet replaces the volumes that are named like its `claims`.
    """
    # These are the parts that get rewritten on the way to a pod, or left out of a loaded dump.
    rewritten: Json = dict.fromkeys(
        ("affinity", "hostname", "subdomain", "tolerations", "topologySpreadConstraints")
    )
    volumes = bare.get("spec", {}).get("volumes", ())
    rewritten["volumes"] = [each for each in volumes if each.get("name") not in claims] or None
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


def owned_template(
    manifest: Json, owner: ApiObject, labels: Json | None = None, like: PodTemplate | None = None
) -> PodTemplate:
    """The template that an owner's pods are made from. `like` is the one that has `manifest`."""
    own: Json = {"generateName": f"{owner.meta.name}-", "ownerReferences": [owner_reference(owner)]}
    metadata = (manifest.get("metadata") or {}) | own
    if labels:
        own["labels"], metadata["labels"] = labels, (metadata.get("labels") or {}) | labels
    return PodTemplate(manifest | {"metadata": metadata}, False, like, own)


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_within(item, whole.get(key)) for key, item in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return all(any(_is_within(item, other) for other in whole) for item in part)
    return bool(part == whole)
