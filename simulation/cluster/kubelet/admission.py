"""The kubelet's admission of a pod, however it was bound, with the real checks and messages."""

from simulation.cluster.core import LiveNode, LivePod
from simulation.model.quantities import (
    CPU,
    EPHEMERAL_STORAGE,
    GPU,
    GPU_MILLI_PER_DEVICE,
    MEMORY,
    PODS,
    Amounts,
)
from simulation.model.taints import NO_EXECUTE, is_tolerated

# The reason and the message of the pod's status.
NodeRejection = tuple[str, str]

_FIRST_CHECKED = (CPU, MEMORY, EPHEMERAL_STORAGE)
_CRITICAL_PRIORITY = 2_000_000_000


def is_critical(pod: LivePod) -> bool:
    return pod.shape.priority >= _CRITICAL_PRIORITY or pod.blueprint.spec.mirror


def rejected(reason: str, message: str) -> NodeRejection:
    return reason, f"Pod was rejected: {message}"


def shortage(pod: LivePod, node: LiveNode, *, has_room: bool) -> NodeRejection | None:
    """The first resource of which the node has too little left."""
    shape = pod.shape
    if not has_room:
        return _first_shortage(shape.requests, node)
    return _shared_gpu_shortage(pod, node) if shape.gpu_milli or GPU in shape.requests else None


def mismatch(pod: LivePod, node: LiveNode) -> NodeRejection | None:
    """What, other than its size, keeps the pod from this node."""
    shape, spec = pod.shape, node.spec
    chooses = shape.node_selector.requirements or shape.required_nodes is not None
    if chooses and not shape.selects_node(spec.name, spec.labels):
        return _predicate("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
    if shape.host_ports and any(
        wanted.conflicts_with(held)
        for other in node.pods.values()
        for held in other.shape.host_ports
        for wanted in shape.host_ports
    ):
        return _predicate("NodePorts", "node(s) didn't have free ports for the requested pod ports")
    for taint in spec.taints if node.has_no_execute_taint else ():
        if taint.effect != NO_EXECUTE or pod.blueprint.spec.mirror:
            continue
        if not is_tolerated(taint, shape.tolerations):
            return _predicate("TaintToleration", "node(s) had taints that the pod didn't tolerate")
    return None


def _first_shortage(requests: Amounts, node: LiveNode) -> NodeRejection:
    allocatable, requested = node.spec.allocatable, node.requested()
    if len(node.pods) >= allocatable.get(PODS, 0):
        return _out_of(PODS, 1, len(node.pods), allocatable.get(PODS, 0))
    return next(
        _out_of(name, requests[name], requested[name], allocatable.get(name, 0))
        for name in (*_FIRST_CHECKED, *sorted(requests))
        if name in requests and requested[name] + requests[name] > allocatable.get(name, 0)
    )


def _shared_gpu_shortage(pod: LivePod, node: LiveNode) -> NodeRejection | None:
    """A share must fit on one device, and a whole GPU must be one that nobody shares."""
    shares: dict[int, int] = {}
    whole_gpus = 0
    for other in node.pods.values():
        whole_gpus += other.shape.requests.get(GPU, 0)
        if other.shape.gpu_milli:
            shares[other.gpu_devices] = shares.get(other.gpu_devices, 0) + other.shape.gpu_milli
    devices, share = node.spec.allocatable.get(GPU, 0), pod.shape.gpu_milli
    in_use = whole_gpus + len(shares)
    if share and any(taken + share <= GPU_MILLI_PER_DEVICE for taken in shares.values()):
        return None
    wanted = pod.shape.requests.get(GPU, 1)
    return _out_of(GPU, wanted, in_use, devices) if in_use + wanted > devices else None


def _out_of(resource: str, wanted: int, used: int, capacity: int) -> NodeRejection:
    return rejected(
        f"OutOf{resource}",
        f"Node didn't have enough resource: {resource}, "
        f"requested: {wanted}, used: {used}, capacity: {capacity}",
    )


def _predicate(name: str, description: str) -> NodeRejection:
    return rejected(name, f"Predicate {name} failed: {description}")
