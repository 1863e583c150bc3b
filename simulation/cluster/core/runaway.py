"""Stops a scenario that would make pods without end."""

from collections import Counter
from typing import NoReturn

from simulation.cluster.core.live import LivePod, PodOwner
from simulation.journal import Cause
from simulation.model.errors import SimulationError
from simulation.model.limits import Limits
from simulation.model.times import format_duration

# Under a scheduler that checks nothing, nodes reject each pod a few times before all are placed.
_LOSSES_ALLOWED = 1000
_LOSSES_ALLOWED_PER_POD = 10

_ADVICE = {
    Cause.REFUSED: (
        "its node refuses each one. Make room there, or let a scheduler place them that checks "
        "all that a node does, as the default one does"
    ),
    Cause.TAINT_EVICTED: "a taint of its node evicts each one. Tolerate it, or drop nodeName",
    Cause.PRESSURE_EVICTED: "each one is evicted for want of memory. Request what they use",
    Cause.PREEMPTED: "each one is preempted",
}


class RunawayGuard:
    def __init__(self, limits: Limits) -> None:
        self.most_pods = limits.pods
        self._instant_ms = 0
        self._losses: Counter[str] = Counter()
        self._allowed: dict[str, int] = {}

    def too_many_pods(self, maker: str, now_ms: int) -> NoReturn:
        raise SimulationError(
            f"{maker} took the run past its limit of {self.most_pods:,} pods "
            f"at {format_duration(now_ms)}"
        )

    def note_replacement(self, pod: LivePod, owner: PodOwner, now_ms: int) -> None:
        """Count the pods that an owner loses at the very instant that it made them."""
        if pod.created_ms != now_ms or pod.cause not in _ADVICE:
            return
        if now_ms != self._instant_ms:
            self._instant_ms = now_ms
            self._losses.clear()
            self._allowed.clear()
        key = owner.key
        if key not in self._allowed:
            active = sum(each.active for each in owner.pods.values())
            self._allowed[key] = _LOSSES_ALLOWED + _LOSSES_ALLOWED_PER_POD * active
        self._losses[key] += 1
        if self._losses[key] > self._allowed[key]:
            raise SimulationError(
                f"{owner.workload} makes pods without end at {format_duration(now_ms)}, "
                f"and no time passes: {_ADVICE[pod.cause]}"
            )
