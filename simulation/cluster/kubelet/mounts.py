"""Holds a pod back until its node can mount its claims.

Any pod may have to wait for a disk to leave another node. Its claims are unbound or out of reach
only after a `nodeName`, a Binding or a scheduler that knows nothing of volumes.
"""

from collections import defaultdict
from collections.abc import Callable

from simulation.cluster.core import Cluster, LiveNode, LivePod, Stage
from simulation.cluster.core.claims import CLAIM, claim_keys
from simulation.cluster.core.signal import Signal
from simulation.cluster.kubelet.runner import PodRunner
from simulation.cluster.kubelet.steps import KubeletEvent
from simulation.model.objects import object_key
from simulation.model.storage import PersistentVolume, VolumeClaim


class Mounts:
    def __init__(self, cluster: Cluster, mounted: Callable[[PodRunner], None]) -> None:
        self._cluster = cluster
        self._mounted = mounted
        self._by_claim: defaultdict[str, dict[PodRunner, None]] = defaultdict(dict)
        # The error that each waiting pod last reported.
        self._reported: dict[PodRunner, str | None] = {}
        self.attach_error: Callable[[LivePod, LiveNode], str | None] = lambda pod, node: None
        self.on_wait: Signal[LivePod, LiveNode] = Signal()
        cluster.store.watch(CLAIM, lambda claim: self.check_users_of(claim.meta.key))

    def error(self, pod: LivePod, node: LiveNode) -> str | None:
        """Why the node cannot mount the pod's claims, if it cannot."""
        return self._claim_error(pod, node) or self.attach_error(pod, node)

    def is_waiting(self, pod: LivePod) -> bool:
        return pod.runner in self._reported

    def _claim_error(self, pod: LivePod, node: LiveNode) -> str | None:
        objects = self._cluster.store.objects
        for key in claim_keys(pod):
            claim, name = objects.get(key), key.rpartition("/")[2]
            if not isinstance(claim, VolumeClaim):
                return f'persistentvolumeclaim "{name}" not found'
            if not claim.bound:
                return f"error processing PVC {pod.shape.namespace}/{name}: PVC is not bound"
            volume = objects.get(object_key("PersistentVolume", "", claim.volume_name or ""))
            affinity = volume.node_affinity if isinstance(volume, PersistentVolume) else None
            if affinity is not None and not affinity.matches(node.name, node.spec.labels):
                return f'NodeAffinity check failed for volume "{claim.volume_name}"'
        return None

    def wait(self, runner: PodRunner) -> None:
        self._reported[runner] = None
        for key in claim_keys(runner.pod):
            self._by_claim[key][runner] = None
        self.on_wait.notify(runner.pod, runner.node)
        self._check_soon(runner)

    def forget(self, runner: PodRunner) -> None:
        if runner in self._reported:
            del self._reported[runner]
            for key in claim_keys(runner.pod):
                self._by_claim[key].pop(runner, None)

    def check_users_of(self, claim_key: str) -> None:
        for runner in self._by_claim.get(claim_key, ()):
            self._check_soon(runner)

    def _check_soon(self, runner: PodRunner) -> None:
        """Check after this instant's claims are bound, so that a passing error is not reported."""
        clock = self._cluster.clock
        clock.call_at(clock.now_ms, Stage.WORKLOADS, self._check, runner)

    def _check(self, runner: PodRunner) -> None:
        if runner not in self._reported or runner.pod.terminating:
            return
        error = self.error(runner.pod, runner.node)
        if error is None:
            self.forget(runner)
            self._mounted(runner)
        elif error != self._reported[runner]:
            self._reported[runner] = error
            runner.catch_up()
            if self._claim_error(runner.pod, runner.node):
                message = f"Unable to attach or mount volumes: {error}"
                runner.report(KubeletEvent("FailedMount", message, True))
            else:
                source = "attachdetach-controller"
                self._cluster.pods.event(
                    runner.pod, "FailedAttachVolume", error, source=source, warning=True
                )
