"""Checks that the objects, all together, are not too many."""

from dataclasses import replace

from simulation.loading.diagnostics import Origin
from simulation.loading.inventory import Inventory
from simulation.loading.sizes import excesses


def check_size(inventory: Inventory, until_ms: int | None = None) -> None:
    """`until_ms` is the run's end, where that is not the one that the input gives."""
    settings = inventory.settings
    if until_ms is not None:
        settings = replace(settings, until_ms=until_ms)
    scenario = inventory.scenario.origin if inventory.scenario else Origin()
    for obj, path, message in excesses(inventory.objects, settings, inventory.limits):
        inventory.diagnostics.fail(inventory.origin_of(obj) if obj else scenario, path, message)
