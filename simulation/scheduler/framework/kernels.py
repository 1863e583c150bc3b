"""The inner loops of a cycle, compiled. Each gives exactly what the NumPy code that it names does.

They work on blocks of neighbouring nodes, so that the compiler can vectorise them. Indexes are
unsigned, since the check for a negative one would prevent that.
Importing this takes most of a second, so only a long run does.
"""

from collections.abc import Callable
from math import log
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.plugins.resources_fit import NO_COLUMN

LEAST_ALLOCATED, MOST_ALLOCATED, BY_CURVE = range(3)
# A recipe is one array of all that a shape needs: this header, the needs, the terms and the curve.
LIMIT, NEEDS, STRATEGY, FULLNESS_TERMS, FULLNESS_WEIGHT, BALANCE_WEIGHT, HEADER = range(7)
# The rows of `found`, which has a column for each node and one block more.
ROWS, TOTALS, _WORK, _SUMS, _WEIGHTS, FOUND_HEIGHT = range(6)
BLOCK = 512
_SMALLEST_BLOCK = 64
# Below this capacity, the floor of a float percentage is exact.
MAX_CAPACITY = 2**45
_BITS_OF_2_TO_THE_52 = int(np.float64(2**52).view(np.int64))

_Function = TypeVar("_Function", bound=Callable[..., Any])

_unsigned = np.uint64


def _compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, njit(cache=True, error_model="numpy")(function))
    except RuntimeError:
        # There is no folder that Numba may write to, so each process compiles for itself.
        return cast(_Function, njit(error_model="numpy")(function))


@_compiled
def search(
    allocatable: Ints,
    used: Ints,
    with_nominees: Ints,
    recipe: Ints,
    blocked: Mask,
    offset: int,
    draw: float,
    found: Ints,
) -> tuple[int, int, int, int]:
    """`sampling.sample`, with the scores for resources, into `found`.

    Gives how many passed, how many were processed, and then what `choose` would.
    `recipe` is laid out by `CompiledSearch`.
    """
    size, limit = len(blocked), recipe[LIMIT]
    rows, totals, work = found[ROWS], found[TOTALS], found[_WORK]
    count, seen, processed = 0, 0, size
    while seen < size:
        start = (offset + seen) % size
        wanted = max(limit + 1 - count, _SMALLEST_BLOCK)
        width, before = min(BLOCK, wanted, size - start, size - seen), count
        all_pass = _fit(allocatable, with_nominees, recipe, blocked, start, width, work)
        if all_pass:
            for at in range(width):
                rows[_unsigned(count + at)] = start + at
            count += width
        else:
            for at in range(width):
                rows[_unsigned(count)] = start + at
                count += work[at] >= 0
        if count > limit:
            count, processed, seen = limit, (rows[limit] - offset) % size, size
        if count > before:
            first = rows[before]
            width_scored = rows[count - 1] + 1 - first
            if all_pass:
                _score(allocatable, used, recipe, first, width_scored, found, totals[before:])
            else:
                _score(allocatable, used, recipe, first, width_scored, found, work)
                for at in range(before, count):
                    totals[_unsigned(at)] = work[_unsigned(rows[_unsigned(at)] - first)]
        seen += width
    if count == 0:
        return 0, processed, -1, 0
    row, ties = choose(found, count, draw)
    return count, processed, row, ties


@_compiled
def choose(found: Ints, count: int, draw: float) -> tuple[int, int]:
    """`KubeScheduler._choose`."""
    rows, totals, tied = found[ROWS], found[TOTALS], found[_WORK]
    best, ties = totals[0], 0
    for at in range(count):
        best = max(best, totals[at])
    for at in range(count):
        tied[_unsigned(ties)] = at
        ties += totals[at] == best
    return rows[tied[int(draw * ties)]], ties


@_compiled
def add_crowding(
    found: Ints,
    count: int,
    ignored: Mask,
    is_first: bool,
    counts: NDArray[np.int32],
    codes: Rows,
    unlabelled: Mask,
    by_node: bool,
    max_skew: int,
) -> None:
    """One constraint's turn in the loop of `SpreadScore._score`."""
    rows, crowding, is_seen = found[ROWS], found[_SUMS].view(np.float64), found[_WORK]
    domains = 0
    if not by_node:
        is_seen[: len(counts)] = 0
    for at in range(count):
        row = _unsigned(rows[at])
        code = _unsigned(codes[row])
        if not ignored[row] and (by_node or not is_seen[code]):
            is_seen[code] = 1
            domains += 1
    weight = log(domains + 2)
    for at in range(count):
        row = _unsigned(rows[at])
        points = 0.0 if unlabelled[row] else counts[_unsigned(codes[row])] * weight + (max_skew - 1)
        crowding[at] = points if is_first else crowding[at] + points


