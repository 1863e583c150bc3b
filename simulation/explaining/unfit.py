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
    machines = [obj for obj in scenario.objects if isinstance(obj, Node | NodePool)]
    admission = Admission()
    for obj in scenario.objects:
        admission.put(obj)
    unfit: list[Unfit] = []
    for template, key in _templates(scenario).items() if machines else ():
        try:
            shape = admission.admit(template).spec.shape
        except Refused as refusal:
            unfit.append({"object": key, "message": f"It would be refused: {refusal}"})
        else:
            if obstacles := _obstacles(shape, machines):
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


def _obstacles(shape: PodShape, machines: list[Node | NodePool]) -> str:
    """What stops the pod on each pool or node, in words. Empty if one of them could hold it."""
    counts: Counter[str] = Counter()
    first_place: dict[str, str] = {}
    for machine in machines:
        obstacle = _obstacle(shape, machine)
        if obstacle is None:
            return ""
        counts[obstacle] += 1
        first_place.setdefault(obstacle, machine.meta.name)
    return "; ".join(
        f"{first_place[obstacle]}{f' and {count - 1} more' * (count > 1)}: {obstacle}"
        for obstacle, count in counts.most_common(3)
    )


def _obstacle(shape: PodShape, machine: Node | NodePool) -> str | None:
    wanted = {GPU: 1, **shape.requests} if shape.gpu_milli else shape.requests
    for resource, amount in wanted.items():
        if amount > (room := machine.allocatable.get(resource, 0)):
            asked, offered = format_amount(resource, amount), format_amount(resource, room)
            return f"it asks for {asked} {resource}, of {offered}"
    for taint in machine.taints:
        if taint.effect != PREFER_NO_SCHEDULE and not is_tolerated(taint, shape.tolerations):
            return f"it does not tolerate {taint}"
    if not any(shape.selects_node(node.name, node.labels) for node in _nodes(shape, machine)):
        return "its node selector or affinity does not match"
    return None


def _nodes(shape: PodShape, machine: Node | NodePool) -> Iterator[Node]:
    if isinstance(machine, Node):
        yield machine
        return
    count = max(len(machine.zones), 1)
    if f"{machine.meta.name}-" in f"{shape.node_selector} {shape.required_nodes}":
        count = max(count, min(machine.count, _MOST_NAMED_NODES))
    yield from map(machine.node, range(count))
