"""A run that pauses where its caller says, and can then be given more objects and events."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from simulation.engine.loop import Simulation
from simulation.journal import Chunk
from simulation.kinds import KINDS
from simulation.loading.sizes import check_run_size
from simulation.model.autoscaling import Autoscaler
from simulation.model.scenario import Scenario, ScenarioEvent

_POD_AUTOSCALERS = {kind.id for kind in KINDS if kind.model and issubclass(kind.model, Autoscaler)}


def is_unforeseen(event: ScenarioEvent) -> bool:
    """Whether nothing rests on it before its time.

    A size bears on the run's limits and its mix of pods, a patch may name an instance type that
    the input needs a copy of, and autoscalers set their alarms by the recoveries that are to come.
    """
    is_plain = not event.patch or event.target.kind in _POD_AUTOSCALERS
    return event.replicas is None and is_plain and event.action != "recover"


class OpenEndedSimulation(Simulation):
    _pauses = True

    def steps_to(self, end_ms: int) -> Iterator[Chunk]:
        """Up to the end of that millisecond, whatever the scenario's `until`."""
        clock = self.cluster.clock
        due_ms = clock.next_due_ms()
        # Most of a rehearsal's steps only wait, as for a toleration to end.
        self.done = self.done and (due_ms is None or due_ms > end_ms)
        clock.until_ms = end_ms
        if self.done:
            clock.now_ms = end_ms
        return iter(self)

    def steps_to_the_end(self) -> Iterator[Chunk]:
        """The rest of a plain run of its scenario."""
        self.cluster.clock.until_ms = self.scenario.settings.until_ms
        self._pauses = self.done = False
        return iter(self)

    def add_events(self, events: Iterable[ScenarioEvent]) -> None:
        """Their times must be still to come, and each must be `is_unforeseen`."""
        self._set_timers((), events)

    def can_continue_as(self, longer: Scenario) -> bool:
        """Whether it only adds to this input, and would have run in the same way until now."""
        objects, settings = self.scenario.objects, self.scenario.settings
        return (
            longer.objects[: len(objects)] == objects
            and all(obj.at_ms > self.now_ms for obj in longer.objects[len(objects) :])
            and longer.scheduler_config is self.scenario.scheduler_config
            and longer.settings.events[: len(settings.events)] == settings.events
            and all(e.action != "recover" for e in longer.settings.events[len(settings.events) :])
            and replace(longer.settings, events=settings.events, until_ms=settings.until_ms)
            == settings
            and self.cluster.foresight.holds_for(longer)
        )

    def continue_as(self, longer: Scenario) -> None:
        """Raises InvalidInput."""
        check_run_size(longer)
        own, self.scenario = self.scenario, longer
        self.cluster.foresight.extend_to(longer)
        self._set_timers(
            longer.objects[len(own.objects) :], longer.settings.events[len(own.settings.events) :]
        )

    def _reach_end(self, end_ms: int) -> None:
        if self._pauses:
            self.cluster.clock.now_ms, self.done = end_ms, True
        else:
            super()._reach_end(end_ms)
