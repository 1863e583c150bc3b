"""Every node of a run, as columns."""

from functools import cached_property
from typing import get_args

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.model.node_groups import group_name
from simulation.model.objects import Json
from simulation.model.selectors import ZONE_LABEL, Labels
from simulation.model.taints import Taint
from simulation.results.index.amounts import AmountTable, in_index_units
from simulation.results.index.arrays import Flags, Groups, Ints, flags, numbered, stable_order
from simulation.results.index.intervals import Intervals
from simulation.results.index.journal import Journal
from simulation.results.views.words import NodeState

STATES: tuple[NodeState, ...] = get_args(NodeState)
BOOTING, READY, CORDONED, FAILED, NOT_READY, UNREACHABLE, REMOVED = range(len(STATES))

HEALTH = {
    RowKind.NODE_BOOTING: BOOTING,
    RowKind.NODE_READY: READY,
    RowKind.NODE_FAILED: FAILED,
    RowKind.NODE_NOT_READY: NOT_READY,
    RowKind.NODE_UNREACHABLE: UNREACHABLE,
    RowKind.NODE_REMOVED: REMOVED,
}
NO_POOL = "nodes"


def labels_of(manifest: Json) -> Labels:
    return manifest["metadata"].get("labels") or {}


def taints_of(manifest: Json) -> tuple[Taint, ...]:
    written = (manifest.get("spec") or {}).get("taints") or ()
    return tuple(Taint(each["key"], each["effect"], each.get("value") or "") for each in written)


def is_cordoned(manifest: Json) -> bool:
    return bool((manifest.get("spec") or {}).get("unschedulable"))


def _pool(labels: Labels) -> str:
    return group_name(labels) or NO_POOL


class Nodes:
    """Each NODE_PUT is a version, whose value is its place in `values`, `allocatable`, `price`.

    `versions` span a node's whole life, and `members` only the time since it joined the cluster.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        rows = journal.rows(RowKind.NODE_PUT)
        node = journal.subject[rows]
        self.count = count = int(node.max(initial=-1)) + 1
        self.added = journal.first(rows, count)
        self.removed = journal.first(journal.rows(RowKind.NODE_REMOVED), count)
        booting = journal.first(journal.rows(RowKind.NODE_BOOTING), count)
        first_ready = journal.first(journal.rows(RowKind.NODE_READY), count)
        self.joined: Ints = np.where(booting < first_ready, first_ready, self.added)

        self.values: list[Json] = [journal.values[number] for number in journal.a[rows].tolist()]
        self.allocatable = AmountTable(
            [in_index_units(value["allocatable"]) for value in self.values]
        )
        self.price = np.array([value.get("price_per_hour") for value in self.values], np.float64)
        self._puts = Intervals.until_next(journal, node, rows, np.arange(len(rows)))
        self.versions = self._puts.within(self.added, self.removed)
        self.members = self._puts.within(self.joined, self.removed)

        manifests = [self.values[v]["manifest"] for v in self.version_at(journal.never).tolist()]
        self.last_manifests: list[Json] = manifests
        self.names: list[str] = [manifest["metadata"]["name"] for manifest in manifests]
        self.zones = [labels_of(manifest).get(ZONE_LABEL) for manifest in manifests]
        self.pools, self.pool = numbered(_pool(labels_of(manifest)) for manifest in manifests)
        self.order = stable_order(self.pool)

    def version_at(self, stop: int) -> Ints:
        """Each node's place in `values`. A node that is still to come has its first."""
        rows = self._puts.start
        latest = self.journal.latest(rows, self.count, stop)
        return np.searchsorted(rows, np.maximum(latest, self.added))

    def name(self, node: int) -> str | None:
        return None if node == NONE else self.names[node]

    def exists(self, stop: int) -> Flags:
        return (self.added < stop) & (self.removed >= stop)

    def states(self, stop: int) -> Ints:
        states = np.full(self.count, REMOVED)
        current = self.history.current(stop)
        states[current.owner] = current.value
        return states

    @property
    def priced(self) -> bool:
        return not np.isnan(self.price).all()

    @cached_property
    def history(self) -> Intervals:
        """Each node's states while it exists, in order of node and time."""
        journal = self.journal
        rows = journal.rows(RowKind.NODE_PUT, *HEALTH)
        rows = rows[stable_order(journal.subject[rows])]
        node, kind = journal.subject[rows], journal.kind[rows]
        is_put = kind == RowKind.NODE_PUT
        places = np.arange(len(rows))
        # A node's first row is a put, so neither of these reaches back into another node.
        last_put = rows[np.maximum.accumulate(np.where(is_put, places, 0))]
        sets_health = ~is_put | (rows == self.added[node])
        health_kind = kind[np.maximum.accumulate(np.where(sets_health, places, 0))]
        state = np.select([health_kind == each for each in HEALTH], list(HEALTH.values()), READY)
        cordoned = flags(is_cordoned(value["manifest"]) for value in self.values)
        state[(state == READY) & cordoned[np.searchsorted(self._puts.start, last_put)]] = CORDONED
        changed = (state != np.roll(state, 1)) | (rows == self.added[node])
        node, rows = node[changed], rows[changed]
        every = Intervals.until_next(journal, node, rows, state[changed])
        return every.within(self.added, self.removed)

    @cached_property
    def outages(self) -> Intervals:
        """From each failure until the node is ready again."""
        journal = self.journal
        rows = journal.rows(RowKind.NODE_FAILED, RowKind.NODE_READY)
        every = Intervals.until_next(journal, journal.subject[rows], rows, rows)
        return every[journal.kind[rows] == RowKind.NODE_FAILED]

    @cached_property
    def own_rows(self) -> Groups:
        rows = self.journal.rows(
            RowKind.NODE_PUT, RowKind.NODE_IMAGE, RowKind.NODE_MEMORY_PRESSURE, *HEALTH
        )
        return Groups(self.journal.subject[rows], rows, self.count)
