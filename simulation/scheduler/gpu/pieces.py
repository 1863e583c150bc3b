"""Nodes' free GPU, device by device, and how placing a pod changes its fragmentation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulation.model.fragmentation import Fragmentation
from simulation.model.pod_mix import NodeRules, PodClass, PodMix
from simulation.model.quantities import CPU, GPU_MILLI_PER_DEVICE, MEMORY
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.state.table import NodeTable
from simulation.scheduler.state.topology import Topology

Floats = NDArray[np.float64]

#: In place of a device's number: take idle devices, whichever they are.
IDLE = -1

_DOES_NOT_FIT = np.iinfo(np.int64).max


class FreeResources(NamedTuple):
    """`pieces` has a row per node: what is left of each shared GPU, then all idle GPUs in one."""

    rows: Rows
    cpu_milli: Ints
    memory_bytes: Ints
    pieces: Ints

    @classmethod
    def of(cls, nodes: NodeTable) -> "FreeResources":
        # Straight from the columns: this runs for every pod, mostly on a handful of nodes.
        columns = nodes.cache.columns
        rows = np.arange(len(nodes)) if nodes.rows is None else nodes.rows
        free = columns.allocatable.take(rows, 1) - columns.used.take(rows, 1)
        devices = columns.gpu_free_milli.take(rows, 0)
        devices[devices == GPU_MILLI_PER_DEVICE] = 0
        idle = columns.gpu_largest_free_milli.take(rows)
        idle[idle < GPU_MILLI_PER_DEVICE] = 0
        pieces = np.concatenate([devices, idle[:, None]], 1)
        return cls(rows, free[columns.resources[CPU]], free[columns.resources[MEMORY]], pieces)


def fragmentation_on(topology: Topology, mix: PodMix) -> Fragmentation:
    def accepted(rules: NodeRules) -> Mask:
        selected = topology.matching(rules.selector) & topology.matching_any(rules.required)
        return selected & ~topology.taints.count(rules.is_repelled_by).astype(np.bool_)

    return Fragmentation(mix, topology.size, accepted)


def growth(measure: Fragmentation, pod: PodClass, free: FreeResources) -> tuple[Floats, Ints]:
    """How much each node's expected fragmentation would grow, and the device where it is least."""
    kind, pieces = measure.kind.take(free.rows), free.pieces
    before = measure.lost(kind, free.cpu_milli, pieces).sum(1)
    free_cpu = free.cpu_milli - pod.cpu_milli
    share, width = pod.gpu_milli % GPU_MILLI_PER_DEVICE, pieces.shape[1]
    if not share:
        left = pieces.copy()
        left[:, -1] -= pod.gpu_milli
        after = measure.lost(kind, free_cpu, left).sum(1)
        return (after - before) / measure.pods, np.full(len(pieces), IDLE)

    # Columns: each piece now, each with the share taken, and the rest of a newly shared GPU.
    cases = np.empty((len(pieces), 2 * width + 1), np.int64)
    cases[:, :width] = pieces
    cases[:, width:-1] = pieces - share
    cases[:, -2] -= GPU_MILLI_PER_DEVICE - share
    cases[:, -1] = GPU_MILLI_PER_DEVICE - share
    lost = measure.lost(kind, free_cpu, cases)
    change = lost[:, width:-1] - lost[:, :width]
    change[:, -1] += lost[:, -1]
    # Among equally good devices, take the fullest.
    rank = change * (GPU_MILLI_PER_DEVICE + 1) + np.minimum(pieces, GPU_MILLI_PER_DEVICE)
    rank[pieces < share] = _DOES_NOT_FIT
    device = rank.argmin(1)
    after = lost[:, :width].sum(1) + change[np.arange(len(pieces)), device]
    device[device == width - 1] = IDLE
    return (after - before) / measure.pods, device
