"""Intervals of rows, and the figures over time that are summed from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulation.results.index.arrays import Flags, Floats, Ints, following, lasts, ranges, sums
from simulation.results.index.journal import Journal


@dataclass(frozen=True)
class StepFunction:
    """`values[i]` holds from `times[i]` until the next. The first time is 0."""

    times: Ints
    values: Floats
    elapsed_ms: Callable[[Ints], Ints] = np.asarray

    def at(self, times: Ints | int) -> Any:
        return self.values[np.searchsorted(self.times, times, side="right") - 1]

    def area(self, start_ms: int, end_ms: int) -> float:
        edges = np.clip(np.append(self.times, end_ms), start_ms, end_ms)
        return float((np.diff(self.elapsed_ms(edges)) * self.values).sum())

    def areas_until(self, times: Ints) -> Floats:
        before = np.concatenate([[0], np.cumsum(np.diff(self.times) * self.values[:-1])])
        step = np.searchsorted(self.times, times, side="right") - 1
        areas: Floats = before[step] + (times - self.times[step]) * self.values[step]
        return areas

    def mean(self, start_ms: int, end_ms: int) -> float:
        if end_ms <= start_ms:
            return float(self.at(start_ms))
        return self.area(start_ms, end_ms) / (end_ms - start_ms)

    def buckets(self, starts: Ints, last_ms: int) -> tuple[Floats, Floats, Floats]:
        """Least, mean and greatest from each start to the next, and at last up to `last_ms`."""
        if not len(starts):
            return np.empty(0), np.empty(0), np.empty(0)
        inside = slice(*np.searchsorted(self.times, [starts[0], last_ms], side="right"))
        places = np.searchsorted(self.times[inside], starts)
        opening = self.at(starts)
        times = np.insert(self.times[inside], places, starts)
        values = np.insert(self.values[inside], places, opening)
        begins = places + np.arange(len(starts))
        widths = np.diff(starts, append=last_ms)
        areas = np.add.reduceat(values * np.diff(times, append=last_ms), begins)
        mean = np.where(widths > 0, areas / np.maximum(widths, 1), opening)
        return np.minimum.reduceat(values, begins), mean, np.maximum.reduceat(values, begins)


@dataclass(frozen=True)
class Intervals:
    """Each runs from the row `start` up to the row `end`, and is about one `owner`, such as a pod.

    `value` is whatever held meanwhile: a place in some table, or a code.
    """

    journal: Journal
    owner: Ints
    start: Ints
    end: Ints
    value: Ints

    @classmethod
    def until_next(cls, journal: Journal, owner: Ints, rows: Ints, value: Ints) -> "Intervals":
        """From each of these rows until the next of them that has the same owner."""
        return cls(journal, owner, rows, following(owner, rows, journal.never), value)

    def __len__(self) -> int:
        return len(self.owner)

    def __getitem__(self, which: Ints | Flags) -> "Intervals":
        columns = (self.owner, self.start, self.end, self.value)
        return Intervals(self.journal, *(column[which] for column in columns))

    def within(self, starts: Ints, ends: Ints) -> "Intervals":
        """Each interval clipped to its owner's start and end. Empty ones are dropped."""
        start = np.maximum(self.start, starts[self.owner])
        end = np.minimum(self.end, ends[self.owner])
        return Intervals(self.journal, self.owner, start, end, self.value)[start < end]

    def current(self, stop: int) -> "Intervals":
        return self[(self.start < stop) & (self.end >= stop)]

    @cached_property
    def start_ms(self) -> Ints:
        return self.journal.ms(self.start)

    @cached_property
    def end_ms(self) -> Ints:
        return self.journal.ms(self.end)

    @property
    def duration_ms(self) -> Ints:
        elapsed_ms = self.journal.elapsed_ms
        return elapsed_ms(np.minimum(self.end_ms, self.journal.end_ms)) - elapsed_ms(self.start_ms)

    def overlaps(self, keys: Ints, others: "Intervals") -> tuple["Intervals", Ints]:
        """Each one's overlaps with the `others` whose owner is its key, and their places there.

        One owner's intervals in `others` must not overlap each other.
        """
        span = self.journal.never + 1
        order = np.argsort(others.owner * span + others.start)
        base = others.owner[order] * span
        first = np.searchsorted(base + others.end[order], keys * span + self.start, side="right")
        stop = np.searchsorted(base + others.start[order], keys * span + self.end)
        mine, places = ranges(first, stop)
        theirs = order[places]
        start = np.maximum(self.start[mine], others.start[theirs])
        end = np.minimum(self.end[mine], others.end[theirs])
        return Intervals(self.journal, self.owner[mine], start, end, self.value[mine]), theirs

    def total(self, weights: NDArray[Any] | None = None) -> StepFunction:
        """The sum, at each time, of the weights of the intervals that are going on."""
        weights = np.ones(len(self)) if weights is None else weights.astype(np.float64)
        times, places = self._instants
        changes = sums(places, np.concatenate([[0], weights, -weights]), len(times))
        real = times <= self.journal.end_ms
        return StepFunction(times[real], np.cumsum(changes)[real], self.journal.elapsed_ms)

    @cached_property
    def _instants(self) -> tuple[Ints, Ints]:
        return np.unique(np.concatenate([[0], self.start_ms, self.end_ms]), return_inverse=True)


class CountsByGroup:
    """Several counts for each of many groups, over time, with an entry per group and instant.

    Each count is given as intervals, their groups and their weights. Entries are in order of
    group and time, and `counts[k][i]` holds for `duration_ms[i]` from `at_ms[i]`.
    """

    def __init__(self, journal: Journal, *counts: list[tuple[Intervals, Ints, Ints | int]]) -> None:
        end_ms = journal.end_ms
        span = end_ms + 2
        parts = [part for count in counts for part in count]
        keys = [group * span + ms for s, group, _ in parts for ms in (s.start_ms, s.end_ms)]
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        group, at_ms = np.divmod(distinct, span)
        real = at_ms <= end_ms
        self.group: Ints = group[real]
        self.at_ms: Ints = at_ms[real]
        self.counts: list[Ints] = []
        for count in counts:
            changes = np.concatenate(
                [np.broadcast_to(sign * w, len(s)) for s, _, w in count for sign in (1, -1)]
            )
            mine, places = places[: len(changes)], places[len(changes) :]
            # Every interval ends, so each group's count is back at 0 before the next one's.
            self.counts.append(np.cumsum(sums(mine, changes, len(distinct)))[real].astype(np.int64))
        self.last, self._elapsed_ms = lasts(self.group), journal.elapsed_ms
        clock = journal.elapsed_ms(self.at_ms)
        self.duration_ms: Ints = np.where(self.last, end_ms, np.roll(clock, -1)) - clock

    def steps(self, count: int, group: int) -> StepFunction:
        own = slice(*np.searchsorted(self.group, [group, group + 1]))
        times, values = self.at_ms[own], self.counts[count][own].astype(np.float64)
        if not len(times) or times[0]:
            times, values = np.insert(times, 0, 0), np.insert(values, 0, 0)
        return StepFunction(times, values, self._elapsed_ms)

    def final(self, count: int, groups: int) -> Ints:
        result = np.zeros(groups, np.int64)
        result[self.group[self.last]] = self.counts[count][self.last]
        return result
