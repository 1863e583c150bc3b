"""Infers the objects that dumped pods refer to and the input lacks.

Each is an ordinary object with the annotation kubesim/inferred, so an exported input shows it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from simulation.kinds import KINDS
from simulation.loading.dumps.node_labels import demands_of, labels_meeting
from simulation.loading.dumps.observing import observe_workloads
from simulation.loading.dumps.owners import CLAIM_SPEC, infer_owners, inferred_manifest
from simulation.loading.dumps.per_pod_fields import is_dumped
from simulation.loading.dumps.usage import observe_usage
from simulation.loading.inventory import Inventory
from simulation.loading.readers.metadata import INFERRED
from simulation.loading.readers.observed import fault_json
from simulation.loading.readers.pod_spec import read_pod_spec
from simulation.model.nodes import DEFAULT_MAX_PODS, Node, NodePool, nodes_among
from simulation.model.objects import ApiObject, Json, merge_patch, object_key
from simulation.model.observed import STATUS_KEY
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.quantities import CPU, MEMORY, PODS, format_amount
from simulation.model.selectors import NodeSelector
from simulation.model.shapes import PodShape
from simulation.model.storage import PersistentVolume, VolumeClaim
from simulation.model.workloads import Workload

_OWNER_WARNING = (
    "The owners of some dumped pods are not in the input, and were inferred from the pods"
)
_WARNINGS = {
    "Node": "The input has no nodes, so the dumped pods' nodes were inferred, just large enough",
    "PersistentVolumeClaim": "Claims that dumped pods use are not in the input, and were inferred",
    "PriorityClass": "PriorityClasses that are not in the input were inferred from dumped pods",
    "RuntimeClass": "RuntimeClasses that are not in the input were inferred from dumped pods",
}
_SMALLEST_NODE = {CPU: 1000, MEMORY: 2**30, PODS: DEFAULT_MAX_PODS}


def infer_what_is_missing(inventory: Inventory) -> None:
    has_dumped_pods = bool(_dumped_pods(inventory))
    has_nodes = any(isinstance(obj, Node | NodePool) for obj in inventory.objects)
    if has_dumped_pods:
        if not has_nodes:
            _infer_nodes(inventory)
        count = len(inventory.objects)
        infer_owners(inventory)
        if len(inventory.objects) > count:
            observe_workloads(inventory)
    observe_usage(inventory)
    if has_dumped_pods:
        if has_nodes:
            _unbind_from_absent_nodes(inventory)
        _infer_classes_and_claims(inventory)
    for obj in inventory.objects:
        if INFERRED in obj.meta.annotations:
            default = _OWNER_WARNING if isinstance(obj, Workload) else "Objects were inferred"
            inventory.diagnostics.warn(_WARNINGS.get(obj.meta.kind, default), obj.meta.key)


def _dumped_pods(inventory: Inventory) -> list[PodObject]:
    return [pod for pod in inventory.pods() if pod.phase or is_dumped(pod.manifest["metadata"])]


def _infer_nodes(inventory: Inventory) -> None:
    hosted: dict[str, list[PodObject]] = defaultdict(list)
    for pod in _dumped_pods(inventory):
        if pod.node_name and pod.is_live:
            hosted[pod.node_name].append(pod)
    present = {obj.meta.key: obj for obj in inventory.objects}
    read = cache(lambda template: read_pod_spec(template.manifest))
    for name, pods in hosted.items():
        needs = Counter({PODS: len(pods)})
        demands: list[NodeSelector] = []
        for pod in pods:
            needs.update(Counter(read(pod.template).shape.requests) | Counter(pod.usage))
            shapes = [read(template).shape for template in _templates_of(pod, present)]
            demands += (demand for shape in shapes for demand in demands_of(shape))
            demands += _volume_affinities(pod, shapes[0], present)
        labels = labels_meeting(name, demands)
        allocatable_amounts = needs | Counter(_SMALLEST_NODE)
        allocatable = {
            resource: format_amount(resource, allocatable_amounts[resource])
            for resource in allocatable_amounts
        }
        node = inferred_manifest("Node", name, labels=labels, status={"allocatable": allocatable})
        inventory.objects.append(inventory.derive(node, pods[0]))


def _templates_of(pod: PodObject, present: Mapping[str, ApiObject]) -> Iterator[PodTemplate]:
    """In a DaemonSet's pod, the name of its node has taken the place of the set's affinity."""
    yield pod.template
    if (owner := pod.meta.owner) and owner.kind == "DaemonSet":
        daemon_set = present.get(object_key(owner.kind, pod.meta.namespace, owner.name))
        if isinstance(daemon_set, Workload):
            yield daemon_set.template


def _volume_affinities(
    pod: PodObject, shape: PodShape, present: Mapping[str, ApiObject]
) -> Iterator[NodeSelector]:
    for each in shape.claims:
        name = f"{pod.meta.name}-{each.name}" if each.ephemeral else each.name
        claim = present.get(object_key("PersistentVolumeClaim", pod.meta.namespace, name))
        if isinstance(claim, VolumeClaim):
            volume = present.get(object_key("PersistentVolume", "", claim.volume_name or ""))
            if isinstance(volume, PersistentVolume) and volume.node_affinity:
                yield volume.node_affinity


def _unbind_from_absent_nodes(inventory: Inventory) -> None:
    """Given nodes other than the dump's, the user is asking where its pods would go on them."""
    nodes = {node.name for node in nodes_among(inventory.objects)}
    pools = {obj.meta.name: obj for obj in inventory.objects if isinstance(obj, NodePool)}
    changes: dict[PodObject, ApiObject | None] = {}
    for pod in (pod for pod in _dumped_pods(inventory) if pod.is_live):
        name = pod.node_name
        if not name or name in nodes:
            continue
        pool = pools.get(name.rpartition("-")[0])
        if pool and (pool.number_of(name) or 0) >= len(pool.nodes):
            continue
        if pod.meta.owner and pod.meta.owner.kind in ("DaemonSet", "Node"):
            changes[pod] = None
            inventory.diagnostics.skipped["Pod"] += 1
            message = "DaemonSet and mirror pods of nodes that are not in the input are left out"
        else:
            unbound = merge_patch(pod.manifest, {"spec": {"nodeName": None}, "status": None})
            if pod.fault:
                unbound["status"] = {STATUS_KEY: {"fault": fault_json(pod.fault)}}
            changes[pod] = inventory.derive(unbound, pod)
            message = "Dumped pods whose nodes are not in the input are scheduled anew"
        inventory.diagnostics.warn(message, pod.meta.key)
    inventory.replace_objects(changes)


