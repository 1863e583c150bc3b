"""What a user's plugin or scheduler is written against. docs/plugins.md has examples."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from simulation.model.pod_mix import PodMix
from simulation.model.pods import Pod
from simulation.model.policies import DisruptionBudget
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.selectors import Selector
from simulation.scheduler.arrays import Ints, Rows
from simulation.scheduler.diagnosis import Diagnosis, Rejection
from simulation.scheduler.state.objects import VolumeBindings
from simulation.scheduler.state.table import NodeTable

MAX_SCORE = 100

Budgets = Callable[[], Iterable[tuple[DisruptionBudget, int]]]


class Extension:
    """Known by its `name`, which is the name of its class unless it sets one."""

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__


class Configurable(Extension):
    args: Mapping[str, Any] = {}

    def configure(self, args: Mapping[str, Any]) -> None:
        """Called once, with the profile's `pluginConfig` for this plugin."""
        self.args = args


class Plugin(Configurable):
    """Filters nodes, scores them, or both. It is asked afresh for every pod."""

    weight: ClassVar[int] = 1

    def filter(self, pod: Pod, nodes: NodeTable) -> Iterable[Rejection]:
        return ()

    def score(self, pod: Pod, nodes: NodeTable) -> ArrayLike:
        """A whole number for each node, from 0 to MAX_SCORE unless `normalize` rescales it."""
        return 0

    def normalize(self, scores: Ints) -> ArrayLike:
        """Rescale the scores of the nodes that passed the filters."""
        return scores


class NodeLocalPlugin(Plugin):
    """A plugin whose answer for a node depends only on that node, its pods and `cache_key`.

    It is asked only about the nodes that have changed since it last saw the same key.
    """

    def cache_key(self, pod: Pod) -> Hashable:
        return pod.shape


class QueueOrder(Configurable):
    """Decides which pending pod is tried first."""

    def key(self, pod: Pod) -> Any:
        """Lower keys go first, and equal keys in order of arrival."""
        raise NotImplementedError


class PodLister(Protocol):
    def list(self, selector: Selector | str = "", namespace: str | None = None) -> list[Pod]:
        """The pods that are on a node and that a selector matches, oldest first."""


@dataclass(slots=True)
class Choice:
    """A node, with how it came to be chosen.

    `gpu_devices` has a bit for each GPU to take; 0 leaves it to the fullest that fits.
    """

    node_name: str
    ties: int = 1
    offset: int = 0
    gpu_devices: int = 0
    volumes: VolumeBindings = ()


@dataclass(slots=True)
class Unschedulable:
    message: str
    diagnosis: Diagnosis | None = None

    @classmethod
    def because(cls, nodes: NodeTable, *filters: Iterable[Rejection]) -> "Unschedulable":
        """Word each filter's rejections as kube-scheduler would."""
        diagnosis = Diagnosis.of(len(nodes), filters)
        return cls(diagnosis.message(), diagnosis)


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What a run gives its scheduler. `pod_mix` counts the input's pods, if it has GPUs.

    `warn` reports a part of the configuration that is left out, and makes the result incomplete.
    """

    random: Random = field(default_factory=lambda: Random(0))
    pod_mix: PodMix = field(default_factory=dict)
    config: SchedulerConfig = field(default_factory=SchedulerConfig)
    budgets: Budgets = tuple
    warn: Callable[[str], None] = lambda _: None


@dataclass(frozen=True, slots=True, kw_only=True)
class Examination:
    """How a scheduler filters and scores the nodes for one pod. Nodes are given by row.

    `scores` has each plugin's weighted score for the nodes in `scored`. `examined` is how many
    nodes were filtered before enough had passed.
    """

    diagnosis: Diagnosis
    examined: int
    scored: Rows = field(default_factory=lambda: np.zeros(0, np.intp))
    scores: Mapping[str, Ints] = field(default_factory=dict)
    weights: Mapping[str, int] = field(default_factory=dict)
    failure: Unschedulable | None = None


class Scheduler(Extension):
    """Chooses a node for one pod at a time. One instance serves one run."""

    #: Pods of one shape always get the same answer, so only one of them need be retried.
    decides_by_shape: ClassVar[bool] = False
    #: A pending pod can be helped only by a node that now has its requests free.
    needs_room: ClassVar[bool] = False

    context: Context

    def start(self, context: Context) -> None:
        """Called once, before the first pod."""
        self.context = context

    @property
    def random(self) -> Random:
        """The scheduler's own stream of the run's seed."""
        return self.context.random

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> str | Choice | Unschedulable:
        """A node's name, or why there is none. There is always at least one node."""
        raise NotImplementedError

    def examine(self, pod: Pod, nodes: NodeTable, offset: int | None) -> Examination | None:
        """The filter results and scores behind `schedule`, if the scheduler can show them."""
        return None
