"""`kubectl drain`: cordon the nodes, then empty them one after another."""

from collections import deque
from collections.abc import Callable, Sequence

from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.policy.finalizers import Finalizers
from simulation.cluster.core import Alarm, Cluster, LiveNode, LivePod, NodePhase, PodChange, Stage
from simulation.cluster.core.operations import Blocker, Operation
from simulation.journal import Cause

# kubectl retries an eviction this often. We retry at those times, if a budget has changed.
_RETRY_MS = 5000


def is_drainable(pod: LivePod) -> bool:
    owner = pod.shape.owner
    return not pod.blueprint.spec.mirror and (owner is None or owner.kind != "DaemonSet")


class Drain:
    """Starts when it is made. Uncordoning a node cancels the drain of that node."""

    def __init__(
        self,
        cluster: Cluster,
        target: str,
        nodes: Sequence[LiveNode],
        *,
        one_off: bool,
        grace_ms: int | None = None,
        on_drained: Callable[[LiveNode], None] | None = None,
    ) -> None:
        self._cluster = cluster
        self._budgets = cluster.component(Budgets)
        self._finalizers = cluster.component(Finalizers)
        self._grace_ms = grace_ms
        self._on_drained = on_drained
        self._nodes = deque(nodes)  # The first is being emptied.
        self._pods: list[LivePod] | None = None  # Those still there, of the ones that it had.
        self._node_began_ms = 0
        self._any_uncordoned = False
        self._next_try = Alarm(cluster.clock, Stage.EVENTS, self._advance)
        self.operation = Operation(cluster.operations, "drain", target, one_off=one_off)
        for node in nodes:
            cluster.nodes.cordon(node, True)
        cluster.nodes.on_change.subscribe(self._node_changed)
        self._budgets.on_change.subscribe(self._budget_changed)
        self._next_try.set(cluster.clock.now_ms)

    def _pod_changed(self, pod: LivePod, node: LiveNode, change: int) -> None:
        if change == PodChange.REMOVED or pod.id in self._finalizers.held:
            self._next_try.set_no_later_than(self._cluster.clock.now_ms)

    def _node_changed(self, node: LiveNode) -> None:
        if self._nodes and self._nodes[0] is node:
            self._next_try.set_no_later_than(self._cluster.clock.now_ms)
        elif _is_cancelled(node) and node in self._nodes:
            self._any_uncordoned |= not node.spec.unschedulable
            self._nodes.remove(node)

    def _budget_changed(self) -> None:
        now_ms = self._cluster.clock.now_ms
        self._next_try.set_no_later_than(now_ms + (self._node_began_ms - now_ms) % _RETRY_MS)

    def _advance(self) -> None:
        cluster = self._cluster
        if self._nodes:
            if not _is_cancelled(self._nodes[0]) and not self._evict_from(self._nodes[0]):
                return
            self._end_node(self._nodes.popleft())
        if self._nodes:
            if self.operation.one_off:
                cluster.clock.last_one_off_ms = cluster.clock.now_ms  # Each node is an event.
            self._next_try.set_no_later_than(cluster.clock.now_ms)
            return
        self._next_try.set(None)
        cluster.nodes.on_change.unsubscribe(self._node_changed)
        self._budgets.on_change.unsubscribe(self._budget_changed)
        self.operation.end(finished=not self._any_uncordoned)

    def _end_node(self, node: LiveNode) -> None:
        self._pods = None
        self._any_uncordoned |= not node.spec.unschedulable
        node.on_pod_change.unsubscribe(self._pod_changed)
        self._report(node, [])
        if not _is_cancelled(node):
            reports = self._cluster.reports
            reports.event(node.key, "Drained", f"{node.key} drained", source="kubectl")
            if self._on_drained is not None:
                self._on_drained(node)

    def _evict_from(self, node: LiveNode) -> bool:
        """Evict what the budgets allow, and say whether the node is empty."""
        pods_before = self._pods
        if self._pods is None:
            on_node = node.pods | self._finalizers.held_on(node)
            self._pods = [pod for pod in on_node.values() if is_drainable(pod)]
            self._node_began_ms = self._cluster.clock.now_ms
            node.on_pod_change.subscribe(self._pod_changed)
        refused: list[tuple[LivePod, str]] = []
        for pod in self._pods:
            if pod.node is node and not pod.terminating:
                if refusal := self._budgets.refusal(pod):
                    refused.append((pod, refusal))
                else:
                    self._cluster.pods.delete(pod, Cause.DRAINED, self._grace_ms)
        held = self._finalizers.held
        self._pods = [pod for pod in self._pods if pod.node is node or pod.id in held]
        if self._pods != pods_before:
            self.operation.progressed()
        self._report(node, refused)
        return not self._pods

    def _report(self, node: LiveNode, refused: list[tuple[LivePod, str]]) -> None:
        reports = self._cluster.reports
        blockers = [
            Blocker("PodDisruptionBudget", budget.key, pod.key, _cannot_evict(pod, refusal))
            for pod, refusal in refused
            for budget in self._budgets.covering(pod)
        ]
        if refused:
            message = _cannot_evict(*refused[0], others=len(refused) - 1)
            if waiting := len(self._nodes) - 1:
                nodes_wait = "nodes wait" if waiting > 1 else "node waits"
                message += f" {waiting} more {nodes_wait} behind it."
            reports.stuck(node.key, "drain", "DrainBlocked", message)
        elif held := [pod for pod in self._pods or () if pod.id in self._finalizers.held]:
            why = self._finalizers.why_held
            blockers = [Blocker("Finalizer", node.key, pod.key, why(pod)) for pod in held]
            reports.stuck(node.key, "drain", "DrainBlocked", why(held[0]))
        elif self._pods and node.failed:
            message = "The drain waits for pods that cannot stop while the node is down"
            blockers = [Blocker("NodeDown", node.key, self._pods[0].key, f"{message}.")]
            reports.stuck(node.key, "drain", "DrainBlocked", message)
        else:
            reports.unstuck(node.key, "drain")
        self.operation.block(blockers)


def _cannot_evict(pod: LivePod, refusal: str, others: int = 0) -> str:
    pods = f"pod {pod.key}" + (f" and {others} more" if others else "")
    return f"The drain cannot evict {pods}: {refusal.rstrip('.')}."


def _is_cancelled(node: LiveNode) -> bool:
    return node.phase is NodePhase.TERMINATED or not node.spec.unschedulable
