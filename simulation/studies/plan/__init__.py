"""The fewest nodes of a pool that meet a goal."""

from collections.abc import Mapping

from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.plan import goal, trials
from simulation.studies.plan.answers import Answers, ranked, verdict
from simulation.studies.plan.asking import prepare_plan, with_pools
from simulation.studies.plan.search import Found, Search
from simulation.studies.plan.trials import PlanQuestion, PlanReading
from simulation.studies.study import Step, Study, Trial, Unfinished
from simulation.studies.views import Plan

__all__ = ["PlanStudy", "prepare_plan", "with_pools"]

# About how many runs a search has left, for all that it knows.
_RUNS_AHEAD = 4


class PlanStudy(Study[PlanQuestion, PlanReading, Plan]):
    kind = "plan"

    def scenario(self, trial: Trial) -> Scenario:
        return trials.scenario_of(self.input(), self.question, trial.changes)

    def read(self, trial: Trial, summary: SummaryView, result: RunView) -> PlanReading:
        scenario = self.scenario(trial)
        return trials.read(scenario, self.question, trial.changes, summary, result.capacity())

    def step(self, readings: Mapping[str, PlanReading], runs: Mapping[str, int]) -> Step[Plan]:
        question, given = self.question, self.input()
        answers = Answers(question["survive"], readings, runs)
        searches = {
            pool: Search(trials.alone(given, question, pool), question, pool, readings)
            for pool in question["pools"]
        }
        wanted: list[Trial] = []
        candidates, ahead = [], 0
        for search in searches.values():
            found: Found | None = None
            try:
                found = search.find()
                if question["check"]:
                    search.failure(search.pool.count, strict=True)
            except Unfinished as unfinished:
                wanted += unfinished.trials
                ahead += len(unfinished.trials) + search.outages_to_come + _RUNS_AHEAD
            candidates.append(answers.candidate(search, found))

        plan: Plan = {
            "sentence": "",
            "pool": None,
            "count": None,
            "cost_per_hour": None,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "enough": None,
            "goal": goal.in_words(
                given.settings.expectations, question["max_wait_ms"], question["survive"]
            ),
            "survive": question["survive"],
            "candidates": candidates,
            "warnings": list(question["warnings"]),
        }
        if wanted:
            return Step(wanted, plan, len(readings) / (len(readings) + ahead))
        self._conclude(plan, searches, answers)
        return Step([], plan, 1)

    def _conclude(self, plan: Plan, searches: Mapping[str, Search], answers: Answers) -> None:
        priced = [name for name, each in searches.items() if each.pool.price_per_hour is not None]
        plan["candidates"] = ranked(plan["candidates"], priced)
        plan["sentence"] = verdict(plan["candidates"], priced)
        best = plan["candidates"][0]
        search = searches[best["pool"]]
        plan["limit"] = best["limit"]
        if best["count"] is not None:
            plan["pool"], plan["count"] = best["pool"], best["count"]
            plan["cost_per_hour"], plan["minimum"] = best["cost_per_hour"], best["minimum"]
            plan["one_fewer"] = best["one_fewer"]
        elif len(searches) == 1:
            plan["pool"] = best["pool"]

        shown = search.plain(
            best["trials"][-1]["count"] if best["count"] is None else best["count"]
        )
        plan["warnings"] += shown["warnings"]
        if plan["survive"] and not shown["has_workloads"]:
            plan["warnings"].append(
                "No workload keeps its pods ready, so any count survives: give a Deployment or a "
                "StatefulSet, or put the outage in the Scenario's events"
            )
        if self.question["check"]:
            has = search.pool.count
            failure = search.failure(has, strict=True)
            plan["enough"] = failure is None
            judgement = "which is enough" if failure is None else "which does not meet the goal"
            plan["sentence"] = f"{best['pool']} has {has:,}, {judgement}. {plan['sentence']}"
            if failure and best["count"] is not None and has != best["count"] - 1:
                plan["sentence"] += f" {answers.failure(failure)}"
