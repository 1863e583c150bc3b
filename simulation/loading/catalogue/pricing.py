"""Gives each pool what its instance type has, and each node the price that its labels imply."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from statistics import fmean
from typing import TypeVar, cast

from simulation.loading.catalogue.built_in import built_in_names
from simulation.loading.catalogue.clouds import CLOUDS
from simulation.loading.catalogue.offered import types_among
from simulation.loading.fields import NOT_FOUND, did_you_mean, shown
from simulation.model.errors import invalid_field
from simulation.model.instance_types import (
    CAPACITY_TYPE_LABEL,
    ON_DEMAND,
    SPOT,
    InstanceType,
    Offering,
    Pricing,
    capacity_type_of,
    instance_type_of,
)
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject
from simulation.model.quantities import CPU, GPU, MEMORY, Amounts, parse_amount
from simulation.model.selectors import HOSTNAME_LABEL, REGION_LABEL, ZONE_LABEL, Labels

T = TypeVar("T", bound=ApiObject)

_OLD_REGION_LABEL = "failure-domain.beta.kubernetes.io/region"
_OS_LABEL = "kubernetes.io/os"
_EKS_COMPUTE_LABEL = "eks.amazonaws.com/compute-type"
_AUTOPILOT_PREFIX = "gk3-"
# As in eu-west-1a, europe-west4-a and westeurope-1.
_ZONE_OF_A_REGION = re.compile(
    r"([a-z]{2}(?:-[a-z]+)+-\d(?=[a-z]$)|[a-z]+-[a-z]+\d+(?=-[a-z]$)|[a-z]{6,}\d?(?=-\d$))-?\w"
)


class Pricer:
    """It starts from what an object's manifest says, so an object may be priced again.

    One that has its price already is given back itself.
    """

    def __init__(self, objects: Iterable[ApiObject], pricing: Pricing) -> None:
        self._pricing = pricing
        self._listed = {each.name.lower(): each for each in types_among(objects)}
        self._priced: dict[str, InstanceType] = {}

    def priced(self, obj: T) -> T:
        """Raises InvalidInput for a pool whose type does not exist, or is not sold as it asks."""
        if isinstance(obj, NodePool):
            pool = self._priced_pool(obj)
            is_same = all(getattr(pool, f.name) == getattr(obj, f.name) for f in fields(pool))
            return obj if is_same else cast(T, pool)
        return cast(T, self._priced_node(obj)) if isinstance(obj, Node) else obj

    def _type_named(self, name: str | None) -> InstanceType | None:
        key = (name or "").lower()
        if key in self._listed and key not in self._priced:
            self._priced[key] = self._listed[key].priced(self._pricing)
        return self._priced.get(key)

    def _priced_node(self, node: Node) -> Node:
        offering = self._offering_for(node.labels, node.allocatable)
        price = offering.price_per_hour if offering else None
        assumptions = offering.assumptions if offering else ()
        if (price, assumptions) == (node.price_per_hour, node.price_assumptions):
            return node
        return replace(node, price_per_hour=price, price_assumptions=assumptions)

    def _priced_pool(self, pool: NodePool) -> NodePool:
        if pool.instance_type:
            pool = self._with_its_type(pool)
        if "pricePerHour" in pool.manifest["spec"]:
            return pool
        name = pool.nodes[0].name if pool.nodes else ""
        offerings = {
            zone: self._offering_for(pool.labels_for(name, zone), pool.allocatable)
            for zone in pool.zones or (None,)
        }
        found = {zone: offering for zone, offering in offerings.items() if offering}
        if pool.instance_type and found != offerings:
            raise self._not_offered(pool, next(zone for zone in offerings if zone not in found))
        nodes = tuple(map(self._priced_node, pool.nodes))
        if not found and nodes == pool.nodes and pool.price_per_hour is None:
            return pool
        prices = [offering.price_per_hour for offering in found.values()]
        price = round(fmean(prices), 9) if found == offerings else None
        return replace(pool, price_per_hour=price, offerings=found, nodes=nodes)

    def _with_its_type(self, pool: NodePool) -> NodePool:
        machine, spec = self._type_named(pool.instance_type), pool.manifest["spec"]
        if machine is None:
            own = [each.name for each in self._listed.values() if not each.is_copy]
            where = "among the input's InstanceTypes" if own else "in the catalogue"
            hint = did_you_mean(pool.instance_type or "", own or built_in_names(), 0.8)
            message = f"{shown(pool.instance_type)} is not {where}{hint}"
            raise invalid_field("spec.instanceType", message, NOT_FOUND)
        given = {key: parse_amount(key, each) for key, each in spec.get("allocatable", {}).items()}
        for resource in (CPU, MEMORY):
            if given.get(resource, 0) > machine.capacity[resource]:
                message = f"is more than {machine.name} has: remove it, and the type gives it"
                raise invalid_field(f"spec.allocatable.{resource}", message)
        capacity_type = pool.capacity_type or capacity_type_of(spec.get("labels", {}))
        labels = {**machine.labels, CAPACITY_TYPE_LABEL: capacity_type}
        if machine.price_list:
            labels |= CLOUDS[machine.price_list.cloud].capacity_labels[capacity_type]
        sold_in = [each.zone for each in machine.offerings if each.capacity_type == capacity_type]
        zones = spec.get("zones") or (() if None in sold_in else sold_in)
        return replace(
            pool,
            allocatable={**machine.allocatable, **given},
            node_labels=labels | spec.get("labels", {}),
            zones=tuple(filter(None, zones)),
        )

    def _offering_for(self, labels: Labels, allocatable: Amounts) -> Offering | None:
        machine = self._type_named(instance_type_of(labels))
        if machine is None:
            return None
        costs_otherwise = has_no_list_price(labels) or _has_added_gpus(machine, labels, allocatable)
        if machine.is_copy and costs_otherwise:
            return None
        capacity_type, zone = capacity_type_of(labels), labels.get(ZONE_LABEL)
        offering = machine.offering(capacity_type, zone)
        if offering is None and capacity_type == SPOT:
            listed = replace(self._listed[machine.name.lower()], unpriced_spot=(None,))
            offering = listed.priced(self._pricing).offering(SPOT, zone)
        if offering and (doubts := tuple(_doubts(machine, labels))):
            return replace(offering, assumptions=offering.assumptions + doubts)
        return offering

    def _not_offered(self, pool: NodePool, zone: str | None) -> Exception:
        machine = self._type_named(pool.instance_type)
        offered = ", ".join(
            f"{each.capacity_type} in {each.zone or 'any zone'}"
            for each in (machine.offerings if machine else ())
        )
        wanted = (pool.capacity_type or ON_DEMAND) + (f" in {zone}" if zone else "")
        message = f"{pool.instance_type} is not offered as {wanted}. It has {offered}"
        if machine and machine.is_copy:
            message = (
                f"the list price of {machine.name} does not hold for these nodes, as with Windows "
                "or added GPUs: give the pool a pricePerHour"
            )
        return invalid_field("spec.instanceType", message, NOT_FOUND)


def has_no_list_price(labels: Labels) -> bool:
    """Windows needs a licence. Fargate and Autopilot charge by the pod, and a capacity block
    is bought ahead at its own price."""
    return (
        "windows" in (labels.get(_OS_LABEL), labels.get(f"beta.{_OS_LABEL}"))
        or labels.get(_EKS_COMPUTE_LABEL) == "fargate"
        or labels.get(HOSTNAME_LABEL, "").startswith(_AUTOPILOT_PREFIX)
        or labels.get("eks.amazonaws.com/capacityType") == "CAPACITY_BLOCK"
    )


def _has_added_gpus(machine: InstanceType, labels: Labels, allocatable: Amounts) -> bool:
    """Google Cloud attaches them to N1 machines, and charges for them apart."""
    has_gpus = allocatable.get(GPU, 0) > 0 or "cloud.google.com/gke-accelerator" in labels
    return has_gpus and GPU not in machine.capacity


def _doubts(machine: InstanceType, labels: Labels) -> Iterator[tuple[str, str]]:
    """The assumptions in giving this node its type's list price."""
    if machine.price_list is None:
        return
    listed, zone = machine.price_list.region, labels.get(ZONE_LABEL, "")
    by_zone = _ZONE_OF_A_REGION.fullmatch(zone)
    region = labels.get(REGION_LABEL) or labels.get(_OLD_REGION_LABEL) or (by_zone and by_zone[1])
    if region and region != listed:
        text = (
            f"Nodes in {region} have another region's list price, that of {listed}: "
            "give your own prices as InstanceTypes"
        )
        yield "price_region", text
    if labels.get(_EKS_COMPUTE_LABEL) == "auto":
        yield "price_fee", "The price of a node leaves out the fee for EKS Auto Mode"
