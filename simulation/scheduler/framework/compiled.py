"""Hands a prepared pipeline's resource filter and its usual scores to the compiled loops."""

from ctypes import addressof, c_char, c_void_p
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulation.model.pods import Pod
from simulation.scheduler.arrays import Ints, Mask
from simulation.scheduler.framework import machine_code, recipe
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.plugins.balanced_allocation import Balance
from simulation.scheduler.plugins.resources_fit import AllocationScore
from simulation.scheduler.plugins.topology_spread import SpreadScore
from simulation.scheduler.steps import ScoreStep

_STRATEGIES = {
    "LeastAllocated": recipe.LEAST_ALLOCATED,
    "MostAllocated": recipe.MOST_ALLOCATED,
    "RequestedToCapacityRatio": recipe.BY_CURVE,
}


class CompiledSearch:
    """The pipeline's other filters and scores run as usual, before and after the kernel."""

    def __init__(self, prepared: PreparedPipeline) -> None:
        # It keeps no reference to `prepared`, so that an outdated one is freed at once.
        self._cache = prepared.cache
        self._size = size = prepared.cache.topology.size
        self._nowhere, self._found = prepared.cache.topology.remember(
            CompiledSearch,
            lambda: (
                np.zeros(size, np.bool_),
                np.zeros((recipe.FOUND_HEIGHT, size + recipe.BLOCK), np.int64),
            ),
            lasting=True,
        )
        self._others: list[tuple[ScoreStep, int]] = []
        self._spread: SpreadScore | None = None
        self._recipe = self._write_recipe(prepared)
        self._answer = self._recipe.data[: recipe.COUNT]
        self._as_floats: Any = self._recipe.data.cast("B").cast("d")
        places = recipe.SPREAD_ARRAYS + 3 * self._recipe[recipe.SPREADS]
        self._table = (c_void_p * places)()
        self._arrays: list[NDArray[Any] | None] = [None] * places  # Keeps the addresses valid.
        self._give(recipe.RECIPE, self._recipe, np.int64, len(self._recipe))
        self._give(recipe.FOUND, self._found, np.int64, size + recipe.BLOCK)
        if self._spread:
            self._give_spreads(self._spread)
        self._blocked: Mask | None = None
        self._with_nominees: Ints | None = None

    def search(self, prepared: PreparedPipeline, pod: Pod, offset: int, draw: float) -> list[int]:
        """The chosen row or -1, how many nodes tied, and how many were processed."""
        cache = self._cache
        blocked = prepared.ruled_out
        if prepared.pod_filters:
            blocked = prepared.blocked_ignoring_resources(pod)
        with_nominees = cache.used_with_nominees(pod) if cache.nominated else cache.columns.used
        if blocked is not self._blocked or with_nominees is not self._with_nominees:
            # Where `used` is replaced, so is `with_nominees`, and `allocatable` with them.
            self._blocked, self._with_nominees = blocked, with_nominees
            self._give_mask(recipe.BLOCKED, blocked)
            self._give(recipe.ALLOCATABLE, cache.columns.allocatable, np.int64, self._size)
            self._give(recipe.USED, cache.columns.used, np.int64, self._size)
            self._give(recipe.WITH_NOMINEES, with_nominees, np.int64, self._size)
        self._as_floats[recipe.DRAW] = draw
        machine_code.search(self._table, offset)
        if self._others and (count := self._recipe[recipe.COUNT]) > 1:
            rows, totals = self._found[recipe.ROWS, :count], self._found[recipe.TOTALS, :count]
            for step, weight in self._others:
                if (scores := step.scores(pod, rows)) is not None:
                    totals += scores if weight == 1 else scores * weight
            machine_code.choose(self._table, offset)
        return self._answer.tolist()

    def _write_recipe(self, prepared: PreparedPipeline) -> Ints:
        need = prepared.fit.need if prepared.fit else ()
        header = [0] * recipe.HEADER
        header[recipe.NODES], header[recipe.LIMIT] = self._size, prepared.limit
        header[recipe.NEEDS] = len(need)
        fullness: list[int] = []
        balance, curve = [0] * 4, [0] * (MAX_SCORE + 1)
        spreads: list[int] = []
        for step, weight in prepared.varying_scorers:
            if isinstance(step, AllocationScore) and self._is_exact(step):
                header[recipe.STRATEGY] = _STRATEGIES[step.strategy]
                header[recipe.FULLNESS_TERMS] = len(step.terms)
                header[recipe.FULLNESS_WEIGHT] = weight
                fullness, curve = list(chain(*step.terms)), step.curve.tolist()
            elif isinstance(step, Balance) and len(step.terms) == 2 and self._is_exact(step):
                header[recipe.BALANCE_WEIGHT], balance = weight, list(chain(*step.terms))
            elif isinstance(step, SpreadScore):
                header[recipe.SPREADS], header[recipe.SPREAD_WEIGHT] = len(step.spreads), weight
                self._spread = step
                for each in step.spreads:
                    domains = 0 if each.counted is step.each_node else len(each.counter.counts)
                    spreads += domains, each.constraint.max_skew
            else:
                self._others.append((step, weight))
        return np.array([*header, *chain(*need), *fullness, *balance, *curve, *spreads], np.int64)

    def _is_exact(self, step: AllocationScore | Balance) -> bool:
        largest = self._cache.topology.remember(
            AllocationScore, lambda: self._cache.columns.allocatable.max(1), lasting=True
        )
        return all(i >= len(largest) or largest[i] < recipe.MAX_CAPACITY for i, *_ in step.terms)

    def _give_spreads(self, step: SpreadScore) -> None:
        self._give_mask(recipe.IGNORED, step.ignored)
        for number, spread in enumerate(step.spreads):
            domains = step.each_node if spread.counted is step.each_node else spread.domains
            place = recipe.SPREAD_ARRAYS + 3 * number
            self._give(place, spread.counter.counts, np.int32, domains.size + 1)
            self._give(place + 1, domains.codes, np.int64, self._size)
            self._give_mask(place + 2, spread.unlabelled)

    def _give_mask(self, place: int, mask: Mask | None) -> None:
        self._give(place, self._nowhere if mask is None else mask, np.bool_, self._size)

    def _give(self, place: int, array: NDArray[Any], dtype: type, width: int) -> None:
        """The loops see only an address, so this is the one check of what they read."""
        if array is not self._arrays[place]:
            if array.shape[-1] != width:
                raise ValueError(f"an array of {array.shape[-1]} where {width} are needed")
            array = self._arrays[place] = np.asarray(array, dtype, order="C", copy=False)
            self._table[place] = addressof(c_char.from_buffer(array.data))
