"""kube-scheduler 1.34, shaped by the run's KubeSchedulerConfiguration."""

from collections.abc import Hashable
from dataclasses import replace
from random import Random
from typing import ClassVar

import numpy as np

from simulation.model.pods import Pod
from simulation.model.scheduler_config import PluginSet, Profile
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Rows
from simulation.scheduler.framework.pipeline import (
    MULTI_POINT,
    Pipeline,
    enabled_at,
    queue_order,
    warn_of_unknown_plugins,
)
from simulation.scheduler.framework.plan import Plan
from simulation.scheduler.framework.preemption import STILL_LEAVING, is_futile, preempt, why_futile
from simulation.scheduler.framework.sampling import nodes_to_find, sample
from simulation.scheduler.interfaces import (
    Choice,
    Configurable,
    Context,
    Examination,
    PodLister,
    QueueOrder,
    Scheduler,
)
from simulation.scheduler.plugins import BUILT_IN
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.table import NodeTable
from simulation.scheduler.verdicts import Rejection, Verdict, unavailable
from simulation.scheduler.waits import Failure, Preemption, Wait

# Loading the compiled loops costs as much as some thousands of plain cycles, and a cycle costs
# as much as this many nodes besides those that it has.
COMPILE_AFTER_NODES = 12_000_000
_CYCLE_IN_NODES = 1000
_MOST_PLANS = 4096


