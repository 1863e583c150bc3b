"""A Rollout's controller: a Deployment's, with a stable ReplicaSet and steps away from it."""

from dataclasses import replace

from simulation.cluster.controllers.workloads import deployment_sizes
from simulation.cluster.controllers.workloads.argo import related, sizes
from simulation.cluster.controllers.workloads.argo.sizes import Split
from simulation.cluster.controllers.workloads.deployment import DeploymentController, size_of
from simulation.cluster.controllers.workloads.deployment_sizes import SetSize
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.controllers.workloads.rollouts import Pause, RolloutState
from simulation.cluster.core import Cluster, Stage
from simulation.model.argo import ROLLOUT_HASH_LABEL, CanaryStep, Rollout, RolloutStatus
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.workloads import Deployment

_PAUSED = "RolloutPaused"
_WAITING = Pause(_PAUSED, "It is waiting for a time.", ends=True)


class RolloutController(DeploymentController):
    """`new` is the canary, or `stable` itself when no update is under way."""

    source = "rollouts-controller"
    obj: Rollout

    def __init__(self, cluster: Cluster, obj: Rollout) -> None:
        super().__init__(cluster, obj)
        self.stable: ReplicaSetController | None = None
        self._step = self._routed_weight = 0
        self._aborted = False
        self._pause_ends_ms: int | None = None
        # The sets that were stable, and when each is scaled down.
        self._kept_until_ms: dict[ReplicaSetController, int] = {}
        self._updating_to: object = None
        self._is_migrating = False

    @property
    def _is_updating(self) -> bool:
        return self.stable is not None and self.stable is not self.new

    @property
    def _current_step(self) -> CanaryStep | None:
        steps = self.obj.steps
        return steps[self._step] if self._is_updating and self._step < len(steps) else None

    @property
    def _must_abort(self) -> bool:
        is_late = self.obj.aborts_at_deadline and self._status.has_timed_out
        return is_late and self._is_updating and not self._aborted

    @property
    def pause(self) -> Pause | None:
        step = self._current_step
        if self._aborted:
            return Pause("RolloutAborted", "Its update was aborted, so it keeps the stable pods.")
        if self.obj.paused:
            return Pause(_PAUSED, "It is paused, so its latest template is not rolled out.")
        if step and step.action == "pause" and step.pause_ms is None:
            where = "its preview" if self.obj.blue_green else f"step {self._step + 1}"
            return Pause(_PAUSED, f"It is paused at {where}, until someone promotes it.")
        is_kept = bool(self._kept_until_ms) and not self._is_updating
        return _WAITING if is_kept or (step and step.action == "pause") else None

    def start(self) -> None:
        if self.obj.workload_ref:
            related.watch_workload(self.cluster, self._workload_changed)
        super().start()

    def _adopt_sets(self) -> None:
        """Argo adds labels and affinity to a set's template, so a dump's status says more."""
        super()._adopt_sets()
        status, by_hash = self.obj.status, {_hash(each): each for each in self.sets}
        running = [each for each in self.sets if each.replicas]
        self.stable = by_hash.get(status.stable_hash) or next(iter(running), None)
        self._is_migrating = self.stable is None
        if current := by_hash.get(status.current_hash):
            if self.obj.has_template:
                self._bare_templates[current] = self._bare_template
            self._updating_to = self._bare_template, self.obj.steps
            self._step = status.step

    def update(self, obj: Deployment) -> None:
        assert isinstance(obj, Rollout)
        if obj.manifest["spec"].get("restartAt") != self.obj.manifest["spec"].get("restartAt"):
            self.cluster.reports.not_simulated(self.key, "A Rollout's restartAt", "no pod restarts")
        super().update(related.with_live_template(self.cluster, obj))

    def _workload_changed(self, workload: ApiObject) -> None:
        if not self.stopped and workload.meta.name == self.obj.workload_ref:
            self.wake()

    def sync(self) -> None:
        store, reports = self.cluster.store, self.cluster.reports
        if (resolved := related.with_live_template(self.cluster, self.obj)) is not store.objects[
            self.key
        ]:
            store.put(resolved)
        if self.obj.has_template:
            reports.unstuck(self.key, "template")
            super().sync()
            if self._must_abort:
                self.wake()
        else:
            message = f"Its workloadRef names {self.obj.workload_ref}, which does not exist."
            reports.stuck(self.key, "template", "InvalidSpec", message)

    def advance(self) -> None:
        if self.stable is not None and self.stable.stopped:
            self.stable = None
        if self._updating_to != (self._bare_template, self.obj.steps):
            self._begin_update()
        self._obey_status()
        if self.obj.paused:
            if sum(bool(each.replicas) for each in self.sets) == 1:
                self._scale()
            return
        if self.new is None:
            self._create_new(0)
        new = self.new
        assert new is not None
        self.stable = self.stable or new
        if self._is_updating:
            for what, instead in self.obj.left_out:
                self.cluster.reports.not_simulated(self.key, what, instead)
        self._scale_sets(new, self.stable)
        if self._is_updating and all(each.synced for each in self.sets):
            self._take_step(new, self.stable)
        self._point_services(new, self.stable)
        if self._is_migrating:
            self._is_migrating = related.scale_down_workload(
                self.cluster, self.obj, new, self.bounds.replicas
            )

    def _begin_update(self) -> None:
        """A return to pods that are still running skips the steps."""
        self._updating_to = self._bare_template, self.obj.steps
        is_return = self.new is not None and self._kept_until_ms.pop(self.new, None) is not None
        self._go_to(len(self.obj.steps) if is_return else 0)
        self._aborted, self._routed_weight = False, 0

    def _go_to(self, step: int) -> None:
        self._step, self._pause_ends_ms = step, None
        self.wake()

    def _obey_status(self) -> None:
        """`kubectl argo rollouts` promotes and aborts by patching the status."""
        status, step = self.obj.status, self._current_step
        if status.abort or self._must_abort:
            self._aborted, self._step = self._is_updating, 0
        elif status.promote_full:
            self._aborted = False
            self._go_to(len(self.obj.steps))
        elif status.promote and step and step.action == "pause":
            self._go_to(self._step + 1)
        if status.abort or status.promote or status.promote_full:
            asked = dict.fromkeys(("abort", "blueGreen", "pauseConditions", "promoteFull"))
            manifest = merge_patch(self.obj.manifest, {"status": asked})
            self.cluster.store.put(replace(self.obj, status=RolloutStatus(), manifest=manifest))

    def _wanted(self) -> Split:
        obj, replicas = self.obj, self.bounds.replicas
        if self._aborted:
            return Split(0, replicas)
        step = self._current_step or CanaryStep("scale", obj.full_weight, obj.full_weight)
        if obj.routed:
            return sizes.by_router(obj, replicas, step, self._routed_weight)
        return sizes.by_pods(self.bounds, step.weight)

    def _scale_sets(self, new: ReplicaSetController, stable: ReplicaSetController) -> None:
        now_ms, bounds = self.cluster.clock.now_ms, self.bounds
        kept = self._kept_until_ms = {s: ms for s, ms in self._kept_until_ms.items() if ms > now_ms}
        others = [s for s in self.sets if s.replicas and s not in (new, stable, *kept)]
        staying = size_of(stable) if self._is_updating else SetSize(0, 0)
        wanted = self._wanted() if self._is_updating else Split(bounds.replicas, 0)
        left = [0] * len(others)
        if not self.obj.routed:
            wanted = sizes.toward(
                wanted, bounds, size_of(new), staying, sum(s.replicas for s in others)
            )
            both = SetSize(
                new.replicas + staying.replicas, new.readiness.available + staying.available
            )
            left = deployment_sizes.shrunk(bounds, both, [size_of(each) for each in others])
        changes = (
            {stable: wanted.stable} | {new: wanted.canary} | dict(zip(others, left, strict=True))
        )
        for each, replicas in changes.items():
            if replicas != each.replicas:
                self._resize(each, replicas)

    def _take_step(self, new: ReplicaSetController, stable: ReplicaSetController) -> None:
        step, wanted, now_ms = self._current_step, self._wanted(), self.cluster.clock.now_ms
        if self._aborted:
            return
        if step is None:
            if new.readiness.available >= self.bounds.replicas:
                self._promote(new, stable)
            return
        if step.action == "pause":
            if step.pause_ms is not None and self._pause_ends_ms is None:
                self._pause_ends_ms = self._wake_after(step.pause_ms)
            is_done = self._pause_ends_ms is not None and now_ms >= self._pause_ends_ms
        else:
            others_serve = any(s.readiness.available for s in self.old if s is not stable)
            is_done = step.action == "pass" or (
                new.replicas == new.readiness.available == wanted.canary
                and (self.obj.routed or (len(stable.active) == wanted.stable and not others_serve))
            )
        if is_done:
            self._routed_weight = step.weight
            self._go_to(self._step + 1)
            if not self.obj.blue_green:
                message = f"Rollout step {self._step}/{len(self.obj.steps)} completed"
                self.event("RolloutStepCompleted", message)

    def _promote(self, new: ReplicaSetController, stable: ReplicaSetController) -> None:
        if self.obj.scale_down_delay_ms:
            self._kept_until_ms[stable] = self._wake_after(self.obj.scale_down_delay_ms)
        self.stable = new
        self.event("RolloutCompleted", f"Rollout completed update to {_hash(new)}")
        self.wake()

    def _wake_after(self, delay_ms: int) -> int:
        """A run without `until` waits for this, however long a pause is."""
        clock = self.cluster.clock
        at_ms = clock.now_ms + delay_ms
        clock.call_at(at_ms, Stage.CONTROLLERS, RolloutController.wake, self, True)
        return at_ms

    def _point_services(self, new: ReplicaSetController, stable: ReplicaSetController) -> None:
        obj = self.obj
        canary = (
            new if obj.blue_green or (new.readiness.available and not self._aborted) else stable
        )
        related.point_service(self.cluster, obj, obj.stable_service, _hash(stable))
        related.point_service(self.cluster, obj, obj.canary_service, _hash(canary))

    def _rollout_state(self) -> RolloutState:
        state = super()._rollout_state()
        steps_left = (len(self.obj.steps) - self._step + 1) * self._is_updating
        return state._replace(steps_left=state.steps_left + steps_left)

    def more_status(self) -> Json:
        obj, pause, step = self.obj, self.pause, self._current_step
        if self._aborted or self._status.has_timed_out:
            phase = "Degraded"
        elif obj.paused or (step and step.action == "pause"):
            phase = "Paused"
        else:
            is_healthy = self._status.is_final or (pause and not self._is_updating)
            phase = "Healthy" if is_healthy else "Progressing"
        index = self._step if self._is_updating else len(obj.steps)
        return dict.fromkeys(("blueGreen", "canary", "controllerPause", "pauseConditions")) | {
            "abort": self._aborted or None,
            "currentPodHash": self.new and _hash(self.new),
            "currentStepIndex": index if obj.steps and not obj.blue_green else None,
            "message": pause.message if pause and not pause.ends else None,
            "phase": phase,
            "stableRS": self.stable and _hash(self.stable),
        }


def _hash(replica_set: ReplicaSetController) -> str:
    return replica_set.obj.template.labels.get(ROLLOUT_HASH_LABEL, replica_set.obj.meta.name)
