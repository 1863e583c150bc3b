"""The fewest nodes of a pool that meet a goal."""

from collections.abc import Mapping, Sequence

from simulation.change import Change
from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.inputs import StudyInput, with_pools
from simulation.studies.plan import goal, trials
from simulation.studies.plan.answer import Plan
from simulation.studies.plan.candidates import CandidateWriter, describe_best, ranked
from simulation.studies.plan.question import PlanArguments, PlanQuestion, plan_question
from simulation.studies.plan.report import plan_report
from simulation.studies.plan.search import Search, SearchResult
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.report import Report
from simulation.studies.study import Prepared, Step, Study, Trial, TrialsNeeded

# A guess at how many more runs a search will ask for, which only affects `progress`.
_RUNS_AHEAD = 4


class PlanStudy(Study[PlanArguments, PlanQuestion, PlanMeasurement, Plan]):
    """Find the fewest nodes that meet the goal.

    The goal is the Scenario's `expect`, or else that every workload is ready at the end, no pod
    is pending or lost, and waits are short. The command exits with 1 if no count meets it or,
    with --check, if the pool's own count does not.
    """

    @classmethod
    def prepare(cls, arguments: PlanArguments, inputs: Sequence[StudyInput]) -> Prepared:
        scenario = with_pools(inputs[0].scenario)
        return Prepared(plan_question(arguments, scenario), [scenario])

    @classmethod
    def report(cls, answer: Plan) -> Report:
        return plan_report(answer)

    @classmethod
    def exit_status(cls, answer: Plan, arguments: PlanArguments) -> int:
        return int(not answer["enough"] if arguments.check else answer["count"] is None)

    def change(self, trial: Trial) -> Change:
        return trials.change_for(self.question, trial.changes)

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> PlanMeasurement:
        scenario = self.scenario(trial)
        return trials.measure(scenario, self.question, trial.changes, summary, result.capacity())

    def step(
        self, measurements: Mapping[str, PlanMeasurement], runs: Mapping[str, int]
    ) -> Step[Plan]:
        question, given = self.question, self.input()
        writer = CandidateWriter(question["survive"], measurements, runs)
        searches = {}
        for pool in question["pools"]:
            scenario = trials.resize(question, pool, None).apply(given, check=False)
            searches[pool] = Search(scenario, question, pool, measurements)
        wanted: list[Trial] = []
        candidates, ahead = [], 0
        for search in searches.values():
            found: SearchResult | None = None
            try:
                found = search.find()
                if question["check"]:
                    search.failure(search.pool.count, strict=True)
            except TrialsNeeded as needed:
                wanted += needed.trials
                ahead += len(needed.trials) + search.outages_left + _RUNS_AHEAD
            candidates.append(writer.candidate(search, found))

        plan: Plan = {
            "sentence": "",
            "pool": None,
            "count": None,
            "cost_per_hour": None,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "enough": None,
            "goal": goal.describe(
                given.settings.expectations, question["max_wait_ms"], question["survive"]
            ),
            "survive": question["survive"],
            "candidates": candidates,
            "warnings": list(question["warnings"]),
        }
        if wanted:
            return Step(wanted, plan, len(measurements) / (len(measurements) + ahead))
        self._conclude(plan, searches, writer)
        return Step([], plan, 1)

    def _conclude(
        self, plan: Plan, searches: Mapping[str, Search], writer: CandidateWriter
    ) -> None:
        priced = [name for name, each in searches.items() if each.pool.price_per_hour is not None]
        plan["candidates"] = ranked(plan["candidates"], priced)
        plan["sentence"] = describe_best(plan["candidates"], priced)
        best = plan["candidates"][0]
        search = searches[best["pool"]]
        plan["limit"] = best["limit"]
        if best["count"] is not None:
            plan["pool"], plan["count"] = best["pool"], best["count"]
            plan["cost_per_hour"], plan["minimum"] = best["cost_per_hour"], best["minimum"]
            plan["one_fewer"] = best["one_fewer"]
        elif len(searches) == 1:
            plan["pool"] = best["pool"]

        last_run = search.normal_run(
            best["trials"][-1]["count"] if best["count"] is None else best["count"]
        )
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
                plan["sentence"] += f" {writer.describe_failure(failure)}"
