"""The Endpoints of a Service that has a selector."""

from ipaddress import IPv4Address

import numpy as np
import orjson

from simulation.journal import NONE
from simulation.model.objects import Json
from simulation.results.index import Index
from simulation.results.objects.common import omit_empty, pod_uid
from simulation.results.objects.life import containers_of


def subsets(index: Index, number: int, service: Json, stop: int) -> list[Json]:
    """Pods are in one subset if the Service's ports lead to the same numbers on them."""
    journal, pods = index.journal, index.pods
    endpoints = index.objects.endpoints
    members = np.unique(endpoints[endpoints.owner == number].current(stop).value)
    addresses = journal.cells(journal.a, pods.running[members])
    wanted = service["spec"].get("ports") or []
    ports_of: dict[int, list[Json]] = {}
    found: dict[bytes, Json] = {}
    for address, pod in sorted(zip(addresses.tolist(), members.tolist(), strict=True)):
        template = int(pods.template[pod])
        if template not in ports_of:
            ports_of[template] = _ports(wanted, pods.templates.values[template]["manifest"])
        ports = ports_of[template]
        if address != NONE and (ports or not wanted):
            subset = found.setdefault(
                orjson.dumps(ports), {"addresses": [], **omit_empty(ports=ports)}
            )
            subset["addresses"].append(_address(index, pod, address))
    return list(found.values())


def _address(index: Index, pod: int, address: int) -> Json:
    pods = index.pods
    return {
        "ip": str(IPv4Address(address)),
        "nodeName": index.nodes.name(int(pods.node[pod])),
        "targetRef": {
            "kind": "Pod",
            "namespace": pods.namespace_of(pod),
            "name": pods.names[pod],
            "uid": pod_uid(pod),
        },
    }


def _ports(wanted: list[Json], manifest: Json) -> list[Json]:
    named: dict[tuple[str | None, str], int] = {}
    for container, role in containers_of(manifest):
        for port in (container.get("ports") or ()) if role != "init" else ():
            named[port.get("name"), port.get("protocol") or "TCP"] = port["containerPort"]
    ports = []
    for port in wanted:
        protocol, target = port.get("protocol") or "TCP", port.get("targetPort") or port["port"]
        number = named.get((target, protocol)) if isinstance(target, str) else target
        if number is not None:
            ports.append(omit_empty(name=port.get("name"), port=number, protocol=protocol))
    return ports
