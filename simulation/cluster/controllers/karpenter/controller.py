"""Puts Karpenter's parts together, and wakes each with the changes that concern it."""

from simulation.cluster.controllers.autoscaling.lost_zones import next_recovery_ms
from simulation.cluster.controllers.karpenter.claims import Claims
from simulation.cluster.controllers.karpenter.disruption import (
    INTERVAL_MS,
    VALIDATION_MS,
    Disruption,
)
from simulation.cluster.controllers.karpenter.lifecycle import Lifecycle
from simulation.cluster.controllers.karpenter.needs import NeedsReader
from simulation.cluster.controllers.karpenter.pod_facts import PodFactsReader
from simulation.cluster.controllers.karpenter.pools import Pools
from simulation.cluster.controllers.karpenter.provisioning import NOMINATION_MS, Provisioner
from simulation.cluster.controllers.karpenter.topology import Topology
from simulation.cluster.controllers.karpenter.tracking import Tracker
from simulation.cluster.controllers.nodes.spot import Spot
from simulation.cluster.core import Alarm, Cluster, Controller, LiveNode, LivePod, Stage
from simulation.model.karpenter import NODE_POOL_LABEL, KarpenterPool, KarpenterSettings, NodeClaim
from simulation.model.objects import ApiObject
from simulation.model.times import MINUTE_MS

# A cluster counts as settled without waiting out a consolidateAfter that is longer than this.
_LONGEST_SETTLING_MS = 5 * MINUTE_MS


def settings_of(cluster: Cluster) -> KarpenterSettings:
    settings = cluster.settings.karpenter
    return cluster.foresight.read(lambda given: settings.with_controller_among(given.objects))


class ObjectController(Controller[ApiObject]):
    """For each of Karpenter's objects. The first of them starts Karpenter."""

    def start(self) -> None:
        self._tell()

    def update(self, obj: ApiObject) -> None:
        self.obj = obj
        self._tell()

    def stop(self) -> None:
        super().stop()
        self._tell()

    def _tell(self) -> None:
        if self.cluster.component(settings_of).enabled:
            self.cluster.component(Karpenter).object_changed(self.obj, exists=not self.stopped)


