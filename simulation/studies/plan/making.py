"""Makes a plan's trials in one process, and keeps what the next one is likely to need."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from simulation.change import Change
from simulation.model.caveats import Caveats
from simulation.model.nodes import NodePool
from simulation.model.objects import Json
from simulation.model.python_gc import free_finished_runs
from simulation.model.scenario import Scenario
from simulation.results import RunView
from simulation.results.figures.caveats import Remark
from simulation.studies.plan import holding, outages, replicas
from simulation.studies.plan.held_run import HeldRun
from simulation.studies.plan.question import PlanQuestion
from simulation.studies.plan.retyping import Retyper
from simulation.studies.plan.sweeps import Sweep
from simulation.studies.rehearsal import forking
from simulation.studies.study import Trial


def resized(scenario: Scenario, question: PlanQuestion, pool: str, count: int | None) -> Scenario:
    """Gives the pool a fixed size, and empties those that it replaces. `None` leaves its count."""
    others = (*question["pools"], *question.get("replaces", ()))
    counts = {other: 0 for other in others if other != pool}
    if count is not None:
        counts[pool] = count
    # To change a dump's pool is to read all of its nodes again.
    pools = (obj for obj in scenario.objects if isinstance(obj, NodePool))
    autoscaled = {obj.meta.name for obj in pools if "autoscale" in obj.given["spec"]}
    fields = {f"nodepool/{name}:autoscale": None for name in counts if name in autoscaled}
    return Change(fields=fields, pools=counts).apply(scenario, check=False)


class TrialMaker:
    def __init__(self, scenario: Scenario, question: PlanQuestion) -> None:
        self._input, self._question = scenario, question
        self._sized: tuple[object, Scenario] | None = None
        self._paused: tuple[object, HeldRun] | None = None
        # For each size, the number of an outage that it is known to fail.
        self._failures: dict[object, int] = {}

    def scenario(self, trial: Trial) -> Scenario:
        """A sweep's has no outage, but holds the demand as theirs do."""
        changes, survive = trial.changes, self._question["survive"]
        scenario = self._with_size(changes)
        if not survive or "at_ms" not in changes:
            return scenario
        at_ms = changes["at_ms"]
        scenario = holding.held_at(
            scenario, at_ms, changes.get("held", {}), changes.get("ending", ())
        )
        if "place" not in changes:
            return replace(scenario, settings=replace(scenario.settings, until_ms=trial.until_ms))
        event = outages.failure_event(survive, changes["place"], at_ms)
        return Change(events=[event]).apply(scenario, check=False)

    def _with_size(self, changes: Mapping[str, Any]) -> Scenario:
        if self._sized is None or self._sized[0] != _size(changes):
            scenario, pool = self._input, changes["pool"]
            if instance_type := changes.get("instance_type"):
                scenario = Retyper(scenario, pool).scenario_with(instance_type)
            scenario = resized(scenario, self._question, pool, changes["count"])
            if changes.get("at_max"):
                events = replicas.events_to_reach_maximum(scenario)
                scenario = Change(events=events).apply(scenario, check=False)
            self._sized = _size(changes), scenario
        return self._sized[1]

    def without_outage(self, trial: Trial, keep: Callable[[RunView], Json]) -> Json:
        """Where time 0 is much work, the run stays there for the sweeps that follow."""
        run = self._begin(self.scenario(trial), trial.changes)
        if run.can_fork:
            with suppress(forking.ForksHang):
                return forking.in_fork(lambda: keep(run.result(forking.at_length)))
        self._paused = None
        return keep(run.result())

    def _begin(self, scenario: Scenario, changes: Mapping[str, Any]) -> HeldRun:
        self._paused = None
        free_finished_runs()
        self._paused = _size(changes), HeldRun(scenario, self._question)
        return self._paused[1]

    def sweep(self, trial: Trial) -> tuple[Sweep, Caveats]:
        """One that comes after a failed outage is left undone, as the search will not read it."""
        changes, sweep = dict(trial.changes), Sweep(outages=[])
        places, first = changes.pop("places"), changes.pop("first")
        if first > self._failures.get(_size(changes), inf):
            return sweep, {}
        run = self._held_run(trial, changes)
        remarks: list[Remark] = []
        for measurement, since_outage, _ in run.lose_each(places):
            sweep["outages"].append(measurement)
            remarks += since_outage
            if measurement and measurement["too_few"]:
                self._failures[_size(changes)] = first
                break
        return sweep, run.caveats_with(remarks)

    def _held_run(self, sweep: Trial, changes: Mapping[str, Any]) -> HeldRun:
        run = self._paused[1] if self._paused and self._paused[0] == _size(changes) else None
        if run is None or run.changes != changes:
            scenario = self.scenario(sweep)
            if run is None or run.changes or not run.simulation.can_continue_as(scenario):
                del run  # So that it can be freed.
                run = self._begin(scenario, changes)
            run.hold(scenario, changes)
        return run


def _size(changes: Mapping[str, Any]) -> object:
    return tuple(map(changes.get, ("pool", "count", "instance_type", "at_max")))
