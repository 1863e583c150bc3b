"""How much of each resource was offered, requested and used: over time, and node by node."""

from dataclasses import dataclass

import numpy as np

from simulation.model.summary import ResourceFigures
from simulation.results.index import Index, kept
from simulation.results.index.arrays import Flags, Floats, sums
from simulation.results.index.steps import Steps, Stretches

FRACTION_DIGITS = 6


@dataclass(frozen=True)
class Load:
    allocatable: Steps
    requested: Steps
    used: Steps | None


def load_of(index: Index, resource: str, nodes: Flags | None = None) -> Load:
    """Of the whole cluster, or of the nodes that are flagged."""
    pods, members = index.pods, index.nodes.members
    usage, used = pods.usage

    def total(stretches: Stretches, amounts: Floats, of_pods: bool = True) -> Steps:
        weights = amounts[stretches.value]
        if nodes is not None:
            weights = weights * nodes[pods.node[stretches.owner] if of_pods else stretches.owner]
        return stretches.total(weights)

    return Load(
        total(members, index.nodes.allocatable[resource], of_pods=False),
        total(pods.holdings, pods.templates.requests[resource]),
        total(usage, used[resource]) if resource in index.used_resources else None,
    )


@kept
def cluster_load(index: Index, resource: str) -> Load:
    return load_of(index, resource)


def resource_figures(index: Index, start_ms: int, end_ms: int) -> dict[str, ResourceFigures]:
    return {name: _figures(index, name, start_ms, end_ms) for name in index.resources}


def _figures(index: Index, resource: str, start_ms: int, end_ms: int) -> ResourceFigures:
    load = cluster_load(index, resource)
    used = load.used and Steps(index.journal.loops.weighed_ms(load.used.times), load.used.values)
    offered = load.allocatable.mean(start_ms, end_ms)
    times = np.concatenate([load.requested.times, load.allocatable.times]).clip(start_ms, end_ms)
    room = load.allocatable.at(times)
    shares = load.requested.at(times)[room > 0] / room[room > 0]
    return {
        "requested_mean": _fraction(load.requested.mean(start_ms, end_ms), offered),
        "requested_peak": _fraction(shares.max(), 1) if len(shares) else None,
        "requested_final": _fraction(load.requested.at(end_ms), load.allocatable.at(end_ms)),
        "used_mean": _fraction(used.mean(start_ms, end_ms), offered) if used else None,
    }


def _fraction(part: float, whole: float) -> float | None:
    return round(float(part / whole), FRACTION_DIGITS) if whole > 0 else None


class NodeLoads:
    """Each node's amounts at one instant. `used` is NaN on a node where no pod's is known."""

    def __init__(self, index: Index, stop: int) -> None:
        pods, nodes = index.pods, index.nodes
        self.version = nodes.version_at(stop)
        held = pods.holdings.current(stop)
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
            told = table.has(name)[usage.value]
            known = (sums(used_on, told, nodes.count) > 0) | (self.pods == 0)
            total = sums(used_on, table[name][usage.value], nodes.count)
            self.used[name] = np.where(known, total, np.nan)

    def of(self, node: int) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
        """Allocatable, requested and used, of the resources that this node has or holds."""
        names = [n for n, room in self.allocatable.items() if room[node] or self.requested[n][node]]
        known = [n for n in names if n in self.used and not np.isnan(self.used[n][node])]
        return (
            {name: float(self.allocatable[name][node]) for name in names},
            {name: float(self.requested[name][node]) for name in names},
            {name: float(self.used[name][node]) for name in known},
        )
