"""DefaultPreemption: the node where a pod could fit at the least cost to less important pods."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter
from random import Random

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask
from simulation.scheduler.framework.plan import Placement, Plan
from simulation.scheduler.framework.victims import Allowances, Candidate, VictimMemo, VictimSearch
from simulation.scheduler.interfaces import Budgets
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.columns import PODS_INDEX
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.verdicts import Verdict, summary
from simulation.scheduler.waits import Preemption

NEVER = "not eligible due to preemptionPolicy=Never."
STILL_LEAVING = "not eligible due to a terminating pod on the nominated node."
NOT_HELPFUL = "Preemption is not helpful for scheduling"
NO_VICTIMS = "No preemption victims found for incoming pod"


def awaits_victims(pod: Pod, info: NodeInfo) -> bool:
    """Whether a less important pod on the node has been preempted and has yet to leave."""
    return any(other.shape.priority < pod.shape.priority for other in info.preempted)


def is_futile(pod: Pod, cache: Cache) -> bool:
    """Whether no pod anywhere could be evicted for this one."""
    lowest = cache.lowest_priority
    return not pod.shape.may_preempt or lowest is None or lowest >= pod.shape.priority


def why_futile(shape: PodShape, node_count: int, hopeless: int) -> str:
    if not shape.may_preempt:
        return NEVER
    return summary(node_count, [(NOT_HELPFUL, hopeless), (NO_VICTIMS, node_count - hopeless)])


def preempt(
    plan: Plan, pod: Pod, verdict: Verdict, budgets: Budgets, random: Random
) -> Preemption | str:
    """What to evict, or why nothing is. `verdict` is why no node takes the pod as things are."""
    size, hopeless = len(verdict.hopeless), int(np.count_nonzero(verdict.hopeless))
    if hopeless == size or is_futile(pod, plan.cache):
        return why_futile(pod.shape, size, hopeless)
    own = plan.cache.nominated.get(pod)
    if own and not verdict.hopeless[own.row] and awaits_victims(pod, own):
        return STILL_LEAVING
    attempt = _Attempt(plan, pod, ~verdict.hopeless)
    candidates = attempt.candidates(budgets, random)
    if candidates:
        best = min(candidates, key=attrgetter("cost"))
        return Preemption(best.node, best.victims)
    tried = int(np.count_nonzero(attempt.worth_trying))
    reasons = attempt.emptied.counts(attempt.worth_trying).items()
    return summary(size, [(NOT_HELPFUL, hopeless), (NO_VICTIMS, size - hopeless - tried), *reasons])


def _enough(candidates: Iterable[Candidate], wanted: int) -> list[Candidate]:
    """Those that break no budget, if there are any by the time that enough have been seen."""
    harmless: list[Candidate] = []
    harmful: list[Candidate] = []
    for candidate in candidates:
        if not candidate.cost[0]:
            harmless.append(candidate)
        elif len(harmful) < wanted:
            harmful.append(candidate)
        if harmless and len(harmless) + len(harmful) >= wanted:
            break
    return harmless or harmful


class _Attempt:
    """`emptied` is each node's verdict with its less important pods gone.

    It starts with only their resources gone. Where one of them concerns a live filter, the
    node is `tangled`, and is put right if the search gets that far.
    """

    def __init__(self, plan: Plan, pod: Pod, hopeful: Mask) -> None:
        self._plan = plan
        self._pod = pod
        self._cache = cache = plan.cache
        self._hopeful = hopeful
        evictable = cache.evictable.at(pod.shape.priority)
        self._used: Ints = cache.used_before(pod) - evictable
        self.worth_trying: Mask = hopeful & (evictable[PODS_INDEX] > 0)
        self._tangled: dict[int, list[Placement]] = {}
        for shape, footprint in cache.census.footprints.items() if plan.live else ():
            if footprint.holders and shape.priority < pod.shape.priority and plan.concerns(shape):
                for other, info in footprint.holders.items():
                    self._tangled.setdefault(info.row, []).append((other, info))
        # Where no node's answer depends on another's pods, one question settles them all.
        at_once: list[Placement] = []
        if self._tangled and not plan.is_wide:
            at_once, self._tangled = list(chain(*self._tangled.values())), {}
        with cache.supposing(at_once, placed=False):
            self.emptied = plan.verdict(pod, self._used)

    def candidates(self, budgets: Budgets, random: Random) -> list[Candidate]:
        """From a random node on, until there are enough and one of them breaks no budget."""
        plan, profile = self._plan, self._plan.pipeline.profile
        possible = ~self.emptied.blocked
        if self._tangled:
            possible[list(self._tangled)] = True
        rows = (possible & self.worth_trying).nonzero()[0]
        if not len(rows):
            return []
        hopeful = self._hopeful.nonzero()[0]
        wanted = max(
            len(hopeful) * profile.min_candidates_percentage // 100, profile.min_candidates
        )
        state = random.getstate() if self._tangled else None
        start = int(rows.searchsorted(hopeful[int(random.random() * len(hopeful))]))
        in_order: list[int] = rows.tolist()
        allowances = tuple(budgets())
        search = self._search(plan, in_order[start:] + in_order[:start], allowances)
        found = _enough(search, wanted) if allowances else list(islice(search, max(wanted, 1)))
        if state and not found:
            # How often a hopeless pod is tried must not alter what happens to the others.
            random.setstate(state)
        return found

    def _search(
        self, plan: Plan, rows: Iterable[int], allowances: Allowances
    ) -> Iterator[Candidate]:
        victims = VictimSearch(plan, self._pod, allowances)
        memo = VictimMemo((plan.key(self._pod), allowances))
        # Some filters also read the volumes, which a node's version does not cover.
        has_volumes = plan.shape.claims or plan.shape.disks
        if not (plan.is_wide or has_volumes or self._pod in self._cache.nominated):
            if plan.victim_memo is None or plan.victim_memo.signature != memo.signature:
                plan.victim_memo = memo
            memo = plan.victim_memo
        known, infos = memo.candidates, self._cache.columns.infos
        for row in rows:
            info = infos[row]
            candidate = known.get(info)
            if candidate is None or candidate.version != info.version:
                if row in self._tangled and not self._untangle(info):
                    continue
                if (candidate := victims.on(info)) is None:
                    continue
                known[info] = candidate
            yield candidate

    def _untangle(self, info: NodeInfo) -> bool:
        placements = self._tangled[info.row]
        with self._cache.supposing(placements, placed=False):
            verdict = self._plan.verdict(self._pod, self._used, only=info)
        self.emptied.overrule(verdict, self._plan.mask_of(placements))
        return not verdict.blocked[info.row]
