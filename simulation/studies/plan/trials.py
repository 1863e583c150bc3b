"""A plan's runs: the scenario of each, and what is measured in it."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from typing_extensions import TypedDict

from simulation.change.lookup import pools_of
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.times import HOUR_MS, SECOND_MS
from simulation.results import RunView
from simulation.results.figures.capacity import Capacity, Demand
from simulation.results.figures.end_state import EndState
from simulation.results.figures.peaks import Peak
from simulation.studies.plan import bounds, goal, outages, replicas
from simulation.studies.plan.answer import SizedReplicas, Survive
from simulation.studies.plan.question import PlanQuestion
from simulation.studies.plan.set_aside import Loss, Shortfalls, Triage, describe_hold
from simulation.studies.study import Trial
from simulation.studies.wording import count_of, limiting_factor, without_preemption_part


class Rehearsal(TypedDict):
    """The outages to try at one peak of demand, as in `PlanMeasurement`."""

    outage_ms: int
    places: list[str]
    held: dict[str, int]
    ending: list[str]
    recovery_ms: int


class LaterMeasurements(TypedDict):
    """What release 0.1.0 did not measure. All but `losses` is only of a run without an outage.

    `held` has the replicas of the autoscaled workloads when the outage begins, and `ending` the
    batch work that would end during it. They are of the main peak, and `other_peaks` has the rest.
    """

    losses: list[Loss]
    all_set_aside: bool
    complete: bool
    nodes: int
    unpriced: dict[str, int]
    replicas: list[SizedReplicas]
    held: dict[str, int]
    ending: list[str]
    recovery_ms: int
    other_peaks: list[Rehearsal]


NOTHING_MEASURED = LaterMeasurements(
    losses=[],
    all_set_aside=False,
    complete=True,
    nodes=0,
    unpriced={},
    replicas=[],
    held={},
    ending=[],
    recovery_ms=goal.RECOVERY_MS,
    other_peaks=[],
)


class PlanMeasurement(LaterMeasurements):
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
    pending: int | None
    lost: int | None
    has_workloads: bool
    warnings: list[str]
    # Only of a run without an outage:
    needs: bounds.Demands | None
    outage_ms: int
    places: list[str]


# Of an outage that needs no summary to be judged, and so has no figures.
ALL_CAME_BACK = PlanMeasurement(
    **NOTHING_MEASURED,
    too_few=[],
    too_many=[],
    hopeless=None,
    limit=None,
    why=None,
    pods=0,
    unplaced={},
    cost=None,
    cost_per_hour=None,
    wait_p95_seconds=None,
    pending=None,
    lost=None,
    has_workloads=True,
    warnings=[],
    needs=None,
    outage_ms=0,
    places=[],
)


def normal_trial(
    pool: str, count: int, instance_type: str | None, *, at_max: bool = False
) -> Trial:
    """A run with no outage. With `at_max`, every autoscaler is at its maximum."""
    name = f"{count_of(count, 'node')} of {instance_type or pool}"
    changes = {"pool": pool, "count": count}
    if instance_type:
        changes["instance_type"] = instance_type
    if at_max:
        return Trial(f"{name}, at maximum replicas", changes=changes | {"at_max": True})
    return Trial(name, changes=changes)


def measure(
    scenario: Scenario,
    question: PlanQuestion,
    changes: Mapping[str, Any],
    summary: SummaryView,
    result: RunView,
) -> PlanMeasurement:
    """`scenario` is the changed one that was run."""
    pool, survive, normal = changes["pool"], question["survive"], "place" not in changes
    capacity, end = result.capacity(), result.end_state()
    shortfalls = Triage(scenario, pool, None if normal else survive, summary, result).shortfalls()
    aside = [each["object"] for each in shortfalls.losses]
    if summary["expectations"]:
        shortfalls = Shortfalls()  # The Scenario's own goal is taken as it is written.
    p95 = summary["wait_seconds"]["p95"]
    if shortfalls.never_placed or shortfalls.jobs_held_for_good:
        with_unmade = not shortfalls.jobs_held_for_good
        p95 = end.wait_p95_seconds(shortfalls.never_placed, with_unmade=with_unmade)
    if normal:
        failures = goal.check(summary, shortfalls, p95, question["max_wait_ms"])
    else:
        failures = goal.Failures(goal.unready_workloads(summary, shortfalls.short), [])
    cost, hours = summary["cost"], summary["simulated_seconds"] * SECOND_MS / HOUR_MS
    measurement: PlanMeasurement = {
        **ALL_CAME_BACK,
        "too_few": failures.too_few,
        "too_many": failures.too_many,
        "pods": summary["pods"]["total"],
        "unplaced": capacity.unplaced_demand(),
        "cost": cost,
        "cost_per_hour": round(cost / hours, 4) if cost is not None and hours else None,
        "wait_p95_seconds": p95,
        "pending": summary["pods"]["pending"],
        "lost": summary["disruptions"]["lost"],
        "has_workloads": bool(summary["workloads"]),
        "warnings": summary["warnings"] if normal else [],
        "needs": bounds.measure_demands(scenario, pool, summary, result, aside) if normal else None,
        "losses": shortfalls.losses,
    }
    if normal:
        measurement["complete"] = not summary.get("missing")
        measurement["nodes"] = summary["nodes"]["peak"]
        measurement["unpriced"] = end.unpriced_nodes()
        measurement["replicas"] = replicas.sized_replicas(scenario, end.replicas())
    if failures.too_few:
        measurement["limit"], measurement["why"] = _limit_and_cause(summary, result, aside)
        if not failures.wants_idle_nodes:
            lost_zone = changes.get("place") if survive == "zone" else None
            measurement["hopeless"] = _why_more_fail(scenario, pool, lost_zone, summary, result)
    elif normal and shortfalls.never_placed and not end.has_placed_a_pod():
        # With everything set aside, there is nothing left to size the pool for.
        measurement["all_set_aside"] = True
        measurement["too_few"] = [each["state"] for each in shortfalls.losses[:3]]
        measurement["limit"], measurement["why"] = _limit_and_cause(summary, result, ())
        measurement["hopeless"] = (
            f"{shortfalls.losses[0]['object']} could not run even on an empty node"
        )
    elif normal and survive:
        is_judged = bool(summary["workloads"])
        main, *others = (
            _rehearsal(scenario, survive, peak, capacity, end, is_judged=is_judged)
            for peak in (capacity.peaks() if is_judged else [capacity.peak_ms()])
        )
        measurement = {**measurement, **main, "other_peaks": others}
    return measurement


def _rehearsal(
    scenario: Scenario,
    survive: Survive,
    peak: Peak,
    capacity: Capacity,
    end: EndState,
    *,
    is_judged: bool,
) -> Rehearsal:
    at_ms, places = outages.distinct_outages(capacity, survive, peak)
    wanted, recovery_ms = end.replicas(at_ms - 1), outages.recovery_ms(capacity, survive, at_ms)
    return {
        "outage_ms": at_ms,
        "places": places,
        "held": {key: wanted[key] for key in replicas.maximums(scenario) if key in wanted},
        "ending": end.batch_ending(at_ms, at_ms + recovery_ms) if is_judged else [],
        "recovery_ms": recovery_ms,
    }


def _limit_and_cause(
    summary: SummaryView, result: RunView, aside: Collection[str]
) -> tuple[str | None, str | None]:
    stuck = [each for each in summary["stuck"] if each["reason"] != "NodeDown"]
    if not summary["expectations"]:
        stuck = [each for each in stuck if (each["workload"] or each["object"]) not in aside]
    unschedulable = [each for each in stuck if each["reason"] == "Unschedulable"]
    if unschedulable:
        worst = max(unschedulable, key=lambda each: each["count"])
        return limiting_factor(worst["message"]), worst["text"].rstrip(".")
    if stuck:
        return None, stuck[0]["text"].rstrip(".")
    # The pods that waited longest would be those that are set aside.
    is_clouded = any(each["reason"] == "Unschedulable" for each in summary["stuck"])
    if not is_clouded and (message := result.capacity().longest_waited_message()):
        return limiting_factor(message), f"Pods waited because {without_preemption_part(message)}"
    if (held := result.end_state().longest_hold()) and held[0].key not in aside:
        return None, f"The longest held was {held[0].key}: {describe_hold(held[1])}"
    return None, None


def _why_more_fail(
    scenario: Scenario, pool: str, lost_zone: str | None, summary: SummaryView, result: RunView
) -> str | None:
    """Why any larger count would fail too, if this run shows that."""
    events, capacity = scenario.settings.events, result.capacity()
    # With no node left, nothing is evicted, so no pod gets as far as to lack a node.
    could_wait = not summary["expectations"] and result.end_state().has_live_nodes()
    if could_wait and not capacity.had_unplaced_or_stopped_pods():
        return "no pod ever lacks a node"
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
