"""Nodes, and pools of nodes that are alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from simulation.model.cluster_autoscaler import NodeGroup
from simulation.model.instance_types import (
    CAPACITY_TYPE_LABEL,
    CapacityType,
    Offering,
    PriceAssumptions,
)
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
    price_assumptions: PriceAssumptions = ()

    @property
    def name(self) -> str:
        return self.meta.name

    @property
    def labels(self) -> Labels:
        return self.meta.labels

    @property
    def in_service(self) -> bool:
        return self.ready == "True" and not self.unschedulable


@dataclass(frozen=True, slots=True)
class Autoscale:
    min: int
    max: int


@dataclass(frozen=True, kw_only=True, eq=False)
class NodePool(ApiObject):
    """Its nodes are numbered from 0. The first are `nodes`, which a dump had, and the others are
    made from the remaining fields. `allocatable` always has `pods`.

    Where the price comes from an instance type, `offerings` has it for each zone, and
    `price_per_hour` is their mean.
    """

    count: int
    allocatable: Amounts
    zones: tuple[str, ...] = ()
    node_labels: Labels = field(default_factory=dict)
    zone_labels: Mapping[str, Labels] = field(default_factory=dict)
    name_labels: tuple[str, ...] = ()
    taints: tuple[Taint, ...] = ()
    attach_limits: Mapping[str, int] = field(default_factory=dict)
    price_per_hour: float | None = None
    instance_type: str | None = None
    capacity_type: CapacityType | None = None
    offerings: Mapping[str | None, Offering] = field(default_factory=dict)
    autoscale: Autoscale | None = None
    node_groups: tuple[NodeGroup, ...] = ()
    boot_ms: int = 0
    nodes: tuple[Node, ...] = ()

    def node(self, number: int) -> Node:
        if number < len(self.nodes):
            return self.nodes[number]
        name = self.node_name(number)
        zone = self.zone_of(number)
        labels, offering = self.labels_for(name, zone), self.offerings.get(zone)
        manifest = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": [taint.to_manifest() for taint in self.taints]},
            "status": {"capacity": self._quantities, "allocatable": self._quantities},
        }
        return Node(
            meta=Meta("Node", name, labels=labels),
            manifest=manifest,
            allocatable=self.allocatable,
            taints=self.taints,
            price_per_hour=offering.price_per_hour if offering else self.price_per_hour,
            price_assumptions=offering.assumptions if offering else (),
        )

    def node_name(self, number: int) -> str:
        if number < len(self.nodes):
            return self.nodes[number].name
        return f"{self.meta.name}-{number + self._suffixes_skipped}"

    def number_of(self, name: str) -> int | None:
        """The number of the node that has this name, or would have it."""
        if name in self._dumped_numbers:
            return self._dumped_numbers[name]
        suffix = self._suffix(name)
        number = -1 if suffix is None else suffix - self._suffixes_skipped
        return number if number >= len(self.nodes) else None

    def zone_of(self, number: int) -> str | None:
        """Added nodes first even out the zones, and then take them in turn."""
        if number < len(self.nodes):
            return self.nodes[number].labels.get(ZONE_LABEL)
        added, evening = number - len(self.nodes), self._zones_to_even_out
        if added < len(evening):
            return evening[added]
        return self.zones[(added - len(evening)) % len(self.zones)] if self.zones else None

    def labels_for(self, name: str, zone: str | None) -> dict[str, str]:
        labels = {**self._system_labels, HOSTNAME_LABEL: name, **self.node_labels}
        if self.capacity_type:
            labels[CAPACITY_TYPE_LABEL] = self.capacity_type
        labels |= dict.fromkeys(self.name_labels, name)
        labels[POOL_LABEL] = self.meta.name
        if zone:
            labels |= dict.fromkeys(self._labels_that_repeat_the_zone, zone)
            labels |= {**self.zone_labels.get(zone, {}), ZONE_LABEL: zone}
        return labels

    def samples(self, count: int) -> Iterator[tuple[Node, int]]:
        """A node of each sort that the pool can have, and how many of its first `count` are so."""
        yield from ((node, int(number < count)) for number, node in enumerate(self.nodes))
        turns = len(self.zones) or 1
        in_turn_from = len(self.nodes) + len(self._zones_to_even_out)
        for number in range(len(self.nodes), in_turn_from):
            yield self.node(number), int(number < count)
        for number in range(in_turn_from, in_turn_from + turns):
            yield self.node(number), len(range(number, count, turns))

    def total_allocatable(self, count: int) -> Counter[str]:
        added = max(count - len(self.nodes), 0)
        total = Counter({name: amount * added for name, amount in self.allocatable.items()})
        for node in self.nodes[:count]:
            total.update(node.allocatable)
        return total

    def hourly_price(self, count: int) -> float:
        """Of so many new nodes, where the price comes from an instance type."""
        zones = self.zones or (None,)
        shares = ((zone, len(range(turn, count, len(zones)))) for turn, zone in enumerate(zones))
        return round(sum(self.offerings[zone].price_per_hour * n for zone, n in shares), 9)

    @cached_property
    def _quantities(self) -> dict[str, str]:
        return {key: format_amount(key, amount) for key, amount in self.allocatable.items()}

    @cached_property
    def _system_labels(self) -> dict[str, str]:
        return {key: self._system_label(key, value) for key, value in _KUBELET_LABELS.items()}

    def _system_label(self, key: str, default: str) -> str:
        """A kubelet gives the beta label and today's the same value."""
        current = key.removeprefix("beta.")
        return self.node_labels.get(current, self.node_labels.get(f"beta.{current}", default))

    def _suffix(self, name: str) -> int | None:
        prefix, _, suffix = name.rpartition("-")
        is_ours = prefix == self.meta.name and suffix.isdecimal() and len(suffix) < 12
        return int(suffix) if is_ours else None

    @cached_property
    def _dumped_numbers(self) -> dict[str, int]:
        return {node.name: number for number, node in enumerate(self.nodes)}

    @cached_property
    def _suffixes_skipped(self) -> int:
        """After a dump's worker-1 and worker-2, the next is worker-3."""
        suffixes = [each for node in self.nodes if (each := self._suffix(node.name)) is not None]
        return max(max(suffixes, default=-1) + 1 - len(self.nodes), 0)

    @cached_property
    def _zones_to_even_out(self) -> tuple[str, ...]:
        sizes = Counter(node.labels.get(ZONE_LABEL) for node in self.nodes)
        largest = max((sizes[zone] for zone in self.zones), default=0)
        return tuple(zone for size in range(largest) for zone in self.zones if sizes[zone] <= size)

    @cached_property
    def _labels_that_repeat_the_zone(self) -> list[str]:
        """So that a zone which the dump did not have gets them too."""
        zones = self.zone_labels.items()
        repeats = [[key for key in labels if labels[key] == zone] for zone, labels in zones]
        return [key for key in next(iter(repeats), ()) if all(key in each for each in repeats)]


def nodes_among(objects: Iterable[ApiObject]) -> list[Node]:
    """The Nodes of an input, with those of a dump that are in pools."""
    nodes: list[Node] = []
    for obj in objects:
        if isinstance(obj, Node):
            nodes.append(obj)
        elif isinstance(obj, NodePool):
            nodes += obj.nodes[: obj.count]
    return nodes
