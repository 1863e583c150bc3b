"""The ReplicaSet objects that a Deployment writes, one for each revision of its template."""

from dataclasses import replace

from simulation.cluster.controllers.workloads.templates import owner_reference
from simulation.model.objects import ApiObject, Meta, OwnerRef, merge_patch
from simulation.model.pods import PodTemplate
from simulation.model.selectors import Selector
from simulation.model.workloads import Deployment, ReplicaSet

REVISION = "deployment.kubernetes.io/revision"
DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas"
MAX_REPLICAS = "deployment.kubernetes.io/max-replicas"

_LONGEST_NAME = 253


def number(obj: ApiObject, annotation: str) -> int | None:
    text = obj.meta.annotations.get(annotation, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None


def new_replica_set(deployment: Deployment, template_hash: str) -> ReplicaSet:
    """An empty set for the Deployment's present template."""
    label = {deployment.hash_label: template_hash}
    template = merge_patch(deployment.template.manifest, {"metadata": {"labels": label}})
    labels, namespace = template["metadata"]["labels"], deployment.meta.namespace
    name = f"{deployment.meta.name[: _LONGEST_NAME - len(template_hash) - 1]}-{template_hash}"
    selector = deployment.manifest["spec"].get("selector") or {"matchLabels": labels}
    manifest = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"name": name, "namespace": namespace, "labels": labels},
        "spec": {
            "replicas": 0,
            "selector": merge_patch(selector, {"matchLabels": label}),
            "template": merge_patch(template, {"metadata": {"namespace": None}}),
        },
    }
    orphan = ReplicaSet(
        meta=Meta("ReplicaSet", name, namespace, labels),
        manifest=manifest,
        template=PodTemplate(template),
        selector=deployment.selector & Selector.of(label),
        replicas=0,
    )
    return adopted(orphan, deployment)


def adopted(replica_set: ReplicaSet, deployment: Deployment) -> ReplicaSet:
    patch = {"metadata": {"ownerReferences": [owner_reference(deployment)]}}
    return replace(
        replica_set,
        meta=replace(replica_set.meta, owner=OwnerRef(deployment.meta.kind, deployment.meta.name)),
        manifest=merge_patch(replica_set.manifest, patch),
    )


def released(replica_set: ReplicaSet) -> ReplicaSet:
    manifest = merge_patch(replica_set.manifest, {"metadata": {"ownerReferences": None}})
    return replace(replica_set, meta=replace(replica_set.meta, owner=None), manifest=manifest)


def revised(
    replica_set: ReplicaSet, replicas: int, min_ready_ms: int, numbers: dict[str, int]
) -> ReplicaSet:
    """The set with this size, and with `numbers` among its annotations."""
    annotations = {key: str(value) for key, value in numbers.items()}
    spec = {"replicas": replicas, "minReadySeconds": min_ready_ms // 1000 or None}
    patch = {"metadata": {"annotations": annotations}, "spec": spec}
    meta = replica_set.meta
    return replace(
        replica_set,
        meta=replace(meta, annotations={**meta.annotations, **annotations}),
        manifest=merge_patch(replica_set.manifest, patch),
        replicas=replicas,
        min_ready_ms=min_ready_ms,
    )
