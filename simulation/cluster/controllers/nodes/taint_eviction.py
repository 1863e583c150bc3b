"""Evicts pods from a node with a NoExecute taint, when their toleration of it ends."""

from simulation.cluster.core import Cluster, LiveNode, LivePod, PodChange, Stage, Timer
from simulation.journal import Cause
from simulation.model.taints import NO_EXECUTE
from simulation.model.times import MAX_MS, SECOND_MS


class TaintEviction:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        # By pod: since when it has been counting down, and the timer of its eviction.
        self._countdowns: dict[LivePod, tuple[int, Timer]] = {}
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.busy_checks.append(self._is_busy)

    def _is_busy(self) -> bool:
        return not all(pod.finished for pod in self._countdowns)

    def _pod_changed(self, pod: LivePod, node: LiveNode, change: int) -> None:
        if change != PodChange.TERMINATING:
            self._consider(pod, node)

    def _consider(self, pod: LivePod, node: LiveNode) -> None:
        """Start, move or cancel the pod's eviction. Its countdown keeps its start time."""
        clock = self._cluster.clock
        since_ms, timer = self._countdowns.pop(pod, (clock.now_ms, None))
        clock.cancel(timer)
        if not node.has(pod) or pod.terminating or pod.blueprint.spec.mirror:
            return
        tolerated_ms = _tolerated_for_ms(pod, node)
        if tolerated_ms is not None:
            at_ms = max(since_ms + tolerated_ms, clock.now_ms)
            timer = clock.call_at(at_ms, Stage.CONTROLLERS, self._evict, pod)
            self._countdowns[pod] = since_ms, timer
            if pod.finished:
                clock.put_in_background(timer)

    def _node_changed(self, node: LiveNode) -> None:
        if node.has_no_execute_taint:
            node.on_pod_change.subscribe(self._pod_changed)
        if node.has_no_execute_taint or self._countdowns:
            for pod in node.all_pods():
                self._consider(pod, node)

    def _evict(self, pod: LivePod) -> None:
        del self._countdowns[pod]
        if not (pod.terminating or pod.gone):
            pods, message = self._cluster.pods, f"Marking for deletion Pod {pod.key}"
            source = "taint-eviction-controller"
            pods.event(pod, "TaintManagerEviction", message, source=source)
            pods.delete(pod, Cause.TAINT_EVICTED)


def _tolerated_for_ms(pod: LivePod, node: LiveNode) -> int | None:
    """`None` is for ever. Only the first toleration that matches a taint counts for it."""
    limits = []
    for taint in node.spec.taints:
        if taint.effect == NO_EXECUTE:
            match = next((each for each in pod.shape.tolerations if each.tolerates(taint)), None)
            if match is None:
                return 0
            if match.seconds is not None:
                limits.append(min(max(match.seconds, 0) * SECOND_MS, MAX_MS))
    return min(limits, default=None)
