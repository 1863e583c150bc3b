"""A batch system's queue: while the first pod cannot be placed, no other is tried."""

from collections.abc import Callable, Hashable
from heapq import heappop
from typing import Any

from simulation.model.pods import Pod
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.scheduler.queue.base import Entry, Queue
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.waits import Wait


class StrictQueue(Queue):
    def __init__(self, order: Callable[[Pod], Any], config: SchedulerConfig) -> None:
        super().__init__(order, config)
        self._stuck: Entry | None = None
        self._unseen: dict[Pod, None] = {}

    def add(self, pod: Pod) -> None:
        super().add(pod)
        self._unseen[pod] = None

    def add_after_error(self, pod: Pod, now_ms: int) -> None:
        super().add_after_error(pod, now_ms)
        self._unseen.pop(pod, None)  # It waits for its backoff, and not behind anyone.

    def take_held_up(self) -> list[Pod]:
        """The pods that have joined the line behind a head that is stuck, each of them once."""
        items = [self.items[pod] for pod in self._unseen if pod in self.items]
        self._unseen.clear()
        return [entry.pod for _, _, entry in items if entry.label is None]

    def pop(self, now_ms: int) -> Entry | None:
        self._end_delays(now_ms)
        while self._ready and not self._ready[0][2].live:
            heappop(self._ready)
        if not self._ready or self._ready[0][2] is self._stuck:
            return None
        self._stuck = None
        return self._ready[0][2]

    def refuse(self, entry: Entry, key: Hashable, wait: Wait, now_ms: int) -> int:
        self._stuck = entry
        self.listening = True
        return next(self.labels) if entry.label is None else entry.label

    def freed(self, info: NodeInfo, shape: PodShape) -> None:
        self.wake()

    def moved(self, info: NodeInfo, shape: PodShape) -> None:
        self.wake()

    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        self._stuck = None
        self.listening = False
