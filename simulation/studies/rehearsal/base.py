"""A cluster that has settled, and the changes that are tried on it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from simulation.change import Change
from simulation.change.manifests import Editor, scenario_document
from simulation.cluster.core import LivePod
from simulation.engine import Simulation
from simulation.engine.open_ended import is_unforeseen
from simulation.loading.readers.metadata import AT
from simulation.loading.sizes import check_run_size
from simulation.model.objects import Json, merge_patch
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario, ScenarioEvent
from simulation.model.times import MINUTE_MS, parse_duration
from simulation.model.workloads import Job
from simulation.studies.rehearsal.outcome import Outcome
from simulation.studies.rehearsal.run import Draft, FollowedRun

# Longer than a Deployment's default progress deadline, and than an autoscaler's wait to scale down.
_TIME_TO_RECOVER_MS = 15 * MINUTE_MS


class Base:
    """The scenario once its own events and later manifests have happened, and it has settled.

    Changes come at `at_ms`. `cluster` and `workloads` are as they stand then, and only to be read.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario = without_interruptions(cut_at_until(scenario))
        self._run = run = FollowedRun(scenario)
        run.run_to(0)
        self.first_nodes = run.nodes()
        self.settled = run.settle(_last_change_ms(scenario))
        run.begin()
        run.cluster.dispatcher.warm_up()  # Or else each fork would.
        self.at_ms, self.cluster = run.at_ms, run.cluster
        self.workloads = run.availability.workloads
        self._without_objects = replace(scenario, objects=())

    def rehearse(self, change: Change, *, watch_ms: int = 0, everything: bool = False) -> Outcome:
        """The times in `change` count from `at_ms`. Raises InvalidInput.

        The cluster is watched until it has settled, for at least `watch_ms`, and for longer if it
        is left short of pods. With `everything`, the outcome also has the untouched workloads.
        """
        return self.rehearse_each([change], watch_ms=watch_ms, everything=everything)[0]

    def rehearse_each(
        self, changes: Iterable[Change], *, watch_ms: int = 0, everything: bool = False
    ) -> list[Outcome]:
        """Quicker than one by one: after each fork, this process too pays for pages it touches."""
        play = partial(_play, watch_ms=watch_ms, everything=everything)
        rehearsals = [self._rehearsal(change, play) for change in changes]
        self._run.expect_forks(len(rehearsals))
        drafts = [rehearsal() for rehearsal in rehearsals]
        return list(map(self._run.with_caveats, drafts))

    def _rehearsal(
        self, change: Change, play: Callable[[FollowedRun, int], Draft]
    ) -> Callable[[], Draft]:
        simulation = self._run.simulation

        def from_time_0(last_change_ms: int) -> Draft:
            run = FollowedRun(self.scenario_with(change))
            run.run_to(self.at_ms - 1)
            run.begin()
            return play(run, last_change_ms)

        def in_fork(begin: Callable[[], None], last_change_ms: int) -> Draft:
            def branch() -> Draft:
                begin()
                return play(self._run, last_change_ms)

            return self._run.in_fork(branch, partial(from_time_0, last_change_ms))

        if (events := self._plain_events(change)) is not None:
            return partial(in_fork, partial(simulation.add_events, events), _last_event_ms(events))
        scenario = self.scenario_with(change)
        known = set(self.scenario.objects)
        times = (obj.at_ms for obj in scenario.objects if obj not in known)
        last_change_ms = max([_last_event_ms(scenario.settings.events), *times])
        if simulation.can_continue_as(scenario):
            return partial(in_fork, partial(simulation.continue_as, scenario), last_change_ms)
        return partial(from_time_0, last_change_ms)

    def _plain_events(self, change: Change) -> tuple[ScenarioEvent, ...] | None:
        """All of the change, if that is events which can be read without a look at every object."""
        if change != Change(events=change.events):
            return None
        scenario = postponed(change, self.at_ms).apply(self._without_objects, check=False)
        check_run_size(scenario)
        events = scenario.settings.events[len(self.scenario.settings.events) :]
        return events if all(map(is_unforeseen, events)) else None

    def pods_of(self, workload: str) -> list[LivePod]:
        return [self._run.old_pods[number] for number in self.workloads[workload].pods]

    def time_left_ms(self) -> int:
        """From `at_ms` to the end of a plain run of the input."""
        if (end_ms := self.scenario.settings.until_ms) is None:
            end_ms = _end_of_run_ms(self.scenario) if self.cluster.clock.one_offs_due else 0
        return max(end_ms - self.at_ms, 0)

    def scenario_with(self, change: Change) -> Scenario:
        """The rehearsal as a plain Scenario, which gives the same from time 0."""
        return postponed(change, self.at_ms).apply(self.scenario, check=False)


def postponed(change: Change, by_ms: int) -> Change:
    """With its manifests and events later by this much. `fields` and `pools` hold from time 0."""

    def later(time: object) -> str:
        return f"{parse_duration(time or 0) + by_ms}ms"

    def manifest(each: Json) -> Json:
        if each["kind"] in ("Scenario", "KubeSchedulerConfiguration", "PodMetrics"):
            return each
        at = later((each["metadata"].get("annotations") or {}).get(AT))
        return merge_patch(each, {"metadata": {"annotations": {AT: at}}})

    events = [e if "after" in e else e | {"at": later(e.get("at"))} for e in change.events]
    return replace(change, manifests=list(map(manifest, change.manifests)), events=events)


def _play(run: FollowedRun, last_change_ms: int, *, watch_ms: int, everything: bool) -> Draft:
    from_ms = max(last_change_ms, run.at_ms)
    settled = run.settle(from_ms)
    settled_ms = run.cluster.clock.now_ms
    until_ms = max(from_ms + watch_ms, 0 if run.is_whole() else settled_ms + _TIME_TO_RECOVER_MS)
    if settled and until_ms > settled_ms:
        settled = run.settle(until_ms)
    return run.draft(settled=settled, settled_ms=settled_ms, everything=everything)


def cut_at_until(scenario: Scenario) -> Scenario:
    """A rehearsal may go on past `until`, but what the input puts after that never happens."""
    until_ms = scenario.settings.until_ms
    if until_ms is None or _last_change_ms(scenario) <= until_ms:
        return scenario
    written = scenario_document(scenario)["spec"].get("events") or []
    timed = zip(written, scenario.settings.events, strict=True)
    editor = Editor(
        replace(scenario, objects=tuple(obj for obj in scenario.objects if obj.at_ms <= until_ms))
    )
    editor.update_settings({"events": [each for each, event in timed if event.at_ms <= until_ms]})
    return editor.scenario


def without_interruptions(scenario: Scenario) -> Scenario:
    """A spot node that went by chance in a rehearsal would be taken for the change's doing."""
    if not scenario.settings.spot.interruptions_per_node_day:
        return scenario
    editor = Editor(scenario)
    editor.update_settings({"spot": {"interruptionsPerNodeDay": 0}})
    return editor.scenario


def _end_of_run_ms(scenario: Scenario) -> int:
    """Only a run can tell when the last of the input's Jobs and streams ends."""
    return max(chunk.end_ms for chunk in Simulation(scenario))


def _last_event_ms(events: tuple[ScenarioEvent, ...]) -> int:
    return max((event.at_ms for event in events), default=0)


def _last_change_ms(scenario: Scenario) -> int:
    """Pods and Jobs that arrive later are the cluster's traffic, and no change to it."""
    lasting = (obj.at_ms for obj in scenario.objects if not isinstance(obj, PodObject | Job))
    return max(_last_event_ms(scenario.settings.events), max(lasting, default=0))
