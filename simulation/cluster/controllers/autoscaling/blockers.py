"""What keeps the autoscaler from emptying a node, whether or not its pods would fit elsewhere."""

from simulation.cluster.controllers.autoscaling.scale_up import EXPENDABLE_PRIORITY_CUTOFF
from simulation.cluster.controllers.nodes.drain import is_drainable
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.workloads.streams import StreamController
from simulation.cluster.core import Cluster, LiveNode, LivePod

_PREFIX = "cluster-autoscaler.kubernetes.io"
_SAFE_TO_EVICT = f"{_PREFIX}/safe-to-evict"
_SAFE_VOLUMES = f"{_PREFIX}/safe-to-evict-local-volumes"
_SCALE_DOWN_DISABLED = f"{_PREFIX}/scale-down-disabled"


def pods_to_move(node: LiveNode) -> list[LivePod]:
    return [
        pod
        for pod in node.pods.values()
        if is_drainable(pod) and pod.active and pod.shape.priority >= EXPENDABLE_PRIORITY_CUTOFF
    ]


def why_unremovable(cluster: Cluster, node: LiveNode) -> str | None:
    if node.spec.meta.annotations.get(_SCALE_DOWN_DISABLED) == "true":
        return f"it has the annotation {_SCALE_DOWN_DISABLED}"
    evicted: dict[str, int] = {}
    for pod in pods_to_move(node):
        budgets = cluster.component(Budgets).covering(pod)
        if why := _why_it_must_stay(pod, has_budget=bool(budgets)):
            return f"pod {pod.key} {why}"
        for budget in budgets:
            evicted[budget.key] = evicted.get(budget.key, 0) + 1
            if evicted[budget.key] > budget.status().allowed:
                name = budget.obj.meta.name
                return f"PodDisruptionBudget {name} does not allow pod {pod.key} to be evicted"
    return None


def _why_it_must_stay(pod: LivePod, *, has_budget: bool) -> str | None:
    manifest = pod.blueprint.manifest
    annotations = manifest["metadata"].get("annotations") or {}
    if annotations.get(_SAFE_TO_EVICT) == "true":
        return None
    if annotations.get(_SAFE_TO_EVICT) == "false":
        return f"has {_SAFE_TO_EVICT}: false"
    resubmitted = isinstance(pod.owner, StreamController) and pod.owner.obj.resubmit
    if pod.shape.owner is None and not resubmitted:
        return "has no controller to replace it"
    if pod.shape.namespace == "kube-system" and not has_budget:
        return "is in kube-system and has no PodDisruptionBudget"
    expendable = annotations.get(_SAFE_VOLUMES, "").split(",")
    for volume in manifest["spec"].get("volumes") or ():
        on_disk = "emptyDir" in volume and (volume["emptyDir"] or {}).get("medium") != "Memory"
        if (on_disk or "hostPath" in volume) and volume.get("name") not in expendable:
            return f"has local storage ({volume.get('name')})"
    return None
