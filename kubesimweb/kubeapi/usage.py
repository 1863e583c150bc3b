"""The metrics API, which `kubectl top` reads."""

from dataclasses import replace

from kubesimweb.kubeapi.listing import ListRequest, list_objects
from kubesimweb.kubeapi.run_at import RunAt
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.model.quantities import CPU, MEMORY

_ONLY_REQUESTS = "no pod's usage is known at this time, so these figures are requests"


def pod_usage(run_at: RunAt, query: ListRequest) -> list[Json]:
    """Of the pods that run. Usage is simulated by the pod, so its first container has it all."""
    pods = replace(query, kind=KINDS["Pod"])
    options = pods.candidates(run_at) | {"limit": None}
    figure = _figure(run_at)
    amounts = {
        (each["namespace"], each["name"]): each.get(figure)
        for each in run_at.result.pod_metrics_page(**options)["items"]
    }
    running = [pod for pod in list_objects(run_at, pods)[0] if pod["status"]["phase"] == "Running"]
    items = []
    for pod in running:
        used = amounts.get((pod["metadata"]["namespace"], pod["metadata"]["name"]))
        if isinstance(used, dict):
            first = {"name": pod["spec"]["containers"][0]["name"], "usage": _cpu_and_memory(used)}
            items.append(_metrics(run_at, query, pod) | {"containers": [first]})
    if unknown := len(running) - len(items):
        run_at.warnings.append(f"running pods left out, as their usage is not known: {unknown}")
    return items


def node_usage(run_at: RunAt, query: ListRequest) -> list[Json]:
    """kubectl shows a node that is left out as <unknown>."""
    nodes = replace(query, kind=KINDS["Node"])
    options = nodes.candidates(run_at) | {"limit": None}
    figure = _figure(run_at)
    amounts = {
        each["name"]: each.get(figure)
        for each in run_at.result.node_metrics_page(**options)["items"]
    }
    return [
        _metrics(run_at, query, node) | {"usage": _cpu_and_memory(used)}
        for node in list_objects(run_at, nodes)[0]
        if isinstance(used := amounts.get(node["metadata"]["name"]), dict)
    ]


def _figure(run_at: RunAt) -> str:
    nodes = run_at.result.node_metrics_page(at=run_at.at, limit=None)["items"]
    busy = [node for node in nodes if node["running_pods"] or node["terminating_pods"]]
    if any(node["usage"] for node in busy):
        return "usage"
    if busy:
        run_at.warnings.append(_ONLY_REQUESTS)
    return "request"


def _cpu_and_memory(amounts: Json) -> Json:
    return {name: amounts.get(name, "0") for name in (CPU, MEMORY)}


def _metrics(run_at: RunAt, query: ListRequest, obj: Json) -> Json:
    kept = ("name", "namespace", "labels", "creationTimestamp")
    return {
        **query.kind.type_meta,
        "metadata": {key: value for key, value in obj["metadata"].items() if key in kept},
        "timestamp": run_at.now,
        "window": "0s",
    }
