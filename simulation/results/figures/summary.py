"""The summary of a run, and the same figures for a range of time."""

from typing import cast

import numpy as np
import orjson

from simulation.journal import Cause
from simulation.model import expectations
from simulation.model.summary import Disruptions, NodeCounts, PodCounts, SummaryView, Waits
from simulation.model.times import SECOND_MS
from simulation.results.figures.availability import workload_figures
from simulation.results.figures.caveats import caveats, remarks_of, warnings
from simulation.results.figures.cost import cost_between, cost_breakdown, cost_warnings
from simulation.results.figures.job_outcomes import job_figures
from simulation.results.figures.jobs import held_pods
from simulation.results.figures.operations import operations
from simulation.results.figures.queueing.summary import (
    job_totals,
    queue_figures,
    spread_of,
    team_figures,
)
from simulation.results.figures.resources import resource_figures
from simulation.results.figures.services import service_figures
from simulation.results.figures.spot import spot_figures
from simulation.results.figures.stuck import stuck
from simulation.results.figures.upgrades import upgrade_totals
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Flags, Ints
from simulation.results.index.containers import Occurrences
from simulation.results.index.pods import EVICTIONS, FAILED, STATES, SUCCEEDED
from simulation.results.views.spans import RangeStatistics


class Summary:
    def __init__(self, view: SummaryView) -> None:
        self._view = view

    def to_dict(self) -> SummaryView:
        """Plain JSON, and a copy that the caller may change."""
        return cast(SummaryView, orjson.loads(orjson.dumps(self._view)))

    @property
    def passed(self) -> bool:
        """Whether every expectation holds."""
        return all(each["passed"] for each in self._view["expectations"])

    def metric(self, path: str) -> float | None:
        """The figure at a path such as `wait_seconds.p95`. Raises ValueError if there is none."""
        return expectations.look_up(self._view, path)


@cached_per_index
def summarize(index: Index) -> Summary:
    journal, pods = index.journal, index.pods
    run, end_ms = journal.run, journal.end_ms
    by_state = np.bincount(pods.states(journal.never), minlength=len(STATES)).tolist()
    remarks = remarks_of(journal)
    view: SummaryView = {
        "engine_version": run.get("engine_version"),
        "scheduler": run.get("scheduler"),
        "seed": run.get("seed"),
        "simulated_seconds": end_ms / SECOND_MS,
        "pods": cast(PodCounts, {"total": pods.count, **dict(zip(STATES, by_state, strict=True))}),
        "disruptions": _disruptions_between(index, 0, end_ms),
        "wait_seconds": _waits(index, 0, end_ms),
        "makespan_seconds": _makespan_seconds(index),
        "nodes": _node_counts(index),
        "resources": resource_figures(index, 0, end_ms),
        "workloads": workload_figures(index),
        "jobs": job_figures(index),
        "job_totals": job_totals(index),
        "teams": team_figures(index),
        "queues": queue_figures(index),
        "services": service_figures(index),
        "stuck": stuck(index),
        "operations": (listed := operations(index)),
        "upgrades": upgrade_totals(listed or ()),
        "spot": spot_figures(index),
        "cost": cost_between(index, 0, end_ms),
        "cost_breakdown": cost_breakdown(index),
        "expectations": [],
        "warnings": [*warnings(remarks), *cost_warnings(index), *journal.warnings],
        **caveats(remarks, recorded=bool(run.get("has_caveats"))),
        "skipped": run.get("skipped") or {},
    }
    view["expectations"] = [
        expectations.check(view, each) for each in run.get("expectations") or ()
    ]
    return Summary(view)


def statistics(index: Index, start_ms: int, end_ms: int) -> RangeStatistics:
    journal, pods = index.journal, index.pods

    def inside(rows: Ints) -> Flags:
        return (journal.ms(rows) >= start_ms) & (journal.ms(rows) <= end_ms)

    ended = pods.states(journal.never)[inside(pods.finished)]
    return {
        "start_ms": start_ms,
        "end_ms": end_ms,
        "created": int(inside(pods.created).sum()),
        "bound": int(inside(pods.bound).sum()),
        "succeeded": int((ended == SUCCEEDED).sum()),
        "failed": int((ended == FAILED).sum()),
        "disruptions": _disruptions_between(index, start_ms, end_ms),
        "wait_seconds": _waits(index, start_ms, end_ms),
        "resources": resource_figures(index, start_ms, end_ms),
        "cost": cost_between(index, start_ms, end_ms),
    }


@cached_per_index
def disruptions(index: Index) -> dict[str, Occurrences]:
    journal, pods = index.journal, index.pods
    return {
        "preemptions": Occurrences.of(journal, pods.ending[pods.cause == Cause.PREEMPTED]),
        "evictions": Occurrences.of(journal, pods.ending[np.isin(pods.cause, EVICTIONS)]),
        "oom_kills": index.containers.oom_kills,
        "restarts": index.containers.restarts,
        "lost": Occurrences.of(journal, pods.ending[pods.lost]),
    }


def _disruptions_between(index: Index, start_ms: int, end_ms: int) -> Disruptions:
    counts = {
        name: int((each.until(end_ms) - each.until(start_ms - 1)).sum())
        for name, each in disruptions(index).items()
    }
    return cast(Disruptions, counts)


def _waits(index: Index, start_ms: int, end_ms: int) -> Waits:
    """Of the pods that began to wait in this range. A Job's pod may do so before it is made."""
    journal, pods = index.journal, index.pods
    held_ms, unmade_since_ms, unmade_ms = held_pods(index)
    known = ~pods.preexisting
    since_ms = np.concatenate([(journal.ms(pods.created) - held_ms)[known], unmade_since_ms])
    waits_ms = np.concatenate([(pods.wait_ms(journal.end_ms) + held_ms)[known], unmade_ms])
    return spread_of(waits_ms[(since_ms >= start_ms) & (since_ms <= end_ms)] / SECOND_MS)


def _makespan_seconds(index: Index) -> float | None:
    """When the last pod that is not part of a service ended, if they all have."""
    pods = index.pods
    released = pods.released[~pods.templates.service[pods.template]]
    if not len(released) or released.max() == index.journal.never:
        return None
    return int(index.journal.at[released.max()]) / SECOND_MS


def _node_counts(index: Index) -> NodeCounts:
    counts = index.nodes.versions.total().values
    return {"initial": int(counts[0]), "peak": int(counts.max()), "final": int(counts[-1])}
