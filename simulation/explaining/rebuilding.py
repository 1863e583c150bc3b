"""A scheduler's picture of the cluster, made again from the journal."""

from functools import cache

from simulation.loading import read_object, read_pod_spec
from simulation.loading.scheduler_config import read_scheduler_config
from simulation.model.nodes import Node
from simulation.model.objects import Json, Meta
from simulation.model.pods import Pod
from simulation.model.policies import DisruptionBudget
from simulation.model.scenario import Settings
from simulation.model.shapes import PodShape
from simulation.model.taints import Taint
from simulation.results.moment import ClusterFacts, NodeFacts, PodFacts
from simulation.scheduler import Dispatcher

_STORAGE_KINDS = ("PersistentVolumeClaim", "PersistentVolume", "StorageClass", "CSINode")


def rebuild(facts: ClusterFacts, subject: PodFacts) -> tuple[Dispatcher, Pod]:
    """Raises InvalidInput if the run's scheduler is not known here."""
    shapes: dict[int, PodShape] = {}

    def pod_of(each: PodFacts) -> Pod:
        shape = shapes.get(each.template)
        if shape is None:
            shape = shapes[each.template] = read_pod_spec(each.manifest).shape
        pod = Pod(each.id, each.name, shape, each.created_ms)
        pod.node_name, pod.started_ms = each.node, each.started_ms
        pod.terminating, pod.gpu_devices = each.terminating, each.gpu_devices
        return pod

    @cache
    def budgets() -> list[tuple[DisruptionBudget, int]]:
        read = [read_object(m) for m in facts.objects if m["kind"] == "PodDisruptionBudget"]
        found = [each for each in read if isinstance(each, DisruptionBudget)]
        return [(each, facts.budgets.get(each.meta.key, 0)) for each in found]

    config = facts.run.get("scheduler_config")
    dispatcher = Dispatcher(
        Settings(scheduler=facts.run["scheduler"], seed=facts.run["seed"]),
        config and read_scheduler_config(config),
        budgets=budgets,
    )
    state, incoming = dispatcher.cache, pod_of(subject._replace(gpu_devices=0))
    for node in facts.nodes:
        dispatcher.put_node(_node(node))
        for image, size_bytes in node.images.items():
            dispatcher.add_image(node.manifest["metadata"]["name"], image, size_bytes)
    for manifest in facts.objects:
        if _bears_on(manifest, incoming.shape):
            dispatcher.put_object(read_object(manifest))
    for each in facts.pods:
        if each.node in state.nodes and each.id != subject.id:
            other = pod_of(each)
            info = state.add_pod(other, each.node)
            if other.terminating:
                info.preempted[other] = None
    for each in facts.nominated:
        if each.nominated in state.nodes:
            nominee = incoming if each.id == subject.id else pod_of(each)
            state.nominate(nominee, state.nodes[each.nominated])
    return dispatcher, incoming


def _node(facts: NodeFacts) -> Node:
    """The manifest was checked before the run, and checking thousands again is slow."""
    metadata, spec = facts.manifest["metadata"], facts.manifest.get("spec") or {}
    labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
    taints = spec.get("taints") or ()
    return Node(
        meta=Meta("Node", metadata["name"], labels=labels, annotations=annotations),
        manifest=facts.manifest,
        allocatable=facts.allocatable,
        taints=tuple(Taint(t["key"], t["effect"], t.get("value") or "") for t in taints),
        unschedulable=bool(spec.get("unschedulable")),
        ready=facts.ready,
    )


def _bears_on(manifest: Json, shape: PodShape) -> bool:
    kind, metadata = manifest["kind"], manifest["metadata"]
    if kind in _STORAGE_KINDS:
        return bool(shape.claims)
    is_owner = shape.owner and (shape.owner.kind, shape.owner.name) == (kind, metadata["name"])
    is_near = metadata.get("namespace") == shape.namespace
    return kind == "Namespace" or (is_near and bool(is_owner or kind == "Service"))
