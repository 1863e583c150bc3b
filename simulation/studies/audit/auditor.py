"""Rehearses one case after another on a settled cluster, and has each judged."""

from collections.abc import Sequence
from functools import cached_property

from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.studies.audit.cases import NOW, Case
from simulation.studies.audit.findings import Harm
from simulation.studies.audit.judging import CaseJudge
from simulation.studies.audit.members import is_placeholder
from simulation.studies.audit.present import PresentJudge
from simulation.studies.audit.reasons import Names
from simulation.studies.rehearsal import Base, Outcome

# Longer than the rehearsal of an outage that a workload does not recover from.
_CONTROL_MS = 30 * MINUTE_MS


class Auditor:
    def __init__(self, base: Base) -> None:
        self.base = base
        self._names = Names(base.workloads)

    @cached_property
    def control(self) -> Outcome:
        """What becomes of the cluster if nothing happens to it."""
        return self.base.rehearse(NOW.change, watch_ms=_CONTROL_MS, everything=True)

    def _present(self) -> Outcome:
        """The input's own traffic may do its harm much later than any rehearsal ends."""
        watch_ms = max(self.base.time_left_ms(), _CONTROL_MS)
        outcome = self.control
        if watch_ms > _CONTROL_MS:
            outcome = self.base.rehearse(NOW.change, watch_ms=watch_ms, everything=True)
        return {**outcome, "seconds": watch_ms / SECOND_MS}

    def rehearse(self, case: Case) -> tuple[list[Harm], Outcome]:
        return self.rehearse_each([case])[0]

    def rehearse_each(self, cases: Sequence[Case]) -> list[tuple[list[Harm], Outcome]]:
        changes = (case.change for case in cases if case != NOW)
        outcomes = iter(self.base.rehearse_each(changes))
        return [
            self._judged(case, self._present() if case == NOW else next(outcomes)) for case in cases
        ]

    def _judged(self, case: Case, outcome: Outcome) -> tuple[list[Harm], Outcome]:
        judge = PresentJudge if case == NOW else CaseJudge
        harms = judge(self.base, self._names, case, outcome, self.control).harms()
        return [each for each in harms if self._matters(each)], outcome

    def _matters(self, harm: Harm) -> bool:
        is_drain = harm["rehearsal"] in ("now", "drain") and harm["severity"] == "blocked"
        return is_drain or not is_placeholder(self.base, harm["workload"])
