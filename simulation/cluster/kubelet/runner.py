"""Runs the containers of a pod that is not simple, and derives the pod's status from theirs."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from simulation.cluster.core import LiveNode, LivePod, PodChange, Stage, Timer
from simulation.cluster.kubelet.behaviors import restart_policy, restarts
from simulation.cluster.kubelet.containers import LiveContainer, State
from simulation.cluster.kubelet.images import ImagePuller
from simulation.cluster.kubelet.lifecycles import PodLifecycle
from simulation.cluster.kubelet.steps import KubeletEvent, PodStep, StepKind
from simulation.journal import NONE, Cause, RowKind
from simulation.model.observed import Fault
from simulation.model.quantities import MEMORY, Amounts
from simulation.model.scenario import Image

if TYPE_CHECKING:
    from simulation.cluster.kubelet import Kubelet

# A Job's restarts end at its backoffLimit, so a run waits for them, unless the limit is so
# high that it means "never give up".
_MOST_JOB_RESTARTS_TO_WAIT_FOR = 100
_STARTS_AND_EXITS = (StepKind.EXIT, StepKind.TRY_START, StepKind.END_PULL)


class PodRunner:
    """It has one timer, for the next step of any of its containers.

    `now_ms` is the clock's time, except while it is `replaying` the steps of a skipped crash
    loop. `backed_off` says that a back-off began in this step.
    """

    def __init__(
        self, kubelet: Kubelet, pod: LivePod, node: LiveNode, lifecycle: PodLifecycle
    ) -> None:
        self._kubelet = kubelet
        self._cluster = cluster = kubelet.cluster
        self._clock = cluster.clock
        self._pods = cluster.pods
        self.value = cluster.journal.value
        self.pod, self.node, self.lifecycle, self.spec = pod, node, lifecycle, pod.blueprint.spec
        self.node_state = node.kubelet
        self.now_ms = self._clock.now_ms

        self.containers = [LiveContainer(self, *each) for each in enumerate(lifecycle.containers)]
        self._mains = [each for each in self.containers if each.role == "main"]
        self._long_running = [each for each in self.containers if each.role != "init"]
        self.has_one_container = len(self._long_running) == 1
        self.has_runtime = pod.runtime_ms is not None or any(
            each.lifecycle.runtime_ms is not None and not each.lifecycle.fault
            for each in self._mains
        )
        self.restart_policy = restart_policy(self.spec, self.has_runtime)

        self.usage: Amounts | None = None
        self.peak_memory_bytes = 0
        self.backed_off = self.replaying = self.in_crash_loop = self.was_ready = False
        self._recorded_usage: Amounts | None = None
        self.is_working = True
        self._launched = 0
        self._begun = False
        self._timer: Timer | None = None
        self._deadline: Timer | None = None
        self._set_deadline()

    # -- What the kubelet asks of it

    @property
    def images(self) -> ImagePuller:
        return self._kubelet.images

    def begin(self) -> None:
        """The pod has its address."""
        self._begun = True
        self.step()

    def resume(self, began_ms: int) -> None:
        """Take a pod whose containers have been running since `began_ms`."""
        self._begun, self._launched = True, len(self.containers)
        for container in self.containers:
            container.resume(began_ms)
        if not self.node.failed:
            self._publish()
        self.set_timer()

    def step(self) -> None:
        if self.pod.node is None or not self._begun:
            return
        if self.node.failed:
            self.node_state.overdue.append(self.step)
            return
        cells_before = len(self._cluster.journal.recent_cells) if self.in_crash_loop else 0
        self.now_ms, self.backed_off = self._clock.now_ms, False
        self._advance()
        self._publish()
        self._end_if_done()
        self.set_timer()
        if (self.backed_off or self.in_crash_loop) and self.pod.node is not None:
            self._kubelet.crash_loops.observe(self, cells_before)

    def catch_up(self) -> None:
        """Stop skipping its crash loop. Call this before reading or changing the pod's state."""
        if self.in_crash_loop:
            self._kubelet.crash_loops.catch_up(self)
        self.now_ms = self._clock.now_ms

    def set_usage(self, amounts: Amounts) -> None:
        self.catch_up()
        container = self.containers[self.lifecycle.usage_index]
        if container.state is State.RUNNING:
            container.set_usage({**self.usage, **amounts} if self.usage else amounts)
            self.publish_usage()
            if self._timer is not None or container.upcoming:
                self.set_timer()

    def set_working(self, is_working: bool) -> None:
        self.catch_up()
        self.is_working = is_working
        for container in self._mains:
            container.retime_exit()
        self.set_timer()

    def set_lifecycle(self, lifecycle: PodLifecycle) -> None:
        self.catch_up()
        self.lifecycle, self.spec = lifecycle, self.pod.blueprint.spec
        for container, container_lifecycle in zip(
            self.containers, lifecycle.containers, strict=True
        ):
            container.set_lifecycle(container_lifecycle)
        self._set_deadline()
        self.set_timer()

    def begin_termination(self) -> bool:
        """Start nothing more, and say whether anything is left running."""
        self.catch_up()
        for container in self.containers:
            container.begin_termination()
        self.set_timer()
        return self._any_running()

    def release(self) -> None:
        self.catch_up()
        self._clock.cancel(self._timer)
        self._clock.cancel(self._deadline)
        self.node_state.memory_bytes -= _memory(self._recorded_usage)

    def set_timer(self) -> None:
        self._clock.cancel(self._timer)
        self._timer, due_ms = None, self._next_due_ms()
        if due_ms is not None and self.pod.node is not None:
            at_ms = max(due_ms, self._clock.now_ms)
            one_off = is_one_off(self.pod) and self._will_finish()
            self._timer = self._clock.call_at(at_ms, Stage.KUBELET, PodRunner.step, self, one_off)

    @property
    def ready(self) -> bool:
        return all(each.ready for each in self._long_running)

    @property
    def has_metrics(self) -> bool:
        """metrics-server leaves out a pod that has a container down."""
        if self.has_one_container:
            return self._long_running[0].state is State.RUNNING
        return all(each.state is State.RUNNING for each in self._long_running)

    @property
    def memory_bytes(self) -> int:
        return _memory(self._recorded_usage)

    @property
    def missing_image(self) -> str | None:
        waiting = (each.lifecycle.image for each in self.containers if each.state is State.WAITING)
        return next((image.name for image in waiting if image.missing), None)

    @property
    def fault(self) -> Fault | None:
        return next(filter(None, (each.fault for each in self.lifecycle.containers)), None)

    @property
    def may_become_ready(self) -> bool:
        """Whether any of its containers has yet to start, exit or turn ready."""
        return any(
            step.kind in _STARTS_AND_EXITS or (step.kind is StepKind.SET_READY and step.detail)
            for each in self.containers
            for step in each.upcoming
        )

    @property
    def will_restart(self) -> bool:
        steps = (step for each in self.containers for step in each.upcoming)
        return any(step.kind in _STARTS_AND_EXITS for step in steps)

    # -- Skipped crash loops

    def fingerprint(self) -> Hashable:
        return tuple(each.fingerprint() for each in self.containers)

    def pause(self) -> None:
        self._clock.cancel(self._timer)

    def replay(self) -> None:
        """Take the steps that were due by now, and leave no trace of them in the journal."""
        self.replaying = True
        while (due_ms := self._next_due_ms()) is not None and due_ms <= self._clock.now_ms:
            self.now_ms = due_ms
            self._advance()
        self.replaying = False
        self.now_ms, self._recorded_usage = self._clock.now_ms, self.usage
        self.pod.restarts = self._restarts()

    # -- What its containers ask of it

    def record(self, kind: int, a: int, b: int = NONE) -> None:
        if not self.replaying:
            self._cluster.journal.write((self.now_ms, kind, self.pod.id, self.node.id, a, b))

    def report(self, event: KubeletEvent) -> None:
        self.record(RowKind.POD_EVENT, self._kubelet.event_value(event))

    def usage_steps(self, index: int) -> tuple[PodStep, ...]:
        if index != self.lifecycle.usage_index:
            return ()
        return (
            self.lifecycle.usage
            if self.pod.usage is None
            else (PodStep(0, StepKind.SET_USAGE, self.pod.usage),)
        )

    def time_to_pull(self, image: Image) -> int:
        return max(self.images.pull(self.node, image) - self._clock.now_ms, 0)

    def store(self, image: Image) -> None:
        self.images.store(self.node, (image,))

    # -- A step

    def _advance(self) -> None:
        containers = self.containers
        for container in containers:
            container.advance()
        while self._launched < len(containers) and not self.pod.terminating:
            if self._launched and not _lets_the_next_start(containers[self._launched - 1]):
                break
            self._launched += 1
            containers[self._launched - 1].try_to_start()

    def _publish(self) -> None:
        pod = self.pod
        self.was_ready = self.was_ready or self.ready
        if not pod.running and all(each.runs for each in self._mains):
            self._pods.mark_running(pod, self.ready)
        # Each notification may have ended the pod.
        if pod.running:
            self._pods.set_ready(pod, self.ready)
        self.publish_usage()
        if (count := self._restarts()) != pod.restarts and pod.node is not None:
            pod.restarts = count
            self._pods.notify(pod, PodChange.RESTARTED)

    def publish_usage(self) -> None:
        usage, before = self.usage, self._recorded_usage
        if usage and self.node.failed:
            usage = dict.fromkeys(usage, 0)
        if usage is None or usage == before or self.pod.node is None:
            return
        self.record(RowKind.POD_USAGE, self._kubelet.usage_value(usage))
        used_bytes = usage.get(MEMORY, 0)
        more_bytes = used_bytes - before.get(MEMORY, 0) if before else used_bytes
        self._recorded_usage = usage
        if used_bytes > self.peak_memory_bytes:
            self.peak_memory_bytes = used_bytes
        if more_bytes or self.node_state.memory_bytes:
            self._kubelet.pressure.add(self.node, more_bytes)

    def _end_if_done(self) -> None:
        if self.pod.node is None:
            return
        if self.pod.terminating:
            if not self._any_running():
                self._end_while_terminating()
            return
        done = [each for each in self.containers if each.state is State.DONE]
        failed = next((each for each in done if each.exit_code), None)
        if (failed and failed.role == "init") or all(each in done for each in self._mains):
            self._pods.finish(self.pod, failed.exit_code if failed else 0)

    def _end_while_terminating(self) -> None:
        """It becomes Succeeded or Failed only if its exits would have ended it anyway."""
        codes = [each.exit_code for each in self._mains]
        if self.pod.running and not any(restarts(self.restart_policy, code) for code in codes):
            self._pods.finish(self.pod, next(filter(None, codes), 0))
        else:
            self._pods.remove(self.pod)

    def _set_deadline(self) -> None:
        self._clock.cancel(self._deadline)
        if self.spec.active_deadline_ms is not None:
            at_ms = max((self.pod.started_ms or 0) + self.spec.active_deadline_ms, self.now_ms)
            # After the exits of that instant: a pod that exits exactly at its deadline succeeds.
            self._deadline = self._clock.call_at(
                at_ms, Stage.NODES, PodRunner._miss_deadline, self, is_one_off(self.pod)
            )

    def _miss_deadline(self) -> None:
        if self.node.failed:
            self.node_state.overdue.append(self._miss_deadline)
        elif self.pod.node is not None:
            message = "Pod was active on the node longer than the specified deadline"
            self._pods.fail(self.pod, Cause.DEADLINE, "DeadlineExceeded", message)

    def _any_running(self) -> bool:
        """Sidecars are stopped as soon as the containers that they serve have exited."""
        waited_for = self._mains if self.pod.running else self.containers
        return any(each.state is State.RUNNING for each in waited_for)

    def _will_finish(self) -> bool:
        retrying = (
            self.lifecycle.in_job
            and self.pod.restarts < _MOST_JOB_RESTARTS_TO_WAIT_FOR
            and any(each.runs and each.upcoming for each in self.containers)
            and not any(each.lifecycle.image.missing for each in self.containers)
        )
        return retrying or any(each.will_finish() for each in self.containers)

    def _next_due_ms(self) -> int | None:
        return min(
            [each.upcoming[0].at_ms for each in self.containers if each.upcoming], default=None
        )

    def _restarts(self) -> int:
        return sum([each.runs - 1 for each in self.containers if each.runs])


def is_one_off(pod: LivePod) -> bool:
    """Whether a run without `until` waits for the pod's end."""
    return pod.owner is None or pod.owner.one_off


def _lets_the_next_start(container: LiveContainer) -> bool:
    if container.role == "init":
        return container.state is State.DONE and not container.exit_code
    return container.role == "main" or container.passed_startup


def _memory(usage: Amounts | None) -> int:
    return usage.get(MEMORY, 0) if usage else 0
