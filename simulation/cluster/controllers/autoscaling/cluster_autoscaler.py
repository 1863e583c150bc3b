"""The cluster autoscaler, for pools that have `autoscale`.

It scans at the real interval, but only after something has changed or when something is due.
"""

from simulation.cluster.controllers.autoscaling.scale_down import ScaleDown
from simulation.cluster.controllers.autoscaling.scale_up import SOURCE, ScaleUp
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.core import Alarm, Cluster, LiveNode, LivePod, PodChange, Stage
from simulation.cluster.core.skipping import skip_always
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject

# With more nodes unready than both of these, it takes the cluster to be broken and does nothing.
_UNREADY_NODES_TOLERATED = 3
_UNREADY_SHARE_TOLERATED = 0.45

_CHANGES_THAT_MATTER = (PodChange.ADDED, PodChange.BOUND, PodChange.FINISHED, PodChange.REMOVED)


class ClusterAutoscaler:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._interval_ms = cluster.settings.autoscaler.scan_interval_ms
        self._up = ScaleUp(cluster)
        self._down = ScaleDown(cluster)
        self._pools: dict[str, PoolController] = {}
        self._unready: dict[str, None] = {}
        self._watching = self._halted = False
        self._next_scan = Alarm(cluster.clock, Stage.EVENTS, self._scan)
        cluster.store.watch("NodePool", self._pool_changed)
        cluster.busy_checks.append(self._is_busy)

    def _is_busy(self) -> bool:
        return bool(self._up.pending) and self._next_scan.at_ms is not None

    def _pool_changed(self, obj: ApiObject) -> None:
        pool = self._cluster.store.controllers.get(obj.meta.key)
        if isinstance(pool, PoolController) and isinstance(obj, NodePool) and obj.autoscale:
            self._pools[obj.meta.name] = pool
            self._watch()
            for node in pool.members().values():
                self._node_changed(node)
            self._changed()
        else:
            self._pools.pop(obj.meta.name, None)

    def _watch(self) -> None:
        """Not before there is a pool to scale, so that other runs pay nothing."""
        if not self._watching:
            cluster, self._watching = self._cluster, True
            cluster.informer.watch_all(self._pod_changed, skip_always)
            cluster.nodes.on_change.subscribe(self._node_changed)
            cluster.component(Budgets).on_change.subscribe(self._changed)
            for pod in cluster.pods.by_key.values():
                self._pod_changed(pod, PodChange.ADDED)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        if change in _CHANGES_THAT_MATTER:
            self._up.note(pod, change)
            if pod.node_name is not None:
                self._down.changed_nodes[pod.node_name] = None
            self._changed()

    def _node_changed(self, node: LiveNode) -> None:
        self._down.changed_nodes[node.name] = None
        self._unready.pop(node.name, None)
        if node.spec.ready != "True" and node.name in self._cluster.nodes.by_name:
            self._unready[node.name] = None
        self._changed()

    def _changed(self) -> None:
        self._down.changed_ms = self._cluster.clock.now_ms
        self._scan_by(self._cluster.clock.now_ms + 1)

    def _scan_by(self, at_ms: int) -> None:
        self._next_scan.set_no_later_than(at_ms + -at_ms % self._interval_ms)

    def _scan(self) -> None:
        if not self._pools or self._is_halted():
            return
        now_ms = self._cluster.clock.now_ms
        if self._up.grow(list(self._pools.values())):
            self._down.grown_ms = now_ms
            self._scan_by(now_ms + 1)
        elif (due_ms := self._down.shrink(self._pools)) is not None:
            self._scan_by(max(due_ms, now_ms + 1))

    def _is_halted(self) -> bool:
        unready, size = len(self._unready), len(self._cluster.nodes.by_name)
        was_halted = self._halted
        self._halted = unready > max(_UNREADY_NODES_TOLERATED, _UNREADY_SHARE_TOLERATED * size)
        if self._halted and not was_halted:
            message = f"Cluster is not ready for autoscaling: {unready} of {size} nodes are unready"
            self._cluster.reports.warn(message)
            for pool in self._pools.values():
                self._cluster.reports.event(
                    pool.key, "ClusterUnhealthy", message, source=SOURCE, warning=True
                )
        return self._halted
