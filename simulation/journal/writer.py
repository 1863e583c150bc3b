"""Collects rows and cuts them into chunks."""

from collections.abc import Callable
from itertools import count
from struct import Struct
from typing import Any

import numpy as np
import orjson

from simulation.journal.chunk import COLUMNS, Chunk
from simulation.journal.kinds import NONE

Row = tuple[int, int, int, int, int, int]


class _TextNumbers(dict[str, int]):
    def __init__(self, store: Callable[[str], int]) -> None:
        self._store = store

    def __missing__(self, text: str) -> int:
        number = self[text] = self._store(text)
        return number


class JournalWriter:
    """`recent_cells` has the rows since the last `pack`, end to end. Those can still be deleted."""

    def __init__(self) -> None:
        self.recent_cells: list[int] = []
        self._packed = bytearray()
        # The list's own method, so that a row costs no Python call.
        self.write: Callable[[Row], None] = self.recent_cells.extend
        self.pod_names: list[str] = []
        self._new_values: list[Any] = []
        self._new_bases: list[int] = []
        self._value_numbers = count()
        self._numbers: dict[bytes, int] = {}
        # What `value` gives for a string. A known one, such as a row's key, costs no Python call.
        self.text: Callable[[str], int] = _TextNumbers(self.unique_value).__getitem__
        self._chunks = 0
        self._cut_ms = 0

    def value(self, value: Any) -> int:
        """The number of a JSON value, which is stored once however often it is used."""
        if type(value) is str:
            return self.text(value)
        encoded = orjson.dumps(value)
        number = self._numbers.get(encoded)
        if number is None:
            # orjson's own bytes keep their buffer of 4 KB.
            number = self._numbers[bytes(memoryview(encoded))] = self.unique_value(value)
        return number

    def unique_value(self, value: Any, base: int = NONE) -> int:
        """Store a value that will not come again. The caller must never change it afterwards.

        With a `base`, it is a merge patch of the value that has that number, and is read as merged.
        """
        self._new_values.append(value)
        self._new_bases.append(base)
        return next(self._value_numbers)

    def pack(self) -> int:
        """Turn the recent rows into bytes while they are in the CPU's cache, and count them."""
        cells = len(self.recent_cells)
        self._packed += Struct(f"{cells}q").pack(*self.recent_cells)
        self.recent_cells.clear()
        return cells // COLUMNS

    def cut(self, now_ms: int) -> Chunk:
        """A chunk of everything that has been written since the last one."""
        self.pack()
        columns = np.frombuffer(self._packed, np.int64).reshape(-1, COLUMNS).T.copy()
        contents = self._new_values, self.pod_names.copy(), self._new_bases
        chunk = Chunk(self._chunks, self._cut_ms, now_ms, columns, *contents)
        self._packed.clear()
        self.pod_names.clear()
        self._new_values, self._new_bases = [], []
        self._chunks += 1
        self._cut_ms = now_ms
        return chunk
