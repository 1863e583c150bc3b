"""Works out once what a container's probes will find, so that no probe is ever run."""

from dataclasses import dataclass, replace

from simulation.cluster.kubelet.steps import (
    KubeletEvent,
    PodStep,
    StepKind,
    exit_after_stop,
    step_order,
)
from simulation.model.pods import Container, Probe
from simulation.model.scenario import Behavior

_NEVER = 2**62


@dataclass(frozen=True, slots=True)
class _Health:
    """The time since a container's start during which it answers its probes."""

    from_ms: int
    until_ms: int


class _Prober:
    """One probe, first made at `first_ms` and then once a period."""

    def __init__(self, kind: str, probe: Probe, first_ms: int, health: _Health) -> None:
        self.kind = kind
        self.probe = probe
        self._first_ms = first_ms
        self._health = health
        self._passes_ms = self._healthy(self._next(health.from_ms))

    def passed_ms(self) -> int:
        """When it has passed often enough in a row."""
        more = self.probe.success_threshold - 1
        return self._healthy(self._passes_ms + more * self.probe.period_ms)

    def failed_early_ms(self) -> int:
        """When it has failed often enough in a row without ever having passed."""
        at_ms = self._threshold_from(self._first_ms)
        return at_ms if at_ms < self._passes_ms else _NEVER

    def failed_late_ms(self) -> int:
        """When it has failed often enough in a row after the container turned unhealthy."""
        return self._threshold_from(self._next(self._health.until_ms))

    def failure_events(self) -> list[PodStep]:
        """An event for the first failure of each run of failures."""
        found = [(self._next(self._health.until_ms), "the application has become unhealthy")]
        if self._first_ms < min(self._health.from_ms, self._health.until_ms):
            found.append((self._first_ms, "the application has not started yet"))
        return [
            PodStep(
                at_ms,
                StepKind.REPORT,
                KubeletEvent("Unhealthy", f"{self.kind} probe failed: {why}", True),
            )
            for at_ms, why in found
        ]

    def _next(self, at_ms: int) -> int:
        return _next_tick(self._first_ms, self.probe.period_ms, at_ms)

    def _healthy(self, at_ms: int) -> int:
        return at_ms if at_ms < self._health.until_ms else _NEVER

    def _threshold_from(self, at_ms: int) -> int:
        return at_ms + (self.probe.failure_threshold - 1) * self.probe.period_ms


def probe_steps(
    container: Container, behavior: Behavior, grace_ms: int, stop_ms: int | None
) -> tuple[PodStep, ...]:
    """The steps that hooks and probes cause in one run of a container. It stops in `stop_ms`."""
    startup_ms, unhealthy_ms = behavior.startup_ms or 0, behavior.unhealthy_after_ms
    health = _Health(
        _NEVER if startup_ms == "never" else startup_ms,
        _NEVER if unhealthy_ms is None else unhealthy_ms,
    )
    steps: list[PodStep] = []

    def kill(prober: _Prober, at_ms: int) -> None:
        message = (
            f"Container {container.name} failed {prober.kind.lower()} probe, will be restarted"
        )
        steps.append(PodStep(at_ms, StepKind.REPORT, KubeletEvent("Killing", message)))
        steps.append(exit_after_stop(at_ms, prober.probe.grace_ms or grace_ms, stop_ms))

    started_ms = container.post_start_ms
    if probe := container.startup:
        prober = _Prober("Startup", probe, max(probe.initial_delay_ms, started_ms), health)
        failed_ms = prober.failed_early_ms()
        started_ms = prober.passed_ms() if failed_ms == _NEVER else _NEVER
        steps += [step for step in prober.failure_events() if step.at_ms < started_ms]
        kill(prober, failed_ms)
    steps.append(PodStep(started_ms, StepKind.PASS_STARTUP))

    if probe := container.liveness:
        first_ms = _next_tick(probe.initial_delay_ms, probe.period_ms, started_ms)
        prober = _Prober("Liveness", probe, first_ms, health)
        steps += prober.failure_events()
        kill(prober, min(prober.failed_early_ms(), prober.failed_late_ms()))

    if probe := container.readiness:
        # Unlike liveness, readiness is probed as soon as the container counts as started.
        prober = _Prober("Readiness", probe, max(probe.initial_delay_ms, started_ms), health)
        steps += prober.failure_events()
        steps.append(PodStep(prober.passed_ms(), StepKind.SET_READY, True))
        steps.append(PodStep(prober.failed_late_ms(), StepKind.SET_READY, False))
    else:
        steps.append(PodStep(max(started_ms, health.from_ms), StepKind.SET_READY, True))
    return tuple(sorted((step for step in steps if step.at_ms < _NEVER), key=step_order))


def resumed_probe_steps(
    container: Container, behavior: Behavior, grace_ms: int, stop_ms: int | None
) -> tuple[PodStep, ...]:
    """The same for a container that is found running, and so has started and is ready."""
    resumed = replace(
        container,
        post_start_ms=0,
        startup=None,
        liveness=container.liveness and replace(container.liveness, initial_delay_ms=0),
        readiness=container.readiness
        and replace(container.readiness, initial_delay_ms=0, success_threshold=1),
    )
    return probe_steps(resumed, replace(behavior, startup_ms=0), grace_ms, stop_ms)


def _next_tick(first_ms: int, period_ms: int, at_ms: int) -> int:
    return first_ms + max(-((first_ms - at_ms) // period_ms), 0) * period_ms
