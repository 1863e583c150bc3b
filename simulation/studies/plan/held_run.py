"""A run that has paused just before an outage, so that each place can be lost in a fork."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from simulation.change import Change
from simulation.model.caveats import Caveats
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario, ScenarioEvent
from simulation.results import RunView
from simulation.results.figures.caveats import Remark, caveats
from simulation.results.index.objects import split_key
from simulation.studies.plan import outages, trials
from simulation.studies.plan.question import PlanQuestion
from simulation.studies.plan.set_aside import is_bare_server
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.rehearsal import forking
from simulation.studies.rehearsal.availability import Workload
from simulation.studies.rehearsal.run import FollowedRun


class Branch(NamedTuple):
    """There is no `measurement` where everything came back. `remarks` are since the outage."""

    measurement: PlanMeasurement | None
    remarks: list[Remark]


class HeldRun(FollowedRun):
    """`changes` are those of its outages but for their `place`, and have made the `scenario`."""

    def __init__(
        self, scenario: Scenario, question: PlanQuestion, changes: Mapping[str, Any]
    ) -> None:
        super().__init__(scenario)
        self._scenario, self._question, self.changes = scenario, question, changes
        self._chunks = self.run_to(changes["at_ms"] - 1)
        self.begin()
        pods = (obj for obj in scenario.objects if isinstance(obj, PodObject))
        self._bare_servers = {pod.meta.key for pod in pods if is_bare_server(pod)}
        self._short_before = self._short(self.availability.workloads.values())

    def lose_each(self, places: Sequence[str]) -> Iterator[Branch]:
        scenario, survive = self._scenario, self._question["survive"]
        assert survive
        events = [outages.failure_event(survive, each, self.at_ms) for each in places]
        settings = Change(events=events).apply(replace(scenario, objects=()), check=False).settings
        for place, event in zip(places, settings.events[-len(places) :], strict=True):
            if forking.CAN_FORK:
                yield self.in_fork(partial(self._lose, place, event))
            else:
                yield HeldRun(scenario, self._question, self.changes)._lose(place, event)

    def caveats_with(self, remarks: Iterable[Remark]) -> Caveats:
        """Those of all the branches that made these remarks."""
        distinct = {repr(each): each for each in remarks}
        return caveats([*self._records.remarks, *distinct.values()])

    def _lose(self, place: str, event: ScenarioEvent) -> Branch:
        settings, availability = self._scenario.settings, self.availability
        assert settings.until_ms is not None
        self.simulation.add_events([event])
        chunks = self.run_to(settings.until_ms)
        remarks = self._records.remarks[self._inherited_remarks :]
        restarted = [pod.id for pod in self._touched_pods() if pod.restarts and not pod.finished]
        availability.mark_crashing(restarted, settings.until_ms)
        if not self._short([*availability.effects, *self._short_before]):
            return Branch(None, remarks)
        # This indexes the whole journal, which takes many times as long as the outage did.
        result = RunView([*self._chunks, *chunks, self.simulation.end()])
        settings = replace(settings, events=(*settings.events, event))
        measurement = trials.measure(
            replace(self._scenario, settings=settings),
            self._question,
            {**self.changes, "place": place},
            result.summary().to_dict(),
            result,
        )
        return Branch(measurement, remarks)

    def _short(self, workloads: Iterable[Workload]) -> list[Workload]:
        """`Triage` is sure to find nothing missing of the others."""
        dead = Counter(
            pod.workload for pod in self.availability.on_failed_nodes() if not pod.leaving
        )
        stuck = {each["object"] for each in self._records.stuck()}

        def is_short(workload: Workload) -> bool:
            unready = len(workload.pods) - workload.ready
            if workload.desired is None:
                return unready > 0 and workload.key in self._bare_servers
            if workload.ready >= workload.desired:
                return False
            # A dead node has no use for its DaemonSet's pod.
            is_daemon_set = split_key(workload.key)[1] == "daemonset"
            return not is_daemon_set or workload.key in stuck or unready > dead[workload]

        return list(filter(is_short, workloads))
