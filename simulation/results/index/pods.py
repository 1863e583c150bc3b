"""Every pod of a run, as columns: the row of each step in its life, or `never`."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, get_args

import numpy as np

from simulation.journal import NONE, Cause, RowKind, Values
from simulation.journal.values import ChosenValues
from simulation.kinds import KINDS
from simulation.model.objects import Json, merge_patch, object_key
from simulation.model.quantities import PODS
from simulation.model.selectors import Labels
from simulation.results.index.amounts import AmountTable, in_index_units, pod_requests
from simulation.results.index.arrays import Flags, Groups, Ints, flags, ints, numbered
from simulation.results.index.intervals import Intervals
from simulation.results.index.journal import Journal
from simulation.results.views.words import PodState

STATES: tuple[PodState, ...] = get_args(PodState)
PENDING, RUNNING, TERMINATING, SUCCEEDED, FAILED, DELETED = range(len(STATES))

EVICTIONS = (Cause.DRAINED, Cause.TAINT_EVICTED, Cause.PRESSURE_EVICTED)
DISRUPTED = (*EVICTIONS, Cause.PREEMPTED, Cause.NODE_REMOVED, Cause.REFUSED)
READINESS = (RowKind.POD_RUNNING, RowKind.POD_READY, RowKind.POD_NOT_READY)


def is_about_pod(kinds: Ints) -> Flags:
    is_in_range = (kinds >= RowKind.POD_CREATED) & (kinds < RowKind.QUOTAS)
    about: Flags = is_in_range & (kinds != RowKind.WAIT_MESSAGE)
    return about


def makes_ready(kinds: Ints, b: Ints) -> Flags:
    ready: Flags = (kinds == RowKind.POD_READY) | ((kinds == RowKind.POD_RUNNING) & (b == 1))
    return ready


def controller_key(manifest: Json) -> str | None:
    metadata = manifest["metadata"]
    return _controller_among(metadata.get("ownerReferences"), metadata.get("namespace", ""))


def _controller_among(owners: list[Json] | None, namespace: str) -> str | None:
    if not owners:
        return None
    owner = owners[0]
    if not owner.get("controller"):
        owner = next((each for each in owners if each.get("controller")), owner)
    return object_key(KINDS.id_of(owner), namespace, owner["name"])


class _Family(NamedTuple):
    """What the templates of one workload's pods mostly have in common."""

    namespace: str
    workload: str | None
    service: bool
    priority: int
    requests: tuple[tuple[str, int], ...]


def _family_of(template: Json) -> _Family:
    return _Family(
        str(template["manifest"]["metadata"].get("namespace", "default")),
        template.get("workload"),
        bool(template.get("service")),
        template.get("priority") or 0,
        tuple(pod_requests(template).items()),
    )


class Templates:
    """The distinct values of POD_CREATED and POD_UPDATED rows. Replicas share one.

    Each Job has its own, so a column here is far quicker than a walk over `values`.
    """

    def __init__(self, values: Values, numbers: Sequence[int]) -> None:
        self.values = ChosenValues(values, numbers)
        self.controllers: list[str | None] = []
        families, family = numbered(self._read(values, numbers))
        requests = [dict(each.requests) | {PODS: 1} for each in families]
        self.requests = AmountTable([requests[each] for each in family.tolist()])
        self.namespaces, places = numbered(each.namespace for each in families)
        self.namespace = places[family]
        keys, places = numbered([None, *(each.workload for each in families)])
        self.workloads: list[str] = [key for key in keys if key]
        self.workload: Ints = places[1:][family] - 1
        self.service = flags(each.service for each in families)[family]
        self.priority = ints(each.priority for each in families)[family]

    @cached_property
    def labels(self) -> list[Labels]:
        return [each["manifest"]["metadata"].get("labels") or {} for each in self.values]

    def _read(self, values: Values, numbers: Sequence[int]) -> Iterator[_Family]:
        """A template that is stored as a patch has its own owner, and its base's family."""
        family_of_base = cache(lambda base: _family_of(values[base]))
        for number in numbers:
            stored, base = values.stored(number), values.bases[number]
            family = _family_of(stored) if base == NONE else family_of_base(base)
            owners = stored["manifest"]["metadata"].get("ownerReferences")
            self.controllers.append(_controller_among(owners, family.namespace))
            yield family


