"""Plain words for what a workload is waiting on."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from simulation.cluster.clock import Phase, Timer
from simulation.cluster.controller import Controller
from simulation.model.times import MINUTE_MS

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster
    from simulation.cluster.live import LivePod

# Only a Deployment has a progress deadline. The other kinds are given its default.
_PATIENCE_MS = 10 * MINUTE_MS
_AFTERTHOUGHTS = re.compile(r" (?:no new claims to deallocate|preemption:).*")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def why_not_ready(cluster: Cluster, pod: LivePod) -> str:
    """One sentence on what holds up a pod."""
    node = pod.node
    if node is None:
        message = cluster.placement.wait_message(pod)
        if message is None:
            return f"Pod {pod.name} has not been scheduled."
        return f"Pod {pod.name} fits no node: {_AFTERTHOUGHTS.sub('', message).rstrip('.')}."
    if node.failed:
        state = "cannot finish terminating" if pod.terminating else "is not ready"
        return f"Pod {pod.name} {state}, because its node {node.name} has failed."
    if pod.terminating:
        return f"Pod {pod.name} is still terminating."
    if pod.ready:
        return f"Pod {pod.name} has not been ready for minReadySeconds yet."
    for container in pod.blueprint.spec.containers:
        if cluster.kubelet.images.find(container.image).missing:
            return f'Pod {pod.name} cannot pull the image "{container.image}".'
    if pod.restarts:
        return f"Pod {pod.name} keeps being restarted."
    return f"Pod {pod.name} {'runs, but is not ready' if pod.running else 'has not started'}."


class StallWatch:
    """Reports a rollout as stuck once it has waited for the same thing for too long."""

    def __init__(self, controller: Controller[Any]) -> None:
        self._controller = controller
        self._clock = controller.cluster.clock
        self._reports = controller.cluster.reports
        self._awaited: int | None = None
        self._due_ms = 0
        self._timer: Timer | None = None

    @property
    def hopeful(self) -> bool:
        """Whether it is waiting, and not yet for too long."""
        return self._awaited is not None and self._clock.now_ms < self._due_ms

    def waiting(self, awaited: int, why: Callable[[], str]) -> None:
        """`awaited` is any number that changes when there is progress."""
        if awaited != self._awaited:
            self.clear()
            self._awaited, self._due_ms = awaited, self._clock.now_ms + _PATIENCE_MS
            self._timer = self._clock.call_at(
                self._due_ms, Phase.CONTROLLERS, Controller.wake, self._controller
            )
        elif self._clock.now_ms >= self._due_ms:
            self._reports.stuck(self._controller.key, "rollout", "RolloutStalled", why())

    def clear(self) -> None:
        if self._awaited is not None:
            self._awaited = None
            self._clock.cancel(self._timer)
            self._reports.unstuck(self._controller.key, "rollout")
