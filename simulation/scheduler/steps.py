"""A plugin's work for one shape of pod, prepared once and run for each pod."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from simulation.model.pods import Pod
from simulation.model.scheduler_config import Profile
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.objects import VolumeBindings


class FilterStep:
    """Answers for every node of the cluster."""

    #: A pod that comes or goes can change the answer for nodes other than its own.
    cross_node = False
    #: A pod's arrival can make its node pass.
    requeue_on_pod_add = False

    def rejections(self, pod: Pod) -> Iterable[Rejection]:
        raise NotImplementedError

    def blocked(self, pod: Pod) -> Mask | None:
        """The nodes that it refuses, for whatever reason. The array may be shared."""
        return union(each.where for each in self.rejections(pod))

    def concerns(self, other: PodShape) -> bool:
        """Whether where a pod of another shape is can change the answer."""
        return False

    def key(self, pod: Pod) -> Hashable:
        """Pods of one shape get the same answer if they have the same key."""
        return None

    def volumes(self, pod: Pod, row: int) -> VolumeBindings:
        """The claims to bind if the pod goes to this node."""
        return ()


class FixedFilter(FilterStep):
    """An answer that depends on the nodes alone, and not on their pods."""

    def __init__(self, rejections: Iterable[Rejection]) -> None:
        self._rejections = [each for each in rejections if np.count_nonzero(each.where)]
        self.mask = union(each.where for each in self._rejections)

    def rejections(self, pod: Pod) -> Iterable[Rejection]:
        return self._rejections


class ScoreStep:
    #: Set if every node gets this score, so that it cannot decide anything.
    constant: int | None = None

    def scores(self, pod: Pod, rows: Rows) -> Ints | None:
        """A score from 0 to MAX_SCORE for each node in the running, or `None` to skip."""
        raise NotImplementedError


class FixedScore(ScoreStep):
    """Points that depend on the nodes alone, scaled so that the most is MAX_SCORE, or 0."""

    def __init__(self, points: Ints, *, fewer_is_better: bool = False) -> None:
        self._points = points
        self._fewer_is_better = fewer_is_better
        if not np.count_nonzero(points):
            self.constant = MAX_SCORE if fewer_is_better else 0

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        points = self._points[rows]
        scaled = points * MAX_SCORE // max(int(points.max()), 1)
        return MAX_SCORE - scaled if self._fewer_is_better else scaled


class ConstantScore(ScoreStep):
    def __init__(self, score: int) -> None:
        self.constant = score

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        return np.full(len(rows), self.constant, np.int64)


class FrameworkPlugin:
    """A plugin of one profile. A step of `None` means that it has nothing to say of the shape.

    A step stands until the cache's epoch changes.
    """

    #: The extension points at which it does something that is simulated.
    points: Sequence[str] = ()

    def __init__(self, profile: Profile, cache: Cache) -> None:
        self.profile = profile
        self.cache = cache

    def pre_filter(self, pod: Pod) -> str | None:
        """Why no node need be looked at. Asked only of pods that have claims."""
        return None

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        return None

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        return None


def union(masks: Iterable[Mask | None], joined: Mask | None = None) -> Mask | None:
    for mask in masks:
        if mask is not None:
            joined = mask if joined is None else joined | mask
    return joined
