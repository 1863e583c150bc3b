"""A search asks about one outage at a time, but many are tried in one trial: a sweep."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from typing_extensions import TypedDict

from simulation.model.times import format_duration
from simulation.studies.plan.answer import Survive
from simulation.studies.plan.outages import likeliest
from simulation.studies.plan.trials import ALL_CAME_BACK, NOTHING_MEASURED, PlanMeasurement
from simulation.studies.study import Runs, Trial, TrialsNeeded

# Workers share a count's sweeps, and a server takes a step of the study after each.
_OUTAGES_IN_A_SWEEP = 40


class Sweep(TypedDict):
    """One for each of its `places`, up to the first that shows the count to be too small.

    It is `None` where everything came back.
    """

    outages: list[PlanMeasurement | None]


class _Place(NamedTuple):
    """An outage is the `number`th of the first of these `sweeps`. The others come after it."""

    sweeps: list[Trial]
    number: int


class PlanRuns:
    """What is known in one step. An outage is a Trial too, but is measured in its sweep.

    `read` has the names of the trials that were looked at. A server is to store the outages that
    are `linked` as runs of their own.
    """

    def __init__(self, runs: Runs[PlanMeasurement | Sweep]) -> None:
        self._runs = runs
        self._outages: dict[str, list[Trial]] = {}
        self._places: dict[str, _Place] = {}
        self.read: set[str] = set()
        self.linked: dict[str, Trial] = {}

    def get(self, trial: Trial) -> PlanMeasurement | None:
        place = self._places.get(trial.name)
        made = place.sweeps[0] if place else trial
        if (found := self._runs.get(made)) is None:
            return None
        self.read.add(made.name)
        if place:
            return cast(Sweep, found)["outages"][place.number] or ALL_CAME_BACK
        return {**NOTHING_MEASURED, **cast(PlanMeasurement, found)}

    def require(self, trial: Trial, *, with_later: bool = False) -> PlanMeasurement:
        """`with_later` asks for the count's later outages too, so that workers can share them."""
        if (found := self.get(trial)) is not None:
            return found
        place = self._places.get(trial.name)
        needed = place.sweeps[: None if with_later else 1] if place else [trial]
        raise TrialsNeeded(each for each in needed if self._runs.get(each) is None)

    def link(self, trial: Trial) -> int | None:
        """The id of its run, on a server."""
        if self._runs.ids and self._runs.get(trial) is None:
            self.linked[trial.name] = trial
        return self._runs.ids.get(trial.name)

    def outages(self, normal: Trial, survive: Survive) -> list[Trial]:
        """Of a run that has finished. Those at the main peak come first."""
        if normal.name not in self._outages:
            parts = list(_sweeps(normal, self.require(normal), survive))
            sweeps, outages = [sweep for sweep, _ in parts], []
            for start, (_, own) in enumerate(parts):
                later = sweeps[start:]
                self._places |= {each.name: _Place(later, n) for n, each in enumerate(own)}
                outages += own
            self._outages[normal.name] = outages
        return self._outages[normal.name]


def _sweeps(
    normal: Trial, measured: PlanMeasurement, survive: Survive
) -> Iterator[tuple[Trial, list[Trial]]]:
    """Each with its outages. Most counts are put through only the first one, or the first few."""
    first, stops = 0, (1, likeliest(measured["places"]))
    for peak in (measured, *measured["other_peaks"]):
        at_ms, places = peak["outage_ms"], peak["places"]
        when = "" if peak is measured else f" at {format_duration(at_ms)}"
        held = {**normal.changes, "at_ms": at_ms, "held": peak["held"], "ending": peak["ending"]}
        trial = replace(normal, until_ms=at_ms + peak["recovery_ms"])
        while places:
            size = next((stop - first for stop in stops if stop > first), _OUTAGES_IN_A_SWEEP)
            own, places = places[:size], places[size:]
            outages = [
                replace(
                    trial,
                    name=f"{normal.name}, when {survive} {place} fails{when}",
                    changes=held | {"place": place},
                )
                for place in own
            ]
            name = f"{normal.name}, outages {first + 1:,} to {first + len(own):,}"
            yield replace(trial, name=name, changes=held | {"places": own, "first": first}), outages
            first += len(own)
