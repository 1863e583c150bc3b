"""Infers the controllers of dumped pods, where they are not in the input.

Each wants exactly the pods that were dumped, so it makes none until one is lost.
"""

from collections import defaultdict
from typing import Any

from simulation.kinds import KINDS
from simulation.loading.dumps.per_pod_fields import without_node_pin
from simulation.loading.fields import MAX_INT32, dig
from simulation.loading.inventory import Inventory
from simulation.loading.readers.metadata import INFERRED
from simulation.loading.readers.placement import REQUIRED_TERMS
from simulation.model.argo import Rollout
from simulation.model.nodes import Node, nodes_among
from simulation.model.objects import ApiObject, Json, OwnerRef, merge_patch, object_key
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.selectors import HOSTNAME_LABEL, Selector
from simulation.model.workloads import Deployment

# A claim's size matters only when it is matched with volumes, and those are absent too.
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
_OWNER_LABEL = "kubesim/owner"
_BUILT_IN = ("DaemonSet", "Job", "ReplicaSet", "ReplicationController", "StatefulSet")
# Controllers add these to a pod; they are not in the template.
_ADDED_LABELS = (
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    "controller-revision-hash",
    "pod-template-generation",
    "statefulset.kubernetes.io/pod-name",
)


def inferred_manifest(
    kind: str, name: str, namespace: str | None = None, *, labels: Json | None = None, **parts: Any
) -> Json:
    metadata = {
        "name": name,
        "namespace": namespace,
        "labels": labels,
        "annotations": {INFERRED: "true"},
    }
    return {**KINDS[kind].type_meta, "metadata": metadata, **parts}


def infer_owners(inventory: Inventory) -> None:
    # Of an object that is given several times, the first is the one that made the pods.
    others = (obj for obj in reversed(inventory.objects) if not isinstance(obj, PodObject))
    present = {obj.meta.key: obj for obj in sorted(others, key=lambda obj: -obj.at_ms)}
    operators = _put_under_replica_sets(inventory, present)
    nodes = nodes_among(inventory.objects)
    for (namespace, owner), pods in _orphans(inventory, present).items():
        # Only a StatefulSet waits for a terminating pod to go before it makes another.
        waits = owner.kind == "StatefulSet"
        live = [pod for pod in pods if pod.is_live and (waits or not pod.terminating)]
        if not live:
            continue
        manifest = inferred_manifest(
            owner.kind, owner.name, namespace, spec=_spec(owner, pods, live, nodes)
        )
        if operator := operators.get((namespace, owner)):
            # So a saved input still shows whose pods these are. It is no controller in a run.
            manifest["metadata"]["ownerReferences"] = [operator | {"controller": False}]
        if owner.kind == "ReplicaSet":
            manifest = _adopted_by_deployment(manifest, live[0], present)
        inventory.objects.append(inventory.derive(manifest, live[0]))


def _orphans(
    inventory: Inventory, present: dict[str, ApiObject]
) -> dict[tuple[str, OwnerRef], list[PodObject]]:
    """Pods by absent owner. A mirror pod's owner is its node, and nothing replaces it."""
    owned = defaultdict(list)
    for pod in inventory.pods():
        if pod.meta.owner and pod.meta.owner.kind != "Node" and pod.phase:
            owned[pod.meta.namespace, pod.meta.owner].append(pod)
    return {
        (namespace, owner): pods
        for (namespace, owner), pods in owned.items()
        if object_key(owner.kind, namespace, owner.name) not in present
    }


def _put_under_replica_sets(
    inventory: Inventory, present: dict[str, ApiObject]
) -> dict[tuple[str, OwnerRef], Json]:
    """Gives an operator's pods ReplicaSets as owners: one for each different template.

    Returns the reference that each of them takes the place of.
    """
    changes, replaced = {}, {}
    for (namespace, owner), pods in _orphans(inventory, present).items():
        if _can_be_inferred(owner, pods):
            continue
        numbers: dict[PodTemplate, int] = {}
        for pod in (pod for pod in pods if pod.is_live):
            number = numbers.setdefault(pod.template, len(numbers))
            name = f"{owner.name[:200]}-{owner.kind.lower()[:40]}-{number}"
            reference = pod.manifest["metadata"]["ownerReferences"][0]
            replaced[namespace, OwnerRef("ReplicaSet", name)] = reference
            patch = {
                "labels": {_OWNER_LABEL: name[-63:].lstrip("-.")},
                "ownerReferences": [_reference("ReplicaSet", name)],
            }
            changes[pod] = inventory.derive(merge_patch(pod.manifest, {"metadata": patch}), pod)
    inventory.replace_objects(changes)
    return replaced


def _can_be_inferred(owner: OwnerRef, pods: list[PodObject]) -> bool:
    if owner.kind == "StatefulSet" and any(_ordinal(pod, owner) is None for pod in pods):
        return False
    return owner.kind == "Job" or (owner.kind in _BUILT_IN and bool(_common_labels(pods)))


def _reference(kind: str, name: str) -> Json:
    return {**KINDS[kind].type_meta, "name": name, "controller": True}


def _common_labels(pods: list[PodObject]) -> Json:
    templates = list({pod.template: None for pod in pods})
    return {
        key: value
        for key, value in templates[0].labels.items()
        if key not in _ADDED_LABELS and all(each.labels.get(key) == value for each in templates)
    }


