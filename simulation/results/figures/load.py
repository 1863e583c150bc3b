"""The CPU load that each workload's ready pods could not serve."""

import numpy as np

from simulation.model.times import SECOND_MS
from simulation.results.index import Index
from simulation.results.index.arrays import sums

_MILLICORES = 1000


def unserved_load(index: Index) -> dict[int, tuple[float, float]]:
    """For each object that has a load: core-seconds unserved, and the seconds with any."""
    objects, unserved = index.objects, index.objects.unserved
    seconds = unserved.duration_ms / SECOND_MS
    cpu = sums(unserved.owner, seconds * unserved.value / _MILLICORES, objects.count)
    saturated = sums(unserved.owner, seconds * (unserved.value > 0), objects.count)
    return {
        number: (round(float(cpu[number]), 3), round(float(saturated[number]), 3))
        for number in np.unique(unserved.owner).tolist()
    }
