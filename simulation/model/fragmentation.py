"""Idle GPU that the pods of a mix could not use, as Weng et al. (USENIX ATC 2023) measure it.

A node's idle GPU is a row of pieces, in thousandths: what is left of each shared device, and last
its idle devices together. A pod can use a piece, and so run at all, only if the piece is as big
as its need. So one table of counts, by kind of node, free CPU and size, answers for any piece.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from simulation.model.pod_mix import NodeRules, PodMix, needing_gpus

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Fragmentation:
    """`accepted` says which of the nodes some rules accept. Nodes that the same rules accept are
    of one `kind`, and `runs_on` says for each of `classes` which kinds it can run on.
    """

    def __init__(self, mix: PodMix, nodes: int, accepted: Callable[[NodeRules], Mask]) -> None:
        self.pods = max(sum(mix.values()), 1)
        self.classes = classes = needing_gpus(mix)
        places = {rules: at for at, rules in enumerate(dict.fromkeys(c.rules for c in classes))}
        by_rules = np.zeros((len(places), nodes), np.bool_)
        self.kind: Ints = np.zeros(nodes, np.int64)
        examples = np.zeros(min(nodes, 1), np.intp)
        for rules, at in places.items():
            by_rules[at] = accepted(rules)
            split = 2 * self.kind + by_rules[at]
            _, examples, self.kind = np.unique(split, return_index=True, return_inverse=True)
        self.runs_on: Mask = by_rules[:, examples][[places[each.rules] for each in classes]]

        cpu_milli = np.array([each.cpu_milli for each in classes], np.int64)
        gpu_milli = np.array([each.gpu_milli for each in classes], np.int64)
        self._cpu_steps, cpu_step = np.unique(cpu_milli, return_inverse=True)
        self._gpu_steps, gpu_step = np.unique(gpu_milli, return_inverse=True)
        size = len(examples), len(self._cpu_steps) + 1, len(self._gpu_steps) + 1
        able = np.zeros(size, np.int64)
        which, kind = self.runs_on.nonzero()
        counts = np.array([*classes.values()], np.int64)
        np.add.at(able, (kind, cpu_step[which] + 1, gpu_step[which] + 1), counts[which])
        self._unable = (self.pods - able.cumsum(1).cumsum(2)).ravel()
        self._strides = size[1] * size[2], size[2]

    def lost(self, kind: Ints, free_cpu_milli: Ints, pieces: Ints) -> Ints:
        """Each piece times how many pods could not use it. Divide by `pods` for the expectation.

        Whole numbers keep equal nodes exactly equal, so that ties are ties.
        """
        cpu_step = self._cpu_steps.searchsorted(free_cpu_milli, "right")
        row = kind * self._strides[0] + cpu_step * self._strides[1]
        gpu_step = self._gpu_steps.searchsorted(pieces, "right")
        lost: Ints = pieces * self._unable.take(row[:, None] + gpu_step)
        return lost
