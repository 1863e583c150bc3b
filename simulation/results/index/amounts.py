"""Amounts of resources in index units, in which GPUs are thousandths, like CPU."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from simulation.model.objects import Json
from simulation.model.quantities import CPU, GPU, GPU_MILLI_PER_DEVICE, MEMORY, PODS, format_amount
from simulation.results.index.arrays import Flags, Floats, flags


def in_index_units(amounts: Mapping[str, int], gpu_milli: int = 0) -> dict[str, int]:
    result = dict(amounts)
    if gpu_milli or GPU in result:
        result[GPU] = result.get(GPU, 0) * GPU_MILLI_PER_DEVICE + gpu_milli
    return result


def pod_requests(template: Json) -> dict[str, int]:
    return in_index_units(template["requests"], template.get("gpu_milli") or 0)


def scale(resource: str) -> int:
    """What to divide an amount in index units by, to give the units of the views."""
    return GPU_MILLI_PER_DEVICE if resource == GPU else 1


def shown(amounts: Mapping[str, float]) -> dict[str, float]:
    return {name: amount / scale(name) for name, amount in amounts.items()}


def quantities(amounts: Mapping[str, float]) -> dict[str, str]:
    return {
        name: format_amount(CPU if name == GPU else name, round(amount))
        for name, amount in amounts.items()
    }


def in_display_order(resources: Iterable[str]) -> list[str]:
    leading = {CPU: 0, MEMORY: 1, GPU: 2, PODS: 4}
    return sorted(set(resources), key=lambda name: (leading.get(name, 3), name))


class AmountTable:
    """A list of amounts, read a resource at a time."""

    def __init__(self, amounts: Sequence[Mapping[str, int]]) -> None:
        self.amounts = amounts
        self._columns: dict[str, Floats] = {}

    def __getitem__(self, resource: str) -> Floats:
        if resource not in self._columns:
            column = (each.get(resource, 0) for each in self.amounts)
            self._columns[resource] = np.fromiter(column, np.float64, len(self.amounts))
        return self._columns[resource]

    def has(self, resource: str) -> Flags:
        return flags(resource in each for each in self.amounts)

    def resources(self) -> list[str]:
        return in_display_order(name for each in self.amounts for name in each)
