"""Pods that each have a shape of their own, but for which the plugins are prepared only once."""

from collections.abc import Callable, Hashable

from simulation.model.copies import copy_with
from simulation.model.pods import Pod
from simulation.model.selectors import Operator, Requirement
from simulation.model.shapes import PodShape
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.state.cache import Cache


def twins_key(shape: PodShape, cache: Cache) -> Hashable:
    """The same for shapes that were read from one spec, if nothing tells their labels apart.

    Each Job's pods have its name as a label, and a trace has many thousands of Jobs.
    """
    if shape.owner is None or shape.owner.kind != "Job":
        return None
    near = shape.required_affinity or shape.preferred_affinity or shape.spread
    apart = shape.required_anti_affinity or shape.preferred_anti_affinity
    if near or apart or shape.claims or shape.disks or shape.pod_group:
        return None
    if any(cache.pod_index.terms_that_may_select(shape)):
        return None
    if cache.selectors.default_selector(shape).requirements:
        return None
    return id(shape.requests), id(shape.tolerations), shape.required_nodes, shape.priority


class PinnedPods:
    """A DaemonSet's pods each name their node. They are tried with one shape that names none."""

    def __init__(self, prepare: Callable[[PodShape, Cache], PreparedPipeline]) -> None:
        self._prepare = prepare
        # Each keeps alive the objects whose ids are in its key.
        self._unpinned: dict[tuple[object, int, int], PodShape] = {}

    def row_that_takes(self, pod: Pod, cache: Cache) -> int | None:
        """`None` says nothing: the pod must go the long way, which also gives the reasons."""
        shape = pod.shape
        info = cache.nodes.get(_pinned_node(shape))
        if info is None or shape.claims or shape.disks or pod in cache.nominated:
            return None
        key = shape.owner, id(shape.requests), id(shape.labels)
        if key not in self._unpinned:
            self._unpinned[key] = copy_with(shape, required_nodes=None)
        prepared = self._prepare(self._unpinned[key], cache)
        # A spread constraint counts only the nodes that the pod may go to.
        if prepared.reads_other_nodes or "NodeAffinity" not in prepared.pipeline.pre_filters:
            return None
        return info.row if prepared.passes_on(pod, info.row) else None


def _pinned_node(shape: PodShape) -> str:
    """The name that a DaemonSet's pod requires of its node, if it requires nothing else."""
    if shape.owner and shape.owner.kind == "DaemonSet" and shape.required_nodes:
        match shape.required_nodes.terms:
            case [term] if not term.labels.requirements:
                match term.fields.requirements:
                    case [Requirement("metadata.name", Operator.IN, [name])]:
                        return name
    return ""
