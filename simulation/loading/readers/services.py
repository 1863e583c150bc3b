"""Services and Endpoints."""

from ipaddress import IPv4Address

from simulation.loading.fields import Fields
from simulation.loading.readers.containers import MAX_PORT, PROTOCOLS
from simulation.loading.readers.metadata import CommonFields
from simulation.model.selectors import Selector
from simulation.model.services import Endpoints, Service, ServicePort

_TYPES = ("ClusterIP", "NodePort", "LoadBalancer", "ExternalName")


def read_service(doc: Fields, common: CommonFields) -> Service:
    spec = doc.child("spec")
    is_alias = spec.choice("type", _TYPES, None) == "ExternalName"
    labels = spec.string_map("selector")
    address = spec.string("clusterIP")
    return Service(
        **common,
        selector=Selector.of(labels) if labels and not is_alias else None,
        ports=tuple(map(_read_port, spec.children("ports"))),
        cluster_ip=_ipv4(address),
        needs_ip=address != "None" and not is_alias,
        publish_not_ready=spec.boolean("publishNotReadyAddresses"),
    )


def _ipv4(text: str) -> str | None:
    """A dump may have a masked address, or one of IPv6: the Service then gets a new one."""
    try:
        return str(IPv4Address(text))
    except ValueError:
        return None


def _read_port(fields: Fields) -> ServicePort:
    fields.require("port")
    port = fields.integer("port", 0, 1, MAX_PORT)
    target = fields.data.get("targetPort")
    if not isinstance(target, str):
        target = fields.integer("targetPort", 0, 0, MAX_PORT)
    protocol = fields.choice("protocol", PROTOCOLS, "TCP")
    return ServicePort(port, target or port, protocol, fields.string("name"))


def read_endpoints(doc: Fields, common: CommonFields) -> Endpoints:
    for subset in doc.children("subsets"):
        for address in subset.children("addresses") + subset.children("notReadyAddresses"):
            address.required_string("ip")
        for port in subset.children("ports"):
            _read_port(port)
    return Endpoints(**common)
