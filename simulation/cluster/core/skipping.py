"""The one question that the kubelet asks before it stops simulating a steady crash loop.

It asks the pod's owner (`PodOwner.may_skip`) and each of its watchers (`PodInformer.watch`), and
follows the strictest answer. One that does not answer is told of every restart and change of
readiness. An answer holds until the owner's object changes, or one of its pods is changed or
deleted, or the pod's watchers change. A controller that polls need not answer: `PodInformer.pods`
brings the pods that it lists up to date.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple


class CrashLoop(NamedTuple):
    period_ms: int
    changes_readiness: bool  # Whether the pod is ready between its crashes.


class Skip(IntEnum):
    NO = 0
    # Once the owner has seen a whole period of such loops, and has done nothing about them.
    IF_OWNER_STAYS_IDLE = 1
    YES = 2


SkipRule = Callable[[CrashLoop], Skip]


def skip_never(loop: CrashLoop) -> Skip:
    return Skip.NO


def skip_always(loop: CrashLoop) -> Skip:
    """For a controller that acts on neither readiness nor restarts."""
    return Skip.YES


def skip_if_never_ready(loop: CrashLoop) -> Skip:
    """For a controller that acts on readiness, but not on restarts."""
    return Skip.NO if loop.changes_readiness else Skip.YES
