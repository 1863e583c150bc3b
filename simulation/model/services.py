"""Services and their endpoints."""

from dataclasses import dataclass

from simulation.model.objects import ApiObject
from simulation.model.selectors import Selector


@dataclass(frozen=True, slots=True)
class ServicePort:
    """`target` is a number, or the name of a container's port."""

    port: int
    target: int | str
    protocol: str = "TCP"
    name: str = ""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Service(ApiObject):
    """`selector` is `None` where it is missing or empty. `cluster_ip` is an IPv4 that it asks for.

    `needs_ip` is false for a headless or an ExternalName Service.
    """

    selector: Selector | None = None
    ports: tuple[ServicePort, ...] = ()
    cluster_ip: str | None = None
    needs_ip: bool = True
    publish_not_ready: bool = False


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Endpoints(ApiObject):
    """Kept as given, for a Service without a selector."""
