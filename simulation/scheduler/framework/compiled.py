"""Hands a prepared pipeline's resource filter and scores to the compiled loops."""

from itertools import chain

import numpy as np

from simulation.model.pods import Pod
from simulation.scheduler.framework import kernels
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.plugins.balanced_allocation import Balance
from simulation.scheduler.plugins.resources_fit import AllocationScore
from simulation.scheduler.plugins.topology_spread import SpreadScore
from simulation.scheduler.steps import ScoreStep

_STRATEGIES = {
    "LeastAllocated": kernels.LEAST_ALLOCATED,
    "MostAllocated": kernels.MOST_ALLOCATED,
    "RequestedToCapacityRatio": kernels.BY_CURVE,
}


class CompiledSearch:
    """The pipeline's other filters and scores run as usual, before and after the kernel."""

    def __init__(self, prepared: PreparedPipeline) -> None:
        self._prepared = prepared
        self._cache = prepared.cache
        self._columns = prepared.cache.columns
        size = prepared.cache.topology.size
        self._nowhere, self._found = prepared.cache.topology.remember(
            CompiledSearch,
            lambda: (
                np.zeros(size, np.bool_),
                np.zeros((kernels.FOUND_HEIGHT, size + kernels.BLOCK), np.int64),
            ),
            lasting=True,
        )
        self._others: list[tuple[ScoreStep, int]] = []
        need = prepared.fit.need if prepared.fit else ()
        header = [0] * kernels.HEADER
        header[kernels.LIMIT], header[kernels.NEEDS] = prepared.limit, len(need)
        fullness: list[int] = []
        balance = [0] * 4
        curve: list[int] = []
        for step, weight in prepared.varying_scorers:
            if isinstance(step, AllocationScore) and self._is_exact(step):
                header[kernels.STRATEGY] = _STRATEGIES[step.strategy]
                header[kernels.FULLNESS_TERMS] = len(step.terms)
                header[kernels.FULLNESS_WEIGHT] = weight
                fullness, curve = list(chain(*step.terms)), step.curve.tolist()
            elif isinstance(step, Balance) and len(step.terms) == 2 and self._is_exact(step):
                header[kernels.BALANCE_WEIGHT], balance = weight, list(chain(*step.terms))
            else:
                self._others.append((step, weight))
        self._recipe = np.array([*header, *chain(*need), *fullness, *balance, *curve], np.int64)

    def _is_exact(self, step: AllocationScore | Balance) -> bool:
        largest = self._cache.topology.remember(
            AllocationScore, lambda: self._columns.allocatable.max(1), lasting=True
        )
        return all(i >= len(largest) or largest[i] < kernels.MAX_CAPACITY for i, *_ in step.terms)

    def search(self, pod: Pod, offset: int, draw: float) -> tuple[int, int, int]:
        """The chosen row or -1, how many nodes tied, and how many were processed."""
        prepared, columns = self._prepared, self._columns
        blocked = prepared.ruled_out
        if prepared.pod_filters:
            blocked = prepared.blocked_ignoring_resources(pod)
        count, processed, row, ties = kernels.search(
            columns.allocatable,
            columns.used,
            self._cache.used_with_nominees(pod) if self._cache.nominated else columns.used,
            self._recipe,
            self._nowhere if blocked is None else blocked,
            offset,
            draw,
            self._found,
        )
        if self._others and count > 1:
            for step, weight in self._others:
                if isinstance(step, SpreadScore):
                    self._add_spread_scores(step, weight, count)
                elif (scores := step.scores(pod, self._found[kernels.ROWS, :count])) is not None:
                    totals = self._found[kernels.TOTALS, :count]
                    totals += scores if weight == 1 else scores * weight
            row, ties = kernels.choose(self._found, count, draw)
        return row, ties, processed

    def _add_spread_scores(self, step: SpreadScore, weight: int, count: int) -> None:
        found, nowhere = self._found, self._nowhere
        ignored = nowhere if step.ignored is None else step.ignored
        for spread in step.spreads:
            by_node = spread.counted is step.each_node
            kernels.add_crowding(
                found,
                count,
                ignored,
                spread is step.spreads[0],
                spread.counter.counts,
                (step.each_node if by_node else spread.domains).codes,
                nowhere if spread.unlabelled is None else spread.unlabelled,
                by_node,
                spread.constraint.max_skew,
            )
        kernels.add_spread_scores(found, count, ignored, weight)
