"""Hands a plan's resource filter and scores to the compiled loops."""

from itertools import chain

import numpy as np

from simulation.model.pods import Pod
from simulation.scheduler.framework import kernels
from simulation.scheduler.framework.plan import Plan
from simulation.scheduler.framework.steps import ScoreStep
from simulation.scheduler.plugins.balanced_allocation import Balance
from simulation.scheduler.plugins.resources_fit import Fullness

_STRATEGIES = {
    "LeastAllocated": kernels.LEAST_ALLOCATED,
    "MostAllocated": kernels.MOST_ALLOCATED,
    "RequestedToCapacityRatio": kernels.BY_CURVE,
}


class CompiledSearch:
    """The plan's other filters and scores run as usual, before and after the kernel."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._cache = plan.cache
        self._columns = plan.cache.columns
        size = plan.cache.topology.size
        self._nowhere, self._found, self._scratch = plan.cache.topology.remember(
            CompiledSearch,
            lambda: (
                np.zeros(size, np.bool_),
                np.zeros((kernels.FOUND_HEIGHT, size + kernels.BLOCK), np.int64),
                np.zeros((kernels.SCRATCH_HEIGHT, kernels.BLOCK)),
            ),
        )
        self._others: list[tuple[ScoreStep, int]] = []
        need = plan.fit.need if plan.fit else ()
        header = [0] * kernels.HEADER
        header[kernels.LIMIT], header[kernels.NEEDS] = plan.limit, len(need)
        fullness: list[int] = []
        balance = [0] * 4
        curve: list[int] = []
        for step, weight in plan.deciding:
            if isinstance(step, Fullness) and self._is_exact(step):
                header[kernels.STRATEGY] = _STRATEGIES[step.strategy]
                header[kernels.FULLNESS_TERMS] = len(step.terms)
                header[kernels.FULLNESS_WEIGHT] = weight
                fullness, curve = list(chain(*step.terms)), step.curve.tolist()
            elif isinstance(step, Balance) and len(step.terms) == 2:
                header[kernels.BALANCE_WEIGHT], balance = weight, list(chain(*step.terms))
            else:
                self._others.append((step, weight))
        self._recipe = np.array([*header, *chain(*need), *fullness, *balance, *curve], np.int64)

    def _is_exact(self, step: Fullness) -> bool:
        largest = self._cache.topology.remember(Fullness, lambda: self._columns.allocatable.max(1))
        return all(i >= len(largest) or largest[i] < kernels.MAX_CAPACITY for i, *_ in step.terms)

    def search(self, pod: Pod, offset: int, draw: float) -> tuple[int, int, int]:
        """The chosen row or -1, how many nodes tied, and how many were used up."""
        plan, columns = self._plan, self._columns
        blocked = plan.blocked_but_for_room(pod) if plan.live else plan.ruled_out
        count, used_up, row, ties = kernels.search(
            columns.allocatable,
            columns.used,
            self._cache.used_before(pod) if self._cache.nominated else columns.used,
            self._recipe,
            self._nowhere if blocked is None else blocked,
            offset,
            draw,
            self._found,
            self._scratch,
        )
        if self._others and count > 1:
            rows, totals = self._found[kernels.ROWS, :count], self._found[kernels.TOTALS, :count]
            for step, weight in self._others:
                scores = step.scores(pod, rows)
                if scores is not None:
                    totals += scores if weight == 1 else scores * weight
            row, ties = kernels.choose(self._found, count, draw)
        return row, ties, used_up
