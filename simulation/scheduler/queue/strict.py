"""A batch system's queue: while the first pod cannot be placed, no other is tried."""

from collections.abc import Callable, Hashable
from heapq import heappop
from typing import Any

from simulation.model.pods import Pod
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.scheduler.failures import RequeueHint
from simulation.scheduler.queue.base import Entry, Queue
from simulation.scheduler.state.node_info import NodeInfo


class StrictQueue(Queue):
    def __init__(self, order: Callable[[Pod], Any], config: SchedulerConfig) -> None:
        super().__init__(order, config)
        self._blocked_head: Entry | None = None
        self._unreported: dict[Pod, None] = {}

    def add(self, pod: Pod) -> None:
        super().add(pod)
        self._unreported[pod] = None

    def add_after_error(self, pod: Pod, now_ms: int) -> None:
        super().add_after_error(pod, now_ms)
        self._unreported.pop(pod, None)  # It waits for its backoff, and not behind anyone.

    def take_held_up(self) -> list[Pod]:
        """The pods that were queued behind a blocked first pod since the last call."""
        items = [self.items[pod] for pod in self._unreported if pod in self.items]
        self._unreported.clear()
        return [entry.pod for _, _, entry in items if entry.message_id is None]

    def pop(self, now_ms: int) -> Entry | None:
        self._end_delays(now_ms)
        while self._ready and not self._ready[0][2].queued:
            heappop(self._ready)
        if not self._ready or self._ready[0][2] is self._blocked_head:
            return None
        self._blocked_head = None
        return self._ready[0][2]

    def requeue(self, entry: Entry, key: Hashable, hint: RequeueHint, now_ms: int) -> int:
        self._blocked_head = entry
        self.has_waiting_pods = True
        return next(self.message_ids) if entry.message_id is None else entry.message_id

    def pod_left(self, info: NodeInfo, shape: PodShape) -> None:
        self.wake()

    def pod_changed(self, info: NodeInfo, shape: PodShape) -> None:
        self.wake()

    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        self._blocked_head = None
        self.has_waiting_pods = False
