"""Notes the times that the input did not give, at the moment when the run first relies on one."""

from simulation.cluster.core import Blueprint, Cluster, LiveNode, LivePod, NodePhase
from simulation.cluster.kubelet.behaviors import Behaviors
from simulation.model.nodes import NodePool
from simulation.model.objects import object_key
from simulation.model.selectors import POOL_LABEL

_STARTUP = (
    "New pods are taken to start at once, and to be ready at their first probe: "
    "give the real time as `startup` in the Scenario's behaviors"
)
_SHUTDOWN = (
    "Pods are taken to need their whole grace period to stop: "
    "give the real time as `shutdown` in the Scenario's behaviors"
)
_BOOT = "New nodes are taken to be ready at once: give the real time as their pool's `bootTime`"


class Assumptions:
    """What is there from time 0 rests on none of these."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._behaviors = Behaviors(cluster.settings.behaviors)
        self._started: set[Blueprint] = set()
        self._stopped: set[Blueprint] = set()
        cluster.blueprints.on_forget.subscribe(self._stopped.discard)
        self._nodes_seen = 0
        self.timed_boots: set[str] = set()  # Nodes whose boot time did not come from their pool.
        cluster.pods.on_watched_start.subscribe(self._pod_started)
        cluster.pods.on_terminating.subscribe(self._pod_terminating)
        cluster.nodes.on_change.subscribe(self._node_changed)

    def _pod_started(self, pod: LivePod) -> None:
        cluster, blueprint = self._cluster, pod.blueprint
        if pod.owner is None or not pod.owner.keeps_pods_ready:
            return
        if blueprint in self._started or not cluster.clock.now_ms:
            return
        self._started.add(blueprint)
        observed = cluster.admission.observations.of(blueprint.template)
        is_learned = observed is not None and observed.ready_after_ms is not None
        if not is_learned and self._behaviors.of(blueprint.spec).pod_wide.startup_ms is None:
            cluster.reports.assume("startup", _STARTUP, pod.owner.workload)

    def _pod_terminating(self, pod: LivePod) -> None:
        # On a failed node it stays for as long as the node is down, however quick it is.
        if pod.blueprint in self._stopped or not pod.running or (pod.node and pod.node.failed):
            return
        if pod.owner is not None:
            self._stopped.add(pod.blueprint)
        if self._behaviors.of(pod.blueprint.spec).pod_wide.shutdown_ms is None:
            own_key = object_key("Pod", pod.shape.namespace, pod.name)
            key = pod.owner.workload if pod.owner else own_key
            self._cluster.reports.assume("shutdown", _SHUTDOWN, key)

    def _node_changed(self, node: LiveNode) -> None:
        if node.id < self._nodes_seen or node.phase is not NodePhase.RUNNING:
            return
        self._nodes_seen = node.id + 1
        key = object_key("NodePool", "", node.spec.labels.get(POOL_LABEL, ""))
        pool = self._cluster.store.objects.get(key)
        is_new = self._cluster.clock.now_ms > 0 and node.name not in self.timed_boots
        if is_new and isinstance(pool, NodePool) and "bootTime" not in pool.manifest["spec"]:
            self._cluster.reports.assume("boot_time", _BOOT, key)
