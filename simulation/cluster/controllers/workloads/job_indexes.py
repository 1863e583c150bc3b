"""Which completion indexes of an Indexed Job have succeeded, have failed, or are still to run."""

from collections import Counter
from heapq import nsmallest

from simulation.cluster.core import LivePod
from simulation.model.job_indexes import format_indexes, parse_indexes
from simulation.model.objects import Json
from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.model.workloads import Job

_INDEX = "batch.kubernetes.io/job-completion-index"
_FIRST_BACKOFF_MS = 10 * SECOND_MS
_LONGEST_BACKOFF_MS = 10 * MINUTE_MS


def backoff_ms(failures: int) -> int:
    return min(_FIRST_BACKOFF_MS << min(failures - 1, 10), _LONGEST_BACKOFF_MS)


def index_of(pod: LivePod) -> int | None:
    metadata = pod.blueprint.manifest["metadata"]
    text = pod.shape.labels.get(_INDEX) or (metadata.get("annotations") or {}).get(_INDEX) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def index_patch(job_name: str, index: int) -> Json:
    marks = {_INDEX: str(index)}
    metadata = {"labels": marks, "annotations": marks}
    return {"metadata": metadata, "spec": {"hostname": f"{job_name}-{index}"}}


class IndexSet:
    """The indexes that a dump's status lists, and those that have been added since."""

    def __init__(self, listed: object) -> None:
        self._listed = parse_indexes(str(listed or ""))
        self._added: set[int] = set()

    def __contains__(self, index: int) -> bool:
        return index in self._added or any(index in each for each in self._listed)

    def __len__(self) -> int:
        return len(self._added) + sum(map(len, self._listed))

    def __str__(self) -> str:
        return format_indexes([*self._listed, *(range(each, each + 1) for each in self._added)])

    def add(self, index: int) -> bool:
        """Says whether it is new."""
        if is_new := index not in self:
            self._added.add(index)
        return is_new

    def listed_among(self, ranges: tuple[range, ...]) -> int:
        return sum(
            len(range(max(own.start, other.start), min(own.stop, other.stop)))
            for own in self._listed
            for other in ranges
        )


class Indexes:
    """An index is free while it has not succeeded or failed for good, and has no unfinished pod."""

    def __init__(self, job: Job) -> None:
        status = job.manifest.get("status") or {}
        self.succeeded = IndexSet(status.get("completedIndexes"))
        self.failed = IndexSet(status.get("failedIndexes"))
        self._limit = job.backoff_limit_per_index
        self._rules = job.success_rules
        self._successes_by_rule = [
            self.succeeded.listed_among(rule.indexes) if rule.indexes else len(self.succeeded)
            for rule in self._rules
        ]
        self._taken: set[int] = set()
        self._returned: set[int] = set()
        self._next_unused = 0
        # These three are kept only under backoffLimitPerIndex.
        self._failures: Counter[int] = Counter()
        self._counted_failures: Counter[int] = Counter()
        self.retry_ms: dict[int, int] = {}

    @property
    def met_rule(self) -> int | None:
        """The position of the first rule of the successPolicy that is met."""
        pairs = enumerate(zip(self._rules, self._successes_by_rule, strict=True))
        return next((position for position, (rule, got) in pairs if got >= rule.count), None)

    def lowest_free(self, count: int, completions: int) -> list[int]:
        while not self._is_free(self._next_unused):
            self._next_unused += 1
        free = nsmallest(count, (each for each in self._returned if each < self._next_unused))
        for index in range(self._next_unused, completions):
            if len(free) == count:
                break
            if self._is_free(index):
                free.append(index)
        return free

    def take(self, index: int) -> None:
        self._taken.add(index)
        self._returned.discard(index)

    def note_success(self, index: int) -> None:
        self._returned.discard(index)
        if self.succeeded.add(index):
            for position, rule in enumerate(self._rules):
                if not rule.indexes or any(index in each for each in rule.indexes):
                    self._successes_by_rule[position] += 1

    def is_fatal(self, index: int, action: str) -> bool:
        """Whether a failure with this action of the podFailurePolicy would be the index's last."""
        if self._limit is None or action == "Ignore":
            return False
        return action == "FailIndex" or self._counted_failures[index] >= self._limit

    def note_failure(self, index: int, action: str, now_ms: int) -> None:
        if self.is_fatal(index, action) and index not in self.succeeded:
            self.failed.add(index)
        elif self._limit is not None:
            self._failures[index] += 1
            self._counted_failures[index] += action != "Ignore"
            self.retry_ms[index] = now_ms + backoff_ms(self._failures[index])

    def give_back(self, index: int) -> None:
        self._taken.discard(index)
        if self._is_free(index):
            self._returned.add(index)

    def _is_free(self, index: int) -> bool:
        return not (index in self._taken or index in self.succeeded or index in self.failed)
