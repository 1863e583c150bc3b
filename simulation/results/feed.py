"""What each chunk changed, for those who watch a run as it is computed.

It keeps only the cluster's present state, so a chunk costs the same however long the journal is.
"""

from dataclasses import dataclass, field
from typing import Any

from simulation.journal import NONE, Chunk, Kind
from simulation.journal.chunk import SUBJECT
from simulation.journal.loops import Loop
from simulation.model.objects import Json
from simulation.model.quantities import PODS
from simulation.model.times import MAX_MS
from simulation.results.index.amounts import counted, pod_requests
from simulation.results.index.nodes import HEALTH, STATES, is_cordoned
from simulation.results.views import Frame, NodeChange, NodeState, PodChange

_Amounts = dict[str, int]
_SEEN_IN_LOOPS = (Kind.POD_READY, Kind.POD_NOT_READY, Kind.POD_USAGE)
_CHANGES_A_POD = frozenset(
    (
        *_SEEN_IN_LOOPS,
        Kind.POD_UPDATED,
        Kind.POD_BOUND,
        Kind.POD_ADOPTED,
        Kind.POD_RUNNING,
        Kind.POD_TERMINATING,
        Kind.POD_FINISHED,
        Kind.POD_GONE,
    )
)


@dataclass(slots=True)
class _Node:
    id: int
    name: str = ""
    health: NodeState = "ready"
    cordoned: bool = False
    allocatable: _Amounts = field(default_factory=dict)
    requested: _Amounts = field(default_factory=dict)
    used: _Amounts = field(default_factory=dict)
    pods: int = 0
    pods_with_usage: int = 0

    def change(self) -> NodeChange:
        return {
            "id": self.id,
            "name": self.name,
            "state": "cordoned" if self.cordoned and self.health == "ready" else self.health,
            "pods": self.pods,
            "requested": {
                name: round((self.pods if name == PODS else self.requested.get(name, 0)) / room, 4)
                for name, room in self.allocatable.items()
            },
            "used": {
                name: round(amount / self.allocatable[name], 4)
                for name, amount in self.used.items()
                if name in self.allocatable
            }
            if self.pods_with_usage
            else None,
        }


@dataclass(slots=True)
class _Pod:
    """`node` is set for as long as it holds its place there."""

    shown: PodChange
    requests: _Amounts
    node: _Node | None = None
    usage: _Amounts | None = None


def _add(totals: _Amounts, amounts: _Amounts, sign: int) -> None:
    for name, amount in amounts.items():
        totals[name] = totals.get(name, 0) + sign * amount


