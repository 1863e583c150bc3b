"""DefaultPreemption: the node where a pod could fit at the least cost to less important pods."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from operator import attrgetter
from random import Random

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask
from simulation.scheduler.diagnosis import Diagnosis
from simulation.scheduler.failures import (
    NO_VICTIMS,
    NOT_HELPFUL,
    POLICY_NEVER,
    VICTIMS_TERMINATING,
    NoPreemption,
    Preemption,
)
from simulation.scheduler.framework.allowances import Allowances
from simulation.scheduler.framework.prepared import PodOnNode, PreparedPipeline
from simulation.scheduler.framework.victims import Candidate, VictimMemo, VictimSearch
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.columns import PODS_INDEX
from simulation.scheduler.state.node_info import NodeInfo


def awaits_victims(pod: Pod, info: NodeInfo) -> bool:
    """Whether a preempted pod of lower priority is still terminating on the node."""
    return any(other.shape.priority < pod.shape.priority for other in info.preempted)


def cannot_preempt(pod: Pod, cache: Cache) -> bool:
    """Whether no pod anywhere could be evicted for this one."""
    lowest = cache.lowest_priority
    return not pod.shape.may_preempt or lowest is None or lowest >= pod.shape.priority


def why_cannot_preempt(shape: PodShape, node_count: int, unresolvable: int) -> NoPreemption:
    counts = [(NOT_HELPFUL, unresolvable), (NO_VICTIMS, node_count - unresolvable)]
    return counts if shape.may_preempt else POLICY_NEVER


def preempt(
    prepared: PreparedPipeline,
    pod: Pod,
    diagnosis: Diagnosis,
    allowances: Allowances,
    random: Random,
) -> Preemption | NoPreemption:
    """What to evict, or why preemption does not help. `diagnosis` is the failed cycle's."""
    size, unresolvable = len(diagnosis.unresolvable), int(np.count_nonzero(diagnosis.unresolvable))
    if unresolvable == size or cannot_preempt(pod, prepared.cache):
        return why_cannot_preempt(pod.shape, size, unresolvable)
    nominated = prepared.cache.nominated.get(pod)
    if nominated and not diagnosis.unresolvable[nominated.row] and awaits_victims(pod, nominated):
        return VICTIMS_TERMINATING
    attempt = _Attempt(prepared, pod, ~diagnosis.unresolvable)
    candidates = attempt.candidates(allowances, random)
    if candidates:
        best = min(candidates, key=attrgetter("cost"))
        return Preemption(best.node, best.victims)
    tried = int(np.count_nonzero(attempt.worth_trying))
    reasons = attempt.without_victims.counts(attempt.worth_trying).items()
    return [(NOT_HELPFUL, unresolvable), (NO_VICTIMS, size - unresolvable - tried), *reasons]


