"""Pods and nodes in brief, for tables."""

from simulation.model.objects import Json
from simulation.results.figures.resources import NodeAmounts
from simulation.results.index import Index
from simulation.results.index.amounts import pod_requests, shown
from simulation.results.index.arrays import Ints
from simulation.results.index.nodes import STATES
from simulation.results.metrics import PodAt
from simulation.results.objects.life import PodLife
from simulation.results.objects.pods import pod_object
from simulation.results.tables.pods import pod_status
from simulation.results.views.instants import NodeRow, PodRow


def pod_row(life: PodLife) -> PodRow:
    index, pod, state = life.index, pod_object(life), PodAt(life).state
    return {
        "id": life.pod,
        "namespace": index.pods.namespace_of(life.pod),
        "name": index.pods.names[life.pod],
        "workload": life.template.get("workload"),
        "node": index.nodes.name(life.node),
        "state": state,
        "status": "Deleted" if state == "deleted" else pod_status(pod),
        "message": _message(pod["status"]),
        "ready": life.ready and life.gone_ms is None,
        "restarts": sum(container.restarts for container in life.containers),
        "priority": life.template.get("priority") or 0,
        "created_ms": max(life.created_ms, 0),
        "bound_ms": None if life.bound_ms is None else max(life.bound_ms, 0),
        "ended_ms": life.gone_ms if life.finished_ms is None else life.finished_ms,
        "requests": shown(pod_requests(life.template)),
    }


def _message(status: Json) -> str | None:
    containers = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
    sources = [
        status,
        *(each["state"].get("waiting", {}) for each in containers),
        *(
            c
            for c in status.get("conditions", ())
            if c["type"] in ("PodScheduled", "DisruptionTarget")
        ),
    ]
    return next((each["message"] for each in sources if each.get("message")), None)


def node_rows(index: Index, chosen: Ints, stop: int) -> list[NodeRow]:
    nodes, amounts = index.nodes, NodeAmounts(index, stop)
    states = nodes.states(stop)
    rows: list[NodeRow] = []
    for node in chosen.tolist():
        allocatable, requested, used = amounts.of(node)
        rows.append(
            {
                "id": node,
                "name": nodes.names[node],
                "pool": nodes.pools[int(nodes.pool[node])],
                "zone": nodes.zones[node],
                "state": STATES[int(states[node])],
                "pods": int(amounts.pods[node]),
                "price_per_hour": nodes.values[int(amounts.version[node])].get("price_per_hour"),
                "allocatable": shown(allocatable),
                "requested": shown(requested),
                "used": shown(used) or None,
            }
        )
    return rows
