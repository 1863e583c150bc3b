"""How many more replicas of a workload fit, and what stops the next one.

The workload is really scaled, so quotas, volumes and every rule of the scheduler apply.
"""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from simulation.change import Change
from simulation.change.lookup import find_object, pools_of
from simulation.model.autoscaling import Autoscaler
from simulation.model.caveats import Caveats
from simulation.model.errors import invalid_field
from simulation.model.objects import Json, OwnerRef
from simulation.model.summary import SummaryView
from simulation.model.times import DAY_MS, HOUR_MS, SECOND_MS, format_duration
from simulation.model.workloads import Replicated, StatefulSet
from simulation.results import RunView
from simulation.studies.arguments import Arguments, Flag, Milliseconds, Prepared
from simulation.studies.inputs import StudyInput
from simulation.studies.study import Runs, Step, Study, Trial, TrialsNeeded
from simulation.studies.wording import count_of, limiting_factor, without_preemption_part

_TRIED_REPLICAS = (256, 2048, 16_384, 131_072)
# How long to wait for the new pods. A StatefulSet makes each only once the one before it is ready.
_TRIED_WAITS_MS = (SECOND_MS, HOUR_MS, DAY_MS)


class HeadroomArguments(Arguments):
    target: Annotated[str, Flag("target", "[NAMESPACE/]KIND/NAME")] = Field(
        description="KIND/NAME or NAMESPACE/KIND/NAME"
    )
    at_ms: Annotated[Milliseconds | None, Flag(metavar="DURATION")] = Field(
        None, alias="at", description="A time in the run. By default, the peak of demand."
    )
    at_least: Annotated[int, Flag(metavar="N", command_only=True)] = Field(
        0, ge=0, description="Exit with 1 unless this many more fit."
    )

    def prepare(self, inputs: Sequence[StudyInput]) -> Prepared:
        scenario, target, at_ms = inputs[0].scenario, self.target, self.at_ms
        obj = find_object(scenario, target, "target")
        if not isinstance(obj, Replicated):
            advice = "name a Deployment, ReplicaSet or StatefulSet"
            message = f"a {obj.meta.kind} has no replicas: {advice}"
            raise invalid_field("target", message, "FieldValueNotSupported")
        if obj.meta.owner:
            owner = f"{obj.meta.owner.kind.lower()}/{obj.meta.owner.name}"
            if any(each.meta.key == f"{obj.meta.namespace}/{owner}" for each in scenario.objects):
                raise invalid_field("target", f"{target} is scaled by {owner}: name that")
        if at_ms is not None and at_ms < obj.at_ms:
            raise invalid_field("at", f"{target} is not applied until {format_duration(obj.at_ms)}")
        return Prepared(HeadroomQuestion(workload=obj.meta.key, at_ms=at_ms), [scenario])

    def exit_status(self, answer: "Headroom") -> int:
        return int((answer["more"] or 0) < self.at_least)


class Headroom(Caveats):
    """`more` replicas fit beside the `replicas` that there are. `limit` stops the next one."""

    sentence: str
    workload: str
    replicas: int | None
    more: int | None
    at_seconds: float | None
    limit: str | None
    run: int | None
    warnings: list[str]


class HeadroomQuestion(TypedDict):
    workload: str
    at_ms: int | None


class HeadroomMeasurement(TypedDict):
    peak_ms: int
    replicas: int | None
    placed: int
    limit: str | None
    refusal: str | None
    warnings: list[str]


