"""A failed scheduling attempt: what to preempt, and when to try again."""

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
    """Which changes could let a pod fit, like kube-scheduler's queueing hints.

    Any change to the nodes could. So could a pod that leaves a node which is not `ruled_out`, if
    the node then has `need` and `gpu_milli` free. If the pod `preempts`, what lower priorities hold
    counts as free. With `on_pod_add`, a pod that is added to such a node could help too. `watches`
    picks the shapes whose pods could help by coming or going on any node.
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


#: Why preemption did not help: why the pod may not preempt, or how many nodes gave each reason.
NoPreemption = str | list[tuple[str, int]]

POLICY_NEVER = "not eligible due to preemptionPolicy=Never."
VICTIMS_TERMINATING = "not eligible due to a terminating pod on the nominated node."
NOT_HELPFUL = "Preemption is not helpful for scheduling"
NO_VICTIMS = "No preemption victims found for incoming pod"


@dataclass(slots=True, kw_only=True)
class Failure(Unschedulable):
    """`preemption` is `None` if it was not tried."""

    hint: RequeueHint = ON_ANY_CHANGE
    preemption: Preemption | NoPreemption | None = None
