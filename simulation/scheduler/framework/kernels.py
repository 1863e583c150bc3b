"""The inner loops of a cycle, compiled. Each gives exactly what the NumPy code that it names does.

They work on blocks of neighbouring nodes, so that the compiler can vectorise them. Indexes are
unsigned, since the check for a negative one would prevent that.
Only `machine_code.py` imports this, when it builds them. They must neither allocate nor raise.
"""

from collections.abc import Callable
from math import log
from typing import Any, TypeVar, cast

import numpy as np
from numba import cfunc, njit, types
from numba.core import config
from numba.np.numpy_support import carray
from numpy.typing import NDArray

from simulation.scheduler.arrays import Ints, Mask
from simulation.scheduler.framework.recipe import (
    ALLOCATABLE,
    BALANCE_WEIGHT,
    BLOCK,
    BLOCKED,
    BY_CURVE,
    COUNT,
    DRAW,
    FOUND,
    FOUND_HEIGHT,
    FULLNESS_TERMS,
    FULLNESS_WEIGHT,
    HEADER,
    IGNORED,
    LEAST_ALLOCATED,
    LIMIT,
    NEEDS,
    NODES,
    PROCESSED,
    RECIPE,
    ROW,
    ROWS,
    SPREAD_ARRAYS,
    SPREAD_WEIGHT,
    SPREADS,
    STRATEGY,
    SUMS,
    TIES,
    TOTALS,
    USED,
    WEIGHTS,
    WITH_NOMINEES,
    WORK,
)
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.plugins.resources_fit import NO_COLUMN

_SMALLEST_BLOCK = 64
_ENOUGH = 2**30  # Stands for a length that nothing reads.
_BITS_OF_2_TO_THE_52 = int(np.float64(2**52).view(np.int64))

# A `ScoredResource`. Its scoring extra is a column and a mask, which is 0 if it has none.
_Term = tuple[int, int, int, int, float]
_Pair = tuple[int, int]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_unsigned = np.uint64
_array: Callable[..., NDArray[Any]] = carray


def entry_points() -> dict[str, Any]:
    if vars(config)["DISABLE_JIT"]:
        raise ImportError("NUMBA_DISABLE_JIT is set")  # A run then does without them.
    signature = types.void(types.CPointer(types.voidptr), types.intc)  # type: ignore[no-untyped-call]
    compile_it = cfunc(signature, error_model="numpy")
    return {"search": compile_it(_search), "choose": compile_it(_choose_again)}


def _compiled(function: _Function) -> _Function:
    return cast(_Function, njit(error_model="numpy", forceinline=True)(function))


def _search(table: Any, offset: int) -> None:
    recipe, found = _recipe_and_found(table)
    by_resource = _ENOUGH, recipe[NODES]
    _sample(
        _array(table[ALLOCATABLE], by_resource, np.int64),
        _array(table[USED], by_resource, np.int64),
        _array(table[WITH_NOMINEES], by_resource, np.int64),
        recipe,
        _array(table[BLOCKED], recipe[NODES], np.bool_),
        offset,
        found,
    )
    if recipe[SPREADS] and recipe[COUNT] > 1:
        _add_spread_scores(table, recipe, found)
    _choose(recipe, found)


def _choose_again(table: Any, offset: int) -> None:
    recipe, found = _recipe_and_found(table)
    _choose(recipe, found)


@_compiled
def _recipe_and_found(table: Any) -> tuple[Ints, Ints]:
    recipe = _array(table[RECIPE], _ENOUGH, np.int64)
    return recipe, _array(table[FOUND], (FOUND_HEIGHT, recipe[NODES] + BLOCK), np.int64)


@_compiled
def _sample(
    allocatable: Ints,
    used: Ints,
    with_nominees: Ints,
    recipe: Ints,
    blocked: Mask,
    offset: int,
    found: Ints,
) -> None:
    """`sampling.sample`, with the scores for resources, into `found`."""
    size, limit = len(blocked), recipe[LIMIT]
    rows, totals, work = found[ROWS], found[TOTALS], found[WORK]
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
    recipe[COUNT], recipe[PROCESSED] = count, processed


@_compiled
def _choose(recipe: Ints, found: Ints) -> None:
    """`KubeScheduler._choose`."""
    rows, totals, tied = found[ROWS], found[TOTALS], found[WORK]
    best, ties = totals[0], 0
    for at in range(recipe[COUNT]):
        best = max(best, totals[at])
    for at in range(recipe[COUNT]):
        tied[_unsigned(ties)] = at
        ties += totals[at] == best
    draw = np.int64(recipe[DRAW]).view(np.float64)
    recipe[ROW], recipe[TIES] = rows[tied[int(draw * ties)]] if ties else -1, ties


