"""What the controllers of workloads share: making, adopting and counting pods."""

from typing import TypeVar

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.policy.retries import CreateRetries
from simulation.cluster.controllers.workloads.names import PodNames
from simulation.cluster.controllers.workloads.readiness import Readiness
from simulation.cluster.controllers.workloads.templates import owner_reference
from simulation.cluster.core import Cluster, LivePod, OwningController, PodChange
from simulation.cluster.core.skipping import skip_always
from simulation.journal import Cause, RowKind
from simulation.model.objects import Json, OwnerRef, merge_patch, object_key
from simulation.model.pods import PodTemplate
from simulation.model.workloads import DaemonSet, ReplicaSet, StatefulSet, Workload

WorkloadT = TypeVar("WorkloadT", bound=Workload)
SelectingT = TypeVar("SelectingT", bound=ReplicaSet | StatefulSet | DaemonSet)

# The most pods that one sync makes, which keeps each step of the engine short.
BURST = 500


class WorkloadController(OwningController[WorkloadT]):
    """`refusal` is why its latest pod could not be made, for as long as it needs that pod."""

    def __init__(self, cluster: Cluster, obj: WorkloadT) -> None:
        super().__init__(cluster, obj)
        self.namespace = obj.meta.namespace
        self.reference = OwnerRef(obj.meta.kind, obj.meta.name)
        self.refusal: str | None = None
        self._refused_for: str | None = None
        self._names = PodNames(cluster.settings.seed, f"{self.key}/{cluster.clock.now_ms}")
        self._desired: int | None = None

    @property
    def workload(self) -> str:
        if owner := self.obj.meta.owner:
            key = object_key(owner.kind, self.namespace, owner.name)
            if key in self.cluster.foresight.owners.workloads:
                return key
        return self.key

    def stop(self) -> None:
        super().stop()
        self.clear_refusal()
        self.cluster.reports.unstuck(self.key, "rollout")
        if self._desired:
            self.record_desired(0)

    def record_desired(self, count: int) -> None:
        if count != self._desired:
            self._desired = count
            self.cluster.reports.record(RowKind.DESIRED, self.key, count)

    def new_name(self, prefix: str) -> str:
        taken = self.cluster.pods.by_key
        while f"{self.namespace}/{(name := self._names.next(prefix))}" in taken:
            pass
        return name

    def create(
        self,
        template: PodTemplate,
        name: str,
        patch: Json | None = None,
        runtime_ms: int | None = None,
    ) -> LivePod | None:
        """A new pod, or `None` if it was refused. Then a sync follows when that may change."""
        try:
            return self.cluster.pods.create(template, name, self, patch, runtime_ms)
        except Refused as refused:
            self.note_refusal("pods", name, str(refused))
            return None

    def delete(self, pod: LivePod) -> None:
        self.cluster.pods.delete(pod, Cause.CONTROLLER)

    def note_refusal(self, resource: str, name: str, message: str) -> None:
        self.cluster.component(CreateRetries).wait(self.namespace, self.wake)
        forbidden = f'{resource} "{name}" is forbidden: '
        why = message.removeprefix(forbidden)
        if why == self._refused_for:
            return
        self._refused_for = why
        self.refusal = message if f'"{name}"' in message else forbidden + message
        self.event("FailedCreate", f"Error creating: {self.refusal}", warning=True)
        text = f"It has fewer pods than it wants, because the API server refuses them: {why}"
        self.cluster.reports.stuck(self.workload, self._stuck_subject, "FailedCreate", text)

    def clear_refusal(self) -> None:
        if self.refusal is not None:
            self.refusal = self._refused_for = None
            self.cluster.reports.unstuck(self.workload, self._stuck_subject)

    @property
    def _stuck_subject(self) -> str:
        return f"pods of {self.obj.meta.name}"


class SelectingController(WorkloadController[SelectingT]):
    """Owns the pods that its selector matches, unless they have another controller."""

    keeps_pods_ready = True

    def __init__(self, cluster: Cluster, obj: SelectingT) -> None:
        super().__init__(cluster, obj)
        self.readiness = Readiness()
        self.readiness.min_ready_ms = obj.min_ready_ms
        self._selector = obj.selector
        self._to_review: list[LivePod] = []

    def start(self) -> None:
        self._to_review += self.watch_pods(self._selector, self._match_changed, skip_always)
        self.adopt_and_release()
        super().start()

    def update(self, obj: SelectingT) -> None:
        super().update(obj)
        self.readiness.min_ready_ms = obj.min_ready_ms
        if obj.selector != self._selector:
            self._selector = obj.selector
            self._to_review += self.pods.values()
            self._to_review += self.watch_pods(self._selector, self._match_changed, skip_always)

    @property
    def is_busy(self) -> bool:
        return self.readiness.next_available_ms is not None

    def may_adopt(self, pod: LivePod) -> bool:
        return True

    def adopt_and_release(self) -> None:
        """Adopt orphans that match, and release pods that no longer do.

        `pod_changed` is called for those pods with ADDED and REMOVED.
        """
        while self._to_review:
            to_review, self._to_review = self._to_review, []
            for pod in to_review:
                if pod.gone:
                    continue
                if pod.owner is None:
                    self._adopt(pod)
                elif pod.owner is self and not self._selector.matches(pod.shape.labels):
                    self.cluster.pods.set_owner(pod, None)
                    self._set_owner_references(pod, None)
                    self.pod_changed(pod, PodChange.REMOVED)

    def _adopt(self, pod: LivePod) -> None:
        # A dumped pod names its owner, and is its pod whatever has become of its labels.
        named = pod.shape.owner == self.reference
        orphan = pod.shape.owner is None and pod.active and not pod.blueprint.spec.mirror
        if named or (orphan and self._selector.matches(pod.shape.labels) and self.may_adopt(pod)):
            self.cluster.pods.set_owner(pod, self)
            if orphan:
                self._set_owner_references(pod, [owner_reference(self.obj)])
            self.pod_changed(pod, PodChange.ADDED)

    def _set_owner_references(self, pod: LivePod, references: list[Json] | None) -> None:
        patch = {"metadata": {"ownerReferences": references}}
        self.cluster.pods.edit(pod, merge_patch(pod.blueprint.manifest, patch))
        self.cluster.component(Budgets).owner_changed(pod)

    def _match_changed(self, pod: LivePod, change: int) -> None:
        if (change == PodChange.ADDED and pod.owner is not self) or (
            change == PodChange.REMOVED and not pod.gone
        ):
            self._to_review.append(pod)
            self.wake()
