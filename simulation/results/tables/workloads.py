"""kubectl's columns for the kinds that make, scale or guard pods."""

from datetime import datetime

from simulation.model.objects import Json
from simulation.model.selectors import Operator, Requirement, Selector
from simulation.results.objects.workloads import job_outcome
from simulation.results.tables.cells import (
    AGE,
    NAME,
    NOTHING,
    Column,
    ago,
    derived,
    field,
    joined,
    pairs,
    since,
    value_at,
)


def _containers(spec: str = "spec") -> tuple[Column, Column]:
    def listed(obj: Json, key: str) -> str:
        return joined(
            each.get(key, "") for each in value_at(obj, f"{spec}.template.spec.containers", [])
        )

    return (
        derived("Containers", lambda obj: listed(obj, "name"), wide=True),
        derived("Images", lambda obj: listed(obj, "image"), wide=True),
    )


def _selector(spec: str = "spec") -> Column:
    def cell(obj: Json) -> str:
        expressions = tuple(
            Requirement(
                each["key"], Operator(each["operator"]), tuple(sorted(each.get("values") or ()))
            )
            for each in value_at(obj, f"{spec}.selector.matchExpressions", [])
        )
        labels = Selector.of(value_at(obj, f"{spec}.selector.matchLabels", {}))
        return str(labels & Selector(expressions)) or NOTHING

    return derived("Selector", cell, wide=True)


def _count(name: str, status_field: str) -> Column:
    return field(name, f"status.{status_field}", 0)


def _job_status(job: Json) -> str:
    return job_outcome(job) or ("Suspended" if value_at(job, "spec.suspend") else "Running")


def _completions(job: Json) -> str:
    done, parallelism = value_at(job, "status.succeeded", 0), value_at(job, "spec.parallelism", 1)
    if (completions := value_at(job, "spec.completions")) is not None:
        return f"{done}/{completions}"
    return f"{done}/1 of {parallelism}" if parallelism > 1 else f"{done}/1"


def _job_duration(job: Json, now: datetime) -> str:
    start, end = value_at(job, "status.startTime"), value_at(job, "status.completionTime")
    return ago(start, datetime.fromisoformat(end) if end else now) if start else ""


_READY = derived(
    "Ready",
    lambda obj: f"{value_at(obj, 'status.readyReplicas', 0)}/{value_at(obj, 'spec.replicas', 1)}",
)
_REPLICAS = (
    NAME,
    field("Desired", "spec.replicas", 1),
    _count("Current", "replicas"),
    _count("Ready", "readyReplicas"),
    AGE,
    *_containers(),
)

DEPLOYMENT = (
    NAME,
    _READY,
    _count("Up-to-date", "updatedReplicas"),
    _count("Available", "availableReplicas"),
    AGE,
    *_containers(),
    _selector(),
)
REPLICA_SET = (*_REPLICAS, _selector())
REPLICATION_CONTROLLER = (
    *_REPLICAS,
    derived("Selector", lambda obj: pairs(value_at(obj, "spec.selector")), wide=True),
)
STATEFUL_SET = (NAME, _READY, AGE, *_containers())
DAEMON_SET = (
    NAME,
    _count("Desired", "desiredNumberScheduled"),
    _count("Current", "currentNumberScheduled"),
    _count("Ready", "numberReady"),
    _count("Up-to-date", "updatedNumberScheduled"),
    _count("Available", "numberAvailable"),
    derived("Node Selector", lambda obj: pairs(value_at(obj, "spec.template.spec.nodeSelector"))),
    AGE,
    *_containers(),
    _selector(),
)
JOB = (
    NAME,
    derived("Status", _job_status),
    derived("Completions", _completions),
    Column("Duration", _job_duration),
    AGE,
    *_containers(),
    _selector(),
)
CRON_JOB = (
    NAME,
    field("Schedule", "spec.schedule"),
    field("Timezone", "spec.timeZone"),
    field("Suspend", "spec.suspend", "False"),
    derived("Active", lambda obj: len(value_at(obj, "status.active", []))),
    since("Last Schedule", "status.lastScheduleTime", NOTHING),
    AGE,
    *_containers("spec.jobTemplate.spec"),
    _selector("spec.jobTemplate.spec"),
)
POD_DISRUPTION_BUDGET = (
    NAME,
    derived("Min Available", lambda obj: str(value_at(obj, "spec.minAvailable", "N/A"))),
    derived("Max Unavailable", lambda obj: str(value_at(obj, "spec.maxUnavailable", "N/A"))),
    _count("Allowed Disruptions", "disruptionsAllowed"),
    AGE,
)
POD_STREAM = (
    NAME,
    *(_count(n, n.lower()) for n in ("Created", "Pending", "Running", "Succeeded", "Failed")),
    AGE,
    *_containers(),
)