@_compiled
def _add_spread_scores(table: Any, recipe: Ints, found: Ints) -> None:
    """`SpreadScore.scores`, weighted and added to the totals."""
    size, count, weight = recipe[NODES], recipe[COUNT], recipe[SPREAD_WEIGHT]
    rows, totals, is_seen = found[ROWS], found[TOTALS], found[WORK]
    crowding, ignored = found[SUMS].view(np.float64), _array(table[IGNORED], size, np.bool_)
    spreads_at = HEADER + 2 * recipe[NEEDS] + 4 * recipe[FULLNESS_TERMS] + 4 + MAX_SCORE + 1
    crowding[:count] = 0
    for spread in range(recipe[SPREADS]):
        place = SPREAD_ARRAYS + 3 * spread
        counts = _array(table[place], _ENOUGH, np.int32)
        codes = _array(table[place + 1], size, np.int64)
        unlabelled = _array(table[place + 2], size, np.bool_)
        # A constraint that counts each node by itself has no domains.
        domains, max_skew = recipe[spreads_at + 2 * spread], recipe[spreads_at + 2 * spread + 1]
        is_seen[:domains] = seen = 0
        for at in range(count):
            row = _unsigned(rows[at])
            code = _unsigned(codes[row])
            if not ignored[row] and not (domains and is_seen[code]):
                is_seen[code] = 1
                seen += 1
        per_pod = log(seen + 2)
        for at in range(count):
            row = _unsigned(rows[at])
            if not unlabelled[row]:
                crowding[at] += counts[_unsigned(codes[row])] * per_pod + (max_skew - 1)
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
    strategy, terms = recipe[STRATEGY], recipe[FULLNESS_TERMS]
    fullness_at = HEADER + 2 * recipe[NEEDS]
    balance_at = fullness_at + 4 * terms
    curve_at = balance_at + 4
    fullness_weight, balance_weight = recipe[FULLNESS_WEIGHT], recipe[BALANCE_WEIGHT]
    columns = recipe[balance_at], recipe[balance_at + 2]
    requests = recipe[balance_at + 1], recipe[balance_at + 3]
    one, other = _term(recipe, fullness_at), _term(recipe, fullness_at + 4)
    if terms == 2 and strategy != BY_CURVE and columns == (one[0], other[0]):
        # In the usual profile both read the same two resources, so one pass does it.
        for at in range(width):
            row = _unsigned(start + at)
            first, first_weight = _fullness(allocatable, used, row, one, strategy)
            second, second_weight = _fullness(allocatable, used, row, other, strategy)
            total = first * first_weight + second * second_weight
            mean = np.int32(total / max(first_weight + second_weight, 1.0))
            balance = _balance(allocatable, used, row, (one[0], other[0]), requests)
            out[at] = fullness_weight * mean + balance_weight * balance
        return
    sums, weights = found[SUMS].view(np.float64), found[WEIGHTS].view(np.float64)
    sums[:width] = weights[:width] = 0
    for term_at in range(fullness_at, balance_at, 4):
        term = _term(recipe, term_at)
        for at in range(width):
            score, weight = _fullness(allocatable, used, _unsigned(start + at), term, strategy)
            if strategy == BY_CURVE:
                score = float(recipe[curve_at + int(score)])
                weight *= min(score, 1.0)
            sums[at] += score * weight
            weights[at] += weight
    rounding = 0.5 if strategy == BY_CURVE else 0.0
    for at in range(width):
        mean = np.int32((sums[at] + rounding * weights[at]) / max(weights[at], 1.0))
        balance = _balance(allocatable, used, _unsigned(start + at), columns, requests)
        out[at] = fullness_weight * mean + balance_weight * balance


@_compiled
def _balance(
    allocatable: Ints, used: Ints, row: np.uint64, columns: _Pair, requests: _Pair
) -> np.int32:
    first, first_capacity = _taken(allocatable, used, columns[0], row, requests[0])
    second, second_capacity = _taken(allocatable, used, columns[1], row, requests[1])
    gap = first / max(first_capacity, 1.0) - second / max(second_capacity, 1.0)
    return np.int32((1 - abs(gap) / 2 * min(first_capacity, second_capacity, 1.0)) * 100)


@_compiled
def _term(recipe: Ints, at: int) -> _Term:
    column, extra = recipe[at], recipe[at + 1]
    extra, mask = (column, 0) if extra == NO_COLUMN else (extra, -1)
    return column, extra, mask, recipe[at + 2], float(recipe[at + 3])


@_compiled
def _fullness(
    allocatable: Ints, used: Ints, row: np.uint64, term: _Term, strategy: int
) -> tuple[float, float]:
    """One resource's percentage, and its weight, which is 0 on a node that has none of it."""
    column, extra, mask, request, weight = term
    more = (used[_unsigned(extra), row] & mask) + request
    taken, capacity = _taken(allocatable, used, column, row, more)
    counted = capacity - taken if strategy == LEAST_ALLOCATED else taken
    return np.floor(counted * 100 / max(capacity, 1.0)), min(capacity, 1.0) * weight


@_compiled
def _taken(
    allocatable: Ints, used: Ints, column: int, row: np.uint64, more: int
) -> tuple[float, float]:
    capacity = allocatable[_unsigned(column), row]
    return _float(min(used[_unsigned(column), row] + more, capacity)), _float(capacity)


@_compiled
def _float(amount: int) -> float:
    """Exact below 2**52. Few processors can convert many 64-bit integers at once any other way."""
    return float(np.int64(amount | _BITS_OF_2_TO_THE_52).view(np.float64) - 2.0**52)
