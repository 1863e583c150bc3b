"""`kubectl drain`: cordon the nodes, then empty them one after another."""

from collections import deque
from collections.abc import Callable, Sequence

from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.policy.finalizers import Finalizers
from simulation.cluster.core import Alarm, Cluster, LiveNode, LivePod, NodePhase, PodChange, Stage
from simulation.cluster.core.operations import Blocker, Operation
from simulation.cluster.core.signal import Signal
from simulation.journal import Cause
from simulation.model.objects import object_key

# kubectl retries an eviction this often. We retry at those times, if a budget has changed.
_RETRY_MS = 5000
_NEEDS_FORCE = (
    "kubectl drain refuses a node that has a pod with no controller, unless it is given --force. "
    "The drain went on as with that flag, and such pods are lost"
)
_NEEDS_DELETE_DATA = (
    "kubectl drain refuses a node that has a pod with an emptyDir, unless it is given "
    "--delete-emptydir-data. The drain went on as with that flag, and the data is lost"
)


def is_drainable(pod: LivePod) -> bool:
    owner = pod.shape.owner
    is_daemon = owner is not None and owner.kind == "DaemonSet" and not pod.finished
    return not (is_daemon or pod.blueprint.spec.mirror)


class Drain:
    """Starts when it is made. Uncordoning a node cancels the drain of that node.

    One without `on_drained` is kubectl's own, which gives up a node if an eviction fails for good.
    """

    def __init__(
        self,
        cluster: Cluster,
        target: str,
        nodes: Sequence[LiveNode],
        *,
        one_off: bool,
        grace_ms: int | None = None,
        on_drained: Callable[[LiveNode], None] | None = None,
        part_of: Operation | None = None,
    ) -> None:
        self._cluster = cluster
        self._budgets = cluster.component(Budgets)
        self._finalizers = cluster.component(Finalizers)
        self._by_kubectl = on_drained is None
        self._grace_ms = grace_ms
        self._on_drained = on_drained
        self._nodes = deque(nodes)  # The first is being emptied.
        self._pods: list[LivePod] | None = None  # Those still there, of the ones that it had.
        self._node_began_ms = 0
        self._any_uncordoned = False
        self._given_up_for: list[Blocker] = []
        self._failures: list[tuple[LivePod, str]] = []  # On the node that is being emptied.
        self._next_try = Alarm(cluster.clock, Stage.EVENTS, self._advance)
        self.blockers: list[Blocker] = []
        self.on_blockers: Signal[[]] = Signal()
        details = {"part_of": part_of.number} if part_of else None
        self.operation = Operation(
            cluster.operations, "drain", target, one_off=one_off, details=details
        )
        for node in nodes:
            cluster.nodes.cordon(node, True)
        cluster.nodes.on_change.subscribe(self._node_changed)
        self._budgets.on_change.subscribe(self._budget_changed)
        self._next_try.set(cluster.clock.now_ms)

    def give_up(self, causes: Sequence[Blocker]) -> None:
        """End it now, as failed. Its nodes stay cordoned."""
        for node in self._nodes:
            node.on_pod_change.unsubscribe(self._pod_changed)
            self._cluster.reports.unstuck(node.key, "drain")
        self._nodes.clear()
        self._given_up_for += causes
        self._advance()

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
        if self._given_up_for:
            self.operation.fail(self._given_up_for)
        else:
            self.operation.end(finished=not self._any_uncordoned)

    def _end_node(self, node: LiveNode) -> None:
        self._pods = None
        self._any_uncordoned |= not node.spec.unschedulable
        node.on_pod_change.unsubscribe(self._pod_changed)
        self._report(node, [])
        failures, self._failures = self._failures, []
        if failures and not _is_cancelled(node):
            self._give_up_node(node, failures)
        elif not _is_cancelled(node):
            reports = self._cluster.reports
            reports.event(node.key, "Drained", f"{node.key} drained", source="kubectl")
            if self._on_drained is not None:
                self._on_drained(node)

    def _give_up_node(self, node: LiveNode, failures: list[tuple[LivePod, str]]) -> None:
        """The node stays cordoned and stuck. Once the budgets are mended, it is drained again."""
        cluster = self._cluster
        self._given_up_for += self._blockers(failures)
        message = _cannot_evict(*failures[0], others=len(failures) - 1)
        cluster.reports.stuck(
            node.key, "drain", "DrainBlocked", f"{message} kubectl gave up on this node."
        )

        def forget() -> None:
            look.set(None)
            cluster.reports.unstuck(node.key, "drain")
            cluster.nodes.on_change.unsubscribe(node_changed)
            self._budgets.on_change.unsubscribe(budget_changed)

        def node_changed(other: LiveNode) -> None:
            if other is node and _is_cancelled(node):
                forget()

        def budget_changed() -> None:
            look.set_no_later_than(cluster.clock.now_ms)

        def drain_if_mended() -> None:
            if all(len(self._budgets.covering(pod)) < 2 for pod, _ in failures):
                forget()
                one_off = self.operation.one_off
                Drain(cluster, node.key, [node], one_off=one_off, grace_ms=self._grace_ms)

        look = Alarm(cluster.clock, Stage.EVENTS, drain_if_mended)
        cluster.nodes.on_change.subscribe(node_changed)
        self._budgets.on_change.subscribe(budget_changed)

    def _evict_from(self, node: LiveNode) -> bool:
        """Evict what the budgets allow, and say whether the node is empty."""
        pods_before = self._pods
        if self._pods is None:
            self._pods = list(filter(is_drainable, node.all_pods()))
            self._node_began_ms = self._cluster.clock.now_ms
            node.on_pod_change.subscribe(self._pod_changed)
            for pod in self._pods:
                if self._by_kubectl and not pod.finished:
                    self._warn_of_needed_flags(pod)
        refused: list[tuple[LivePod, str]] = []
        for pod in self._pods:
            if node.has(pod) and not pod.terminating:
                if not (refusal := self._budgets.refusal(pod)):
                    self._cluster.pods.delete(pod, Cause.DRAINED, self._grace_ms)
                elif self._by_kubectl and len(self._budgets.covering(pod)) > 1:
                    # The API answers 500, and kubectl retries only a 429.
                    self._failures.append((pod, refusal))
                else:
                    refused.append((pod, refusal))
        failed = {pod.id for pod, _ in self._failures}
        self._pods = [pod for pod in self._pods if node.has(pod) and pod.id not in failed]
        if self._pods != pods_before:
            self.operation.progressed()
        self._report(node, refused)
        return not self._pods

    def _warn_of_needed_flags(self, pod: LivePod) -> None:
        key = pod.owner.workload if pod.owner else object_key("Pod", pod.shape.namespace, pod.name)
        if pod.shape.owner is None:
            self._cluster.reports.warn(_NEEDS_FORCE, key)
        if any("emptyDir" in each for each in pod.blueprint.manifest["spec"].get("volumes") or ()):
            self._cluster.reports.warn(_NEEDS_DELETE_DATA, key)

    def _blockers(self, refused: list[tuple[LivePod, str]]) -> list[Blocker]:
        return [
            Blocker("PodDisruptionBudget", budget.key, pod.key, _cannot_evict(pod, refusal))
            for pod, refusal in refused
            for budget in self._budgets.covering(pod)
        ]

    def _report(self, node: LiveNode, refused: list[tuple[LivePod, str]]) -> None:
        reports = self._cluster.reports
        blockers = self._blockers(refused)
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
        self.blockers = blockers
        self.operation.block(blockers)
        self.on_blockers.notify()


def _cannot_evict(pod: LivePod, refusal: str, others: int = 0) -> str:
    pods = f"pod {pod.key}" + (f" and {others} more" if others else "")
    return f"The drain cannot evict {pods}: {refusal.rstrip('.')}."


def _is_cancelled(node: LiveNode) -> bool:
    return node.phase is NodePhase.TERMINATED or not node.spec.unschedulable
