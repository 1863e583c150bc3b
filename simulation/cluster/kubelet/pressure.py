"""Evicts pods when together they use more memory than their node has."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from simulation.cluster.clock import Phase
from simulation.cluster.kubelet.admission import Refusal, is_critical, rejected
from simulation.cluster.kubelet.agent import NodeAgent
from simulation.cluster.kubelet.worker import PodWorker
from simulation.cluster.live import LiveNode, LivePod, NodePhase
from simulation.journal import Cause, Kind
from simulation.model.quantities import MEMORY, format_amount
from simulation.model.taints import MEMORY_PRESSURE_TAINT, NO_SCHEDULE, Taint, is_tolerated
from simulation.model.times import MINUTE_MS

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster

# The kubelet's default hard threshold. A node's allocatable already leaves it out, so the
# threshold is crossed just when the pods use more than allocatable.
_THRESHOLD_BYTES = 100 * 2**20
_TRANSITION_MS = 5 * MINUTE_MS
_TAINT = Taint(MEMORY_PRESSURE_TAINT, NO_SCHEDULE)


def spare_bytes(node: LiveNode) -> int:
    agent: NodeAgent = node.agent
    return node.spec.allocatable.get(MEMORY, 0) - agent.memory_bytes


def pressure_refusal(pod: LivePod) -> Refusal | None:
    """What a node that is short of memory says to a new pod."""
    if pod.blueprint.spec.qos != "BestEffort" or is_critical(pod):
        return None
    if is_tolerated(_TAINT, pod.shape.tolerations):
        return None
    return rejected("Evicted", "The node had condition: [MemoryPressure]. ")


class MemoryPressure:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        cluster.nodes.watchers.append(self._node_changed)

    def add(self, node: LiveNode, more_bytes: int) -> None:
        """Count a change in what the node's pods use."""
        agent: NodeAgent = node.agent
        agent.memory_bytes += more_bytes
        if agent.memory_check is None and spare_bytes(node) < 0:
            # Later in this instant, when every exit and change of phase has been counted.
            agent.memory_check = self._clock.call_at(
                self._clock.now_ms, Phase.NODES, self._check, node
            )

    def _node_changed(self, node: LiveNode) -> None:
        if node.agent is not None and node.agent.memory_bytes:
            self.add(node, 0)

    def _check(self, node: LiveNode) -> None:
        agent: NodeAgent = node.agent
        if node.failed:
            agent.overdue.append(partial(self._check, node))
            return
        workers = [pod.worker for pod in node.pods.values() if isinstance(pod.worker, PodWorker)]
        for worker in workers:
            worker.interrupt()  # A folded loop is counted at its peak.
        if spare_bytes(node) < 0 and node.phase is NodePhase.RUNNING:
            self._raise_condition(node)
            self._evict(node, workers)
        agent.memory_check = None

    def _evict(self, node: LiveNode, workers: list[PodWorker]) -> None:
        users = [each for each in workers if each.memory_bytes and not is_critical(each.pod)]
        for worker in sorted(users, key=_eviction_order):
            if worker.pod.node is node:
                message = _eviction_message(worker, spare_bytes(node))
                self._cluster.pods.fail(worker.pod, Cause.PRESSURE_EVICTED, "Evicted", message)
            if spare_bytes(node) >= 0:
                return
        self._cluster.reports.warn(
            f"{node.key} ran out of memory with only critical pods left to evict: "
            "the kernel's OOM killer is not simulated"
        )

    def _raise_condition(self, node: LiveNode) -> None:
        agent: NodeAgent = node.agent
        message = "Attempting to reclaim memory"
        self._cluster.reports.event(
            node.key, "EvictionThresholdMet", message, source="kubelet", warning=True
        )
        known = agent.relief is not None
        self._clock.cancel(agent.relief)
        at_ms = self._clock.now_ms + _TRANSITION_MS
        agent.relief = self._clock.call_at(at_ms, Phase.NODES, self._relieve, node)
        if not known:
            self._announce(node, "NodeHasInsufficientMemory", True)
            self._cluster.nodes.retaint(node, add=[_TAINT])

    def _relieve(self, node: LiveNode) -> None:
        agent: NodeAgent = node.agent
        if node.phase is not NodePhase.RUNNING:
            return
        if node.failed:
            agent.overdue.append(partial(self._relieve, node))
        elif spare_bytes(node) < 0:
            at_ms = self._clock.now_ms + _TRANSITION_MS
            self._clock.cancel(agent.relief)
            agent.relief = self._clock.call_at(at_ms, Phase.NODES, self._relieve, node)
        elif agent.relief is not None:
            self._clock.cancel(agent.relief)
            agent.relief = None
            self._announce(node, "NodeHasSufficientMemory", False)
            self._cluster.nodes.retaint(node, remove=[_TAINT])

    def _announce(self, node: LiveNode, reason: str, pressure: bool) -> None:
        self._cluster.nodes.record(node, Kind.NODE_MEMORY_PRESSURE, int(pressure))
        message = f"Node {node.name} status is now: {reason}"
        self._cluster.reports.event(node.key, reason, message, source="kubelet")


def _eviction_order(worker: PodWorker) -> tuple[bool, int, int]:
    """Pods over their request first, then the lowest priority, then the furthest over."""
    shape = worker.pod.shape
    excess_bytes = worker.memory_bytes - shape.requests.get(MEMORY, 0)
    return excess_bytes <= 0, shape.priority, -excess_bytes


def _eviction_message(worker: PodWorker, spare: int) -> str:
    available = _kibibytes(max(_THRESHOLD_BYTES + spare, 0))
    message = (
        "The node was low on resource: memory. "
        f"Threshold quantity: {format_amount(MEMORY, _THRESHOLD_BYTES)}, available: {available}. "
    )
    request_bytes = worker.pod.shape.requests.get(MEMORY, 0)
    if worker.memory_bytes > request_bytes:
        name = worker.plan.containers[worker.plan.user].spec.name
        message += (
            f"Container {name} was using {_kibibytes(worker.memory_bytes)}, "
            f"request is {format_amount(MEMORY, request_bytes)}, has larger consumption of memory. "
        )
    return message


def _kibibytes(amount: int) -> str:
    return format_amount(MEMORY, amount // 1024 * 1024)
