"""A plan's runs: the scenario of each, and what is measured in it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from typing_extensions import TypedDict

from simulation.change import Change
from simulation.change.lookup import pools_of
from simulation.explaining.unfit import unfit_pods
from simulation.model.not_simulated import with_names
from simulation.model.quantities import PODS
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.times import HOUR_MS, SECOND_MS
from simulation.results.figures.capacity import Capacity, Demand
from simulation.studies.plan import bounds, goal
from simulation.studies.plan.answer import Survive
from simulation.studies.plan.outages import deletion_event, distinct_outages
from simulation.studies.plan.question import PlanQuestion
from simulation.studies.study import Trial
from simulation.studies.wording import count_of, limiting_factor, without_preemption_part

_BROKEN = (
    "Pods that are broken in the dump need a node, but the goal does not need them to be ready"
)


class PlanMeasurement(TypedDict):
    """`too_few` and `too_many` are as in `goal.Failures`.

    `hopeless` says why more nodes would not help, and `why` says what kept pods from a node.
    """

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
    needs: bounds.Demands | None
    outage_ms: int
    places: list[str]


def normal_trial(pool: str, count: int) -> Trial:
    """A run with no outage."""
    return Trial(f"{count_of(count, 'node')} of {pool}", changes={"pool": pool, "count": count})


def outage_trial(normal: Trial, survive: Survive, place: str, at_ms: int) -> Trial:
    changes = {**normal.changes, "place": place, "at_ms": at_ms}
    name = f"{normal.name}, without {survive} {place}"
    return Trial(name, changes=changes, until_ms=at_ms + goal.RECOVERY_MS)


def resize(question: PlanQuestion, pool: str, count: int | None) -> Change:
    """Gives the pool a fixed size, and empties the other candidates. `None` leaves the pool."""
    counts = {other: 0 for other in question["pools"] if other != pool}
    if count is not None:
        counts[pool] = count
    return Change(fields={f"nodepool/{name}:autoscale": None for name in counts}, pools=counts)


def change_for(question: PlanQuestion, changes: Mapping[str, Any]) -> Change:
    change, survive = resize(question, changes["pool"], changes["count"]), question["survive"]
    if not survive or "place" not in changes:
        return change
    # The expectations were written for a run without this outage.
    fields = {**change.fields, "scenario:expect": None}
    event = deletion_event(survive, changes["place"], changes["at_ms"])
    return replace(change, fields=fields, events=[event])


def measure(
    scenario: Scenario,
    question: PlanQuestion,
    changes: Mapping[str, Any],
    summary: SummaryView,
    capacity: Capacity,
) -> PlanMeasurement:
    """`scenario` is the changed one that was run."""
    pool, survive, normal = changes["pool"], question["survive"], "place" not in changes
    unplaced, broken = capacity.unplaced_demand(), goal.broken_in_dump(scenario)
    warnings = [*summary["warnings"], *[with_names(_BROKEN, broken)] * bool(broken)]
    if normal:
        failures = goal.check(summary, int(unplaced.get(PODS, 0)), question["max_wait_ms"], broken)
    else:
        failures = goal.Failures(goal.unready_workloads(summary, broken), [])
    cost, hours = summary["cost"], summary["simulated_seconds"] * SECOND_MS / HOUR_MS
    measurement: PlanMeasurement = {
        "too_few": failures.too_few,
        "too_many": failures.too_many,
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
        "warnings": warnings if normal else [],
        "needs": bounds.measure_demands(scenario, pool, summary, capacity) if normal else None,
        "outage_ms": 0,
        "places": [],
    }
    if failures.too_few:
        measurement["limit"], measurement["why"] = _limit_and_cause(summary, capacity)
        if not failures.wants_idle_nodes:
            lost_zone = changes.get("place") if survive == "zone" else None
            measurement["hopeless"] = _why_more_fail(scenario, pool, lost_zone, summary, capacity)
    elif normal and survive:
        measurement["outage_ms"], measurement["places"] = distinct_outages(capacity, survive)
    return measurement


def _limit_and_cause(summary: SummaryView, capacity: Capacity) -> tuple[str | None, str | None]:
    unschedulable = [each for each in summary["stuck"] if each["reason"] == "Unschedulable"]
    if unschedulable:
        worst = max(unschedulable, key=lambda each: each["count"])
        return limiting_factor(worst["message"]), worst["text"].rstrip(".")
    if summary["stuck"]:
        return None, summary["stuck"][0]["text"].rstrip(".")
    if message := capacity.longest_waited_message():
        return limiting_factor(message), f"Pods waited because {without_preemption_part(message)}"
    return None, None


def _why_more_fail(
    scenario: Scenario, pool: str, lost_zone: str | None, summary: SummaryView, capacity: Capacity
) -> str | None:
    """Why any larger count would fail too, if this run shows that."""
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
        return None  # The scheduler does not check free resources, so empty nodes prove nothing.
    # A node may be unused only because an event took it out of service.
    taken_out = sum(e.target.kind == "Node" and e.target.name is not None for e in events)
    unused = Counter(capacity.unused_nodes(pool))
    zones = pools_of(scenario)[pool].zones or (None,)
    left = [zone for zone in zones if lost_zone is None or zone != lost_zone]
    if not left:
        return "the whole pool is in that zone"
    if all(unused[zone] > taken_out for zone in left):
        return "some nodes stay empty" + " in every zone" * (len(left) > 1)
    return None
