"""The things that can be due for a container."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

_SIGKILL, _SIGTERM = 9, 15


class Action(IntEnum):
    """In the order in which they are taken at one instant."""

    EXIT = 0  # With an Exit.
    USE = 1  # With the amounts that it uses from then on.
    REPORT = 2  # With a Notice.
    PASS_STARTUP = 3  # Its postStart hook has returned, and its startup probe has passed.
    SET_READY = 4  # With True or False.
    TRY = 5  # Get the image, and start.
    END_PULL = 6  # With the milliseconds that it has waited for the image.
    BACK_OFF_PULL = 7


class Step(NamedTuple):
    """`at_ms` counts from the container's start in a plan, and is the run's time in an agenda."""

    at_ms: int
    action: Action
    detail: Any = None


def step_order(step: Step) -> tuple[int, int]:
    return step.at_ms, step.action


class Notice(NamedTuple):
    """An event of the kubelet's."""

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


def stopping(at_ms: int, grace_ms: int, needed_ms: int | None) -> Step:
    """The exit of a container that is told to stop at `at_ms`, and needs that long to do so."""
    if needed_ms is None or needed_ms > grace_ms:
        return Step(at_ms + grace_ms, Action.EXIT, _KILLED)
    return Step(at_ms + needed_ms, Action.EXIT, _TERMINATED)
