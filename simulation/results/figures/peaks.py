"""The times at which demand peaks. Resources, and pods bound for different nodes, peak apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulation.model.objects import Json
from simulation.results.index.intervals import StepFunction

_PLACEMENT_FIELDS = (
    "nodeName",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "runtimeClassName",
)
# Each peak costs a study more runs.
_MOST_PEAKS = 5


class Peak(NamedTuple):
    """When the demand is first at its highest, and when it next falls."""

    begins_ms: int
    ends_ms: int | None


def placement(template: Json) -> str:
    """The same for pods that have the same rules about where they may run."""
    spec = template["manifest"]["spec"]
    return repr([spec.get(name) or None for name in _PLACEMENT_FIELDS])


def peak_of(steps: StepFunction) -> Peak:
    top = int(steps.values.argmax())
    after = steps.times[top:][steps.values[top:] < steps.values[top]]
    return Peak(int(steps.times[top]), int(after[0]) if len(after) else None)


def covering_peaks(first: Peak, demands: Sequence[tuple[StepFunction, float]]) -> list[Peak]:
    """Adds the peaks of the demands that are not at their highest at any peak so far.

    Each demand comes with the cluster's capacity for it. The largest shares are added first.
    """
    peaks = [first]
    missed = np.array([steps.values.max() / capacity for steps, capacity in demands])
    highest = missed.copy()
    while demands and len(peaks) < _MOST_PEAKS:
        shares = [steps.at(peaks[-1].begins_ms) / capacity for steps, capacity in demands]
        missed = np.minimum(missed, highest - shares)
        if missed.max() <= 0:
            break
        peak = peak_of(demands[int(missed.argmax())][0])
        if peak in peaks:
            break
        peaks.append(peak)
    return peaks
