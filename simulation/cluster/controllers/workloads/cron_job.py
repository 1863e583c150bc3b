"""CronJobs: a Job at each time of a schedule."""

from dataclasses import replace
from typing import cast

from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.controllers.workloads.job_series import JobSeries
from simulation.cluster.controllers.workloads.schedules import Schedule
from simulation.cluster.controllers.workloads.templates import owner_reference
from simulation.cluster.core import Cluster, Controller
from simulation.model.objects import Json, OwnerRef
from simulation.model.times import timestamp
from simulation.model.workloads import CronJob

_SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp"
_STILL_RUNNING = (
    "Not starting job because prior execution is running and concurrency policy is Forbid"
)


class CronJobController(Controller[CronJob]):
    source = "cronjob-controller"

    def __init__(self, cluster: Cluster, obj: CronJob) -> None:
        super().__init__(cluster, obj)
        self._schedule = Schedule(obj.schedule, obj.time_zone, cluster.settings.start)
        self._reference = OwnerRef(obj.meta.kind, obj.meta.name)
        self._last_ms = cluster.clock.now_ms  # Its creation, and then the time of its last Job.
        self._next_ms = self._schedule.after(self._last_ms)
        # The latest scheduled time that has had no Job. That Job starts late if it can.
        self._missed_ms: int | None = None
        self._active: list[JobController] = []
        self._ended: dict[str, list[JobController]] = {"Complete": [], "Failed": []}
        self._status: Json = {}
        self._series: JobSeries | None = None

    def start(self) -> None:
        jobs = self.cluster.store.owned("Job", self.obj.meta.namespace, self._reference)
        for job in sorted(jobs, key=lambda each: each.meta.name):
            self._own(cast(JobController, self.cluster.store.controllers[job.meta.key]))
        super().start()

    def update(self, obj: CronJob) -> None:
        if (obj.schedule, obj.time_zone) != (self.obj.schedule, self.obj.time_zone):
            self._schedule = Schedule(obj.schedule, obj.time_zone, self.cluster.settings.start)
            self._next_ms, self._missed_ms = self._schedule.after(self._last_ms), None
        self._series = None
        super().update(obj)

    def stop(self) -> None:
        super().stop()
        for job in (*self._active, *self._ended["Complete"], *self._ended["Failed"]):
            self._delete(job)

    def sync(self) -> None:
        now_ms = self.cluster.clock.now_ms
        if self._active:
            self._collect_ended()
        self._keep_only(self.obj.successful_history, "Complete")
        self._keep_only(self.obj.failed_history, "Failed")
        if not self.obj.suspend:
            if self._next_ms <= now_ms:
                on_time = self._next_ms == now_ms
                self._missed_ms = now_ms if on_time else self._schedule.latest(now_ms)
                self._next_ms = self._schedule.after(now_ms)
            if self._missed_ms is not None:
                self._start_job(self._missed_ms)
        self.wake_at(None if self.obj.suspend else self._next_ms)
        active = list(map(_reference_to, self._active)) or None
        self.cluster.store.patch_status(self.key, {"status": self._status | {"active": active}})

    def _start_job(self, due_ms: int) -> None:
        obj, now_ms = self.obj, self.cluster.clock.now_ms
        if obj.starting_deadline_ms is not None and now_ms > due_ms + obj.starting_deadline_ms:
            self._missed_ms = None
            return
        if self._active and obj.concurrency == "Forbid":
            self.event("JobAlreadyActive", _STILL_RUNNING)
            return
        if obj.concurrency == "Replace":
            replaced, self._active = self._active, []
            for running in replaced:
                self._delete(running)
        self._missed_ms, self._last_ms = None, due_ms
        series = self._series = self._series or self._new_series()
        name = f"{obj.meta.name}-{self._schedule.minutes_since_epoch(due_ms)}"
        if job := series.create(name, {_SCHEDULED_AT: self._schedule.local_timestamp(due_ms)}):
            self._own(job)
            self._tell("SuccessfulCreate", f"Created job {name}")
            self._status["lastScheduleTime"] = timestamp(self.cluster.settings.start, due_ms)

    def _new_series(self) -> JobSeries:
        like = self.obj.job
        metadata = like.manifest["metadata"] | {
            "annotations": like.manifest["metadata"].get("annotations") or {},
            "ownerReferences": [owner_reference(self.obj)],
        }
        like = replace(like, manifest=like.manifest | {"metadata": metadata})
        return JobSeries(self.cluster, like, self._reference)

    def _collect_ended(self) -> None:
        jobs, self._active = self._active, []
        for job in jobs:
            if job.outcome is None:
                self._active += [] if job.stopped else [job]
                continue
            self._ended[job.outcome].append(job)
            if job.obj.finished is None:
                message = f"Saw completed job: {job.obj.meta.name}, condition: {job.outcome}"
                self._tell("SawCompletedJob", message)
                if job.outcome == "Complete":
                    start = self.cluster.settings.start
                    self._status["lastSuccessfulTime"] = timestamp(start, job.ended_ms)

    def _keep_only(self, limit: int, outcome: str) -> None:
        if len(self._ended[outcome]) > limit:
            kept = self._ended[outcome] = [job for job in self._ended[outcome] if not job.stopped]
            while len(kept) > limit:
                self._delete(kept.pop(0))

    def _own(self, job: JobController) -> None:
        job.on_end = self.wake
        self._active.append(job)

    def _delete(self, job: JobController) -> None:
        if not job.stopped:
            job.on_end = None
            self.cluster.store.delete(job.key)
            if not self.stopped:
                self._tell("SuccessfulDelete", f"Deleted job {job.obj.meta.name}")

    def _tell(self, reason: str, message_with_name: str) -> None:
        self.cluster.reports.unique_event(self.key, reason, message_with_name, self.source)


def _reference_to(job: JobController) -> Json:
    meta = job.obj.meta
    return {"apiVersion": "batch/v1", "kind": "Job", "name": meta.name, "namespace": meta.namespace}