class Karpenter:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, clock = cluster, cluster.clock
        settings, topology = cluster.component(settings_of), Topology(cluster)
        ignores_preferences = settings.preference_policy == "Ignore"
        needs = NeedsReader(cluster, topology, ignores_preferences=ignores_preferences)
        self.tracker = tracker = Tracker(
            cluster, topology, PodFactsReader(cluster, topology, needs)
        )
        self._pools = pools = Pools(cluster, needs)
        self._claims = claims = Claims(cluster, tracker, pools, settings.boot_ms)
        self._provisioner = provisioner = Provisioner(cluster, settings, tracker, pools, claims)
        self._lifecycle = Lifecycle(cluster, settings, tracker, pools, claims, provisioner)
        self._disruption = Disruption(
            cluster, settings, tracker, pools, provisioner, self._lifecycle
        )
        self._next_sync = Alarm(clock, Stage.CONTROLLERS, self._sync)
        # After the DaemonSets of the same instant, which a new node must have room for.
        self._next_launch = Alarm(clock, Stage.EVENTS, self._launch_written)
        self._next_status = Alarm(clock, Stage.EVENTS, claims.show_pools)
        self._next_recovery = Alarm(clock, Stage.EVENTS, self._offerings_changed)
        self._written: list[NodeClaim] = []
        self._lasting_change_ms = clock.now_ms

        for live in cluster.nodes.by_name.values():
            tracker.node_changed(live)
        waiting = (pod for pod in cluster.pods.by_key.values() if pod.active and pod.node is None)
        provisioner.unschedulable(
            [pod for pod in waiting if cluster.binder.wait_message(pod) and not pod.shape.gates]
        )
        cluster.binder.on_no_node.subscribe(provisioner.unschedulable)
        cluster.nodes.on_change.subscribe(self._node_changed)
        cluster.component(Spot).on_notice.subscribe(self._interrupted)
        cluster.busy_checks.append(self._is_busy)
        tracker.on_pod_change.subscribe(self._pod_changed)
        provisioner.on_launch.subscribe(self._lifecycle.launched)
        provisioner.on_launch.subscribe(lambda _: self._next_status.set(clock.now_ms))
        cluster.store.watch("DaemonSet", self._daemon_set_changed)
        cluster.store.watch("PodDisruptionBudget", self._pod_budget_changed)
        cluster.store.watch("CSINode", self._csi_node_changed)
        for kind in ("PersistentVolumeClaim", "PersistentVolume", "StorageClass"):
            cluster.store.watch(kind, self._storage_changed)

    def object_changed(self, obj: ApiObject, *, exists: bool) -> None:
        if isinstance(obj, NodeClaim):
            if node := self._claims.nodes.get(obj.meta.name):
                if not exists:
                    self._lifecycle.terminate(node, "Deleted: its NodeClaim was deleted")
            elif exists:
                self._next_sync.set(self._cluster.clock.now_ms)
            return
        self._pools.first.setdefault(obj.meta.key, obj)
        self._pools.changed()
        self._next_sync.set(self._cluster.clock.now_ms)
        if isinstance(obj, KarpenterPool) and not exists:
            for node in list(self._claims.nodes.values()):
                if node.claim and node.claim.pool == obj.meta.name:
                    self._lifecycle.terminate(node, "Deleted: its NodePool was deleted")

    def _is_busy(self) -> bool:
        """Pods that run to an end always give it something to look at, so those do not count."""
        disruption = self._disruption
        if self._provisioner.is_busy or self._lifecycle.is_busy or disruption.is_acting:
            return True
        waits = (pool.consolidate_after_ms or 0 for pool in self._pools.by_name.values())
        wait_ms = max((each for each in waits if each <= _LONGEST_SETTLING_MS), default=0)
        until_ms = self._lasting_change_ms + wait_ms + NOMINATION_MS + INTERVAL_MS + VALIDATION_MS
        return disruption.next_look_ms is not None and disruption.next_look_ms <= until_ms

    def _sync(self) -> None:
        known = set(self._claims.nodes)
        self._written = self._claims.adopt()
        for name, node in list(self._claims.nodes.items()):
            if name not in known:
                self._lifecycle.adopted(node)
        self._lifecycle.judge_drift()
        self._next_launch.set(self._cluster.clock.now_ms)
        self._changed()

    def _launch_written(self) -> None:
        for obj in self._written:
            if obj.meta.key in self._cluster.store.objects:
                self._provisioner.launch_written(obj)
        self._written = []

    def _changed(self) -> None:
        self._lasting_change_ms = now_ms = self._cluster.clock.now_ms
        self._next_status.set(now_ms)
        self._provisioner.retry()
        self._disruption.wake()

    def _node_changed(self, live: LiveNode) -> None:
        was_booting = live in self.tracker.nodes and self.tracker.nodes[live].is_booting
        node, now_ms = self.tracker.node_changed(live), self._cluster.clock.now_ms
        if node.claim is None and live.spec.labels.get(NODE_POOL_LABEL) in self._pools.by_name:
            self._next_sync.set(now_ms)
        if node.claim and was_booting and not node.is_booting:
            # Karpenter has nominated it anew at each batch while it was starting.
            node.nominated_until_ms = now_ms + NOMINATION_MS
            self._claims.show(node)
        if live.failed and (at_ms := next_recovery_ms(self._cluster)) is not None:
            self._next_recovery.set_no_later_than(at_ms + 1)
        self._lifecycle.node_changed(node)
        self._disruption.node_changed(node)
        self._changed()

    def _offerings_changed(self, *_: object) -> None:
        self._pools.changed_ms = self._cluster.clock.now_ms
        if self._pools.unavailable() and (at_ms := next_recovery_ms(self._cluster)) is not None:
            self._next_recovery.set_no_later_than(at_ms + 1)
        self._changed()

    def _pod_changed(self, pod: LivePod) -> None:
        if pod.owner is not None and pod.owner.keeps_pods_ready:
            self._lasting_change_ms = self._cluster.clock.now_ms
        if self._provisioner.depends_on_pods:
            self._provisioner.retry()
        self._disruption.wake()

    def _interrupted(self, live: LiveNode) -> None:
        if (node := self.tracker.nodes[live]).claim:
            self._lifecycle.interrupted(node)
            at_ms = self._pools.note_interruption(live.spec.labels)
            self._cluster.clock.call_at(at_ms, Stage.EVENTS, self._offerings_changed, None)

    def _daemon_set_changed(self, _: ApiObject) -> None:
        self._pools.changed()
        self.tracker.touch_all()
        self._changed()

    def _pod_budget_changed(self, _: ApiObject) -> None:
        self.tracker.facts.forget()
        self.tracker.touch_all()
        self._changed()

    def _csi_node_changed(self, obj: ApiObject) -> None:
        live = self._cluster.nodes.by_name.get(obj.meta.name)
        if live in self.tracker.nodes:
            self.tracker.touch(self.tracker.nodes[live])

    def _storage_changed(self, _: ApiObject) -> None:
        self.tracker.touch_volume_users()
        self._provisioner.retry()
        self._disruption.wake()
