"""Counts a Job's succeeded and failed pods, and applies its backoff and failure policy."""

from typing import NamedTuple

from simulation.cluster.controllers.workloads.job_indexes import Indexes, index_of
from simulation.cluster.core import LivePod
from simulation.journal import Cause
from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.model.workloads import FailureRule, Job

_FIRST_BACKOFF_MS = 10 * SECOND_MS
_LONGEST_BACKOFF_MS = 10 * MINUTE_MS
_KILLED = 137
# What gives a pod the condition DisruptionTarget.
_DISRUPTIONS = (
    Cause.DRAINED,
    Cause.NODE_REMOVED,
    Cause.PREEMPTED,
    Cause.PRESSURE_EVICTED,
    Cause.TAINT_EVICTED,
)


class Ending(NamedTuple):
    reason: str
    message: str


COMPLETED = Ending("CompletionsReached", "Reached expected number of succeeded pods")
BACKOFF_EXCEEDED = Ending("BackoffLimitExceeded", "Job has reached the specified backoff limit")
DEADLINE_EXCEEDED = Ending("DeadlineExceeded", "Job was active longer than specified deadline")


class JobCounts:
    """`uncounted` are the pods that have not yet been counted as succeeded or failed."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.uncounted: dict[int, LivePod] = {}
        self.succeeded = self.failed = 0
        self._status = job.manifest.get("status") or {}
        completed = str(self._status.get("completedIndexes") or "")
        self.indexes = Indexes(completed) if job.indexed else None
        self._restarts: dict[int, int] = {}
        self._restarts_total = 0
        self._failures_in_a_row = 0
        self._last_failure_ms = self._last_success_ms = -1
        self._fatal: Ending | None = None

    @property
    def failure(self) -> Ending | None:
        limit = self.job.backoff_limit
        exceeded = self.failed > limit or self._restarts_total >= max(1, limit)
        return self._fatal or (BACKOFF_EXCEEDED if exceeded else None)

    @property
    def backoff_ends_ms(self) -> int:
        if not self._failures_in_a_row:
            return 0
        delay_ms = _FIRST_BACKOFF_MS << min(self._failures_in_a_row - 1, 10)
        return self._last_failure_ms + min(delay_ms, _LONGEST_BACKOFF_MS)

    def add(self, pod: LivePod) -> None:
        self.uncounted[pod.id] = pod
        if self.indexes is not None and (index := index_of(pod)) is not None:
            self.indexes.take(index)

    def note_restart(self, pod: LivePod) -> None:
        if pod.id in self.uncounted:
            self._restarts_total += pod.restarts - self._restarts.get(pod.id, 0)
            self._restarts[pod.id] = pod.restarts

    def count(self, pod: LivePod, now_ms: int, *, ignore_failure: bool) -> None:
        """A pod that has not succeeded has failed, even if it was only deleted."""
        if self.uncounted.pop(pod.id, None) is None:
            return
        self._restarts_total -= self._restarts.pop(pod.id, 0)
        if pod.exit_code == 0:
            self.succeeded += 1
            self._failures_in_a_row, self._last_success_ms = 0, now_ms
            return
        if self.indexes is not None and (index := index_of(pod)) is not None:
            self.indexes.give_back(index)
        if ignore_failure:
            return
        self._failures_in_a_row += now_ms > self._last_success_ms
        self._last_failure_ms = now_ms
        action, why = self._failure_action(pod)
        self.failed += action != "Ignore"
        if action == "FailJob":
            self._fatal = self._fatal or Ending("PodFailurePolicy", why)

    def retries_after(self, pod: LivePod) -> bool:
        action, _ = self._failure_action(pod)
        return action == "Ignore" or (action == "Count" and self.failed < self.job.backoff_limit)

    def add_dumped_counts(self) -> None:
        """The status also counts pods that have been cleaned up, and old failures delay nothing."""
        stated = (self._status.get(field) for field in ("succeeded", "failed"))
        succeeded, failed = (count if isinstance(count, int) else 0 for count in stated)
        self.succeeded, self.failed = max(self.succeeded, succeeded), max(self.failed, failed)
        self._failures_in_a_row = 0

    def _failure_action(self, pod: LivePod) -> tuple[str, str]:
        """The action of the first rule of podFailurePolicy that matches, and why it does."""
        for position, rule in enumerate(self.job.failure_rules):
            if why := _match(rule, pod):
                return rule.action, f"{why} matching {rule.action} rule at index {position}"
        return "Count", ""


def _match(rule: FailureRule, pod: LivePod) -> str | None:
    if rule.on_disruption and pod.cause in _DISRUPTIONS:
        return f"Pod {pod.key} has condition DisruptionTarget"
    code = pod.exit_code or _KILLED
    ran = pod.node_name is not None and pod.cause is not Cause.REFUSED
    if rule.exit_codes and ran and (code in rule.exit_codes) != rule.other_codes:
        main = next(each for each in pod.blueprint.spec.containers if each.role == "main")
        name = rule.container or main.name
        return f"Container {name} for pod {pod.key} failed with exit code {code}"
    return None
