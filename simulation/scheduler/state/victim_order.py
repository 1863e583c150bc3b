"""One node's pods in the order in which preemption tries to spare them."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

from simulation.model.pods import Pod

if TYPE_CHECKING:
    from simulation.scheduler.state.node_info import NodeInfo

# The pod's negated priority, start time and id, so that the most important sorts first.
VictimKey = tuple[int, int, int, Pod]

# A pod that is only assumed has not started, which counts as later than any that has.
_NOT_STARTED_MS = 2**62
_MOST_CHANGES = 64


class VictimOrder:
    """Built when preemption first looks at the node. `sizes` are the pods' packed footprints."""

    __slots__ = ("_by_pod", "_changed", "keys", "sizes")

    def __init__(self, info: NodeInfo) -> None:
        self.keys: list[VictimKey] = []
        self.sizes: list[int] = []
        self._by_pod: dict[Pod, VictimKey] = {}
        self._changed = list(info.pods)

    @classmethod
    def of(cls, info: NodeInfo) -> VictimOrder:
        victim_order = info.victim_order = info.victim_order or cls(info)
        for pod in victim_order._changed:
            victim_order._update(pod, info)
        victim_order._changed.clear()
        return victim_order

    def after_change(self, pod: Pod) -> VictimOrder | None:
        """Note that a pod changed. Returns itself, or `None` if rebuilding would be quicker."""
        self._changed.append(pod)
        return self if len(self._changed) <= _MOST_CHANGES else None

    def _update(self, pod: Pod, info: NodeInfo) -> None:
        if old := self._by_pod.pop(pod, None):
            place = bisect_left(self.keys, old)
            del self.keys[place], self.sizes[place]
        if footprint := info.pods.get(pod):
            started_ms = _NOT_STARTED_MS if pod.started_ms is None else pod.started_ms
            key = self._by_pod[pod] = (-pod.shape.priority, started_ms, pod.id, pod)
            place = bisect_left(self.keys, key)
            self.keys.insert(place, key)
            self.sizes.insert(place, footprint.packed)
