"""The v1beta1 API of 2014, in which an object has an `id` and a `desiredState`."""

from collections.abc import Iterator

from simulation.loading.fields import Fields, shown
from simulation.loading.formats.v1beta1_pods import convert_manifest, convert_quantities
from simulation.model.objects import Json

RETIRED_KINDS = ("BoundPods", "ContainerManifest", "Minion")

_MANIFEST_VERSIONS = ("v1beta1", "v1beta2")
_PHASES = {"Waiting": "Pending", "Terminated": "Succeeded"}


def recognizes(body: Json) -> bool:
    if "kind" not in body or body["kind"] == "ContainerManifest":
        return "containers" in body and ("id" in body or "version" in body)
    return body.get("apiVersion") in _MANIFEST_VERSIONS and "metadata" not in body


def convert(old: Fields) -> Iterator[Json]:
    kind = old.string("kind", "ContainerManifest")
    if kind == "BoundPods":
        yield from _bound_pods(old)
    elif kind in _CONVERTERS:
        yield _CONVERTERS[kind](old)
    else:
        yield {"apiVersion": "v1", "kind": kind}


def _object(kind: str, old: Fields, name: str = "", **parts: Json) -> Json:
    metadata = {
        "name": name or old.required_string("id"),
        "namespace": old.string("namespace"),
        "labels": old.string_map("labels"),
        "annotations": old.child("annotations").data,
    }
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **parts}


def _pod_spec(old: Fields) -> Json:
    desired = old.child("desiredState")
    spec = convert_manifest(desired.child("manifest"))
    if selector := old.string_map("nodeSelector"):
        spec["nodeSelector"] = selector
    if host := desired.string("host") or old.child("currentState").string("host"):
        spec["nodeName"] = host
    return spec


def _pod(old: Fields) -> Json:
    name = old.string("id") or old.child("desiredState").child("manifest").string("id")
    pod = _object("Pod", old, name, spec=_pod_spec(old))
    if status := old.child("currentState").string("status"):
        pod["status"] = {"phase": _PHASES.get(status, status)}
    return pod


def _container_manifest(old: Fields) -> Json:
    return _object("Pod", old, spec=convert_manifest(old))


def _bound_pods(old: Fields) -> Iterator[Json]:
    host = old.required_string("host")
    for pod in old.children("items"):
        identity = pod.child("metadata") if "metadata" in pod else pod
        spec = convert_manifest(pod.child("spec")) | {"nodeName": host}
        yield _object("Pod", identity, identity.string("name"), spec=spec)


def _controller(old: Fields) -> Json:
    desired = old.child("desiredState")
    template = desired.child("podTemplate")
    metadata = {
        "labels": template.string_map("labels"),
        "annotations": template.child("annotations").data,
    }
    spec = {
        "replicas": desired.integer("replicas", 0),
        "selector": desired.string_map("replicaSelector"),
        "template": {"metadata": metadata, "spec": _pod_spec(template)},
    }
    return _object("ReplicationController", old, spec=spec)


def _service(old: Fields) -> Json:
    old.require("port")
    port = {"port": old.integer("port", 0, 1, 65535), "protocol": old.string("protocol", "TCP")}
    port["protocol"] = str(port["protocol"]).upper()
    if target := old.data.get("containerPort"):
        port["targetPort"] = target
    spec: Json = {"ports": [port], "selector": old.string_map("selector")}
    if address := old.string("portalIP"):
        spec["clusterIP"] = address
    if old.boolean("createExternalLoadBalancer"):
        spec["type"] = "LoadBalancer"
    return _object("Service", old, spec=spec)


def _endpoints(old: Fields) -> Json:
    by_port: dict[int, list[Json]] = {}
    for index, endpoint in enumerate(old.strings("endpoints")):
        address, _, port = endpoint.rpartition(":")
        if address and port.isdecimal() and len(port) <= 5:
            by_port.setdefault(int(port), []).append({"ip": address})
        else:
            old.fail(("endpoints", index), f"must be address:port, not {shown(endpoint)}")
    subsets = [{"addresses": each, "ports": [{"port": port}]} for port, each in by_port.items()]
    return _object("Endpoints", old) | {"subsets": subsets}


def _minion(old: Fields) -> Json:
    capacity = convert_quantities(old.child("resources").child("capacity"))
    return _object("Node", old, status={"capacity": capacity})


def _binding(old: Fields) -> Json:
    target = {"kind": "Node", "name": old.required_string("host")}
    return _object("Binding", old, old.required_string("podID"), target=target)


_CONVERTERS = {
    "Binding": _binding,
    "ContainerManifest": _container_manifest,
    "Endpoints": _endpoints,
    "Minion": _minion,
    "Node": _minion,
    "Pod": _pod,
    "ReplicationController": _controller,
    "Service": _service,
}