@_compiled
def add_spread_scores(found: Ints, count: int, ignored: Mask, weight: int) -> None:
    """The rest of `SpreadScore._score`, weighted and added to the totals."""
    rows, totals, crowding = found[ROWS], found[TOTALS], found[_SUMS].view(np.float64)
    least, most = 2**62, 0
    for at in range(count):
        if not ignored[_unsigned(rows[at])]:
            least, most = min(least, int(crowding[at] + 0.5)), max(most, int(crowding[at] + 0.5))
    for at in range(count):
        if not ignored[_unsigned(rows[at])]:
            spare = most + least - int(crowding[at] + 0.5)
            totals[at] += weight * (MAX_SCORE * spare // most if most else MAX_SCORE)


@_compiled
def _fit(
    allocatable: Ints, used: Ints, recipe: Ints, blocked: Mask, start: int, width: int, out: Ints
) -> bool:
    """`Fit.short`: below zero for a node that fails. Says whether none does."""
    for at in range(width):
        out[at] = -np.int64(blocked[_unsigned(start + at)])
    for pair in range(HEADER, HEADER + 2 * recipe[NEEDS], 2):
        column, amount = _unsigned(recipe[pair]), recipe[pair + 1]
        for at in range(width):
            row = _unsigned(start + at)
            out[at] |= allocatable[column, row] - used[column, row] - amount
    signs = 0
    for at in range(width):
        signs |= out[at]
    return signs >= 0


@_compiled
def _score(
    allocatable: Ints, used: Ints, recipe: Ints, start: int, width: int, found: Ints, out: Ints
) -> None:
    """`AllocationScore.scores` and `Balance.scores`, weighted and added."""
    sums, weights = found[_SUMS].view(np.float64), found[_WEIGHTS].view(np.float64)
    strategy = recipe[STRATEGY]
    fullness_at = HEADER + 2 * recipe[NEEDS]
    balance_at = fullness_at + 4 * recipe[FULLNESS_TERMS]
    curve_at = balance_at + 4
    for at in range(width):
        sums[at] = weights[at] = 0
    for term in range(fullness_at, balance_at, 4):
        column, extra_column = _unsigned(recipe[term]), recipe[term + 1]
        request, weight = recipe[term + 2], float(recipe[term + 3])
        extra, mask = (column, 0) if extra_column == NO_COLUMN else (_unsigned(extra_column), -1)
        for at in range(width):
            row = _unsigned(start + at)
            wanted = used[column, row] + (used[extra, row] & mask) + request
            capacity = _float(allocatable[column, row])
            taken = _float(min(wanted, allocatable[column, row]))
            counted = capacity - taken if strategy == LEAST_ALLOCATED else taken
            score = np.floor(counted * 100 / max(capacity, 1.0))
            if strategy == BY_CURVE:
                capacity = score = float(recipe[curve_at + int(score)]) * min(capacity, 1.0)
            sums[at] += score * weight
            weights[at] += min(capacity, 1.0) * weight
    rounding, plugin_weight = 0.5 if strategy == BY_CURVE else 0.0, recipe[FULLNESS_WEIGHT]
    for at in range(width):
        mean = (sums[at] + rounding * weights[at]) / max(weights[at], 1.0)
        out[at] = plugin_weight * np.int32(mean)
    plugin_weight = recipe[BALANCE_WEIGHT]
    one, other = _unsigned(recipe[balance_at]), _unsigned(recipe[balance_at + 2])
    of_one, of_other = recipe[balance_at + 1], recipe[balance_at + 3]
    for at in range(width if plugin_weight else 0):
        row = _unsigned(start + at)
        first, second = _float(allocatable[one, row]), _float(allocatable[other, row])
        gap = _float(min(used[one, row] + of_one, allocatable[one, row])) / max(first, 1.0)
        gap -= _float(min(used[other, row] + of_other, allocatable[other, row])) / max(second, 1.0)
        deviation = abs(gap) / 2 * min(first, second, 1.0)
        out[at] += plugin_weight * np.int32((1 - deviation) * 100)


@_compiled
def _float(amount: int) -> float:
    """Exact below 2**52. Few processors can convert many 64-bit integers at once any other way."""
    return float(np.int64(amount | _BITS_OF_2_TO_THE_52).view(np.float64) - 2.0**52)


def _load() -> None:
    """Compiles them, or reads the machine code that an earlier process left on disk."""
    amounts, recipe = np.ones((1, 1), np.int64), np.zeros(HEADER + 4, np.int64)
    found, nowhere = np.zeros((FOUND_HEIGHT, BLOCK), np.int64), np.zeros(1, np.bool_)
    search(amounts, amounts, amounts, recipe, ~nowhere, 0, 0.0, found)
    choose(found, 1, 0.0)
    counts, codes = np.zeros(1, np.int32), np.zeros(1, np.intp)
    add_crowding(found, 0, nowhere, True, counts, codes, nowhere, True, 1)
    add_spread_scores(found, 0, nowhere, 1)


# On import, so that the forks of this process need not each do it.
_load()
