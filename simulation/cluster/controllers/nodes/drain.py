"""`kubectl drain`: cordon the nodes, then empty them one after another."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.core.clock import Stage, Timer
from simulation.cluster.core.cluster import Cluster
from simulation.cluster.core.live import LiveNode, LivePod, NodePhase, PodChange
from simulation.journal import Cause

# kubectl asks again this often. We ask only after a budget has changed, but on the same beat.
_RETRY_MS = 5000


@dataclass(eq=False)
class _Drain:
    """`nodes[0]` is being emptied. `pods` is what was on it when its turn came."""

    nodes: deque[LiveNode]
    grace_ms: int | None
    on_drained: Callable[[LiveNode], None] | None
    pods: list[LivePod] | None = None
    began_ms: int = 0
    timer: Timer | None = None
    due_ms: int | None = None


def is_drainable(pod: LivePod) -> bool:
    owner = pod.shape.owner
    return not pod.blueprint.spec.mirror and (owner is None or owner.kind != "DaemonSet")


class Drains:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._under_way: list[_Drain] = []
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.component(Budgets).on_change.subscribe(self._budget_changed)

    def drain(
        self,
        nodes: Sequence[LiveNode],
        *,
        grace_ms: int | None = None,
        on_drained: Callable[[LiveNode], None] | None = None,
    ) -> None:
        for node in nodes:
            self._cluster.nodes.cordon(node, True)
            node.on_pod_change.subscribe(self._pod_changed)
        drain = _Drain(deque(nodes), grace_ms, on_drained)
        self._under_way.append(drain)
        self._wake(drain, self._cluster.clock.now_ms)

    def _pod_changed(self, pod: LivePod, node: LiveNode, change: int) -> None:
        if change == PodChange.REMOVED:
            self._pod_left(node)

    def _pod_left(self, node: LiveNode) -> None:
        for drain in self._under_way:
            if drain.nodes and drain.nodes[0] is node:
                self._wake(drain, self._cluster.clock.now_ms)

    def _node_changed(self, node: LiveNode) -> None:
        if _is_cancelled(node):
            for drain in self._under_way:
                if node in drain.nodes and drain.nodes[0] is not node:
                    drain.nodes.remove(node)
        self._pod_left(node)

    def _budget_changed(self) -> None:
        now_ms = self._cluster.clock.now_ms
        for drain in self._under_way:
            self._wake(drain, now_ms + (drain.began_ms - now_ms) % _RETRY_MS)

    def _wake(self, drain: _Drain, at_ms: int) -> None:
        if drain.due_ms is None or at_ms < drain.due_ms:
            clock = self._cluster.clock
            clock.cancel(drain.timer)
            drain.due_ms = at_ms
            drain.timer = clock.call_at(at_ms, Stage.EVENTS, self._advance, drain)

    def _advance(self, drain: _Drain) -> None:
        drain.due_ms = None
        if not drain.nodes:
            return
        node, cluster = drain.nodes[0], self._cluster
        if not _is_cancelled(node) and not self._evict_from(node, drain):
            return
        cluster.reports.unstuck(node.key, "drain")
        drain.nodes.popleft()
        drain.pods = None
        if not _is_cancelled(node):
            cluster.reports.event(node.key, "Drained", f"{node.key} drained", source="kubectl")
            if drain.on_drained is not None:
                drain.on_drained(node)
        if drain.nodes:
            # Each node's turn is an event, so a run without `until` sees a long drain out.
            cluster.clock.last_one_off_ms = cluster.clock.now_ms
            self._wake(drain, cluster.clock.now_ms)
        else:
            self._under_way.remove(drain)

    def _evict_from(self, node: LiveNode, drain: _Drain) -> bool:
        """Evict what the budgets allow, and say whether the node is empty."""
        cluster = self._cluster
        if drain.pods is None:
            drain.pods = [pod for pod in node.pods.values() if is_drainable(pod)]
            drain.began_ms = cluster.clock.now_ms
        blocked: list[tuple[LivePod, str]] = []
        for pod in drain.pods:
            if pod.node is node and not pod.terminating:
                if refusal := cluster.component(Budgets).refusal(pod):
                    blocked.append((pod, refusal))
                else:
                    cluster.pods.delete(pod, Cause.DRAINED, drain.grace_ms)
        drain.pods = [pod for pod in drain.pods if pod.node is node]
        if blocked:
            self._report_blocked(node, drain, *blocked[0], others=len(blocked) - 1)
        elif drain.pods and node.failed:
            message = "The drain waits for pods that cannot stop while the node is down"
            cluster.reports.stuck(node.key, "drain", "DrainBlocked", message)
        else:
            cluster.reports.unstuck(node.key, "drain")
        return not drain.pods

    def _report_blocked(
        self, node: LiveNode, drain: _Drain, pod: LivePod, refusal: str, others: int
    ) -> None:
        pods = f"pod {pod.key}" + (f" and {others} more" if others else "")
        message = f"The drain cannot evict {pods}: {refusal.rstrip('.')}."
        if waiting := len(drain.nodes) - 1:
            message += f" {waiting} more {'nodes wait' if waiting > 1 else 'node waits'} behind it."
        self._cluster.reports.stuck(node.key, "drain", "DrainBlocked", message)


def _is_cancelled(node: LiveNode) -> bool:
    return node.phase is NodePhase.TERMINATED or not node.spec.unschedulable
