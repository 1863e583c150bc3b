"""Prefers the nodes whose resources would be most evenly used."""

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Rows
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.plugins.resources_fit import is_scored
from simulation.scheduler.state.columns import Columns, Deltas
from simulation.scheduler.steps import FrameworkPlugin, ScoreStep


class NodeResourcesBalancedAllocation(FrameworkPlugin):
    points = ("score",)

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        columns = self.cache.columns
        terms = tuple(
            (columns.index_of(name), shape.requests.get(name, 0))
            for name in self.profile.balanced_resources
            if is_scored(name, shape.requests.get(name, 0))
        )
        return Balance(columns, terms) if any(request for _, request in terms) else None


class Balance(ScoreStep):
    """Floating point decides the last unit, so the operations are in kube-scheduler's order."""

    def __init__(self, columns: Columns, terms: Deltas) -> None:
        self._columns = columns
        self.terms = terms

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        fractions, present = [], []
        for index, request in self.terms:
            capacity = self._columns.allocatable[index][rows]
            taken = np.minimum(self._columns.used[index][rows] + request, capacity)
            fractions.append(taken / np.maximum(capacity, 1))
            present.append(capacity > 0)
        if len(fractions) == 2:
            deviation = np.abs(fractions[0] - fractions[1]) / 2 * (present[0] & present[1])
        else:
            count = np.maximum(np.sum(present, axis=0), 1)
            mean = sum(fractions) / count
            pairs = zip(fractions, present, strict=True)
            squares = sum((each - mean) * (each - mean) * has for each, has in pairs)
            most = np.max(fractions, axis=0)
            least = np.min(np.where(present, fractions, 1), axis=0)
            deviation = np.where(count == 2, (most - least) / 2, np.sqrt(squares / count))
        scores: Ints = ((1 - deviation) * MAX_SCORE).astype(np.int64)
        return scores
