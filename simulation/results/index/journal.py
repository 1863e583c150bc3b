"""A journal's chunks so far, joined into one table.

Indexes refer to rows rather than times, because many things happen at one instant. A `stop` is the
first row that has not happened yet, and `never` is a row number after all the others.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulation.journal import NONE, RowKind, Values
from simulation.model.objects import Json
from simulation.model.times import DEFAULT_START, SECOND_MS, timestamp
from simulation.results.index.arrays import Groups, Ints, mapped
from simulation.results.index.loops import ExpandedRows

KIND_COUNT = 256


class Journal(ExpandedRows):
    """`values` and `pod_names` may have more entries than these rows use."""

    def __init__(
        self, columns: Ints, values: Values, pod_names: list[str], end_ms: int, compact: bool
    ) -> None:
        super().__init__(columns, values, end_ms, compact)
        self.at, self.kind, self.subject, self.node, self.a, self.b = self.columns
        self.values = values
        self.pod_names = pod_names
        self.end_ms = end_ms
        self.never: int = len(self.at)
        # Just past the end, so that what is still going on is there at the last instant.
        self._times: Ints = np.append(self.at, end_ms + 1)
        self._by_kind = Groups(self.kind, None, KIND_COUNT)

    def rows(self, *kinds: int) -> Ints:
        if len(kinds) == 1:
            return self._by_kind.of(kinds[0])
        return np.sort(np.concatenate([self._by_kind.of(kind) for kind in kinds]))

    def ms(self, rows: Ints) -> Ints:
        return self._times[rows]

    def ms_unless_never(self, rows: Ints) -> list[int | None]:
        return [None if ms > self.end_ms else ms for ms in self.ms(rows).tolist()]

    def stop(self, at_ms: int) -> int:
        return int(np.searchsorted(self.at, at_ms, side="right"))

    def value(self, number: int) -> Any:
        return None if number == NONE else self.values[number]

    def each_value(
        self, numbers: Ints, function: Callable[[Any], Any], dtype: Any = np.int64
    ) -> NDArray[Any]:
        return mapped(numbers, lambda number: function(self.value(number)), dtype)

    def first(self, rows: Ints, count: int) -> Ints:
        """Each subject's first of these rows, or `never`."""
        result = np.full(count, self.never)
        np.minimum.at(result, self.subject[rows], rows)
        return result

    def latest(self, rows: Ints, count: int, stop: int, keys: Ints | None = None) -> Ints:
        """Each subject's, or each key's, last of these rows before `stop`, or NONE."""
        past = rows[: np.searchsorted(rows, stop)]
        result = np.full(count, NONE)
        np.maximum.at(result, self.subject[past] if keys is None else keys[: len(past)], past)
        return result

    def cells(self, column: Ints, rows: Ints, otherwise: int = NONE) -> Ints:
        """A column's cell in each row, where a row may be NONE or `never`."""
        real = (rows >= 0) & (rows < self.never)
        result = np.full(len(rows), otherwise)
        result[real] = column[rows[real]]
        return result

    @cached_property
    def run(self) -> Json:
        started = self.rows(RowKind.RUN_STARTED)
        return dict(self.values[self.a[started[0]]]) if len(started) else {}

    @cached_property
    def timestamp(self) -> Callable[[int], str]:
        text = self.run.get("start")
        start = datetime.fromisoformat(text) if text else DEFAULT_START
        of_second = lru_cache(maxsize=16_384)(partial(timestamp, start.replace(microsecond=0)))
        offset_ms = start.microsecond // 1000
        return lambda at_ms: of_second((at_ms + offset_ms) // SECOND_MS * SECOND_MS)
