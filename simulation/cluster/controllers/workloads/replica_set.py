"""ReplicaSets and ReplicationControllers: so many pods of one template."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.base import BURST, SelectingController
from simulation.cluster.controllers.workloads.conditions import Conditions
from simulation.cluster.controllers.workloads.deletion_order import deletion_order
from simulation.cluster.controllers.workloads.templates import owned_template
from simulation.cluster.core import Cluster, LivePod, PodChange
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.kinds import DEPLOYMENT_KINDS
from simulation.model.objects import object_key
from simulation.model.shapes import PodShape
from simulation.model.workloads import ReplicaSet

if TYPE_CHECKING:
    from simulation.cluster.controllers.workloads.deployment import DeploymentController

# Sorting the pods for each deletion would make a slow rollout quadratic. So a set with more pods
# than this reuses one order for a sixteenth of them, unless they change meanwhile.
_ALWAYS_SORTED_AGAIN = 128
_MOST_SORTS = 16


class ReplicaSetController(SelectingController[ReplicaSet]):
    """`synced` is false between a change of the object and the sync that acts on it."""

    def __init__(self, cluster: Cluster, obj: ReplicaSet) -> None:
        super().__init__(cluster, obj)
        is_set = obj.meta.kind == "ReplicaSet"
        self.source = "replicaset-controller" if is_set else "replication-controller"
        self.deployment: DeploymentController | None = None
        self.replicas = 1 if obj.replicas is None else obj.replicas
        self.active: dict[int, LivePod] = {}
        self.terminating: dict[int, LivePod] = {}
        self.synced = False
        self._template = owned_template(obj.template.manifest, obj)
        self._next_to_delete: list[LivePod] = []
        self._conditions = Conditions(cluster)
        self._may_be_adopted = is_set

    def may_skip(self, loop: CrashLoop) -> Skip:
        if not loop.changes_readiness or self.deployment is None or self.deployment.rolled_out:
            return Skip.YES
        # With a longer loop, the rollout would time out and resume in every turn.
        within_deadline = loop.period_ms < self.deployment.obj.progress_deadline_ms
        return Skip.IF_OWNER_STAYS_IDLE if within_deadline else Skip.NO

    def update(self, obj: ReplicaSet) -> None:
        before = self.obj
        super().update(obj)
        self.replicas = 1 if obj.replicas is None else obj.replicas
        self.synced = False
        if obj.meta.kind == "ReplicaSet" and obj.meta.labels != before.meta.labels:
            self._may_be_adopted = True
            if self.deployment is not None and not self.deployment.selects(obj):
                self.deployment.release(self)
                return
        adopted = obj.meta.owner != before.meta.owner
        if adopted or obj.template.manifest != before.template.manifest:
            self._template = owned_template(obj.template.manifest, obj)
        if adopted:
            self.record_desired(0)
            # From now on its pods count under its new owner, or under itself.
            for pod in list(self.pods.values()):
                self.cluster.pods.set_owner(pod, self)

    def stop(self) -> None:
        super().stop()
        if self.deployment is not None:
            self.deployment.wake()

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change >= PodChange.TERMINATING or (change == PodChange.ADDED and not pod.active):
            self.readiness.forget(pod)
            if pod.terminating and not pod.finished and change != PodChange.REMOVED:
                self.terminating[pod.id] = pod
            else:
                self.terminating.pop(pod.id, None)
            if self.active.pop(pod.id, None) is not None:
                self.wake()
            elif self.deployment is not None and self.deployment.obj.recreate:
                self.deployment.wake()
            return
        if self._next_to_delete:
            self._next_to_delete = []
        if change == PodChange.ADDED:
            self.active[pod.id] = pod
            if pod.ready:
                self.readiness.note(pod, adopted=True)
        elif change in (PodChange.RUNNING, PodChange.READINESS):
            self.readiness.note(pod)
            if self.readiness.min_ready_ms:
                self.wake()
            elif self.deployment is not None:
                self.deployment.wake()

    def sync(self) -> None:
        if self._may_be_adopted:
            self._may_be_adopted = False
            if self.deployment is None and (deployment := self._deployment_for_it()):
                deployment.adopt(self.obj)
        self.adopt_and_release()
        self.readiness.advance(self.cluster.clock.now_ms)
        if self.deployment is None and self.workload == self.key:
            self.record_desired(self.replicas)
        missing = self.replicas - len(self.active)
        if missing < 0:
            self._scale_down(-missing)
        if missing <= 0 or self._scale_up(missing):
            self.clear_refusal()
        self.synced = True
        self.wake_at(self.readiness.next_available_ms)
        self._publish()
        if self.deployment is not None:
            self.deployment.wake()

    def shape(self) -> PodShape:
        """Of its next pod. Raises Refused."""
        return self.cluster.admission.admit(self._template).spec.shape

    def extra_pods(self) -> Iterator[LivePod]:
        """One more pod each time, until one is refused. It stops keeping its count, for good."""
        self.stopped = True
        while pod := self.create(self._template, self.new_name(f"{self.obj.meta.name}-")):
            yield pod
        raise Refused(str(self.refusal))

    def _deployment_for_it(self) -> DeploymentController | None:
        store, owner = self.cluster.store, self.obj.meta.owner
        if owner is None:
            keys = [each.meta.key for each in store.of_kind("Deployment", self.namespace)]
        elif owner.kind in DEPLOYMENT_KINDS:
            keys = [object_key(owner.kind, self.namespace, owner.name)]
        else:
            return None
        for key in keys:
            deployment = cast("DeploymentController | None", store.controllers.get(key))
            if deployment is not None and (owner or deployment.selects(self.obj)):
                return deployment
        return None

    def _scale_up(self, count: int) -> bool:
        prefix = f"{self.obj.meta.name}-"
        for _ in range(min(count, BURST)):
            if self.create(self._template, self.new_name(prefix)) is None:
                return False
        if count > BURST:
            self.wake()
        return True

    def _scale_down(self, count: int) -> None:
        to_delete = [pod for pod in self._next_to_delete if pod.id in self.active]
        if count == len(self.active):
            to_delete = list(self.active.values())
        elif len(to_delete) < count:
            # A set that no Deployment owns ignores how many pods share a node, as upstream.
            sets = self.deployment.sets if self.deployment else ()
            related = [pod for each in sets for pod in each.active.values()]
            to_delete = deletion_order(self.active.values(), related, self.cluster.clock.now_ms)
            spare = len(to_delete) // _MOST_SORTS if len(to_delete) > _ALWAYS_SORTED_AGAIN else 0
            del to_delete[count + spare :]
        for pod in to_delete[:count]:
            self.delete(pod)
        self._next_to_delete = to_delete[count:]

    def _publish(self) -> None:
        conditions = self._conditions
        if self.refusal is None:
            conditions.remove("ReplicaFailure")
        else:
            conditions.set("ReplicaFailure", True, "FailedCreate", self.refusal)
        if conditions.changed:
            conditions.changed = False
            self.cluster.store.patch_status(
                self.key, {"status": {"conditions": conditions.to_list()}}
            )
