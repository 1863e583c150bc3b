"""Counts an owner's ready pods, and those that have been ready for minReadySeconds."""

from collections import OrderedDict

from simulation.cluster.core import LivePod


class Readiness:
    def __init__(self) -> None:
        self.min_ready_ms = 0
        self.ready: dict[int, LivePod] = {}
        # Ready but not yet available, in the order in which they became ready.
        self._not_yet_available: OrderedDict[int, LivePod] = OrderedDict()

    @property
    def available(self) -> int:
        return len(self.ready) - len(self._not_yet_available)

    @property
    def next_available_ms(self) -> int | None:
        for pod in self._not_yet_available.values():
            return pod.ready_since_ms + self.min_ready_ms
        return None

    def is_available(self, pod: LivePod) -> bool:
        return pod.id in self.ready and pod.id not in self._not_yet_available

    def note(self, pod: LivePod, *, adopted: bool = False) -> None:
        """A pod that is ready when it is adopted is taken to have been so for long."""
        if not pod.ready or pod.terminating:
            self.forget(pod)
        elif pod.id not in self.ready:
            self.ready[pod.id] = pod
            if self.min_ready_ms and not adopted:
                self._not_yet_available[pod.id] = pod

    def forget(self, pod: LivePod) -> None:
        if self.ready.pop(pod.id, None) is not None:
            self._not_yet_available.pop(pod.id, None)

    def advance(self, now_ms: int) -> list[LivePod]:
        """The pods that have become available since the last call."""
        available = []
        while (due_ms := self.next_available_ms) is not None and due_ms <= now_ms:
            available.append(self._not_yet_available.popitem(last=False)[1])
        return available