def _infer_classes_and_claims(inventory: Inventory) -> None:
    present = {obj.meta.key for obj in inventory.objects if not isinstance(obj, PodObject)}
    users = {pod.template: pod for pod in _dumped_pods(inventory) if pod.is_live and pod.node_name}
    for template, pod in users.items():
        for manifest in _referenced_objects(template):
            kind = manifest["kind"]
            namespace = template.namespace if KINDS[kind].namespaced else ""
            key = object_key(kind, namespace, manifest["metadata"]["name"])
            if key not in present:
                present.add(key)
                inventory.objects.append(inventory.derive(manifest, pod))


def _referenced_objects(template: PodTemplate) -> Iterator[Json]:
    spec = template.manifest["spec"]
    name = spec.get("priorityClassName")
    if name and "priority" in spec and not name.startswith("system-"):
        policy = spec.get("preemptionPolicy")
        yield inferred_manifest(
            "PriorityClass", name, value=spec["priority"], preemptionPolicy=policy
        )
    if name := spec.get("runtimeClassName"):
        overhead = {"podFixed": spec.get("overhead")}
        yield inferred_manifest("RuntimeClass", name, handler=name, overhead=overhead)
    for volume in spec.get("volumes", ()):
        if claim := volume.get("persistentVolumeClaim"):
            name = claim["claimName"]
            yield inferred_manifest(
                "PersistentVolumeClaim", name, template.namespace, spec=CLAIM_SPEC
            )
