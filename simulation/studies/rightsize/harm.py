"""What counts as harm, at the peak and over the input's own curves, events and arrivals."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from simulation.change import Change
from simulation.change.manifests import Editor
from simulation.engine import Simulation
from simulation.loading.applying.resource_patches import why_inapplicable
from simulation.loading.patching import strategic_merge
from simulation.model.objects import Json
from simulation.model.pods import PodObject
from simulation.model.quantities import CPU, format_amount
from simulation.model.scenario import Scenario
from simulation.model.times import SECOND_MS
from simulation.model.workloads import Job, PodStream
from simulation.studies.check.answer import CheckProblem, problem_with
from simulation.studies.check.judging import problems_of
from simulation.studies.rehearsal import Outcome
from simulation.studies.rehearsal.base import without_interruptions
from simulation.studies.rehearsal.outcome import WorkloadOutcome
from simulation.studies.rehearsal.run import FollowedRun
from simulation.studies.wording import format_number, format_seconds

# Two runs place their pods differently, and round a load's shares, so no figure is quite the same.
_NOISE = 1.05
_NOISE_MILLICORES = 5
_NOISE_CPU_SECONDS = 1
_NOISE_WAIT_SECONDS = 1


def harms_of(without: Outcome, changed: Outcome) -> Iterator[CheckProblem]:
    for each in problems_of(without, changed):
        if each["reason"] != "Unavailable" or _is_lost(changed["workloads"][each["object"]]):
            yield each
    for key, load in changed["unserved"].items():
        anyway = without["unserved"][key]["millicores"] if key in without["unserved"] else 0
        if load["millicores"] > anyway + _NOISE_MILLICORES:
            text = f"{key} cannot serve {format_amount(CPU, load['millicores'])} of its CPU load"
            yield problem_with(key, "Unserved", text)
    if (excess := changed["overused_cpu"]) > without["overused_cpu"] + _NOISE_MILLICORES:
        text = f"Pods need {format_amount(CPU, excess)} more CPU than their nodes have"
        yield problem_with("cluster", "Unserved", text)


def _is_lost(workload: WorkloadOutcome) -> bool:
    """A gap in a restart is the price of any change. A static pod is meant to go with its node."""
    is_static = workload["desired"] is None and "Drained" not in workload["disrupted"]
    return not (workload["ready"] or is_static)


class Variant(NamedTuple):
    """A dump changes by these `events`, as its pods are there already. Any other input has the
    `patches`, and lacks the nodes that are `gone`, from its start."""

    patches: Mapping[str, Json] = {}
    events: Sequence[Json] = ()
    gone: Sequence[str] = ()


class _Played(NamedTuple):
    """The last three leave out the time for which the change itself takes."""

    outcome: Outcome
    unserved_cpu_seconds: dict[str, float]
    pending_pod_seconds: float
    pods: int


class Timeline:
    """The input as it is written, where it has more to it than one state."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, settings = without_interruptions(scenario), scenario.settings
        self._is_dump = any(isinstance(obj, PodObject) and obj.phase for obj in scenario.objects)
        self._exists = bool(
            settings.events
            or any(len(load.points) > 1 for load in settings.loads)
            or any(obj.at_ms or isinstance(obj, PodStream) for obj in scenario.objects)
            or (not self._is_dump and any(isinstance(obj, Job) for obj in scenario.objects))
        )
        self._controls: dict[str, _Played] = {}

    @cached_property
    def _end_ms(self) -> int:
        until_ms = self._scenario.settings.until_ms
        return until_ms or max(chunk.end_ms for chunk in Simulation(self._scenario))

    def harms(self, before: Variant, after: Variant, over_ms: int) -> list[CheckProblem]:
        """The events of both are over at `over_ms`."""
        if not self._exists:
            return []
        over_ms *= self._is_dump
        times = over_ms, max(over_ms + 1, self._end_ms)
        if (key := repr((before, times))) not in self._controls:
            self._controls[key] = _play(self._scenario_of(before), *times)
        old, new = self._controls[key], _play(self._scenario_of(after), *times)
        return [*harms_of(old.outcome, new.outcome), *_harms_over_time(old, new)]

    def _scenario_of(self, variant: Variant) -> Scenario:
        patches, events, gone = variant
        if self._is_dump:
            return Change(events=events).apply(self._scenario, check=False)
        editor = Editor(self._scenario)
        manifests = [
            strategic_merge(obj.given, {"spec": patch["spec"]})
            for obj in self._scenario.objects
            if (patch := patches.get(obj.meta.key)) and not why_inapplicable(patch, obj.given)
        ]
        if manifests:
            editor.overwrite(manifests)
        nodes = [each for each in events if "scale" in each]
        nodes += ({"at": 0, "delete": f"node/{name}"} for name in gone)
        return Change(events=nodes).apply(editor.scenario, check=False)


def _play(scenario: Scenario, from_ms: int, to_ms: int) -> _Played:
    run = FollowedRun(scenario)
    run.run_to(0)
    run.begin()

    def so_far(at_ms: int) -> _Played:
        run.run_to(at_ms)
        outcome = run.with_caveats(run.draft(settled=True, settled_ms=at_ms, everything=True))
        unserved = {key: each["cpu_seconds"] for key, each in outcome["unserved"].items()}
        pending_ms = sum(each.pending_pod_ms for each in run.availability.effects.values())
        return _Played(outcome, unserved, pending_ms / SECOND_MS, run.cluster.pods.created)

    if not from_ms:
        return so_far(to_ms)
    early, late = so_far(from_ms), so_far(to_ms)
    return _Played(
        late.outcome,
        {k: n - early.unserved_cpu_seconds.get(k, 0) for k, n in late.unserved_cpu_seconds.items()},
        late.pending_pod_seconds - early.pending_pod_seconds,
        late.pods - early.pods,
    )


def _harms_over_time(before: _Played, after: _Played) -> Iterator[CheckProblem]:
    for key, seconds in after.unserved_cpu_seconds.items():
        anyway = before.unserved_cpu_seconds.get(key, 0)
        if seconds > anyway * _NOISE + _NOISE_CPU_SECONDS:
            text = f"{key} leaves {format_number(seconds)} CPU seconds of its load unserved"
            yield problem_with(key, "Unserved", f"{text}, against {format_number(anyway)}")
    old, new = (each.pending_pod_seconds / max(each.pods, 1) for each in (before, after))
    if new > old * _NOISE + _NOISE_WAIT_SECONDS:
        text = f"A pod waits {format_seconds(new)} on average, against {format_seconds(old)}"
        yield problem_with("cluster", "Unschedulable", text)
