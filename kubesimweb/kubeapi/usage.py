"""The metrics API, which `kubectl top` reads."""

from dataclasses import replace

from kubesimweb.kubeapi.listing import Wanted, chunk
from kubesimweb.kubeapi.snapshot import Snapshot
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.model.quantities import CPU, MEMORY

_ONLY_REQUESTS = "no pod's usage is known at this time, so these figures are requests"


def pod_usage(snapshot: Snapshot, wanted: Wanted) -> list[Json]:
    """Of the pods that run. Usage is simulated by the pod, so its first container has it all."""
    pods = replace(wanted, kind=KINDS["Pod"])
    options = pods.candidates(snapshot) | {"limit": None}
    figure = _figure(snapshot)
    amounts = {
        (each["namespace"], each["name"]): each.get(figure)
        for each in snapshot.result.pod_metrics_page(**options)["items"]
    }
    running = [pod for pod in chunk(snapshot, pods)[0] if pod["status"]["phase"] == "Running"]
    items = []
    for pod in running:
        used = amounts.get((pod["metadata"]["namespace"], pod["metadata"]["name"]))
        if isinstance(used, dict):
            first = {"name": pod["spec"]["containers"][0]["name"], "usage": _cpu_and_memory(used)}
            items.append(_metrics(snapshot, wanted, pod) | {"containers": [first]})
    if unknown := len(running) - len(items):
        snapshot.warnings.append(f"running pods left out, as their usage is not known: {unknown}")
    return items


def node_usage(snapshot: Snapshot, wanted: Wanted) -> list[Json]:
    """kubectl shows a node that is left out as <unknown>."""
    nodes = replace(wanted, kind=KINDS["Node"])
    options = nodes.candidates(snapshot) | {"limit": None}
    figure = _figure(snapshot)
    amounts = {
        each["name"]: each.get(figure)
        for each in snapshot.result.node_metrics_page(**options)["items"]
    }
    return [
        _metrics(snapshot, wanted, node) | {"usage": _cpu_and_memory(used)}
        for node in chunk(snapshot, nodes)[0]
        if isinstance(used := amounts.get(node["metadata"]["name"]), dict)
    ]


def _figure(snapshot: Snapshot) -> str:
    nodes = snapshot.result.node_metrics_page(at=snapshot.at, limit=None)["items"]
    busy = [node for node in nodes if node["running_pods"] or node["terminating_pods"]]
    if any(node["usage"] for node in busy):
        return "usage"
    if busy:
        snapshot.warnings.append(_ONLY_REQUESTS)
    return "request"


def _cpu_and_memory(amounts: Json) -> Json:
    return {name: amounts.get(name, "0") for name in (CPU, MEMORY)}


def _metrics(snapshot: Snapshot, wanted: Wanted, obj: Json) -> Json:
    kept = ("name", "namespace", "labels", "creationTimestamp")
    return {
        **wanted.kind.type_meta,
        "metadata": {key: value for key, value in obj["metadata"].items() if key in kept},
        "timestamp": snapshot.now,
        "window": "0s",
    }
