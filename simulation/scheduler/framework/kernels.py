"""The inner loops of a cycle, compiled. Each gives exactly what the NumPy code that it names does.

Importing this takes most of a second, so only a long run does.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simulation.scheduler.arrays import Ints, Mask, Rows

LEAST_ALLOCATED, MOST_ALLOCATED, BY_CURVE = range(3)
HEADER = 6
# Floats divide several at a time. Below this capacity, the floor of a float percentage is exact.
MAX_CAPACITY = 2**45

Floats = NDArray[np.float64]

_BLOCK = 128
_compiled = njit(cache=True, error_model="numpy")


@_compiled
def search(
    allocatable: Ints,
    used: Ints,
    used_before: Ints,
    recipe: Ints,
    blocked: Mask,
    offset: int,
    limit: int,
    draw: float,
    rows: Rows,
    totals: Ints,
) -> tuple[int, int, int, int]:
    """Sample the nodes into `rows` and score their resources into `totals`.

    Gives how many passed, how many were used up, and then what `choose` would.
    `recipe` is laid out by `CompiledSearch`.
    """
    needs, fullness_terms, balance_terms = recipe[0], recipe[1], recipe[2]
    fullness_at = HEADER + 2 * needs
    balance_at = fullness_at + 3 * fullness_terms
    curve_at = balance_at + 2 * balance_terms
    need = recipe[HEADER:fullness_at]
    count, used_up = _sample(allocatable, used_before, need, blocked, offset, limit, rows)
    if count == 0:
        return 0, used_up, -1, 0
    totals[:count] = 0
    if fullness_terms:
        terms, curve = recipe[fullness_at:balance_at], recipe[curve_at:]
        _fullness(allocatable, used, terms, recipe[3], curve, recipe[4], rows[:count], totals)
    if balance_terms:
        _balance(allocatable, used, recipe[balance_at:curve_at], recipe[5], rows[:count], totals)
    row, ties = choose(rows[:count], totals, draw)
    return count, used_up, row, ties


@_compiled
def choose(rows: Rows, totals: Ints, draw: float) -> tuple[int, int]:
    """`KubeScheduler._choose`."""
    best, ties = totals[0], 0
    for at in range(len(rows)):
        best = max(best, totals[at])
    for at in range(len(rows)):
        ties += totals[at] == best
    skip = int(draw * ties)
    for at in range(len(rows)):
        if totals[at] == best:
            if skip == 0:
                return rows[at], ties
            skip -= 1
    return -1, 0


@_compiled
def _sample(
    allocatable: Ints, used: Ints, need: Ints, blocked: Mask, offset: int, limit: int, rows: Rows
) -> tuple[int, int]:
    """`Fit.short` and `sampling.sample`, a block of nodes at a time."""
    size, count, seen, start = len(blocked), 0, 0, offset
    fails = np.empty(_BLOCK, np.int64)
    while seen < size:
        width = min(_BLOCK, size - start, size - seen)
        refused = blocked[start : start + width]
        for at in range(width):
            fails[at] = -np.int64(refused[at])
        for pair in range(0, len(need), 2):
            room, taken = allocatable[need[pair], start:], used[need[pair], start:]
            amount = need[pair + 1]
            for at in range(width):
                fails[at] |= room[at] - taken[at] - amount
        for at in range(width):
            rows[np.uint64(count)] = start + at
            count += fails[at] >= 0
        if count > limit:
            return limit, (rows[limit] - offset) % size
        seen, start = seen + width, (start + width) % size
    return count, size


@_compiled
def _gather(allocatable: Ints, used: Ints, request: int, rows: Rows, out: Floats) -> None:
    """One resource of the sampled nodes: what each has, and what would be taken of that."""
    capacity, taken = out[0], out[1]
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        capacity[at] = allocatable[row]
        taken[at] = min(used[row] + request, allocatable[row])


@_compiled
def _fullness(
    allocatable: Ints,
    used: Ints,
    terms: Ints,
    strategy: int,
    curve: Ints,
    plugin_weight: int,
    rows: Rows,
    totals: Ints,
) -> None:
    """`Fullness.scores`."""
    count = len(rows)
    scratch = np.zeros((4, count))
    capacity, score, total, weights = scratch[0], scratch[1], scratch[2], scratch[3]
    for term in range(0, len(terms), 3):
        _gather(allocatable[terms[term]], used[terms[term]], terms[term + 1], rows, scratch)
        weight = float(terms[term + 2])
        for at in range(count):
            counted = capacity[at] - score[at] if strategy == LEAST_ALLOCATED else score[at]
            score[at] = np.floor(counted * 100 / max(capacity[at], 1.0))
        if strategy == BY_CURVE:
            for at in range(count):
                score[at] = curve[int(score[at])] if capacity[at] > 0 else 0
                capacity[at] = score[at]
        for at in range(count):
            total[at] += score[at] * weight
            weights[at] += min(capacity[at], 1.0) * weight
    rounding = 0.5 if strategy == BY_CURVE else 0.0
    for at in range(count):
        mean = (total[at] + rounding * weights[at]) / max(weights[at], 1.0)
        totals[at] += plugin_weight * np.int32(mean)


@_compiled
def _balance(
    allocatable: Ints, used: Ints, terms: Ints, plugin_weight: int, rows: Rows, totals: Ints
) -> None:
    """`Balance.scores`, for two resources."""
    first, second = np.empty((2, len(rows))), np.empty((2, len(rows)))
    _gather(allocatable[terms[0]], used[terms[0]], terms[1], rows, first)
    _gather(allocatable[terms[2]], used[terms[2]], terms[3], rows, second)
    for at in range(len(rows)):
        gap = first[1, at] / max(first[0, at], 1.0) - second[1, at] / max(second[0, at], 1.0)
        deviation = abs(gap) / 2 * min(first[0, at], second[0, at], 1.0)
        totals[at] += plugin_weight * np.int32((1 - deviation) * 100)
