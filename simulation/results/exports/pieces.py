"""Exports are streamed a piece at a time: so many pods, events or metrics ticks."""

from collections.abc import Iterator

import numpy as np

from simulation.model.times import MINUTE_MS
from simulation.results.index.arrays import Ints
from simulation.results.index.journal import Journal

PIECE = 2000


def pieces(count: int) -> Iterator[Ints]:
    for first in range(0, count, PIECE):
        yield np.arange(first, min(first + PIECE, count))


def ticks(journal: Journal) -> Iterator[Ints]:
    """The multiples of the metrics tick, and then the end if it is not one of them."""
    step_ms = int(journal.run.get("metrics_tick_ms") or MINUTE_MS)
    for numbers in pieces(-(-journal.end_ms // step_ms) + 1):
        yield np.minimum(numbers * step_ms, journal.end_ms)
