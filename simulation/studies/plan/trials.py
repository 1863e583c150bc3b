"""A plan's runs: the scenario of each, and what is read from it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from simulation.explaining.unfit import unfit_pods
from simulation.model.quantities import PODS
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.times import HOUR_MS, SECOND_MS
from simulation.results.figures.capacity import Capacity, Demand
from simulation.studies.editing import interrupted, pools_of, resized
from simulation.studies.plan import bounds, goal, outages
from simulation.studies.study import Trial
from simulation.studies.views import Survive
from simulation.studies.wording import counted, limit_in, without_afterthoughts


class PlanQuestion(TypedDict):
    """`pools` are alternatives. With `check`, the count that the input gives is judged too."""

    pools: list[str]
    survive: Survive | None
    max_wait_ms: int | None
    check: bool
    warnings: list[str]


class PlanReading(TypedDict):
    """`hopeless` says why more nodes would not help. `why` is what kept pods from a node."""

    too_few: list[str]
    too_many: list[str]
    hopeless: str | None
    limit: str | None
    why: str | None
    pods: int
    unplaced: Demand
    cost: float | None
    cost_per_hour: float | None
    wait_p95_seconds: float | None
    pending: int
    lost: int
    has_workloads: bool
    warnings: list[str]
    # Only of a run without an outage:
    needs: bounds.Needs | None
    outage_ms: int
    places: list[str]


def plain_trial(pool: str, count: int) -> Trial:
    return Trial(f"{counted(count, 'node')} of {pool}", changes={"pool": pool, "count": count})


def outage_trial(plain: Trial, survive: Survive, place: str, at_ms: int) -> Trial:
    changes = {**plain.changes, "place": place, "at_ms": at_ms}
    name = f"{plain.name}, without {survive} {place}"
    return Trial(name, changes=changes, until_ms=at_ms + goal.RECOVERY_MS)


def alone(scenario: Scenario, question: PlanQuestion, pool: str) -> Scenario:
    """With no nodes in the other candidates."""
    for rival in question["pools"]:
        if rival != pool:
            scenario = resized(scenario, rival, 0, fixed=True)
    return scenario


def scenario_of(given: Scenario, question: PlanQuestion, changes: Mapping[str, Any]) -> Scenario:
    pool, survive = changes["pool"], question["survive"]
    scenario = resized(alone(given, question, pool), pool, changes["count"], fixed=True)
    if survive and "place" in changes:
        return interrupted(scenario, outages.removal(survive, changes["place"], changes["at_ms"]))
    return scenario


def read(
    scenario: Scenario,
    question: PlanQuestion,
    changes: Mapping[str, Any],
    summary: SummaryView,
    capacity: Capacity,
) -> PlanReading:
    """`scenario` is the trial's own."""
    plain = "place" not in changes
    unplaced = capacity.unplaced_demand()
    if plain:
        short = goal.shortfall(summary, int(unplaced.get(PODS, 0)), question["max_wait_ms"])
    else:
        short = goal.Shortfall(goal.unready(summary), [])
    cost, hours = summary["cost"], summary["simulated_seconds"] * SECOND_MS / HOUR_MS
    reading: PlanReading = {
        "too_few": short.too_few,
        "too_many": short.too_many,
        "hopeless": None,
        "limit": None,
        "why": None,
        "pods": summary["pods"]["total"],
        "unplaced": unplaced,
        "cost": cost,
        "cost_per_hour": round(cost / hours, 4) if cost is not None and hours else None,
        "wait_p95_seconds": summary["wait_seconds"]["p95"],
        "pending": summary["pods"]["pending"],
        "lost": summary["disruptions"]["lost"],
        "has_workloads": bool(summary["workloads"]),
        "warnings": summary["warnings"] if plain else [],
        "needs": bounds.needs(scenario, changes["pool"], summary, capacity) if plain else None,
        "outage_ms": 0,
        "places": [],
    }
    if short.too_few:
        reading["limit"], reading["why"] = _obstacle(summary, capacity)
        if not short.wants_idle_nodes:
            reading["hopeless"] = _why_hopeless(scenario, question, changes, summary, capacity)
    elif plain and question["survive"]:
        reading["outage_ms"], reading["places"] = outages.outages(capacity, question["survive"])
    return reading


def _obstacle(summary: SummaryView, capacity: Capacity) -> tuple[str | None, str | None]:
    unschedulable = [each for each in summary["stuck"] if each["reason"] == "Unschedulable"]
    if unschedulable:
        worst = max(unschedulable, key=lambda each: each["count"])
        return limit_in(worst["message"]), worst["text"].rstrip(".")
    if summary["stuck"]:
        return None, summary["stuck"][0]["text"].rstrip(".")
    if message := capacity.longest_waited_message():
        return limit_in(message), f"Pods waited because {without_afterthoughts(message)}"
    return None, None


def _why_hopeless(
    scenario: Scenario,
    question: PlanQuestion,
    changes: Mapping[str, Any],
    summary: SummaryView,
    capacity: Capacity,
) -> str | None:
    events = scenario.settings.events
    if not summary["expectations"]:
        if not capacity.had_unplaced_or_stopped_pods():
            return "no pod ever lacks a node"
        if not any(event.action in ("label", "taint", "patch") for event in events):
            stuck = {each["workload"] or each["object"] for each in summary["stuck"]}
            for unfit in unfit_pods(scenario) if stuck else ():
                if unfit["object"] in stuck:
                    return f"{unfit['object']} could not run even on an empty node"
    if capacity.had_kubelet_refusals():
        return None  # The scheduler does not look for room, so empty nodes prove nothing.
    # A node may be unused only because an event took it out of service.
    singled_out = sum(e.target.kind == "Node" and e.target.name is not None for e in events)
    unused = Counter(capacity.unused_nodes(changes["pool"]))
    zones = pools_of(scenario)[changes["pool"]].zones or (None,)
    lost = changes.get("place") if question["survive"] == "zone" else None
    left = [zone for zone in zones if lost is None or zone != lost]
    if not left:
        return "the whole pool is in that zone"
    if all(unused[zone] > singled_out for zone in left):
        return "some nodes stay empty" + " in every zone" * (len(left) > 1)
    return None
