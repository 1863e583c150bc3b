"""`audit`: rehearses what may happen to a cluster, and says what would come to harm."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from simulation.change import Change
from simulation.model.caveats import Caveats
from simulation.model.nodes import Node, NodePool
from simulation.model.times import MINUTE_MS, SECOND_MS, format_duration
from simulation.model.workloads import DaemonSet, Replicated
from simulation.studies.arguments import Arguments, Flag, Prepared
from simulation.studies.audit.auditor import Auditor
from simulation.studies.audit.cases import NOW, Case, Rehearsal, cases_of
from simulation.studies.audit.findings import (
    SEVERITIES,
    Finding,
    Harm,
    Severity,
    findings_of,
    one_for_each_cause,
)
from simulation.studies.inputs import StudyInput
from simulation.studies.rehearsal import RehearsingStudy, Watch, cut_at_until, postponed
from simulation.studies.report import Report
from simulation.studies.study import Runs, Step, Trial
from simulation.studies.wording import count_of, join_with_and

# A part takes a second or two. Findings are shown, and other work gets its turn, between parts.
_REHEARSALS_IN_A_PART = 40
_MOST_PARTS = 400
_SHOWN_AFTERWARDS_MS = 5 * MINUTE_MS
_NOUNS: dict[Rehearsal, str] = {
    "rollout": "rollout",
    "drain": "drain",
    "node": "node failure",
    "zone": "zone failure",
    "peak": "peak",
}


class AuditQuestion(TypedDict):
    parts: int


class AuditArguments(Arguments):
    fail_on: Annotated[Severity | None, Flag(metavar="SEVERITY", command_only=True)] = Field(
        None, description="Exit with 1 on a finding this bad or worse: outage, blocked, degraded."
    )

    def prepare(self, inputs: Sequence[StudyInput]) -> Prepared:
        scenario, estimate = cut_at_until(inputs[0].scenario), 0
        for obj in scenario.objects:
            estimate += 2 * (obj.count if isinstance(obj, NodePool) else isinstance(obj, Node))
            estimate += isinstance(obj, Replicated | DaemonSet) and not obj.meta.owner
        parts = min(estimate // _REHEARSALS_IN_A_PART + 1, _MOST_PARTS)
        return Prepared(AuditQuestion(parts=parts), [scenario])

    def exit_status(self, answer: "Audit") -> int:
        failing = SEVERITIES[: SEVERITIES.index(self.fail_on) + 1] if self.fail_on else ()
        return int(any(each["severity"] in failing for each in answer["findings"]))


class Audit(Caveats):
    """`rehearsals` of `rehearsals_total` are made. Each begins `at_seconds` into the input."""

    sentence: str
    findings: list[Finding]
    rehearsals: int
    rehearsals_total: int | None
    rehearsals_by_kind: dict[Rehearsal, int]
    at_seconds: float | None
    warnings: list[str]


class Part(TypedDict):
    harms: list[Harm]
    made: dict[Rehearsal, int]
    total: int
    at_ms: int
    complete: bool
    has_pods: bool
    warnings: list[str]


class AuditStudy(RehearsingStudy[AuditArguments, AuditQuestion, Part, Audit]):
    """Rehearse every rollout, drain, node and zone failure and peak, and list what is at risk."""

    title = "Audit"

    @cached_property
    def _auditor(self) -> Auditor:
        return Auditor(self.base)

    @cached_property
    def _cases(self) -> list[Case]:
        return [NOW, *cases_of(self.base)]

    def rehearse(self, trial: Trial) -> tuple[Part, list[Mapping[str, Any]]]:
        # Every part has some of each kind, so that all take about as long.
        cases = self._cases[trial.changes["part"] :: self.question["parts"]]
        results = self._auditor.rehearse_each(cases)
        outcomes = [self._auditor.control, *(outcome for _, outcome in results)]
        part: Part = {
            "harms": one_for_each_cause(harm for harms, _ in results for harm in harms),
            "made": dict(Counter(case.rehearsal for case in cases)),
            "total": len(self._cases),
            "at_ms": self.base.at_ms,
            "complete": not any(each.get("missing") for each in outcomes),
            "has_pods": bool(self._auditor.control["workloads"])
            or any(case.scaled for case in self._cases),
            "warnings": self._auditor.control["warnings"] + self._unsettled(outcomes),
        }
        return part, [*outcomes]

    def _unsettled(self, outcomes: Sequence[Mapping[str, Any]]) -> list[str]:
        if self.base.settled and all(each["settled"] for each in outcomes):
            return []
        return ["The cluster kept changing in some rehearsals, which were judged after an hour"]

    def step(self, runs: Runs[Part]) -> Step[Audit]:
        count = self.question["parts"]
        trials = [Trial(f"part {n + 1} of {count}", changes={"part": n}) for n in range(count)]
        parts = [part for trial in trials if (part := runs.get(trial))]
        wanted = [trial for trial in trials if not runs.get(trial)]
        made: Counter[Rehearsal] = sum((Counter(part["made"]) for part in parts), Counter())
        answer: Audit = {
            "sentence": "",
            "findings": findings_of(harm for part in parts for harm in part["harms"]),
            "rehearsals": made.total(),
            "rehearsals_total": parts[0]["total"] if parts else None,
            "rehearsals_by_kind": {kind: made[kind] for kind in ("now", *_NOUNS)},
            "at_seconds": parts[0]["at_ms"] / SECOND_MS if parts else None,
            "warnings": list(dict.fromkeys(each for part in parts for each in part["warnings"])),
        }
        answer["sentence"] = _sentence(answer, parts, is_final=not wanted)
        return Step(wanted, answer, len(parts) / count)

    def watch(self, answer: Audit, number: int) -> Watch:
        finding = answer["findings"][number]
        at_ms = round((answer["at_seconds"] or 0) * SECOND_MS)
        until_ms = at_ms + round(finding["seconds"] * SECOND_MS) + _SHOWN_AFTERWARDS_MS
        return Watch(finding["text"], postponed(Change(events=finding["events"]), at_ms), until_ms)

    @staticmethod
    def report(answer: Audit, /) -> Report:
        findings = [f"{each['severity'].upper()}: {each['text']}" for each in answer["findings"]]
        made = answer["rehearsals_by_kind"]
        kinds = [count_of(made[kind], noun) for kind, noun in _NOUNS.items() if made[kind]]
        at_ms = round((answer["at_seconds"] or 0) * SECOND_MS)
        when = f", {format_duration(at_ms)} into the input" if at_ms > MINUTE_MS else ""
        method = f"Rehearsed{when}: {join_with_and(['the cluster as it is', *kinds])}."
        return Report([answer["sentence"], *findings, method])


def _sentence(answer: Audit, parts: Sequence[Part], *, is_final: bool) -> str:
    if parts and not parts[0]["has_pods"]:
        return "There is nothing to audit: the input has no workloads and no running pods."
    made, findings = count_of(answer["rehearsals"], "rehearsal"), answer["findings"]
    made += "" if is_final else " so far"
    caveat = "" if all(part["complete"] for part in parts) else ", but not all of it is simulated"
    if not findings:
        return f"No risk was found in {made}{caveat}."
    counts = Counter(each["severity"] for each in findings)
    kinds = [f"{counts[each]:,} {each}" for each in SEVERITIES if counts[each]]
    if counts["outage"]:
        kinds[0] = count_of(counts["outage"], "outage")
    return f"{count_of(len(findings), 'risk')} in {made}: {join_with_and(kinds)}."