def _ordinal(pod: PodObject, owner: OwnerRef) -> int | None:
    number = pod.meta.name.removeprefix(f"{owner.name}-")
    return int(number) if number.isdecimal() and len(number) < 7 else None


def _spec(owner: OwnerRef, pods: list[PodObject], live: list[PodObject], nodes: list[Node]) -> Json:
    newest = max(live, key=lambda pod: pod.manifest["metadata"].get("creationTimestamp", ""))
    labels = _common_labels(live)
    pod_spec = dict(newest.template.manifest["spec"])
    metadata = {
        "labels": labels,
        "annotations": newest.template.manifest["metadata"].get("annotations"),
    }
    spec: Json = {"template": {"metadata": metadata, "spec": pod_spec}}
    if owner.kind == "Job":
        if pod_spec.get("restartPolicy") != "OnFailure":
            pod_spec["restartPolicy"] = "Never"
        done = sum(pod.phase == "Succeeded" for pod in pods)
        if any(pod.fault or pod.phase == "Failed" for pod in pods):
            spec["backoffLimit"] = MAX_INT32  # It has not given up, and its limit is unknown.
        return spec | {"parallelism": len(live), "completions": len(live) + done}
    pod_spec["restartPolicy"] = "Always"
    pod_spec.pop("activeDeadlineSeconds", None)
    spec["selector"] = labels if owner.kind == "ReplicationController" else {"matchLabels": labels}
    if owner.kind == "DaemonSet":
        spec["template"]["spec"] = _restricted_to_current_nodes(
            without_node_pin(pod_spec), live, nodes
        )
        return spec | {"updateStrategy": {"type": "OnDelete"}}
    if owner.kind == "StatefulSet":
        return _stateful_set_spec(spec, newest, [_ordinal(pod, owner) or 0 for pod in live])
    return spec | {"replicas": len(live)}


def _stateful_set_spec(spec: Json, model: PodObject, ordinals: list[int]) -> Json:
    pod_spec = spec["template"]["spec"]
    pod_spec.pop("hostname", None)
    volumes = pod_spec.pop("volumes", [])
    claimed = [
        volume
        for volume in volumes
        if dig(volume, "persistentVolumeClaim").get("claimName")
        == f"{volume['name']}-{model.meta.name}"
    ]
    pod_spec["volumes"] = [volume for volume in volumes if volume not in claimed] or None
    return spec | {
        "replicas": max(ordinals) - min(ordinals) + 1,
        "ordinals": {"start": min(ordinals)},
        "serviceName": pod_spec.pop("subdomain", None),
        "updateStrategy": {"type": "OnDelete"},
        "volumeClaimTemplates": [
            {"metadata": {"name": volume["name"]}, "spec": CLAIM_SPEC} for volume in claimed
        ],
    }


def _restricted_to_current_nodes(pod_spec: Json, pods: list[PodObject], nodes: list[Node]) -> Json:
    """The DaemonSet's node affinity is not in its pods, so exclude the nodes that have none."""
    hosts = {pod.node_name for pod in pods}
    selector = Selector.of(pod_spec.get("nodeSelector", {}))
    bare = [node for node in nodes if node.name not in hosts and selector.matches(node.labels)]
    # With a pod still pending, or a dump of other nodes, the lack of a pod says nothing.
    if not bare or None in hosts or hosts.isdisjoint(node.name for node in nodes):
        return pod_spec
    hostnames = [node.labels[HOSTNAME_LABEL] for node in bare if HOSTNAME_LABEL in node.labels]
    expressions = [{"key": HOSTNAME_LABEL, "operator": "NotIn", "values": hostnames}]
    fields = [
        {"key": "metadata.name", "operator": "NotIn", "values": [node.name]}
        for node in bare
        if HOSTNAME_LABEL not in node.labels
    ]
    term = {"matchExpressions": expressions if hostnames else None, "matchFields": fields or None}
    required = {REQUIRED_TERMS: {"nodeSelectorTerms": [term]}}
    return merge_patch(pod_spec, {"affinity": {"nodeAffinity": required}})


def _adopted_by_deployment(manifest: Json, pod: PodObject, present: dict[str, ApiObject]) -> Json:
    """A dump of Deployments and pods lacks the ReplicaSets between them."""
    kind = Rollout if Rollout.hash_label in pod.template.labels else Deployment
    revision = pod.template.labels.get(kind.hash_label, "")
    name = manifest["metadata"]["name"].removesuffix(f"-{revision}")
    deployment = present.get(object_key(kind.__name__, pod.meta.namespace, name))
    if not revision or not isinstance(deployment, Deployment):
        return manifest
    labels = manifest["spec"]["template"]["metadata"]["labels"]
    metadata = {"labels": labels, "ownerReferences": [_reference(kind.__name__, name)]}
    manifest["metadata"] |= metadata
    # Admission added to the pods, so a template made from them would look like an old revision.
    if _images(deployment.template).items() <= _images(pod.template).items():
        hashed = {kind.hash_label: revision}
        spec = deployment.manifest["spec"]
        manifest["spec"] |= {
            "template": merge_patch(spec["template"], {"metadata": {"labels": hashed}}),
            "selector": merge_patch(spec["selector"], {"matchLabels": hashed}),
        }
    return manifest


def _images(template: PodTemplate) -> dict[str, str]:
    return {each["name"]: each["image"] for each in template.manifest["spec"]["containers"]}
