"""Wakes each workload's load when it is next due to change."""

from collections.abc import Callable
from itertools import count

from simulation.cluster.core import Stage
from simulation.cluster.core.clock import Clock


class Sampler:
    """Loads that are due together go in a fixed order, and ahead of the autoscalers that read them.

    So it makes no difference for how long each has slept, as it would with timers of their own.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._places = count()
        self._due: dict[int, dict[int, Callable[[], None]]] = {}

    def alarm(self, wake: Callable[[], None]) -> Callable[[int | None], None]:
        """What sets the time for `wake`, in place of any that was set before."""
        place = next(self._places)
        waiting: dict[int, Callable[[], None]] = {}

        def set_time(at_ms: int | None) -> None:
            nonlocal waiting
            waiting.pop(place, None)
            if at_ms is not None:
                waiting = self._due_at(at_ms)
                waiting[place] = wake

        return set_time

    def _due_at(self, at_ms: int) -> dict[int, Callable[[], None]]:
        if at_ms not in self._due:
            self._due[at_ms] = {}
            self._clock.call_at(at_ms, Stage.EXISTING, self._wake, at_ms)
        return self._due[at_ms]

    def _wake(self, at_ms: int) -> None:
        for _, wake in sorted(self._due.pop(at_ms).items()):
            wake()
