"""The fewest nodes of a pool that meet a goal."""

from collections.abc import Mapping

from simulation.change import Change
from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.plan import goal, trials
from simulation.studies.plan.answer import Plan
from simulation.studies.plan.candidates import candidate_of, describe_best, describe_failure, ranked
from simulation.studies.plan.question import PlanArguments, PlanQuestion
from simulation.studies.plan.report import plan_report
from simulation.studies.plan.search import Search
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.study import Runs, Step, Study, Trial, TrialsNeeded

# A guess at how many more runs a search will ask for, which only affects `progress`.
_RUNS_AHEAD = 4


class PlanStudy(Study[PlanArguments, PlanQuestion, PlanMeasurement, Plan]):
    """Find the fewest nodes that meet the goal.

    The goal is the Scenario's `expect`, or else that every workload is ready at the end, no pod
    is pending or lost, and waits are short. The command exits with 1 if no count meets it or,
    with --check, if the pool's own count does not. --check exits with 3 if the count is enough
    for what was simulated, and the result is incomplete.
    """

    report = staticmethod(plan_report)

    def change(self, trial: Trial) -> Change:
        return trials.change_for(self.question, trial.changes)

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> PlanMeasurement:
        scenario = self.scenario(trial)
        return trials.measure(scenario, self.question, trial.changes, summary, result.capacity())

    def step(self, runs: Runs[PlanMeasurement]) -> Step[Plan]:
        question, survive = self.question, self.question["survive"]
        wanted: list[Trial] = []
        searches, candidates, runs_left = {}, [], 0
        for pool in question["pools"]:
            scenario = trials.resize(question, pool, None).apply(self.input(), check=False)
            search = searches[pool] = Search(scenario, pool, survive, runs)
            found = None
            try:
                found = search.find()
                if question["check"]:
                    search.failure(search.pool.count, strict=True)
            except TrialsNeeded as needed:
                wanted += needed.trials
                runs_left += len(needed.trials) + search.outages_left + _RUNS_AHEAD
            candidates.append(candidate_of(search, found))

        expectations = self.input().settings.expectations
        plan: Plan = {
            "sentence": "",
            "pool": None,
            "count": None,
            "cost_per_hour": None,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "enough": None,
            "goal": goal.describe(expectations, question["max_wait_ms"], survive),
            "survive": survive,
            "candidates": candidates,
            "warnings": list(question["warnings"]),
        }
        if not wanted:
            self._conclude(plan, searches)
        return Step(wanted, plan, runs.progress(runs_left))

    def _conclude(self, plan: Plan, searches: Mapping[str, Search]) -> None:
        priced = [name for name, each in searches.items() if each.pool.price_per_hour is not None]
        plan["candidates"] = ranked(plan["candidates"], priced)
        plan["sentence"] = describe_best(plan["candidates"], priced)
        best = plan["candidates"][0]
        search = searches[best["pool"]]
        plan["count"], plan["cost_per_hour"] = best["count"], best["cost_per_hour"]
        plan["minimum"], plan["limit"] = best["minimum"], best["limit"]
        plan["one_fewer"] = best["one_fewer"]
        if best["count"] is not None or len(searches) == 1:
            plan["pool"] = best["pool"]

        last_count = best["trials"][-1]["count"] if best["count"] is None else best["count"]
        last_run = search.normal_run(last_count)
        plan["warnings"] += last_run["warnings"]
        if plan["survive"] and not last_run["has_workloads"]:
            plan["warnings"].append(
                "No workload keeps its pods ready, so any count survives: give a Deployment or a "
                "StatefulSet, or put the outage in the Scenario's events"
            )
        if self.question["check"]:
            own = search.pool.count
            failure = search.failure(own, strict=True)
            plan["enough"] = failure is None
            judgement = "which is enough" if failure is None else "which does not meet the goal"
            plan["sentence"] = f"{best['pool']} has {own:,}, {judgement}. {plan['sentence']}"
            if failure and best["count"] is not None and own != best["count"] - 1:
                plan["sentence"] += f" {describe_failure(search, failure)}"
