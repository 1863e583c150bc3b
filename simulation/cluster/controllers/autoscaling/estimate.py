"""How many new nodes of one pool the pending pods need, and in which zones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.autoscaling.bounds import (
    AT_ITS_MAXIMUM,
    ClusterTotals,
    PoolSizes,
)
from simulation.cluster.controllers.autoscaling.lost_zones import is_lost
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.controllers.workloads.daemon_set import DaemonSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.model.cluster_autoscaler import AutoscalerSettings
from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.quantities import CPU, GPU, MEMORY
from simulation.model.selectors import ZONE_LABEL
from simulation.model.shapes import PodShape
from simulation.scheduler.dry_run import DryRun
from simulation.scheduler.state.gpus import gpu_need_milli

_MOST_NODES_AT_ONCE = 1000

# What the price expander takes a pod's requests to be worth: a GiB is about a seventh of a core,
# and a GPU about twenty cores. Only the proportions matter.
_WORTH_PER_MILLICORE, _WORTH_PER_BYTE, _WORTH_PER_GPU_MILLI = 1, 135 / 2**30, 20


@dataclass
class Option:
    """`refusals` says, for each shape that was left out, why this pool is no help to it."""

    pool: PoolController
    numbers: list[int] = field(default_factory=list)
    helped: list[LivePod] = field(default_factory=list)
    refusals: dict[PodShape, list[str]] = field(default_factory=dict)

    def waste(self) -> float:
        """The share of the new CPU, plus that of the new memory, that would be left idle."""
        allocatable = self.pool.obj.allocatable
        return sum(
            1 - self._requested(name) / (allocatable[name] * len(self.numbers))
            for name in (CPU, MEMORY)
            if allocatable.get(name)
        )

    def price_per_worth(self) -> float:
        price = self.pool.obj.price_per_hour
        worth = (
            self._requested(CPU) * _WORTH_PER_MILLICORE
            + self._requested(MEMORY) * _WORTH_PER_BYTE
            + sum(gpu_need_milli(pod.shape) for pod in self.helped) * _WORTH_PER_GPU_MILLI
        )
        return inf if price is None else price * len(self.numbers) / max(worth, 1)

    def _requested(self, resource: str) -> int:
        return sum(pod.shape.requests.get(resource, 0) for pod in self.helped)


def daemons_for(cluster: Cluster, node: Node) -> Iterator[Pod]:
    """The pods that DaemonSets would put on a new node."""
    for obj in cluster.store.of_kind("DaemonSet"):
        daemon_set = cluster.store.controllers[obj.meta.key]
        if isinstance(daemon_set, DaemonSetController):
            with suppress(Refused):
                if shape := daemon_set.shape_on(node):
                    yield Pod(-1, obj.meta.name, shape)


def up_to_minimum(cluster: Cluster, settings: AutoscalerSettings, pool: PoolController) -> Option:
    assert pool.obj.autoscale is not None
    with cluster.dispatcher.dry_run() as dry_run:
        packer = _Packer(cluster, settings, pool, dry_run)
        packer.fill_up_to(pool.obj.autoscale.min)
    return packer.option


def estimate(
    cluster: Cluster,
    settings: AutoscalerSettings,
    pool: PoolController,
    groups: Sequence[list[LivePod]],
) -> Option:
    """Pack the groups of identical pods into new nodes, the largest pods first."""
    allocatable = pool.obj.allocatable

    def size(group: list[LivePod]) -> float:
        requests = group[0].shape.requests
        return sum(
            requests.get(name, 0) / allocatable[name]
            for name in (CPU, MEMORY, GPU)
            if allocatable.get(name)
        )

    with cluster.dispatcher.dry_run() as dry_run:
        packer = _Packer(cluster, settings, pool, dry_run)
        for group in sorted(groups, key=size, reverse=True):
            for pod in group:
                if reasons := packer.place(pod):
                    packer.option.refusals[pod.shape] = reasons
                    break
    return packer.option


class _Packer:
    def __init__(
        self, cluster: Cluster, settings: AutoscalerSettings, pool: PoolController, dry_run: DryRun
    ) -> None:
        self._cluster = cluster
        self._pool = pool
        self._dry_run = dry_run
        self.option = Option(pool)
        self._sizes = PoolSizes(pool, settings)
        self._totals = ClusterTotals(cluster, settings)
        self._new_nodes: dict[str, None] = {}
        self._lost_zones = {zone for zone in pool.obj.zones if is_lost(cluster, zone)}

    def place(self, pod: LivePod) -> list[str]:
        """Put the pod on a new node, or say why not."""
        if self._new_nodes and self._dry_run.place(pod, self._new_nodes):
            self.option.helped.append(pod)
            return []
        reasons: list[str] = []
        for node, number in self._possible_nodes(reasons):
            daemons = list(daemons_for(self._cluster, node))
            if refused := self._dry_run.add_node_for(pod, node, daemons):
                reasons += refused
            else:
                self._add(node, number)
                self.option.helped.append(pod)
                return []
        return list(dict.fromkeys(reasons))

    def fill_up_to(self, size: int) -> None:
        while self._sizes.by_zone.total() < size and (
            found := next(self._possible_nodes([]), None)
        ):
            self._add(*found)

    def _add(self, node: Node, number: int) -> None:
        self._new_nodes[node.name] = None
        self._sizes.by_zone[node.labels.get(ZONE_LABEL)] += 1
        self._totals.add(node)
        self.option.numbers.append(number)

    def _possible_nodes(self, reasons: list[str]) -> Iterator[tuple[Node, int]]:
        """The next node of each zone that may grow. Why the others may not goes in `reasons`."""
        if len(self._new_nodes) >= _MOST_NODES_AT_ONCE:
            reasons.append(AT_ITS_MAXIMUM)
            return
        for number in self._next_in_each_zone():
            node, now_ms = self._pool.obj.node(number), self._cluster.clock.now_ms
            zone = node.labels.get(ZONE_LABEL)
            if zone in self._lost_zones:
                reasons.append("in backoff after failed scale-up")
            elif why := self._sizes.why_not_grow(zone, now_ms) or self._totals.why_not_add(node):
                reasons.append(why)
            else:
                yield node, number

    def _next_in_each_zone(self) -> list[int]:
        """A node's number decides its zone. The emptiest zone comes first, to keep them even."""
        pool = self._pool.obj
        firsts: dict[str | None, int] = {}
        for number in self._pool.free_numbers():
            if pool.node_name(number) not in self._new_nodes:
                firsts.setdefault(pool.zone_of(number), number)
                if len(firsts) >= len(set(pool.zones)):
                    break
        return [firsts[zone] for zone in sorted(firsts, key=self._sizes.by_zone.__getitem__)]
