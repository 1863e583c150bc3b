"""What the default queue and the strict ones have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any

from simulation.model.pods import Pod
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.scheduler.failures import RequeueHint
from simulation.scheduler.state.node_info import NodeInfo


class Entry:
    """A pending pod. One that is not `queued` has left, and is dropped when a heap reaches it.

    `message_id` is the number of the message that it carries, and `group` the pods it waits with.
    """

    __slots__ = ("backoff_ms", "failures", "group", "message_id", "pod", "queued")

    def __init__(self, pod: Pod) -> None:
        self.pod = pod
        self.queued = True
        self.failures = 0
        self.backoff_ms = -1
        self.message_id: int | None = None
        self.group: Any = None

    def __lt__(self, other: "Entry") -> bool:
        # Reached only between a pod's entry and one that it has replaced.
        return False


# The order's key, then the number of the pod's arrival.
Item = tuple[Any, int, Entry]


class Queue(ABC):
    """After `pop`, say what came of it with `remove` or `requeue` before anything else.

    Changes need reporting only while `has_waiting_pods`.
    """

    def __init__(self, order: Callable[[Pod], Any], config: SchedulerConfig) -> None:
        self._order = order
        self._config = config
        self._arrivals = count()
        self.message_ids: Iterator[int] = count()
        self.items: dict[Pod, Item] = {}
        self.has_waiting_pods = False
        self._ready: list[Item] = []
        self._delayed: list[tuple[int, Item]] = []

    def add(self, pod: Pod) -> None:
        item = self.items[pod] = (self._order(pod), next(self._arrivals), Entry(pod))
        heappush(self._ready, item)

    def add_after_error(self, pod: Pod, now_ms: int) -> None:
        """A pod whose binding failed sits out its backoff, however idle the scheduler is."""
        item = self.items[pod] = (self._order(pod), next(self._arrivals), Entry(pod))
        heappush(self._delayed, (now_ms + self._config.initial_backoff_ms, item))

    def retry(self, pod: Pod) -> None:
        """Have a pending pod tried again by itself, keeping its place in line."""
        _, arrival, old = self.items[pod]
        self.remove(pod)
        entry = Entry(pod)
        entry.failures, entry.backoff_ms, entry.message_id = (
            old.failures,
            old.backoff_ms,
            old.message_id,
        )
        item = self.items[pod] = (self._order(pod), arrival, entry)
        self._make_ready(item)

    def remove(self, pod: Pod) -> None:
        if item := self.items.pop(pod, None):
            item[2].queued = False

    def next_attempt_ms(self) -> int | None:
        while self._delayed and not self._delayed[0][1][2].queued:
            heappop(self._delayed)
        return self._delayed[0][0] if self._delayed else None

    def _make_ready(self, item: Item) -> None:
        heappush(self._ready, item)

    def _end_delays(self, now_ms: int) -> None:
        while self._delayed and self._delayed[0][0] <= now_ms:
            heappush(self._ready, heappop(self._delayed)[1])

    @abstractmethod
    def pop(self, now_ms: int) -> Entry | None:
        """The pod to try now."""

    @abstractmethod
    def requeue(self, entry: Entry, key: Hashable, hint: RequeueHint, now_ms: int) -> int:
        """Put a pod back to wait with those of the same key, and give its message's label."""

    @abstractmethod
    def pod_left(self, info: NodeInfo, shape: PodShape) -> None:
        """A pod has left a node, or its nomination there has ended."""

    @abstractmethod
    def pod_changed(self, info: NodeInfo, shape: PodShape) -> None:
        """A pod has come to a node, or has begun to terminate."""

    @abstractmethod
    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        """Something else has changed, which could help all the waiting pods or some of them."""
