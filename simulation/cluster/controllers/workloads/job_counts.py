"""Counts a Job's succeeded and failed pods, and applies its backoff and failure policy."""

from collections.abc import Callable
from typing import NamedTuple

from simulation.cluster.controllers.workloads.job_indexes import Indexes, backoff_ms, index_of
from simulation.cluster.core import Cluster, LivePod
from simulation.cluster.kubelet import Kubelet
from simulation.cluster.kubelet.steps import Exit, exit_after_stop
from simulation.journal import Cause
from simulation.model.workloads import FailureRule, Job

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
    is_success: bool = False


COMPLETED = Ending("CompletionsReached", "Reached expected number of succeeded pods", True)
BACKOFF_EXCEEDED = Ending("BackoffLimitExceeded", "Job has reached the specified backoff limit")
DEADLINE_EXCEEDED = Ending("DeadlineExceeded", "Job was active longer than specified deadline")
_TOO_MANY_INDEXES = Ending(
    "MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes"
)
_FAILED_INDEXES = Ending("FailedIndexes", "Job has failed indexes")


class JobCounts:
    """`uncounted` are the pods that have not yet been counted as succeeded or failed."""

    def __init__(self, job: Job, code_of: Callable[[LivePod], int | None]) -> None:
        self.job = job
        self._exit_code_of = code_of
        self.uncounted: dict[int, LivePod] = {}
        self.succeeded = self.failed = 0
        self._status = job.manifest.get("status") or {}
        self.indexes = Indexes(job) if job.indexed else None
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
    def ending_by_indexes(self) -> Ending | None:
        if (indexes := self.indexes) is None:
            return None
        failed, most = len(indexes.failed), self.job.max_failed_indexes
        if most is not None and failed > most:
            return _TOO_MANY_INDEXES
        if failed and failed + len(indexes.succeeded) >= (self.job.completions or 0):
            return _FAILED_INDEXES
        if (position := indexes.met_rule) is not None:
            return Ending("SuccessPolicy", f"Matched rules at index {position}", True)
        return None

    @property
    def backoff_ends_ms(self) -> int:
        """Under backoffLimitPerIndex, each index backs off by itself."""
        if not self._failures_in_a_row or self.job.backoff_limit_per_index is not None:
            return 0
        return self._last_failure_ms + backoff_ms(self._failures_in_a_row)

    def add(self, pod: LivePod) -> None:
        self.uncounted[pod.id] = pod
        if self.indexes is not None and (index := index_of(pod)) is not None:
            self.indexes.take(index)

    def note_restart(self, pod: LivePod) -> None:
        """Under restartPolicy Never only sidecars restart, and those restarts do not count."""
        if pod.id in self.uncounted and pod.blueprint.spec.restart_policy == "OnFailure":
            self._restarts_total += pod.restarts - self._restarts.get(pod.id, 0)
            self._restarts[pod.id] = pod.restarts

    def count(self, pod: LivePod, now_ms: int, *, ignore_failure: bool) -> None:
        """A pod that has not succeeded has failed, even if it was only deleted."""
        if self.uncounted.pop(pod.id, None) is None:
            return
        self._restarts_total -= self._restarts.pop(pod.id, 0)
        indexes, index = self.indexes, index_of(pod) if self.indexes else None
        if pod.exit_code == 0:
            if indexes and index is not None:
                indexes.note_success(index)
            self.succeeded += 1
            self._failures_in_a_row, self._last_success_ms = 0, now_ms
            return
        action, why = self._failure_action(pod)
        if indexes and index is not None:
            if pod.cause is not Cause.CONTROLLER:
                indexes.note_failure(index, action, now_ms)
            indexes.give_back(index)
        if ignore_failure:
            return
        self._failures_in_a_row += now_ms > self._last_success_ms
        self._last_failure_ms = now_ms
        self.failed += action != "Ignore"
        if action == "FailJob":
            self._fatal = self._fatal or Ending("PodFailurePolicy", why)

    def retries_after(self, pod: LivePod) -> bool:
        action, _ = self._failure_action(pod)
        index = index_of(pod) if self.indexes else None
        if self.indexes and index is not None and self.indexes.is_fatal(index, action):
            return False
        return action == "Ignore" or (action != "FailJob" and self.failed < self.job.backoff_limit)

    def add_dumped_counts(self) -> None:
        """The status also counts pods that have been cleaned up, and old failures delay nothing."""
        if isinstance(succeeded := self._status.get("succeeded"), int):
            self.succeeded = max(self.succeeded, succeeded)
        if isinstance(failed := self._status.get("failed"), int):
            self.failed = max(self.failed, failed)
        self._failures_in_a_row = 0

    def _failure_action(self, pod: LivePod) -> tuple[str, str]:
        """The action of the first rule of podFailurePolicy that matches, and why it does."""
        for position, rule in enumerate(self.job.failure_rules):
            if why := _match(rule, pod, self._exit_code_of(pod)):
                return rule.action, f"{why} matching {rule.action} rule at index {position}"
        return "Count", ""


def exit_code_of(
    cluster: Cluster, terminating_since_ms: dict[int, int], pod: LivePod
) -> int | None:
    """The code that the pod has exited with, or will. None if no kubelet reports one."""
    if pod.node_name is None or pod.cause in (Cause.REFUSED, Cause.NODE_REMOVED):
        return None
    if pod.exit_code:
        return pod.exit_code
    now_ms, given_ms = cluster.clock.now_ms, pod.blueprint.spec.grace_ms
    if pod.gone:
        given_ms = now_ms - terminating_since_ms.get(pod.id, now_ms)
    needed_ms = cluster.component(Kubelet).lifecycles.of(pod).stop_ms
    stopped: Exit = exit_after_stop(0, given_ms, needed_ms).detail
    return stopped.code


def _match(rule: FailureRule, pod: LivePod, code: int | None) -> str | None:
    if rule.on_disruption and pod.cause in _DISRUPTIONS:
        return f"Pod {pod.key} has condition DisruptionTarget"
    if rule.exit_codes and code is not None and (code in rule.exit_codes) != rule.other_codes:
        main = next(each for each in pod.blueprint.spec.containers if each.role == "main")
        name = rule.container or main.name
        return f"Container {name} for pod {pod.key} failed with exit code {code}"
    return None
