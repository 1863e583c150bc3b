"""What can be asked of one pod, or one node, at one time."""

from typing import Literal

import numpy as np

from simulation.journal import Cause
from simulation.model.quantities import GPU
from simulation.model.times import SECOND_MS
from simulation.results.figures.resources import NodeAmounts
from simulation.results.index import Index
from simulation.results.index.amounts import in_index_units, pod_requests, quantities
from simulation.results.index.arrays import Flags, Ints
from simulation.results.objects.life import PodLife
from simulation.results.views.instants import NodeMetrics, PodMetrics
from simulation.results.views.words import PodState


class PodAt:
    """A pod at one time. At most one of its predicates holds, and none while it is pending."""

    def __init__(self, life: PodLife) -> None:
        self._life = life

    @property
    def state(self) -> PodState:
        life = self._life
        if life.finished_ms is not None and life.terminating_ms is None:
            return "failed" if life.exit_code else "succeeded"
        if life.gone_ms is not None:
            return "deleted"
        if life.terminating_ms is not None:
            return "terminating"
        return "pending" if life.running_ms is None else "running"

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def terminated(self) -> bool:
        """It has ended, well or badly. It keeps that outcome if it is deleted afterwards."""
        return self.state in ("succeeded", "failed") and not self._life.refused

    @property
    def terminating(self) -> bool:
        """It has been deleted, and still holds its place."""
        return self.state == "terminating"

    @property
    def deleted(self) -> bool:
        return self.state == "deleted"

    @property
    def failed_to_start(self) -> bool:
        """Its node refused it."""
        return self._life.refused

    def metrics(self) -> PodMetrics:
        life = self._life
        index, template = life.index, life.template
        bound_ms = life.finished_ms if life.refused else life.bound_ms
        ends = [ms for ms in (life.finished_ms, life.gone_ms) if ms is not None]
        executed_ms = 0 if life.running_ms is None else min([life.at_ms, *ends]) - life.running_ms
        usage: dict[str, str] | None = {}
        if life.bound_ms is not None and not ends:
            usage = None if life.usage is None else quantities(in_index_units(life.usage))
        limits = {name: amount for name, amount in template["limits"].items() if name != GPU}
        requests = pod_requests(template)
        return {
            "namespace": index.pods.namespace_of(life.pod),
            "name": index.pods.names[life.pod],
            "request": quantities(requests),
            "limit": quantities(limits | ({GPU: requests[GPU]} if GPU in requests else {})),
            "usage": usage,
            "node": index.nodes.name(life.node),
            "bound_at": None if bound_ms is None else index.journal.timestamp(bound_ms),
            "bound_seconds": None if bound_ms is None else bound_ms / SECOND_MS,
            "executed_seconds": executed_ms / SECOND_MS,
            "priority": template.get("priority") or 0,
            "status": self._status(),
        }

    def _status(self) -> Literal["Ok", "Deleted", "OverCapacity"] | None:
        if self.failed_to_start:
            return "OverCapacity"
        if self.terminating or self.deleted:
            return "Deleted"
        return None if self.state == "pending" and self._life.bound_ms is None else "Ok"


def node_metrics(index: Index, nodes: Ints, stop: int) -> list[NodeMetrics]:
    pods, amounts = index.pods, NodeAmounts(index, stop)

    def by_node(which: Flags) -> list[int]:
        counts: list[int] = np.bincount(pods.node[which], minlength=index.nodes.count).tolist()
        return counts

    leaving = by_node((pods.terminating < stop) & (pods.released >= stop))
    refused = by_node((pods.cause == Cause.REFUSED) & (pods.finished < stop) & (pods.gone >= stop))
    result: list[NodeMetrics] = []
    for node in nodes.tolist():
        allocatable, requested, used = amounts.of(node)
        result.append(
            {
                "name": index.nodes.names[node],
                "allocatable": quantities(allocatable),
                "request": quantities(requested),
                "usage": quantities(used) or None,
                "running_pods": int(amounts.pods[node]) - leaving[node],
                "terminating_pods": leaving[node],
                "failed_pods": refused[node],
            }
        )
    return result
