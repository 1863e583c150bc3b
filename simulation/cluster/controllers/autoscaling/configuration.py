"""The cluster autoscaler's settings: a real one's in the input, under the Scenario's own."""

from collections.abc import Callable

from simulation.cluster.core import Cluster, LivePod
from simulation.model.autoscaler_flags import (
    autoscaler_among,
    autoscaler_container,
    flags_of,
    node_groups_in,
)
from simulation.model.cluster_autoscaler import AutoscalerConfig, name_matcher
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject
from simulation.model.pods import PodObject


class Configuration:
    """Follows the autoscaler's Deployment, so that a change of flags takes effect in the run."""

    def __init__(self, cluster: Cluster, on_change: Callable[[], None]) -> None:
        self._cluster = cluster
        self._on_change = on_change
        foresight = cluster.foresight
        self.settings = cluster.settings.autoscaler
        self._key = ""
        if found := foresight.read(lambda given: autoscaler_among(given.objects)):
            self._key = found.meta.key
            self.settings = self.settings.over(flags_of(found).settings)
        self._groups = foresight.read(lambda given: node_groups_in(given.objects))
        self._started_ms = {
            f"{obj.meta.namespace}/{obj.meta.name}": obj.started_ms
            for obj in foresight.objects(PodObject)
            if obj.started_ms is not None
        }
        cluster.store.watch("Deployment", self._deployment_changed)

    def _deployment_changed(self, obj: ApiObject) -> None:
        if obj.meta.key != self._key:
            return
        is_there = self._key in self._cluster.store.objects and autoscaler_container(obj)
        flags = flags_of(obj).settings if is_there else {"enabled": False}
        self.settings = self._cluster.settings.autoscaler.over(flags)
        self._on_change()

    def is_expendable(self, pod: LivePod) -> bool:
        """Such a pod neither gets a node nor keeps one."""
        return pod.shape.priority < self.settings.expendable_priority_cutoff

    def created_ms(self, pod: LivePod) -> int:
        """A dump's pods are older than the run."""
        return pod.created_ms or min(self._started_ms.get(pod.key, 0), 0)

    def report_unknown_flags(self) -> None:
        """A provider that runs the autoscaler itself shows its status, and not its flags."""
        if self._groups and not self._key:
            text = "The cluster autoscaler's flags are not in the input, so it has the defaults"
            self._cluster.reports.assume("autoscaler_flags", text)

    def report_groups_without_nodes(self) -> None:
        """A real one may grow such a group, but only its provider knows what the nodes are like."""
        store = self._cluster.store
        pools = (each for each in store.of_kind("NodePool") if isinstance(each, NodePool))
        known = {group.name for pool in pools for group in pool.node_groups}
        for group in self._groups:
            if group.max and not group.size and group.name not in known:
                what = "A node group that has no node in the input"
                instead = "it never grows. Add a NodePool of its name, with a count of 0"
                self._cluster.reports.not_simulated(group.name.rpartition("/")[2], what, instead)

    def priority_of(self, pool: NodePool) -> int:
        """For the priority expander: that of the highest pattern that matches, or else -1."""
        names = [group.name for group in pool.node_groups] or [pool.meta.name]
        matching = (
            priority
            for config in self._cluster.store.of_kind("AutoscalerConfig")
            if isinstance(config, AutoscalerConfig)
            for priority, patterns in config.priorities.items()
            if any(name_matcher(pattern)(name) for pattern in patterns for name in names)
        )
        return max(matching, default=-1)
