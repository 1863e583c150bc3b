"""The cloud's part: its types and zones, and the labels and size that a new node gets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from simulation.cluster.core import Cluster
from simulation.loading.catalogue.clouds import CLOUDS, eks_kube_reserved, eks_unseen_memory
from simulation.loading.catalogue.offered import offered_types, types_among
from simulation.model.instance_types import (
    ARCH_LABEL,
    CAPACITY_TYPE_LABEL,
    InstanceType,
    instance_type_of,
)
from simulation.model.karpenter import NODE_POOL_LABEL, NodeClass, NodeSource
from simulation.model.node_groups import LEGACY_ZONE_LABEL
from simulation.model.nodes import Node, NodePool, nodes_among
from simulation.model.objects import ApiObject
from simulation.model.quantities import CPU, EPHEMERAL_STORAGE, MEMORY, PODS, Amounts
from simulation.model.selectors import REGION_LABEL, ZONE_LABEL, Labels, Operator, Requirement
from simulation.model.storage import PersistentVolume, StorageClass

_ZONE_ID_LABEL = "topology.k8s.aws/zone-id"
# A storage driver gives each node a label of its own for the zone.
_DRIVERS_ZONE_LABEL = re.compile(r"topology\..+/zone")
_AWS_PREFIX, _AUTO_MODE_PREFIX = "karpenter.k8s.aws/", "eks.amazonaws.com/"
_DEFAULT_THRESHOLDS = {MEMORY: (100 * 2**20, 0.0), EPHEMERAL_STORAGE: (0, 0.1)}
_TYPES_READ: tuple[type[ApiObject], ...] = (
    *(Node, NodePool, InstanceType, NodeSource, NodeClass),
    *(PersistentVolume, StorageClass),
)


class Size(NamedTuple):
    capacity: Amounts
    allocatable: Amounts


class Provider:
    def __init__(self, cluster: Cluster) -> None:
        objects = cluster.foresight.objects(*_TYPES_READ)
        nodes = nodes_among(objects)
        asked = [each for obj in objects for each in _requirements_of(obj)]
        keys = {each.key for each in asked} | {key for node in nodes for key in node.labels}
        self._zone_keys = {
            key for key in keys if key == LEGACY_ZONE_LABEL or _DRIVERS_ZONE_LABEL.fullmatch(key)
        } | {ZONE_LABEL}
        self._is_auto_mode = any(key.startswith(f"{_AUTO_MODE_PREFIX}instance-") for key in keys)
        self._in_zone: dict[str, dict[str, str]] = {}
        for node in nodes:
            if zone := node.labels.get(ZONE_LABEL):
                known = node.labels.keys() & {REGION_LABEL, _ZONE_ID_LABEL}
                self._in_zone.setdefault(zone, {}).update({key: node.labels[key] for key in known})
        for obj in objects:
            for zone, zone_id in obj.zones.items() if isinstance(obj, NodeClass) else ():
                self._in_zone.setdefault(zone, {}).update(
                    {_ZONE_ID_LABEL: zone_id} if zone_id else {}
                )
        in_zones = (r for r in asked if r.key in self._zone_keys and r.operator is Operator.IN)
        zones = {*self._in_zone, *(zone for each in in_zones for zone in each.values if zone)}
        listed = types_among(objects)
        self.is_built_in = bool(listed) and listed[0].is_copy
        if self.is_built_in and not self._in_zone:
            # A pool that is tied to one of the usual zones does not tie the other pools to it.
            zones |= {z for each in CLOUDS.values() if zones & {*each.zones} for z in each.zones}
        self.types = offered_types(objects, cluster.settings, zones)
        self._cloud = next((each.cloud for each in self.types if each.cloud), None)
        # A dumped node shows what the kubelet really reserves, and the resources of its add-ons.
        self._seen = {
            (node.labels[NODE_POOL_LABEL], instance_type_of(node.labels)): node.allocatable
            for node in nodes
            if NODE_POOL_LABEL in node.labels and self.is_built_in and node.ready == "True"
        }

    def type_labels(self, machine: InstanceType) -> Labels:
        labels = dict(machine.labels)
        for key in ("kubernetes.io/arch", "kubernetes.io/os"):
            labels[f"beta.{key}"] = labels[key]
        labels["beta.kubernetes.io/instance-type"] = machine.name
        if self._is_auto_mode:
            labels |= {k.replace(_AWS_PREFIX, _AUTO_MODE_PREFIX): v for k, v in labels.items()}
        return labels

    def place_labels(self, zone: str | None, capacity_type: str) -> Labels:
        labels = {CAPACITY_TYPE_LABEL: capacity_type}
        if zone:
            if self._cloud:
                labels[REGION_LABEL] = re.sub(r"-?[a-z]$|-[0-9]$", "", zone)
            labels |= dict.fromkeys(sorted(self._zone_keys), zone)
            labels |= sorted(self._in_zone.get(zone, {}).items())
        return labels

    def size(self, machine: InstanceType, node_class: NodeClass | None, like_pool: str) -> Size:
        """If the input has a node of this type in the pool `like_pool`, a new one is like it."""
        size = _configured(machine, node_class)
        if (seen := self._seen.get((like_pool, machine.name))) is None:
            return size
        others = {name: amount for name, amount in seen.items() if name not in (CPU, MEMORY)}
        return Size({**size.capacity, **others}, {**size.allocatable, **seen})


def _requirements_of(obj: ApiObject) -> Iterator[Requirement]:
    match obj:
        case NodeSource():
            yield from obj.requirements.requirements
            yield from (Requirement(k, Operator.IN, (v,)) for k, v in obj.template.labels.items())
        case PersistentVolume(node_affinity=where) | StorageClass(allowed_topologies=where) if (
            where
        ):
            yield from (each for term in where.terms for each in term.labels.requirements)


def _configured(machine: InstanceType, node_class: NodeClass | None) -> Size:
    """A type's `reserved` is for the default kubelet. The class changes the parts that it names."""
    capacity, is_eks = dict(machine.capacity), machine.cloud == "aws"
    if is_eks:
        capacity[MEMORY] -= eks_unseen_memory(capacity[MEMORY], machine.labels[ARCH_LABEL])
    if node_class is None:
        return Size(capacity, machine.allocatable)
    if node_class.max_pods is not None:
        capacity[PODS] = node_class.max_pods
    if node_class.pods_per_core:
        capacity[PODS] = min(capacity[PODS], node_class.pods_per_core * capacity[CPU] // 1000)
    local_gigabytes = machine.labels.get(f"{_AWS_PREFIX}instance-local-nvme", "")
    if node_class.uses_instance_store and local_gigabytes.isdecimal():
        capacity[EPHEMERAL_STORAGE] = int(local_gigabytes) * 10**9
    elif node_class.disk_bytes:
        capacity[EPHEMERAL_STORAGE] = node_class.disk_bytes

    for_kubelet, thresholds = dict(machine.reserved), dict(node_class.eviction_thresholds)
    if is_eks:
        pods = capacity[PODS] if node_class.is_bottlerocket else machine.capacity[PODS]
        for_kubelet = eks_kube_reserved(capacity[CPU], pods)
        thresholds = _DEFAULT_THRESHOLDS | thresholds
    for_kubelet |= node_class.kube_reserved
    allocatable = {}
    for name, amount in capacity.items():
        threshold, share = thresholds.get(name, (0, 0))
        reserved = for_kubelet.get(name, 0) + node_class.system_reserved.get(name, 0)
        allocatable[name] = max(amount - reserved - threshold - round(amount * share), 0)
    return Size(capacity, allocatable)
