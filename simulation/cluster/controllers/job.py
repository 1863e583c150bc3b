"""Jobs: pods until enough have succeeded, or too many have failed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from simulation.cluster.controllers.conditions import Conditions
from simulation.cluster.controllers.job_indexes import Indexes, index_of, index_patch
from simulation.cluster.controllers.templates import owned_template
from simulation.cluster.controllers.workload import BURST, WorkloadController
from simulation.cluster.live import Change, LivePod
from simulation.journal import Cause
from simulation.model.objects import Json
from simulation.model.pods import PodTemplate
from simulation.model.times import MINUTE_MS, SECOND_MS, timestamp
from simulation.model.workloads import Job

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster

_NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
_FIRST_BACKOFF_MS = 10 * SECOND_MS
_LONGEST_BACKOFF_MS = 10 * MINUTE_MS
_LONGEST_PREFIX = 58

_BACKOFF_EXCEEDED = "BackoffLimitExceeded", "Job has reached the specified backoff limit"
_DEADLINE_EXCEEDED = "DeadlineExceeded", "Job was active longer than specified deadline"
_COMPLETED = "CompletionsReached", "Reached expected number of succeeded pods"


class JobController(WorkloadController[Job]):
    """`outcome` is Complete or Failed once its last pod has stopped. Then `on_end` is called."""

    source = "job-controller"

    def __init__(self, cluster: Cluster, obj: Job) -> None:
        super().__init__(cluster, obj)
        self.one_off = self.workload == self.key
        self.outcome = obj.finished
        self.on_end: Callable[[], None] | None = None
        self.succeeded = self.failed = 0
        self.ended_ms = cluster.clock.now_ms
        self._active: dict[int, LivePod] = {}
        self._terminating: dict[int, LivePod] = {}
        self._restarts: dict[int, int] = {}
        self._restarts_total = 0
        self._failures_in_a_row = 0
        self._last_failure_ms = self._last_success_ms = -1
        self._started_ms: int | None = None
        self._verdict: tuple[str, str] | None = None
        self._conditions = Conditions(cluster, "lastProbeTime")
        self._status = obj.manifest.get("status") or {}
        completed = str(self._status.get("completedIndexes") or "")
        self._indexes = Indexes(completed) if obj.indexed else None
        self._template = _template_of(obj)
        self._has_adopted = False

    def update(self, obj: Job) -> None:
        if obj.template.manifest != self.obj.template.manifest:
            self._template = _template_of(obj)
        super().update(obj)

    def _adopt_dumped_pods(self) -> None:
        self._has_adopted = True
        for pod in self.cluster.blueprints.named_by(self.namespace, self.reference):
            if pod.owner is None:
                self.cluster.pods.set_owner(pod, self)
                self._added(pod)
                if pod.finished:
                    self._ended(pod, Change.FINISHED)
        self._failures_in_a_row = 0
        # Its status also counts the pods that have been cleaned up.
        self.succeeded = max(self.succeeded, _count(self._status, "succeeded"))
        self.failed = max(self.failed, _count(self._status, "failed"))

    def replaces(self, pod: LivePod) -> bool:
        if self.stopped or (pod.cause is Cause.CONTROLLER and self._verdict is None):
            return True
        return self._verdict is None and self.failed < self.obj.backoff_limit

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change == Change.ADDED:
            self._added(pod)
        elif change >= Change.TERMINATING:
            self._ended(pod, change)
            self.wake()
        elif change == Change.RESTARTED and pod.id in self._active:
            self._restarts_total += pod.restarts - self._restarts.get(pod.id, 0)
            self._restarts[pod.id] = pod.restarts
            self.wake()

    def sync(self) -> None:
        if not self._has_adopted:
            self._adopt_dumped_pods()
        if self.outcome is None and self._verdict is None:
            self._follow_suspension()
            self._verdict = self._judge()
            if self._verdict is None:
                self._manage()
            else:
                self._wind_up(self._verdict)
        if self.outcome is None and self._verdict is not None and not self._terminating:
            self._finish(self._verdict)
        if self._conditions.changed:
            self._publish()
        if self.outcome is not None:
            self._expire()

    def _added(self, pod: LivePod) -> None:
        self._active[pod.id] = pod
        if self._indexes is not None and (index := index_of(pod)) is not None:
            self._indexes.take(index)

    def _ended(self, pod: LivePod, change: int) -> None:
        """A pod that is deleted counts as failed from that moment, unless the Job did it."""
        if change == Change.TERMINATING:
            self._terminating[pod.id] = pod
        else:
            self._terminating.pop(pod.id, None)
        if self._active.pop(pod.id, None) is None:
            return
        self._restarts_total -= self._restarts.pop(pod.id, 0)
        now_ms = self.cluster.clock.now_ms
        if pod.exit_code == 0:
            self.succeeded += 1
            self._failures_in_a_row, self._last_success_ms = 0, now_ms
            return
        if self._indexes is not None and (index := index_of(pod)) is not None:
            self._indexes.give_back(index)
        if pod.cause is not Cause.CONTROLLER or self._verdict is not None:
            self.failed += 1
            self._failures_in_a_row += now_ms > self._last_success_ms
            self._last_failure_ms = now_ms

    def _follow_suspension(self) -> None:
        conditions = self._conditions
        if self.obj.suspend and conditions.reason("Suspended") != "JobSuspended":
            self._started_ms = None
            conditions.set("Suspended", True, "JobSuspended", "Job suspended")
            self.event("Suspended", "Job suspended")
        elif not self.obj.suspend and self._started_ms is None:
            self._started_ms = self.cluster.clock.now_ms
            conditions.changed = True
            if conditions.reason("Suspended"):
                conditions.set("Suspended", False, "JobResumed", "Job resumed")
                self.event("Resumed", "Job resumed")

    @property
    def _deadline_ms(self) -> int | None:
        allowed_ms = self.obj.active_deadline_ms
        return (
            None
            if allowed_ms is None or self._started_ms is None
            else self._started_ms + allowed_ms
        )

    def _judge(self) -> tuple[str, str] | None:
        obj, deadline_ms = self.obj, self._deadline_ms
        if self.failed > obj.backoff_limit or self._restarts_total >= max(1, obj.backoff_limit):
            return _BACKOFF_EXCEEDED
        if deadline_ms is not None and self.cluster.clock.now_ms >= deadline_ms:
            return _DEADLINE_EXCEEDED
        needed = 1 if obj.completions is None else obj.completions
        return _COMPLETED if self.succeeded >= needed and not self._active else None

    def _manage(self) -> None:
        obj, active, alarm_ms = self.obj, len(self._active), self._deadline_ms
        if obj.suspend:
            wanted = 0
        elif obj.completions is None:
            wanted = active if self.succeeded else obj.parallelism
        else:
            wanted = max(0, min(obj.parallelism, obj.completions - self.succeeded))
        if wanted < active:
            # The least advanced go first, so that the least work is lost.
            order = sorted(self._active.values(), key=_progress)
            for pod in order[: active - wanted]:
                self.cluster.pods.delete(pod, Cause.CONTROLLER)
        if wanted <= active:
            self.clear_refusal()
        elif (resume_ms := self._backoff_ends_ms()) > self.cluster.clock.now_ms:
            alarm_ms = resume_ms if alarm_ms is None else min(alarm_ms, resume_ms)
        else:
            self._create_pods(wanted - active)
        self.wake_at(alarm_ms)

    def _backoff_ends_ms(self) -> int:
        if not self._failures_in_a_row:
            return 0
        delay_ms = _FIRST_BACKOFF_MS << min(self._failures_in_a_row - 1, 10)
        return self._last_failure_ms + min(delay_ms, _LONGEST_BACKOFF_MS)

    def _create_pods(self, count: int) -> None:
        name = self.obj.meta.name
        prefix, patch = f"{name}-", None
        for _ in range(min(count, BURST)):
            if self._indexes is not None:
                index = self._indexes.lowest()
                tail = f"-{index}-"
                prefix, patch = name[: _LONGEST_PREFIX - len(tail)] + tail, index_patch(name, index)
            if self.create(self._template, self.new_name(prefix), patch) is None:
                return
        self.clear_refusal()
        if count > BURST:
            self.wake()

    def _wind_up(self, verdict: tuple[str, str]) -> None:
        kind = "SuccessCriteriaMet" if verdict is _COMPLETED else "FailureTarget"
        self._conditions.set(kind, True, *verdict)
        self.wake_at(None)
        self.clear_refusal()
        cause = Cause.DEADLINE if verdict is _DEADLINE_EXCEEDED else Cause.CONTROLLER
        for pod in list(self._active.values()):
            self.cluster.pods.delete(pod, cause)

    def _finish(self, verdict: tuple[str, str]) -> None:
        self.outcome = "Complete" if verdict is _COMPLETED else "Failed"
        self.ended_ms = self.cluster.clock.now_ms
        self._conditions.set(self.outcome, True, *verdict)
        if verdict is _COMPLETED:
            self.event("Completed", "Job completed")
        else:
            self.event(*verdict, warning=True)
        if self.on_end is not None:
            self.on_end()

    def _expire(self) -> None:
        if self.obj.ttl_ms is None:
            self.wake_at(None)
        elif self.cluster.clock.now_ms < (expiry_ms := self.ended_ms + self.obj.ttl_ms):
            self.wake_at(expiry_ms)
        else:
            self.cluster.store.delete(self.key)

    def _publish(self) -> None:
        self._conditions.changed = False
        start = self.cluster.settings.start
        status: Json = {"conditions": self._conditions.to_list()}
        if self._started_ms is not None and "startTime" not in self._status:
            status["startTime"] = timestamp(start, self._started_ms)
        if self.outcome == "Complete":
            status["completionTime"] = timestamp(start, self.ended_ms)
        if self.outcome is not None:
            status |= {"succeeded": self.succeeded or None, "failed": self.failed or None}
        self.cluster.store.annotate(self.key, {"status": status})


def _template_of(job: Job) -> PodTemplate:
    manual = job.manifest["spec"].get("manualSelector")
    labels = {} if manual else dict.fromkeys(_NAME_LABELS, job.meta.name)
    return owned_template(job.template.manifest, job, labels)


def _progress(pod: LivePod) -> tuple[int, ...]:
    return pod.node is not None, pod.running, pod.ready, -pod.ready_since_ms, -pod.restarts, -pod.id


def _count(status: Json, field: str) -> int:
    value = status.get(field)
    return value if isinstance(value, int) else 0
