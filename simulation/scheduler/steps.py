"""What built-in plugins are made of: steps, prepared for a shape and run for each of its pods."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from simulation.model.pods import Pod
from simulation.model.scheduler_config import Profile
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.objects import VolumeBindings
from simulation.scheduler.state.pod_index import PodCounter


class FilterStep:
    """A plugin's filter for one shape. It answers for every node in one call."""

    #: Adding or removing a pod can change the answer for other nodes than that pod's.
    cross_node = False
    #: Adding a pod to a node can make that node pass.
    requeue_on_pod_add = False
    #: Set if these counts of pods are all that it reads, besides the nodes themselves.
    counters: Sequence[PodCounter] = ()

    @property
    def reads_other_nodes(self) -> bool:
        """`cross_node`, unless these nodes' labels make each a domain of its own."""
        return self.cross_node

    def rejections(self, pod: Pod) -> Iterable[Rejection]:
        raise NotImplementedError

    def blocked(self, pod: Pod) -> Mask | None:
        """The nodes that it rejects, for any reason. Do not change the array: it may be shared."""
        return union(each.where for each in self.rejections(pod))

    def concerns(self, other: PodShape) -> bool:
        """Whether adding or removing a pod of this other shape can change the answer."""
        return any(each.query.weight(other) for each in self.counters)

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

    @cached_property
    def rejected(self) -> list[tuple[str, bytes]]:
        """Its reasons and their nodes, in a form that can be compared."""
        return [(each.reason, each.where.tobytes()) for each in self._rejections]

    def rejections(self, pod: Pod) -> Iterable[Rejection]:
        return self._rejections


class ScoreStep:
    #: Set if every node gets this score, so that it cannot decide anything.
    constant: int | None = None

    def scores(self, pod: Pod, rows: Rows) -> Ints | None:
        """A score from 0 to MAX_SCORE for each node in `rows`, or `None` to skip this plugin."""
        raise NotImplementedError


class FixedScore(ScoreStep):
    """Points that depend on the nodes alone, scaled so that the highest is MAX_SCORE."""

    def __init__(self, points: Ints, *, fewer_is_better: bool = False) -> None:
        self._points = points
        self._fewer_is_better = fewer_is_better
        if not np.count_nonzero(points):
            self.constant = MAX_SCORE if fewer_is_better else 0

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        points = self._points[rows]
        scaled = points * MAX_SCORE // max(int(points.max()), 1)
        return MAX_SCORE - scaled if self._fewer_is_better else scaled


class FrameworkPlugin:
    """A plugin as one profile runs it. It gives no step for a shape that it does not affect.

    A step is valid for as long as the cache's topology and the plugin's `premises` are the same.
    """

    #: The extension points at which it does something that is simulated.
    points: Sequence[str] = ()

    def __init__(self, profile: Profile, cache: Cache) -> None:
        self.profile = profile
        self.cache = cache

    def premises(self, shape: PodShape) -> object:
        """All that its steps are made from, besides the shape and the nodes' labels and sizes."""
        return None

    def pre_filter(self, pod: Pod) -> str | None:
        """A reason to reject the pod on every node. Called only for pods that have claims."""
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
