"""The values of a journal's chunks so far, by number."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import orjson
import zstandard

# Most runs have fewer values than this, and pay nothing for reading them.
MOST_UNPACKED = 25_000
_BLOCK_SIZE = 128


class _Block:
    """Consecutive values as compressed JSON, from the one with the number `first`."""

    __slots__ = ("data", "edges", "first")

    def __init__(
        self, first: int, values: Sequence[Any], compressor: zstandard.ZstdCompressor
    ) -> None:
        texts = list(map(orjson.dumps, values))
        self.first = first
        self.edges = np.fromiter(accumulate(map(len, texts), initial=0), np.uint32).data
        # The compressor's own result keeps a buffer as large as its input.
        self.data = bytes(memoryview(compressor.compress(b"".join(texts))))


class Values:
    """A long run's later values are kept compressed, and are parsed each time that they are read.

    Each Job adds several manifests, which as Python objects would take most of the memory. So
    read many values in order, and keep what you need of each, not the value. Never change one.
    """

    def __init__(self) -> None:
        self._items: list[Any] = []
        self._text_of = lru_cache(maxsize=64)(lambda block: zstandard.decompress(block.data))

    def extend(self, values: Sequence[Any]) -> None:
        items = self._items
        room = max(MOST_UNPACKED - len(items), 0)
        items += values[:room]
        compressor = zstandard.ZstdCompressor(level=1)
        for start in range(room, len(values), _BLOCK_SIZE):
            part = values[start : start + _BLOCK_SIZE]
            block = _Block(len(items), part, compressor)
            items += [each if type(each) is str else block for each in part]

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, number: int) -> Any:
        item = self._items[number]
        if type(item) is not _Block:
            return item
        place, edges = number - item.first, item.edges
        return orjson.loads(self._text_of(item)[edges[place] : edges[place + 1]])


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
