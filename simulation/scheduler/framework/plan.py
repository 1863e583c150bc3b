"""Everything that a profile does for pods of one shape, worked out once."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simulation.model.pods import Pod
from simulation.model.quantities import GPU
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.framework.pipeline import Pipeline
from simulation.scheduler.framework.steps import FilterStep, FixedFilter, ScoreStep, union
from simulation.scheduler.plugins.gpu_shares import GpuRoom
from simulation.scheduler.plugins.node_affinity import CONFLICT, NOT_NAMED, named_nodes
from simulation.scheduler.plugins.resources_fit import Fit
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.verdicts import Rejection, Verdict, summary
from simulation.scheduler.waits import Wait

if TYPE_CHECKING:
    from simulation.scheduler.framework.compiled import CompiledSearch
    from simulation.scheduler.framework.victims import VictimMemo

Placement = tuple[Pod, NodeInfo]


class Plan:
    """Filters are of three kinds, and each is handled in the cheapest way that is exact.

    Fixed ones are joined into `ruled_out`. `fit` is arithmetic on the columns. The `live` ones
    read the cache, so to ask what they would say without a pod, that pod is lifted out of it.
    """

    def __init__(self, pipeline: Pipeline, cache: Cache, shape: PodShape, limit: int) -> None:
        self.pipeline = pipeline
        self.cache = cache
        self.shape = shape
        self.limit = limit
        names = named_nodes(shape) if "NodeAffinity" in pipeline.pre_filters else None
        self._conflicts = names == []
        self.named_rows: Rows | None = None
        self.filters: list[FilterStep] = [] if names is None else [self._only(names)]
        self.fit: Fit | None = None
        for planner in pipeline.filters.values():
            step = planner.filter_step(shape)
            if step is not None and not (isinstance(step, FixedFilter) and step.mask is None):
                self.filters.append(step)
            if isinstance(step, Fit):
                self.fit = step
                if gpus := GpuRoom.if_needed(cache, shape):
                    self.filters.append(gpus)
        self.ruled_out = union(s.mask for s in self.filters if isinstance(s, FixedFilter))
        self.live = [step for step in self.filters if not isinstance(step, FixedFilter | Fit)]
        self.is_wide = any(step.is_wide for step in self.live)
        self.may_be_refused = self._conflicts or bool(shape.claims)

        self.scorers: dict[str, tuple[ScoreStep, int]] = {
            name: (scorer, weight)
            for name, (planner, weight) in pipeline.scorers.items()
            if (scorer := planner.score_step(shape)) is not None
        }
        self.deciding = [pair for pair in self.scorers.values() if pair[0].constant is None]
        self.compiled: CompiledSearch | None = None
        self.victim_memo: VictimMemo | None = None
        self._fixed_tally: tuple[list[tuple[str, int]], int] | None = None

    def key(self, pod: Pod) -> Hashable:
        """Pods that have the same key pass and fail on the same nodes."""
        return (self.shape, *[step.key(pod) for step in self.live]) if self.live else self.shape

    def refusal(self, pod: Pod) -> str | None:
        """Why no node need be looked at."""
        if self._conflicts:
            return CONFLICT
        planners = self.pipeline.pre_filters.values() if self.shape.claims else ()
        return next(filter(None, (planner.refusal(pod) for planner in planners)), None)

    def blocked_but_for_room(self, pod: Pod) -> Mask | None:
        """The nodes that any filter other than `fit` refuses."""
        blocked = self.ruled_out
        if self.live:
            blocked = union([step.blocked(pod) for step in self.live], blocked)
            for nominees in self._nominee_batches(pod) if self.cache.nominated else ():
                with self.cache.supposing(nominees, placed=True):
                    crowded = union(step.blocked(pod) for step in self.live)
                if crowded is not None:
                    blocked = union([crowded & self.mask_of(nominees)], blocked)
        return blocked

    def blocked(self, pod: Pod) -> Mask:
        short = self.fit.short(self.cache.used_before(pod)) if self.fit else None
        blocked = union([short], self.blocked_but_for_room(pod))
        return np.zeros(self.cache.topology.size, np.bool_) if blocked is None else blocked

    def verdict(self, pod: Pod, used: Ints, only: NodeInfo | None = None) -> Verdict:
        """Every node's reasons, if `used` were used. With `only`, just that node's are sure.

        A node must pass both with its nominees and without them.
        """
        verdict = self._verdict(pod, used)
        if self.live and self.cache.nominated:
            for nominees in self._nominee_batches(pod, only):
                with self.cache.supposing(nominees, placed=True):
                    crowded = self._verdict(pod, used)
                verdict.overrule(crowded, crowded.blocked & self.mask_of(nominees))
        return verdict

    def tally(self, pod: Pod) -> tuple[str, int]:
        """The verdict's message, and how many nodes are hopeless.

        A full cluster refuses pod after pod. Where room is the last question, nothing else
        changes from one to the next, so only that is counted again.
        """
        used = self.cache.used_before(pod)
        if self.live or self.fit is None or self.filters[-1] is not self.fit:
            verdict = self.verdict(pod, used)
            return verdict.message(), int(np.count_nonzero(verdict.hopeless))
        size = self.cache.topology.size
        if self._fixed_tally is None:
            fixed = Verdict.of(size, [step.rejections(pod) for step in self.filters[:-1]])
            hopeless = int(np.count_nonzero(self.verdict(pod, used).hopeless))
            self._fixed_tally = list(fixed.counts().items()), hopeless
        counts, hopeless = self._fixed_tally
        return summary(size, counts + self.fit.count_shortages(used, self.ruled_out)), hopeless

    def live_filters_pass(self, pod: Pod, info: NodeInfo) -> bool:
        for nominees in (*self._nominee_batches(pod, info), ()):
            with self.cache.supposing(nominees, placed=True):
                for step in self.live:
                    blocked = step.blocked(pod)
                    if blocked is not None and blocked[info.row]:
                        return False
        return True

    def concerns(self, other: PodShape) -> bool:
        return any(step.concerns(other) for step in self.live)

    def mask_of(self, placements: Sequence[Placement]) -> Mask:
        mask = np.zeros(self.cache.topology.size, np.bool_)
        mask[[info.row for _, info in placements]] = True
        return mask

    @cached_property
    def wait(self) -> Wait:
        wide = [step for step in self.live if step.is_wide]
        need = self.fit.need if self.fit else ()
        gpus = self.cache.columns.resources.get(GPU)
        counts_gpus = self.fit and (self.shape.gpu_milli or gpus in dict(need))
        return Wait(
            need=need,
            gpu_milli=gpu_need_milli(self.shape) if counts_gpus else 0,
            ruled_out=self.ruled_out,
            preempts=self.shape.may_preempt and "DefaultPreemption" in self.pipeline.post_filters,
            on_arrivals=any(step.likes_company for step in self.live),
            watches=(lambda other: any(step.concerns(other) for step in wide)) if wide else None,
        )

    def _verdict(self, pod: Pod, used: Ints) -> Verdict:
        return Verdict.of(
            self.cache.topology.size,
            [s.shortages(used) if isinstance(s, Fit) else s.rejections(pod) for s in self.filters],
        )

    def _nominee_batches(self, pod: Pod, only: NodeInfo | None = None) -> Iterator[list[Placement]]:
        """The nominees that the live filters must reckon with, in lots that are independent."""
        nominees = (
            [(other, only) for other in only.nominees] if only else self.cache.nominated.items()
        )
        batches: dict[NodeInfo | None, list[Placement]] = {}
        for other, info in nominees:
            matters = other is not pod and other.shape.priority >= self.shape.priority
            if matters and self.concerns(other.shape):
                batches.setdefault(info if self.is_wide else None, []).append((other, info))
        return iter(batches.values())

    def _only(self, names: list[str]) -> FixedFilter:
        nodes = self.cache.nodes
        self.named_rows = np.array(sorted({nodes[n].row for n in names if n in nodes}), np.intp)
        others = np.ones(len(nodes), np.bool_)
        others[self.named_rows] = False
        detail = f"it may run only on {', '.join(names)}"
        return FixedFilter([Rejection(NOT_NAMED, others, False, lambda _: detail)])
