"""How much GPU was idle over time, and how much of that the run's pods could not have used."""

from dataclasses import dataclass

import numpy as np

from simulation.journal import RowKind
from simulation.model.fragmentation import Fragmentation
from simulation.model.pod_mix import NodeRules, PodMix, mix_from_json, needing_gpus, typical
from simulation.model.quantities import CPU, GPU, GPU_MILLI_PER_DEVICE
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Flags, Floats, Ints, flags, lasts, sums
from simulation.results.index.intervals import StepFunction
from simulation.results.index.nodes import labels_of, taints_of


@dataclass(frozen=True)
class GpuWaste:
    """In thousandths of a GPU. `fragmented` is for typical pods, `stranded` for all GPU pods."""

    idle: StepFunction
    fragmented: StepFunction
    stranded: StepFunction


def gpu_waste(index: Index, nodes: Flags | None = None) -> GpuWaste | None:
    """Of the whole cluster, or of the nodes that are flagged. `None` if no node has a GPU."""
    if GPU not in index.resources:
        return None
    node, at_ms, figures = _changes(index)
    times, places = np.unique(np.append(at_ms, 0), return_inverse=True)
    counted = 1 if nodes is None else nodes[node]
    real = times <= index.journal.end_ms

    def total(changes: Floats) -> StepFunction:
        running = np.cumsum(sums(places[:-1], changes * counted, len(times)))
        # Rounding removes floating-point error, so that nothing is exactly 0.
        return StepFunction(times[real], running[real].round(3).clip(0))

    return GpuWaste(*map(total, figures))


@cached_per_index
def _changes(index: Index) -> tuple[Ints, Ints, list[Floats]]:
    """Each node and instant at which something changed, and by how much each figure did."""
    node, at_ms, version, free_cpu, pieces = _states(index)
    mix = mix_from_json(index.journal.run.get("pod_mix"))
    versions, version = np.unique(version, return_inverse=True)
    manifests = [index.nodes.values[each]["manifest"] for each in versions.tolist()]
    described = [(each["metadata"]["name"], labels_of(each), taints_of(each)) for each in manifests]

    def accepted(rules: NodeRules) -> Flags:
        return flags(rules.accept(*each) for each in described)

    def lost_to(pods: PodMix) -> Floats:
        measure = Fragmentation(pods, len(versions), accepted)
        lost: Floats = measure.lost(measure.kind[version], free_cpu, pieces).sum(1) / measure.pods
        return lost

    idle, gpu_pods = pieces.sum(1).astype(np.float64), needing_gpus(mix)
    figures = (
        idle,
        lost_to(typical(mix)) if mix else 0 * idle,
        lost_to(gpu_pods) if gpu_pods else 0 * idle,
    )
    # A node's last state is all zeros, so differences do not leak into the next node.
    return node, at_ms, [np.diff(each, prepend=0) for each in figures]


def _states(index: Index) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """In order of node and time: the node, the time, its version, its free CPU and its pieces."""
    journal, pods, nodes = index.journal, index.pods, index.nodes
    gpu_milli = nodes.allocatable[GPU]
    members = nodes.members[gpu_milli[nodes.members.value] > 0]
    held = pods.reservations[np.isin(pods.node[pods.reservations.owner], members.owner)]
    node = np.tile(np.concatenate([members.owner, pods.node[held.owner]]), 2)
    at_ms = np.concatenate([members.start_ms, held.start_ms, members.end_ms, held.end_ms])
    order = np.lexsort((at_ms, node))
    node, at_ms = node[order], at_ms[order]
    settled = lasts(node) | lasts(at_ms)

    def running(of_nodes: Floats | Ints, of_pods: Floats | Ints) -> Ints:
        """Every interval ends, so one node's sum is back at 0 before the next one's begins."""
        amounts = np.concatenate([of_nodes, of_pods]).astype(np.int64)
        return np.cumsum(np.concatenate([amounts, -amounts])[order])[settled]

    asked = pods.templates.requests[GPU][held.value].astype(np.int64)
    share = asked % GPU_MILLI_PER_DEVICE
    last_row = journal.latest(journal.rows(RowKind.POD_DEVICES), pods.count, journal.never)
    bits = journal.cells(journal.a, last_row, 0)[held.owner] * (share > 0)
    devices = int(bits.max(initial=0)).bit_length()
    pieces = np.zeros((np.count_nonzero(settled), devices + 1), np.int64)
    idle = running(gpu_milli[members.value], share - asked)
    for device in range(devices):
        taken = running(np.zeros(len(members)), share * (bits >> device & 1))
        pieces[:, device] = (GPU_MILLI_PER_DEVICE - taken) * (taken > 0)
        idle -= GPU_MILLI_PER_DEVICE * (taken > 0)
    pieces[:, -1] = idle
    version = running(members.value + 1, np.zeros(len(held))) - 1
    pieces[version < 0] = 0
    cpu = nodes.allocatable[CPU][members.value], -pods.templates.requests[CPU][held.value]
    return node[settled], at_ms[settled], version, running(*cpu), pieces.clip(0)
