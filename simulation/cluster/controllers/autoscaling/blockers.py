"""What keeps the autoscaler from emptying a node, whether or not its pods would fit elsewhere."""

import re
from collections import Counter

from simulation.cluster.controllers.autoscaling.configuration import Configuration
from simulation.cluster.controllers.nodes.drain import is_drainable
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.workloads.streams import StreamController
from simulation.cluster.core import Cluster, LiveNode, LivePod

_PREFIX = "cluster-autoscaler.kubernetes.io"
_SAFE_TO_EVICT = f"{_PREFIX}/safe-to-evict"
_SAFE_VOLUMES = f"{_PREFIX}/safe-to-evict-local-volumes"
_SCALE_DOWN_DISABLED = f"{_PREFIX}/scale-down-disabled"

_REPLICATING_KINDS = ("Job", "ReplicaSet", "ReplicationController", "StatefulSet")
# The loader gives an operator's pods a ReplicaSet, and this label, which ends with their real
# owner's kind and a number.
_REAL_OWNER_LABEL = "kubesim/owner"
_REPLICATING_OWNER = re.compile(rf"-(?:{'|'.join(_REPLICATING_KINDS).lower()})-\d+$")


def pods_to_move(node: LiveNode, configuration: Configuration) -> list[LivePod]:
    return [
        pod
        for pod in node.pods.values()
        if is_drainable(pod) and pod.active and not configuration.is_expendable(pod)
    ]


class Blockers:
    """For one scan. What a node that may go would take of a budget is not there for the next."""

    def __init__(self, cluster: Cluster, configuration: Configuration) -> None:
        self._now_ms = cluster.clock.now_ms
        self._budgets = cluster.component(Budgets)
        self._configuration = configuration
        self._settings = configuration.settings
        self._taken: Counter[str] = Counter()
        # For a node that only a young system pod keeps: when that pod is old enough.
        self.ends_ms: dict[LiveNode, int] = {}

    def why_unremovable(self, node: LiveNode) -> str | None:
        if node.spec.meta.annotations.get(_SCALE_DOWN_DISABLED) == "true":
            return f"it has the annotation {_SCALE_DOWN_DISABLED}"
        if node.spec.ready != "True" and not self._settings.scale_down_unready_enabled:
            return "the autoscaler may not remove nodes that are not ready"
        pods = pods_to_move(node, self._configuration)
        return next(filter(None, (self._why_it_must_stay(pod, node) for pod in pods)), None)

    def take(self, node: LiveNode) -> None:
        for pod in pods_to_move(node, self._configuration):
            self._taken.update(budget.key for budget in self._budgets.covering(pod))

    def _why_it_must_stay(self, pod: LivePod, node: LiveNode) -> str | None:
        """In the order of upstream's rules, of which the first that has an opinion decides."""
        settings, budgets = self._settings, self._budgets.covering(pod)
        annotations = pod.blueprint.manifest["metadata"].get("annotations") or {}
        if annotations.get(_SAFE_TO_EVICT) == "true":
            return None
        resubmitted = isinstance(pod.owner, StreamController) and pod.owner.obj.resubmit
        if pod.shape.owner is None and not resubmitted:
            return f"pod {pod.key} has no controller to replace it"
        if settings.skip_nodes_with_custom_controller_pods and _has_custom_controller(pod):
            return f"pod {pod.key} has a custom controller, and lacks {_SAFE_TO_EVICT}: true"
        is_system = pod.shape.namespace == "kube-system"
        if settings.skip_nodes_with_system_pods and is_system and not budgets:
            return self._why_system_pod_stays(pod, node)
        if annotations.get(_SAFE_TO_EVICT) == "false":
            return f"pod {pod.key} has {_SAFE_TO_EVICT}: false"
        if settings.skip_nodes_with_local_storage and (volume := _local_volume(pod)):
            return f"pod {pod.key} has local storage ({volume})"
        # A budget that allows one disruption is enough: the drain waits for it to allow the next.
        for budget in budgets:
            if budget.status().allowed - self._taken[budget.key] < 1:
                name = budget.obj.meta.name
                return f"PodDisruptionBudget {name} does not allow pod {pod.key} to be evicted"
        return None

    def _why_system_pod_stays(self, pod: LivePod, node: LiveNode) -> str | None:
        if (timeout_ms := self._settings.system_pod_timeout_ms) is not None:
            old_ms = self._configuration.created_ms(pod) + timeout_ms + 1
            if old_ms <= self._now_ms:
                return None
            self.ends_ms[node] = old_ms
        return f"pod {pod.key} is in kube-system and has no PodDisruptionBudget"


def _has_custom_controller(pod: LivePod) -> bool:
    if real_owner := pod.shape.labels.get(_REAL_OWNER_LABEL):
        return not _REPLICATING_OWNER.search(real_owner)
    owner = pod.shape.owner
    return owner is not None and owner.kind.partition(".")[0] not in _REPLICATING_KINDS


def _local_volume(pod: LivePod) -> str | None:
    manifest = pod.blueprint.manifest
    expendable = (manifest["metadata"].get("annotations") or {}).get(_SAFE_VOLUMES, "").split(",")
    for volume in manifest["spec"].get("volumes") or ():
        on_disk = "emptyDir" in volume and (volume["emptyDir"] or {}).get("medium") != "Memory"
        if (on_disk or "hostPath" in volume) and volume.get("name") not in expendable:
            return str(volume.get("name"))
    return None
