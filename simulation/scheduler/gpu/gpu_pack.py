"""`gpu-pack`: the placement that puts the least GPU at risk of never being allocated."""

import numpy as np

from simulation.model.pod_mix import PodClass, PodMix, needing_gpus
from simulation.model.pods import Pod
from simulation.model.quantities import GPU_MILLI_PER_DEVICE
from simulation.scheduler.arrays import Ints
from simulation.scheduler.gpu.pieces import Floats, FreeResources, fragmentation_on, growth
from simulation.scheduler.gpu.pod_mix_scheduler import PodMixScheduler, size_of
from simulation.scheduler.ranking import savings
from simulation.scheduler.state.table import NodeTable

_RISKS = ("LeastFragmented", "LeastStarved", "LeastContested")
# Neither needs tuning: halving or doubling one moves the mean gain over `fgd` by under 0.1 points.
_MARGIN_IN_DEVIATIONS = 0.5
_CONTEST_WEIGHT = 0.2


class GpuPack(PodMixScheduler):
    """The node where three risks, each in thousandths of a GPU, grow least in sum."""

    name = "gpu-pack"

    def score_size(self, size: PodClass, nodes: NodeTable) -> tuple[Ints, Ints]:
        risks, device = self._forecast(nodes).risks(size, nodes)
        return -risks.sum(0), device

    def score_parts(self, pod: Pod, nodes: NodeTable) -> dict[str, Ints]:
        risks, _ = self._forecast(nodes).risks(PodClass(*size_of(pod)), nodes)
        return dict(zip(_RISKS, map(savings, risks), strict=True))

    def _forecast(self, nodes: NodeTable) -> "DemandForecast":
        return nodes.cache.topology.remember(
            (self, "forecast"), lambda: DemandForecast(self.context.pod_mix, nodes.all)
        )


class DemandForecast:
    """The demand on each kind of node, if every class of pod spreads over the GPUs it may use.

    Arrays have a row for CPU and one for memory, and a column for each kind of node.
    """

    def __init__(self, mix: PodMix, nodes: NodeTable) -> None:
        self._measure = measure = fragmentation_on(nodes.cache.topology, needing_gpus(mix))
        classes, runs_on = measure.classes, measure.runs_on
        capacity = np.bincount(measure.kind, nodes.allocatable_gpus, runs_on.shape[1]).astype(float)
        counts = np.array([*classes.values()], np.float64)
        gpus = np.array([each.gpu_milli for each in classes]) / GPU_MILLI_PER_DEVICE
        asks = np.array([[c.cpu_milli for c in classes], [c.memory_bytes for c in classes]], float)

        # For each class and kind, how many pods come for each GPU.
        arrivals = _ratio(counts, runs_on @ capacity)[:, None] * runs_on
        demand = gpus @ arrivals
        self._contest = _ratio(demand * capacity.sum(), np.asarray(demand @ capacity))
        per_gpu = _ratio(asks @ arrivals, demand)
        excess = asks[:, :, None] - per_gpu[:, None, :] * gpus[:, None]
        deviation = np.sqrt(_ratio((arrivals * excess**2).sum(1), demand))
        self._is_needed = per_gpu > 0
        self._gpus_fed_per_unit = _ratio(np.ones_like(per_gpu), per_gpu)
        self._squared_margin = (_MARGIN_IN_DEVIATIONS * _ratio(deviation, per_gpu)) ** 2

    def risks(self, pod: PodClass, nodes: NodeTable) -> tuple[Ints, Ints]:
        """A row for each of _RISKS with its growth on each node, and each node's best device."""
        free = FreeResources.of(nodes)
        kind = self._measure.kind.take(free.rows)
        risks = np.empty((len(_RISKS), len(kind)))
        risks[0], device = growth(self._measure, pod, free)

        # The first axis is before and after the placement.
        taken = np.array([[[0], [0], [0]], [[pod.gpu_milli], [pod.cpu_milli], [pod.memory_bytes]]])
        left = np.array([free.pieces.sum(1), free.cpu_milli, free.memory_bytes]) - taken
        before, after = self._starved_gpus(kind, np.maximum(left, 0))
        risks[1] = (after - before) * GPU_MILLI_PER_DEVICE

        risks[2] = self._contest[kind] * (_CONTEST_WEIGHT * pod.gpu_milli)
        # Round up, so that a pod which needs no GPU prefers no risk at all to a slight one.
        return np.ceil(risks).astype(np.int64), device

    def _starved_gpus(self, kind: Ints, left: Ints) -> Floats:
        """Idle GPUs that lack the CPU to be used, plus those that lack the memory.

        This is max(0, x) with its corner rounded by how much the expected pods vary, so a node that
        is close to running short is already a little at risk.
        """
        gpus = left[:, :1] / GPU_MILLI_PER_DEVICE
        unfed = gpus - left[:, 1:] * self._gpus_fed_per_unit.take(kind, 1)
        twice = unfed + np.sqrt(unfed * unfed + gpus * self._squared_margin.take(kind, 1))
        starved: Floats = (twice * self._is_needed.take(kind, 1)).sum(1) / 2
        return starved


def _ratio(part: Floats, whole: Floats) -> Floats:
    """0 where there is no whole."""
    ratio: Floats = np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0)
    return ratio
