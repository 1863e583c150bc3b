"""Checks on all objects together: each is there once, and they are not too many."""

from dataclasses import replace

from simulation.loading.diagnostics import Origin
from simulation.loading.inventory import Inventory
from simulation.loading.sizes import excesses
from simulation.model.objects import ApiObject


def drop_duplicates(inventory: Inventory) -> None:
    latest: dict[tuple[str, int], ApiObject] = {}
    superseded = []
    for obj in inventory.objects:
        identity = (obj.meta.key, obj.at_ms)
        if identity in latest:
            superseded.append(latest[identity])
            message = "An object is given twice for the same time, and the later one counts"
            inventory.diagnostics.warn(message, obj.meta.key, inventory.origin_of(obj))
        latest[identity] = obj
    inventory.replace_objects(dict.fromkeys(superseded))


def check_size(inventory: Inventory, until_ms: int | None = None) -> None:
    """`until_ms` is the run's end, where that is not the one that the input gives."""
    settings = inventory.settings
    if until_ms is not None:
        settings = replace(settings, until_ms=until_ms)
    scenario = inventory.scenario.origin if inventory.scenario else Origin()
    for obj, path, message in excesses(inventory.objects, settings, inventory.limits):
        inventory.diagnostics.fail(inventory.origin_of(obj) if obj else scenario, path, message)
