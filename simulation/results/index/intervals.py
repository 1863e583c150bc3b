"""Intervals of rows, and the figures over time that are summed from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulation.results.index.arrays import (
    Flags,
    Floats,
    Ints,
    distinct_with_places,
    firsts,
    following,
    lasts,
    ranges,
    sums,
)
from simulation.results.index.journal import Journal


@dataclass(frozen=True)
class StepFunction:
    """`values[i]` holds from `times[i]` until the next. The first time is 0.

    A time may repeat, for a value that held for no time. Only `buckets` shows such a value.
    """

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
        inside = slice(*np.searchsorted(self.times, [starts[0], last_ms + 1]))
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
        return distinct_with_places(np.concatenate([[0], self.start_ms, self.end_ms]))


class CountsByGroup:
    """Several counts for each of many groups, over time, with an entry per group and instant.

    Each count is given as intervals, their groups and their weights. Entries are in order of
    group and time, and `counts[k][i]` holds for `duration_ms[i]` from `at_ms[i]`.
    """

    def __init__(
        self, journal: Journal, *counts: Sequence[tuple[Intervals, Ints, Ints | int]]
    ) -> None:
        end_ms = journal.end_ms
        self._span = span = end_ms + 2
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
        self.last = lasts(self.group)
        clock = journal.elapsed_ms(self.at_ms)
        self.duration_ms: Ints = np.where(self.last, end_ms, np.roll(clock, -1)) - clock

    def places(self, groups: Ints, at_ms: Ints) -> Ints:
        """The entry of each group at each time, at which one of its intervals starts or ends."""
        return np.searchsorted(self.group * self._span + self.at_ms, groups * self._span + at_ms)

    def changes(self, figure: Ints) -> Ints:
        """By how much a figure differs from the group's entry before, or else from 0."""
        return figure - np.where(firsts(self.group), 0, np.roll(figure, 1))

    def lowest(self, count: list[tuple[Intervals, Ints, int]]) -> Ints:
        """The least that one of the counts came to, row by row, during each entry's instant."""
        journal = count[0][0].journal
        span = journal.never + 1
        keys = [group * span + rows for s, group, _ in count for rows in (s.start, s.end)]
        steps = [np.full(len(s), sign * weight) for s, _, weight in count for sign in (1, -1)]
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        totals = np.cumsum(sums(places, np.concatenate(steps), len(distinct))).astype(np.int64)
        group, row = np.divmod(distinct, span)
        real = row < journal.never
        lowest = np.full(len(self.group), np.iinfo(np.int32).max)
        np.minimum.at(lowest, self.places(group[real], journal.at[row[real]]), totals[real])
        return lowest

    def final(self, count: int, groups: int) -> Ints:
        result = np.zeros(groups, np.int64)
        result[self.group[self.last]] = self.counts[count][self.last]
        return result
