"""What the nodes cost, and each namespace's and workload's share of that."""

import numpy as np

from simulation.journal import NONE
from simulation.model.quantities import CPU, GPU, MEMORY
from simulation.model.summary import CostBreakdown
from simulation.model.times import HOUR_MS
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Floats, Ints, sums
from simulation.results.index.intervals import StepFunction

MONEY_DIGITS = 6

# A node has one price, which is shared out by what each resource is worth in cores. These are about
# the ratios of public clouds' list prices: a core costs as much as 8 GiB, and a GPU 30 cores.
_WORTH = {CPU: 1 / 1000, MEMORY: 1 / (8 * 1024**3), GPU: 30 / 1000}


@cached_per_index
def hourly_cost(index: Index, pool: str | None = None) -> StepFunction | None:
    nodes = index.nodes
    versions = nodes.versions
    if pool:
        versions = versions[nodes.pool[versions.owner] == nodes.pools.index(pool)]
    price = nodes.price[versions.value]
    return None if np.isnan(price).all() else versions.total(np.nan_to_num(price))


def cost_between(index: Index, start_ms: int, end_ms: int) -> float | None:
    hourly = hourly_cost(index)
    return _money(hourly.area(start_ms, end_ms) / HOUR_MS) if hourly else None


def cost_breakdown(index: Index) -> CostBreakdown | None:
    nodes, pods = index.nodes, index.pods
    if not nodes.priced:
        return None
    versions, price = nodes.versions, np.nan_to_num(nodes.price)
    pool = nodes.pool[versions.owner]
    by_pool = sums(pool, price[versions.value] * versions.duration_ms / HOUR_MS, len(nodes.pools))
    priced = sums(pool, ~np.isnan(nodes.price[versions.value]), len(nodes.pools)) > 0

    held, places = pods.reservations.overlaps(pods.node[pods.reservations.owner], versions)
    version = versions.value[places]
    asked = sum(pods.templates.requests[name] * worth for name, worth in _WORTH.items())
    offered = sum(nodes.allocatable[name] * worth for name, worth in _WORTH.items())
    rate = np.divide(price, offered, out=np.zeros_like(price), where=np.greater(offered, 0))
    spent = np.asarray(asked)[held.value] * rate[version] * held.duration_ms / HOUR_MS

    workload = pods.workload[held.owner]
    owned = workload != NONE
    return {
        "idle": _money(max(by_pool.sum() - spent.sum(), 0)),
        "pools": {
            name: _money(by_pool[place]) if priced[place] else None
            for place, name in enumerate(nodes.pools)
        },
        "namespaces": _by_name(pods.templates.namespaces, pods.namespace[held.owner], spent),
        "workloads": _by_name(pods.templates.workloads, workload[owned], spent[owned]),
    }


def cost_warnings(index: Index) -> list[str]:
    nodes = index.nodes
    unpriced = np.unique(nodes.versions.owner[np.isnan(nodes.price[nodes.versions.value])])
    if not nodes.priced or not len(unpriced):
        return []
    return [
        f"the cost leaves out the nodes that have no price: {len(unpriced)} of {nodes.count}, "
        f"such as {nodes.names[unpriced[0]]}"
    ]


def _by_name(names: list[str], places: Ints, spent: Floats) -> dict[str, float]:
    totals = sums(places, spent, len(names)).tolist()
    return {name: _money(total) for name, total in sorted(zip(names, totals, strict=True))}


def _money(amount: float) -> float:
    return round(float(amount), MONEY_DIGITS)
