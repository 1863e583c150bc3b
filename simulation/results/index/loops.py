"""The only part of the results that knows how a journal stores steady crash loops.

The engine writes one turn of such a loop, and omits the rest. Other code reads ordinary rows. It
counts them with `Occurrences`, and measures time with `Intervals` and their totals.
"""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from simulation.journal import NONE, Chunk, RowKind, Values
from simulation.journal.chunk import AT, COLUMNS, KIND, SUBJECT, A, B
from simulation.journal.loops import Loop
from simulation.model.times import MAX_MS, format_duration
from simulation.results.index.arrays import Flags, Ints, following, ints
from simulation.results.index.steady_spans import (
    elapsed_ms,
    expanded_ms,
    find_steady_spans,
    outside,
)

# These change a figure over time, so every turn of them is put back. Rows of any other kind are
# only counted, so only their first turn is, and `repeats` gives the count.
_EVERY_TURN = (
    RowKind.POD_READY,
    RowKind.POD_NOT_READY,
    RowKind.POD_USAGE,
    RowKind.ENDPOINT_ADDED,
    RowKind.ENDPOINT_REMOVED,
)
# About 400 MB. An omitted turn costs the engine nothing, so a run may hold years of them.
MOST_EXPANDED_ROWS = 8_000_000


class ExpandedRows:
    """A journal's `columns`, with the omitted rows that figures need put back in their place.

    If `compact`, most turns in long steady spans stay out. Readiness, usage and endpoints are
    then right only at the end, and in sums over `elapsed_ms`. Unless `can_compact`, it makes no
    difference.
    """

    def __init__(self, columns: Ints, values: Values, end_ms: int, compact: bool) -> None:
        kind = columns[KIND]
        marks = columns[:, (kind == RowKind.POD_LOOP) | (kind == RowKind.POD_LOOP_ENDED)]
        ends = following(marks[SUBJECT], marks[AT], end_ms)
        self._by_start = {
            (row[SUBJECT], row[AT]): Loop(row[AT], end, row[A], values[row[B]])
            for row, end in zip(marks.T.tolist(), ends.tolist(), strict=True)
            if row[KIND] == RowKind.POD_LOOP
        }
        self._all = list(self._by_start.values())
        self.pods_with_omitted_rows: Ints = np.unique(marks[SUBJECT])
        changing = list(filter(_changes_figures, self._all))
        spans = find_steady_spans(columns[AT], end_ms, changing) if changing else []
        self.can_compact = bool(spans)
        self._spans = spans if compact else []
        self._horizon_ms = self._find_horizon(end_ms)
        self.warnings: list[str] = []
        if self._horizon_ms < end_ms:
            self.warnings.append(
                f"pods went round their crash loops too often to follow after "
                f"{format_duration(self._horizon_ms)}: from then on, availability, endpoints and "
                "usage take each such pod to stay as it was"
            )
        self._loop_of_row = np.broadcast_to(np.int32(NONE), columns.shape[1])
        self.columns = self._expand(columns) if self._all else columns

    def elapsed_ms(self, times: Ints) -> Ints:
        """These times on the clock to measure durations by, which makes up for compacted turns."""
        return elapsed_ms(self._spans, times) if self._spans else times

    def is_written(self, rows: Ints) -> Flags:
        """Whether the engine wrote each row. Its controllers never saw the others."""
        written: Flags = self._loop_of_row[rows] == NONE
        return written

    def repeats(self, rows: Ints) -> tuple[Ints, Ints]:
        """How many times each row happens, and how many milliseconds apart."""
        times, period_ms = np.ones((2, len(rows)), np.int64)
        repeated = ~self.is_written(rows) & ~np.isin(self.columns[KIND, rows], _EVERY_TURN)
        if repeated.any():
            loop, first_ms = self._loop_of_row[rows[repeated]], self.columns[AT, rows[repeated]]
            period_ms[repeated] = ints(each.period_ms for each in self._all)[loop]
            end_ms = ints(each.end_ms for each in self._all)[loop]
            times[repeated] = (end_ms - first_ms) // period_ms[repeated] + 1
        return times, period_ms

    def replay(self, written: Ints, at_ms: int) -> Iterator[list[int]]:
        """The cells of these rows, and of enough omitted ones to give the state at `at_ms`."""
        for row in self.columns[:, written].T.tolist():
            yield row
            if row[KIND] == RowKind.POD_LOOP:
                loop = self._by_start[row[SUBJECT], row[AT]]
                until_ms = min(at_ms, loop.end_ms)
                # Three turns hold a container's current state and the whole of its last one.
                yield from loop.columns(None, until_ms - 3 * loop.period_ms, until_ms).T.tolist()

    def _expand(self, columns: Ints) -> Ints:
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
        return columns

    def _rows_of(self, loop: Loop) -> Iterator[Ints]:
        second_ms = loop.start_ms + loop.period_ms + 1
        yield loop.columns(until_ms=second_ms - 1)
        if _changes_figures(loop):
            last_ms = min(loop.end_ms, self._horizon_ms)
            for from_ms, until_ms in outside(self._spans, second_ms, last_ms):
                yield loop.columns(_EVERY_TURN, from_ms, until_ms)

    def _find_horizon(self, end_ms: int) -> int:
        """The time up to which every turn can be put back within MOST_EXPANDED_ROWS."""
        start = ints(loop.start_ms for loop in self._all)
        end = ints(loop.end_ms for loop in self._all)
        period = ints(loop.period_ms for loop in self._all)
        per_turn = ints(sum(row[KIND] in _EVERY_TURN for row in loop.turn) for loop in self._all)
        before = expanded_ms(self._spans, start)

        def too_many(until_ms: int) -> bool:
            turns = (expanded_ms(self._spans, np.clip(until_ms, start, end)) - before) // period
            return bool((turns * per_turn).sum() > MOST_EXPANDED_ROWS)

        return (
            bisect_left(range(end_ms + 1), True, key=too_many) - 1 if too_many(end_ms) else end_ms
        )


class ChunkExpander:
    """For readers that take one chunk at a time, and keep only the latest state."""

    def __init__(self) -> None:
        self._open: dict[int, Loop] = {}

    def columns(self, chunk: Chunk, values: Values) -> Ints:
        """The chunk's rows, and the last turn of each loop that ran during it."""
        marks = np.isin(chunk.columns[KIND], (RowKind.POD_LOOP, RowKind.POD_LOOP_ENDED))
        ran = []
        for at_ms, kind, pod, _, a, b in chunk.columns[:, marks].T.tolist():
            if kind == RowKind.POD_LOOP:
                self._open[pod] = Loop(at_ms, MAX_MS, a, values[b])
            else:
                ran.append((self._open.pop(pod), at_ms))
        ran += [(loop, chunk.end_ms) for loop in self._open.values()]
        if not ran:
            return chunk.columns
        turns = [loop.columns(None, until_ms - loop.period_ms, until_ms) for loop, until_ms in ran]
        columns = np.concatenate([*turns, chunk.columns], axis=1)
        return columns[:, np.argsort(columns[AT], kind="stable")]


def _changes_figures(loop: Loop) -> bool:
    return any(row[KIND] in _EVERY_TURN for row in loop.turn)
