"""Stretches in which nothing happens but loops, so that one round of them stands for many.

A round is the time after which every loop is back where it was. Leaving whole rounds out changes
no state at any other time, and sums over time come out right if one round is weighed for them all.
"""

from collections.abc import Iterator, Sequence
from math import lcm
from typing import NamedTuple

import numpy as np

from simulation.journal.loops import Loop
from simulation.results.index.arrays import Ints

# Each one cuts every loop's rows into one more piece, and short ones save little.
_MOST_LULLS = 32


class Lull(NamedTuple):
    """The round that ends at `start_ms` stands for the `rounds` after it, which are left out."""

    start_ms: int
    round_ms: int
    rounds: int

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.rounds * self.round_ms


def find_lulls(written_ms: Ints, end_ms: int, loops: Sequence[Loop]) -> list[Lull]:
    times = np.append(written_ms, end_ms)
    lulls = []
    for place in np.argsort(-np.diff(times), kind="stable")[:_MOST_LULLS].tolist():
        from_ms, until_ms = times[place : place + 2].tolist()
        round_ms = lcm(
            *{each.period_ms for each in loops if each.start_ms <= from_ms < each.end_ms}
        )
        # The first round may hold a first, such as a workload's being fully ready: so not that one.
        rounds = (until_ms - from_ms) // round_ms - 2
        if rounds > 0:
            lulls.append(Lull(from_ms + 2 * round_ms, round_ms, rounds))
    return sorted(lulls)


def outside(lulls: Sequence[Lull], from_ms: int, until_ms: int) -> Iterator[tuple[int, int]]:
    """The parts of a stretch that are kept. Each includes both of its ends."""
    for lull in lulls:
        if from_ms <= min(lull.start_ms, until_ms):
            yield from_ms, min(lull.start_ms, until_ms)
        from_ms = max(from_ms, lull.end_ms + 1)
    if from_ms <= until_ms:
        yield from_ms, until_ms


def kept_ms(lulls: Sequence[Lull], times: Ints) -> Ints:
    """How much of the time before each of these is not left out."""
    result = times.copy()
    for lull in lulls:
        result -= np.clip(times, lull.start_ms, lull.end_ms) - lull.start_ms
    return result


def weighed_ms(lulls: Sequence[Lull], times: Ints) -> Ints:
    """A clock that runs fast in each round that stands for others, and stands still in those."""
    result = kept_ms(lulls, times)
    for lull in lulls:
        result += lull.rounds * np.clip(times - lull.start_ms + lull.round_ms, 0, lull.round_ms)
    return result
