"""The fewest nodes of a pool that meet a goal."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.plan import goal, trials
from simulation.studies.plan.answer import Plan, RuledOut, name_of
from simulation.studies.plan.bounds import Bounds
from simulation.studies.plan.candidates import (
    candidate_of,
    describe_best,
    describe_failure,
    ranked,
    set_aside_at,
)
from simulation.studies.plan.cheapest_type import Pools, TypeSearch
from simulation.studies.plan.making import TrialMaker, resized
from simulation.studies.plan.question import PlanArguments, PlanQuestion
from simulation.studies.plan.replicas import growth
from simulation.studies.plan.report import plan_report
from simulation.studies.plan.search import Search, SearchResult
from simulation.studies.plan.sentences import describe_growth, describe_set_aside, names_of
from simulation.studies.plan.sweeps import PlanRuns, Sweep
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.plan.type_sentences import assumptions_of, describe_saving, warnings_of
from simulation.studies.study import Runs, Step, Study, Trial, TrialsNeeded
from simulation.studies.wording import count_of

# A guess at how many more runs a search will ask for, which only affects `progress`.
_RUNS_AHEAD = 4
_TYPES_TO_A_RUN = 8
# Unasked, a second search for the autoscalers' maximums is made only if it stays this small.
_MOST_PODS_UNASKED = 1000
_MOST_RUNS_UNASKED = 60


@dataclass
class _Progress:
    """Each search, with its result once it has one, and the trials that they wait for."""

    found: dict[Search, SearchResult | None] = field(default_factory=dict)
    wanted: list[Trial] = field(default_factory=list)
    runs_left: int = 0
    ruled_out: list[RuledOut] = field(default_factory=list)


class PlanStudy(Study[PlanArguments, PlanQuestion, PlanMeasurement | Sweep, Plan]):
    """Find the fewest nodes that meet the goal, or the cheapest instance type and count.

    The goal is the Scenario's `expect`, or else that every workload is ready at the end, no pod
    is pending or lost, and waits are short. What no count would mend is named and set aside. The
    command exits with 1 if no count meets the goal. With --check, it exits with 1 if the pool's
    own count does not, or sets aside what has no disruption budget that is still met; with 2 if
    there is no workload; and with 3 if the count is enough, but the result is incomplete.
    """

    report = staticmethod(plan_report)

    @cached_property
    def _maker(self) -> TrialMaker:
        return TrialMaker(self.input(), self.question)

    def scenario(self, trial: Trial) -> Scenario:
        return self._maker.scenario(trial)

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> PlanMeasurement:
        return trials.measure(self.scenario(trial), self.question, trial.changes, summary, result)

    def is_rehearsal(self, trial: Trial) -> bool:
        return "places" in trial.changes

    def run_trial(self, trial: Trial) -> Json:
        if self.is_rehearsal(trial):
            sweep, caveats = self._maker.sweep(trial)
            return {"measurement": sweep, "caveats": caveats}
        if self.question["survive"] and "place" not in trial.changes:
            return self._maker.without_outage(
                trial, lambda result: self.keep(trial, result.summary().to_dict(), result)
            )
        return super().run_trial(trial)

    def step(self, runs: Runs[PlanMeasurement | Sweep]) -> Step[Plan]:
        known = PlanRuns(runs)
        plan, progress = self._plan(known)
        # Outages that fail or set something aside are run once more, for people to look at.
        wanted = progress.wanted + [e for e in known.linked.values() if "place" in e.changes]
        share = runs.progress(max(progress.runs_left, len(wanted))) if wanted else 1
        return Step(wanted, plan, share, known.read)

    def _plan(self, runs: PlanRuns) -> tuple[Plan, _Progress]:
        question, survive = self.question, self.question["survive"]
        progress = self._choose_type(runs) if "types" in question else self._size_pools(runs)
        groups = question.get("groups", ())
        candidates = [candidate_of(*each, groups) for each in progress.found.items()]

        settings = self.input().settings
        plan: Plan = {
            "sentence": "",
            "pool": None,
            "count": None,
            "cost_per_hour": None,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "enough": None,
            "goal": goal.describe(settings, question["max_wait_ms"], survive),
            "survive": survive,
            "candidates": candidates,
            "warnings": list(question["warnings"]),
            "set_aside": [],
            "replicas": [],
            "count_at_max_replicas": None,
            "replaces": question.get("replaces", []),
            "instance_type": None,
            "ruled_out": [],
        }
        if progress.wanted:
            return plan, progress
        plan["ruled_out"] = progress.ruled_out
        searches = {search.name: search for search in progress.found}
        try:
            return self._concluded(plan, searches), progress
        except TrialsNeeded as needed:
            return plan, _Progress(wanted=needed.trials, runs_left=len(needed.trials) + _RUNS_AHEAD)

    def _size_pools(self, runs: PlanRuns) -> _Progress:
        progress = _Progress()
        for pool in self.question["pools"]:
            search = Search(self._bounds[pool], runs, at_max=self.question.get("at_max", False))
            progress.found[search] = None
            try:
                progress.found[search] = search.find()
                if self.question["check"]:
                    search.failure(search.pool.count, strict=True)
            except TrialsNeeded as needed:
                progress.wanted += needed.trials
                progress.runs_left += len(needed.trials) + _RUNS_AHEAD
        return progress

    def _choose_type(self, runs: PlanRuns) -> _Progress:
        bounds, at_max = self._bounds[self.question["pools"][0]], self.question["at_max"]
        types = TypeSearch(
            self._pools,
            lambda pool: Search(bounds.with_pool(pool), runs, at_max=at_max, retyped=True),
        )
        try:
            types.find()
        except TrialsNeeded as needed:
            runs_left = len(needed.trials) + len(types.left) // _TYPES_TO_A_RUN + _RUNS_AHEAD
            return _Progress(types.searches, needed.trials, runs_left)
        return _Progress(types.searches, ruled_out=types.ruled_out)

    @cached_property
    def _pools(self) -> Pools:
        return Pools(self.input(), self.question["pools"][0], self.question["types"])

    @cached_property
    def _bounds(self) -> dict[str, Bounds]:
        question = self.question
        return {
            pool: Bounds(resized(self.input(), question, pool, None), pool, question["survive"])
            for pool in question["pools"]
        }

    def _concluded(self, unfinished: Plan, searches: Mapping[str, Search]) -> Plan:
        """Raises TrialsNeeded."""
        plan = unfinished.copy()
        ranking = plan["candidates"] = ranked(plan["candidates"], searches)
        best, search = ranking[0], searches[name_of(ranking[0])]
        is_priced = search.pool.price_per_hour is not None
        plan["sentence"] = describe_best(ranking, len(plan["ruled_out"]), is_priced=is_priced)
        plan["count"], plan["cost_per_hour"] = best["count"], best["cost_per_hour"]
        plan["minimum"], plan["limit"] = best["minimum"], best["limit"]
        plan["one_fewer"], plan["set_aside"] = best["one_fewer"], best["set_aside"]
        if best["count"] is not None or len(searches) == 1:
            plan["pool"] = best["pool"]

        last_count = best["trials"][-1]["count"] if best["count"] is None else best["count"]
        last_run = search.normal_run(last_count)
        plan["replicas"] = last_run["replicas"]
        plan["warnings"] = [*plan["warnings"], *last_run["warnings"]]
        if plan["survive"] and not last_run["has_workloads"]:
            plan["warnings"].append(
                "No workload keeps its pods ready, so any count survives: give a Deployment or a "
                "StatefulSet, or put the outage in the Scenario's events"
            )
        if plan["count"] and search.instance_type:
            plan["instance_type"], pool = search.instance_type, search.pool
            plan["sentence"] += describe_saving(self._pools.retyper.pool, pool, plan["count"])
            plan["warnings"] += warnings_of(self.input(), self._pools, pool)
            plan["assumptions"] = list(assumptions_of(self._pools, pool))
        if plan["count"] is not None and not search.at_max:
            self._add_count_at_max(plan, search, last_run["pods"])
        if self.question["check"]:
            _judge_own_count(plan, search, is_complete=last_run["complete"])
        return plan

    def _add_count_at_max(self, plan: Plan, search: Search, pods: int) -> None:
        if not (more := sum(map(growth, plan["replicas"]))):
            return
        outcome = ": --replicas max sizes for that"
        if pods + more <= _MOST_PODS_UNASKED and len(search.trials) <= _MOST_RUNS_UNASKED:
            at_max = Search(
                search.bounds, search.runs, at_max=True, retyped=bool(search.instance_type)
            )
            count = plan["count_at_max_replicas"] = at_max.find(prove=False).count
            outcome = ", for which no count meets the goal"
            if count is not None:
                outcome = f", which would take {count_of(count, 'node')}"
                known = {each["object"] for each in plan["set_aside"]}
                aside = [each["object"] for each in set_aside_at(at_max, count)]
                if aside := [key for key in aside if key not in known]:
                    outcome += f", and still leave {names_of(aside)} short"
        plan["sentence"] += f" {describe_growth(plan['replicas'], outcome)}"


def _judge_own_count(plan: Plan, search: Search, *, is_complete: bool) -> None:
    own = search.pool.count
    failure = search.failure(own, strict=True)
    aside = [] if failure else set_aside_at(search, own)
    unexcused = [each["object"] for each in aside if each["budget"] != "met"]
    plan["enough"] = not (failure or unexcused)
    judgement = "which is enough" + " for what is simulated" * (not is_complete)
    if failure or unexcused:
        judgement = "which does not meet the goal"
    if unexcused:
        falls = "fall" + "s" * (len(unexcused) == 1)
        judgement += f": {names_of(unexcused)} {falls} short, with no disruption budget that is met"
    sentences = [f"{search.pool.meta.name} has {own:,}, {judgement}.", plan["sentence"]]
    if failure and plan["count"] is not None and own != plan["count"] - 1:
        sentences.append(describe_failure(search, failure))
    said = {(each["object"], each["budget"]) for each in plan["set_aside"]}
    if unsaid := [each for each in aside if (each["object"], each["budget"]) not in said]:
        sentences += describe_set_aside(unsaid, lead=f"With {own:,},")
    plan["sentence"] = " ".join(sentences)
