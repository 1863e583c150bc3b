"""One container: getting its image, running, exiting and backing off."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from enum import Enum, auto
from typing import TYPE_CHECKING

from simulation.cluster.kubelet.behaviors import restarts
from simulation.cluster.kubelet.lifecycles import ContainerLifecycle
from simulation.cluster.kubelet.steps import (
    OOM_KILLED,
    Exit,
    KubeletEvent,
    PodStep,
    StepKind,
    exit_after_stop,
    step_order,
)
from simulation.journal import RowKind
from simulation.model.observed import CRASH_LOOP
from simulation.model.quantities import CPU, MEMORY, Amounts
from simulation.model.times import MINUTE_MS, SECOND_MS

if TYPE_CHECKING:
    from simulation.cluster.kubelet.runner import PodRunner

_FIRST_BACK_OFF_MS = 10 * SECOND_MS
_LONGEST_BACK_OFF_MS = 5 * MINUTE_MS
_BACK_OFF_RESET_MS = 10 * MINUTE_MS
# A real kubelet shows ErrImagePull until its next look at the pod, which has no fixed time.
_PULL_ERROR_SHOWN_MS = SECOND_MS
_NOT_STARTED = 2  # In a CONTAINER_READY row.


class State(Enum):
    NEW = auto()
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()


class LiveContainer:
    """`upcoming` has its future steps, in order. `runs` counts its starts."""

    __slots__ = (
        "_back_off_ms",
        "_began_ms",
        "_image_changed",
        "_probes",
        "_pull_back_off_ms",
        "_recorded_readiness",
        "_runner",
        "exit_code",
        "index",
        "lifecycle",
        "passed_startup",
        "ready",
        "role",
        "runs",
        "state",
        "upcoming",
    )

    def __init__(self, runner: PodRunner, index: int, lifecycle: ContainerLifecycle) -> None:
        self._runner = runner
        self.index = index
        self.lifecycle = lifecycle
        self.role = lifecycle.spec.role
        self.state = State.NEW
        self.upcoming: deque[PodStep] = deque()
        self._probes: tuple[PodStep, ...] = ()
        self.passed_startup = self.ready = self._image_changed = False
        self.runs = self.exit_code = 0
        self._began_ms = self._back_off_ms = self._pull_back_off_ms = 0
        self._recorded_readiness: int | None = None

    def try_to_start(self) -> None:
        runner, image, policy = self._runner, self.lifecycle.image, self.lifecycle.spec.pull_policy
        if reason := self.lifecycle.waits_for:
            self._wait(reason, f"container {self.lifecycle.spec.name} waits, as in the dump")
        elif policy != "Always" and runner.images.has(runner.node, image.name):
            message = f'Container image "{image.name}" already present on machine'
            runner.report(KubeletEvent("Pulled", message))
            self._start()
        elif policy == "Never":
            message = f'Container image "{image.name}" is not present with pull policy of Never'
            self._wait("ErrImageNeverPull", message)
            runner.images.wait_for(runner.node, image.name, self._image_arrived)
        else:
            self._pull()

    def resume(self, began_ms: int) -> None:
        """Take a container that has been running since `began_ms`."""
        self.runs, lifecycle = 1, self.lifecycle
        if self.role == "init":
            self.state = State.DONE
        elif lifecycle.fault is None:
            self._begin_run(began_ms, lifecycle.resumed_steps)
            self.passed_startup = self.ready = True
            self._take_first_steps()
        elif lifecycle.waits_for or lifecycle.image.missing:
            self.try_to_start()
        else:
            self._begin_run(began_ms, lifecycle.resumed_steps)
            self._take_first_steps()
            self._record_readiness()
            if lifecycle.fault.reason == CRASH_LOOP:
                self._exit(lifecycle.exit)

    def advance(self) -> None:
        """Take the steps that are due, and stop after a restart: its exit is the next call's."""
        runs, now_ms = self.runs, self._runner.now_ms
        while self.runs == runs and self.upcoming and self.upcoming[0].at_ms <= now_ms:
            self._take_step(self.upcoming.popleft())
        self._record_readiness()

    def set_usage(self, amounts: Amounts) -> None:
        """Use these amounts until it exits, in place of its own usage phases."""
        if self.upcoming:
            self.upcoming = deque(s for s in self.upcoming if s.kind is not StepKind.SET_USAGE)
        self._apply_usage(amounts)

    def retime_exit(self) -> None:
        """Its pod has stopped working, or has begun to."""
        if self.state is State.RUNNING and not (self.lifecycle.fault or self._image_changed):
            now_ms = self._runner.now_ms
            self.upcoming = deque(step for step in self.upcoming if step.at_ms <= now_ms)
            self._plan_run(now_ms - self._began_ms, now_ms - self._began_ms)

    def set_lifecycle(self, lifecycle: ContainerLifecycle) -> None:
        """A new image restarts the container. Any other change holds from its next start."""
        old, self.lifecycle = self.lifecycle, lifecycle
        same_image, healed = (
            lifecycle.spec.image == old.spec.image,
            old.fault and not lifecycle.fault,
        )
        if (same_image and not healed) or self.state in (State.NEW, State.DONE):
            return
        runner = self._runner
        self._back_off_ms = self._pull_back_off_ms = 0
        if self.state is State.RUNNING and same_image:
            self.upcoming.appendleft(PodStep(runner.now_ms, StepKind.SET_READY, True))
        elif self.state is State.RUNNING:
            message = f"Container {lifecycle.spec.name} definition changed, will be restarted"
            runner.report(KubeletEvent("Killing", message))
            self._image_changed = True
            stop = exit_after_stop(runner.now_ms, runner.spec.grace_ms, old.stop_ms)
            self.upcoming = deque(sorted((*self.upcoming, stop), key=step_order))
        else:
            self.upcoming = deque([PodStep(runner.now_ms, StepKind.TRY_START)])

    def begin_termination(self) -> None:
        """Its pod is terminating, so it will not start again."""
        if self.state is State.RUNNING:
            self.upcoming = deque(
                step for step in self.upcoming if step.kind is not StepKind.REPORT
            )
        else:
            self.upcoming.clear()
            self.state = State.DONE

    def will_finish(self) -> bool:
        """Whether its upcoming steps end in an exit after which it is not restarted."""
        if not self.upcoming or self.role == "sidecar":
            return False
        _, kind, detail = self.upcoming[-1]
        if kind is StepKind.EXIT:
            return not self._restarts_after(detail)
        return kind is StepKind.END_PULL and self._runner.has_runtime

    def fingerprint(self) -> Hashable:
        """All that decides its future, with times counted from now."""
        now_ms = self._runner.now_ms
        upcoming = tuple((at_ms - now_ms, kind) for at_ms, kind, _ in self.upcoming)
        age_ms = now_ms - self._began_ms if self.state is State.RUNNING and upcoming else None
        back_offs = self._back_off_ms, self._pull_back_off_ms
        return self.state, self.passed_startup, self.ready, back_offs, age_ms, upcoming

    def skip(self, span_ms: int, runs: int) -> None:
        """Move on by whole turns of a crash loop, which take `span_ms` and have `runs` starts."""
        self.upcoming = deque(step._replace(at_ms=step.at_ms + span_ms) for step in self.upcoming)
        self.runs += runs
        if runs:
            self._began_ms += span_ms

    def _take_step(self, step: PodStep) -> None:
        match step.kind:
            case StepKind.EXIT:
                self._exit(step.detail)
            case StepKind.SET_USAGE:
                self._apply_usage(step.detail)
            case StepKind.REPORT:
                self._runner.report(step.detail)
            case StepKind.PASS_STARTUP:
                self.passed_startup = True
            case StepKind.SET_READY:
                self.ready = step.detail
            case StepKind.TRY_START:
                self.try_to_start()
            case StepKind.END_PULL:
                self._end_pull(step.detail)
            case StepKind.BACK_OFF_PULL:
                self._wait(
                    "ImagePullBackOff", f'Back-off pulling image "{self.lifecycle.image.name}"'
                )
                self._runner.backed_off = True

    def _pull(self) -> None:
        runner, image, now_ms = self._runner, self.lifecycle.image, self._runner.now_ms
        runner.report(KubeletEvent("Pulling", f'Pulling image "{image.name}"'))
        if image.missing:
            message = f'failed to pull and unpack image "{image.name}": not found'
            runner.report(
                KubeletEvent("Failed", f'Failed to pull image "{image.name}": {message}', True)
            )
            self._wait("ErrImagePull", message)
            self._pull_back_off_ms = _doubled(self._pull_back_off_ms)
            self.upcoming.append(PodStep(now_ms + _PULL_ERROR_SHOWN_MS, StepKind.BACK_OFF_PULL))
            self.upcoming.append(PodStep(now_ms + self._pull_back_off_ms, StepKind.TRY_START))
        elif wait_ms := runner.time_to_pull(image):
            initializing = runner.containers[0].role != "main"
            self._wait("PodInitializing" if initializing else "ContainerCreating", "")
            self.upcoming.append(PodStep(now_ms + wait_ms, StepKind.END_PULL, wait_ms))
        else:
            self._end_pull(0)

    def _end_pull(self, waited_ms: int) -> None:
        image = self.lifecycle.image
        self._runner.store(image)
        own_ms = min(image.pull_ms, waited_ms)
        took = f"{_go_duration(own_ms)} ({_go_duration(waited_ms)} including waiting)"
        self._runner.report(
            KubeletEvent("Pulled", f'Successfully pulled image "{image.name}" in {took}')
        )
        self._start()

    def _image_arrived(self) -> None:
        if self.state is State.WAITING and not self.upcoming:
            self._runner.catch_up()
            self.upcoming.append(PodStep(self._runner.now_ms, StepKind.TRY_START))
            self._runner.set_timer()

    def _start(self) -> None:
        runner = self._runner
        runner.record(RowKind.CONTAINER_STARTED, self.index, self.runs)
        self.runs += 1
        self._begin_run(runner.now_ms, self.lifecycle.steps)
        self._take_first_steps()
        if self.role == "init" and (runner.now_ms, StepKind.EXIT, Exit.own(0)) in self.upcoming:
            self._take_step(self.upcoming.popleft())
        self._record_readiness()

    def _begin_run(self, began_ms: int, probes: tuple[PodStep, ...]) -> None:
        self.state, self._began_ms, self._recorded_readiness = State.RUNNING, began_ms, None
        self._probes = probes
        self._plan_run(0)

    def _plan_run(self, work_begins_ms: int, after_ms: int = -1) -> None:
        """Adds the steps of this run that lie `after_ms`. Both times count from its beginning."""
        steps = [*self._probes, *self._runner.usage_steps(self.index)]
        if after_ms >= 0:
            steps = [step for step in steps if step.at_ms > after_ms]
        runtime_ms = self.lifecycle.runtime_ms
        if self.role == "main" and self._runner.pod.runtime_ms is not None:
            runtime_ms = self._runner.pod.runtime_ms
        is_held = self.role == "main" and not (self._runner.is_working or self.lifecycle.fault)
        if runtime_ms is not None and not is_held:
            exit_ms = work_begins_ms + runtime_ms
            steps.insert(0, PodStep(exit_ms, StepKind.EXIT, self.lifecycle.exit))
        steps.sort(key=step_order)
        for at_ms, kind, detail in steps:
            self.upcoming.append(PodStep(self._began_ms + at_ms, kind, detail))
            if kind is StepKind.EXIT:
                break

    def _take_first_steps(self) -> None:
        upcoming, now_ms = self.upcoming, self._runner.now_ms
        while upcoming and upcoming[0].at_ms <= now_ms and upcoming[0].kind is not StepKind.EXIT:
            self._take_step(upcoming.popleft())

    def _apply_usage(self, amounts: Amounts) -> None:
        runner = self._runner
        limits = runner.lifecycle.limits
        if MEMORY in limits and amounts.get(MEMORY, 0) > limits[MEMORY] > 0:
            self.upcoming.clear()
            self.upcoming.append(PodStep(runner.now_ms, StepKind.EXIT, OOM_KILLED))
            runner.usage = runner.usage or dict.fromkeys(amounts, 0)
        elif CPU in limits and amounts.get(CPU, 0) > limits[CPU] > 0:
            runner.usage = {**amounts, CPU: limits[CPU]}
        else:
            runner.usage = amounts

    def _exit(self, how: Exit) -> None:
        runner = self._runner
        entry = {"exit_code": how.code, "reason": how.reason, "signal": how.signal}
        runner.record(RowKind.CONTAINER_EXITED, self.index, runner.value(entry))
        self.upcoming.clear()
        self.passed_startup = self.ready = False
        self.exit_code = how.code
        if runner.usage and self.index == runner.lifecycle.usage_index:
            runner.usage = dict.fromkeys(runner.usage, 0)
        if runner.pod.terminating or not (self._image_changed or self._restarts_after(how)):
            self.state = State.DONE
        elif self._image_changed:
            self._image_changed = False
            self.try_to_start()
        else:
            self._back_off()

    def _back_off(self) -> None:
        now_ms = self._runner.now_ms
        if now_ms - self._began_ms >= _BACK_OFF_RESET_MS:
            self._back_off_ms = 0
        self._back_off_ms = _doubled(self._back_off_ms)
        wait, name = _go_duration(self._back_off_ms), self.lifecycle.spec.name
        self._wait(CRASH_LOOP, f"back-off {wait} restarting failed container={name}")
        self.upcoming.append(PodStep(now_ms + self._back_off_ms, StepKind.TRY_START))
        self._runner.backed_off = True

    def _restarts_after(self, how: Exit) -> bool:
        policy = self._runner.restart_policy
        if self.role == "init":
            return how.code != 0 and policy != "Never"
        return self.role == "sidecar" or restarts(policy, how.code)

    def _wait(self, reason: str, message: str) -> None:
        self.state = State.WAITING
        entry = self._runner.value({"reason": reason, "message": message})
        self._runner.record(RowKind.CONTAINER_WAITING, self.index, entry)

    def _record_readiness(self) -> None:
        """Record the container's readiness, unless the pod's own readiness implies it."""
        if self.state is not State.RUNNING or self.role == "init":
            return
        readiness = int(self.ready) if self.passed_startup else _NOT_STARTED
        alone = (
            self._recorded_readiness is None
            and readiness != _NOT_STARTED
            and self._runner.has_one_container
        )
        if readiness != self._recorded_readiness and not alone:
            self._recorded_readiness = readiness
            self._runner.record(RowKind.CONTAINER_READY, self.index, readiness)


def _doubled(back_off_ms: int) -> int:
    return min(2 * back_off_ms or _FIRST_BACK_OFF_MS, _LONGEST_BACK_OFF_MS)


def _go_duration(ms: int) -> str:
    """As the kubelet prints one: 40s, 1m20s, 5m0s."""
    minutes, rest_ms = divmod(ms, MINUTE_MS)
    hours = f"{minutes // 60}h" if minutes >= 60 else ""
    return f"{hours}{f'{minutes % 60}m' if minutes else ''}{rest_ms / SECOND_MS:g}s"
