"""Makes a container do what a dump showed it doing."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from simulation.cluster.kubelet.steps import Exit, KubeletEvent, PodStep, StepKind, step_order
from simulation.model.observed import CANNOT_PULL, CRASH_LOOP, INITIALIZING, UNREADY, Fault

if TYPE_CHECKING:
    from simulation.cluster.kubelet.lifecycles import ContainerLifecycle

_STARTED = PodStep(0, StepKind.PASS_STARTUP)
_UNREADY = KubeletEvent("Unhealthy", "The container is not ready, as in the dump", True)


def with_fault(container: ContainerLifecycle, fault: Fault) -> ContainerLifecycle:
    container, is_init = replace(container, fault=fault), container.spec.role == "init"
    steps: tuple[PodStep, ...] = ()
    if fault.reason == CANNOT_PULL:
        always = replace(container.spec, pull_policy="Always")
        return replace(container, spec=always, image=replace(container.image, missing=True))
    if fault.reason == CRASH_LOOP:
        exit_ = Exit(fault.exit_code, fault.exit_reason)
        container = replace(container, runtime_ms=fault.run_ms, exit=exit_)
        steps = () if is_init else (_STARTED,)
    elif fault.reason == INITIALIZING:
        container = replace(container, runtime_ms=None)
    elif fault.reason == UNREADY:
        steps = () if is_init else (PodStep(0, StepKind.REPORT, _UNREADY), _STARTED)
    else:
        return replace(container, waits_for=fault.reason)
    return replace(container, steps=steps, resumed_steps=steps)


def ready_no_sooner(container: ContainerLifecycle, at_ms: int) -> ContainerLifecycle:
    """The dumped pods survived as slow a start, so no probe kills this container for it."""
    if container.spec.role != "main":
        return container
    steps = [
        step._replace(at_ms=max(step.at_ms, at_ms)) if step.kind is StepKind.SET_READY else step
        for step in container.steps
    ]
    return replace(container, steps=tuple(sorted(steps, key=step_order)))
