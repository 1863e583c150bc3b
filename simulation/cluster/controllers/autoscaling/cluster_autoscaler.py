"""The cluster autoscaler, for pools that have `autoscale`.

It scans at the real interval, but only after something has changed or when something is due.
"""

from simulation.cluster.controllers.autoscaling.bounds import too_many_unready
from simulation.cluster.controllers.autoscaling.configuration import Configuration
from simulation.cluster.controllers.autoscaling.scale_down import ScaleDown
from simulation.cluster.controllers.autoscaling.scale_up import SOURCE, ScaleUp
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.core import Alarm, Cluster, LiveNode, LivePod, PodChange, Stage
from simulation.cluster.core.skipping import skip_always
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject

_CHANGES_THAT_MATTER = (PodChange.ADDED, PodChange.BOUND, PodChange.FINISHED, PodChange.REMOVED)


class ClusterAutoscaler:
    """Does nothing, and costs nothing, until there is a pool to scale."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._scanner: _Scanner | None = None
        cluster.store.watch("NodePool", self._pool_changed)

    def _pool_changed(self, obj: ApiObject) -> None:
        if self._scanner is None and isinstance(obj, NodePool) and obj.autoscale:
            self._scanner = _Scanner(self._cluster)
        if self._scanner:
            self._scanner.pool_changed(obj)


class _Scanner:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._configuration = Configuration(cluster, self._settings_changed)
        self._up = ScaleUp(cluster, self._configuration)
        self._down = ScaleDown(cluster, self._configuration)
        self._pools: dict[str, PoolController] = {}
        self._unready: dict[str, None] = {}
        self._halted = False
        self._next_scan = Alarm(cluster.clock, Stage.EVENTS, self._scan)
        cluster.busy_checks.append(self._is_busy)
        cluster.informer.watch_all(self._pod_changed, skip_always)
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.component(Budgets).on_change.subscribe(self._changed)
        self._settings_changed()

    def _is_busy(self) -> bool:
        return bool(self._up.pending) and self._next_scan.at_ms is not None

    def pool_changed(self, obj: ApiObject) -> None:
        pool = self._cluster.store.controllers.get(obj.meta.key)
        if isinstance(pool, PoolController) and isinstance(obj, NodePool) and obj.autoscale:
            self._pools[obj.meta.name] = pool
            for node in pool.members().values():
                self._node_changed(node)
            self._changed()
        else:
            self._pools.pop(obj.meta.name, None)

    def _settings_changed(self) -> None:
        for pod in self._cluster.pods.by_key.values():
            self._pod_changed(pod, PodChange.ADDED)
        for node in self._cluster.nodes.by_name.values():
            self._node_changed(node)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        on_dead_node = change == PodChange.TERMINATING and pod.node is not None and pod.node.failed
        if change in _CHANGES_THAT_MATTER or on_dead_node:
            self._up.note(pod, change)
            self._down.note(pod, change)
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
        interval_ms = self._configuration.settings.scan_interval_ms
        self._next_scan.set_no_later_than(at_ms + -at_ms % interval_ms)

    def _scan(self) -> None:
        if not self._pools or not self._configuration.settings.enabled or self._is_halted():
            return
        now_ms = self._cluster.clock.now_ms
        if grown := self._up.grow(list(self._pools.values())):
            self._down.grew(grown)
            self._scan_by(now_ms + 1)
            return
        down_ms = self._down.shrink(self._pools, may_remove=not self._up.is_waiting)
        for due_ms in (self._up.due_ms, down_ms):
            if due_ms is not None:
                self._scan_by(max(due_ms, now_ms + 1))

    def _is_halted(self) -> bool:
        unready, size = len(self._unready), len(self._cluster.nodes.by_name)
        was_halted = self._halted
        self._halted = too_many_unready(self._configuration.settings, unready, size)
        if self._halted and not was_halted:
            message = f"Cluster is not ready for autoscaling: {unready} of {size} nodes are unready"
            self._cluster.reports.warn(message)
            for pool in self._pools.values():
                self._cluster.reports.event(
                    pool.key, "ClusterUnhealthy", message, source=SOURCE, warning=True
                )
        return self._halted
