"""Jobs whose pods have several roles: JobSet, PyTorchJob, MPIJob and RayJob.

Each kind's reader says in these terms what its operator does, and one controller does it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from simulation.model.objects import Json
from simulation.model.pods import PodTemplate
from simulation.model.workloads import Job, Workload

COMPOUND_JOB_KINDS = ("JobSet", "PyTorchJob", "MPIJob", "RayJob")
# A field of our own in the status, from which results know how many pods a held job lacks.
PODS_AT_ONCE = "kubesimPodsAtOnce"

Milestone = Literal["Ready", "Complete"]
# Which of a role's failed pods are made again: "killed" are those with an exit code from 128.
Retried = Literal["none", "killed", "all"]
CleanUp = Literal["None", "Running", "All"]

_ENDS = ("Complete", "Completed", "Succeeded", "Failed")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Role:
    """Replicas that are alike. Each is a Job like `job` or, without one, a pod.

    They are called `stem-0` and so on if they are `numbered`, and get their number in
    `index_label`. Otherwise a Job is called `stem`, and pods get generated names.
    `marks` are the labels that tell its pods from those of the other roles.
    """

    name: str
    replicas: int
    template: PodTemplate
    job: Job | None = None
    stem: str
    numbered: bool = True
    index_label: str = ""
    marks: Mapping[str, str] = field(default_factory=dict)
    # Whether its replicas count towards the job's `successes`.
    decides: bool = False
    # Whether its pods only serve the others, and so do not end with the job's runtime.
    serves: bool = False
    # While fewer of its pods are ready, none of the job's pods gets on with its work.
    needed: int = 0
    # How many replicas must be ready for the job to show as running, which Kueue waits for.
    # `None` is all of them.
    awaited: int | None = None
    retried: Retried = "none"
    # What other roles must have reached before its replicas are made.
    after: Mapping[str, Milestone] = field(default_factory=dict)

    @property
    def pods_per_replica(self) -> int:
        """How many run at once."""
        if self.job is None:
            return 1
        completions = self.job.completions
        return min(
            self.job.parallelism, self.job.parallelism if completions is None else completions
        )

    @property
    def pods_at_once(self) -> int:
        return self.replicas * self.pods_per_replica

    @property
    def pods_in_all(self) -> int:
        return self.replicas * ((self.job and self.job.completions) or self.pods_per_replica)

    def name_of(self, index: int) -> str:
        return f"{self.stem}-{index}" if self.numbered else self.stem


@dataclass(frozen=True, slots=True, kw_only=True)
class RestartRule:
    """What follows when a Job of one of `roles` fails for one of `reasons`. Empty means any.

    `reason` is that of the whole job's failure: at once, or when no restarts are left.
    """

    restarts: Literal["nothing", "job", "all"]
    reason: str
    is_counted: bool = True
    roles: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()

    def matches(self, role: str, reason: str) -> bool:
        return role in (self.roles or (role,)) and reason in (self.reasons or (reason,))


@dataclass(frozen=True, slots=True, kw_only=True)
class GangRequest:
    """The PodGroup that an operator makes for a job."""

    name: str
    min_member: int
    volcano: bool


class Outcome(NamedTuple):
    succeeded: bool
    reason: str = ""
    message: str = ""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class CompoundJob(Workload):
    """`template` is that of the role with the most pods.

    It succeeds when `successes` replicas have. With `None`, no pod's exit says so, and it succeeds
    after `runtime_ms`, unless it `is_interactive`. The first of `restart_rules` that matches a
    failed Job applies. `backoff_limit` bounds the restarts of its own pods' containers.
    `finished` is set for a dumped job that is.
    """

    roles: tuple[Role, ...]
    successes: int | None
    is_interactive: bool = False
    runtime_ms: int | None = None
    suspend: bool = False
    restart_rules: tuple[RestartRule, ...] = ()
    max_restarts: int = 0
    past_restarts: int = 0
    backoff_limit: int | None = None
    active_deadline_ms: int | None = None
    clean_up: CleanUp = "None"
    clean_up_after_ms: int = 0
    ttl_ms: int | None = None
    gang: GangRequest | None = None
    priority_class: str = ""
    finished: Outcome | None = None

    @property
    def pods_in_all(self) -> int:
        return sum(role.pods_in_all for role in self.roles)


# Results keep one for each job, and nearly all are alike.
_shared_outcome = lru_cache(maxsize=256)(Outcome)


def outcome_of(manifest: Json) -> Outcome | None:
    """How a job of any kind has ended, as its status shows."""
    status = manifest.get("status")
    if not isinstance(status, dict):
        return None
    state, told = status.get("jobDeploymentStatus"), status
    if state not in _ENDS:
        conditions = status.get("conditions")
        for told in conditions if isinstance(conditions, list) else ():
            state = told.get("type") if isinstance(told, dict) else None
            if state in _ENDS and str(told.get("status")) == "True":
                break
        else:
            return None
    succeeded = state != "Failed" and status.get("jobStatus") != "FAILED"
    return _shared_outcome(succeeded, str(told.get("reason") or ""), str(told.get("message") or ""))


def awaits_its_pods(manifest: Json) -> bool:
    """Whether it is of a kind whose pods wait for each other, and they are not all up."""
    status = manifest.get("status") or {}
    if manifest["kind"] == "RayJob":
        return status.get("jobDeploymentStatus") != "Running"
    states = (each.get("type") for each in status.get("conditions") or ())
    return manifest["kind"] in ("PyTorchJob", "MPIJob") and "Running" not in states


def is_suspended(manifest: Json) -> bool:
    """For a job of any kind."""
    spec = manifest["spec"]
    return bool(spec.get("suspend") or (spec.get("runPolicy") or {}).get("suspend"))
