"""A pod's requests must fit what a node has left. Scores by how full the node would be."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simulation.model.pods import Pod
from simulation.model.quantities import CPU, EPHEMERAL_STORAGE, MEMORY, PODS, is_bytes
from simulation.model.scheduler_config import FitArgs, Strategy
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.columns import SCORING_EXTRAS, Columns
from simulation.scheduler.steps import FilterStep, FrameworkPlugin, ScoreStep

NO_COLUMN = -1

_DEFAULT_ARGS = FitArgs()
_MAX_SHAPE_SCORE = 10
_BYTE_UNITS = (("Ti", 2**40), ("Gi", 2**30), ("Mi", 2**20), ("Ki", 2**10))


class ScoredResource(NamedTuple):
    """A resource that is scored. `column` and `scoring_extra` are indexes in the columns."""

    column: int
    scoring_extra: int
    request: int
    weight: int


class NodeResourcesFit(FrameworkPlugin):
    points = ("filter", "score")

    def filter_step(self, shape: PodShape) -> FilterStep:
        return Fit(self.cache, shape, self.profile.fit)

    def score_step(self, shape: PodShape) -> ScoreStep:
        args, columns = self.profile.fit, self.cache.columns
        requests = shape.incoming_scoring_requests
        terms = [
            ScoredResource(
                columns.index_of(name), self._extra_column(name), requests.get(name, 0), weight
            )
            for name, weight in args.weights
            if is_scored(name, requests.get(name, 0))
        ]
        return AllocationScore(columns, args.strategy, terms, self._curve)

    def _extra_column(self, resource: str) -> int:
        columns = self.cache.columns
        counts = columns.has_scoring_extras and resource in SCORING_EXTRAS
        return columns.resources[SCORING_EXTRAS[resource]] if counts else NO_COLUMN

    @cached_property
    def _curve(self) -> Ints:
        """The score of each whole percentage of use, under RequestedToCapacityRatio."""
        points = [(x, y * MAX_SCORE // _MAX_SHAPE_SCORE) for x, y in self.profile.fit.shape]
        curve = np.full(MAX_SCORE + 1, points[0][1] if points else 0, np.int64)
        for (x0, y0), (x1, y1) in pairwise(points):
            curve[x0:x1] = [y0 + int((y1 - y0) * step / (x1 - x0)) for step in range(x1 - x0)]
            curve[x1:] = y1
        return curve


def is_scored(resource: str, request: int) -> bool:
    """An extended resource counts only for a pod that asks for it."""
    return resource in (CPU, MEMORY, EPHEMERAL_STORAGE) or (request > 0 and resource != PODS)


class Fit(FilterStep):
    """The resource filter. It is plain arithmetic, so preemption can ask it about any `used`."""

    def __init__(self, cache: Cache, shape: PodShape, args: FitArgs = _DEFAULT_ARGS) -> None:
        self._cache = cache
        requests = {name: n for name, n in shape.requests.items() if not _is_ignored(name, args)}
        self._wanted = {**requests, PODS: 1}
        self.need = tuple((cache.columns.index_of(name), n) for name, n in self._wanted.items())

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        return self.shortages(self._cache.used_with_nominees(pod))

    def shortages(self, used: Ints) -> Iterator[Rejection]:
        allocatable = self._cache.columns.allocatable
        for name, (index, amount) in zip(self._wanted, self.need, strict=True):
            capacity = allocatable[index]
            free = capacity - used[index]
            short = free < amount
            if np.count_nonzero(short):
                detail = partial(_shortage, name, amount, free, capacity)
                yield Rejection(_reason(name), short, self._large_enough[name], detail)

    @cached_property
    def reasons(self) -> list[str]:
        return list(map(_reason, self._wanted))

    def short_by_resource(self, used: Ints) -> Mask:
        """A row for each of the `reasons`, with the nodes that have it."""
        indexes, amounts = self._need_as_arrays
        return (self._cache.columns.allocatable - used).take(indexes, 0) < amounts

    @cached_property
    def _need_as_arrays(self) -> tuple[Ints, Ints]:
        need = np.array(self.need, np.int64)
        return need[:, 0].copy(), need[:, 1:].copy()

    def too_small(self) -> Mask:
        """The nodes where evicting every pod would not make room."""
        large_enough = np.ones(len(self._cache.columns.infos), np.bool_)
        for each in self._large_enough.values():
            large_enough &= each
        return ~large_enough

    @cached_property
    def _large_enough(self) -> dict[str, Mask | bool]:
        """The nodes that would have enough of each resource if they were empty."""
        columns = self._cache.columns
        masks = {n: columns.allocatable[columns.resources[n]] >= a for n, a in self._wanted.items()}
        return {name: name == PODS or bool(mask.all()) or mask for name, mask in masks.items()}

    def has_room(self, used: Ints, row: int) -> bool:
        cells = self._cache.columns.allocatable_cells
        return all(cells[index][row] - used.item(index, row) >= n for index, n in self.need)

    def short(self, used: Ints) -> Mask:
        allocatable = self._cache.columns.allocatable
        (index, amount), *others = self.need
        short: Mask = allocatable[index] - used[index] < amount
        for index, amount in others:
            short |= allocatable[index] - used[index] < amount
        return short


class AllocationScore(ScoreStep):
    def __init__(
        self, columns: Columns, strategy: Strategy, terms: list[ScoredResource], curve: Ints
    ) -> None:
        self._columns = columns
        self.strategy = strategy
        self.terms = terms
        self.curve = curve

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        total, weights = np.zeros((2, len(rows)), np.int64)
        for index, scoring_extra, request, weight in self.terms:
            capacity, used = self._columns.allocatable[index][rows], self._columns.used[index][rows]
            if scoring_extra != NO_COLUMN:
                used += self._columns.used[scoring_extra][rows]
            taken = np.minimum(used + request, capacity)
            counted = capacity - taken if self.strategy == "LeastAllocated" else taken
            score = counted * MAX_SCORE // np.maximum(capacity, 1)
            counts = capacity > 0
            if self.strategy == "RequestedToCapacityRatio":
                score = self.curve[score] * counts
                counts = score > 0
            total += score * weight
            weights += counts * weight
        if self.strategy == "RequestedToCapacityRatio":
            total += weights // 2
        mean: Ints = total // np.maximum(weights, 1)
        return mean


def _reason(resource: str) -> str:
    return "Too many pods" if resource == PODS else f"Insufficient {resource}"


def _is_ignored(resource: str, args: FitArgs) -> bool:
    group, slash, _ = resource.partition("/")
    is_extended = bool(slash) and not group.endswith("kubernetes.io")
    return is_extended and (resource in args.ignored_resources or group in args.ignored_groups)


def _shortage(resource: str, amount: int, free: Ints, allocatable: Ints, row: int) -> str:
    if resource == PODS:
        return f"it is at its limit of {allocatable[row]} pods"
    left = max(int(free[row]), 0)
    # As few digits as tell the two amounts apart.
    digits = next(
        (d for d in (2, 4) if in_words(resource, left, d) != in_words(resource, amount, d)), 12
    )
    text = f"asks {in_words(resource, amount, digits)} {resource}"
    text += f", {in_words(resource, left, digits)} free"
    if allocatable[row] < amount:
        return f"{text} of {in_words(resource, int(allocatable[row]), digits)} in all"
    return text


def in_words(resource: str, amount: int, digits: int = 2) -> str:
    """An amount for people to read, rounded: 1.7 for CPU, 3.25Gi for memory."""
    suffix, size = "", 1
    if resource == CPU:
        size, digits = 1000, 3
    elif is_bytes(resource):
        suffix, size = next((unit for unit in _BYTE_UNITS if amount >= unit[1]), ("", 1))
    return f"{amount / size:.{digits}f}".rstrip("0").rstrip(".") + suffix
