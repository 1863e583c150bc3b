"""Jobs: pods until enough have succeeded, or too many have failed."""

from collections.abc import Callable, Sequence
from functools import partial

from simulation.cluster.controllers.queueing.kueue import Kueue
from simulation.cluster.controllers.workloads.base import BURST, WorkloadController
from simulation.cluster.controllers.workloads.conditions import Conditions
from simulation.cluster.controllers.workloads.job_counts import (
    COMPLETED,
    DEADLINE_EXCEEDED,
    Ending,
    JobCounts,
    exit_code_of,
)
from simulation.cluster.controllers.workloads.job_pods import (
    deletion_rank,
    name_and_patch,
    pod_template,
)
from simulation.cluster.controllers.workloads.job_queueing import JobQueueing
from simulation.cluster.controllers.workloads.pod_group import delete_groups, keep_group
from simulation.cluster.core import Cluster, LivePod, PodChange, Stage
from simulation.journal import Cause
from simulation.model.compound_jobs import outcome_of
from simulation.model.objects import Json
from simulation.model.pod_groups import GANG
from simulation.model.pods import PodTemplate
from simulation.model.times import MINUTE_MS, timestamp
from simulation.model.workloads import Job

_TTL_LAG_MS = 5 * MINUTE_MS


class JobController(WorkloadController[Job]):
    """`outcome` is Complete or Failed once its last pod has stopped. Then `on_end` is called."""

    source = "job-controller"

    def __init__(self, cluster: Cluster, obj: Job) -> None:
        super().__init__(cluster, obj)
        self.one_off = self.workload == self.key
        self.is_in_series = False
        self.outcome = obj.finished
        self.on_end: Callable[[], None] | None = None
        self.on_pod_change: Callable[[], None] | None = None
        self.ended_ms = cluster.clock.now_ms
        self._terminating_since_ms: dict[int, int] = {}
        self.counts = JobCounts(obj, partial(exit_code_of, cluster, self._terminating_since_ms))
        self._started_ms: int | None = None
        # How much of its deadline, or of its time to live, had passed when it was dumped.
        self._elapsed_ms = obj.elapsed_ms
        # The real cluster has not deleted it in time, so something holds it, such as a finalizer.
        self._has_outlived_ttl = bool(
            obj.finished and obj.ttl_ms is not None and obj.elapsed_ms > obj.ttl_ms + _TTL_LAG_MS
        )
        self._ending: Ending | None = None
        self._conditions = Conditions(cluster, "lastProbeTime")
        self._template: PodTemplate | None = None
        self._queueing: JobQueueing | None = None
        self._has_adopted = False
        self._is_gang = obj.meta.annotations.get(GANG) == "true" and obj.parallelism > 1

    def start(self) -> None:
        self._submit()
        if self._queueing and "status" not in self.obj.manifest:
            # By then Kueue has answered. A Job that it admits at once is never shown suspended.
            clock = self.cluster.clock
            clock.call_at(clock.now_ms, Stage.EVENTS, JobController._sync_if_held, self)
        else:
            super().start()

    def _sync_if_held(self) -> None:
        if not self._has_adopted:
            self.wake()

    def update(self, obj: Job) -> None:
        if obj.template.manifest != self.obj.template.manifest:
            self._template = None
        super().update(obj)
        self.counts.job = obj
        if self._queueing is None:
            self._submit()
        else:
            self._queueing.obj = obj
            self._queueing.submission.update()
            self.counts.job = self._queueing.sized()

    def stop(self) -> None:
        super().stop()
        if self._is_gang:
            delete_groups(self)
        if self._queueing:
            self._queueing.submission.withdraw()
        if not self.pods:
            self.cluster.blueprints.forget(self)

    def replaces(self, pod: LivePod) -> bool:
        if self._ending is not None:
            return False
        return self.stopped or pod.cause is Cause.CONTROLLER or self.counts.retries_after(pod)

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change == PodChange.ADDED:
            self.counts.add(pod)
        elif change == PodChange.RESTARTED:
            self.counts.note_restart(pod)
            self.wake()
        elif change >= PodChange.TERMINATING and not self.stopped:
            self._ended(pod, change)
            self.wake()
        if self.on_pod_change:
            self.on_pod_change()
        if self._queueing and change >= PodChange.RUNNING:
            self._queueing.note_readiness(pod, self.counts)

    def sync(self) -> None:
        if not self._has_adopted:
            self._adopt_dumped_pods()
        if self.outcome is None and self._ending is None:
            self._follow_suspension()
            self._ending = self._check_ending()
            if self._ending is None:
                self._manage()
                if self._queueing:
                    self._queueing.note_progress(self.counts)
            else:
                self._stop_pods(self._ending)
        if self.outcome is None and self._ending is not None and not self._terminating_since_ms:
            self._finish(self._ending)
        if self._conditions.changed:
            self._publish()
        if self.outcome is not None:
            if self._queueing:
                # A stream's finished Jobs stay for ever. These two refer to each other.
                del self._queueing.submission
                self._queueing = None
            self._expire()

    @property
    def failure_reason(self) -> str:
        outcome = outcome_of(self.obj.manifest)
        return self._ending.reason if self._ending else outcome.reason if outcome else ""

    def _submit(self) -> None:
        if self.outcome is None and (kueue := self.cluster.component(Kueue)).is_installed:
            queueing = JobQueueing(self.obj, self._follow_queue)
            if submission := kueue.submit(queueing):
                queueing.submission, self._queueing = submission, queueing
                self.counts.job = queueing.sized()

    def _follow_queue(self) -> None:
        self._template = None
        if self._queueing:
            self.counts.job = self._queueing.sized()
        self.wake()

    @property
    def _suspended(self) -> bool:
        return self._queueing.suspended if self._queueing else self.obj.suspend

    def _adopt_dumped_pods(self) -> None:
        self._has_adopted = True
        for pod in self.cluster.informer.awaiting(self.namespace, self.reference):
            self.cluster.pods.set_owner(pod, self)
            self.counts.add(pod)
            if not pod.active:
                self._ended(pod, PodChange.FINISHED if pod.finished else PodChange.TERMINATING)
        self.counts.add_dumped_counts()
        if self._queueing:
            for pod in self.pods.values():
                self._queueing.note_readiness(pod, self.counts)

    def _ended(self, pod: LivePod, change: int) -> None:
        now_ms, ending = self.cluster.clock.now_ms, self._ending
        ignore_failure = pod.cause is Cause.CONTROLLER and (ending is None or ending.is_success)
        if change != PodChange.TERMINATING or ignore_failure or not self.obj.replaces_only_failed:
            self.counts.count(pod, now_ms, ignore_failure=ignore_failure)
        if change == PodChange.TERMINATING:
            self._terminating_since_ms[pod.id] = now_ms
        else:
            self._terminating_since_ms.pop(pod.id, None)

    def _follow_suspension(self) -> None:
        conditions, suspended = self._conditions, self._suspended
        if suspended and conditions.reason("Suspended") != "JobSuspended":
            self._started_ms, self._elapsed_ms = None, 0
            conditions.set("Suspended", True, "JobSuspended", "Job suspended")
            self.event("Suspended", "Job suspended")
        elif not suspended and self._started_ms is None:
            self._started_ms = self.cluster.clock.now_ms
            conditions.changed = True
            if conditions.reason("Suspended"):
                conditions.set("Suspended", False, "JobResumed", "Job resumed")
                self.event("Resumed", "Job resumed")

    @property
    def _deadline_ms(self) -> int | None:
        if self.obj.active_deadline_ms is None or self._started_ms is None:
            return None
        return self._started_ms + self.obj.active_deadline_ms - self._elapsed_ms

    def _check_ending(self) -> Ending | None:
        counts, deadline_ms = self.counts, self._deadline_ms
        if failure := counts.failure:
            return failure
        if deadline_ms is not None and self.cluster.clock.now_ms >= deadline_ms:
            return DEADLINE_EXCEEDED
        if counts.indexes and (ending := counts.ending_by_indexes):
            return ending
        needed = 1 if counts.job.completions is None else counts.job.completions
        return COMPLETED if counts.succeeded >= needed and not counts.uncounted else None

    def _manage(self) -> None:
        obj, counts, alarm_ms = self.counts.job, self.counts, self._deadline_ms
        uncounted = len(counts.uncounted)
        if self._suspended:
            wanted = 0
        elif obj.completions is None:
            wanted = uncounted if counts.succeeded else obj.parallelism
        else:
            wanted = max(0, min(obj.parallelism, obj.completions - counts.succeeded))
        if self._is_gang and wanted:
            keep_group(self, obj.meta.name, wanted)
        if wanted < uncounted:
            active = sorted(
                (pod for pod in counts.uncounted.values() if pod.active), key=deletion_rank
            )
            for pod in active[: max(0, len(active) - wanted)]:
                self.delete(pod)
        if wanted <= uncounted:
            self.clear_refusal()
            self.wake_at(alarm_ms)
            return
        resume_ms: int | None = counts.backoff_ends_ms
        if counts.backoff_ends_ms <= self.cluster.clock.now_ms:
            resume_ms = self._create_pods(wanted - uncounted)
        if alarm_ms is None or (resume_ms is not None and resume_ms < alarm_ms):
            alarm_ms = resume_ms
        self.wake_at(alarm_ms)

    def _create_pods(self, count: int) -> int | None:
        """Says when the first of the indexes that are backing off may run again."""
        name, indexes = self.obj.meta.name, self.counts.indexes
        chosen: Sequence[int | None] = [None] * min(count, BURST)
        resume_ms = None
        if indexes is not None:
            now_ms, free = (
                self.cluster.clock.now_ms,
                indexes.lowest_free(count, self.counts.job.completions or 0),
            )
            waiting = {each: ms for each in free if (ms := indexes.retry_ms.get(each, 0)) > now_ms}
            chosen = [each for each in free if each not in waiting][:BURST]
            resume_ms = min(waiting.values(), default=None)
        template = self._template = self._template or self._pod_template()
        for index in chosen:
            prefix, patch = name_and_patch(name, index)
            pod = self.create(template, self.new_name(prefix), patch, self.obj.runtime_ms)
            if pod is None:
                return resume_ms
            if pod.finished:
                break  # Its node refused it, and the backoff applies to the rest.
        self.clear_refusal()
        if count > len(chosen) == BURST:
            self.wake()
        return resume_ms

    def _pod_template(self) -> PodTemplate:
        job, template = self.obj, self.obj.template
        if self._queueing and self._queueing.placement:
            template = self._queueing.placement.apply(template, keep=self.is_in_series)
        # What webhooks were seen to add to a pod goes by its owner.
        observations = self.cluster.admission.observations
        is_shared = self.is_in_series and not observations.cover(job.meta, template)
        return pod_template(job, template, is_shared=is_shared, is_gang=self._is_gang)

    def _stop_pods(self, ending: Ending) -> None:
        kind = "SuccessCriteriaMet" if ending.is_success else "FailureTarget"
        self._conditions.set(kind, True, ending.reason, ending.message)
        self.wake_at(None)
        self.clear_refusal()
        cause = Cause.DEADLINE if ending is DEADLINE_EXCEEDED else Cause.CONTROLLER
        for pod in list(self.counts.uncounted.values()):
            self.cluster.pods.delete(pod, cause)

    def _finish(self, ending: Ending) -> None:
        self.outcome = "Complete" if ending.is_success else "Failed"
        self.ended_ms, self._elapsed_ms = self.cluster.clock.now_ms, 0
        self._conditions.set(self.outcome, True, ending.reason, ending.message)
        if ending.is_success:
            self.event("Completed", "Job completed")
        else:
            self.event(ending.reason, ending.message, warning=True)
        if self._queueing:
            self._queueing.submission.finish(succeeded=ending.is_success)
        if self._is_gang:
            delete_groups(self)
        if self.on_end is not None:
            self.on_end()

    def _expire(self) -> None:
        ttl_ms = self.obj.ttl_ms
        if ttl_ms is None or self._has_outlived_ttl:
            self.wake_at(None)
        elif self.cluster.clock.now_ms < (expiry_ms := self.ended_ms + ttl_ms - self._elapsed_ms):
            self.wake_at(expiry_ms)
        else:
            self.cluster.store.delete(self.key)

    def _publish(self) -> None:
        self._conditions.changed = False
        start, counts = self.cluster.settings.start, self.counts
        status: Json = {"conditions": self._conditions.to_list()}
        dumped = self.obj.manifest.get("status") or {}
        if self._started_ms is not None and "startTime" not in dumped:
            status["startTime"] = timestamp(start, self._started_ms)
        if self.outcome == "Complete":
            status["completionTime"] = timestamp(start, self.ended_ms)
        if self.outcome is not None:
            status |= {"succeeded": counts.succeeded or None, "failed": counts.failed or None}
            if indexes := counts.indexes:
                status["completedIndexes"] = str(indexes.succeeded) or None
                status["failedIndexes"] = str(indexes.failed) or None
        patch = {"status": status}
        if self._queueing:
            patch["spec"] = self._queueing.spec_patch(counts.job)
        self.cluster.store.patch_status(self.key, patch)
