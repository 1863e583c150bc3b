"""Reads a pod quickly when it differs from a known one only in labels, owner, node or claims."""

from collections.abc import Collection
from typing import Any

from simulation.kinds import KINDS
from simulation.loading.fields import Fields, Validation, dig
from simulation.loading.readers import placement
from simulation.loading.readers.metadata import SIM_SPEC
from simulation.loading.readers.pod_spec import read_pod_spec
from simulation.loading.readers.selectors import read_node_selector
from simulation.model.copies import copy_with
from simulation.model.objects import Json, OwnerRef
from simulation.model.pod_groups import pod_group_key
from simulation.model.pods import PodSpec

_PER_POD_FIELDS = frozenset(("affinity", "hostname", "subdomain", "volumes"))


def read_variant(base: PodSpec, manifest: Json, patch: Json) -> PodSpec:
    """What `read_pod_spec(manifest)` gives, where `patch` made `manifest` from the base's.

    It reads only what the patch touches, which is ten times as quick. Raises InvalidInput.
    """
    metadata, spec = patch.get("metadata", {}), patch.get("spec", {})
    if _needs_full_read(metadata, spec, manifest):
        return read_pod_spec(manifest)
    validation = Validation()
    pod = Fields(manifest, validation)
    changes: dict[str, Any] = {"labels": manifest["metadata"].get("labels") or {}}
    annotations = manifest["metadata"].get("annotations") or {}
    changes["pod_group"] = pod_group_key(base.shape.namespace, changes["labels"], annotations)
    changes |= read_own_fields(pod.child("spec"), spec)
    validation.raise_errors()
    return copy_with(base, shape=copy_with(base.shape, **changes))


def own_fields(spec: Json) -> Json:
    """Those in which the pods of one StatefulSet or DaemonSet differ."""
    own = {name: spec[name] for name in ("hostname", "volumes") if spec.get(name)}
    if _is_node_pin(dig(spec, "affinity")):
        own["affinity"] = spec["affinity"]
    return own


def read_own_fields(spec: Fields, names: Collection[str]) -> dict[str, Any]:
    """What these of a pod's `own_fields` give its shape."""
    found: dict[str, Any] = {}
    if "volumes" in names:
        found["claims"], found["disks"] = placement.read_volumes(spec)
    if "affinity" in names:
        section = placement.affinity_section(spec, "nodeAffinity")
        found["required_nodes"] = read_node_selector(section, placement.REQUIRED_TERMS)
    return found


def read_sibling(base: PodSpec, manifest: Json, own: Collection[str] = ()) -> PodSpec:
    """A checked pod that differs from the base in its labels, owner and `own` fields alone."""
    if placement.selects_by_own_labels(manifest["spec"]):
        return read_pod_spec(manifest)
    metadata, owner = manifest["metadata"], None
    for reference in metadata.get("ownerReferences") or ():
        if reference.get("controller"):
            owner = OwnerRef(KINDS.id_of(reference), reference["name"])
            break
    labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
    group = pod_group_key(base.shape.namespace, labels, annotations)
    changes = read_own_fields(Fields(manifest["spec"], Validation()), own) if own else {}
    shape = copy_with(base.shape, labels=labels, owner=owner, pod_group=group, **changes)
    return copy_with(base, shape=shape)


def _needs_full_read(metadata: Json, spec: Json, manifest: Json) -> bool:
    if (
        "namespace" in metadata
        or "ownerReferences" in metadata
        or not _PER_POD_FIELDS.issuperset(spec)
    ):
        return True
    if any(key.startswith(("kube", SIM_SPEC)) for key in metadata.get("annotations", ())):
        return True
    affinity = spec.get("affinity", {})
    if affinity and not _is_node_pin(affinity):
        return True
    return "labels" in metadata and placement.selects_by_own_labels(manifest["spec"])


def _is_node_pin(affinity: Json) -> bool:
    return len(affinity) == 1 and list(dig(affinity, "nodeAffinity")) == [placement.REQUIRED_TERMS]
