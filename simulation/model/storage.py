"""Volumes, their claims and their classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulation.model.objects import ApiObject
from simulation.model.selectors import NodeSelector, Selector

BIND_COMPLETED_ANNOTATION = "pv.kubernetes.io/bind-completed"
NO_PROVISIONER = "kubernetes.io/no-provisioner"


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class StorageClass(ApiObject):
    provisioner: str
    wait_for_consumer: bool = False
    is_default: bool = False
    allowed_topologies: NodeSelector | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PersistentVolume(ApiObject):
    """`claim` is `namespace/name`. `driver` and `handle` identify what gets attached."""

    capacity_bytes: int
    access_modes: tuple[str, ...] = ()
    volume_mode: str = "Filesystem"
    storage_class: str = ""
    node_affinity: NodeSelector | None = None
    claim: str | None = None
    phase: str = "Pending"
    driver: str | None = None
    handle: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class VolumeClaim(ApiObject):
    """`storage_class` is `None` where none is named, and so the default applies."""

    request_bytes: int
    access_modes: tuple[str, ...] = ()
    volume_mode: str = "Filesystem"
    storage_class: str | None = None
    selector: Selector | None = None
    volume_name: str | None = None
    phase: str = "Pending"

    @property
    def bound(self) -> bool:
        return bool(self.volume_name) and BIND_COMPLETED_ANNOTATION in self.meta.annotations


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class CsiNode(ApiObject):
    """`attach_limits` gives the most volumes of each driver that has a limit."""

    attach_limits: Mapping[str, int] = field(default_factory=dict)
