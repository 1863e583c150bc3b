"""The cluster's figures over time, in buckets that keep the extremes."""

from collections.abc import Sequence

import numpy as np

from simulation.model.errors import NotFound
from simulation.model.quantities import GPU
from simulation.model.summary import worst_first
from simulation.model.times import HOUR_MS
from simulation.results.figures import availability
from simulation.results.figures.cost import MONEY_DIGITS, hourly_cost
from simulation.results.figures.fragmentation import gpu_waste
from simulation.results.figures.queue import pending_by_reason, pod_counts
from simulation.results.figures.resources import cluster_totals, resource_totals
from simulation.results.figures.summary import disruptions
from simulation.results.figures.window import Window
from simulation.results.index import Index
from simulation.results.index.amounts import scale
from simulation.results.index.arrays import Flags
from simulation.results.index.intervals import StepFunction
from simulation.results.index.nodes import CORDONED, READY
from simulation.results.query import is_among, one_of
from simulation.results.views.spans import Availability, Band, GpuSeries, ResourceSeries, Series

_WORST_OFF = 20


def series(
    index: Index,
    window: Window,
    resources: Sequence[str] | None,
    workloads: Sequence[str] | None,
    pool: str | None,
) -> Series:
    """With a `pool`, resources, GPUs, nodes and cost are that pool's."""
    nodes = index.nodes
    chosen = np.ones(nodes.count, np.bool_)
    if pool:
        chosen = is_among(nodes.pool, nodes.pools, one_of("pool", pool, nodes.pools))
    history = nodes.history[chosen[nodes.history.owner]]
    running, pending = pod_counts(index)
    hourly = hourly_cost(index, pool)
    edges = np.append(window.starts - 1, window.last_ms) if window.buckets else window.starts
    return {
        "start_ms": window.start_ms,
        "end_ms": window.end_ms,
        "bucket_ms": window.bucket_ms,
        "buckets": window.buckets,
        "resources": {
            name: _resource(index, window, name, chosen if pool else None)
            for name in (index.resources if resources is None else resources)
        },
        "gpu": _gpu(index, window, chosen),
        "running": _band(running, window),
        "pending": _band(pending, window),
        "pending_by_reason": {
            reason: _band(steps, window) for reason, steps in pending_by_reason(index).items()
        },
        "nodes": _band(history.total(), window),
        "ready_nodes": _band(history.total(np.isin(history.value, (READY, CORDONED))), window),
        "cost_per_hour": _band(hourly, window) if hourly else None,
        "cost": _cost(hourly, window) if hourly else None,
        "disruptions": {
            name: np.diff(each.totals(edges)).tolist() for name, each in disruptions(index).items()
        },
        "availability": {
            key: _availability(index, window, key)
            for key in (_worst_off(index) if workloads is None else workloads)
        },
    }


def _band(steps: StepFunction, window: Window, divisor: int = 1) -> Band:
    least, mean, greatest = (
        (figures / divisor).round(MONEY_DIGITS).tolist()
        for figures in steps.buckets(window.starts, window.last_ms)
    )
    return {"min": least, "mean": mean, "max": greatest}


def _resource(index: Index, window: Window, name: str, nodes: Flags | None) -> ResourceSeries:
    one_of("resources", name, index.resources)
    totals = cluster_totals(index, name) if nodes is None else resource_totals(index, name, nodes)
    return {
        "allocatable": _band(totals.allocatable, window, scale(name)),
        "requested": _band(totals.requested, window, scale(name)),
        "used": _band(totals.used, window, scale(name)) if totals.used else None,
    }


def _gpu(index: Index, window: Window, nodes: Flags) -> GpuSeries | None:
    waste = gpu_waste(index, None if nodes.all() else nodes)
    if waste is None:
        return None
    return {
        "idle": _band(waste.idle, window, scale(GPU)),
        "fragmented": _band(waste.fragmented, window, scale(GPU)),
        "stranded": _band(waste.stranded, window, scale(GPU)),
    }


def _cost(hourly: StepFunction, window: Window) -> list[float]:
    ends = np.minimum(window.starts + window.bucket_ms, window.last_ms)
    totals: list[float] = (hourly.areas_until(ends) / HOUR_MS).round(MONEY_DIGITS).tolist()
    return totals


def _worst_off(index: Index) -> list[str]:
    return worst_first(availability.workload_figures(index))[:_WORST_OFF]


def _availability(index: Index, window: Window, key: str) -> Availability:
    if key not in availability.workload_figures(index):
        raise NotFound(f"this run has no workload {key} that keeps pods ready")
    counts, number = availability.workload_counts(index), index.objects.number(key)
    return {
        "desired": _band(counts.steps(counts.desired, number), window),
        "ready": _band(counts.steps(counts.ready, number), window),
        "shortfall": _band(counts.steps(counts.shortfall, number), window),
        "share": _band(counts.steps(counts.share, number, before=1), window),
    }
