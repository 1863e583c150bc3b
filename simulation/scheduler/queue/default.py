"""kube-scheduler's queue: by priority, with backoff, and a pod that fails blocks no other.

kube-scheduler retries every waiting pod whenever a pod leaves. Here pods wait in groups, and a
group is retried only if the node that the pod left could now take one of its members.
"""

from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush
from math import inf
from operator import itemgetter
from typing import Any

from simulation.model.pods import Pod
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.model.times import SECOND_MS
from simulation.scheduler.failures import RequeueHint
from simulation.scheduler.queue.base import Entry, Item, Queue
from simulation.scheduler.queue.groups import Group, GroupsByNeed, Watchers
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.node_info import NodeInfo

# With more changed nodes than this, it is quicker to try every group once.
_MOST_NODES = 8
# A refresh is a retry that cannot succeed, made only to update a group's message. After a burst of
# this many, one more is allowed for every _EXITS_PER_REFRESH pods that leave.
_MOST_REFRESHES = 256
_EXITS_PER_REFRESH = 16

# When a pod's backoff ends, or _NOW if it has ended, and then its place in the order.
QueuePosition = tuple[int, Item]
Offer = tuple[QueuePosition, Group]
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
        # The groups that were tried longest ago come first.
        self._groups: dict[Hashable, Group] = {}
        self._needs = GroupsByNeed(cache)
        self._watchers = Watchers()
        self._on_pod_add: dict[Group, None] = {}
        self._backing_off: list[QueuePosition] = []
        self._changed_nodes: dict[NodeInfo, None] = {}
        # For each of those, the groups that it could help, the best last, while pods only fail.
        self._offers: dict[NodeInfo, list[Offer]] = {}
        self._offers_state: tuple[int, ...] = ()
        self._changed_shapes: dict[PodShape, None] = {}
        self._wake_tests: list[Callable[[Pod], bool] | None] = []
        self._round = 0
        self._refresh_credit = _MOST_REFRESHES * _EXITS_PER_REFRESH
        self._refreshed_round = 0
        self._is_refresh = False
        self._window_ms = 0

    def pop(self, now_ms: int) -> Entry | None:
        if self._delayed:
            self._end_delays(now_ms)
        if self.has_waiting_pods or self._backing_off:
            return self._pop_among_waiting(now_ms)
        while self._ready:
            entry = heappop(self._ready)[2]
            if entry.queued:
                return entry
        return None

    def remove(self, pod: Pod) -> None:
        if item := self.items.pop(pod, None):
            item[2].queued = False
            if item[2].group is not None:
                self._leave(item)

    def requeue(self, entry: Entry, key: Hashable, hint: RequeueHint, now_ms: int) -> int:
        item, nominee = self.items[entry.pod], entry.pod in self._cache.nominated
        if not self._is_refresh:
            entry.failures += 1
            backoff_ms = self._config.initial_backoff_ms << min(entry.failures - 1, 40)
            entry.backoff_ms = _window(now_ms + min(backoff_ms, self._config.max_backoff_ms))
        group = self._groups.pop((key, nominee), None)
        if group is None:
            group = Group((key, nominee), next(self.message_ids), hint, entry.pod.shape.priority)
        self._groups[group.key] = group
        if group.slot < 0 or group.hint is not hint:
            self._set_hint(group, hint)
        if entry.group is not group:
            if entry.group is not None:
                self._leave(item)
            entry.group = group
            group.size += 1
        if group.representative is item:
            group.representative, group.awake = None, False
        heappush(group.members, item)
        if item[1] < group.first_arrival:
            self._needs.set_first_arrival(group, item[1])
        group.failed_round = self._round
        self.has_waiting_pods = True
        # Each nominated pod has a message of its own.
        return next(self.message_ids) if nominee else group.message_id

    def pod_left(self, info: NodeInfo, shape: PodShape) -> None:
        self._changed_nodes[info] = None
        self._round += 1
        if self._refresh_credit < _MOST_REFRESHES * _EXITS_PER_REFRESH:
            self._refresh_credit += 1
        if self._watchers:
            self._changed_shapes[shape] = None

    def pod_changed(self, info: NodeInfo, shape: PodShape) -> None:
        if self._on_pod_add:
            self._changed_nodes[info] = None
            self._round += 1
        if self._watchers:
            self._changed_shapes[shape] = None

    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        if None not in self._wake_tests[-1:]:
            self._wake_tests.append(concerned)

    def _pop_among_waiting(self, now_ms: int) -> Entry | None:
        """A pod that is backing off is tried when there is no other, as since Kubernetes 1.33."""
        self._window_ms, self._is_refresh = _window(now_ms), False
        if self._wake_tests or self._changed_shapes or len(self._changed_nodes) > _MOST_NODES:
            self._wake_groups()
        ready, backing_off = self._ready, self._backing_off
        while backing_off and (
            backing_off[0][0] < self._window_ms or not backing_off[0][1][2].queued
        ):
            heappush(ready, heappop(backing_off)[1])
        while ready and not ready[0][2].queued:
            heappop(ready)
        next_queued = (_NOW, ready[0]) if ready else backing_off[0] if backing_off else None
        if self._changed_nodes and (helped := self._best_for_changed_nodes()):
            position, group = helped
            if next_queued is None or position < next_queued:
                return self._take_representative(group)[2]
        if next_queued is not None:
            return (heappop(ready) if ready else heappop(backing_off)[1])[2]
        return self._refresh() if self._refreshed_round != self._round else None

    def _best_for_changed_nodes(self) -> Offer | None:
        state = self._round, self._window_ms, self._cache.columns.clock, self._cache.epoch
        if state != self._offers_state:
            self._offers_state, self._offers = state, {}
        best = None
        for info in tuple(self._changed_nodes):
            if (found := self._best_on(info)) is None:
                del self._changed_nodes[info]
            elif best is None or found[0] < best[0]:
                best = found
        return best

    def _best_on(self, info: NodeInfo) -> Offer | None:
        """The group to try first on a node. A search that saw all of them is kept for the next."""
        offers = self._offers.get(info) or []
        while offers and (offers[-1][1].awake or offers[-1][1].failed_round == self._round):
            offers.pop()
        if not offers:
            saw_all = [
                self._collect(each, info.row, offers) for each in self._needs.fitting_on(info)
            ]
            offers.sort(key=itemgetter(0), reverse=True)
            self._offers[info] = offers if all(saw_all) else []
        return offers[-1] if offers else None

    def _collect(self, groups: Iterator[Group], row: int, offers: list[Offer]) -> bool:
        """`groups` share a priority, and come oldest first. False if the rest need not be seen."""
        unbeaten_after = inf
        for group in groups:
            if group.first_arrival > unbeaten_after:
                return False
            if group.awake or group.failed_round == self._round:
                continue
            if group.hint.ruled_out is not None and group.hint.ruled_out[row]:
                continue
            if group.hint.could_fit is not None and not group.hint.could_fit():
                continue
            head = group.head()
            backs_off = head[2].backoff_ms >= self._window_ms
            offers.append(((head[2].backoff_ms if backs_off else _NOW, head), group))
            if self._by_arrival and not backs_off:
                unbeaten_after = min(unbeaten_after, head[1])
        return True

    def _refresh(self) -> Entry | None:
        if self._refresh_credit >= _EXITS_PER_REFRESH:
            for group in self._groups.values():
                if group.failed_round == self._round:
                    break
                if not group.nominees:
                    self._refresh_credit -= _EXITS_PER_REFRESH
                    self._is_refresh = True
                    return self._take_representative(group)[2]
        self._refreshed_round = self._round
        return None

    def _wake_groups(self) -> None:
        tests, shapes = self._wake_tests, self._changed_shapes
        if None in tests:
            woken = list(self._groups.values())
            self._changed_nodes.clear()
        else:
            woken = self._watchers.of(shapes)
            for group in self._groups.values() if tests else ():
                pod = (group.representative or group.head())[2].pod
                if any(concerned(pod) for concerned in tests if concerned):
                    woken.append(group)
        self._wake_tests, self._changed_shapes = [], {}
        for group in dict.fromkeys(woken):
            if group.nominees:
                # Each may now fit the node that it is nominated to, whether or not the others do.
                for _, _, entry in sorted(group.members):
                    if entry.queued:
                        self.retry(entry.pod)
            else:
                self._wake(group)
        if len(self._changed_nodes) > _MOST_NODES:
            self._changed_nodes.clear()
            for group in self._groups.values():
                if group.hint.could_fit is None or group.hint.could_fit():
                    self._wake(group)

    def _wake(self, group: Group) -> None:
        if not group.awake:
            group.awake = True
            self._make_ready(self._take_representative(group))

    def _take_representative(self, group: Group) -> Item:
        group.head()
        group.representative = heappop(group.members)
        if self._by_arrival:
            self._needs.set_first_arrival(group, group.representative[1])
        return group.representative

    def _make_ready(self, item: Item) -> None:
        # If its backoff is over, the next `pop` moves it on.
        heappush(self._backing_off, (item[2].backoff_ms, item))

    def _set_hint(self, group: Group, hint: RequeueHint) -> None:
        if group.slot >= 0:
            self._needs.remove(group)
        group.hint, group.watched = hint, {}
        self._needs.put(group)
        self._watchers.put(group)
        if hint.on_pod_add:
            self._on_pod_add[group] = None
        else:
            self._on_pod_add.pop(group, None)

    def _leave(self, item: Item) -> None:
        group: Group = item[2].group
        item[2].group, self._offers_state = None, ()
        group.size -= 1
        if not group.size:
            del self._groups[group.key]
            self._needs.remove(group)
            self._watchers.remove(group)
            self._on_pod_add.pop(group, None)
            if not self._groups:
                self.has_waiting_pods = False
                self._changed_nodes.clear()
                self._wake_tests, self._changed_shapes = [], {}
        elif group.representative is item:
            group.representative = None
            if group.awake:
                self._make_ready(self._take_representative(group))


def _window(at_ms: int) -> int:
    """Backoffs are compared, and end, by whole seconds."""
    return at_ms - at_ms % SECOND_MS
