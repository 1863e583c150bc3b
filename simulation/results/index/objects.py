"""The objects of a run other than pods and nodes, by key."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.model.objects import Json
from simulation.results.index.arrays import Ints, following
from simulation.results.index.intervals import Intervals
from simulation.results.index.journal import Journal

FAILED_CREATE = "FailedCreate"
_KINDS = (
    RowKind.OBJECT_PUT,
    RowKind.OBJECT_DELETED,
    RowKind.DESIRED,
    RowKind.UNSERVED,
    RowKind.EVENT,
    RowKind.STUCK,
    RowKind.BUDGET_STATUS,
    RowKind.ENDPOINT_ADDED,
    RowKind.ENDPOINT_REMOVED,
)


def split_key(key: str) -> tuple[str, str, str]:
    """A key's namespace, which may be empty, its kind in lower case, and its name."""
    *namespace, kind, name = key.split("/", 2)
    return "".join(namespace), kind, name


class Objects:
    """An object's number is its place in `keys`."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.numbers: dict[str, int] = {}
        is_key = np.zeros(len(journal.values), np.bool_)
        for kind in _KINDS:
            is_key[journal.subject[journal.rows(kind)]] = True
        self._of_value = np.zeros(len(is_key), np.int32)
        self._of_value[is_key] = [
            self.numbers.setdefault(journal.values[value], len(self.numbers))
            for value in np.flatnonzero(is_key).tolist()
        ]
        self.keys = list(self.numbers)
        self.count = len(self.keys)

    def of_rows(self, rows: Ints) -> Ints:
        return np.asarray(self._of_value[self.journal.subject[rows]], np.int64)

    def of_kind(self, kind: str) -> list[int]:
        """In kubectl's order."""
        return self._by_kind.get(kind.lower(), [])

    def latest(self, kinds: tuple[int, ...], stop: int) -> Ints:
        rows = self.journal.rows(*kinds)
        return self.journal.latest(rows, self.count, stop, self.of_rows(rows))

    def manifests(self, stop: int) -> dict[int, Json]:
        """The objects that exist, by number."""
        current = self.versions.current(stop)
        values = self.journal.values
        pairs = zip(current.owner.tolist(), current.value.tolist(), strict=True)
        return {number: values[value] for number, value in pairs}

    def created(self, stop: int) -> Ints:
        """The row at which each object came to be: its first put since it was last deleted."""
        puts = self.versions
        alive = puts.start > self.latest((RowKind.OBJECT_DELETED,), stop)[puts.owner]
        created = np.full(self.count, self.journal.never)
        np.minimum.at(created, puts.owner[alive], puts.start[alive])
        return created

    @cached_property
    def versions(self) -> Intervals:
        """The value is the number of the manifest."""
        return self._until_next_or_deleted(RowKind.OBJECT_PUT)

    @cached_property
    def desired(self) -> Intervals:
        """The value is how many ready pods the workload wants."""
        return self._until_next_or_deleted(RowKind.DESIRED)

    @cached_property
    def unserved(self) -> Intervals:
        """The value is the millicores of a workload's load that its pods do not serve."""
        return self._until_next_or_deleted(RowKind.UNSERVED)

    @cached_property
    def refusals(self) -> Intervals:
        """When the API server refused a workload's pods. The value is the STUCK row."""
        journal = self.journal
        rows = journal.rows(RowKind.STUCK)
        number = self.of_rows(rows)
        ends = following(journal.b[rows] * self.count + number, rows, journal.never)
        is_refusal = journal.each_value(
            journal.a[rows],
            lambda why: why is not None and why["reason"] == FAILED_CREATE,
            np.bool_,
        )
        return Intervals(journal, number, rows, ends, rows)[is_refusal]

    @cached_property
    def endpoints(self) -> Intervals:
        """When a Service had each pod, which is the value, as an endpoint."""
        journal = self.journal
        rows = journal.rows(RowKind.ENDPOINT_ADDED, RowKind.ENDPOINT_REMOVED)
        service, pod = self.of_rows(rows), journal.a[rows]
        ends = following(pod * self.count + service, rows, journal.never)
        added = Intervals(journal, service, rows, ends, pod)
        added = added[journal.kind[rows] == RowKind.ENDPOINT_ADDED]
        # Deleting a Service ends its endpoints, whether or not they have rows that say so.
        deletions = journal.rows(RowKind.OBJECT_DELETED)
        span = journal.never + 1
        keys = np.append(np.sort(self.of_rows(deletions) * span + deletions), self.count * span)
        base = added.owner * span
        deleted = keys[np.searchsorted(keys, base + added.start)] - base
        return replace(added, end=np.minimum(added.end, deleted))

    def number(self, key: str | None) -> int:
        return self.numbers.get(key or "", NONE)

    def _until_next_or_deleted(self, kind: int) -> Intervals:
        journal = self.journal
        rows = journal.rows(kind, RowKind.OBJECT_DELETED)
        ends = following(self.of_rows(rows), rows, journal.never)[journal.kind[rows] == kind]
        rows = journal.rows(kind)
        return Intervals(journal, self.of_rows(rows), rows, ends, journal.a[rows])

    @cached_property
    def _by_kind(self) -> dict[str, list[int]]:
        by_kind: dict[str, list[int]] = {}
        # By namespace, kind and name, without a tuple for each key.
        for key in sorted(self.keys, key=lambda key: key.replace("/", "\0", 2)):
            by_kind.setdefault(split_key(key)[1], []).append(self.numbers[key])
        return by_kind
