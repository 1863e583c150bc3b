"""Finds pods that are sure to stay pending, so that a user is told before launching."""

from collections import Counter
from collections.abc import Iterator

from typing_extensions import TypedDict

from simulation.cluster.admission import Admission, Refused
from simulation.model.nodes import Node, NodePool
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.quantities import GPU, format_amount
from simulation.model.scenario import Scenario
from simulation.model.shapes import PodShape
from simulation.model.taints import PREFER_NO_SCHEDULE, is_tolerated
from simulation.model.workloads import DaemonSet, Workload

_MOST_REPORTED = 50
# Each of a pool's nodes is tried only for a pod that may ask for one of them by name.
_MOST_NAMED_NODES = 5000


class Unfit(TypedDict):
    object: str
    message: str


def unfit_pods(scenario: Scenario) -> list[Unfit]:
    """Pods that no node could hold even if it were empty. Scenario events are not considered."""
    nodes_and_pools = [obj for obj in scenario.objects if isinstance(obj, Node | NodePool)]
    admission = Admission()
    for obj in scenario.objects:
        admission.put(obj)
    unfit: list[Unfit] = []
    for template, key in _templates(scenario).items() if nodes_and_pools else ():
        try:
            shape = admission.admit(template).spec.shape
        except Refused as refusal:
            unfit.append({"object": key, "message": f"It would be refused: {refusal}"})
        else:
            if obstacles := _obstacles(shape, nodes_and_pools):
                unfit.append({"object": key, "message": f"It fits no node: {obstacles}"})
        if len(unfit) == _MOST_REPORTED:
            break
    return unfit


def _templates(scenario: Scenario) -> dict[PodTemplate, str]:
    templates: dict[PodTemplate, str] = {}
    for obj in scenario.objects:
        match obj:
            case DaemonSet():
                pass  # It makes no pod for a node that it does not select.
            case Workload() | PodObject(node_name=None, phase=None | "Pending"):
                templates.setdefault(obj.template, obj.meta.key)
    return templates


def _obstacles(shape: PodShape, nodes_and_pools: list[Node | NodePool]) -> str:
    """What stops the pod on each pool or node, in words. Empty if one of them could hold it."""
    counts: Counter[str] = Counter()
    first_place: dict[str, str] = {}
    for node_or_pool in nodes_and_pools:
        obstacle = _obstacle(shape, node_or_pool)
        if obstacle is None:
            return ""
        counts[obstacle] += 1
        first_place.setdefault(obstacle, node_or_pool.meta.name)
    return "; ".join(
        f"{first_place[obstacle]}{f' and {count - 1} more' * (count > 1)}: {obstacle}"
        for obstacle, count in counts.most_common(3)
    )


def _obstacle(shape: PodShape, node_or_pool: Node | NodePool) -> str | None:
    dumped = node_or_pool.nodes if isinstance(node_or_pool, NodePool) else ()
    if any(_obstacle(shape, node) is None for node in dumped):
        return None  # It may be larger than the rest of its pool, or lack a taint.
    wanted = {GPU: 1, **shape.requests} if shape.gpu_milli else shape.requests
    found = []
    for resource, amount in wanted.items():
        if amount > (capacity := node_or_pool.allocatable.get(resource, 0)):
            asked, offered = format_amount(resource, amount), format_amount(resource, capacity)
            found.append(f"it asks for {asked} {resource}, of {offered}")
    for taint in node_or_pool.taints:
        if taint.effect != PREFER_NO_SCHEDULE and not is_tolerated(taint, shape.tolerations):
            found.append(f"it does not tolerate {taint}")
    if not any(shape.selects_node(node.name, node.labels) for node in _nodes(shape, node_or_pool)):
        found.append("its node selector or affinity does not match")
    return ", and ".join(found) or None


def _nodes(shape: PodShape, node_or_pool: Node | NodePool) -> Iterator[Node]:
    if isinstance(node_or_pool, Node):
        yield node_or_pool
        return
    yield from (node for node, _ in node_or_pool.samples(node_or_pool.count))
    if f"{node_or_pool.meta.name}-" in f"{shape.node_selector} {shape.required_nodes}":
        yield from map(node_or_pool.node, range(min(node_or_pool.count, _MOST_NAMED_NODES)))