class KubeScheduler(Scheduler):
    name = "kube-1.34"

    #: Users' plugins to run in every profile, besides those that the configuration enables.
    extra_plugins: ClassVar[tuple[type[Configurable], ...]] = ()

    def start(self, context: Context) -> None:
        super().start(context)
        config = context.config
        self.profiles = {each.scheduler_name: self.adapt(each) for each in config.profiles}
        for profile in self.profiles.values():
            warn_of_unknown_plugins(profile, context.warn)
        for url in config.extenders:
            context.warn(f"scheduler extender {url} is never called, so pods are placed without it")
        self.offset = 0
        self._pipelines: dict[str, Pipeline] = {}
        self._plans: dict[PodShape, Plan] = {}
        self._cache: Cache | None = None
        self._epoch = -1
        self._preemption_random = Random(context.random.getrandbits(64))
        self._next_draw = context.random.random
        self._draw = self._next_draw()
        self._compile_after = COMPILE_AFTER_NODES
        self._searched_pods = self._expected_pods = 0

    def adapt(self, profile: Profile) -> Profile:
        """The profile as this scheduler runs it."""
        written = profile.plugins.get(MULTI_POINT, PluginSet())
        extra = {kind.name: getattr(kind, "weight", 1) for kind in self.extra_plugins}
        everywhere = replace(written, enabled=extra | dict(written.enabled))
        return replace(profile, plugins={**profile.plugins, MULTI_POINT: everywhere})

    def expect(self, pod_count: int) -> None:
        self._expected_pods = pod_count

    @property
    def is_stock(self) -> bool:
        """Whether it is sure to read the pods on nodes only through its plans' steps."""
        listed = [each for p in self.profiles.values() for each in p.plugins.values()]
        names = {name for each in listed for name in each.enabled}
        return type(self) in (KubeScheduler, BinPacking) and names <= BUILT_IN.keys()

    def queue_order(self) -> QueueOrder | None:
        return queue_order(next(iter(self.profiles.values())))

    def honours_gates(self, shape: PodShape) -> bool:
        return "SchedulingGates" in enabled_at(self.profiles[shape.scheduler_name], "preEnqueue")

    def wait_key(self, pod: Pod, cache: Cache) -> Hashable:
        return self.prepared_for(pod.shape, cache).key(pod)

    def prepared_for(self, shape: PodShape, cache: Cache) -> Plan:
        plan = self._plans.get(shape)
        if plan is not None and self._epoch == cache.epoch + cache.census.version:
            return plan
        # First, because the shape's own terms may be news to the other plans.
        cache.census.footprint(shape)
        if cache is not self._cache:
            self._cache = cache
            self._pipelines = {name: Pipeline.of(p, cache) for name, p in self.profiles.items()}
        if self._epoch != cache.epoch + cache.census.version or len(self._plans) > _MOST_PLANS:
            self._epoch = cache.epoch + cache.census.version
            self._plans.clear()
        pipeline = self._pipelines[shape.scheduler_name]
        limit = self._limit(pipeline, len(cache.nodes))
        plan = self._plans[shape] = Plan(pipeline, cache, shape, limit)
        return plan

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice | Failure:
        cache, offset = nodes.cache, self.offset
        plan = self.prepared_for(pod.shape, cache)
        if plan.may_be_refused and (refusal := plan.refusal(pod)):
            return self._refused(plan, refusal)
        if cache.nominated and self._fits_where_nominated(plan, pod):
            row, ties, used_up = cache.nominated[pod].row, 1, 0
        elif plan.compiled is not None:
            row, ties, used_up = plan.compiled.search(pod, offset, self._draw)
        else:
            row, ties, used_up = self._search(plan, pod)
        names = cache.columns.names
        if row < 0 and is_futile(pod, cache):
            message, hopeless = plan.tally(pod)
            notes = _notes(plan, why_futile(pod.shape, len(names), hopeless))
            return Failure(message + notes, wait=plan.wait)
        if row < 0:
            return self._failure(plan, pod, plan.verdict(pod, cache.used_before(pod)))
        self.offset = (offset + used_up) % len(names)
        self._draw = self._next_draw()
        choice = Choice(names[row], ties, offset)
        if pod.shape.claims:
            choice.volumes = tuple(each for step in plan.live for each in step.volumes(pod, row))
        return choice

    def examine(self, pod: Pod, nodes: NodeTable, offset: int | None) -> Examination:
        """Without an offset, every node that passes is scored."""
        cache = nodes.cache
        plan, size = self.prepared_for(pod.shape, cache), len(nodes)
        if refusal := plan.refusal(pod):
            everywhere = Verdict.of(size, [[Rejection(refusal, np.ones(size, np.bool_), False)]])
            return Examination(verdict=everywhere, examined=0, failure=self._refused(plan, refusal))
        verdict = plan.verdict(pod, cache.used_before(pod))
        if verdict.blocked.all():
            failure = self._failure(plan, pod, verdict)
            return Examination(verdict=verdict, examined=size, failure=failure)
        if self._fits_where_nominated(plan, pod):
            own = np.array([cache.nominated[pod].row])
            return Examination(verdict=verdict, examined=1, scored=own, nominated=True)
        rows, examined = (~verdict.blocked).nonzero()[0], size
        if offset is not None:
            rows, examined = self._sample(plan, pod, offset)
        scores = {
            name: points * weight
            for name, (step, weight) in (plan.scorers.items() if len(rows) > 1 else ())
            if (points := step.scores(pod, rows)) is not None
        }
        weights = {name: plan.scorers[name][1] for name in scores}
        return Examination(
            verdict=verdict, examined=examined, scored=rows, scores=scores, weights=weights
        )

    def _search(self, plan: Plan, pod: Pod) -> tuple[int, int, int]:
        """The chosen row or -1, how many nodes tied, and how many were used up."""
        self._searched_pods += 1
        pods = max(self._searched_pods, self._expected_pods)
        is_long = pods * (plan.cache.topology.size + _CYCLE_IN_NODES) > self._compile_after
        if is_long and plan.named_rows is None and self._compile(plan):
            assert plan.compiled is not None
            return plan.compiled.search(pod, self.offset, self._draw)
        rows, used_up = self._sample(plan, pod, self.offset)
        if len(rows) < 2:
            return int(rows[0]) if len(rows) else -1, 1, used_up
        totals = np.zeros(len(rows), np.int64)
        for step, weight in plan.deciding:
            scores = step.scores(pod, rows)
            if scores is not None:
                totals += scores if weight == 1 else scores * weight
        return *self._choose(rows, totals), used_up

    def _choose(self, rows: Rows, totals: Ints) -> tuple[int, int]:
        best = rows[totals == totals.max()]
        return int(best[int(self._draw * len(best))]), len(best)

    def _compile(self, plan: Plan) -> bool:
        try:
            from simulation.scheduler.framework.compiled import CompiledSearch
        except ImportError:
            # Numba has no wheels for some machines. They get the same decisions, more slowly.
            self._compile_after = 2**100
            return False
        plan.compiled = CompiledSearch(plan)
        return True

    def _sample(self, plan: Plan, pod: Pod, offset: int) -> tuple[Rows, int]:
        blocked, named = plan.blocked(pod), plan.named_rows
        if named is None:
            return sample(blocked, offset % len(blocked), plan.limit)
        limit = self._limit(plan.pipeline, len(named))
        places, used_up = sample(blocked[named], offset % max(len(named), 1), limit)
        return named[places], used_up

    def _limit(self, pipeline: Pipeline, node_count: int) -> int:
        percentage = pipeline.profile.percentage_to_score
        if percentage is None:
            percentage = self.context.config.percentage_to_score
        return nodes_to_find(node_count, percentage) if pipeline.scorers else 1

    def _fits_where_nominated(self, plan: Plan, pod: Pod) -> bool:
        own = plan.cache.nominated.get(pod)
        return own is not None and not plan.blocked(pod)[own.row]

    def _refused(self, plan: Plan, refusal: str) -> Failure:
        size, post_filters = plan.cache.topology.size, plan.pipeline.post_filters
        message = unavailable(size, refusal)
        if "DynamicResources" in post_filters:
            # That plugin fails, looking for what its skipped pre-filter would have left it.
            message += " not found"
        elif "DefaultPreemption" in post_filters:
            message += f" preemption: {why_futile(plan.shape, size, size)}"
        return Failure(message, wait=Wait(ruled_out=np.ones(size, np.bool_)))

    def _failure(self, plan: Plan, pod: Pod, verdict: Verdict) -> Failure:
        failure = Failure(verdict.message(), verdict, wait=plan.wait)
        outcome: Preemption | str = ""
        if "DefaultPreemption" in plan.pipeline.post_filters:
            outcome = preempt(plan, pod, verdict, self.context.budgets, self._preemption_random)
        if isinstance(outcome, Preemption):
            failure.preemption = outcome
        else:
            failure.keeps_nomination = outcome == STILL_LEAVING
            failure.message += _notes(plan, outcome)
        return failure


def _notes(plan: Plan, why_no_preemption: str) -> str:
    """What the post-filters add to a message."""
    notes = [
        "no new claims to deallocate"
        if name == "DynamicResources"
        else f"preemption: {why_no_preemption}"
        for name in plan.pipeline.post_filters
    ]
    return f" {', '.join(notes)}" if notes else ""


class BinPacking(KubeScheduler):
    """The default scheduler, preferring the fullest nodes."""

    name = "bin-packing"

    def adapt(self, profile: Profile) -> Profile:
        return replace(super().adapt(profile), fit=replace(profile.fit, strategy="MostAllocated"))
