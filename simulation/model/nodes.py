"""Nodes, and pools of identical nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulation.model.objects import ApiObject, Meta
from simulation.model.quantities import Amounts, format_amount
from simulation.model.selectors import HOSTNAME_LABEL, POOL_LABEL, ZONE_LABEL, Labels
from simulation.model.taints import Taint

DEFAULT_MAX_PODS = 110

_KUBELET_LABELS = {
    "beta.kubernetes.io/arch": "amd64",
    "beta.kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/os": "linux",
}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Node(ApiObject):
    """`images` gives the size in bytes of each image name that the node holds.

    `ready` is the status of the Ready condition: True, False or Unknown.
    """

    allocatable: Amounts
    taints: tuple[Taint, ...] = ()
    unschedulable: bool = False
    images: Mapping[str, int] = field(default_factory=dict)
    ready: str = "True"
    price_per_hour: float | None = None

    @property
    def name(self) -> str:
        return self.meta.name

    @property
    def labels(self) -> Labels:
        return self.meta.labels


@dataclass(frozen=True, slots=True)
class Autoscale:
    min: int
    max: int


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class NodePool(ApiObject):
    """`allocatable` always has `pods`."""

    count: int
    allocatable: Amounts
    zones: tuple[str, ...] = ()
    node_labels: Labels = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    price_per_hour: float | None = None
    autoscale: Autoscale | None = None
    boot_ms: int = 0

    def node(self, index: int, zone: str | None = None) -> Node:
        """The pool's node with this number. Without a `zone`, nodes take the zones in turn."""
        name = f"{self.meta.name}-{index}"
        labels = {**_KUBELET_LABELS, HOSTNAME_LABEL: name, **self.node_labels}
        labels[POOL_LABEL] = self.meta.name
        if self.zones:
            labels[ZONE_LABEL] = zone or self.zones[index % len(self.zones)]
        quantities = {key: format_amount(key, amount) for key, amount in self.allocatable.items()}
        manifest = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": [taint.to_manifest() for taint in self.taints]},
            "status": {"capacity": quantities, "allocatable": quantities},
        }
        return Node(
            meta=Meta("Node", name, labels=labels),
            manifest=manifest,
            allocatable=self.allocatable,
            taints=self.taints,
            price_per_hour=self.price_per_hour,
        )
