"""Records each rollout of a workload as an operation. It only observes, and changes nothing."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any, NamedTuple

from simulation.cluster.controllers.workloads.stalls import pod_state
from simulation.cluster.core import Alarm, Controller, LivePod, Stage
from simulation.cluster.core.operations import Blocker, Operation
from simulation.cluster.core.skipping import skip_always


class Pause(NamedTuple):
    reason: str
    message: str
    ends: bool = False  # Whether it will end by itself.


class RolloutState(NamedTuple):
    steps_left: int  # Any count that falls as the rollout goes on, and is 0 when it has finished.
    waits_for: Iterable[LivePod]
    refusal: str | None  # Why the API server refuses its new pods.
    pause: Pause | None = None


class Rollouts:
    """A rollout is blocked when something holds it up, and no pod that it waits for is moving."""

    def __init__(self, controller: Controller[Any], state: Callable[[], RolloutState]) -> None:
        self._controller = controller
        self._cluster = controller.cluster
        self._state = state
        self._revision: object = None
        self._fewest_steps_left = inf
        self._review_alarm = Alarm(self._cluster.clock, Stage.EVENTS, self._review)
        self.current: Operation | None = None

    def synced(self, revision: object, *, has_old_pods: bool) -> None:
        """Call this in each sync. A new revision cancels the rollout of the one before."""
        is_new = self._revision is not None and revision != self._revision
        self._revision = revision
        if is_new or (has_old_pods and self.current is None):
            self.end(finished=False)
            self._start()
        if self.current is not None:
            self._review_soon()

    def end(self, *, finished: bool) -> None:
        if self.current is not None:
            operation, self.current = self.current, None
            cluster, obj = self._cluster, self._controller.obj
            cluster.informer.unwatch(obj.meta.namespace, obj.selector, self._review_soon)
            cluster.nodes.on_change.unsubscribe(self._review_soon)
            del cluster.binder.on_unschedulable[obj.meta.key]
            self._review_alarm.set(None)
            operation.end(finished=finished)

    def _start(self) -> None:
        cluster, obj = self._cluster, self._controller.obj
        self.current = Operation(cluster.operations, "rollout", obj.meta.key, one_off=True)
        self._fewest_steps_left = inf
        cluster.informer.watch(obj.meta.namespace, obj.selector, self._review_soon, skip_always)
        cluster.nodes.on_change.subscribe(self._review_soon)
        cluster.binder.on_unschedulable[obj.meta.key] = self._review_soon

    def _review_soon(self, *_: object) -> None:
        """After the controllers have acted on whatever has changed."""
        self._review_alarm.set(self._cluster.clock.now_ms)

    def _review(self) -> None:
        assert self.current is not None
        state = self._state()
        if not state.steps_left:
            self.end(finished=True)
            return
        if state.steps_left < self._fewest_steps_left:
            self._fewest_steps_left = state.steps_left
            self.current.progressed()
        self.current.block(self._blockers(state))

    def _blockers(self, state: RolloutState) -> list[Blocker]:
        key, blockers = self._controller.key, []
        if pause := state.pause:
            return [] if pause.ends else [Blocker(pause.reason, key, None, pause.message)]
        for pod in state.waits_for:
            reason, message = pod_state(self._cluster, pod)
            if reason is None:
                return []
            culprit = pod.node.key if pod.node and reason == "NodeDown" else key
            blockers.append(Blocker(reason, culprit, pod.key, message))
        if state.refusal:
            blockers.append(Blocker("FailedCreate", key, None, state.refusal))
        return blockers
