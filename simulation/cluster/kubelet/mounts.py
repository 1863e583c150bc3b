"""Holds a pod back until its node can mount its claims.

The default scheduler binds no pod before that. A `nodeName`, a Binding and the schedulers that
know nothing of volumes do.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from simulation.cluster.clock import Phase
from simulation.cluster.controllers.volumes import CLAIM, claim_keys
from simulation.cluster.kubelet.steps import Notice
from simulation.cluster.kubelet.worker import PodWorker
from simulation.cluster.live import LiveNode, LivePod
from simulation.model.objects import ApiObject, object_key
from simulation.model.storage import PersistentVolume, VolumeClaim

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster


class Mounts:
    def __init__(self, cluster: Cluster, mounted: Callable[[PodWorker], None]) -> None:
        self._cluster = cluster
        self._mounted = mounted
        self._by_claim: defaultdict[str, dict[PodWorker, None]] = defaultdict(dict)
        # The fault that each waiting pod last reported.
        self._reported: dict[PodWorker, str | None] = {}
        cluster.store.watch(CLAIM, self._claim_changed)

    def fault(self, pod: LivePod, node: LiveNode) -> str | None:
        """Why the node cannot mount the pod's claims, if it cannot."""
        objects = self._cluster.store.objects
        for key in claim_keys(pod):
            claim, name = objects.get(key), key.rpartition("/")[2]
            if not isinstance(claim, VolumeClaim):
                return f'persistentvolumeclaim "{name}" not found'
            if not claim.bound:
                return f"error processing PVC {pod.shape.namespace}/{name}: PVC is not bound"
            volume = objects.get(object_key("PersistentVolume", "", claim.volume_name or ""))
            reach = volume.node_affinity if isinstance(volume, PersistentVolume) else None
            if reach is not None and not reach.matches(node.name, node.spec.labels):
                return f'NodeAffinity check failed for volume "{claim.volume_name}"'
        return None

    def wait(self, worker: PodWorker) -> None:
        self._reported[worker] = None
        for key in claim_keys(worker.pod):
            self._by_claim[key][worker] = None
        if not self._cluster.volumes.has_classes:
            self._cluster.volumes.select_node(worker.pod, worker.node)
        self._check_soon(worker)

    def forget(self, worker: PodWorker) -> None:
        if worker in self._reported:
            del self._reported[worker]
            for key in claim_keys(worker.pod):
                self._by_claim[key].pop(worker, None)

    def _claim_changed(self, claim: ApiObject) -> None:
        for worker in self._by_claim.get(claim.meta.key, ()):
            self._check_soon(worker)

    def _check_soon(self, worker: PodWorker) -> None:
        """After the claims of this instant have settled, so that a passing fault is not told."""
        clock = self._cluster.clock
        clock.call_at(clock.now_ms, Phase.WORKLOADS, self._check, worker)

    def _check(self, worker: PodWorker) -> None:
        if worker not in self._reported or worker.pod.terminating:
            return
        fault = self.fault(worker.pod, worker.node)
        if fault is None:
            self.forget(worker)
            self._mounted(worker)
        elif fault != self._reported[worker]:
            self._reported[worker] = fault
            worker.interrupt()
            message = f"Unable to attach or mount volumes: {fault}"
            worker.report(Notice("FailedMount", message, True))