class Pods:
    """`template`, `workload` and `namespace` are those of each pod's last version.

    A pod is `released` when it gives up its requests, and `deleted` when it is told to go. Its
    `ending` is when it finishes or is deleted, whichever comes first.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.created = journal.rows(RowKind.POD_CREATED)
        self.count = count = len(self.created)
        self.names = journal.pod_names
        self.bound = journal.first(journal.rows(RowKind.POD_BOUND, RowKind.POD_ADOPTED), count)
        self.running = journal.first(journal.rows(RowKind.POD_RUNNING), count)
        self.terminating = journal.first(journal.rows(RowKind.POD_TERMINATING), count)
        self.finished = journal.first(journal.rows(RowKind.POD_FINISHED), count)
        self.gone = journal.first(journal.rows(RowKind.POD_GONE), count)
        self.released: Ints = np.minimum(self.finished, self.gone)
        self.deleted: Ints = np.minimum(self.terminating, self.gone)
        self.ending: Ints = np.minimum(self.finished, self.deleted)
        # A pod that its node refused has a node, although it was never bound.
        self.placed: Ints = np.minimum(self.bound, self.finished)
        self.node = journal.cells(journal.node, self.placed)
        self.exit_code = journal.cells(journal.a, self.finished)

        rows = journal.rows(RowKind.POD_CREATED, RowKind.POD_UPDATED)
        numbers, template = np.unique(journal.a[rows], return_inverse=True)
        self.templates = Templates(journal.values, numbers.data)
        pod = journal.subject[rows]
        self.versions = Intervals.until_next(journal, pod, rows, template)
        self.template = template[self.version_at(journal.never)]
        self.workload = self.templates.workload[self.template]
        self.namespace = self.templates.namespace[self.template]

    def version_at(self, stop: int) -> Ints:
        """Each pod's place in `versions`. A pod that is still to come has its first."""
        rows = self.versions.start
        if len(rows) == self.count:
            return np.arange(self.count)
        latest = self.journal.latest(rows, self.count, stop)
        return np.searchsorted(rows, np.maximum(latest, self.created))

    def manifest(self, version_row: int) -> Json:
        journal = self.journal
        manifest: Json = journal.values[journal.a[version_row]]["manifest"]
        patch = journal.value(journal.b[version_row])
        return merge_patch(manifest, patch) if patch else manifest

    def namespace_of(self, pod: int) -> str:
        return self.templates.namespaces[int(self.namespace[pod])]

    def workload_of(self, pod: int) -> str | None:
        place = int(self.workload[pod])
        return None if place == NONE else self.templates.workloads[place]

    def key(self, pod: int) -> str:
        return f"{self.namespace_of(pod)}/{self.names[pod]}"

    def object_key(self, pod: int) -> str:
        return object_key("Pod", self.namespace_of(pod), self.names[pod])

    def exists(self, stop: int) -> Flags:
        return (self.created < stop) & (self.gone >= stop)

    def changed(self, start: int, stop: int) -> Ints:
        """The pods that may have changed between two rows."""
        journal = self.journal
        written = journal.subject[start:stop][is_about_pod(journal.kind[start:stop])]
        return np.union1d(written, journal.pods_with_omitted_rows)

    def states(self, stop: int) -> Ints:
        """Each pod's place in STATES. One that had finished keeps its outcome when deleted."""
        finished = (self.finished < stop) & (self.finished < self.deleted)
        return np.select(
            [finished, self.gone < stop, self.terminating < stop, self.running < stop],
            [np.where(self.exit_code == 0, SUCCEEDED, FAILED), DELETED, TERMINATING, RUNNING],
            PENDING,
        )

    @cached_property
    def cause(self) -> Ints:
        """The Cause of what happened at `ending`, or NONE for a pod's own exit."""
        journal, row = self.journal, self.ending
        kind = journal.cells(journal.kind, row)
        a, b = journal.cells(journal.a, row), journal.cells(journal.b, row)
        cause = np.select([kind == RowKind.POD_TERMINATING, kind == RowKind.POD_GONE], [b, a], NONE)
        stopped = (kind == RowKind.POD_FINISHED) & (b != NONE)
        cause[stopped] = journal.each_value(
            b[stopped], lambda end: NONE if end.get("cause") is None else end["cause"]
        )
        return cause

    @cached_property
    def lost(self) -> Flags:
        lost = np.isin(self.cause, DISRUPTED)
        lost[self.journal.subject[self.journal.rows(RowKind.POD_REPLACED)]] = False
        return lost

    @cached_property
    def preexisting(self) -> Flags:
        """Pods that the input showed as already placed or finished: their wait is not known."""
        journal = self.journal
        adopted = journal.cells(journal.kind, self.bound) == RowKind.POD_ADOPTED
        was_over = (self.finished < self.bound) & (self.cause == NONE)
        preexisting: Flags = adopted | was_over
        return preexisting

    def wait_ms(self, at_ms: int) -> Ints:
        until = self.journal.ms(np.minimum(self.bound, self.ending))
        return np.maximum(np.minimum(until, at_ms) - self.journal.ms(self.created), 0)

    @cached_property
    def reservations(self) -> Intervals:
        """When each pod held its requests. The value is its template."""
        return self.versions.within(self.bound, self.released)

    @cached_property
    def readiness(self) -> Intervals:
        """When each pod's Ready condition was true."""
        journal = self.journal
        rows = journal.rows(*READINESS)
        ready = makes_ready(journal.kind[rows], journal.b[rows])
        every = Intervals.until_next(journal, journal.subject[rows], rows, rows)
        return every[ready].within(self.created, self.released)

    @cached_property
    def usage(self) -> tuple[Intervals, AmountTable]:
        """When each pod used what. The value is a place in the table."""
        journal = self.journal
        rows = journal.rows(RowKind.POD_USAGE)
        pod = journal.subject[rows]
        numbers, places = np.unique(journal.a[rows], return_inverse=True)
        table = AmountTable(
            [in_index_units(journal.value(number) or {}) for number in numbers.tolist()]
        )
        every = Intervals.until_next(journal, pod, rows, places)
        return every.within(self.bound, self.released), table

    @cached_property
    def own_rows(self) -> Groups:
        """Each pod's rows, as the engine wrote them. `Journal.replay` adds the omitted ones."""
        rows = np.flatnonzero(is_about_pod(self.journal.kind))
        rows = rows[self.journal.is_written(rows)]
        return Groups(self.journal.subject[rows], rows, self.count)

    @cached_property
    def name_rank(self) -> Ints:
        """Each pod's place in kubectl's order, which is by namespace and name."""
        namespaces = self.templates.namespaces
        by_name = ints(sorted(range(self.count), key=self.names.__getitem__))
        namespace_rank = np.argsort(
            ints(sorted(range(len(namespaces)), key=namespaces.__getitem__))
        )
        order = by_name[np.argsort(namespace_rank[self.namespace[by_name]], kind="stable")]
        rank = np.empty(self.count, np.int64)
        rank[order] = np.arange(self.count)
        return rank
