"""One node with the pods that count against it, and the order in which nodes are searched."""

from __future__ import annotations

from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.selectors import REGION_LABEL, ZONE_LABEL

if TYPE_CHECKING:
    from simulation.scheduler.state.pod_index import Footprint
    from simulation.scheduler.state.victim_order import VictimOrder

BETA_ZONE_LABEL = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION_LABEL = "failure-domain.beta.kubernetes.io/region"
NO_ROW = -1

# One empty set for all nodes, which stays in the processor's cache.
_NO_PODS = frozenset[Pod]()


class NodeInfo:
    """`row` is the node's place in the columns, or NO_ROW until they are next laid out.

    `nominees` are the pods nominated to it, and `preempted` the victims still terminating on it.
    `version` rises with each change to its pods or nominees, other than a pretended one.
    """

    __slots__ = ("name", "node", "nominees", "pods", "preempted", "row", "version", "victim_order")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.name = node.name
        self.row = NO_ROW
        self.version = 0
        self.pods: dict[Pod, Footprint] = {}
        self.nominees: dict[Pod, Footprint] = {}
        self.preempted = _NO_PODS
        self.victim_order: VictimOrder | None = None


class SearchOrder:
    """Takes one node from each zone in turn, so that a sample of nodes spans the zones."""

    def __init__(self) -> None:
        self._zones: dict[tuple[str, str], dict[str, NodeInfo]] = {}

    def add(self, info: NodeInfo) -> None:
        self._zones.setdefault(zone_of(info.node), {})[info.name] = info

    def remove(self, info: NodeInfo) -> None:
        zone = zone_of(info.node)
        del self._zones[zone][info.name]
        if not self._zones[zone]:
            del self._zones[zone]

    def nodes(self) -> list[NodeInfo]:
        rounds = zip_longest(*(zone.values() for zone in self._zones.values()))
        return [info for info in chain.from_iterable(rounds) if info is not None]


def zone_of(node: Node) -> tuple[str, str]:
    labels = node.labels
    return (
        labels.get(BETA_REGION_LABEL, labels.get(REGION_LABEL, "")),
        labels.get(BETA_ZONE_LABEL, labels.get(ZONE_LABEL, "")),
    )
