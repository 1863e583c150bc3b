"""`best-fit`: the tightest fit by CPU and GPU."""

from simulation.model.pods import Pod
from simulation.scheduler.arrays import Ints
from simulation.scheduler.gpu.pieces import FreeResources
from simulation.scheduler.ranking import RankingScheduler, savings
from simulation.scheduler.state.table import NodeTable

# The published policy weighs 128 cores and 8 GPUs alike.
_CORES_PER_GPU = 128 // 8


class BestFit(RankingScheduler):
    """The node with the least left over, counted in millicores, and its fullest device."""

    name = "best-fit"

    def score(self, pod: Pod, nodes: NodeTable) -> Ints:
        # The pod takes the same from any node, so ranking by what is free now is enough.
        cpu, gpu = _left(nodes)
        return -cpu - gpu

    def score_parts(self, pod: Pod, nodes: NodeTable) -> dict[str, Ints]:
        cpu, gpu = _left(nodes)
        return {"LeastCpuLeft": savings(cpu), "LeastGpuLeft": savings(gpu)}


def _left(nodes: NodeTable) -> tuple[Ints, Ints]:
    free = FreeResources.of(nodes)
    return free.cpu_milli, _CORES_PER_GPU * free.pieces.sum(1)
