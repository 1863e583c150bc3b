"""What a DaemonSet adds to its pods, and which nodes they belong on."""

from enum import Enum, auto

from simulation.cluster.core import LivePod
from simulation.model.nodes import Node
from simulation.model.objects import Json, merge_patch
from simulation.model.pods import PodSpec
from simulation.model.taints import (
    MEMORY_PRESSURE_TAINT,
    NO_EXECUTE,
    NO_SCHEDULE,
    NOT_READY_TAINT,
    PREFER_NO_SCHEDULE,
    UNREACHABLE_TAINT,
    UNSCHEDULABLE_TAINT,
    is_tolerated,
)

_ALWAYS_TOLERATED = (
    (NOT_READY_TAINT, NO_EXECUTE),
    (UNREACHABLE_TAINT, NO_EXECUTE),
    ("node.kubernetes.io/disk-pressure", NO_SCHEDULE),
    (MEMORY_PRESSURE_TAINT, NO_SCHEDULE),
    ("node.kubernetes.io/pid-pressure", NO_SCHEDULE),
    (UNSCHEDULABLE_TAINT, NO_SCHEDULE),
)
_ON_HOST_NETWORK = ("node.kubernetes.io/network-unavailable", NO_SCHEDULE)


class Eligibility(Enum):
    SHOULD_RUN = auto()
    MAY_STAY = auto()  # A pod that is there may stay, but none is made.
    MUST_LEAVE = auto()


def eligibility(spec: PodSpec, node: Node) -> Eligibility:
    shape = spec.shape
    if spec.node_name not in (None, node.name) or not shape.selects_node(node.name, node.labels):
        return Eligibility.MUST_LEAVE
    effects = [
        taint.effect
        for taint in node.taints
        if taint.effect != PREFER_NO_SCHEDULE and not is_tolerated(taint, shape.tolerations)
    ]
    if not effects:
        return Eligibility.SHOULD_RUN
    return Eligibility.MUST_LEAVE if NO_EXECUTE in effects else Eligibility.MAY_STAY


def with_tolerations(template: Json) -> Json:
    spec = template["spec"]
    added = [*_ALWAYS_TOLERATED, *[_ON_HOST_NETWORK] * bool(spec.get("hostNetwork"))]
    kept = [
        each
        for each in spec.get("tolerations") or ()
        if each.get("operator") != "Exists" or (each.get("key"), each.get("effect")) not in added
    ]
    kept += [{"key": key, "operator": "Exists", "effect": effect} for key, effect in added]
    return merge_patch(template, {"spec": {"tolerations": kept}})


def pinned_to(node_name: str) -> Json:
    """The patch that leaves the scheduler one node to choose from."""
    field = {"key": "metadata.name", "operator": "In", "values": [node_name]}
    terms = {"nodeSelectorTerms": [{"matchFields": [field]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": terms}
    return {"spec": {"affinity": {"nodeAffinity": required}}}


def target_of(pod: LivePod) -> str | None:
    """The node that a pod is on, or is pinned to."""
    if pod.node_name is not None or pod.shape.required_nodes is None:
        return pod.node_name
    for term in pod.shape.required_nodes.terms:
        for field in term.fields.requirements:
            if len(field.values) == 1:
                return field.values[0]
    return None