class HeadroomStudy(Study[HeadroomArguments, HeadroomQuestion, HeadroomMeasurement, Headroom]):
    """Find how many more replicas fit, and what stops the next one."""

    parallel = False
    depends_on_timing = False
    title = "Headroom of {target}"

    def change(self, trial: Trial) -> Change:
        meta = find_object(self.input(), self.question["workload"], "target").meta
        when: Json = {"at": f"{trial.changes['at_ms']}ms", "namespace": meta.namespace}
        # Its autoscaler would scale it back. A ScaledObject takes its own along.
        autoscalers = {
            OwnerRef(obj.meta.kind, obj.meta.name): obj.meta.owner
            for obj in self.input().objects
            if isinstance(obj, Autoscaler)
            and obj.target_key == meta.key
            and obj.at_ms <= trial.changes["at_ms"]
        }
        events = [
            when | {"delete": f"{each.kind.lower()}/{each.name}"}
            for each, owner in autoscalers.items()
            if owner not in autoscalers
        ]
        scale = {"scale": f"{meta.kind.lower()}/{meta.name}", "replicas": trial.changes["replicas"]}
        return Change(fields={"scenario:expect": None}, events=[*events, when | scale])

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> HeadroomMeasurement:
        key, capacity = self.question["workload"], result.capacity()
        figures = summary["workloads"].get(key)
        measurement: HeadroomMeasurement = {
            "peak_ms": capacity.peak_ms()[0],
            "replicas": figures["desired"] if figures else None,
            "placed": 0,
            "limit": None,
            "refusal": None,
            "warnings": summary["warnings"],
        }
        stuck = [each for each in summary["stuck"] if each["workload"] == key]
        if at_ms := trial.changes.get("at_ms"):
            measurement["placed"], message, preempts = capacity.new_replicas(key, at_ms)
            if message is not None:
                preemption_note = ". It could go only where it preempts other pods" * preempts
                measurement["limit"] = limiting_factor(message)
                measurement["refusal"] = without_preemption_part(message) + preemption_note
                return measurement
        for each in stuck:
            if each["reason"] == "FailedCreate":
                measurement["limit"] = "a quota" if "quota" in each["message"] else "admission"
                measurement["refusal"] = each["message"].rstrip(".")
            elif each["reason"] == "Unschedulable":
                measurement["limit"] = limiting_factor(each["message"])
                measurement["refusal"] = without_preemption_part(each["message"])
        return measurement

    def step(self, runs: Runs[HeadroomMeasurement]) -> Step[Headroom]:
        answer: Headroom = {
            "sentence": "",
            "workload": self.question["workload"],
            "replicas": None,
            "more": None,
            "at_seconds": None,
            "limit": None,
            "run": None,
            "warnings": [],
        }

        def measured(trial: Trial) -> HeadroomMeasurement:
            answer["run"] = runs.ids.get(trial.name)
            return runs.require(trial)

        try:
            self._find(answer, measured)
        except TrialsNeeded as needed:
            return Step(needed.trials, answer, runs.progress(2))
        return Step([], answer, 1)

    def _find(self, answer: Headroom, measured: Callable[[Trial], HeadroomMeasurement]) -> None:
        key, at_ms = answer["workload"], self.question["at_ms"]
        workload = find_object(self.input(), key, "target")
        if at_ms is None:
            at_ms = max(measured(Trial("as it is"))["peak_ms"], workload.at_ms)
        when = format_duration(at_ms)
        moment = f"at {when}" + ", the peak of demand" * (self.question["at_ms"] is None)
        before = measured(Trial(f"until {when}", until_ms=at_ms))
        replicas = answer["replicas"] = before["replicas"] or 0
        answer["at_seconds"] = at_ms / SECOND_MS
        answer["warnings"] = [*before["warnings"], *self._warnings()]
        if before["refusal"]:
            answer["more"], answer["limit"] = 0, before["limit"]
            answer["sentence"] = (
                f"No more replicas of {key} fit {moment}: not even all of its {replicas:,} do. "
                f"The limit is {before['limit']}: {before['refusal']}."
            )
            return

        counts, waits = iter(_TRIED_REPLICAS), iter(_TRIED_WAITS_MS)
        more, wait_ms = next(counts), next(waits)
        while True:
            name = f"{count_of(more, 'more replica')} for {format_duration(wait_ms)}"
            changes = {"at_ms": at_ms + 1, "replicas": replicas + more}
            after = measured(Trial(name, changes=changes, until_ms=at_ms + wait_ms))
            if after["refusal"]:
                break
            if after["placed"] >= more and (larger := next(counts, None)):
                more = larger
            elif after["placed"] < more and (longer := next(waits, None)):
                wait_ms = longer
            else:
                break
        placed = after["placed"]
        answer["more"], answer["limit"] = placed, after["limit"]
        fit = f"of {key} fit{'s' * (placed == 1)} beside its {replicas:,} {moment}"
        if after["refusal"]:
            count = count_of(placed, "more replica") if placed else "No more replicas"
            ending = f"The next is stopped by {after['limit']}: {after['refusal']}."
            answer["sentence"] = f"{count} {fit}. {ending}"
        else:
            ending = "No more were tried."
            if placed < more:
                ordered = isinstance(workload, StatefulSet) and not workload.parallel
                why = ", as each waits for the one before it to be ready" * ordered
                ending = f"No more were made and placed within a day{why}."
            answer["sentence"] = f"At least {count_of(placed, 'more replica')} {fit}. {ending}"

    def _warnings(self) -> list[str]:
        autoscaled = [name for name, pool in pools_of(self.input()).items() if pool.autoscale]
        text = "Headroom is that of the nodes there are at the time. The autoscaler may add more to"
        return [f"{text} {', '.join(autoscaled)}"] if autoscaled else []
