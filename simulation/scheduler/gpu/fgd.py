"""`fgd`: fragmentation gradient descent, from Weng et al., "Beware of Fragmentation"."""

from functools import cached_property

import numpy as np

from simulation.model.pod_mix import PodClass, PodMix, typical
from simulation.model.quantities import GPU_MILLI_PER_DEVICE
from simulation.scheduler.arrays import Ints
from simulation.scheduler.gpu.pieces import FreeResources, fragmentation_on, growth
from simulation.scheduler.gpu.pod_mix_scheduler import PodMixScheduler
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.table import NodeTable

# The score is 0 long before this, and `exp` would overflow some way after.
_MOST_GPUS = 100


class Fgd(PodMixScheduler):
    """The node and device where the fragmentation that typical pods would meet grows least."""

    name = "fgd"

    @cached_property
    def _typical(self) -> PodMix:
        return typical(self.context.pod_mix)

    def score_size(self, size: PodClass, nodes: NodeTable) -> tuple[Ints, Ints]:
        topology = nodes.cache.topology
        measure = topology.remember(
            (self, "measure"), lambda: fragmentation_on(topology, self._typical)
        )
        milli, device = growth(measure, size, FreeResources.of(nodes))
        gpus = np.minimum(milli / GPU_MILLI_PER_DEVICE, _MOST_GPUS)
        # Keep the rounding: it makes many ties, and the fixed order of ties is what packs nodes.
        return (MAX_SCORE / (1 + np.exp(gpus))).astype(np.int64), device
