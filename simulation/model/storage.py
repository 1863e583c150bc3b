"""Volumes, their claims and their classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from simulation.model.objects import ApiObject
from simulation.model.selectors import NodeSelector, Selector

BIND_COMPLETED_ANNOTATION = "pv.kubernetes.io/bind-completed"
NO_PROVISIONER = "kubernetes.io/no-provisioner"


class InTreePlugin(NamedTuple):
    """A built-in volume plugin, the field that names its disk, and the CSI driver in its place."""

    provisioner: str
    handle_field: str
    driver: str


# By the field of a volume that selects it.
MIGRATED_PLUGINS = {
    "awsElasticBlockStore": InTreePlugin("kubernetes.io/aws-ebs", "volumeID", "ebs.csi.aws.com"),
    "azureDisk": InTreePlugin("kubernetes.io/azure-disk", "diskURI", "disk.csi.azure.com"),
    "cinder": InTreePlugin("kubernetes.io/cinder", "volumeID", "cinder.csi.openstack.org"),
    "gcePersistentDisk": InTreePlugin("kubernetes.io/gce-pd", "pdName", "pd.csi.storage.gke.io"),
    "portworxVolume": InTreePlugin("kubernetes.io/portworx-volume", "volumeID", "pxd.portworx.com"),
}
_MIGRATED_TO = {each.provisioner: each.driver for each in MIGRATED_PLUGINS.values()}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class StorageClass(ApiObject):
    provisioner: str
    wait_for_consumer: bool = False
    is_default: bool = False
    allowed_topologies: NodeSelector | None = None

    @property
    def driver(self) -> str:
        """The CSI driver that attaches its volumes."""
        return _MIGRATED_TO.get(self.provisioner, self.provisioner)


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
