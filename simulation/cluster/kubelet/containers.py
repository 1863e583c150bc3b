"""One container: getting its image, running, exiting and backing off."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from enum import Enum, auto
from typing import TYPE_CHECKING

from simulation.cluster.kubelet.images import canonical_name
from simulation.cluster.kubelet.lifecycles import ContainerLifecycle, restarts
from simulation.cluster.kubelet.steps import (
    OOM_KILLED,
    Action,
    Exit,
    Notice,
    Step,
    step_order,
    stopping,
)
from simulation.journal import Kind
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
    """`agenda` has all that is due for it, in order. `runs` counts its starts."""

    __slots__ = (
        "_back_off_ms",
        "_began_ms",
        "_pull_back_off_ms",
        "_replaced",
        "_runner",
        "_shown",
        "agenda",
        "exit_code",
        "lifecycle",
        "passed_startup",
        "place",
        "ready",
        "role",
        "runs",
        "state",
    )

    def __init__(self, runner: PodRunner, place: int, lifecycle: ContainerLifecycle) -> None:
        self._runner = runner
        self.place = place
        self.lifecycle = lifecycle
        self.role = lifecycle.spec.role
        self.state = State.NEW
        self.agenda: deque[Step] = deque()
        self.passed_startup = self.ready = self._replaced = False
        self.runs = self.exit_code = 0
        self._began_ms = self._back_off_ms = self._pull_back_off_ms = 0
        self._shown: int | None = None

    def try_to_start(self) -> None:
        runner, image, policy = self._runner, self.lifecycle.image, self.lifecycle.spec.pull_policy
        name = canonical_name(image.name)
        if name in runner.node_state.images and policy != "Always":
            message = f'Container image "{image.name}" already present on machine'
            runner.report(Notice("Pulled", message))
            self._start()
        elif policy == "Never":
            message = f'Container image "{image.name}" is not present with pull policy of Never'
            self._wait("ErrImageNeverPull", message)
            runner.node_state.image_waiters.setdefault(name, []).append(self._image_arrived)
        else:
            self._pull()

    def take_over(self, began_ms: int) -> None:
        """Carry on with a run that is under way."""
        self.runs = 1
        if self.role == "init":
            self.state = State.DONE
            return
        self._begin_run(began_ms, self.lifecycle.warm_steps)
        self.passed_startup = self.ready = True
        self._take_first_steps()

    def advance(self) -> None:
        """Take the steps that are due, but leave the exit of a run that has only now begun."""
        runs, now_ms = self.runs, self._runner.now_ms
        while self.runs == runs and self.agenda and self.agenda[0].at_ms <= now_ms:
            self._take(self.agenda.popleft())
        self._show_readiness()

    def use(self, amounts: Amounts) -> None:
        """Use these amounts for the rest of this run, whatever was planned."""
        self.agenda = deque(step for step in self.agenda if step.action is not Action.USE)
        self._use(amounts)

    def set_lifecycle(self, lifecycle: ContainerLifecycle) -> None:
        """A new image restarts the container. Any other change holds from its next start."""
        old, self.lifecycle = self.lifecycle, lifecycle
        if lifecycle.spec.image == old.spec.image or self.state in (State.NEW, State.DONE):
            return
        runner = self._runner
        self._back_off_ms = self._pull_back_off_ms = 0
        if self.state is State.RUNNING:
            message = f"Container {lifecycle.spec.name} definition changed, will be restarted"
            runner.report(Notice("Killing", message))
            self._replaced = True
            stop = stopping(runner.now_ms, runner.spec.grace_ms, old.stop_ms)
            self.agenda = deque(sorted((*self.agenda, stop), key=step_order))
        else:
            self.agenda = deque([Step(runner.now_ms, Action.TRY)])

    def wind_down(self) -> None:
        """Its pod is terminating, so it will not start again."""
        if self.state is State.RUNNING:
            self.agenda = deque(step for step in self.agenda if step.action is not Action.REPORT)
        else:
            self.agenda.clear()
            self.state = State.DONE

    def heads_for_an_end(self) -> bool:
        """Whether what is due leads to an exit after which it is not started again."""
        if not self.agenda or self.role == "sidecar":
            return False
        _, action, detail = self.agenda[-1]
        if action is Action.EXIT:
            return not self._restarts_after(detail)
        return action is Action.END_PULL and self._runner.has_runtime

    def fingerprint(self) -> Hashable:
        """All that decides its future, with times counted from now."""
        now_ms = self._runner.now_ms
        agenda = tuple((at_ms - now_ms, action) for at_ms, action, _ in self.agenda)
        age_ms = now_ms - self._began_ms if self.state is State.RUNNING and agenda else None
        back_offs = self._back_off_ms, self._pull_back_off_ms
        return self.state, self.passed_startup, self.ready, back_offs, age_ms, agenda

    def skip(self, span_ms: int, runs: int) -> None:
        """Leap over whole turns of a loop."""
        self.agenda = deque(step._replace(at_ms=step.at_ms + span_ms) for step in self.agenda)
        self.runs += runs
        if runs:
            self._began_ms += span_ms

    def _take(self, step: Step) -> None:
        match step.action:
            case Action.EXIT:
                self._exit(step.detail)
            case Action.USE:
                self._use(step.detail)
            case Action.REPORT:
                self._runner.report(step.detail)
            case Action.PASS_STARTUP:
                self.passed_startup = True
            case Action.SET_READY:
                self.ready = step.detail
            case Action.TRY:
                self.try_to_start()
            case Action.END_PULL:
                self._end_pull(step.detail)
            case Action.BACK_OFF_PULL:
                self._wait(
                    "ImagePullBackOff", f'Back-off pulling image "{self.lifecycle.image.name}"'
                )
                self._runner.backed_off = True

    def _pull(self) -> None:
        runner, image, now_ms = self._runner, self.lifecycle.image, self._runner.now_ms
        runner.report(Notice("Pulling", f'Pulling image "{image.name}"'))
        if image.missing:
            message = f'failed to pull and unpack image "{image.name}": not found'
            runner.report(Notice("Failed", f'Failed to pull image "{image.name}": {message}', True))
            self._wait("ErrImagePull", message)
            self._pull_back_off_ms = _doubled(self._pull_back_off_ms)
            self.agenda.append(Step(now_ms + _PULL_ERROR_SHOWN_MS, Action.BACK_OFF_PULL))
            self.agenda.append(Step(now_ms + self._pull_back_off_ms, Action.TRY))
        elif wait_ms := runner.time_to_pull(image):
            initializing = runner.containers[0].role != "main"
            self._wait("PodInitializing" if initializing else "ContainerCreating", "")
            self.agenda.append(Step(now_ms + wait_ms, Action.END_PULL, wait_ms))
        else:
            self._end_pull(0)

    def _end_pull(self, waited_ms: int) -> None:
        image = self.lifecycle.image
        self._runner.store(image)
        own_ms = min(image.pull_ms, waited_ms)
        took = f"{_go_duration(own_ms)} ({_go_duration(waited_ms)} including waiting)"
        self._runner.report(Notice("Pulled", f'Successfully pulled image "{image.name}" in {took}'))
        self._start()

    def _image_arrived(self) -> None:
        if self.state is State.WAITING and not self.agenda:
            self._runner.interrupt()
            self.agenda.append(Step(self._runner.now_ms, Action.TRY))
            self._runner.set_timer()

    def _start(self) -> None:
        runner = self._runner
        runner.record(Kind.CONTAINER_STARTED, self.place, self.runs)
        self.runs += 1
        self._begin_run(runner.now_ms, self.lifecycle.steps)
        self._take_first_steps()
        if self.role == "init" and self.agenda[0] == (runner.now_ms, Action.EXIT, Exit.own(0)):
            self._take(self.agenda.popleft())
        self._show_readiness()

    def _begin_run(self, began_ms: int, probes: tuple[Step, ...]) -> None:
        self.state, self._began_ms, self._shown = State.RUNNING, began_ms, None
        steps = [*probes, *self._runner.usage_steps(self.place)]
        runtime_ms = self.lifecycle.runtime_ms
        if self.role == "main" and self._runner.pod.runtime_ms is not None:
            runtime_ms = self._runner.pod.runtime_ms
        if runtime_ms is not None:
            steps.insert(0, Step(runtime_ms, Action.EXIT, self.lifecycle.exit))
        steps.sort(key=step_order)
        for at_ms, action, detail in steps:
            self.agenda.append(Step(began_ms + at_ms, action, detail))
            if action is Action.EXIT:
                break

    def _take_first_steps(self) -> None:
        agenda, now_ms = self.agenda, self._runner.now_ms
        while agenda and agenda[0].at_ms <= now_ms and agenda[0].action is not Action.EXIT:
            self._take(agenda.popleft())

    def _use(self, amounts: Amounts) -> None:
        runner = self._runner
        limits = runner.lifecycle.limits
        if MEMORY in limits and amounts.get(MEMORY, 0) > limits[MEMORY] > 0:
            self.agenda.clear()
            self.agenda.append(Step(runner.now_ms, Action.EXIT, OOM_KILLED))
            runner.usage = runner.usage or dict.fromkeys(amounts, 0)
        elif CPU in limits and amounts.get(CPU, 0) > limits[CPU] > 0:
            runner.usage = {**amounts, CPU: limits[CPU]}
        else:
            runner.usage = amounts

    def _exit(self, how: Exit) -> None:
        runner = self._runner
        entry = {"exit_code": how.code, "reason": how.reason, "signal": how.signal}
        runner.record(Kind.CONTAINER_EXITED, self.place, runner.value(entry))
        self.agenda.clear()
        self.passed_startup = self.ready = False
        self.exit_code = how.code
        if runner.usage and self.place == runner.lifecycle.user:
            runner.usage = dict.fromkeys(runner.usage, 0)
        if runner.pod.terminating or not (self._replaced or self._restarts_after(how)):
            self.state = State.DONE
        elif self._replaced:
            self._replaced = False
            self.try_to_start()
        else:
            self._back_off()

    def _back_off(self) -> None:
        now_ms = self._runner.now_ms
        if now_ms - self._began_ms >= _BACK_OFF_RESET_MS:
            self._back_off_ms = 0
        self._back_off_ms = _doubled(self._back_off_ms)
        wait, name = _go_duration(self._back_off_ms), self.lifecycle.spec.name
        self._wait("CrashLoopBackOff", f"back-off {wait} restarting failed container={name}")
        self.agenda.append(Step(now_ms + self._back_off_ms, Action.TRY))
        self._runner.backed_off = True

    def _restarts_after(self, how: Exit) -> bool:
        policy = self._runner.restart_policy
        if self.role == "init":
            return how.code != 0 and policy != "Never"
        return self.role == "sidecar" or restarts(policy, how.code)

    def _wait(self, reason: str, message: str) -> None:
        self.state = State.WAITING
        entry = self._runner.value({"reason": reason, "message": message})
        self._runner.record(Kind.CONTAINER_WAITING, self.place, entry)

    def _show_readiness(self) -> None:
        """Write what the pod's own readiness does not tell."""
        if self.state is not State.RUNNING or self.role == "init":
            return
        shown = int(self.ready) if self.passed_startup else _NOT_STARTED
        alone = self._shown is None and shown != _NOT_STARTED and self._runner.single
        if shown != self._shown and not alone:
            self._shown = shown
            self._runner.record(Kind.CONTAINER_READY, self.place, shown)


def _doubled(back_off_ms: int) -> int:
    return min(2 * back_off_ms or _FIRST_BACK_OFF_MS, _LONGEST_BACK_OFF_MS)


def _go_duration(ms: int) -> str:
    """As the kubelet prints one: 40s, 1m20s, 5m0s."""
    minutes, rest_ms = divmod(ms, MINUTE_MS)
    hours = f"{minutes // 60}h" if minutes >= 60 else ""
    return f"{hours}{f'{minutes % 60}m' if minutes else ''}{rest_ms / SECOND_MS:g}s"
