"""A base for policies that score a node by how useful it stays to the input's other pods."""

from typing import NamedTuple

import numpy as np

from simulation.model.pod_mix import PodClass
from simulation.model.pods import Pod
from simulation.model.quantities import CPU, GPU_MILLI_PER_DEVICE, MEMORY
from simulation.scheduler.arrays import Ints
from simulation.scheduler.gpu.pieces import IDLE
from simulation.scheduler.ranking import RankingScheduler
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.scheduler.state.table import NodeTable

_MOST_REMEMBERED_NODES = 2**22


class _SizeScores(NamedTuple):
    """For one size of pod, with an element for every node of the cluster."""

    size: PodClass
    generation: Ints
    score: Ints
    device: Ints


class PodMixScheduler(RankingScheduler):
    """Caches each node's score for each size of pod, until that node changes."""

    def score_size(self, size: PodClass, nodes: NodeTable) -> tuple[Ints, Ints]:
        """Each node's score, and the device that a share would take there, or IDLE."""
        raise NotImplementedError

    def score(self, pod: Pod, nodes: NodeTable) -> Ints:
        known, generation = self._known(pod, nodes), nodes.cache.columns.generation
        changed = nodes.where(nodes.pick(known.generation != generation))
        if len(changed):
            rows = changed.rows
            known.score[rows], known.device[rows] = self.score_size(known.size, changed)
            known.generation[rows] = generation[rows]
        return nodes.pick(known.score)

    def choose_devices(self, pod: Pod, nodes: NodeTable, position: int) -> int:
        if not pod.shape.gpu_milli:
            return 0
        row = position if nodes.rows is None else nodes.rows[position]
        device = int(self._known(pod, nodes).device[row])
        if device != IDLE:
            return 1 << device
        free_milli = nodes.cache.columns.gpu_free_milli[row].tolist()
        idle = (at for at, left in enumerate(free_milli) if left == GPU_MILLI_PER_DEVICE)
        return next((1 << at for at in idle), 0)

    def _known(self, pod: Pod, nodes: NodeTable) -> _SizeScores:
        topology = nodes.cache.topology
        by_size: dict[tuple[int, ...], _SizeScores] = topology.remember((self, "sizes"), dict)
        size = size_of(pod)
        if size not in by_size:
            if len(by_size) * topology.size > _MOST_REMEMBERED_NODES:
                by_size.clear()
            by_size[size] = _SizeScores(PodClass(*size), *np.full((3, topology.size), -1))
        return by_size[size]


def size_of(pod: Pod) -> tuple[int, int, int]:
    requests = pod.shape.requests
    return requests.get(CPU, 0), requests.get(MEMORY, 0), gpu_need_milli(pod.shape)
