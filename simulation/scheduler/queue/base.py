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
    """A pending pod. Once it is no longer `queued`, it is dropped when it tops a heap.

    `message_id` numbers its latest message, and `group` holds the pods that it waits with.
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
    """After `pop`, report the outcome with `remove` or `requeue` before any other call.

    Changes in the cluster need reporting only while it `has_waiting_pods`.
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
        """Queue a pod whose binding failed. It waits out its backoff even if nothing else does."""
        item = self.items[pod] = (self._order(pod), next(self._arrivals), Entry(pod))
        heappush(self._delayed, (now_ms + self._config.initial_backoff_ms, item))

    def retry(self, pod: Pod) -> None:
        """Try a pending pod again apart from its group. It keeps its place in the order."""
        _, arrival, old = self.items[pod]
        self.remove(pod)
        entry = Entry(pod)
        entry.failures, entry.backoff_ms = old.failures, old.backoff_ms
        entry.message_id = old.message_id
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
        """Put back a pod that failed, with those of the same key. Returns its message's id."""

    @abstractmethod
    def pod_left(self, info: NodeInfo, shape: PodShape) -> None:
        """A pod has left a node, or its nomination there has ended."""

    @abstractmethod
    def pod_changed(self, info: NodeInfo, shape: PodShape) -> None:
        """A pod has been added to a node, or has begun to terminate."""

    @abstractmethod
    def wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        """Retry the waiting pods after some other change: all, or those that are `concerned`."""
