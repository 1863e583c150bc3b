"""The node lifecycle controller: detects failed nodes and taints them, within its rate limits."""

from collections import Counter
from dataclasses import replace

from simulation.cluster.core import Cluster, LiveNode, LivePod, NodePhase, PodChange, Stage, Timer
from simulation.cluster.kubelet import Kubelet
from simulation.journal import RowKind
from simulation.model.nodes import Node
from simulation.model.selectors import REGION_LABEL, ZONE_LABEL
from simulation.model.taints import (
    NO_EXECUTE,
    NO_SCHEDULE,
    NOT_READY_TAINT,
    OUT_OF_SERVICE_TAINT,
    UNREACHABLE_TAINT,
    Taint,
)

# The defaults of kube-controller-manager and of the kubelet.
_MONITOR_GRACE_MS = 50_000
_STATUS_UPDATE_MS = 10_000
_TAINT_INTERVAL_MS = 10_000
_SECONDARY_TAINT_INTERVAL_MS = 100_000
_UNHEALTHY_ZONE_SHARE = 0.55
_LARGE_ZONE_NODES = 50
_EXCLUDE_DISRUPTION_LABEL = "node.kubernetes.io/exclude-disruption"

_TAINT_KEYS = {"False": NOT_READY_TAINT, "Unknown": UNREACHABLE_TAINT}
_EVICTING = {ready: Taint(key, NO_EXECUTE) for ready, key in _TAINT_KEYS.items()}

Zone = tuple[str, str]


