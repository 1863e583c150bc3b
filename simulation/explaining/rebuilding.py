"""Rebuilds the scheduler's cache as it was at some row of a journal."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from simulation.loading import read_object, read_pod_spec
from simulation.loading.scheduler_config import read_scheduler_config
from simulation.model.nodes import Node
from simulation.model.objects import Json, Meta
from simulation.model.pod_mix import mix_from_json
from simulation.model.pods import Pod
from simulation.model.policies import DisruptionBudget
from simulation.model.scenario import Settings
from simulation.model.shapes import PodShape
from simulation.results.decisions import ClusterFacts, NodeFacts, PodFacts
from simulation.results.index.nodes import is_cordoned, labels_of, taints_of
from simulation.scheduler import Dispatcher
from simulation.scheduler.framework.kube import KubeScheduler
from simulation.scheduler.state.node_info import NO_ROW
from simulation.scheduler.state.pod_index import Footprint

Shapes = dict[int, PodShape]

_STORAGE_KINDS = ("PersistentVolumeClaim", "PersistentVolume", "StorageClass", "CSINode")


def rebuild(
    facts: ClusterFacts, subject: PodFacts, shapes: Shapes, *, may_preempt: bool
) -> tuple[Dispatcher, Pod]:
    """`shapes` caches parsed pod templates between calls.

    Raises InvalidInput if the run's scheduler is not known here.
    """
    dispatcher, (pod,) = rebuild_for_all(facts, [subject], shapes, may_preempt=may_preempt)
    return dispatcher, pod


def rebuild_for_all(
    facts: ClusterFacts, subjects: Sequence[PodFacts], shapes: Shapes, *, may_preempt: bool
) -> tuple[Dispatcher, list[Pod]]:
    """One cache that has what matters to any of these pods."""
    everyone = (*facts.pods, *facts.nominated, *subjects)
    manifests = {each.template: each.manifest for each in everyone}
    for template, manifest in manifests.items():
        if template not in shapes:
            shapes[template] = read_pod_spec(manifest).shape

    def pod_of(each: PodFacts) -> Pod:
        pod = Pod(each.id, each.name, shapes[each.template], each.created_ms)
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
        pod_mix=mix_from_json(facts.run.get("pod_mix")),
    )
    state = dispatcher.cache
    incoming = {each.id: pod_of(each._replace(gpu_devices=0)) for each in subjects}
    asked = list(dict.fromkeys(pod.shape for pod in incoming.values()))
    for node in facts.nodes:
        dispatcher.put_node(_node(node))
        for image, size_bytes in node.images.items():
            dispatcher.add_image(node.manifest["metadata"]["name"], image, size_bytes)
    for manifest in facts.objects:
        if any(_affects_scheduling(manifest, shape) for shape in asked):
            dispatcher.put_object(read_object(manifest))
    footprints = [state.pod_index.footprint(shapes[template]) for template in manifests]
    state.snapshot()
    tests = [_needs_listing(dispatcher, shape, may_preempt=may_preempt) for shape in asked]
    number_of = {template: number for number, template in enumerate(manifests)}
    row_of = {name: info.row for name, info in state.nodes.items()}
    numbers = np.array([number_of[each.template] for each in facts.pods], np.intp)
    rows = np.array([row_of.get(each.node or "", NO_ROW) for each in facts.pods], np.intp)
    is_listed = np.array([any(test(each) for test in tests) for each in footprints])[numbers]
    is_aggregated = (rows != NO_ROW) & ~is_listed
    deltas = [footprint.deltas for footprint in footprints]
    state.columns.add_aggregated_usage(deltas, numbers[is_aggregated], rows[is_aggregated])
    for place in np.flatnonzero((rows != NO_ROW) & is_listed).tolist():
        other = pod_of(facts.pods[place])
        info = state.add_pod(other, state.columns.names[rows[place]])
        if other.terminating:
            info.preempted |= {other}
    for each in facts.nominated:
        if each.nominated in state.nodes:
            nominee = incoming.get(each.id) or pod_of(each)
            state.nominate(nominee, state.nodes[each.nominated])
    return dispatcher, list(incoming.values())


def _needs_listing(
    dispatcher: Dispatcher, shape: PodShape, *, may_preempt: bool
) -> Callable[[Footprint], bool]:
    """Tests whether a shape's pods affect this pod by more than their requests, as by affinity."""
    scheduler = dispatcher.policy.scheduler
    is_built_in = isinstance(scheduler, KubeScheduler) and scheduler.is_built_in
    if not is_built_in or dispatcher.policy.filters.profile_for(shape) is None:
        return lambda _: True
    prepared = dispatcher.policy.filters.prepared_for(shape, dispatcher.cache)
    concerning = prepared.concerning(dispatcher.cache.pod_index.footprints)
    return lambda other: (
        bool(other.counters)
        or other.uses_gpus
        or other.shape in concerning
        or (may_preempt and other.shape.priority < shape.priority)
    )


def _node(facts: NodeFacts) -> Node:
    """Skips validation, which was done before the run and is slow for thousands of nodes."""
    metadata, labels = facts.manifest["metadata"], labels_of(facts.manifest)
    annotations = metadata.get("annotations") or {}
    return Node(
        meta=Meta("Node", metadata["name"], labels=labels, annotations=annotations),
        manifest=facts.manifest,
        allocatable=facts.allocatable,
        taints=taints_of(facts.manifest),
        unschedulable=is_cordoned(facts.manifest),
        ready=facts.ready,
    )


def _affects_scheduling(manifest: Json, shape: PodShape) -> bool:
    kind, metadata = manifest["kind"], manifest["metadata"]
    if kind in _STORAGE_KINDS:
        return bool(shape.claims)
    is_owner = shape.owner and (shape.owner.kind, shape.owner.name) == (kind, metadata["name"])
    in_namespace = metadata.get("namespace") == shape.namespace
    return kind == "Namespace" or (in_namespace and bool(is_owner or kind == "Service"))
