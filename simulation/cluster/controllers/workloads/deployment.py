"""Deployments: a ReplicaSet for each revision, and the rollout from one to the next."""

from collections.abc import Iterator
from typing import cast

from simulation.cluster.controllers.workloads import deployment_revisions as revisions
from simulation.cluster.controllers.workloads import deployment_sizes
from simulation.cluster.controllers.workloads.deployment_revisions import (
    DESIRED_REPLICAS,
    MAX_REPLICAS,
    REVISION,
)
from simulation.cluster.controllers.workloads.deployment_sizes import RollingLimits, SetSize
from simulation.cluster.controllers.workloads.deployment_status import DeploymentStatus
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.controllers.workloads.rollouts import Pause, Rollouts, RolloutState
from simulation.cluster.controllers.workloads.stalls import is_crash_looping
from simulation.cluster.controllers.workloads.templates import hash_of
from simulation.cluster.core import Cluster, Controller, LivePod
from simulation.journal import RowKind
from simulation.loading.applying.defaults import without_defaults
from simulation.model.objects import Json, OwnerRef
from simulation.model.workloads import Deployment, ReplicaSet


class DeploymentController(Controller[Deployment]):
    """`sets` are oldest first. `new` is the one with the present template, once there is one."""

    source = "deployment-controller"

    def __init__(self, cluster: Cluster, obj: Deployment) -> None:
        super().__init__(cluster, obj)
        self.bounds = RollingLimits.of(obj)
        self.sets: list[ReplicaSetController] = []
        self.new: ReplicaSetController | None = None
        self._bare_template = without_defaults(obj.template.manifest)
        self._bare_templates: dict[ReplicaSetController, object] = {}
        self._status = DeploymentStatus(self)
        self._rollouts = Rollouts(self, self._rollout_state)
        self._rescaled = True

    @property
    def old(self) -> list[ReplicaSetController]:
        return [each for each in self.sets if each is not self.new]

    @property
    def rolled_out(self) -> bool:
        """Whether it has nothing left to do that depends on which pods are ready."""
        return self.new is not None and self._status.is_final

    @property
    def rolling_out(self) -> bool:
        return self._status.is_under_way

    @property
    def pause(self) -> Pause | None:
        message = "It is paused, so its latest template is not rolled out."
        return Pause("DeploymentPaused", message) if self.obj.paused else None

    def more_status(self) -> Json:
        """What a kind that builds on this one shows besides its conditions."""
        return {}

    def selects(self, replica_set: ReplicaSet) -> bool:
        return self.obj.selector.matches(replica_set.meta.labels)

    def adopt(self, replica_set: ReplicaSet) -> None:
        """Take a set that has appeared, or come to match, since the Deployment was made."""
        if replica_set.meta.owner is None:
            self.cluster.store.put(revisions.adopted(replica_set, self.obj))
        self._own(replica_set.meta.key, without_defaults(replica_set.template.manifest))
        self._find_new()
        self.wake()

    def release(self, replica_set: ReplicaSetController) -> None:
        self._forget(replica_set)
        replica_set.deployment = None
        self.cluster.store.put(revisions.released(replica_set.obj))
        self.wake()

    def start(self) -> None:
        self._adopt_sets()
        self._find_new()
        self.cluster.reports.record(RowKind.DESIRED, self.key, self.bounds.replicas)
        super().start()

    def update(self, obj: Deployment) -> None:
        super().update(obj)
        before, self.bounds = self.bounds, RollingLimits.of(obj)
        if self.bounds.replicas != before.replicas:
            self._rescaled = True
            self.cluster.reports.record(RowKind.DESIRED, self.key, self.bounds.replicas)
        self._bare_template = without_defaults(obj.template.manifest)
        self._find_new()

    def stop(self) -> None:
        super().stop()
        self._rollouts.end(finished=False)
        self.cluster.reports.record(RowKind.DESIRED, self.key, 0)
        self.cluster.reports.unstuck(self.key, "rollout")
        for each in self.sets:
            self.cluster.store.delete(each.key)

    def sync(self) -> None:
        for each in self.sets:
            if each.stopped:
                self._forget(each)
            elif not each.synced:
                return  # It wakes the Deployment when its counts can be trusted again.
        has_old_pods = any(each.active and each is not self.new for each in self.sets)
        self._rollouts.synced(self._bare_template, has_old_pods=has_old_pods)
        self.advance()
        if all(each.synced for each in self.sets) and self._status.refresh():
            self._trim_history()

    def advance(self) -> None:
        """Resize the sets, as the strategy says."""
        if self._is_scaling_event() or self.obj.paused:
            self._scale()
        elif self.obj.recreate:
            self._recreate()
        else:
            self._roll()

    def extra_pods(self) -> Iterator[LivePod]:
        """Those of its present template, or while it is paused, of the set that it would scale."""
        self.stopped = True
        if self.new is None and not (self.obj.paused and self.sets):
            self._create_new(0)
        return (self.new or self.sets[-1]).extra_pods()

    def _rollout_state(self) -> RolloutState:
        """As for `kubectl rollout status`, old pods that are only terminating do not count."""
        new, pause = self.new, self.pause
        old_pods = sum(len(each.active) for each in self.sets if each is not new)
        if new is None:
            terminating = (pod for each in self.sets for pod in each.terminating.values())
            return RolloutState(old_pods + max(self.bounds.replicas, 1), terminating, None, pause)
        unavailable = (
            pod
            for pod in reversed(new.active.values())
            if not new.readiness.is_available(pod) or is_crash_looping(pod)
        )
        missing = max(self.bounds.replicas - new.readiness.available, 0)
        return RolloutState(old_pods + missing, unavailable, new.refusal, pause)

    def _roll(self) -> None:
        new, bounds = self.new, self.bounds
        old = [each for each in self.sets if each.replicas and each is not new]
        size = new.replicas if new else 0
        grown = deployment_sizes.grown(bounds, size, sum([each.replicas for each in old]))
        if new is None:
            self._create_new(grown)
        elif grown != size:
            self._resize(new, grown)
        elif old:
            sizes = deployment_sizes.shrunk(bounds, size_of(new), [size_of(each) for each in old])
            for each, replicas in zip(old, sizes, strict=True):
                if replicas != each.replicas:
                    self._resize(each, replicas)

    def _recreate(self) -> None:
        old = self.old
        for each in old:
            if each.replicas:
                self._resize(each, 0)
        if any(each.active or each.terminating or not each.synced for each in old):
            return
        if self.new is None:
            self._create_new(self.bounds.replicas)
        elif self.new.replicas != self.bounds.replicas:
            self._resize(self.new, self.bounds.replicas)

    def _is_scaling_event(self) -> bool:
        rescaled, self._rescaled = self._rescaled, False
        return rescaled and any(
            revisions.number(each.obj, DESIRED_REPLICAS) not in (None, self.bounds.replicas)
            for each in self.sets
            if each.replicas
        )

    def _scale(self) -> None:
        """Follow `replicas` without taking the rollout any further."""
        new, bounds = self.new, self.bounds
        active = [each for each in self.sets if each.replicas]
        if len(active) <= 1:
            active = active or ([new] if new else self.sets[-1:])
            sizes = [bounds.replicas] * len(active)
        elif new is not None and self._is_saturated(new):
            sizes = [each.replicas if each is new else 0 for each in active]
        elif self.obj.recreate:
            sizes = [each.replicas for each in active]
        else:
            pods = sum(len(each.active) for each in self.sets)
            before = [(s.replicas, revisions.number(s.obj, MAX_REPLICAS) or pods) for s in active]
            sizes = deployment_sizes.proportional(bounds, before)
        for each, replicas in zip(active, sizes, strict=True):
            self._resize(each, replicas)

    def _is_saturated(self, new: ReplicaSetController) -> bool:
        desired = revisions.number(new.obj, DESIRED_REPLICAS)
        return new.replicas == new.readiness.available == desired == self.bounds.replicas

    def _resize(self, replica_set: ReplicaSetController, replicas: int) -> None:
        obj, before, numbers = replica_set.obj, replica_set.replicas, self._scale_numbers()
        if replicas != before or any(revisions.number(obj, k) != n for k, n in numbers.items()):
            self.cluster.store.put(revisions.revised(obj, replicas, obj.min_ready_ms, numbers))
            self._report_scaling(obj, before, replicas)

    def _scale_numbers(self) -> dict[str, int]:
        return {DESIRED_REPLICAS: self.bounds.replicas, MAX_REPLICAS: self.bounds.most}

    def _report_scaling(self, obj: ReplicaSet, before: int, after: int) -> None:
        if after != before:
            way = "up" if after > before else "down"
            message = f"Scaled {way} replica set {obj.meta.name} from {before} to {after}"
            self.event("ScalingReplicaSet", message)

    def _create_new(self, replicas: int) -> None:
        store, collisions = self.cluster.store, 0
        while (
            empty := revisions.new_replica_set(self.obj, hash_of(self._bare_template, collisions))
        ).meta.key in store.objects:
            collisions += 1
        numbers = {**self._scale_numbers(), REVISION: self._latest_old_revision() + 1}
        store.put(revisions.revised(empty, replicas, self.obj.min_ready_ms, numbers))
        self.new = self._own(empty.meta.key, self._bare_template)
        self._report_scaling(empty, 0, replicas)
        self._status.new_set_created(self.new)

    def _find_new(self) -> None:
        """Find the set with the present template. If it is an old one, it gets a new revision."""
        self.new = next(
            (s for s in self.sets if self._bare_templates[s] == self._bare_template), None
        )
        if self.new is None or self.new.stopped:
            return
        obj, min_ready_ms = self.new.obj, self.obj.min_ready_ms
        had = revisions.number(obj, REVISION)
        revision = max(had or 0, self._latest_old_revision() + 1)
        if revision != had or obj.min_ready_ms != min_ready_ms:
            numbers = {REVISION: revision}
            self.cluster.store.put(revisions.revised(obj, self.new.replicas, min_ready_ms, numbers))

    def _latest_old_revision(self) -> int:
        return max((revisions.number(each.obj, REVISION) or 0 for each in self.old), default=0)

    def _adopt_sets(self) -> None:
        store, meta = self.cluster.store, self.obj.meta
        for orphan in cast("list[ReplicaSet]", store.owned("ReplicaSet", meta.namespace, None)):
            if self.selects(orphan):
                store.put(revisions.adopted(orphan, self.obj))
        owned = store.owned("ReplicaSet", meta.namespace, OwnerRef(meta.kind, meta.name))
        owned.sort(key=lambda each: str(each.manifest["metadata"].get("creationTimestamp") or ""))
        for each in owned:
            self._own(each.meta.key, without_defaults(cast(ReplicaSet, each).template.manifest))

    def _own(self, key: str, bare: object) -> ReplicaSetController:
        replica_set = cast(ReplicaSetController, self.cluster.store.controllers[key])
        replica_set.deployment = self
        self.sets.append(replica_set)
        self._bare_templates[replica_set] = bare
        return replica_set

    def _forget(self, replica_set: ReplicaSetController) -> None:
        self.sets = [each for each in self.sets if each is not replica_set]
        del self._bare_templates[replica_set]
        if replica_set is self.new:
            self.new = None

    def _trim_history(self) -> None:
        surplus = len(self.sets) - 1 - self.obj.revision_history_limit
        if surplus > 0:
            by_revision = sorted(self.old, key=lambda s: revisions.number(s.obj, REVISION) or 0)
            for each in by_revision[:surplus]:
                if not each.replicas and not each.active:
                    self.cluster.store.delete(each.key)


def size_of(replica_set: ReplicaSetController) -> SetSize:
    return SetSize(replica_set.replicas, replica_set.readiness.available)
