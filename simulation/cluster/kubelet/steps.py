"""The things that can be due for a container."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

_SIGKILL, _SIGTERM = 9, 15


class StepKind(IntEnum):
    """In the order in which they are taken at one instant."""

    EXIT = 0  # With an Exit.
    SET_USAGE = 1  # With the amounts that it uses from then on.
    REPORT = 2  # With a KubeletEvent.
    PASS_STARTUP = 3  # Its postStart hook has returned, and its startup probe has passed.
    SET_READY = 4  # With True or False.
    TRY_START = 5  # Get the image, and start.
    END_PULL = 6  # With the milliseconds that it has waited for the image.
    BACK_OFF_PULL = 7


class PodStep(NamedTuple):
    """In a lifecycle, `at_ms` counts from the container's start. In `upcoming` it is absolute."""

    at_ms: int
    kind: StepKind
    detail: Any = None


def step_order(step: PodStep) -> tuple[int, int]:
    return step.at_ms, step.kind


class KubeletEvent(NamedTuple):
    reason: str
    message: str
    warning: bool = False


@dataclass(frozen=True, slots=True)
class Exit:
    code: int
    reason: str
    signal: int | None = None

    @classmethod
    def own(cls, code: int) -> "Exit":
        return cls(code, "Error" if code else "Completed")


OOM_KILLED = Exit(128 + _SIGKILL, "OOMKilled", _SIGKILL)
_KILLED = Exit(128 + _SIGKILL, "Error", _SIGKILL)
_TERMINATED = Exit(128 + _SIGTERM, "Error", _SIGTERM)


def exit_after_stop(at_ms: int, grace_ms: int, needed_ms: int | None) -> PodStep:
    """The exit of a container that is told to stop at `at_ms`, and takes `needed_ms` to."""
    if needed_ms is None or needed_ms > grace_ms:
        return PodStep(at_ms + grace_ms, StepKind.EXIT, _KILLED)
    return PodStep(at_ms + needed_ms, StepKind.EXIT, _TERMINATED)
