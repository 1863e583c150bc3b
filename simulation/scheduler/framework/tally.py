"""Counts the nodes that reject a pod for each reason, quickly enough to do so at every retry."""

from collections.abc import Sequence

import numpy as np

from simulation.model.obstacles import failure_message
from simulation.model.pods import Pod
from simulation.scheduler.arrays import Ints, Mask
from simulation.scheduler.diagnosis import Diagnosis
from simulation.scheduler.plugins.resources_fit import Fit
from simulation.scheduler.steps import FilterStep


class Tally:
    """What a diagnosis would count, for as long as no filter but `fit` changes its answer.

    Between two retries of a pod, other pods come and go, and mostly change nothing for it but the
    nodes' free resources. So only those are read again. A set of nodes is an integer here, with a
    bit for each, since NumPy takes ten times as long over so little.
    """

    def __init__(self, filters: Sequence[FilterStep], fit: Fit, pod: Pod, size: int) -> None:
        place = filters.index(fit)
        before = Diagnosis.of(size, [step.rejections(pod) for step in filters[:place]])
        after = Diagnosis.of(size, [step.rejections(pod) for step in filters[place + 1 :]])
        self._fit, self._size = fit, size
        self._counts_before = before.counts()
        self._reaching_fit = _bits(~before.blocked)
        too_small = fit.too_small() & ~before.blocked
        self._unresolvable_so_far = int(np.count_nonzero(before.unresolvable | too_small))
        self._rejected_after = [(each.reason, _bits(each.where)) for each in after.rejections]
        self._unresolvable_after = _bits(after.unresolvable)
        self._last_short = b""
        self._last: tuple[str, int] | None = None

    def count(self, used: Ints) -> tuple[str, int] | None:
        """The message and how many nodes are unresolvable, or `None` if the pod fits a node."""
        short = self._fit.short_by_resource(used)
        if (now := short.tobytes()) != self._last_short:
            self._last_short, self._last = now, self._count(short)
        return self._last

    def _count(self, short_by_resource: Mask) -> tuple[str, int] | None:
        counts, left = self._counts_before.copy(), self._reaching_fit
        for reason, row in zip(self._fit.reasons, short_by_resource, strict=True):
            if short := _bits(row) & self._reaching_fit:
                counts[reason] = counts.get(reason, 0) + short.bit_count()
                left &= ~short
        unresolvable = self._unresolvable_so_far + (left & self._unresolvable_after).bit_count()
        passing = left
        for reason, nodes in self._rejected_after:
            counts[reason] = counts.get(reason, 0) + (nodes & left).bit_count()
            passing &= ~nodes
        return None if passing else (failure_message(self._size, counts.items()), unresolvable)


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())
