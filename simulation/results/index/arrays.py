"""The few array operations that every index is made of."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_Label = TypeVar("_Label", bound=Hashable)


def ints(items: Iterable[int]) -> Ints:
    return np.fromiter(items, np.int64)


def flags(items: Iterable[object]) -> Flags:
    return np.fromiter(map(bool, items), np.bool_)


def numbered(labels: Iterable[_Label]) -> tuple[list[_Label], Ints]:
    """The distinct labels in order of appearance, and each label's place among them."""
    places: dict[_Label, int] = {}
    numbers = ints(places.setdefault(label, len(places)) for label in labels)
    return list(places), numbers


def mapped(numbers: Ints, function: Callable[[int], Any], dtype: Any = np.int64) -> NDArray[Any]:
    """`function` of each number, called once for each distinct one."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array([function(number) for number in distinct.tolist()], dtype)[places]


def sums(keys: Ints, weights: NDArray[Any], count: int) -> Floats:
    return np.bincount(keys, weights, count).astype(np.float64, copy=False)


def stable_order(keys: Ints) -> Ints:
    """The order that groups keys of 0 or more, and keeps equal ones as they were."""
    size = max(len(keys), 1)
    if keys.max(initial=0) >= 2**62 // size:
        return np.argsort(keys, kind="stable")
    # NumPy's plain sort uses vector instructions, and is several times as fast as a stable one.
    order: Ints = keys * size
    order += np.arange(len(keys))
    order.sort()
    order %= size
    return order


def distinct_with_places(keys: Ints) -> tuple[Ints, Ints]:
    """What `np.unique` gives with `return_inverse`, sooner, for keys of 0 or more."""
    order = stable_order(keys)
    begins = firsts(in_order := keys[order])
    places = np.empty_like(order)
    places[order] = np.cumsum(begins) - 1
    return in_order[begins], places


def firsts(sorted_keys: NDArray[Any]) -> Flags:
    """Where each run of equal keys begins."""
    begins = np.ones(len(sorted_keys), np.bool_)
    begins[1:] = sorted_keys[1:] != sorted_keys[:-1]
    return begins


def lasts(sorted_keys: NDArray[Any]) -> Flags:
    """Where each run of equal keys ends."""
    return np.roll(firsts(sorted_keys), -1)


def following(keys: Ints, items: Ints, otherwise: int) -> Ints:
    """For each item, the next one that has the same key."""
    order = stable_order(keys)
    result = np.empty_like(items)
    result[order[:-1]] = items[order[1:]]
    result[order[lasts(keys[order])]] = otherwise
    return result


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every range laid end to end: which range each number is from, and the number."""
    sizes = np.maximum(stops - starts, 0)
    source = np.repeat(np.arange(len(sizes)), sizes)
    return source, np.arange(len(source)) + (starts - (np.cumsum(sizes) - sizes))[source]


class Groups:
    """Items by key, each key's in their first order. Without `items`, they are the keys' places."""

    def __init__(self, keys: Ints, items: Ints | None, count: int) -> None:
        order = stable_order(keys)
        self.items = order if items is None else items[order]
        self._edges = np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=count))])

    def of(self, key: int) -> Ints:
        return self.items[self._edges[key] : self._edges[key + 1]]

    def of_each(self, keys: Ints) -> tuple[Ints, Ints]:
        """The items of all these keys, after the place in `keys` that each belongs to."""
        source, places = ranges(self._edges[keys], self._edges[keys + 1])
        return source, self.items[places]


class GrowingTable:
    """Later rows leave any `columns` that were taken as they are. Spare room takes no memory."""

    def __init__(self, column_count: int) -> None:
        self._cells: Ints = np.empty((column_count, 0), np.int64)
        self.count = 0

    @property
    def columns(self) -> Ints:
        return self._cells[:, : self.count]

    def append(self, columns: Ints) -> None:
        before, count = self.columns, self.count + columns.shape[1]
        if count > self._cells.shape[1]:
            self._cells = np.empty((len(before), 2 * count), np.int64)
            self._cells[:, : self.count] = before
        self._cells[:, self.count : count] = columns
        self.count = count
