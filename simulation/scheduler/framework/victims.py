"""Which pods must leave one node for a more important pod to fit there."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from simulation.model.pods import Pod
from simulation.model.policies import DisruptionBudget
from simulation.scheduler.arrays import Ints
from simulation.scheduler.framework.plan import Plan
from simulation.scheduler.state.census import LANE_BITS
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.waits import Preemption

Allowances = Sequence[tuple[DisruptionBudget, int]]

# A pod that is only assumed has not started, which counts as later than any that has.
_NOT_STARTED_MS = 2**62
# Makes every priority positive, so that each further victim adds to their sum.
_PRIORITY_SHIFT = 2**31
_GUARD = 1 << (LANE_BITS - 1)


@dataclass(frozen=True, slots=True)
class Candidate:
    """Of several nodes, the one with the lowest `cost` is chosen."""

    cost: tuple[int, ...]
    preemption: Preemption
    version: int


@dataclass(slots=True)
class VictimMemo:
    """Earlier answers, each good until its node's version moves, while `signature` holds."""

    signature: Hashable
    candidates: dict[NodeInfo, Candidate] = field(default_factory=dict)


class VictimSearch:
    """For one attempt. `used` leaves out every pod of a lower priority."""

    def __init__(self, plan: Plan, pod: Pod, used: Ints, allowances: Allowances) -> None:
        self._plan = plan
        self._pod = pod
        self._allowances = allowances
        self._free = plan.cache.columns.allocatable - used
        self._need = plan.fit.need if plan.fit else ()
        self._guards = sum(_GUARD << index * LANE_BITS for index, _ in self._need)
        self._lanes = sum(_GUARD << index * LANE_BITS for index in range(len(used)))

    def on(self, info: NodeInfo) -> Candidate | None:
        """The pod is known to fit once all the less important pods have gone.

        They are put back one by one, the most worth keeping first, while it still does.
        """
        priority, plan = self._plan.shape.priority, self._plan
        lower = sorted([_importance(p) for p in info.pods if p.shape.priority < priority])
        ordered: list[Pod] = [each[-1] for each in lower]
        protected = self._protected(ordered) if self._allowances else {}
        if protected:
            ordered = [*protected, *(pod for pod in ordered if pod not in protected)]
        # The room to spare, as a lane of bits per resource under a guard bit. One subtraction
        # takes a pod from every lane, and a lane that runs out loses its guard.
        spare, guards = self._lanes, self._guards
        for index, amount in self._need:
            spare += (self._free.item(index, info.row) - amount) << index * LANE_BITS
        sizes = [info.pods[pod].packed for pod in ordered]
        tangled = {pod: None for pod in ordered if plan.concerns(pod.shape)} if plan.live else {}
        victims = []
        for pod in tangled:
            plan.cache.lift(pod, info)
        for pod, size in zip(ordered, sizes, strict=True):
            left = spare - size
            if left & guards == guards and (pod not in tangled or self._may_stay(pod, info)):
                spare = left
            else:
                victims.append(pod)
        for pod in victims:
            if pod in tangled:
                plan.cache.lower(pod, info)
        if not victims:
            return None
        broken = sum(pod in protected for pod in victims) if protected else 0
        top = min(map(_importance, victims))
        total = sum([pod.shape.priority + _PRIORITY_SHIFT for pod in victims])
        cost = (broken, -top[0], total, len(victims), -top[1])
        return Candidate(cost, Preemption(info, victims, broken), info.version)

    def _may_stay(self, other: Pod, info: NodeInfo) -> bool:
        self._plan.cache.lower(other, info)
        if self._plan.live_filters_pass(self._pod, info):
            return True
        self._plan.cache.lift(other, info)
        return False

    def _protected(self, pods: list[Pod]) -> dict[Pod, None]:
        """The pods whose eviction would break a budget, if those before them went too."""
        left = [allowed for _, allowed in self._allowances]
        protected: dict[Pod, None] = {}
        for pod in pods:
            shape = pod.shape
            for number, (budget, _) in enumerate(self._allowances) if shape.labels else ():
                selector = budget.selector
                if budget.meta.namespace != shape.namespace or not selector:
                    continue
                if selector.requirements and selector.matches(shape.labels):
                    left[number] -= 1
                    if left[number] < 0:
                        protected[pod] = None
        return protected


def _importance(pod: Pod) -> tuple[int, int, int, Any]:
    started_ms = pod.started_ms
    return -pod.shape.priority, _NOT_STARTED_MS if started_ms is None else started_ms, pod.id, pod
