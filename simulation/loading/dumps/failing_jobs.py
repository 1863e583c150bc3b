"""Finds the CronJobs whose dumped Jobs have all failed, and how their next ones will."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from simulation.loading.fields import dig
from simulation.loading.readers.observed import fault_json
from simulation.loading.readers.pod_status import conditions_of, moment
from simulation.model.objects import Json, object_key
from simulation.model.observed import CRASH_LOOP, Fault
from simulation.model.times import SECOND_MS
from simulation.model.workloads import CronJob, Job, Workload

_BACKOFF_SECONDS = (10, 20, 40, 80, 160, 320, 600)


def failing_cron_jobs(workloads: Mapping[str, Workload]) -> Iterator[tuple[Workload, Json]]:
    """Each with the fault of its latest Job, and the template that the fault holds for."""
    finished: defaultdict[Workload, list[Job]] = defaultdict(list)
    for job in workloads.values():
        if isinstance(job, Job) and job.finished and (owner := job.meta.owner):
            maker = workloads.get(object_key(owner.kind, job.meta.namespace, owner.name))
            if isinstance(maker, CronJob):
                finished[maker].append(job)
    for cron_job, jobs in finished.items():
        latest = max(jobs, key=_start_of)
        # Jobs that succeeded may have been deleted, by their TTL or the history's limit.
        succeeded = str(dig(cron_job.manifest, "status").get("lastSuccessfulTime") or "")
        first = min(map(_start_of, jobs))
        if all(job.finished == "Failed" for job in jobs) and succeeded <= first:
            fault = fault_json(_fault_of(latest))
            yield cron_job, {"fault": fault, "template": latest.template.manifest}


def _start_of(job: Job) -> str:
    return str(dig(job.manifest, "status").get("startTime") or "")


def _fault_of(job: Job) -> Fault:
    first = job.template.manifest["spec"]["containers"][0]
    run_ms = _attempt_ms(job)
    return Fault(reason=CRASH_LOOP, container=first["name"], image=first["image"], run_ms=run_ms)


def _attempt_ms(job: Job) -> int:
    """How long each attempt ran: the Job's time, less the waits between its attempts."""
    status = dig(job.manifest, "status")
    failed = conditions_of(status).get("Failed", {})
    if failed.get("reason") == "DeadlineExceeded" and job.active_deadline_ms:
        return job.active_deadline_ms + SECOND_MS
    began, ended = moment(status.get("startTime")), moment(failed.get("lastTransitionTime"))
    seconds = int((ended - began).total_seconds()) if began and ended else 0
    retries = job.backoff_limit if failed.get("reason") == "BackoffLimitExceeded" else 0
    waited = (
        sum(_BACKOFF_SECONDS[:retries])
        + max(retries - len(_BACKOFF_SECONDS), 0) * _BACKOFF_SECONDS[-1]
    )
    return max((seconds - waited) // (retries + 1), 1) * SECOND_MS
