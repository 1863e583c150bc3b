"""Divides a node's CPU among the pods that serve loads on it, when they want more than it has."""

from dataclasses import dataclass, field

from simulation.cluster.core import LiveNode, LivePod
from simulation.model.quantities import CPU

# The kubelet gives a pod without a request 2 CPU shares, and 1,024 for each core.
_LEAST_WEIGHT = 2


@dataclass(slots=True, eq=False)
class _Demand:
    """All that is wanted of one node."""

    node: LiveNode
    claims: dict["CpuClaim", None] = field(default_factory=dict)
    wanted: int = 0


@dataclass(slots=True, eq=False)
class CpuClaim:
    """The millicores that a pod of `workload` wants, within its `limit`, which is 0 for none.

    `granted` is what it gets, and is set only while that is less.
    """

    pod: LivePod
    node: LiveNode
    workload: str
    limit: int
    wanted: int = 0
    granted: int | None = None
    part_of: _Demand | None = None


class NodeCpu:
    def __init__(self) -> None:
        self._demands: dict[LiveNode, _Demand] = {}
        self._to_divide: dict[_Demand, None] = {}

    def want(self, claim: CpuClaim, milli: int) -> None:
        demand = claim.part_of or self._join(claim)
        if 0 < claim.limit < milli:
            milli = claim.limit
        before = demand.wanted
        demand.wanted += milli - claim.wanted
        claim.wanted = milli
        allocatable = demand.node.spec.allocatable.get(CPU)
        if allocatable and (allocatable < before or allocatable < demand.wanted):
            self._to_divide[demand] = None

    def release(self, claim: CpuClaim) -> None:
        self.want(claim, 0)
        del self._demands[claim.node].claims[claim]

    def _join(self, claim: CpuClaim) -> _Demand:
        claim.part_of = self._demands.setdefault(claim.node, _Demand(claim.node))
        claim.part_of.claims[claim] = None
        return claim.part_of

    def divide(self) -> list[CpuClaim]:
        """Brings the grants up to date, and gives the claims whose grant has changed."""
        changed = []
        for demand in self._to_divide:
            # Like the kernel, by requests. What one pod does not need goes to the others.
            claims = sorted(demand.claims, key=lambda each: each.wanted / _weight(each))
            left, weights = demand.node.spec.allocatable[CPU], sum(map(_weight, claims))
            for claim in claims:
                fair = left * _weight(claim) // weights
                granted = fair if fair < claim.wanted else None
                left, weights = left - min(fair, claim.wanted), weights - _weight(claim)
                if granted != claim.granted:
                    claim.granted = granted
                    changed.append(claim)
        self._to_divide.clear()
        return changed


def _weight(claim: CpuClaim) -> int:
    return max(claim.pod.shape.requests.get(CPU, 0), _LEAST_WEIGHT)
