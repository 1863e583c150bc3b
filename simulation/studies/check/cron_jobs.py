"""A change to a CronJob shows only in its next Job, so that one is brought forward."""

from dataclasses import replace

from simulation.change import Change
from simulation.cluster.controllers.workloads.schedules import Schedule
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.model.times import MINUTE_MS
from simulation.model.workloads import CronJob

# They start one a minute, so that a chart's Jobs do not crowd each other more than they would.
_FIRST_MS = 2 * MINUTE_MS
_PLACES = 8


def with_cron_jobs_due(base: Scenario, change: Change, at_ms: int) -> tuple[Change, Change]:
    """What makes the same CronJobs due without the change, and the change with theirs due."""
    manifests = [each for each in change.manifests if each["kind"] == "CronJob"]
    if not manifests and not change.events:
        return Change(), change
    own = Change(manifests, events=change.events).apply(
        replace(base, objects=(), manifest=None), check=False
    )
    old = {obj.meta.key: obj for obj in base.objects if isinstance(obj, CronJob)}
    edits = [each for each in own.settings.events if each.action in ("patch", "setImage")]
    changed = {
        key: obj
        for key, obj in old.items()
        if any(each.target.matches(obj.meta) and not each.at_ms for each in edits)
    }
    changed |= {o.meta.key: o for o in own.objects if isinstance(o, CronJob) and not o.at_ms}
    without: list[Json] = []
    added: list[Json] = []
    for number, (key, obj) in enumerate(changed.items()):
        due_ms = at_ms + _FIRST_MS + number % _PLACES * MINUTE_MS
        added += _due_by(obj, base, at_ms, due_ms)
        without += _due_by(old[key], base, at_ms, due_ms) if key in old else ()
    return Change(events=without), replace(change, events=[*change.events, *added])


def every_cron_job_due(base: Scenario, at_ms: int) -> list[Json]:
    cron_jobs = {obj.meta.key: obj for obj in base.objects if isinstance(obj, CronJob)}
    return [
        event
        for number, obj in enumerate(cron_jobs.values())
        for event in _due_by(obj, base, at_ms, at_ms + _FIRST_MS + number % _PLACES * MINUTE_MS)
    ]


def _due_by(obj: CronJob, base: Scenario, at_ms: int, due_ms: int) -> list[Json]:
    schedule = Schedule(obj.schedule, obj.time_zone, base.settings.start)
    if schedule.after(at_ms) <= at_ms + _FIRST_MS + _PLACES * MINUTE_MS:
        return []
    due = schedule.moment(due_ms)
    patch = {"spec": {"schedule": f"{due.minute} {due.hour} {due.day} {due.month} *"}}
    meta = obj.meta
    return [{"at": 0, "patch": f"cronjob/{meta.name}", "namespace": meta.namespace, "with": patch}]
