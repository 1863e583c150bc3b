"""Groups of pending pods, and the search for the groups that now fit on one node."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import heappop
from itertools import count
from operator import attrgetter, le

import numpy as np

from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints
from simulation.scheduler.failures import RequeueHint
from simulation.scheduler.queue.base import Item
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.pod_index import tokens_of
from simulation.scheduler.state.tokens import Token, TokenIndex

_UNLIMITED = 2**62
# A pseudo resource index, for the most GPU that one pod could take on a node.
_LARGEST_FREE_GPU = -1
_FEW = 32


class Group:
    """Pods that pass and fail on the same nodes, so that one can be tried for all.

    While it is `awake`, one member is in the active queue as its `representative`. If that pod is
    placed, the next takes over. `size` includes the representative. `nominees` says whether its
    pods are nominated to a node. `first_arrival` is a lower bound on their order of arrival.
    """

    def __init__(
        self, key: tuple[Hashable, bool], message_id: int, hint: RequeueHint, priority: int
    ) -> None:
        self.key = key
        self.message_id = message_id
        self.hint = hint
        self.nominees = key[1]
        self._priority = priority
        self.members: list[Item] = []
        self.size = 0
        self.representative: Item | None = None
        self.awake = False
        self.failed_round = -1
        self.slot = -1
        self.column: list[int] = []
        self.first_arrival = _UNLIMITED
        self.watched: dict[PodShape, bool] = {}

    @property
    def rank(self) -> tuple[int, bool]:
        # A nominated pod has preempted already, so only resources that are free can help it.
        return self._priority, self.hint.preempts and not self.nominees

    def head(self) -> Item:
        while not self.members[0][2].queued:
            heappop(self.members)
        return self.members[0]

    def watches(self, shape: PodShape) -> bool:
        if shape not in self.watched:
            self.watched[shape] = bool(self.hint.watches and self.hint.watches(shape))
        return self.watched[shape]


class Watchers(dict[Group, tuple[int, Sequence[Token]]]):
    """The groups that watch other pods, each with its turn and the anchors it is filed under."""

    def __init__(self) -> None:
        self._index = TokenIndex[Group]()
        self._turns = count()

    def put(self, group: Group) -> None:
        """By its hint as it is now. One that watched before keeps its turn."""
        turn = self[group][0] if group in self else next(self._turns)
        self.remove(group)
        if group.hint.watches:
            self[group] = turn, group.hint.anchors
            self._index.add(group, group.hint.anchors)

    def remove(self, group: Group) -> None:
        if group in self:
            self._index.discard(group, self.pop(group)[1])

    def of(self, shapes: Iterable[PodShape]) -> list[Group]:
        """Those that watch any of these shapes, in turn."""
        found = {
            group
            for shape in shapes
            for group in self._index.find(tokens_of(shape))
            if group.watches(shape)
        }
        return sorted(found, key=self.__getitem__)


class _PriorityBucket:
    """Groups of one priority. `needs` has a row per resource, and a column per group.

    `rows` gives each resource's row, and `least` a lower bound on any group's need of it.
    """

    def __init__(self) -> None:
        self.groups: list[Group] = []
        self.rows: dict[int, int] = {}
        self.least: list[int] = []
        self.needs: Ints = np.zeros((0, 4), np.int64)
        self.arrivals: Ints = np.zeros(4, np.int64)

    def put(self, group: Group) -> None:
        need = dict(group.hint.need)
        if group.hint.gpu_milli:
            need[_LARGEST_FREE_GPU] = group.hint.gpu_milli
        for index, amount in need.items():
            if index not in self.rows:
                self.rows[index] = len(self.rows)
                self.least.append(0 if self.groups else amount)
                self.needs = np.concatenate((self.needs, [np.zeros_like(self.arrivals)]))
        slot = group.slot = len(self.groups)
        if slot == len(self.arrivals):
            self.needs = np.pad(self.needs, ((0, 0), (0, slot)))
            self.arrivals = np.pad(self.arrivals, (0, slot))
        self.groups.append(group)
        self.needs[:, slot] = group.column = [need.get(index, 0) for index in self.rows]
        self.least = list(map(min, self.least, group.column))
        self.arrivals[slot] = group.first_arrival

    def remove(self, group: Group) -> None:
        last = self.groups.pop()
        if last is not group:
            self.needs[:, group.slot] = self.needs[:, last.slot]
            self.arrivals[group.slot] = last.first_arrival
            self.groups[group.slot], last.slot = last, group.slot
        group.slot = -1

    def within(self, offer: list[int]) -> Iterator[Group]:
        """The groups that need no more than is offered, oldest first."""
        if len(self.groups) <= _FEW:
            in_order = sorted(self.groups, key=attrgetter("first_arrival"))
            return (group for group in in_order if all(map(le, group.column, offer)))
        return self._many_within(offer)

    def _many_within(self, offer: list[int]) -> Iterator[Group]:
        fits = np.ones(len(self.groups), np.bool_)
        for need, amount in zip(self.needs[:, : len(fits)], offer, strict=True):
            fits &= need <= amount
        slots = fits.nonzero()[0]
        arrivals = self.arrivals[slots]
        if len(slots) > _FEW:
            # The search nearly always ends among the earliest few.
            early = arrivals.argpartition(_FEW)[:_FEW]
            yield from map(
                self.groups.__getitem__, slots[early[arrivals[early].argsort()]].tolist()
            )
        yield from map(self.groups.__getitem__, slots[arrivals.argsort()].tolist())


class GroupsByNeed:
    """The waiting groups, arranged so that a node is compared with thousands at once."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._buckets: dict[tuple[int, bool], _PriorityBucket] = {}

    def put(self, group: Group) -> None:
        if group.rank not in self._buckets:
            self._buckets[group.rank] = _PriorityBucket()
        self._buckets[group.rank].put(group)

    def remove(self, group: Group) -> None:
        bucket = self._buckets[group.rank]
        bucket.remove(group)
        if not bucket.groups:
            del self._buckets[group.rank]

    def set_first_arrival(self, group: Group, arrival: int) -> None:
        group.first_arrival = self._buckets[group.rank].arrivals[group.slot] = arrival

    def fitting_on(self, info: NodeInfo) -> Iterator[Iterator[Group]]:
        """For each priority, the groups whose requests fit on the node."""
        cache, columns, row = self._cache, self._cache.columns, info.row
        allocatable, used, lowest = columns.allocatable_cells, columns.cells, cache.lowest_priority
        for (priority, preempts), bucket in self._buckets.items():
            reserved = cache.reserved.cells_at(priority) if info.nominees else None
            may_evict = preempts and lowest is not None and lowest < priority
            evictable = cache.evictable.cells_at(priority) if may_evict else None
            offer = []
            for index, least in zip(bucket.rows, bucket.least, strict=True):
                if index == _LARGEST_FREE_GPU:
                    free = _UNLIMITED if evictable else int(columns.gpu_largest_free_milli[row])
                else:
                    free = allocatable[index][row] - used[index][row]
                    free -= reserved[index][row] if reserved else 0
                    free += evictable[index][row] if evictable else 0
                if free < least and least:
                    break
                # Needing none of a resource is fine even where it is overcommitted.
                offer.append(max(free, 0))
            else:
                yield bucket.within(offer)
