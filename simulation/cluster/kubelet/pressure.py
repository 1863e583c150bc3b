"""Evicts pods when together they use more memory than their node has."""

from functools import partial

from simulation.cluster.core import Cluster, LiveNode, LivePod, NodePhase, Stage
from simulation.cluster.kubelet.admission import NodeRejection, is_critical, rejected
from simulation.cluster.kubelet.runner import PodRunner
from simulation.journal import Cause, RowKind
from simulation.loading.readers.pod_status import conditions_of
from simulation.model.quantities import MEMORY, Amounts, format_amount
from simulation.model.taints import MEMORY_PRESSURE_TAINT, NO_SCHEDULE, Taint, is_tolerated
from simulation.model.times import MINUTE_MS

# The kubelet's default hard threshold. A node's allocatable already leaves it out, so the
# threshold is crossed just when the pods use more than allocatable.
_THRESHOLD_BYTES = 100 * 2**20
_TRANSITION_MS = 5 * MINUTE_MS
_TAINT = Taint(MEMORY_PRESSURE_TAINT, NO_SCHEDULE)


def spare_bytes(node: LiveNode) -> int:
    state = node.kubelet
    return max(node.spec.allocatable.get(MEMORY, 0), state.borne_bytes) - state.memory_bytes


def bear_dumped(pod: LivePod, node: LiveNode, measured: Amounts | None) -> None:
    """The node has room for what this dumped pod uses, unless it reported memory pressure.

    A real node's pods may use more than allocatable, as when its daemons leave their reserve free.
    """
    is_written = isinstance(pod.runner, PodRunner) and MEMORY in pod.runner.lifecycle.written_usage
    if usage := measured if is_written else pod.usage or measured:
        conditions = conditions_of(node.spec.manifest.get("status") or {})
        if str(conditions.get("MemoryPressure", {}).get("status")) != "True":
            node.kubelet.borne_bytes += usage.get(MEMORY, 0)


def pressure_rejection(pod: LivePod) -> NodeRejection | None:
    """Why a node under memory pressure rejects a new pod, if it does."""
    if pod.blueprint.spec.qos != "BestEffort" or is_critical(pod):
        return None
    if is_tolerated(_TAINT, pod.shape.tolerations):
        return None
    return rejected("Evicted", "The node had condition: [MemoryPressure]. ")


class MemoryPressure:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        cluster.nodes.on_change.subscribe(self._node_changed)

    def add(self, node: LiveNode, more_bytes: int) -> None:
        """Count a change in what the node's pods use."""
        state = node.kubelet
        state.memory_bytes += more_bytes
        if state.memory_bytes and state.memory_check is None and spare_bytes(node) < 0:
            # Later in this instant, when every exit and change of phase has been counted.
            state.memory_check = self._clock.call_at(
                self._clock.now_ms, Stage.NODES, self._check, node
            )

    def _node_changed(self, node: LiveNode) -> None:
        self.add(node, 0)

    def _check(self, node: LiveNode) -> None:
        state = node.kubelet
        if node.failed:
            state.overdue.append(partial(self._check, node))
            return
        runners = [pod.runner for pod in node.pods.values() if isinstance(pod.runner, PodRunner)]
        for runner in runners:
            runner.catch_up()  # While a crash loop is skipped, its peak usage is counted.
        if spare_bytes(node) < 0 and node.phase is NodePhase.RUNNING:
            self._enter_pressure(node)
            self._evict(node, runners)
        state.memory_check = None

    def _evict(self, node: LiveNode, runners: list[PodRunner]) -> None:
        candidates = [each for each in runners if each.memory_bytes and not is_critical(each.pod)]
        for runner in sorted(candidates, key=_eviction_order):
            if runner.pod.node is node:
                message = _eviction_message(runner, spare_bytes(node))
                self._cluster.pods.fail(runner.pod, Cause.PRESSURE_EVICTED, "Evicted", message)
            if spare_bytes(node) >= 0:
                return
        instead = (
            "the node ran out of memory with only critical pods left to evict, and they run on"
        )
        self._cluster.reports.not_simulated(node.key, "The kernel's OOM killer", instead)

    def _enter_pressure(self, node: LiveNode) -> None:
        state = node.kubelet
        message = "Attempting to reclaim memory"
        self._cluster.reports.event(
            node.key, "EvictionThresholdMet", message, source="kubelet", warning=True
        )
        known = state.pressure_timer is not None
        self._clock.cancel(state.pressure_timer)
        at_ms = self._clock.now_ms + _TRANSITION_MS
        state.pressure_timer = self._clock.call_at(at_ms, Stage.NODES, self._end_pressure, node)
        if not known:
            self._record_pressure(node, "NodeHasInsufficientMemory", True)
            self._cluster.nodes.edit_taints(node, add=[_TAINT])

    def _end_pressure(self, node: LiveNode) -> None:
        state = node.kubelet
        if node.phase is not NodePhase.RUNNING:
            return
        if node.failed:
            state.overdue.append(partial(self._end_pressure, node))
        elif spare_bytes(node) < 0:
            at_ms = self._clock.now_ms + _TRANSITION_MS
            self._clock.cancel(state.pressure_timer)
            state.pressure_timer = self._clock.call_at(at_ms, Stage.NODES, self._end_pressure, node)
        elif state.pressure_timer is not None:
            self._clock.cancel(state.pressure_timer)
            state.pressure_timer = None
            self._record_pressure(node, "NodeHasSufficientMemory", False)
            self._cluster.nodes.edit_taints(node, remove=[_TAINT])

    def _record_pressure(self, node: LiveNode, reason: str, pressure: bool) -> None:
        self._cluster.nodes.record(node, RowKind.NODE_MEMORY_PRESSURE, int(pressure))
        self._cluster.nodes.status_event(node, reason)


def _eviction_order(runner: PodRunner) -> tuple[bool, int, int]:
    """Pods over their request first, then the lowest priority, then the furthest over."""
    shape = runner.pod.shape
    excess_bytes = runner.memory_bytes - shape.requests.get(MEMORY, 0)
    return excess_bytes <= 0, shape.priority, -excess_bytes


def _eviction_message(runner: PodRunner, spare: int) -> str:
    available = _kibibytes(max(_THRESHOLD_BYTES + spare, 0))
    message = (
        "The node was low on resource: memory. "
        f"Threshold quantity: {format_amount(MEMORY, _THRESHOLD_BYTES)}, available: {available}. "
    )
    request_bytes = runner.pod.shape.requests.get(MEMORY, 0)
    if runner.memory_bytes > request_bytes:
        name = runner.lifecycle.containers[runner.lifecycle.usage_index].spec.name
        message += (
            f"Container {name} was using {_kibibytes(runner.memory_bytes)}, "
            f"request is {format_amount(MEMORY, request_bytes)}, has larger consumption of memory. "
        )
    return message


def _kibibytes(amount: int) -> str:
    return format_amount(MEMORY, amount // 1024 * 1024)
