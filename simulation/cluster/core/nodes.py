"""Nodes join, change and leave through here."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from ipaddress import IPv4Address
from typing import TYPE_CHECKING

from simulation.cluster.core.addresses import parse_address
from simulation.cluster.core.clock import Stage
from simulation.cluster.core.live import LiveNode, NodePhase
from simulation.cluster.core.signal import Signal
from simulation.journal import NONE, Cause, RowKind
from simulation.model.errors import SimulationError
from simulation.model.nodes import Node
from simulation.model.objects import merge_patch, object_key
from simulation.model.selectors import POOL_LABEL
from simulation.model.taints import (
    MEMORY_PRESSURE_TAINT,
    NO_EXECUTE,
    NO_SCHEDULE,
    NOT_READY_TAINT,
    UNREACHABLE_TAINT,
    UNSCHEDULABLE_TAINT,
    Taint,
)

if TYPE_CHECKING:
    from simulation.cluster.core.cluster import Cluster

# Nodes without an address of their own take one from the carrier-grade NAT range, which is
# unlikely to overlap a subnet that the user gives to pods or Services.
_FIRST_ADDRESS = int(IPv4Address("100.64.0.1"))
_CORDON = Taint(UNSCHEDULABLE_TAINT, NO_SCHEDULE)
_HEALTH_TAINTS = (NOT_READY_TAINT, UNREACHABLE_TAINT, MEMORY_PRESSURE_TAINT)


class Nodes:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._added = 0
        self.by_name: dict[str, LiveNode] = {}  # Those that are booting too.
        self.booting: set[LiveNode] = set()
        # By id, when an autoscaler began to empty a node only to save its cost.
        self.consolidated_ms: dict[int, int] = {}
        self.on_change: Signal[LiveNode] = Signal()  # After a node has joined, changed or left.
        # After a node has joined, if it had to boot or pods were waiting for one.
        self.on_awaited: Signal[LiveNode] = Signal()

    def running(self) -> list[LiveNode]:
        return [node for node in self.by_name.values() if node.phase is NodePhase.RUNNING]

    def add(self, spec: Node, boot_ms: int = 0) -> LiveNode:
        clock, limit = self._cluster.clock, self._cluster.limits.nodes
        if len(self.by_name) >= limit:
            raise SimulationError(f"{spec.meta.key} took the run past its limit of {limit:,} nodes")
        address = _internal_address(spec) or _FIRST_ADDRESS + self._added
        packer = self._cluster.packer
        node = LiveNode(
            self._added, spec.name, spec, address, packer, packer.pack(spec.allocatable)
        )
        self.by_name[spec.name] = node
        self._added += 1
        self._record_spec(node)
        if boot_ms:
            self.booting.add(node)
            self.record(node, RowKind.NODE_BOOTING)
            clock.call_at(clock.now_ms + boot_ms, Stage.NODES, self._join, node)
        else:
            self._join(node)
        return node

    def update(self, node: LiveNode, spec: Node) -> None:
        node.free += node.packer.pack(spec.allocatable) - node.packer.pack(node.spec.allocatable)
        node.spec = spec
        self._record_spec(node)
        if node.phase is NodePhase.RUNNING:
            self._publish(node)

    def reconfigure(self, node: LiveNode, spec: Node) -> None:
        """Take a new spec for the node, but keep its Ready condition and its health taints."""
        live = node.spec
        system = tuple(taint for taint in live.taints if taint.key in _HEALTH_TAINTS)
        taints = _edited_taints(spec.taints, system + (_CORDON,) * spec.unschedulable, (_CORDON,))
        self.update(node, _with_taints(replace(spec, ready=live.ready), taints, spec.unschedulable))

    def edit_taints(
        self, node: LiveNode, *, add: Iterable[Taint] = (), remove: Iterable[Taint] = ()
    ) -> None:
        """Taints match by key and effect. One to remove that has no effect matches every effect."""
        taints = _edited_taints(node.spec.taints, tuple(add), tuple(remove))
        if taints != node.spec.taints:
            self.update(node, _with_taints(node.spec, taints, node.spec.unschedulable))

    def cordon(self, node: LiveNode, cordoned: bool) -> None:
        if node.spec.unschedulable == cordoned:
            return
        taints = _edited_taints(node.spec.taints, (_CORDON,) if cordoned else (), (_CORDON,))
        self.update(node, _with_taints(node.spec, taints, cordoned))
        self.status_event(node, "NodeNotSchedulable" if cordoned else "NodeSchedulable")

    def status_event(self, node: LiveNode, reason: str, source: str = "kubelet") -> None:
        message = f"Node {node.name} status is now: {reason}"
        self._cluster.reports.event(node.key, reason, message, source=source)

    def remove(self, node: LiveNode) -> None:
        """The machine is gone, and its pods with it."""
        if node.phase is NodePhase.TERMINATED:
            return
        joined, node.phase = node.phase is NodePhase.RUNNING, NodePhase.TERMINATED
        for pod in node.all_pods():
            self._cluster.pods.remove(pod, Cause.NODE_REMOVED)
        del self.by_name[node.name]
        self.booting.discard(node)
        self.record(node, RowKind.NODE_REMOVED)
        if joined:
            self._cluster.dispatcher.remove_node(node.name)
        self.on_change.notify(node)

    def record(self, node: LiveNode, kind: int, a: int = NONE, b: int = NONE) -> None:
        self._cluster.journal.write((self._cluster.clock.now_ms, kind, node.id, node.id, a, b))

    def _join(self, node: LiveNode) -> None:
        if node.phase is NodePhase.PENDING:
            is_awaited = node in self.booting or self._cluster.dispatcher.has_waiting_pods
            node.phase = NodePhase.RUNNING
            self.booting.discard(node)
            self.record(node, RowKind.NODE_READY)
            self._cluster.kubelet.add_node(node)
            self._publish(node)
            if is_awaited:
                self.on_awaited.notify(node)

    def _publish(self, node: LiveNode) -> None:
        node.has_no_execute_taint = any(taint.effect == NO_EXECUTE for taint in node.spec.taints)
        self._cluster.dispatcher.put_node(node.spec)
        self.on_change.notify(node)

    def _record_spec(self, node: LiveNode) -> None:
        spec, manifest = node.spec, node.spec.manifest
        if not (manifest.get("status") or {}).get("addresses"):
            addresses = [{"type": "InternalIP", "address": str(IPv4Address(node.address))}]
            manifest = merge_patch(manifest, {"status": {"addresses": addresses}})
        entry = {
            "manifest": manifest,
            "allocatable": dict(spec.allocatable),
            "price_per_hour": spec.price_per_hour,
        }
        self.record(node, RowKind.NODE_PUT, self._cluster.journal.unique_value(entry))
        for name, text in spec.price_assumptions:
            pool = spec.labels.get(POOL_LABEL)
            key = object_key("NodePool", "", pool) if pool else node.key
            self._cluster.reports.assume(name, text, key)


def _internal_address(spec: Node) -> int | None:
    for entry in (spec.manifest.get("status") or {}).get("addresses") or ():
        if isinstance(entry, dict) and entry.get("type") == "InternalIP":
            return parse_address(entry.get("address"))
    return None


def _edited_taints(
    taints: tuple[Taint, ...], add: tuple[Taint, ...], remove: tuple[Taint, ...]
) -> tuple[Taint, ...]:
    def stays(taint: Taint) -> bool:
        return taint in add or not any(
            other.key == taint.key and other.effect in ("", taint.effect) for other in add + remove
        )

    return tuple(dict.fromkeys((*filter(stays, taints), *add)))


def _with_taints(spec: Node, taints: tuple[Taint, ...], unschedulable: bool) -> Node:
    listed = [taint.to_manifest() for taint in taints]
    patch = {"spec": {"taints": listed or None, "unschedulable": unschedulable or None}}
    manifest = merge_patch(spec.manifest, patch)
    return replace(spec, manifest=manifest, taints=taints, unschedulable=unschedulable)
