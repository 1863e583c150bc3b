"""The inner loops of a cycle, compiled. Each gives exactly what the NumPy code that it names does.

Importing this takes most of a second, so only a long run does.
"""

from math import sqrt

import numpy as np
from numba import njit

from simulation.scheduler.arrays import Ints, Mask, Rows

LEAST_ALLOCATED, MOST_ALLOCATED, BY_CURVE = range(3)
HEADER = 6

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
    """`Fit.short` and `sampling.sample`."""
    size, count, row = len(blocked), 0, offset
    for seen in range(size):
        passes = not blocked[row]
        for at in range(0, len(need), 2):
            passes &= allocatable[need[at], row] - used[need[at], row] >= need[at + 1]
        if passes:
            if count == limit:
                return count, seen
            rows[count] = row
            count += 1
        row = row + 1 if row + 1 < size else 0
    return count, size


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
    for place, row in enumerate(rows):
        total, weights = 0, 0
        for at in range(0, len(terms), 3):
            capacity = allocatable[terms[at], row]
            if capacity > 0:
                taken = min(used[terms[at], row] + terms[at + 1], capacity)
                counted = capacity - taken if strategy == LEAST_ALLOCATED else taken
                score = int(np.uint64(counted * 100) // np.uint64(capacity))
                if strategy == BY_CURVE:
                    score = curve[score]
                if score > 0 or strategy != BY_CURVE:
                    total += score * terms[at + 2]
                    weights += terms[at + 2]
        if strategy == BY_CURVE:
            total += weights // 2
        totals[place] += plugin_weight * (total // 2 if weights == 2 else total // max(weights, 1))


@_compiled
def _balance(
    allocatable: Ints, used: Ints, terms: Ints, plugin_weight: int, rows: Rows, totals: Ints
) -> None:
    """`Balance.scores`."""
    fractions = np.empty(len(terms) // 2)
    for place, row in enumerate(rows):
        count, total, deviation = 0, 0.0, 0.0
        for at in range(0, len(terms), 2):
            capacity = allocatable[terms[at], row]
            if capacity > 0:
                fractions[count] = min(used[terms[at], row] + terms[at + 1], capacity) / capacity
                total += fractions[count]
                count += 1
        if count == 2:
            deviation = abs(fractions[0] - fractions[1]) / 2
        elif count > 2:
            mean, squares = total / count, 0.0
            for at in range(count):
                squares += (fractions[at] - mean) * (fractions[at] - mean)
            deviation = sqrt(squares / count)
        totals[place] += plugin_weight * int((1 - deviation) * 100)
