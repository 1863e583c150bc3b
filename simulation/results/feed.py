"""What each chunk changed, for those who watch a run as it is computed.

It keeps only the cluster's present state, so a chunk costs the same however long the journal is.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from simulation.journal import NONE, Chunk, RowKind, Values
from simulation.journal.chunk import AT, KIND, NODE, SUBJECT, A, B
from simulation.model.objects import Json
from simulation.model.quantities import PODS
from simulation.results.index import nodes, pods
from simulation.results.index.amounts import AmountTable, in_index_units, pod_requests
from simulation.results.index.arrays import Floats, Ints
from simulation.results.index.journal import KIND_COUNT
from simulation.results.index.loops import ChunkExpander
from simulation.results.views.instants import Frame, NodeChange, PodChange
from simulation.results.views.words import NodeState

# What is kept of each pod. TEMPLATE and USAGE are numbers of values; a cell starts as NONE.
_FIELDS = range(9)
_TEMPLATE, _USAGE, _NODE, _STATE, _READY, _CHANGED_MS, _CREATED_MS, _BOUND_MS, _ENDED_MS = _FIELDS

_VERSIONS = (RowKind.POD_CREATED, RowKind.POD_UPDATED)
_BINDINGS = (RowKind.POD_BOUND, RowKind.POD_ADOPTED)
_ENDS = (RowKind.POD_FINISHED, RowKind.POD_GONE)
_STATUS = (*_VERSIONS, *_BINDINGS, *pods.READINESS, RowKind.POD_TERMINATING, *_ENDS)
# Fractions are rounded down to a multiple of 1 / this, which keeps frames short.
_FRACTION_STEPS = 10_000


def _rows(columns: Ints, *kinds: int) -> Ints:
    wanted = np.zeros(KIND_COUNT, np.bool_)
    wanted[list(kinds)] = True
    return columns.compress(wanted[columns[KIND]], axis=1)


@dataclass(slots=True)
class _Node:
    name: str = ""
    health: NodeState = "ready"
    cordoned: bool = False
    allocatable: dict[str, int] = field(default_factory=dict)

    def shares(self, sums: dict[str, list[float]], place: int) -> dict[str, float]:
        return {
            name: sums[name][place] * _FRACTION_STEPS // capacity / _FRACTION_STEPS
            for name, capacity in self.allocatable.items()
            if name in sums
        }


class _Totals:
    """Each node's sum of its pods' amounts. The resource `pods` counts the pods."""

    def __init__(self, amounts_of: Callable[[int], Mapping[str, int]]) -> None:
        self._amounts_of = amounts_of
        self._sums: dict[str, Floats] = {}

    def add(self, node: Ints, value: Ints, sign: int, node_count: int) -> None:
        distinct, places = np.unique(value, return_inverse=True)
        table = AmountTable([{**self._amounts_of(each), PODS: 1} for each in distinct.tolist()])
        for name in dict.fromkeys([*self._sums, *table.resources()]):
            before = self._sums.get(name, np.zeros(0))
            change = np.bincount(node, sign * table[name][places], node_count)
            self._sums[name] = np.pad(before, (0, node_count - len(before))) + change

    def of(self, node: Ints) -> dict[str, list[float]]:
        return {name: sums[node].tolist() for name, sums in self._sums.items()}


class LiveFeed:
    def __init__(self) -> None:
        self._values = Values()
        self._names: list[str] = []
        self._pods = np.full((len(_FIELDS), 0), NONE)
        self._nodes: defaultdict[int, _Node] = defaultdict(_Node)
        self._resources: dict[str, int] = {}  # Every resource that some node has, as the keys.
        self._expander = ChunkExpander()
        self._requested = _Totals(lambda number: pod_requests(self._values[number]))
        self._used = _Totals(lambda number: in_index_units(self._values[number]))

    def feed(self, chunk: Chunk) -> Frame:
        """Each pod and node that the chunk changed, as it stands at the chunk's end."""
        changed_pods, changed_nodes = self._take(chunk)
        return {
            "chunk": chunk.index,
            "start_ms": chunk.start_ms,
            "end_ms": chunk.end_ms,
            "pods": self._pod_changes(changed_pods),
            "nodes": self._node_changes(changed_nodes),
        }

    def skip(self, chunk: Chunk) -> None:
        """Take in a chunk whose frame nobody wants."""
        self._take(chunk)

    def _take(self, chunk: Chunk) -> tuple[Ints, Ints]:
        self._values.add(chunk)
        self._names += chunk.pod_names
        if len(self._names) > self._pods.shape[1]:
            self._pods = np.pad(self._pods, ((0, 0), (0, len(self._names))), constant_values=NONE)
        columns = self._expander.columns(chunk, self._values)
        node_rows = _rows(columns, RowKind.NODE_PUT, *nodes.HEALTH)
        for _, kind, node, _, a, _ in node_rows.T.tolist():
            self._change_node(self._nodes[node], kind, a)

        touched = np.unique(_rows(columns, *_STATUS, RowKind.POD_USAGE)[SUBJECT])
        self._count(touched, -1)
        self._change_pods(columns)
        self._count(touched, 1)
        loaded = _rows(columns, *_BINDINGS, RowKind.POD_UPDATED, RowKind.POD_USAGE, *_ENDS)[NODE]
        changed_nodes = np.union1d(node_rows[SUBJECT], loaded[loaded != NONE])
        return np.unique(_rows(columns, *_STATUS)[SUBJECT]), changed_nodes

    def _change_node(self, node: _Node, kind: int, a: int) -> None:
        if kind != RowKind.NODE_PUT:
            node.health = nodes.STATES[nodes.HEALTH[kind]]
            return
        value: Json = self._values[a]
        node.name = value["manifest"]["metadata"]["name"]
        node.cordoned = nodes.is_cordoned(value["manifest"])
        node.allocatable = {
            n: capacity for n, capacity in in_index_units(value["allocatable"]).items() if capacity
        }
        self._resources |= node.allocatable

    def _change_pods(self, columns: Ints) -> None:
        """Applies rows kind by kind, in the order of a pod's life. A pod's last row wins."""
        cells = self._pods

        def note(cell: int, column: int, *kinds: int) -> Ints:
            rows = _rows(columns, *kinds)
            cells[cell, rows[SUBJECT]] = rows[column]
            pod: Ints = rows[SUBJECT]
            return pod

        note(_CHANGED_MS, AT, *_STATUS)
        note(_TEMPLATE, A, *_VERSIONS)
        note(_USAGE, A, RowKind.POD_USAGE)
        note(_NODE, NODE, *_BINDINGS, RowKind.POD_FINISHED)
        note(_BOUND_MS, AT, *_BINDINGS)
        cells[_STATE, note(_CREATED_MS, AT, RowKind.POD_CREATED)] = pods.PENDING
        rows = _rows(columns, *pods.READINESS)
        cells[_READY, rows[SUBJECT]] = pods.makes_ready(rows[KIND], rows[B])
        cells[_STATE, _rows(rows, RowKind.POD_RUNNING)[SUBJECT]] = pods.RUNNING
        cells[_STATE, _rows(columns, RowKind.POD_TERMINATING)[SUBJECT]] = pods.TERMINATING
        for kind in _ENDS:
            rows = _rows(columns, kind)
            rows = rows[:, cells[_ENDED_MS, rows[SUBJECT]] == NONE]
            pod = rows[SUBJECT]
            deleted = (cells[_STATE, pod] == pods.TERMINATING) | (kind == RowKind.POD_GONE)
            outcome = np.where(rows[A] == 0, pods.SUCCEEDED, pods.FAILED)
            cells[_STATE, pod] = np.where(deleted, pods.DELETED, outcome)
            cells[_ENDED_MS, pod], cells[_READY, pod] = rows[AT], False

    def _count(self, pod: Ints, sign: int) -> None:
        cells = self._pods[:, pod]
        cells = cells[:, (cells[_BOUND_MS] != NONE) & (cells[_ENDED_MS] == NONE)]
        self._requested.add(cells[_NODE], cells[_TEMPLATE], sign, len(self._nodes))
        cells = cells[:, cells[_USAGE] != NONE]
        self._used.add(cells[_NODE], cells[_USAGE], sign, len(self._nodes))

    def _pod_changes(self, changed: Ints) -> list[PodChange]:
        names, cells = self._names, self._pods[:, changed]
        templates = {n: self._values[n] for n in np.unique(cells[_TEMPLATE]).tolist()}
        workloads = {n: value.get("workload") for n, value in templates.items()}
        namespaces = {
            n: value["manifest"]["metadata"].get("namespace", "default")
            for n, value in templates.items()
        }
        node_names = {n: self._nodes[n].name for n in np.unique(cells[_NODE]).tolist() if n != NONE}
        rows = zip(changed.tolist(), *cells.tolist(), strict=True)
        return [
            {
                "id": pod,
                "namespace": namespaces[template],
                "name": names[pod],
                "workload": workloads[template],
                "node": node_names.get(node),
                "state": pods.STATES[state],
                "ready": ready == 1,
                "at_ms": at_ms,
                "created_ms": created_ms,
                "bound_ms": None if bound_ms == NONE else bound_ms,
                "ended_ms": None if ended_ms == NONE else ended_ms,
            }
            for pod, template, _, node, state, ready, at_ms, created_ms, bound_ms, ended_ms in rows
        ]

    def _node_changes(self, changed: Ints) -> list[NodeChange]:
        requested, used = self._requested.of(changed), self._used.of(changed)
        nothing = [0.0] * len(changed)
        requested = dict.fromkeys(self._resources, nothing) | requested
        held, measured = requested.get(PODS, nothing), used.pop(PODS, nothing)
        changes: list[NodeChange] = []
        for place, number in enumerate(changed.tolist()):
            node = self._nodes[number]
            changes.append(
                {
                    "id": number,
                    "name": node.name,
                    "state": "cordoned"
                    if node.cordoned and node.health == "ready"
                    else node.health,
                    "pods": int(held[place]),
                    "requested": node.shares(requested, place),
                    "used": node.shares(used, place) if measured[place] else None,
                }
            )
        return changes
