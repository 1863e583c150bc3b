"""What happened to containers: restarts, OOM kills, and waits after an error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.results.index.arrays import Flags, Ints, following, ints, sums
from simulation.results.index.intervals import Intervals
from simulation.results.index.journal import Journal
from simulation.results.index.pods import Pods

OOM_KILLED = "OOMKilled"
CRASH_LOOP = "CrashLoopBackOff"
ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


@dataclass(frozen=True)
class Occurrences:
    """Something happened to `pod[i]` `times[i]` times, every `period_ms[i]` from `at_ms[i]`."""

    pod: Ints
    at_ms: Ints
    times: Ints
    period_ms: Ints

    @classmethod
    def of(cls, journal: Journal, rows: Ints) -> "Occurrences":
        return cls(journal.subject[rows], journal.at[rows], *journal.repeats(rows))

    @property
    def last_ms(self) -> Ints:
        return self.at_ms + (self.times - 1) * self.period_ms

    def until(self, at_ms: int) -> Ints:
        """How many of each had happened by then."""
        return np.clip((at_ms - self.at_ms) // self.period_ms + 1, 0, self.times)

    def totals(self, edges_ms: Ints) -> Ints:
        """How many had happened in all by each of these times."""
        once = self.times == 1
        totals = np.searchsorted(np.sort(self.at_ms[once]), edges_ms, side="right")
        if once.all():
            return totals
        columns = (self.pod, self.at_ms, self.times, self.period_ms)
        repeated = Occurrences(*(column[~once] for column in columns))
        return totals + ints(repeated.until(edge).sum() for edge in edges_ms.tolist())

    def per_pod(self, at_ms: int, count: int) -> Ints:
        return sums(self.pod, self.until(at_ms), count).astype(np.int64)


class Containers:
    def __init__(self, journal: Journal, pods: Pods) -> None:
        self.journal = journal
        self.pods = pods

    def keys(self, rows: Ints) -> Ints:
        """A number for the container that each row is about."""
        keys: Ints = self.journal.a[rows] * self.pods.count + self.journal.subject[rows]
        return keys

    @cached_property
    def restarts(self) -> Occurrences:
        rows = self.journal.rows(RowKind.CONTAINER_STARTED)
        return Occurrences.of(self.journal, rows[self.journal.b[rows] > 0])

    @cached_property
    def oom_rows(self) -> Ints:
        """A pod's own POD_FINISHED counts only where none of its containers has a row for it."""
        journal = self.journal
        exits, ends = (
            rows[self._has_reason(rows, OOM_KILLED)]
            for rows in (journal.rows(RowKind.CONTAINER_EXITED), journal.rows(RowKind.POD_FINISHED))
        )
        without_exit_row = ~np.isin(journal.subject[ends], journal.subject[exits])
        return np.sort(np.concatenate([exits, ends[without_exit_row]]))

    @cached_property
    def oom_kills(self) -> Occurrences:
        return Occurrences.of(self.journal, self.oom_rows)

    @cached_property
    def error_waits(self) -> Intervals:
        """When a container waited after a crash or a failed pull. The value is the row."""
        journal = self.journal
        rows = journal.rows(RowKind.CONTAINER_WAITING, RowKind.CONTAINER_STARTED)
        ends = following(self.keys(rows), rows, journal.never)
        waits = Intervals(journal, journal.subject[rows], rows, ends, rows)
        waits = waits[journal.kind[rows] == RowKind.CONTAINER_WAITING]
        waits = waits[~self._has_reason(waits.value, *ORDINARY_WAITS)]
        return waits.within(self.pods.created, self.pods.released)

    def _has_reason(self, rows: Ints, *reasons: str) -> Flags:
        details = self.journal.b[rows]
        found = np.zeros(len(rows), np.bool_)
        has_detail = details != NONE
        found[has_detail] = self.journal.each_value(
            details[has_detail], lambda detail: detail.get("reason") in reasons, np.bool_
        )
        return found
