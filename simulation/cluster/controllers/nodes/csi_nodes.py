"""The CSINode that a new node's kubelet would register."""

from collections.abc import Mapping
from functools import cached_property

from simulation.cluster.core import Cluster, LiveNode, NodePhase
from simulation.kinds import KINDS
from simulation.model.objects import Meta, object_key
from simulation.model.storage import CsiNode


class CsiNodes:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._registered: dict[LiveNode, str] = {}

    def limits_of(self, node: LiveNode) -> Mapping[str, int]:
        found = self._cluster.store.objects.get(object_key("CSINode", "", node.name))
        return found.attach_limits if isinstance(found, CsiNode) else {}

    def register(self, node: LiveNode, limits: Mapping[str, int]) -> None:
        """Unless the input has the node's CSINode. It is deleted with the node."""
        key = object_key("CSINode", "", node.name)
        if not limits or key in self._given:
            return
        drivers = [
            {"name": name, "nodeID": node.name, "allocatable": {"count": most}}
            for name, most in limits.items()
        ]
        parts = {"metadata": {"name": node.name}, "spec": {"drivers": drivers}}
        manifest = KINDS["CSINode"].type_meta | parts
        meta = Meta("CSINode", node.name)
        self._cluster.store.put(CsiNode(meta=meta, manifest=manifest, attach_limits=limits))
        self._cluster.nodes.on_change.subscribe(self._node_changed)
        self._registered[node] = key

    @cached_property
    def _given(self) -> set[str]:
        return {obj.meta.key for obj in self._cluster.foresight.objects(CsiNode)}

    def _node_changed(self, node: LiveNode) -> None:
        if node.phase is NodePhase.TERMINATED and node in self._registered:
            self._cluster.store.delete(self._registered.pop(node))