class _Attempt:
    """`without_victims` is each node's diagnosis if all its lower-priority pods were gone.

    At first only their resources are taken off. If one of them also affects a pod filter, its node
    is filtered again without it, but only once the search reaches that node.
    """

    def __init__(self, prepared: PreparedPipeline, pod: Pod, resolvable: Mask) -> None:
        self._prepared = prepared
        self._pod = pod
        self._cache = cache = prepared.cache
        self._resolvable = resolvable
        evictable = cache.evictable.at(pod.shape.priority)
        self._used: Ints = cache.used_with_nominees(pod) - evictable
        self.worth_trying: Mask = resolvable & (evictable[PODS_INDEX] > 0)
        self._nodes_to_refilter: dict[int, list[PodOnNode]] = {}
        footprints = cache.pod_index.footprints
        self._concerning = prepared.concerning(footprints)
        for shape in self._concerning:
            if shape.priority < pod.shape.priority:
                for other, info in footprints[shape].placed.items():
                    self._nodes_to_refilter.setdefault(info.row, []).append((other, info))
        # If no filter looks across nodes, one pass without all these pods is exact.
        at_once: list[PodOnNode] = []
        if self._nodes_to_refilter and not prepared.reads_other_nodes:
            at_once, self._nodes_to_refilter = list(chain(*self._nodes_to_refilter.values())), {}
        with cache.pretending(at_once, placed=False):
            self.without_victims = prepared.diagnosis(pod, self._used)

    def candidates(self, allowances: Allowances, random: Random) -> list[Candidate]:
        """Search the nodes in order from a random one, as kube-scheduler does."""
        profile = self._prepared.pipeline.profile
        possible = ~self.without_victims.blocked
        if self._nodes_to_refilter:
            possible[list(self._nodes_to_refilter)] = True
        rows = (possible & self.worth_trying).nonzero()[0]
        if not len(rows):
            return []
        resolvable = self._resolvable.nonzero()[0]
        wanted = max(
            len(resolvable) * profile.min_candidates_percentage // 100, profile.min_candidates
        )
        state = random.getstate() if self._nodes_to_refilter else None
        start = int(rows.searchsorted(resolvable[int(random.random() * len(resolvable))]))
        in_order: list[int] = rows.tolist()
        allowances.read()
        found = self._enough(in_order[start:] + in_order[:start], max(wanted, 1), allowances)
        if state and not found:
            # How often a pod is retried in vain must not change other pods' draws.
            random.setstate(state)
        return found

    def _enough(self, rows: list[int], wanted: int, allowances: Allowances) -> list[Candidate]:
        """The first `wanted` candidates. If all break a budget, the next that does not, if any."""
        remaining = iter(rows)
        found = list(islice(self._search(remaining, allowances), wanted))
        if not allowances.allowed:
            return found  # There are no budgets.
        within_budgets = [each for each in found if not each.cost[0]]
        if within_budgets or len(found) < wanted:
            return within_budgets or found
        hopeful = self._could_keep_budgets(allowances).tolist()
        further = self._search((row for row in remaining if hopeful[row]), allowances)
        return next(([each] for each in further if not each.cost[0]), found)

    def _could_keep_budgets(self, allowances: Allowances) -> Mask:
        """The nodes that have room enough once all pods are gone that no spent budget covers."""
        cache, fit = self._cache, self._prepared.fit
        used = cache.used_with_nominees(self._pod).copy()
        footprints = cache.pod_index.footprints
        for shape in filterfalse(allowances.spared.__getitem__, footprints):
            footprint = footprints[shape]
            if shape.priority < self._pod.shape.priority and footprint.placed:
                pods = np.bincount([info.row for info in footprint.placed.values()])
                for index, amount in footprint.deltas:
                    used[index, : len(pods)] -= pods * amount
        short = fit.short(used) if fit else None
        return np.ones(cache.topology.size, np.bool_) if short is None else ~short

    def _search(self, rows: Iterable[int], allowances: Allowances) -> Iterator[Candidate]:
        prepared = self._prepared
        victims = VictimSearch(prepared, self._pod, allowances, self._concerning)
        memo = VictimMemo((prepared.key(self._pod), allowances.version))
        # Some filters also read the volumes, which a node's version does not cover.
        has_volumes = prepared.shape.claims or prepared.shape.disks
        if not (prepared.reads_other_nodes or has_volumes or self._pod in self._cache.nominated):
            if prepared.victim_memo is None or prepared.victim_memo.signature != memo.signature:
                prepared.victim_memo = memo
            memo = prepared.victim_memo
        known, infos = memo.candidates, self._cache.columns.infos
        for row in rows:
            info = infos[row]
            candidate = known.get(info)
            if candidate is None or candidate.version != info.version:
                if row in self._nodes_to_refilter and not self._refilter(info):
                    continue
                if (candidate := victims.on(info)) is None:
                    continue
                known[info] = candidate
            yield candidate

    def _refilter(self, info: NodeInfo) -> bool:
        placements = self._nodes_to_refilter[info.row]
        with self._cache.pretending(placements, placed=False):
            diagnosis = self._prepared.diagnosis(self._pod, self._used, only=info)
        self.without_victims.replace_nodes(diagnosis, self._prepared.mask_of(placements))
        return not diagnosis.blocked[info.row]
