"""Puts back as many of the rows that steady loops leave out as the indexes need."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np

from simulation.journal import NONE, Kind
from simulation.journal.chunk import AT, COLUMNS, KIND, SUBJECT, A, B
from simulation.journal.loops import Loop
from simulation.model.times import format_duration
from simulation.results.index.arrays import Flags, Ints, following, ints
from simulation.results.index.lulls import find_lulls, kept_ms, outside, weighed_ms

# These change a figure over time, so every turn of them is put back. Rows of any other kind are
# only counted, so their first turn stands for them all.
_EVERY_TURN = (
    Kind.POD_READY,
    Kind.POD_NOT_READY,
    Kind.POD_USAGE,
    Kind.ENDPOINT_ADDED,
    Kind.ENDPOINT_REMOVED,
)
# About 400 MB. A loop costs the engine nothing, so a run may well hold years of them.
MOST_UNFOLDED_ROWS = 8_000_000


class Loops:
    """With `skip_lulls`, readiness, usage and endpoints serve only totals and the end."""

    def __init__(self, columns: Ints, values: list[Any], end_ms: int, skip_lulls: bool) -> None:
        kind = columns[KIND]
        marks = columns[:, (kind == Kind.POD_LOOP) | (kind == Kind.POD_LOOP_ENDED)]
        ends = following(marks[SUBJECT], marks[AT], end_ms)
        self._by_start = {
            (row[SUBJECT], row[AT]): Loop(row[AT], end, row[A], values[row[B]])
            for row, end in zip(marks.T.tolist(), ends.tolist(), strict=True)
            if row[KIND] == Kind.POD_LOOP
        }
        self._all = list(self._by_start.values())
        self._loop_of_row = np.broadcast_to(np.int32(NONE), columns.shape[1])
        self._columns = columns
        changing = [
            each for each in self._all if any(row[KIND] in _EVERY_TURN for row in each.turn)
        ]
        self._lulls = find_lulls(columns[AT], end_ms, changing) if skip_lulls and changing else []
        self._horizon_ms = self._find_horizon(end_ms)
        self.warnings: list[str] = []
        if self._horizon_ms < end_ms:
            self.warnings.append(
                f"pods went round their crash loops too often to follow after "
                f"{format_duration(self._horizon_ms)}: from then on, availability, endpoints and "
                "usage take each such pod to stay as it was"
            )

    def starting(self, pod: int, at_ms: int) -> Loop:
        return self._by_start[pod, at_ms]

    def unfold(self, columns: Ints) -> Ints:
        if not self._all:
            return columns
        parts = [np.concatenate(list(self._rows_of(loop)), axis=1) for loop in self._all]
        sizes = [part.shape[1] for part in parts]
        loop_of_row = np.repeat(np.arange(len(parts), dtype=np.int32), sizes)
        # At one instant, the rows of loops come before the written ones.
        columns = np.concatenate([*parts, columns], axis=1)
        del parts
        order = np.argsort(columns[AT], kind="stable")
        self._loop_of_row = np.concatenate([loop_of_row, self._loop_of_row])[order]
        for column in range(COLUMNS):
            columns[column] = columns[column][order]
        self._columns = columns
        return columns

    def _rows_of(self, loop: Loop) -> Iterator[Ints]:
        second_ms = loop.start_ms + loop.period_ms + 1
        yield loop.columns(until_ms=second_ms - 1)
        if any(row[KIND] in _EVERY_TURN for row in loop.turn):
            for from_ms, until_ms in outside(
                self._lulls, second_ms, min(loop.end_ms, self._horizon_ms)
            ):
                yield loop.columns(_EVERY_TURN, from_ms, until_ms)

    def weighed_ms(self, times: Ints) -> Ints:
        """The clock by which to sum anything that a loop can change."""
        return weighed_ms(self._lulls, times)

    def unfolded(self, rows: Ints) -> Flags:
        """Which of these rows were put back, rather than written."""
        put_back: Flags = self._loop_of_row[rows] != NONE
        return put_back

    def repeats(self, rows: Ints) -> tuple[Ints, Ints]:
        """How often each row happens, and how many milliseconds apart."""
        times, period_ms = np.ones((2, len(rows)), np.int64)
        standing = self.unfolded(rows) & ~np.isin(self._columns[KIND, rows], _EVERY_TURN)
        if standing.any():
            loop = self._loop_of_row[rows[standing]]
            period_ms[standing] = ints(each.period_ms for each in self._all)[loop]
            left_ms = (
                ints(each.end_ms for each in self._all)[loop] - self._columns[AT, rows[standing]]
            )
            times[standing] = left_ms // period_ms[standing] + 1
        return times, period_ms

    def _find_horizon(self, end_ms: int) -> int:
        """The time up to which every turn fits in the bound."""
        start = ints(loop.start_ms for loop in self._all)
        end = ints(loop.end_ms for loop in self._all)
        period = ints(loop.period_ms for loop in self._all)
        per_turn = ints(sum(row[KIND] in _EVERY_TURN for row in loop.turn) for loop in self._all)
        before = kept_ms(self._lulls, start)

        def too_many(until_ms: int) -> bool:
            turns = (kept_ms(self._lulls, np.clip(until_ms, start, end)) - before) // period
            return bool((turns * per_turn).sum() > MOST_UNFOLDED_ROWS)

        return (
            bisect_left(range(end_ms + 1), True, key=too_many) - 1 if too_many(end_ms) else end_ms
        )
