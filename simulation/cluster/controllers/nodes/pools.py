"""NodePool: identical nodes, numbered from 0."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from simulation.cluster.controllers.nodes.lifecycle import NodeLifecycle
from simulation.cluster.core import Cluster, Controller, LiveNode, NodePhase
from simulation.model.nodes import NodePool
from simulation.model.selectors import ZONE_LABEL


class PoolController(Controller[NodePool]):
    """A node that is deleted is not replaced: the pool is smaller until it is scaled again."""

    def __init__(self, cluster: Cluster, obj: NodePool) -> None:
        super().__init__(cluster, obj)
        self._members: dict[int, LiveNode] = {}

    def members(self) -> dict[int, LiveNode]:
        """The nodes that are booting or running, by number."""
        self._members = {
            number: node
            for number, node in self._members.items()
            if node.phase is not NodePhase.TERMINATED
        }
        return self._members

    def start(self) -> None:
        at_start = self.cluster.clock.now_ms == 0
        for number in islice(self.free_numbers(), self.obj.count):
            self.add_node(number, 0 if at_start else self.obj.boot_ms)

    def update(self, obj: NodePool) -> None:
        before, self.obj = self.obj, obj
        if obj.count != before.count:
            self.resize(obj.count)
        if _node_template(obj) != _node_template(before):
            for number, node in self.members().items():
                self._update_node(node, number, before)

    def stop(self) -> None:
        super().stop()
        self.resize(0)

    def resize(self, size: int) -> None:
        """Grow into the lowest free numbers, or remove the highest at once, without a drain."""
        members = self.members()
        for number in sorted(members)[size:]:
            self.cluster.nodes.remove(members[number])
        for number in islice(self.free_numbers(), max(size - len(members), 0)):
            self.add_node(number, self.obj.boot_ms)

    def free_numbers(self) -> Iterator[int]:
        taken, name = self.cluster.nodes.by_name, self.obj.meta.name
        return (number for number in count() if f"{name}-{number}" not in taken)

    def add_node(self, number: int, boot_ms: int) -> LiveNode:
        spec = self.obj.node(number)
        if self.cluster.component(NodeLifecycle).is_zone_down(spec):
            self.cluster.reports.warn(
                f"{self.key} got a new, healthy node in zone {spec.labels[ZONE_LABEL]} while all "
                "that zone's nodes had failed. In a real outage of the zone it would not start"
            )
        node = self._members[number] = self.cluster.nodes.add(spec, boot_ms)
        return node

    def _update_node(self, node: LiveNode, number: int, before: NodePool) -> None:
        """Give a node the pool's new spec, and keep the labels and taints that events gave it."""
        old, live = before.node(number), node.spec
        labels = {key: value for key, value in live.labels.items() if old.labels.get(key) != value}
        taints = tuple(taint for taint in live.taints if taint not in old.taints)
        pool = replace(
            self.obj,
            node_labels={**self.obj.node_labels, **labels},
            taints=self.obj.taints + taints,
        )
        spec = replace(pool.node(number), unschedulable=live.unschedulable, images=live.images)
        self.cluster.nodes.reconfigure(node, spec)


def _node_template(pool: NodePool) -> tuple[object, ...]:
    return pool.allocatable, pool.zones, pool.node_labels, pool.taints, pool.price_per_hour
