"""The instance types that a run can buy, at the prices that it pays."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from simulation.loading.catalogue.clouds import CLOUDS
from simulation.loading.catalogue.copies import cloud_of
from simulation.model.instance_types import ON_DEMAND, SPOT, InstanceType
from simulation.model.nodes import NodePool, nodes_among
from simulation.model.objects import ApiObject
from simulation.model.scenario import Settings
from simulation.model.selectors import ZONE_LABEL


def types_among(objects: Iterable[ApiObject]) -> list[InstanceType]:
    """The user's own, or else the copies of built-in ones."""
    types = [obj for obj in objects if isinstance(obj, InstanceType)]
    return [each for each in types if not each.is_copy] or types


def offered_types(
    objects: Sequence[ApiObject], settings: Settings, zones: Iterable[str]
) -> list[InstanceType]:
    """The types to choose from, priced, with an offering for each zone and capacity type.

    What is sold in any zone is offered in `zones` and in those that the input's nodes, pools and
    types have. If there are none, a built-in type has three of its region, and another no zone.
    """
    types = types_among(objects)
    known = {*zones, *(node.labels.get(ZONE_LABEL) for node in nodes_among(objects))}
    known |= {zone for obj in objects if isinstance(obj, NodePool) for zone in obj.zones}
    known |= {offering.zone for each in types for offering in each.offerings}
    named = sorted(filter(None, known))
    if types and types[0].is_copy:
        cloud = cloud_of(objects, settings)
        types = [each for each in types if each.cloud == cloud]
        named = named or list(CLOUDS[cloud].zones)
    priced = [each.priced(settings.pricing) for each in types]
    return [_in_zones(each, named) for each in priced] if named else priced


def _in_zones(machine: InstanceType, zones: list[str]) -> InstanceType:
    offerings = tuple(
        replace(offering, zone=zone)
        for capacity_type in (ON_DEMAND, SPOT)
        for zone in zones
        if (offering := machine.offering(capacity_type, zone))
    )
    return replace(machine, offerings=offerings)
