"""Learns from a dump's finished Jobs how long their next runs will take, and which ones hang."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from math import ceil
from statistics import median_low

from simulation.loading.fields import dig
from simulation.loading.readers.pod_status import moment
from simulation.model.objects import object_key
from simulation.model.workloads import Job, Workload

_LONGER_THAN_ANY_DELAY = timedelta(hours=1)
_LONGER_THAN_ANY_RUN = timedelta(days=1)


def usual_runtimes(workloads: Mapping[str, Workload]) -> dict[Workload, int]:
    """In seconds, for each CronJob, and for each Job without one, which may be run again."""
    runs: defaultdict[Workload, list[int]] = defaultdict(list)
    for job in workloads.values():
        if isinstance(job, Job) and (seconds := _runtime_seconds(job)):
            owner = job.meta.owner
            key = object_key(owner.kind, job.meta.namespace, owner.name) if owner else ""
            runs[workloads.get(key, job)].append(seconds)
    return {workload: median_low(own) for workload, own in runs.items()}


def is_overdue(job: Job, usual_seconds: int | None, now: datetime | None) -> bool:
    """Whether a CronJob's Job has run for so long that nothing shows when it will end."""
    began = moment(dig(job.manifest, "status").get("startTime"))
    if job.finished or not (began and now):
        return False
    if usual_seconds is None:
        return now - began > _LONGER_THAN_ANY_RUN
    taken = now - began
    return taken > _LONGER_THAN_ANY_DELAY and taken.total_seconds() > 2 * usual_seconds * _waves(
        job
    )


def _waves(job: Job) -> int:
    return ceil((job.completions or 1) / max(job.parallelism, 1))


def _runtime_seconds(job: Job) -> int | None:
    """A Job that had to retry took longer than its pods did."""
    status = dig(job.manifest, "status")
    began, ended = moment(status.get("startTime")), moment(status.get("completionTime"))
    if job.finished != "Complete" or status.get("failed") or not (began and ended):
        return None
    return max(round((ended - began).total_seconds() / _waves(job)), 1) if began <= ended else None
