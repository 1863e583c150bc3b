"""Pods that wait together, and the search for the groups that one node now has room for."""

from collections.abc import Hashable, Iterator
from heapq import heappop

import numpy as np

from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints
from simulation.scheduler.queue.base import Item
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.columns import PODS_INDEX
from simulation.scheduler.waits import Wait

_UNLIMITED = 2**62


class Group:
    """Pods that pass and fail on the same nodes, so that one can be tried for all.

    While it is awake, its `scout` is in line, and on leaving is followed by the next.
    `size` counts the scout too. The key's second part says whether its pods are nominated.
    """

    def __init__(self, key: tuple[Hashable, bool], label: int, wait: Wait, priority: int) -> None:
        self.key = key
        self.label = label
        self.wait = wait
        self.nominees = key[1]
        self._priority = priority
        self.members: list[Item] = []
        self.size = 0
        self.scout: Item | None = None
        self.awake = False
        self.failed_round = -1
        self.slot = -1
        self._watched: dict[PodShape, bool] = {}

    @property
    def rank(self) -> tuple[int, bool]:
        # A nominee has preempted already, so only room that is really free can help it.
        return self._priority, self.wait.preempts and not self.nominees

    def head(self) -> Item:
        while not self.members[0][2].live:
            heappop(self.members)
        return self.members[0]

    def expect(self, wait: Wait) -> None:
        if wait is not self.wait:
            self.wait, self._watched = wait, {}

    def watches(self, shape: PodShape) -> bool:
        if shape not in self._watched:
            self._watched[shape] = bool(self.wait.watches and self.wait.watches(shape))
        return self._watched[shape]


class _Shelf:
    """Groups of one rank, with a column of `needs` for each: GPU thousandths, then resources."""

    def __init__(self) -> None:
        self.groups: list[Group] = []
        self.needs: Ints = np.zeros((1, 4), np.int64)

    def put(self, group: Group) -> None:
        if group.slot < 0:
            group.slot = len(self.groups)
            self.groups.append(group)
        height, width = self.needs.shape
        taller = max((index + 2 - height for index, _ in group.wait.need), default=0)
        if taller > 0 or group.slot == width:
            self.needs = np.pad(
                self.needs, ((0, max(taller, 0)), (0, width * (group.slot == width)))
            )
        self.needs[:, group.slot] = 0
        self.needs[0, group.slot] = group.wait.gpu_milli
        for index, amount in group.wait.need:
            self.needs[index + 1, group.slot] = amount

    def remove(self, group: Group) -> None:
        last = self.groups.pop()
        if last is not group:
            self.needs[:, group.slot] = self.needs[:, last.slot]
            self.groups[group.slot], last.slot = last, group.slot
        group.slot = -1


class Needs:
    """Every group's needs, arranged so that a node is compared with thousands at once."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._shelves: dict[tuple[int, bool], _Shelf] = {}

    def put(self, group: Group) -> None:
        self._shelves.setdefault(group.rank, _Shelf()).put(group)

    def remove(self, group: Group) -> None:
        shelf = self._shelves[group.rank]
        shelf.remove(group)
        if not shelf.groups:
            del self._shelves[group.rank]

    def met_by(self, row: int) -> Iterator[Group]:
        cache, columns = self._cache, self._cache.columns
        free = columns.allocatable[:, row] - columns.used[:, row]
        has_nominees = bool(columns.infos[row].nominees)
        for (priority, preempts), shelf in self._shelves.items():
            room, gpu_room_milli = free, columns.gpu_room_milli[row]
            if has_nominees:
                room = room - cache.reserved.at(priority)[:, row]
            if preempts and cache.lowest_priority is not None and cache.lowest_priority < priority:
                evictable = cache.evictable.at(priority)[:, row]
                room = room + evictable
                gpu_room_milli = _UNLIMITED if evictable[PODS_INDEX] else gpu_room_milli
            needs = shelf.needs[:, : len(shelf.groups)]
            # Needing none of a resource is fine even where it is overcommitted.
            offer = np.maximum([gpu_room_milli, *room[: len(needs) - 1].tolist()], 0)
            for slot in np.flatnonzero((needs <= offer[:, None]).all(axis=0)).tolist():
                group = shelf.groups[slot]
                if group.wait.ruled_out is None or group.awake or not group.wait.ruled_out[row]:
                    yield group
