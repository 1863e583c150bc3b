"""A Deployment's conditions, its progress deadline, and why its rollout is stuck."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from simulation.cluster.controllers.workloads.conditions import Conditions
from simulation.cluster.controllers.workloads.deployment_revisions import REVISION
from simulation.cluster.controllers.workloads.stalls import StallWatch, why_not_ready
from simulation.cluster.core.reports import counted
from simulation.cluster.kubelet import Kubelet
from simulation.loading.fields import dig
from simulation.loading.readers.pod_status import conditions_of
from simulation.model.argo import Rollout
from simulation.model.objects import Json
from simulation.model.times import format_duration

if TYPE_CHECKING:
    from simulation.cluster.controllers.workloads.deployment import DeploymentController
    from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
    from simulation.cluster.controllers.workloads.rollouts import Pause

_COMPLETE = "NewReplicaSetAvailable"
_TIMED_OUT = "ProgressDeadlineExceeded"
# The largest int32, which is how Kubernetes spells "no deadline".
_NO_DEADLINE_MS = (2**31 - 1) * 1000


class DeploymentStatus:
    def __init__(self, deployment: DeploymentController) -> None:
        self._deployment = deployment
        self._cluster = deployment.cluster
        self._kind = deployment.obj.meta.kind
        self._paused = f"{self._kind}Paused"
        self._conditions = Conditions(deployment.cluster, "lastUpdateTime")
        self._progressed_ms = deployment.cluster.clock.now_ms
        self._deadline_ms: int | None = None
        self._stall = StallWatch(deployment)
        self._counts = (0, 0, 0, 0)
        self._revision: str | None = None
        self._more: Json = {}

    @property
    def is_final(self) -> bool:
        return self._conditions.reason("Progressing") == _COMPLETE

    @property
    def is_under_way(self) -> bool:
        return self._conditions.reason("Progressing") not in (_COMPLETE, _TIMED_OUT, self._paused)

    @property
    def has_timed_out(self) -> bool:
        return self._conditions.reason("Progressing") == _TIMED_OUT

    def new_set_created(self, new: ReplicaSetController) -> None:
        self._progressing("NewReplicaSetCreated", f'Created new replica set "{new.obj.meta.name}"')

    def refresh(self) -> bool:
        """Bring the status up to date, and say whether the rollout is complete."""
        deployment, conditions = self._deployment, self._conditions
        bounds, new = deployment.bounds, deployment.new
        pods = ready = available = 0
        refusal = None
        for each in deployment.sets:
            pods += len(each.active)
            ready += len(each.readiness.ready)
            available += each.readiness.available
            refusal = each.refusal or refusal
        updated = len(new.active) if new else 0
        complete = new is not None and updated == pods == available == bounds.replicas

        if available >= bounds.least_available:
            message = f"{self._kind} has minimum availability."
            conditions.set("Available", True, "MinimumReplicasAvailable", message)
        else:
            message = f"{self._kind} does not have minimum availability."
            conditions.set("Available", False, "MinimumReplicasUnavailable", message)
        if refusal:
            conditions.set("ReplicaFailure", True, "FailedCreate", refusal)
        else:
            conditions.remove("ReplicaFailure")

        before, self._counts = self._counts, (updated, updated - pods, ready, available)
        revision = new.obj.meta.annotations.get(REVISION) if new else self._revision
        if revision != self._revision:
            before = (0, before[1] - before[0], *before[2:])  # Every pod is an old one now.
        # While Recreate waits, Kubernetes still shows the last rollout's success: no deadline runs.
        if new is None and self.is_final and not deployment.obj.paused:
            self._stall.waiting(0, self._why_recreate_waits)
        else:
            self._stall.clear()
        if pause := deployment.pause:
            self._pause(pause, unfinished=new is None or updated != pods)
        elif conditions.reason("Progressing") is None and self._was_dumped_complete(updated, pods):
            self._update_progress(complete=True, progressed=False)
        elif conditions.reason("Progressing") != _COMPLETE or (
            updated != pods or revision != self._revision
        ):
            self._update_progress(complete, any(map(int.__gt__, self._counts, before)))
        more = deployment.more_status()
        if conditions.changed or revision != self._revision or more != self._more:
            conditions.changed, self._revision, self._more = False, revision, more
            patch: Json = {"status": {"conditions": conditions.to_list(), **more}}
            if revision:
                patch["metadata"] = {"annotations": {REVISION: revision}}
            self._cluster.store.patch_status(deployment.key, patch)
        return complete

    def _was_dumped_complete(self, updated: int, pods: int) -> bool:
        """A pod that broke after the rollout had ended does not start its deadline again."""
        obj = self._deployment.obj
        dumped = conditions_of(dig(obj.manifest, "status")).get("Progressing", {})
        return (
            obj.observed is not None
            and self._deployment.new is not None
            and updated == pods == self._deployment.bounds.replicas
            and dumped.get("reason") in (None, _COMPLETE)
        )

    def _pause(self, pause: Pause, *, unfinished: bool) -> None:
        deployment, reports = self._deployment, self._cluster.reports
        self._set_deadline(None)
        if self.has_timed_out and deployment.obj.paused:
            return
        self._conditions.set("Progressing", None, self._paused, f"{self._kind} is paused")
        if not pause.ends and (unfinished or not deployment.obj.paused):
            reports.stuck(deployment.key, "rollout", pause.reason, pause.message)
        else:
            reports.unstuck(deployment.key, "rollout")

    def _update_progress(self, complete: bool, progressed: bool) -> None:
        deployment, now_ms = self._deployment, self._cluster.clock.now_ms
        reason, new = self._conditions.reason("Progressing"), deployment.new
        subject = (
            f'ReplicaSet "{new.obj.meta.name}"'
            if new
            else f'{self._kind} "{deployment.obj.meta.name}"'
        )
        if complete:
            self._progressing(_COMPLETE, f"{subject} has successfully progressed.")
            self._set_deadline(None)
            return
        if progressed or reason in (None, _COMPLETE):
            self._progressing("ReplicaSetUpdated", f"{subject} is progressing.")
        elif reason == self._paused:
            self._progressing(f"{self._kind}Resumed", f"{self._kind} is resumed", status=None)
        skipped_ready_ms = self._cluster.component(Kubelet).crash_loops.last_ready_ms(
            deployment.key
        )
        self._progressed_ms = max(self._progressed_ms, skipped_ready_ms)
        allowed_ms = deployment.obj.progress_deadline_ms
        due_ms = self._progressed_ms + allowed_ms
        if allowed_ms >= _NO_DEADLINE_MS:
            self._set_deadline(None)
        elif now_ms >= due_ms:
            message = f"{subject} has timed out progressing."
            self._conditions.set("Progressing", False, _TIMED_OUT, message)
            self._cluster.reports.stuck(deployment.key, "rollout", _TIMED_OUT, self._why_stuck())
        elif self._deadline_ms is None or not now_ms < self._deadline_ms <= due_ms:
            # A timer that fires too early is cheaper than a new one for every pod.
            self._set_deadline(due_ms)

    def _progressing(self, reason: str, message: str, status: bool | None = True) -> None:
        self._progressed_ms = self._cluster.clock.now_ms
        self._conditions.set("Progressing", status, reason, message)
        self._cluster.reports.unstuck(self._deployment.key, "rollout")

    def _set_deadline(self, at_ms: int | None) -> None:
        self._deadline_ms = at_ms
        self._deployment.wake_at(at_ms)

    def _why_stuck(self) -> str:
        deployment = self._deployment
        obj, bounds, new, old = deployment.obj, deployment.bounds, deployment.new, deployment.old
        available = new.readiness.available if new else 0
        sentences = [
            f"The rollout made no progress for {format_duration(obj.progress_deadline_ms)}, "
            f"with {available} of {counted(bounds.replicas, 'new pod')} available."
        ]
        if new is not None:
            waiting = (pod for pod in new.active.values() if not new.readiness.is_available(pod))
            if (pod := next(waiting, None)) is not None:
                sentences.append(why_not_ready(self._cluster, pod))
            if new.refusal:
                sentences.append("The API server refuses further pods.")
        if obj.recreate and new is None:
            sentences.append(self._why_recreate_waits())
        elif isinstance(obj, Rollout):
            sentences.append(f"It keeps {counted(sum(each.replicas for each in old), 'old pod')}.")
        elif kept := sum(each.replicas for each in old):
            limit = obj.max_unavailable
            rounded = f" ({limit.value}% of {bounds.replicas}, rounded down)" * limit.percent
            sentences.append(
                f"It keeps {counted(kept, 'old pod')}, "
                f"because maxUnavailable is {bounds.unavailable}{rounded}."
            )
        return " ".join(sentences)

    def _why_recreate_waits(self) -> str:
        leaving = (pod for each in self._deployment.old for pod in each.terminating.values())
        reasons = [why_not_ready(self._cluster, pod) for pod in islice(leaving, 1)]
        return " ".join(["Recreate waits until every old pod has gone.", *reasons])