class LiveFeed:
    def __init__(self) -> None:
        self._values: list[Any] = []
        self._templates: dict[int, tuple[str, str | None, _Amounts]] = {}
        self._pods: dict[int, _Pod] = {}
        self._nodes: dict[int, _Node] = {}
        self._loops: dict[int, Loop] = {}
        self._changed_pods: dict[int, PodChange] = {}
        self._changed_nodes: dict[int, _Node] = {}

    def feed(self, chunk: Chunk) -> Frame:
        """Each pod and node that the chunk changed, as it stands at the chunk's end."""
        self.skip(chunk)
        return {
            "chunk": chunk.index,
            "start_ms": chunk.start_ms,
            "end_ms": chunk.end_ms,
            "pods": [shown.copy() for shown in self._changed_pods.values()],
            "nodes": [node.change() for node in self._changed_nodes.values()],
        }

    def skip(self, chunk: Chunk) -> None:
        """Take in a chunk whose frame nobody wants."""
        self._values += chunk.values
        self._changed_pods, self._changed_nodes = {}, {}
        names = iter(chunk.pod_names)
        for at_ms, kind, subject, node, a, b in zip(*chunk.columns.tolist(), strict=True):
            if kind == Kind.POD_CREATED:
                self._create(at_ms, subject, next(names), a)
            elif kind in _CHANGES_A_POD:
                self._change(at_ms, kind, subject, node, a, b)
            elif kind == Kind.POD_LOOP:
                self._loops[subject] = Loop(at_ms, MAX_MS, a, self._values[b])
            elif kind == Kind.POD_LOOP_ENDED:
                self._play(self._loops.pop(subject), at_ms)
            elif kind == Kind.NODE_PUT:
                self._put_node(subject, self._values[a])
            elif kind in HEALTH:
                self._nodes[subject].health = STATES[HEALTH[kind]]
                self._changed_nodes[subject] = self._nodes[subject]
        for loop in self._loops.values():
            self._play(loop, chunk.end_ms)

    def _play(self, loop: Loop, until_ms: int) -> None:
        for row in loop.columns(_SEEN_IN_LOOPS, until_ms - loop.period_ms, until_ms).T.tolist():
            if row[SUBJECT] in self._pods:
                self._change(*row)

    def _template(self, number: int) -> tuple[str, str | None, _Amounts]:
        if number not in self._templates:
            value = self._values[number]
            namespace = value["manifest"]["metadata"].get("namespace", "default")
            self._templates[number] = namespace, value.get("workload"), pod_requests(value)
        return self._templates[number]

    def _create(self, at_ms: int, number: int, name: str, template: int) -> None:
        namespace, workload, requests = self._template(template)
        shown: PodChange = {
            "id": number,
            "namespace": namespace,
            "name": name,
            "workload": workload,
            "node": None,
            "state": "pending",
            "ready": False,
            "at_ms": at_ms,
            "created_ms": at_ms,
            "bound_ms": None,
            "ended_ms": None,
        }
        self._changed_pods[number] = shown
        self._pods[number] = _Pod(shown, requests)

    def _change(self, at_ms: int, kind: int, number: int, node: int, a: int, b: int) -> None:
        pod = self._pods[number]
        shown = pod.shown
        if kind == Kind.POD_USAGE:
            self._use(pod, counted(self._values[a]))
            return
        if kind in (Kind.POD_BOUND, Kind.POD_ADOPTED):
            pod.node = self._nodes[node]
            shown["node"], shown["bound_ms"] = pod.node.name, at_ms
            self._hold(pod, 1)
        elif kind == Kind.POD_RUNNING:
            shown["state"], shown["ready"] = "running", b == 1
        elif kind in (Kind.POD_FINISHED, Kind.POD_GONE):
            self._end(pod, at_ms, node, a if kind == Kind.POD_FINISHED else None)
            if kind == Kind.POD_GONE:
                del self._pods[number]
        elif kind == Kind.POD_TERMINATING:
            shown["state"] = "terminating"
        elif kind == Kind.POD_UPDATED:
            self._hold(pod, -1)
            _, shown["workload"], pod.requests = self._template(a)
            self._hold(pod, 1)
        else:
            shown["ready"] = kind == Kind.POD_READY
        shown["at_ms"] = at_ms
        self._changed_pods[number] = shown

    def _end(self, pod: _Pod, at_ms: int, node: int, exit_code: int | None) -> None:
        shown = pod.shown
        if shown["ended_ms"] is not None:
            return
        if exit_code is None or shown["state"] == "terminating":
            shown["state"] = "deleted"
        else:
            shown["state"] = "failed" if exit_code else "succeeded"
        shown["ended_ms"], shown["ready"] = at_ms, False
        if pod.node is None and node != NONE:
            shown["node"] = self._nodes[node].name
        self._use(pod, None)
        self._hold(pod, -1)
        pod.node = None

    def _hold(self, pod: _Pod, sign: int) -> None:
        if node := pod.node:
            node.pods += sign
            _add(node.requested, pod.requests, sign)
            self._changed_nodes[node.id] = node

    def _use(self, pod: _Pod, usage: _Amounts | None) -> None:
        if (node := pod.node) and usage != pod.usage:
            for amounts, sign in ((pod.usage, -1), (usage, 1)):
                if amounts is not None:
                    node.pods_with_usage += sign
                    _add(node.used, amounts, sign)
            pod.usage = usage
            self._changed_nodes[node.id] = node

    def _put_node(self, number: int, value: Json) -> None:
        node = self._changed_nodes[number] = self._nodes.setdefault(number, _Node(number))
        node.name = value["manifest"]["metadata"]["name"]
        node.cordoned = is_cordoned(value["manifest"])
        node.allocatable = {n: room for n, room in counted(value["allocatable"]).items() if room}
