"""What a pod that found no node is waiting for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Mask
from simulation.scheduler.interfaces import Unschedulable
from simulation.scheduler.state.columns import Deltas
from simulation.scheduler.state.node_info import NodeInfo


@dataclass(frozen=True, slots=True, kw_only=True)
class RequeueHint:
    """A change to the nodes always ends a wait. So does a pod that leaves enough room.

    Enough is `need` and `gpu_milli`, on a node that is not `ruled_out`, counting as free what
    lower priorities hold if the pod `preempts`. With `on_pod_add`, a pod that arrives on such
    a node ends it too. `watches` says which other pods end it wherever they come or go.
    """

    need: Deltas = ()
    gpu_milli: int = 0
    ruled_out: Mask | None = None
    preempts: bool = False
    on_pod_add: bool = False
    watches: Callable[[PodShape], bool] | None = None


ON_ANY_CHANGE = RequeueHint(watches=lambda _: True)


@dataclass(frozen=True, slots=True)
class Preemption:
    node: NodeInfo
    victims: Sequence[Pod]


@dataclass(slots=True, kw_only=True)
class Failure(Unschedulable):
    """`keeps_nomination` is for a pod whose earlier victims are still leaving."""

    hint: RequeueHint = ON_ANY_CHANGE
    preemption: Preemption | None = None
    keeps_nomination: bool = False
