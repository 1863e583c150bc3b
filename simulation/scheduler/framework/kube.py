"""kube-scheduler 1.34, set up by the run's KubeSchedulerConfiguration."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import ClassVar

import numpy as np

from simulation.model.pod_groups import COSCHEDULING_SCHEDULER, VOLCANO_SCHEDULER
from simulation.model.pods import Pod
from simulation.model.scheduler_config import PluginSet, Profile
from simulation.model.shapes import DEFAULT_SCHEDULER_NAME, PodShape
from simulation.scheduler.arrays import Ints, Rows
from simulation.scheduler.diagnosis import Diagnosis, Rejection
from simulation.scheduler.failures import Failure
from simulation.scheduler.framework.allowances import Allowances
from simulation.scheduler.framework.pipeline import (
    ALL,
    COSCHEDULING_PLUGIN,
    MULTI_POINT,
    Pipeline,
    enabled_at,
    queue_order,
    warn_of_unknown_plugins,
)
from simulation.scheduler.framework.post_filters import (
    failure_after_preemption,
    failure_without_victims,
    pre_filter_failure,
)
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.framework.sampling import nodes_to_find, sample
from simulation.scheduler.framework.siblings import PinnedPods, twins_key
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

# The compiled search takes seconds to build once, and hundreds of NumPy cycles to load. So only
# a run with this much work uses it. A cycle counts as the cluster's nodes plus _CYCLE_IN_NODES.
COMPILE_AFTER_NODES = 3_000_000
_CYCLE_IN_NODES = 1000
_MOST_PREPARED = 4096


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
        self._coscheduling = {
            name
            for name, profile in self.profiles.items()
            if any(COSCHEDULING_PLUGIN in each.enabled for each in profile.plugins.values())
        }
        self.offset = 0
        self._pipelines: dict[str, Pipeline] = {}
        self._prepared: dict[PodShape, PreparedPipeline] = {}
        self._warmed = self._prepared
        self._cache: Cache | None = None
        self._basis: tuple[object, ...] = ()
        self._preemption_random = Random(context.random.getrandbits(64))
        self._allowances = Allowances(context.budgets)
        self._next_draw = context.random.random
        self._draw = self._next_draw()
        self._compile_after = COMPILE_AFTER_NODES
        self._searched_pods = self._expected_pods = 0
        self._unlabelled: dict[Hashable, PreparedPipeline] = {}
        self._has_no_user_code = self.is_built_in
        self._pinned = PinnedPods(self.prepared_for)

    def adapt(self, profile: Profile) -> Profile:
        """The profile as this scheduler runs it."""
        written = profile.plugins.get(MULTI_POINT, PluginSet())
        extra = {each.name: getattr(each, "weight", 1) for each in self.extra_plugins}
        everywhere = replace(written, enabled=extra | dict(written.enabled))
        return replace(profile, plugins={**profile.plugins, MULTI_POINT: everywhere})

    def expect(self, pod_count: int) -> None:
        self._expected_pods = pod_count

    @property
    def is_built_in(self) -> bool:
        """Whether no user's code runs, so that `concerns` names every pod that matters."""
        listed = [each for p in self.profiles.values() for each in p.plugins.values()]
        names = {name for each in listed for name in each.enabled}
        return type(self) in (KubeScheduler, BinPacking) and names <= BUILT_IN.keys()

    def queue_order(self) -> QueueOrder | None:
        return queue_order(next(iter(self.profiles.values())))

    def honours_gates(self, shape: PodShape) -> bool:
        profile = self.profile_for(shape)
        return profile is not None and "SchedulingGates" in enabled_at(profile, "preEnqueue")

    def profile_for(self, shape: PodShape) -> Profile | None:
        """A gang scheduler that has no profile is taken to filter and score as the default does."""
        name = shape.scheduler_name
        if name in self.profiles:
            return self.profiles[name]
        if name not in (COSCHEDULING_SCHEDULER, VOLCANO_SCHEDULER) and not shape.pod_group:
            return None
        profile = self.profiles.get(DEFAULT_SCHEDULER_NAME) or self.adapt(Profile())
        if name != VOLCANO_SCHEDULER:
            return profile
        # As it is installed, Volcano preempts nothing.
        return replace(
            profile, plugins={**profile.plugins, "postFilter": PluginSet(disabled=(ALL,))}
        )

    def keeps_gangs(self, shape: PodShape) -> bool:
        """If the configuration says which profiles run the coscheduling plugin, only those do."""
        name = shape.scheduler_name
        return not self._coscheduling or name in self._coscheduling or name not in self.profiles

    def group_key(self, pod: Pod, cache: Cache) -> Hashable:
        return self.prepared_for(pod.shape, cache).key(pod)

    def prepared_for(self, shape: PodShape, cache: Cache) -> PreparedPipeline:
        prepared = self._prepared.get(shape)
        if prepared is not None and prepared.epoch == cache.epoch + cache.pod_index.version:
            return prepared
        # This comes first: the shape's affinity terms may outdate the other shapes' steps.
        cache.pod_index.footprint(shape)
        if cache is not self._cache:
            self._cache = cache
            self._pipelines = {name: Pipeline(p, cache) for name, p in self.profiles.items()}
        basis = cache.topology, cache.pod_index.shares_gpus, cache.columns.has_scoring_extras
        if basis != self._basis or len(self._unlabelled) > _MOST_PREPARED:
            self._basis, self._prepared, self._unlabelled = basis, {}, {}
        elif len(self._prepared) > _MOST_PREPARED:
            self._prepared = {}
        elif prepared is not None and not prepared.is_shared:
            prepared.refresh()
            return prepared
        twins = twins_key(shape, cache) if self._has_no_user_code else None
        prepared = self._unlabelled.get(twins)
        if prepared is not None and prepared.epoch == cache.epoch + cache.pod_index.version:
            self._prepared[shape] = prepared
            return prepared
        if shape.scheduler_name not in self._pipelines:
            profile = self.profile_for(shape)
            assert profile is not None
            self._pipelines[shape.scheduler_name] = Pipeline(profile, cache)
        pipeline = self._pipelines[shape.scheduler_name]
        limit = self._limit(pipeline, len(cache.nodes))
        prepared = self._prepared[shape] = PreparedPipeline(pipeline, cache, shape, limit)
        if twins is not None and not prepared.pod_filters:
            self._unlabelled[twins], prepared.is_shared = prepared, True
        return prepared

    def warm_up(self, shapes: Iterable[PodShape], cache: Cache) -> None:
        for shape in shapes if self.is_built_in else ():
            if shape.scheduler_name in self.profiles:
                self._compile_if_long(self.prepared_for(shape, cache))
        self._warmed = self._prepared  # A fork that freed them would have to copy their pages.

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice | Failure:
        cache, offset = nodes.cache, self.offset
        if pod.shape.required_nodes is not None and (choice := self._where_pinned(pod, cache)):
            return choice
        prepared = self.prepared_for(pod.shape, cache)
        if prepared.needs_pre_filter and (reason := prepared.pre_filter(pod)):
            return pre_filter_failure(prepared, reason)
        # A shape that has just failed mostly fails again, which is quicker seen without a search.
        if prepared.last_failure and prepared.is_tallied:
            if failure := failure_without_victims(prepared, pod):
                return failure
            prepared.last_failure = None
        if cache.nominated and self._fits_where_nominated(prepared, pod):
            row, ties, processed = cache.nominated[pod].row, 1, 0
        elif prepared.compiled is not None:
            row, ties, processed = prepared.compiled.search(prepared, pod, offset, self._draw)
        else:
            row, ties, processed = self._search(prepared, pod)
        names = cache.columns.names
        if row < 0:
            failure = failure_without_victims(prepared, pod)
            return failure or self._failure(prepared, pod, prepared.diagnosis(pod))
        self.offset = (offset + processed) % len(names)
        self._draw = self._next_draw()
        choice = Choice(names[row], ties, offset)
        if pod.shape.claims:
            choice.volumes = prepared.volumes(pod, row)
        return choice

    def examine(self, pod: Pod, nodes: NodeTable, offset: int | None) -> Examination:
        """Without an offset, every node that passes is scored."""
        cache = nodes.cache
        prepared, size = self.prepared_for(pod.shape, cache), len(nodes)
        if reason := prepared.pre_filter(pod):
            everywhere = Diagnosis.of(size, [[Rejection(reason, np.ones(size, np.bool_), False)]])
            everywhere.obstacles += prepared.diagnosis(pod).obstacles
            failure = pre_filter_failure(prepared, reason)
            return Examination(diagnosis=everywhere, examined=0, failure=failure)
        diagnosis = prepared.diagnosis(pod)
        if diagnosis.blocked.all():
            failure = self._failure(prepared, pod, diagnosis)
            return Examination(diagnosis=diagnosis, examined=size, failure=failure)
        if self._fits_where_nominated(prepared, pod):
            own = np.array([cache.nominated[pod].row])
            return Examination(diagnosis=diagnosis, examined=1, scored=own)
        rows, examined = (~diagnosis.blocked).nonzero()[0], size
        if offset is not None:
            rows, examined = self._sample(prepared, pod, offset)
        scores = {
            name: points * weight
            for name, (step, weight) in (prepared.scorers.items() if len(rows) > 1 else ())
            if (points := step.scores(pod, rows)) is not None
        }
        weights = {name: prepared.scorers[name][1] for name in scores}
        return Examination(
            diagnosis=diagnosis, examined=examined, scored=rows, scores=scores, weights=weights
        )

    def _where_pinned(self, pod: Pod, cache: Cache) -> Choice | None:
        if not self._has_no_user_code or (row := self._pinned.row_that_takes(pod, cache)) is None:
            return None
        choice = Choice(cache.columns.names[row], 1, self.offset)
        self.offset, self._draw = (self.offset + 1) % len(cache.columns.names), self._next_draw()
        return choice

    def _search(self, prepared: PreparedPipeline, pod: Pod) -> Sequence[int]:
        """The chosen row or -1, how many nodes tied, and how many the search processed."""
        self._searched_pods += 1
        self._compile_if_long(prepared)
        if prepared.compiled is not None:
            return prepared.compiled.search(prepared, pod, self.offset, self._draw)
        rows, processed = self._sample(prepared, pod, self.offset)
        if len(rows) < 2:
            return int(rows[0]) if len(rows) else -1, 1, processed
        totals = np.zeros(len(rows), np.int64)
        for step, weight in prepared.varying_scorers:
            scores = step.scores(pod, rows)
            if scores is not None:
                totals += scores if weight == 1 else scores * weight
        return *self._choose(rows, totals), processed

    def _choose(self, rows: Rows, totals: Ints) -> tuple[int, int]:
        best = rows[totals == totals.max()]
        return int(best[int(self._draw * len(best))]), len(best)

    def _compile_if_long(self, prepared: PreparedPipeline) -> None:
        pods = max(self._searched_pods, self._expected_pods)
        work = pods * (prepared.cache.topology.size + _CYCLE_IN_NODES)
        if work <= self._compile_after or prepared.named_rows is not None:
            return
        try:
            from simulation.scheduler.framework.compiled import CompiledSearch
        except ImportError:
            # Numba has no wheels for some machines. They get the same decisions, more slowly.
            self._compile_after = 2**100
        else:
            prepared.compiled = CompiledSearch(prepared)

    def _sample(self, prepared: PreparedPipeline, pod: Pod, offset: int) -> tuple[Rows, int]:
        blocked, named = prepared.blocked(pod), prepared.named_rows
        if named is None:
            return sample(blocked, offset % len(blocked), prepared.limit)
        limit = self._limit(prepared.pipeline, len(named))
        places, processed = sample(blocked[named], offset % max(len(named), 1), limit)
        return named[places], processed

    def _limit(self, pipeline: Pipeline, node_count: int) -> int:
        percentage = pipeline.profile.percentage_to_score
        if percentage is None:
            percentage = self.context.config.percentage_to_score
        return nodes_to_find(node_count, percentage) if pipeline.scorers else 1

    def _fits_where_nominated(self, prepared: PreparedPipeline, pod: Pod) -> bool:
        own = prepared.cache.nominated.get(pod)
        return own is not None and prepared.passes_on(pod, own.row)

    def _failure(self, prepared: PreparedPipeline, pod: Pod, diagnosis: Diagnosis) -> Failure:
        allowances, random = self._allowances, self._preemption_random
        return failure_after_preemption(prepared, pod, diagnosis, allowances, random)


class BinPacking(KubeScheduler):
    """The default scheduler, preferring the fullest nodes."""

    name = "bin-packing"

    def adapt(self, profile: Profile) -> Profile:
        return replace(super().adapt(profile), fit=replace(profile.fit, strategy="MostAllocated"))
