"""How full groups of nodes were, bucket by bucket."""

import numpy as np

from simulation.journal import NONE
from simulation.results.figures.summary import disruptions
from simulation.results.figures.window import Window
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Floats, Ints, sums
from simulation.results.index.intervals import Intervals
from simulation.results.index.nodes import FAILED, NOT_READY, UNREACHABLE
from simulation.results.index.outcomes import BAD_OUTCOMES, outcomes
from simulation.results.views.spans import Density

# What is left in a cell by rounding, where sums of large amounts should have cancelled out.
_NOISE = 1e-9


class _Grid:
    def __init__(self, window: Window, rows: int) -> None:
        self.window, self.rows = window, rows

    def spread(self, row: Ints, start_ms: Ints, end_ms: Ints, weights: Floats) -> Floats:
        """Each cell's sum of weight times the share of the cell that an interval covers."""
        window = self.window
        width = window.buckets + 2
        shown = row != NONE
        row, weights = row[shown], weights[shown]
        changes = np.zeros(self.rows * width)
        for times, sign in ((start_ms, 1), (end_ms, -1)):
            x = ((times[shown] - window.start_ms) / window.bucket_ms).clip(0, window.buckets)
            whole = x.astype(np.int64)
            cell, beyond = row * width + whole, sign * weights * (x - whole)
            changes += sums(cell, sign * weights - beyond, len(changes))
            changes += sums(cell + 1, beyond, len(changes))
        return changes.reshape(self.rows, width).cumsum(axis=1)[:, : window.buckets]

    def of(self, row: Ints, intervals: Intervals, amounts: Floats) -> Floats:
        weights = amounts[intervals.value]
        return self.spread(row[intervals.owner], intervals.start_ms, intervals.end_ms, weights)

    def touched(self, row: Ints, first_ms: Ints, last_ms: Ints) -> Flags:
        """The cells that hold any instant from a first to its last."""
        window = self.window
        inside = (last_ms >= window.start_ms) & (first_ms <= window.last_ms)
        start_ms, end_ms = (
            window.start_ms + buckets * window.bucket_ms
            for buckets in (window.bucket_of(first_ms), window.bucket_of(last_ms) + 1)
        )
        return self.spread(row, start_ms, end_ms, inside.astype(np.float64)) > 0.5


def density(index: Index, window: Window, resource: str, row: Ints, matching: Flags) -> Density:
    """`row` gives each node's row or NONE, and ends with a NONE for pods that have no node."""
    pods, nodes = index.pods, index.nodes
    counts = np.bincount(row[row != NONE])
    grid = _Grid(window, len(counts))
    pod_row = np.where(matching, row[pods.node], NONE)
    capacity = grid.of(row, nodes.members, nodes.allocatable[resource])
    offered = capacity > capacity.max(initial=0) * _NOISE

    def percent(taken: Floats, known: Flags) -> list[int]:
        shares = np.rint(100 * taken / np.where(known, capacity, 1))
        cells: list[int] = np.where(known, shares, NONE).astype(np.int64).ravel().tolist()
        return cells

    used = None
    if resource in index.used_resources:
        usage, table = pods.usage
        everyone = np.ones(len(pods.templates.values))
        idle = grid.of(pod_row, pods.reservations, everyone) < _NOISE
        reported = grid.of(pod_row, usage, table.has(resource).astype(np.float64)) > _NOISE
        used = percent(grid.of(pod_row, usage, table[resource]), offered & (idle | reported))
    requested = grid.of(pod_row, pods.reservations, pods.templates.requests[resource])
    return {
        "resource": resource,
        "first": (np.cumsum(counts) - counts).tolist(),
        "count": counts.tolist(),
        "requested": percent(requested, offered),
        "used": used,
        "trouble": np.flatnonzero(_trouble(index, grid, row, pod_row)).tolist(),
    }


def _trouble(index: Index, grid: _Grid, row: Ints, pod_row: Ints) -> Flags:
    history = index.nodes.history
    down = history[np.isin(history.value, (FAILED, NOT_READY, UNREACHABLE))]
    found = grid.touched(row[down.owner], down.start_ms, down.end_ms - 1)
    ending = index.pods.ending
    bad = np.flatnonzero(np.isin(outcomes(index), BAD_OUTCOMES))
    found |= grid.touched(pod_row[bad], *[index.journal.ms(ending[bad])] * 2)
    restarts = disruptions(index)["restarts"]
    return found | grid.touched(pod_row[restarts.pod], restarts.at_ms, restarts.last_ms)