class NodeLifecycle:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._undetected: dict[LiveNode, Timer] = {}
        self._unhealthy: dict[LiveNode, None] = {}  # In the order in which they were noticed.
        self._zones: dict[LiveNode, Zone] = {}  # Of the nodes that count for their zone's health.
        self._sizes: Counter[Zone] = Counter()
        self._last_tainted_ms: dict[Zone, int] = {}
        self._review_timer: Timer | None = None
        self._review_ms = 0
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.busy_checks.append(self._is_busy)

    def fail(self, node: LiveNode, *, reachable: bool = False) -> None:
        """A node that is still reachable reports by itself that it is not ready."""
        if node.phase is NodePhase.RUNNING and not node.failed:
            clock = self._cluster.clock
            self._stop_machine(node)
            delay_ms = _STATUS_UPDATE_MS if reachable else _MONITOR_GRACE_MS
            failure = node, "False" if reachable else "Unknown"
            self._undetected[node] = clock.call_at(
                clock.now_ms + delay_ms, Stage.NODES, self._mark_not_ready, failure
            )

    def recover(self, node: LiveNode) -> None:
        if not node.failed:
            return
        cluster = self._cluster
        node.failed = False
        cluster.nodes.record(node, RowKind.NODE_READY)
        if node in self._unhealthy:
            node.spec = replace(node.spec, ready="True")
            cluster.nodes.edit_taints(node, remove=[Taint(key, "") for key in _TAINT_KEYS.values()])
            cluster.nodes.status_event(node, "NodeReady")
        self._forget(node)
        cluster.component(Kubelet).recover_node(node)

    def _collect_pods(self, node: LiveNode) -> None:
        """A dead node that is declared out of service loses its terminating pods at once."""
        if node in self._unhealthy and any(t.key == OUT_OF_SERVICE_TAINT for t in node.spec.taints):
            clock = self._cluster.clock
            for pod in node.pods.values():
                if pod.terminating:
                    clock.call_at(clock.now_ms, Stage.CONTROLLERS, self._cluster.pods.remove, pod)

    def is_zone_down(self, spec: Node) -> bool:
        """Whether this node's zone has nodes, and all of them have failed."""
        if not (self._unhealthy or self._undetected) or ZONE_LABEL not in spec.labels:
            return False
        zone = _zone(spec)
        peers = [node for node in self._cluster.nodes.running() if _zone(node.spec) == zone]
        return bool(peers) and all(node.failed for node in peers)

    @property
    def last_tainted_ms(self) -> int:
        return max(self._last_tainted_ms.values(), default=0)

    def _is_busy(self) -> bool:
        return bool(self._undetected) or self._review_ms > self._cluster.clock.now_ms

    def _stop_machine(self, node: LiveNode) -> None:
        node.failed = True
        node.on_pod_change.subscribe(self._pod_changed)
        self._cluster.nodes.record(node, RowKind.NODE_FAILED)
        self._cluster.component(Kubelet).fail_node(node)

    def _mark_not_ready(self, failure: tuple[LiveNode, str]) -> None:
        node, ready = failure
        cluster = self._cluster
        del self._undetected[node]
        if not node.failed:
            self._stop_machine(node)
        self._unhealthy[node] = None
        node.spec = replace(node.spec, ready=ready)
        kind = RowKind.NODE_NOT_READY if ready == "False" else RowKind.NODE_UNREACHABLE
        cluster.nodes.record(node, kind)
        cluster.nodes.status_event(node, "NodeNotReady", "node-controller")
        cluster.nodes.edit_taints(node, add=[Taint(_TAINT_KEYS[ready], NO_SCHEDULE)])
        # The node controller marks the pods only when it is the one that changes the condition.
        for pod in list(node.pods.values()) if ready == "Unknown" else ():
            cluster.pods.set_ready(pod, False)
        self._review_at(cluster.clock.now_ms)

    def _pod_changed(self, pod: LivePod, node: LiveNode, change: int) -> None:
        if change == PodChange.TERMINATING:
            self._collect_pods(node)

    def _node_changed(self, node: LiveNode) -> None:
        clock = self._cluster.clock
        if node in self._zones:
            self._sizes[self._zones.pop(node)] -= 1
        if node.phase is NodePhase.RUNNING and _EXCLUDE_DISRUPTION_LABEL not in node.spec.labels:
            zone = self._zones[node] = _zone(node.spec)
            self._sizes[zone] += 1
        self._collect_pods(node)
        if node.phase is NodePhase.TERMINATED:
            self._forget(node)
        elif node.spec.ready != "True" and not node.failed and node not in self._undetected:
            # The input shows it as not ready. Its pods are put on it first, and then marked.
            self._undetected[node] = clock.call_at(
                clock.now_ms, Stage.CONTROLLERS, self._mark_not_ready, (node, node.spec.ready)
            )
        elif self._unhealthy and not node.failed:
            self._review_at(clock.now_ms)  # One more healthy node may lift a rate limit.

    def _forget(self, node: LiveNode) -> None:
        self._cluster.clock.cancel(self._undetected.pop(node, None))
        self._unhealthy.pop(node, None)
        if self._unhealthy:
            self._review_at(self._cluster.clock.now_ms)

    def _review_at(self, at_ms: int) -> None:
        clock = self._cluster.clock
        clock.cancel(self._review_timer)
        self._review_ms = at_ms
        self._review_timer = clock.call_at(at_ms, Stage.CONTROLLERS, NodeLifecycle._review, self)

    def _review(self) -> None:
        """Give unhealthy nodes the NoExecute taint, one at a time in each zone."""
        nodes, now_ms = self._cluster.nodes, self._cluster.clock.now_ms
        down = Counter(filter(None, map(self._zones.get, self._unhealthy)))
        if down and down == self._sizes:
            self._cluster.reports.warn(
                "No node was ready, so Kubernetes took the fault to be its own and evicted no pods"
            )
            for node in self._unhealthy:
                nodes.edit_taints(node, remove=list(_EVICTING.values()))
            return
        # For each zone whose rate limit is spent, when it allows the next taint, if ever.
        spent: dict[Zone, int | None] = {}
        for node in self._unhealthy:
            zone, taint = self._zones.get(node) or _zone(node.spec), _EVICTING[node.spec.ready]
            if zone in spent or taint in node.spec.taints:
                continue
            interval_ms = self._taint_interval_ms(zone, down[zone], self._sizes[zone])
            due_ms = interval_ms and self._last_tainted_ms.get(zone, -interval_ms) + interval_ms
            if due_ms is None or due_ms > now_ms:
                spent[zone] = due_ms
            else:
                self._last_tainted_ms[zone] = now_ms
                nodes.edit_taints(node, add=[taint])
        if next_ms := min(filter(None, spent.values()), default=None):
            self._review_at(next_ms)

    def _taint_interval_ms(self, zone: Zone, down: int, size: int) -> int | None:
        """A zone that is mostly but not wholly down looks like a network fault."""
        if down == size or down <= 2 or down / size < _UNHEALTHY_ZONE_SHARE:
            return _TAINT_INTERVAL_MS
        large = size > _LARGE_ZONE_NODES
        place = f"zone {zone[1]}" if zone[1] else "the cluster"
        self._cluster.reports.warn(
            f"Most nodes of {place} were not ready, so Kubernetes "
            f"{'slowed' if large else 'stopped'} evictions there"
        )
        return _SECONDARY_TAINT_INTERVAL_MS if large else None


def _zone(node: Node) -> Zone:
    return node.labels.get(REGION_LABEL, ""), node.labels.get(ZONE_LABEL, "")
