"""Which pods must leave one node so that a pod of higher priority fits there."""

from bisect import bisect_left
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.framework.allowances import Allowances
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.state.columns import Deltas
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.pod_index import BITS_PER_RESOURCE
from simulation.scheduler.state.victim_order import VictimOrder

# Makes every priority positive, so that each further victim adds to their sum.
_PRIORITY_SHIFT = 2**31
_GUARD = 1 << (BITS_PER_RESOURCE - 1)


@dataclass(slots=True)
class Candidate:
    """A node and its victims. The one with the lowest `cost` is chosen.

    In order, `cost` has: budgets broken, the highest priority among the victims, the sum of their
    priorities, their number, and the negated start time of the most important one.
    """

    cost: tuple[int, ...]
    node: NodeInfo
    victims: list[Pod]
    version: int


@dataclass(slots=True)
class VictimMemo:
    """Cached candidates. Each is valid while its node's version and `signature` are unchanged."""

    signature: Hashable
    candidates: dict[NodeInfo, Candidate] = field(default_factory=dict)


@lru_cache(maxsize=1024)
def _packed(need: Deltas, resources: int) -> tuple[int, int]:
    """The guard bits of the resources that a pod needs, and all guard bits less its amounts."""
    all_guards = sum(_GUARD << index * BITS_PER_RESOURCE for index in range(resources))
    amounts = sum(amount << index * BITS_PER_RESOURCE for index, amount in need)
    return sum(_GUARD << index * BITS_PER_RESOURCE for index, _ in need), all_guards - amounts


class VictimSearch:
    """Finds the victims on node after node, for one preemption attempt.

    `concerning` are the shapes whose pods the pipeline's pod filters read.
    """

    def __init__(
        self,
        prepared: PreparedPipeline,
        pod: Pod,
        allowances: Allowances,
        concerning: Collection[PodShape],
    ) -> None:
        self._prepared = prepared
        self._pod = pod
        self._concerning = concerning
        self._first_lower_key = (1 - pod.shape.priority,)
        self._allowances = allowances
        free = prepared.cache.columns.allocatable - prepared.cache.used_with_nominees(pod)
        need = prepared.fit.need if prepared.fit else ()
        self._free = [(free[index].data, index * BITS_PER_RESOURCE) for index, _ in need]
        self._guards, self._less_the_pod = _packed(need, len(free))

    def on(self, info: NodeInfo) -> Candidate | None:
        """Call only if the pod would fit once all the lower-priority pods had gone.

        As upstream, those pods are put back one by one, the most important first. Each one that
        does not fit beside the incoming pod is a victim.
        """
        victim_order = VictimOrder.of(info)
        keys, sizes = victim_order.keys, victim_order.sizes
        # `spare` packs every resource's free amount into one integer, each under a guard bit. One
        # subtraction takes off a pod, and a resource that runs out loses its guard bit.
        spare, guards = self._less_the_pod, self._guards
        for free, shift in self._free:
            spare += free[info.row] << shift
        first = len(sizes)
        if self._allowances.allowed or self._prepared.pod_filters:
            first = bisect_left(keys, self._first_lower_key)
            spare += sum(sizes[first:])
        # If only resources matter, start at the first pod that cannot stay.
        while spare & guards != guards:
            first -= 1
            spare += sizes[first]
        places: Sequence[int] = range(first, len(sizes))
        protected: Collection[Pod] = ()
        if self._allowances.allowed:
            protected = self._allowances.protected([key[3] for key in keys[first:]])
            if 0 < len(protected) < len(places):
                places = sorted(places, key=lambda place: keys[place][3] not in protected)
        # The pods that a pod filter reads are really taken off the node, to run the filters again.
        in_filters: dict[int, Pod] = {}
        if self._prepared.pod_filters:
            concerning = self._concerning
            in_filters = {at: keys[at][3] for at in places if keys[at][3].shape in concerning}
            for pod in in_filters.values():
                self._prepared.cache.pretend_removed(pod, info)
        evicted = []
        for place in places:
            left = spare - sizes[place]
            fits = left & guards == guards
            if fits and (place not in in_filters or self._may_stay(in_filters[place], info)):
                spare = left
            else:
                evicted.append(place)
        victims, broken, total = [], 0, 0
        for place in evicted:
            negated_priority, _, _, pod = keys[place]
            victims.append(pod)
            broken += pod in protected
            total += _PRIORITY_SHIFT - negated_priority
            if place in in_filters:
                self._prepared.cache.pretend_added(pod, info)
        if not victims:
            return None
        top = keys[min(evicted)]
        return Candidate(
            (broken, -top[0], total, len(victims), -top[1]), info, victims, info.version
        )

    def _may_stay(self, other: Pod, info: NodeInfo) -> bool:
        self._prepared.cache.pretend_added(other, info)
        if self._prepared.pod_filters_pass(self._pod, info):
            return True
        self._prepared.cache.pretend_removed(other, info)
        return False
