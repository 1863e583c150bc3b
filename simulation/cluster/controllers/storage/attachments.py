"""The attach/detach controller: a ReadWriteOnce disk is on one node at a time.

Attaching and detaching take no time, except that a failed node cannot unmount its disks.
"""

from collections import defaultdict

from simulation.cluster.controllers.storage.provisioning import attaches_to_one_node
from simulation.cluster.core import Cluster, LiveNode, LivePod, PodChange, Stage, Timer
from simulation.cluster.core.claims import CLAIM, claim_keys
from simulation.cluster.core.skipping import skip_always
from simulation.cluster.kubelet import Kubelet
from simulation.model.objects import ApiObject, object_key
from simulation.model.selectors import Selector
from simulation.model.storage import PersistentVolume, VolumeClaim
from simulation.model.taints import OUT_OF_SERVICE_TAINT
from simulation.model.times import MINUTE_MS

# How long the controller waits for a node to unmount a volume, before it detaches it by force.
_UNMOUNT_TIMEOUT_MS = 6 * MINUTE_MS


class Attachments:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._mounts = cluster.component(Kubelet).mounts
        self._mounts.attach_error = self._error
        self._watched_namespaces: set[str] = set()
        # By claim: the pods that use it with their nodes, and the failed node that still has it.
        self._users: defaultdict[str, dict[LivePod, LiveNode]] = defaultdict(dict)
        self._left_mounted: dict[str, tuple[LiveNode, Timer]] = {}
        self._has_run: set[int] = set()
        cluster.store.watch(CLAIM, self._watch_namespace)
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.busy_checks.append(lambda: any(map(self._users.get, self._left_mounted)))

    def _error(self, pod: LivePod, node: LiveNode) -> str | None:
        for key in claim_keys(pod):
            if (volume := self._exclusive_volume(key)) and (why := self._why_taken(key, node)):
                return f'Multi-Attach error for volume "{volume}" Volume is already {why}'
        return None

    def _why_taken(self, key: str, node: LiveNode) -> str | None:
        for other, place in self._users[key].items():
            if place is not node and not self._mounts.is_waiting(other):
                return f"used by pod(s) {other.name}"
        if key in self._left_mounted and self._left_mounted[key][0] is not node:
            return "exclusively attached to one node and can't be attached to another"
        return None

    def _exclusive_volume(self, claim_key: str) -> str | None:
        """The name of the claim's volume, if only one node can have it."""
        objects = self._cluster.store.objects
        claim = objects.get(claim_key)
        name = claim.volume_name if isinstance(claim, VolumeClaim) else None
        volume = objects.get(object_key("PersistentVolume", "", name or ""))
        is_exclusive = isinstance(volume, PersistentVolume) and attaches_to_one_node(volume)
        return name if is_exclusive else None

    def _watch_namespace(self, claim: ApiObject) -> None:
        namespace, informer = claim.meta.namespace, self._cluster.informer
        if namespace not in self._watched_namespaces:
            self._watched_namespaces.add(namespace)
            informer.watch(namespace, Selector(), self._pod_changed, skip_always)
            for pod in informer.pods(namespace, Selector()):
                self._pod_changed(pod, PodChange.BOUND)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        if not pod.shape.claims:
            return
        if pod.running:
            self._has_run.add(pod.id)
        if change == PodChange.BOUND and pod.node is not None:
            for key in claim_keys(pod):
                self._users[key][pod] = pod.node
        elif change in (PodChange.FINISHED, PodChange.REMOVED) and pod.node is None:
            for key in claim_keys(pod):
                if (node := self._users[key].pop(pod, None)) is not None:
                    self._user_left(key, node, was_mounted=pod.id in self._has_run)
            self._has_run.discard(pod.id)

    def _user_left(self, key: str, node: LiveNode, *, was_mounted: bool) -> None:
        if was_mounted and _cannot_unmount(node) and self._exclusive_volume(key):
            clock = self._cluster.clock
            self._detach(key)
            at_ms = clock.now_ms + _UNMOUNT_TIMEOUT_MS
            self._left_mounted[key] = node, clock.call_at(at_ms, Stage.NODES, self._detach, key)
        self._mounts.check_users_of(key)

    def _detach(self, key: str) -> None:
        if key in self._left_mounted:
            self._cluster.clock.cancel(self._left_mounted.pop(key)[1])
            self._mounts.check_users_of(key)

    def _node_changed(self, node: LiveNode) -> None:
        if self._left_mounted and not _cannot_unmount(node):
            for key in [key for key, (held, _) in self._left_mounted.items() if held is node]:
                self._detach(key)


def _cannot_unmount(node: LiveNode) -> bool:
    """Nobody waits for a node that is declared out of service."""
    return node.failed and all(taint.key != OUT_OF_SERVICE_TAINT for taint in node.spec.taints)
