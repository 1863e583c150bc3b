"""Reads a pod quickly when it differs from a known one only in labels, owner, node or claims."""

from typing import Any

from simulation.kinds import KINDS
from simulation.loading.fields import Fields, Validation
from simulation.loading.readers import placement
from simulation.loading.readers.metadata import SIM_SPEC
from simulation.loading.readers.pod_spec import read_pod_spec
from simulation.loading.readers.selectors import read_node_selector
from simulation.model.copies import copy_with
from simulation.model.objects import Json, OwnerRef
from simulation.model.pod_groups import pod_group_key
from simulation.model.pods import PodSpec

_PER_POD_FIELDS = frozenset(("affinity", "hostname", "subdomain", "volumes"))
_NODE_PIN = ["nodeAffinity", placement.REQUIRED_TERMS]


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
    if "volumes" in spec:
        changes["claims"], changes["disks"] = placement.read_volumes(pod.child("spec"))
    if "affinity" in spec:
        section = placement.affinity_section(pod.child("spec"), "nodeAffinity")
        changes["required_nodes"] = read_node_selector(section, placement.REQUIRED_TERMS)
    validation.raise_errors()
    return copy_with(base, shape=copy_with(base.shape, **changes))


def read_sibling(base: PodSpec, manifest: Json) -> PodSpec:
    """The same, for a checked pod that differs from the base in its labels and owner alone."""
    if _selects_by_own_labels(manifest["spec"]):
        return read_pod_spec(manifest)
    metadata, owner = manifest["metadata"], None
    for reference in metadata.get("ownerReferences") or ():
        if reference.get("controller"):
            owner = OwnerRef(KINDS.id_of(reference), reference["name"])
            break
    labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
    group = pod_group_key(base.shape.namespace, labels, annotations)
    return copy_with(base, shape=copy_with(base.shape, labels=labels, owner=owner, pod_group=group))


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
    if affinity and [*affinity, *affinity.get("nodeAffinity", ())] != _NODE_PIN:
        return True
    return "labels" in metadata and _selects_by_own_labels(manifest["spec"])


def _selects_by_own_labels(spec: Json) -> bool:
    """With matchLabelKeys or mismatchLabelKeys, a pod's labels are part of its selectors."""
    rules = spec.get("affinity"), spec.get("topologySpreadConstraints")
    return any(rules) and "atchLabelKeys" in str(rules)
