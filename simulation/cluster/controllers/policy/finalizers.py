"""Keeps deleted pods from going, if they have a finalizer that a dump shows to be stuck."""

from simulation.cluster.core import Cluster, LivePod, PodChange
from simulation.journal import Cause
from simulation.model.observed import KUBERNETES_FINALIZERS


class Finalizers:
    """`held` are the pods that would have gone by now. Any other finalizer is removed in time."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._dumped_terminating: set[int] = set()
        self.held: dict[int, LivePod] = {}

    def enable(self) -> None:
        self._cluster.pods.keeps = self._keeps

    def hold(self, pod: LivePod) -> None:
        """The dump shows this pod as deleted, and held back by its node or else its finalizers."""
        self._cluster.pods.delete(pod, Cause.DELETED, max(pod.blueprint.spec.grace_ms, 1))
        self._cluster.pods.set_ready(pod, False)
        if pod.node is not None and pod.node.spec.ready == "True":
            self.enable()
            self._dumped_terminating.add(pod.id)
            self._keeps(pod, Cause.DELETED)

    def holding(self, pod: LivePod) -> list[str]:
        names: list[str] = pod.blueprint.manifest["metadata"].get("finalizers") or []
        if not names or pod.id in self._dumped_terminating:
            return [name for name in names if name not in KUBERNETES_FINALIZERS]
        observed = self._cluster.admission.observations.of(pod.blueprint.template)
        return [name for name in names if observed and name in observed.stuck_finalizers]

    def why_held(self, pod: LivePod) -> str:
        names = " and ".join(self.holding(pod))
        return f"Pod {pod.key} cannot finish terminating: nothing removes its finalizer {names}."

    def edited(self, pod: LivePod) -> None:
        if pod.id in self.held:
            self._cluster.pods.remove(pod)

    def _keeps(self, pod: LivePod, cause: Cause) -> bool:
        pods, node = self._cluster.pods, self._cluster.nodes.by_name.get(pod.node_name or "")
        is_bound = pod.node is not None or pod.terminating
        if cause is Cause.NODE_REMOVED or not (is_bound and self.holding(pod)):
            if self.held.pop(pod.id, None) and pod.finished and node is not None:
                node.on_pod_change.notify(pod, node, PodChange.REMOVED)
            return False
        if not pod.terminating:
            pods.delete(pod, cause, 1)
        elif pod.id not in self.held:
            self.held[pod.id] = pod
            pods.set_ready(pod, False)
            if node is not None:
                node.on_pod_change.notify(pod, node, PodChange.TERMINATING)
        return True
