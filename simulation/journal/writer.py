"""Collects rows and cuts them into chunks."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson

from simulation.journal.chunk import COLUMNS, Chunk

Row = tuple[int, int, int, int, int, int]


class JournalWriter:
    def __init__(self) -> None:
        self._cells = array("q")
        # The array's own method, so that a row costs no Python call.
        self.write: Callable[[Row], None] = self._cells.extend
        self.pod_names: list[str] = []
        self._new_values: list[Any] = []
        self._value_count = 0
        self._numbers: dict[bytes, int] = {}
        self._chunks = 0
        self._cut_ms = 0

    @property
    def pending_rows(self) -> int:
        return len(self._cells) // COLUMNS

    def value(self, value: Any) -> int:
        """The number of a JSON value, which is stored once however often it is used."""
        encoded = orjson.dumps(value)
        number = self._numbers.get(encoded)
        if number is None:
            number = self._numbers[encoded] = self.unique_value(value)
        return number

    def unique_value(self, value: Any) -> int:
        """Store a value that will not come again. The caller must never change it afterwards."""
        self._new_values.append(value)
        self._value_count += 1
        return self._value_count - 1

    def rows_since(self, pending_rows: int) -> list[list[int]]:
        """What has been written since there were that many rows, with no cut in between."""
        starts = range(pending_rows * COLUMNS, len(self._cells), COLUMNS)
        return [self._cells[start : start + COLUMNS].tolist() for start in starts]

    def drop_since(self, pending_rows: int) -> None:
        del self._cells[pending_rows * COLUMNS :]

    def cut(self, now_ms: int) -> Chunk:
        """Everything written since the last cut."""
        columns = np.frombuffer(self._cells, np.int64).reshape(-1, COLUMNS).T.copy()
        chunk = Chunk(
            self._chunks, self._cut_ms, now_ms, columns, self._new_values, self.pod_names.copy()
        )
        del self._cells[:]
        self.pod_names.clear()
        self._new_values = []
        self._chunks += 1
        self._cut_ms = now_ms
        return chunk
