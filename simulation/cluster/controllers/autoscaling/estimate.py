"""How many new nodes of one pool the pending pods need, and in which zones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.controllers.workloads.daemon_set import DaemonSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.quantities import CPU, GPU, MEMORY
from simulation.model.selectors import ZONE_LABEL
from simulation.model.shapes import PodShape
from simulation.scheduler.dry_run import DryRun
from simulation.scheduler.state.gpus import gpu_need_milli

AT_ITS_MAXIMUM = "max node group size reached"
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


def estimate(cluster: Cluster, pool: PoolController, groups: Sequence[list[LivePod]]) -> Option:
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
        packer = _Packer(cluster, pool, dry_run)
        for group in sorted(groups, key=size, reverse=True):
            for pod in group:
                if reasons := packer.place(pod):
                    packer.option.refusals[pod.shape] = reasons
                    break
    return packer.option


class _Packer:
    def __init__(self, cluster: Cluster, pool: PoolController, dry_run: DryRun) -> None:
        self._cluster = cluster
        self._pool = pool
        self._dry_run = dry_run
        self.option = Option(pool)
        members = pool.members().values()
        assert pool.obj.autoscale is not None
        self._most_new_nodes = min(pool.obj.autoscale.max - len(members), _MOST_NODES_AT_ONCE)
        self._zone_sizes = Counter(node.spec.labels.get(ZONE_LABEL) for node in members)
        self._new_nodes: dict[str, None] = {}

    def place(self, pod: LivePod) -> list[str]:
        """Put the pod on a new node, or say why not."""
        if self._new_nodes and self._dry_run.place(pod, self._new_nodes):
            self.option.helped.append(pod)
            return []
        if len(self._new_nodes) >= self._most_new_nodes:
            return [AT_ITS_MAXIMUM]
        reasons: list[str] = []
        for number in self._next_in_each_zone():
            node = self._pool.obj.node(number)
            daemons = list(daemons_for(self._cluster, node))
            if refused := self._dry_run.add_node_for(pod, node, daemons):
                reasons += refused
                continue
            self._new_nodes[node.name] = None
            self._zone_sizes[node.labels.get(ZONE_LABEL)] += 1
            self.option.numbers.append(number)
            self.option.helped.append(pod)
            return []
        return list(dict.fromkeys(reasons))

    def _next_in_each_zone(self) -> list[int]:
        """A node's number decides its zone. The emptiest zone comes first, to keep them even."""
        zones: Sequence[str | None] = self._pool.obj.zones or (None,)
        firsts: dict[str | None, int] = {}
        for number in self._pool.free_numbers():
            if f"{self._pool.obj.meta.name}-{number}" not in self._new_nodes:
                firsts.setdefault(zones[number % len(zones)], number)
                if len(firsts) == len(set(zones)):
                    break
        return [firsts[zone] for zone in sorted(firsts, key=self._zone_sizes.__getitem__)]
