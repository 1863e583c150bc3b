"""One count's run, which pauses so that each way to go on can be tried in a fork."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from simulation.change import Change
from simulation.journal import Chunk
from simulation.model.caveats import Caveats
from simulation.model.scenario import Scenario, ScenarioEvent
from simulation.results import RunView
from simulation.results.figures.caveats import Remark, caveats
from simulation.studies.plan import outages, trials
from simulation.studies.plan.missing import Missing
from simulation.studies.plan.question import PlanQuestion
from simulation.studies.plan.set_aside import Loss
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.rehearsal.run import FollowedRun

# A run that has written fewer is quicker to repeat.
_ROWS_WORTH_A_FORK = 500


class Branch(NamedTuple):
    """There is no `measurement` where everything came back. `remarks` are since the outage.

    A measurement with a `likeness` holds for every other outage that has the same.
    """

    measurement: PlanMeasurement | None
    remarks: list[Remark]
    likeness: Hashable | None = None


class HeldRun(FollowedRun):
    """It pauses at time 0, where a dump has done most of its work, and again before its outages."""

    def __init__(self, scenario: Scenario, question: PlanQuestion) -> None:
        super().__init__(scenario)
        self._question = question
        # They are followed only once it is held, since many counts never get that far.
        self._chunks = list(self.simulation.steps_to(0))
        self.changes: Mapping[str, Any] = {}
        rows = sum(chunk.columns.shape[1] for chunk in self._chunks)
        self._avoids_forks = rows < _ROWS_WORTH_A_FORK

    def result(self, pace: Callable[[Iterator[Chunk]], Iterator[Chunk]] = iter) -> RunView:
        """Runs to the end of its scenario, after which it is of no more use."""
        return RunView(chain(self._chunks, pace(self.simulation.steps_to_the_end())))

    def hold(self, scenario: Scenario, changes: Mapping[str, Any]) -> None:
        """`changes` are those of its outages but for the `place`, and have made the `scenario`."""
        self._scenario, self.changes = scenario, changes
        self.follow(self._chunks)
        self.simulation.continue_as(scenario)
        self._chunks += self.run_to(changes["at_ms"] - 1)
        self.begin()
        self._missing = Missing(self, scenario)
        self._measured: dict[Hashable, PlanMeasurement] = {}

    def lose_each(self, places: Sequence[str]) -> Iterator[Branch]:
        scenario, survive = self._scenario, self._question["survive"]
        assert survive
        events = [outages.failure_event(survive, each, self.at_ms) for each in places]
        settings = Change(events=events).apply(replace(scenario, objects=()), check=False).settings
        self.expect_forks(len(places))
        for place, event in zip(places, settings.events[-len(places) :], strict=True):
            branch = self.in_fork(
                partial(self._lose, place, event), partial(self._lose_from_time_0, place, event)
            )
            if branch.likeness and branch.measurement:
                self._measured[branch.likeness] = branch.measurement
            yield branch

    def caveats_with(self, remarks: Iterable[Remark]) -> Caveats:
        """Those of all the branches that made these remarks."""
        distinct = {repr(each): each for each in remarks}
        return caveats([*self.records.remarks, *distinct.values()])

    def _lose_from_time_0(self, place: str, event: ScenarioEvent) -> Branch:
        again = HeldRun(self._scenario, self._question)
        again.hold(self._scenario, self.changes)
        again._measured = self._measured
        return again._lose(place, event)

    def _lose(self, place: str, event: ScenarioEvent) -> Branch:
        settings = self._scenario.settings
        assert settings.until_ms is not None
        earlier = len(self.records.remarks)
        self.simulation.add_events([event])
        self._chunks += self.run_to(settings.until_ms)
        remarks = self.records.remarks[earlier:]
        if not (short := self._missing.workloads()):
            return Branch(None, remarks)
        likeness = self._missing.likeness(short) if self._question["survive"] == "node" else None
        if likeness in self._measured:
            return Branch(self._measured[likeness], remarks)
        # This indexes the whole journal, which takes many times as long as the outage did.
        result = self.result()
        settings = replace(settings, events=(*settings.events, event))
        measurement = trials.measure(
            replace(self._scenario, settings=settings),
            self._question,
            {**self.changes, "place": place},
            result.summary().to_dict(),
            result,
        )
        losses = measurement["losses"]
        if not likeness or measurement["too_few"] or any(map(_is_its_own, losses)):
            return Branch(measurement, remarks)
        return Branch({**trials.ALL_CAME_BACK, "losses": losses}, remarks, likeness)


def _is_its_own(loss: Loss) -> bool:
    """Another outage may not cause it, or the search may yet count it as a failure."""
    return loss.get("hangs_on_others", True) or loss["doubt"] > loss["unplaced"]
