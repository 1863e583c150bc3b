"""kube-scheduler's queue: by priority, with backoff, and nobody held up by a pod that fails.

Upstream, each pod that leaves has every waiting pod tried again. Here pods wait in groups, and
a group is tried only if the node that was left could now take one of its pods.
"""

from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush
from operator import itemgetter
from typing import Any

from simulation.model.pods import Pod
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.model.times import SECOND_MS
from simulation.scheduler.queue.base import Entry, Item, Queue
from simulation.scheduler.queue.groups import Group, Needs
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.waits import Wait

# With more freed nodes than this, it is quicker to try every group once.
_MOST_OPENINGS = 8
# A try that cannot succeed only brings a message up to date. Small runs get them all, and
# large ones get one for every so many exits.
_MOST_REFRESHES = 256
_EXITS_PER_REFRESH = 16

# When a pod's backoff ends, or _NOW if it has, and then its place in line.
Turn = tuple[int, Item]
_NOW = -1


class DefaultQueue(Queue):
    def __init__(
        self,
        order: Callable[[Pod], Any],
        config: SchedulerConfig,
        cache: Cache,
        *,
        by_arrival: bool,
    ) -> None:
        """`by_arrival` says that `order` is the same for all pods of one priority."""
        super().__init__(order, config)
        self._cache = cache
        self._by_arrival = by_arrival
        # Those that have gone longest without a try come first.
        self._groups: dict[Hashable, Group] = {}
        self._needs = Needs(cache)
        self._watchers: dict[Group, None] = {}
        self._sociable: dict[Group, None] = {}
        self._backing_off: list[Turn] = []
        self._openings: dict[NodeInfo, None] = {}
        self._changed_shapes: dict[PodShape, None] = {}
        self._concerns: list[Callable[[Pod], bool] | None] = []
        self._round = 0
        self._refresh_credit = _MOST_REFRESHES * _EXITS_PER_REFRESH
        self._refreshed_round = 0
        self._is_refresh = False
        self._window_ms = 0

    def pop(self, now_ms: int) -> Entry | None:
        if self._delayed:
            self._end_delays(now_ms)
        if self.listening or self._backing_off:
            return self._pop_among_waiting(now_ms)
        while self._ready:
            entry = heappop(self._ready)[2]
            if entry.live:
                return entry
        return None

    def remove(self, pod: Pod) -> None:
        if item := self.items.pop(pod, None):
            item[2].live = False
            if item[2].group is not None:
                self._leave(item)

    def refuse(self, entry: Entry, key: Hashable, wait: Wait, now_ms: int) -> int:
        item, nominee = self.items[entry.pod], entry.pod in self._cache.nominated
        if not self._is_refresh:
            entry.failures += 1
            backoff_ms = self._config.initial_backoff_ms << min(entry.failures - 1, 40)
            entry.backoff_ms = _window(now_ms + min(backoff_ms, self._config.max_backoff_ms))
        group = self._groups.pop((key, nominee), None)
        if group is None:
            group = Group((key, nominee), next(self.labels), wait, entry.pod.shape.priority)
        self._groups[group.key] = group
        if group.slot < 0 or group.wait is not wait:
            self._expect(group, wait)
        if entry.group is not group:
            if entry.group is not None:
                self._leave(item)
            entry.group = group
            group.size += 1
        if group.scout is item:
            group.scout, group.awake = None, False
        heappush(group.members, item)
        if item[1] < group.first:
            self._needs.set_first(group, item[1])
        group.failed_round = self._round
        self.listening = True
        # Each nominee has a message of its own.
        return next(self.labels) if nominee else group.label

    def freed(self, info: NodeInfo, shape: PodShape) -> None:
        self._openings[info] = None
        self._round += 1
        if self._refresh_credit < _MOST_REFRESHES * _EXITS_PER_REFRESH:
            self._refresh_credit += 1
        if self._watchers:
            self._changed_shapes[shape] = None

    def moved(self, info: NodeInfo, shape: PodShape) -> None:
        if self._sociable:
            self._openings[info] = None
            self._round += 1
        if self._watchers:
            self._changed_shapes[shape] = None

    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        if None not in self._concerns[-1:]:
            self._concerns.append(concerned)

    def _pop_among_waiting(self, now_ms: int) -> Entry | None:
        """A pod that is backing off is tried when there is no other, as since Kubernetes 1.33."""
        self._window_ms, self._is_refresh = _window(now_ms), False
        if self._concerns or self._changed_shapes or len(self._openings) > _MOST_OPENINGS:
            self._wake_groups()
        ready, backing_off = self._ready, self._backing_off
        while backing_off and (
            backing_off[0][0] < self._window_ms or not backing_off[0][1][2].live
        ):
            heappush(ready, heappop(backing_off)[1])
        while ready and not ready[0][2].live:
            heappop(ready)
        in_line = (_NOW, ready[0]) if ready else backing_off[0] if backing_off else None
        if self._openings and (opened := self._best_for_openings()):
            turn, group = opened
            if in_line is None or turn < in_line:
                return self._scout(group)[2]
        if in_line is not None:
            return (heappop(ready) if ready else heappop(backing_off)[1])[2]
        return self._refresh() if self._refreshed_round != self._round else None

    def _best_for_openings(self) -> tuple[Turn, Group] | None:
        best = None
        for info in tuple(self._openings):
            offers = [self._best_of(groups, info.row) for groups in self._needs.met_by(info)]
            found = min(filter(None, offers), key=itemgetter(0), default=None)
            if found is None:
                del self._openings[info]
            elif best is None or found[0] < best[0]:
                best = found
        return best

    def _best_of(self, groups: Iterator[Group], row: int) -> tuple[Turn, Group] | None:
        """`groups` are of one priority, in order of `first`."""
        best, unbeaten_after = None, None
        for group in groups:
            if unbeaten_after is not None and group.first > unbeaten_after:
                break
            if group.awake or group.failed_round == self._round:
                continue
            if group.wait.ruled_out is not None and group.wait.ruled_out[row]:
                continue
            head = group.head()
            backs_off = head[2].backoff_ms >= self._window_ms
            turn = (head[2].backoff_ms if backs_off else _NOW, head)
            if best is None or turn < best[0]:
                best = turn, group
                if self._by_arrival and not backs_off:
                    unbeaten_after = head[1]
        return best

    def _refresh(self) -> Entry | None:
        if self._refresh_credit >= _EXITS_PER_REFRESH:
            for group in self._groups.values():
                if group.failed_round == self._round:
                    break
                if not group.nominees:
                    self._refresh_credit -= _EXITS_PER_REFRESH
                    self._is_refresh = True
                    return self._scout(group)[2]
        self._refreshed_round = self._round
        return None

    def _wake_groups(self) -> None:
        concerns, shapes = self._concerns, self._changed_shapes
        if None in concerns:
            woken = list(self._groups.values())
            self._openings.clear()
        else:
            woken = [group for group in self._watchers if any(map(group.watches, shapes))]
            for group in self._groups.values() if concerns else ():
                pod = (group.scout or group.head())[2].pod
                if any(concerned(pod) for concerned in concerns if concerned):
                    woken.append(group)
        self._concerns, self._changed_shapes = [], {}
        for group in dict.fromkeys(woken):
            if group.nominees:
                # Each may now fit on its own node, whatever becomes of the others.
                for _, _, entry in sorted(group.members):
                    if entry.live:
                        self.retry(entry.pod)
            else:
                self._wake(group)
        if len(self._openings) > _MOST_OPENINGS:
            self._openings.clear()
            for group in self._groups.values():
                self._wake(group)

    def _wake(self, group: Group) -> None:
        if not group.awake:
            group.awake = True
            self._make_ready(self._scout(group))

    def _scout(self, group: Group) -> Item:
        group.head()
        group.scout = heappop(group.members)
        if self._by_arrival:
            self._needs.set_first(group, group.scout[1])
        return group.scout

    def _make_ready(self, item: Item) -> None:
        # If its backoff is over, the next `pop` moves it on.
        heappush(self._backing_off, (item[2].backoff_ms, item))

    def _expect(self, group: Group, wait: Wait) -> None:
        if group.slot >= 0:
            self._needs.remove(group)
        group.expect(wait)
        self._needs.put(group)
        for listed, belongs in ((self._watchers, wait.watches), (self._sociable, wait.on_arrivals)):
            if belongs:
                listed[group] = None
            else:
                listed.pop(group, None)

    def _leave(self, item: Item) -> None:
        group: Group = item[2].group
        item[2].group = None
        group.size -= 1
        if not group.size:
            del self._groups[group.key]
            self._needs.remove(group)
            self._watchers.pop(group, None)
            self._sociable.pop(group, None)
            if not self._groups:
                self.listening = False
                self._openings.clear()
                self._concerns, self._changed_shapes = [], {}
        elif group.scout is item:
            group.scout = None
            if group.awake:
                self._make_ready(self._scout(group))


def _window(at_ms: int) -> int:
    """Backoffs are compared, and end, by whole seconds."""
    return at_ms - at_ms % SECOND_MS
