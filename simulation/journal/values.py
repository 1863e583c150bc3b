"""The values of a journal's chunks so far, by number."""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import orjson
import zstandard

from simulation.journal.chunk import Chunk
from simulation.journal.kinds import NONE
from simulation.model.objects import merge_patch

# Most runs have fewer values than this, and pay nothing for reading them.
MOST_UNPACKED = 25_000
_BLOCK_SIZE = 128
_LINE_BREAK = orjson.Fragment(b"\n")  # No value's own JSON has one.


class _Block:
    """Consecutive values as compressed JSON, from the one with the number `first`."""

    __slots__ = ("data", "first")

    def __init__(
        self, first: int, values: Sequence[Any], compressor: zstandard.ZstdCompressor
    ) -> None:
        # One call for them all is three times as quick as one for each.
        parted = [_LINE_BREAK] * (2 * len(values) - 1)
        parted[::2] = values
        self.first = first
        # The compressor's own result keeps a buffer as large as its input.
        self.data = bytes(memoryview(compressor.compress(orjson.dumps(parted))))

    def texts(self) -> list[bytes]:
        """Each has a comma or a bracket at both ends."""
        return zstandard.decompress(self.data).split(b"\n")


class Values:
    """A long run's later values are kept compressed, and are parsed each time that they are read.

    Each Job adds several, which as Python objects would take most of the memory. So read many
    values in order, and keep what you need of each, not the value. Never change one.

    A value with one of `bases` is stored as a merge patch of that. To go through very many
    quickly, read each base once, and only what is `stored` of the others.
    """

    def __init__(self, *, packs: bool = True) -> None:
        self._packs = packs
        self.bases = array("i")
        self._items: list[Any] = []
        self._texts_of = lru_cache(maxsize=64)(_Block.texts)

    def add(self, chunk: Chunk) -> None:
        items, values = self._items, chunk.values
        self.bases.fromlist(chunk.bases or [NONE] * len(values))
        room = max(MOST_UNPACKED - len(items), 0) if self._packs else len(values)
        items += values[:room]
        compressor = zstandard.ZstdCompressor(level=1)
        for start in range(room, len(values), _BLOCK_SIZE):
            part = values[start : start + _BLOCK_SIZE]
            block = _Block(len(items), part, compressor)
            items += [each if type(each) is str else block for each in part]

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, number: int) -> Any:
        value, base = self._items[number], self.bases[number]
        if type(value) is _Block:
            value = self.stored(number)
        return value if base == NONE else merge_patch(self[base], value)

    def stored(self, number: int) -> Any:
        item = self._items[number]
        if type(item) is not _Block:
            return item
        return orjson.loads(self._texts_of(item)[number - item.first][1:-1])


class ChosenValues:
    """The values that have these numbers, in that order."""

    def __init__(self, values: Values, numbers: Sequence[int]) -> None:
        self._values, self._numbers = values, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, place: int) -> Any:
        return self._values[self._numbers[place]]

    def __iter__(self) -> Iterator[Any]:
        return map(self._values.__getitem__, self._numbers)
