"""A profile's plugins, prepared once for all the pods of one shape."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from simulation.model.pods import Pod
from simulation.model.quantities import GPU
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Diagnosis, Rejection
from simulation.scheduler.failures import Failure, RequeueHint
from simulation.scheduler.framework.pipeline import Pipeline
from simulation.scheduler.framework.tally import Tally
from simulation.scheduler.plugins.gpu_shares import GpuDeviceFit
from simulation.scheduler.plugins.node_affinity import CONFLICT, NOT_NAMED, named_nodes
from simulation.scheduler.plugins.resources_fit import Fit
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.objects import VolumeBindings
from simulation.scheduler.state.pod_index import PodCounter
from simulation.scheduler.state.tokens import EVERY_POD, Token
from simulation.scheduler.steps import FilterStep, FixedFilter, ScoreStep, union

if TYPE_CHECKING:
    from simulation.scheduler.framework.compiled import CompiledSearch
    from simulation.scheduler.framework.victims import VictimMemo

PodOnNode = tuple[Pod, NodeInfo]


class _Concerns(dict[PodShape, bool]):
    def __init__(self, steps: list[FilterStep]) -> None:
        self._steps = steps

    def __missing__(self, other: PodShape) -> bool:
        answer = self[other] = any(step.concerns(other) for step in self._steps)
        return answer


class PreparedPipeline:
    """Runs three sorts of filter, each in the cheapest way that gives the exact answer.

    Filters that read only the nodes are joined once into `ruled_out`. `fit` is arithmetic on the
    resource columns. `pod_filters` read the pods in the cache, so to ask what they would say
    without a pod, the caller has the cache pretend that it was removed.
    """

    def __init__(self, pipeline: Pipeline, cache: Cache, shape: PodShape, limit: int) -> None:
        self.pipeline = pipeline
        self.cache = cache
        self.shape = shape
        self.limit = limit
        names = named_nodes(shape) if "NodeAffinity" in pipeline.pre_filters else None
        self._conflicts = names == []
        self.named_rows: Rows | None = None
        self.needs_pre_filter = self._conflicts or bool(shape.claims)
        self._named = [] if names is None else [self._only_named(names)]
        self._steps = {name: each.filter_step(shape) for name, each in pipeline.filters.items()}
        self.fit = next((step for step in self._steps.values() if isinstance(step, Fit)), None)
        self._gpus = GpuDeviceFit.if_needed(cache, shape) if self.fit else None
        self._score_steps = {
            name: plugin.score_step(shape) for name, (plugin, _) in pipeline.scorers.items()
        }
        self.varying_scorers: list[tuple[ScoreStep, int]] = []
        self.compiled: CompiledSearch | None = None
        self.epoch = cache.epoch + cache.pod_index.version
        self.is_shared = False
        self._premises = {
            name: plugin.premises(shape) for name, plugin in pipeline.with_premises.items()
        }
        self._join_steps()

    def refresh(self) -> None:
        """Prepare again the steps whose premises have changed, which mostly are none."""
        shape, outdated = self.shape, False
        self.epoch = self.cache.epoch + self.cache.pod_index.version
        for name, plugin in self.pipeline.with_premises.items():
            if (premises := plugin.premises(shape)) != self._premises[name]:
                self._premises[name], outdated = premises, True
                if name in self._steps:
                    self._steps[name] = plugin.filter_step(shape)
                if name in self._score_steps:
                    self._score_steps[name] = plugin.score_step(shape)
        if outdated:
            self._join_steps()

    def _join_steps(self) -> None:
        self.filters: list[FilterStep] = [*self._named]
        self.pod_filters: list[FilterStep] = []
        masks = [each.mask for each in self._named]
        for step in self._steps.values():
            if isinstance(step, FixedFilter):
                if step.mask is not None:
                    self.filters.append(step)
                    masks.append(step.mask)
            elif step is not None:
                self.filters.append(step)
                if step is not self.fit:
                    self.pod_filters.append(step)
                elif self._gpus:
                    self.filters.append(self._gpus)
                    self.pod_filters.append(self._gpus)
        self.ruled_out = union(masks)
        self.reads_other_nodes = any(step.reads_other_nodes for step in self.pod_filters)
        self.scorers: dict[str, tuple[ScoreStep, int]] = {
            name: (step, self.pipeline.scorers[name][1])
            for name, step in self._score_steps.items()
            if step is not None
        }
        varying = [pair for pair in self.scorers.values() if pair[0].constant is None]
        if varying != self.varying_scorers:
            self.varying_scorers, self.compiled = varying, None
        self._concerns: _Concerns | None = None
        self.victim_memo: VictimMemo | None = None
        self._counters: list[PodCounter] | None = None
        if all(step.counters for step in self.pod_filters):
            self._counters = [each for step in self.pod_filters for each in step.counters]
        self.is_tallied = self.fit is not None and self._counters is not None
        self.last_failure: tuple[tuple[str, int], Failure] | None = None
        self._tally: tuple[list[bytes], Tally] | None = None
        self._hint: RequeueHint | None = None

    def key(self, pod: Pod) -> Hashable:
        """Pods that have the same key pass and fail on the same nodes."""
        steps = self.pod_filters
        return (pod.shape, *[step.key(pod) for step in steps]) if steps else pod.shape

    def pre_filter(self, pod: Pod) -> str | None:
        """A reason to reject the pod on every node, without running the filters."""
        if self._conflicts:
            return CONFLICT
        plugins = self.pipeline.pre_filters.values() if self.shape.claims else ()
        return next(filter(None, (plugin.pre_filter(pod) for plugin in plugins)), None)

    def blocked_ignoring_resources(self, pod: Pod) -> Mask | None:
        """The nodes that any filter other than `fit` rejects."""
        blocked = self.ruled_out
        if self.pod_filters:
            blocked = union([step.blocked(pod) for step in self.pod_filters], blocked)
            for nominees in self._nominee_batches(pod) if self.cache.nominated else ():
                with self.cache.pretending(nominees, placed=True):
                    with_nominees = union(step.blocked(pod) for step in self.pod_filters)
                if with_nominees is not None:
                    blocked = union([with_nominees & self.mask_of(nominees)], blocked)
        return blocked

    def blocked(self, pod: Pod) -> Mask:
        short = self.fit.short(self.cache.used_with_nominees(pod)) if self.fit else None
        blocked = union([short], self.blocked_ignoring_resources(pod))
        return np.zeros(self.cache.topology.size, np.bool_) if blocked is None else blocked

    def passes_on(self, pod: Pod, row: int) -> bool:
        if self.fit and not self.fit.has_room(self.cache.used_with_nominees(pod), row):
            return False
        blocked = self.blocked_ignoring_resources(pod)
        return blocked is None or not blocked[row]

    def diagnosis(
        self, pod: Pod, used: Ints | None = None, only: NodeInfo | None = None
    ) -> Diagnosis:
        """Every node's reasons, given `used`. With `only`, they are exact for that node alone.

        A node must pass both with the pods that are nominated to it and without them.
        """
        used = self.cache.used_with_nominees(pod) if used is None else used
        diagnosis = self._diagnosis(pod, used)
        if self.pod_filters and self.cache.nominated:
            for nominees in self._nominee_batches(pod, only):
                with self.cache.pretending(nominees, placed=True):
                    fuller = self._diagnosis(pod, used)
                diagnosis.replace_nodes(fuller, fuller.blocked & self.mask_of(nominees))
        return diagnosis

    def count_rejections(self, pod: Pod) -> tuple[str, int] | None:
        """The diagnosis's message and how many nodes are unresolvable, unless the pod fits."""
        used = self.cache.used_with_nominees(pod)
        has_nominees = self.pod_filters and self.cache.nominated and any(self._nominee_batches(pod))
        if has_nominees or not self.is_tallied:
            diagnosis = self.diagnosis(pod, used)
            unresolvable = int(np.count_nonzero(diagnosis.unresolvable))
            return (diagnosis.message(), unresolvable) if diagnosis.blocked.all() else None
        counts = [each.cells.tobytes() for each in self._counters or ()]
        if self._tally is None or self._tally[0] != counts:
            assert self.fit is not None
            self._tally = counts, Tally(self.filters, self.fit, pod, self.cache.topology.size)
        return self._tally[1].count(used)

    def pod_filters_pass(self, pod: Pod, info: NodeInfo) -> bool:
        for nominees in (*self._nominee_batches(pod, info), ()):
            with self.cache.pretending(nominees, placed=True):
                for step in self.pod_filters:
                    blocked = step.blocked(pod)
                    if blocked is not None and blocked[info.row]:
                        return False
        return True

    def volumes(self, pod: Pod, row: int) -> VolumeBindings:
        return tuple(each for step in self.pod_filters for each in step.volumes(pod, row))

    def concerning(self, among: Collection[PodShape]) -> Collection[PodShape]:
        """Those of these shapes, which the cache lists, whose pods `pod_filters` read."""
        if self._counters is not None:
            return {
                shape: None for each in self._counters for shape in each.shapes if shape in among
            }
        # The volume filters' answers change with the storage.
        if self._concerns is None or self.shape.claims or self.shape.disks:
            self._concerns = _Concerns(self.pod_filters)
        return dict.fromkeys(filter(self._concerns.__getitem__, among))

    def mask_of(self, placements: Sequence[PodOnNode]) -> Mask:
        mask = np.zeros(self.cache.topology.size, np.bool_)
        mask[[info.row for _, info in placements]] = True
        return mask

    @property
    def hint(self) -> RequeueHint:
        self._hint = self._hint or self._make_hint()
        return self._hint

    def _make_hint(self) -> RequeueHint:
        steps = [step for step in self.pod_filters if step.cross_node]
        need = self.fit.need if self.fit else ()
        gpus = self.cache.columns.resources.get(GPU)
        counts_gpus = self.fit and (self.shape.gpu_milli or gpus in dict(need))
        return RequeueHint(
            need=need,
            gpu_milli=gpu_need_milli(self.shape) if counts_gpus else 0,
            ruled_out=self.ruled_out,
            preempts=self.shape.may_preempt and "DefaultPreemption" in self.pipeline.post_filters,
            on_pod_add=any(step.requeue_on_pod_add for step in self.pod_filters),
            watches=(lambda other: any(s.concerns(other) for s in steps)) if steps else None,
            anchors=[token for step in steps for token in self._anchors_of(step)],
        )

    def _anchors_of(self, step: FilterStep) -> list[Token]:
        if not step.counters:
            return [EVERY_POD]
        index = self.cache.pod_index.shape_index()
        return [token for each in step.counters for token in each.query.anchors(index)]

    def _diagnosis(self, pod: Pod, used: Ints) -> Diagnosis:
        return Diagnosis.of(
            self.cache.topology.size,
            [s.shortages(used) if isinstance(s, Fit) else s.rejections(pod) for s in self.filters],
        )

    def _nominee_batches(self, pod: Pod, only: NodeInfo | None = None) -> Iterator[list[PodOnNode]]:
        """The nominated pods that affect `pod_filters`, in batches that can be added at once."""
        if only is not None and not only.nominees:
            return iter(())
        batches: dict[NodeInfo | None, list[PodOnNode]] = {}
        nominated = self.cache.nominated_by_shape
        for shape in self.concerning(nominated):
            if shape.priority >= self.shape.priority:
                for other, info in nominated[shape].items():
                    if other is not pod and only in (None, info):
                        key = info if self.reads_other_nodes else None
                        batches.setdefault(key, []).append((other, info))
        return iter(batches.values())

    def _only_named(self, names: list[str]) -> FixedFilter:
        nodes = self.cache.nodes
        self.named_rows = np.array(sorted({nodes[n].row for n in names if n in nodes}), np.intp)
        others = np.ones(len(nodes), np.bool_)
        others[self.named_rows] = False
        detail = f"it may run only on {', '.join(names)}"
        return FixedFilter([Rejection(NOT_NAMED, others, False, lambda _: detail)])
