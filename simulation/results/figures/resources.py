"""How much of each resource was offered, requested and used: over time, and node by node."""

from dataclasses import dataclass

import numpy as np

from simulation.model.summary import ResourceFigures
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Flags, Floats, sums
from simulation.results.index.intervals import Intervals, StepFunction

FRACTION_DIGITS = 6


@dataclass(frozen=True)
class ResourceTotals:
    allocatable: StepFunction
    requested: StepFunction
    used: StepFunction | None


def resource_totals(index: Index, resource: str, nodes: Flags | None = None) -> ResourceTotals:
    """Of the whole cluster, or of the nodes that are flagged."""
    pods, members = index.pods, index.nodes.members
    usage, used = pods.usage

    def total(intervals: Intervals, amounts: Floats, of_pods: bool = True) -> StepFunction:
        weights = amounts[intervals.value]
        if nodes is not None:
            weights = weights * nodes[pods.node[intervals.owner] if of_pods else intervals.owner]
        return intervals.total(weights)

    return ResourceTotals(
        total(members, index.nodes.allocatable[resource], of_pods=False),
        total(pods.reservations, pods.templates.requests[resource]),
        total(usage, used[resource]) if resource in index.used_resources else None,
    )


@cached_per_index
def cluster_totals(index: Index, resource: str) -> ResourceTotals:
    return resource_totals(index, resource)


def resource_figures(index: Index, start_ms: int, end_ms: int) -> dict[str, ResourceFigures]:
    return {name: _figures(index, name, start_ms, end_ms) for name in index.resources}


def _figures(index: Index, resource: str, start_ms: int, end_ms: int) -> ResourceFigures:
    totals = cluster_totals(index, resource)
    used, offered = totals.used, totals.allocatable.mean(start_ms, end_ms)
    times = np.append(totals.requested.times, totals.allocatable.times).clip(start_ms, end_ms)
    capacity = totals.allocatable.at(times)
    shares = totals.requested.at(times)[capacity > 0] / capacity[capacity > 0]
    return {
        "requested_mean": _fraction(totals.requested.mean(start_ms, end_ms), offered),
        "requested_peak": _fraction(shares.max(), 1) if len(shares) else None,
        "requested_final": _fraction(totals.requested.at(end_ms), totals.allocatable.at(end_ms)),
        "used_mean": _fraction(used.mean(start_ms, end_ms), offered) if used else None,
    }


def _fraction(part: float, whole: float) -> float | None:
    return round(float(part / whole), FRACTION_DIGITS) if whole > 0 else None


class NodeAmounts:
    """Each node's amounts at one instant. `used` is NaN on a node where no pod's is known."""

    def __init__(self, index: Index, stop: int) -> None:
        pods, nodes = index.pods, index.nodes
        self.version = nodes.version_at(stop)
        held = pods.reservations.current(stop)
        usage, table = pods.usage
        usage = usage.current(stop)
        held_on, used_on = pods.node[held.owner], pods.node[usage.owner]
        self.pods = np.bincount(held_on, minlength=nodes.count)
        self.allocatable = {name: nodes.allocatable[name][self.version] for name in index.resources}
        self.requested = {
            name: sums(held_on, pods.templates.requests[name][held.value], nodes.count)
            for name in index.resources
        }
        self.used: dict[str, Floats] = {}
        for name in index.used_resources:
            reported = table.has(name)[usage.value]
            known = (sums(used_on, reported, nodes.count) > 0) | (self.pods == 0)
            total = sums(used_on, table[name][usage.value], nodes.count)
            self.used[name] = np.where(known, total, np.nan)

    def of(self, node: int) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
        """Allocatable, requested and used, of the resources that this node has or holds."""
        names = [n for n in self.requested if self.allocatable[n][node] or self.requested[n][node]]
        known = [n for n in names if n in self.used and not np.isnan(self.used[n][node])]
        return (
            {name: float(self.allocatable[name][node]) for name in names},
            {name: float(self.requested[name][node]) for name in names},
            {name: float(self.used[name][node]) for name in known},
        )
