"""How many more replicas of a workload fit, and what stops the next one.

The workload is really scaled, so quotas, volumes and every rule of the scheduler have their say.
"""

from collections.abc import Callable, Mapping

from typing_extensions import TypedDict

from simulation.model.autoscaling import PodAutoscaler
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.times import DAY_MS, HOUR_MS, SECOND_MS, format_duration
from simulation.model.workloads import Replicated, StatefulSet
from simulation.results import RunView
from simulation.studies.editing import interrupted, pools_of
from simulation.studies.naming import find_object
from simulation.studies.study import Prepared, Step, Study, Trial, Unfinished, refuse
from simulation.studies.views import Headroom
from simulation.studies.wording import counted, limit_in, without_afterthoughts

_TRIED_REPLICAS = (256, 2048, 16_384, 131_072)
# How long the new pods get. A StatefulSet makes each only once the one before it is ready.
_PATIENCE_MS = (SECOND_MS, HOUR_MS, DAY_MS)


class HeadroomQuestion(TypedDict):
    workload: str
    at_ms: int | None


class HeadroomReading(TypedDict):
    peak_ms: int
    replicas: int | None
    placed: int
    limit: str | None
    refusal: str | None
    warnings: list[str]


def prepare_headroom(scenario: Scenario, target: str, at_ms: int | None = None) -> Prepared:
    """Without `at_ms`, it is asked at the peak of demand."""
    obj = find_object(scenario, target, "target")
    if not isinstance(obj, Replicated):
        message = f"a {obj.meta.kind} has no replicas: name a Deployment, ReplicaSet or StatefulSet"
        raise refuse("target", message, "FieldValueNotSupported")
    if obj.meta.owner:
        owner = f"{obj.meta.owner.kind.lower()}/{obj.meta.owner.name}"
        if any(each.meta.key == f"{obj.meta.namespace}/{owner}" for each in scenario.objects):
            raise refuse("target", f"{target} is scaled by {owner}: name that")
    if at_ms is not None and at_ms < obj.at_ms:
        raise refuse("at", f"{target} is not applied until {format_duration(obj.at_ms)}")
    return Prepared(HeadroomQuestion(workload=obj.meta.key, at_ms=at_ms), [scenario])


class HeadroomStudy(Study[HeadroomQuestion, HeadroomReading, Headroom]):
    kind = "headroom"

    def scenario(self, trial: Trial) -> Scenario:
        if not trial.changes:
            return self.input()
        meta = find_object(self.input(), self.question["workload"], "target").meta
        when: Json = {"at": f"{trial.changes['at_ms']}ms", "namespace": meta.namespace}
        # An autoscaler would only scale it back.
        events = [
            when | {"delete": f"hpa/{obj.meta.name}"}
            for obj in self.input().objects
            if isinstance(obj, PodAutoscaler)
            and (obj.meta.namespace, obj.target.kind, obj.target.name)
            == (meta.namespace, meta.kind, meta.name)
            and obj.at_ms <= trial.changes["at_ms"]
        ]
        scale = {"scale": f"{meta.kind.lower()}/{meta.name}", "replicas": trial.changes["replicas"]}
        return interrupted(self.input(), *events, when | scale)

    def read(self, trial: Trial, summary: SummaryView, result: RunView) -> HeadroomReading:
        key, capacity = self.question["workload"], result.capacity()
        figures = summary["workloads"].get(key)
        reading: HeadroomReading = {
            "peak_ms": capacity.peak_ms()[0],
            "replicas": figures["desired"] if figures else None,
            "placed": 0,
            "limit": None,
            "refusal": None,
            "warnings": summary["warnings"],
        }
        stuck = [each for each in summary["stuck"] if each["workload"] == key]
        if trial.changes:
            reading["placed"], message, preempts = capacity.new_replicas(
                key, trial.changes["at_ms"]
            )
            if message is not None:
                only_by_force = ". It could go only where it preempts other pods" * preempts
                reading["limit"] = limit_in(message)
                reading["refusal"] = without_afterthoughts(message) + only_by_force
                return reading
        for each in stuck:
            if each["reason"] == "FailedCreate":
                reading["limit"] = "a quota" if "quota" in each["message"] else "admission"
                reading["refusal"] = each["message"].rstrip(".")
            elif each["reason"] == "Unschedulable":
                reading["limit"] = limit_in(each["message"])
                reading["refusal"] = without_afterthoughts(each["message"])
        return reading

    def step(
        self, readings: Mapping[str, HeadroomReading], runs: Mapping[str, int]
    ) -> Step[Headroom]:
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

        def reading_of(trial: Trial) -> HeadroomReading:
            answer["run"] = runs.get(trial.name)
            if trial.name not in readings:
                raise Unfinished([trial])
            return readings[trial.name]

        try:
            self._find(answer, reading_of)
        except Unfinished as unfinished:
            return Step(unfinished.trials, answer, len(readings) / (len(readings) + 2))
        return Step([], answer, 1)

    def _find(self, answer: Headroom, reading_of: Callable[[Trial], HeadroomReading]) -> None:
        key, at_ms = answer["workload"], self.question["at_ms"]
        workload = find_object(self.input(), key, "target")
        if at_ms is None:
            at_ms = max(reading_of(Trial("as it is"))["peak_ms"], workload.at_ms)
        when = format_duration(at_ms)
        moment = f"at {when}" + ", the peak of demand" * (self.question["at_ms"] is None)
        before = reading_of(Trial(f"until {when}", until_ms=at_ms))
        replicas = answer["replicas"] = before["replicas"] or 0
        answer["at_seconds"] = at_ms / SECOND_MS
        answer["warnings"] = [*before["warnings"], *self._caveats()]
        if before["refusal"]:
            answer["more"], answer["limit"] = 0, before["limit"]
            answer["sentence"] = (
                f"No more replicas of {key} fit {moment}: not even all of its {replicas:,} do. "
                f"The limit is {before['limit']}: {before['refusal']}."
            )
            return

        tried, patience = iter(_TRIED_REPLICAS), iter(_PATIENCE_MS)
        more, wait_ms = next(tried), next(patience)
        while True:
            name = f"{counted(more, 'more replica')} for {format_duration(wait_ms)}"
            changes = {"at_ms": at_ms + 1, "replicas": replicas + more}
            after = reading_of(Trial(name, changes=changes, until_ms=at_ms + wait_ms))
            if after["refusal"]:
                break
            if after["placed"] >= more and (larger := next(tried, None)):
                more = larger
            elif after["placed"] < more and (longer := next(patience, None)):
                wait_ms = longer
            else:
                break
        placed = after["placed"]
        answer["more"], answer["limit"] = placed, after["limit"]
        fit = f"of {key} fit{'s' * (placed == 1)} beside its {replicas:,} {moment}"
        if after["refusal"]:
            count = counted(placed, "more replica") if placed else "No more replicas"
            ending = f"The next is stopped by {after['limit']}: {after['refusal']}."
            answer["sentence"] = f"{count} {fit}. {ending}"
        else:
            ending = "No more were tried."
            if placed < more:
                ordered = isinstance(workload, StatefulSet) and not workload.parallel
                why = ", as each waits for the one before it to be ready" * ordered
                ending = f"No more were made and placed within a day{why}."
            answer["sentence"] = f"At least {counted(placed, 'more replica')} {fit}. {ending}"

    def _caveats(self) -> list[str]:
        elastic = [name for name, pool in pools_of(self.input()).items() if pool.autoscale]
        text = "Headroom is that of the nodes there are at the time. The autoscaler may add more to"
        return [f"{text} {', '.join(elastic)}"] if elastic else []
