"""Spans of time in which only crash loops happen, so that one round of them stands for many.

A round is the time after which every loop is back where it was. Leaving whole rounds out changes no
state at any other time, and sums over time stay right if one round is counted for them all.
"""

from collections.abc import Iterator, Sequence
from math import lcm
from typing import NamedTuple

import numpy as np

from simulation.journal.loops import Loop
from simulation.results.index.arrays import Ints

# Each span cuts every loop's rows into one more piece, and short spans save little.
_MOST_SPANS = 32


class SteadySpan(NamedTuple):
    """The round that ends at `start_ms` stands for the `rounds` after it, which are left out."""

    start_ms: int
    round_ms: int
    rounds: int

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.rounds * self.round_ms


def find_steady_spans(written_ms: Ints, end_ms: int, loops: Sequence[Loop]) -> list[SteadySpan]:
    times = np.append(written_ms, end_ms)
    spans = []
    for place in np.argsort(-np.diff(times), kind="stable")[:_MOST_SPANS].tolist():
        from_ms, until_ms = times[place : place + 2].tolist()
        round_ms = lcm(
            *{each.period_ms for each in loops if each.start_ms <= from_ms < each.end_ms}
        )
        # Use the second round: the first may differ, as when a workload first becomes ready.
        rounds = (until_ms - from_ms) // round_ms - 2
        if rounds > 0:
            spans.append(SteadySpan(from_ms + 2 * round_ms, round_ms, rounds))
    return sorted(spans)


def outside(spans: Sequence[SteadySpan], from_ms: int, until_ms: int) -> Iterator[tuple[int, int]]:
    """The parts of a range of time that are in no span. Each includes both of its ends."""
    for span in spans:
        if from_ms <= min(span.start_ms, until_ms):
            yield from_ms, min(span.start_ms, until_ms)
        from_ms = max(from_ms, span.end_ms + 1)
    if from_ms <= until_ms:
        yield from_ms, until_ms


def expanded_ms(spans: Sequence[SteadySpan], times: Ints) -> Ints:
    """How much of the time before each of these is not left out."""
    result = times.copy()
    for span in spans:
        result -= np.clip(times, span.start_ms, span.end_ms) - span.start_ms
    return result


def elapsed_ms(spans: Sequence[SteadySpan], times: Ints) -> Ints:
    """A clock that runs fast in each round that stands for others, and stops in those others."""
    result = expanded_ms(spans, times)
    for span in spans:
        result += span.rounds * np.clip(times - span.start_ms + span.round_ms, 0, span.round_ms)
    return result
