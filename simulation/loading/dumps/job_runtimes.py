"""Learns from a dump's finished Jobs how long their next runs will take, and which ones hang."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from statistics import median_low

from simulation.loading.dumps.faults import DumpClock
from simulation.loading.dumps.per_pod_fields import is_dumped
from simulation.loading.fields import MAX_INT32, dig
from simulation.loading.inventory import Inventory
from simulation.loading.readers.jobs import ELAPSED
from simulation.loading.readers.pod_status import conditions_of, moment
from simulation.model.objects import ApiObject, object_key
from simulation.model.times import SECOND_MS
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


def note_elapsed_times(inventory: Inventory) -> None:
    """A dumped Job's deadline and its time to live began before the run does."""
    clock = DumpClock(inventory)
    changes: dict[ApiObject, ApiObject] = {}
    for job in inventory.objects:
        if not isinstance(job, Job) or not is_dumped(job.manifest["metadata"]):
            continue
        status = dig(job.manifest, "status")
        if job.finished:
            ended = conditions_of(status).get(job.finished, {}).get("lastTransitionTime")
            since = moment(ended or status.get("completionTime"))
        else:
            since = None if job.suspend else moment(status.get("startTime"))
        if since and clock.latest and ELAPSED not in status:
            seconds = min(max(int((clock.latest - since).total_seconds()), 0), MAX_INT32)
            manifest = job.manifest | {"status": status | {ELAPSED: seconds}}
            changes[job] = replace(job, manifest=manifest, elapsed_ms=seconds * SECOND_MS)
    inventory.replace_objects(changes)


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
