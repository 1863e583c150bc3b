"""How far the cluster autoscaler may grow or shrink a pool, and which of its groups are healthy."""

from collections import Counter
from collections.abc import Iterable

from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.core import Cluster, LiveNode
from simulation.model.cluster_autoscaler import AutoscalerSettings, NodeGroup
from simulation.model.nodes import Node, NodePool
from simulation.model.quantities import CPU, MEMORY, Amounts
from simulation.model.selectors import ZONE_LABEL
from simulation.model.times import MINUTE_MS

AT_ITS_MAXIMUM = "max node group size reached"
BACKOFF_MS = 5 * MINUTE_MS


def too_many_unready(settings: AutoscalerSettings, unready: int, size: int) -> bool:
    return unready > max(settings.ok_unready_count, settings.max_unready_percentage / 100 * size)


def _zonal_groups(pool: NodePool) -> dict[str | None, NodeGroup]:
    """Each zone's own bounds, unless the pool's `autoscale` has been changed since."""
    groups: dict[str | None, NodeGroup] = {
        each.zone: each for each in pool.node_groups if each.zone
    }
    least, most = (sum(getattr(each, end) for each in groups.values()) for end in ("min", "max"))
    agree = pool.autoscale and (least, most) == (pool.autoscale.min, pool.autoscale.max)
    return groups if agree else {}


class PoolSizes:
    """One pool's nodes by zone, as they would be after the steps that a scan has planned."""

    def __init__(self, pool: PoolController, settings: AutoscalerSettings) -> None:
        assert pool.obj.autoscale is not None
        self._pool, self._bounds, self._settings = pool.obj, pool.obj.autoscale, settings
        self._groups = _zonal_groups(pool.obj)
        nodes = [node.spec for node in pool.members().values() if not pool.is_leaving(node)]
        self.by_zone = Counter(map(_zone, nodes))
        self._unready = Counter(_zone(node) for node in nodes if node.ready != "True")

    def why_not_grow(self, zone: str | None, now_ms: int) -> str | None:
        group = self._groups.get(zone)
        if self.by_zone.total() >= self._bounds.max or (group and self.by_zone[zone] >= group.max):
            return AT_ITS_MAXIMUM
        unready, size = self._unready[zone], self.by_zone[zone]
        if any(each.zone is None for each in self._pool.node_groups):
            unready, size = self._unready.total(), self.by_zone.total()
        if too_many_unready(self._settings, unready, size):
            return "not ready for scale-up"
        failed = any(each.backoff and each.zone in (None, zone) for each in self._pool.node_groups)
        return "in backoff after failed scale-up" if failed and now_ms < BACKOFF_MS else None

    def why_not_remove(self, node: LiveNode) -> str | None:
        if self.by_zone.total() <= self._bounds.min:
            return f"its pool would fall below {self._bounds.min} nodes"
        zone = _zone(node.spec)
        if (group := self._groups.get(zone)) and self.by_zone[zone] <= group.min:
            return f"its pool would fall below {group.min} nodes in zone {zone}"
        return None

    def remove(self, node: LiveNode) -> None:
        self.by_zone[_zone(node.spec)] -= 1


class ClusterTotals:
    """The limits on the whole cluster: its nodes, cores and memory."""

    def __init__(self, cluster: Cluster, settings: AutoscalerSettings) -> None:
        self._most_nodes = settings.max_nodes_total
        self._nodes = len(cluster.nodes.by_name)
        ranges = (CPU, 1000, settings.total_cores), (MEMORY, 2**30, settings.total_memory_gib)
        self._limits = {name: [n * unit for n in ends] for name, unit, ends in ranges if ends}
        self._totals: Counter[str] = Counter()
        self._count((node.spec for node in cluster.nodes.by_name.values()), 1)

    def why_not_add(self, node: Node) -> str | None:
        if 0 < self._most_nodes <= self._nodes:
            return "max total nodes in cluster reached"
        size = _machine_size(node)
        over = (n for n, (_, most) in self._limits.items() if self._totals[n] + size[n] > most)
        return next((f"max cluster {name} limit reached" for name in over), None)

    def why_not_remove(self, node: Node) -> str | None:
        size = _machine_size(node)
        under = (n for n, (least, _) in self._limits.items() if self._totals[n] - size[n] < least)
        return next((f"the cluster would fall below its least {name}" for name in under), None)

    def add(self, node: Node) -> None:
        self._nodes += 1
        self._count([node], 1)

    def remove(self, node: Node) -> None:
        self._nodes -= 1
        self._count([node], -1)

    def _count(self, nodes: Iterable[Node], sign: int) -> None:
        for node in nodes if self._limits else ():
            for name, amount in _machine_size(node).items():
                self._totals[name] += sign * amount


def _machine_size(node: Node) -> Amounts:
    """The limits count capacity. What is allocatable of the cores rounds up to that."""
    cores = -(-node.allocatable.get(CPU, 0) // 1000)
    return {CPU: cores * 1000, MEMORY: node.allocatable.get(MEMORY, 0)}


def _zone(node: Node) -> str | None:
    return node.labels.get(ZONE_LABEL)
