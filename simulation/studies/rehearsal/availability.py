"""Follows each workload's pods through a journal's rows, one row at a time.

The summary's figures index a whole journal, which takes far longer than a rehearsal itself. This
does work only for the rows since the change. A test holds the two to the same figures.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from simulation.journal import NONE, Cause, RowKind, Values
from simulation.model.objects import object_key
from simulation.model.times import SECOND_MS
from simulation.studies.rehearsal.outcome import Counts, Disruption, WorkloadOutcome

_DISRUPTIONS: dict[int, Disruption] = {
    Cause.PREEMPTED: "Preempted",
    Cause.DRAINED: "Drained",
    Cause.TAINT_EVICTED: "TaintEvicted",
    Cause.NODE_REMOVED: "NodeRemoved",
    Cause.PRESSURE_EVICTED: "Evicted",
    Cause.REFUSED: "Rejected",
}


@dataclass(slots=True, eq=False)
class Workload:
    key: str
    desired: int | None = None
    pending: int = 0
    joined: int = 0
    # Each pod's number, with its place in the order in which they joined.
    pods: dict[int, int] = field(default_factory=dict)
    not_serving: set[int] = field(default_factory=set)

    @property
    def ready(self) -> int:
        return len(self.pods) - len(self.not_serving)

    def add(self, pod: int) -> None:
        self.joined = self.pods[pod] = self.joined + 1
        self.not_serving.add(pod)

    def remove(self, pod: int) -> None:
        del self.pods[pod]
        self.not_serving.remove(pod)

    def counts(self) -> Counts:
        return {"desired": self.desired, "ready": self.ready, "pending": self.pending}


@dataclass(slots=True, eq=False)
class PodState:
    number: int
    workload: Workload
    node: int = NONE
    running: bool = False
    ready: bool = False
    leaving: bool = False
    crashing: bool = False
    started_since: bool = False


class Effect:
    """What has become of one workload since the change."""

    def __init__(self, workload: Workload, now_ms: int) -> None:
        self._workload = workload
        self._before = workload.counts()
        self.replaced = 0
        self.disrupted: defaultdict[Disruption, set[int]] = defaultdict(set)
        self._ready_min = self._ready_most = self._ready_low = workload.ready
        self._wanted = self._still_wanted()
        self._since_ms = now_ms
        self._went_down = False
        self._shortfall_max = self._short_ms = self._down_ms = self.pending_pod_ms = 0

    @property
    def is_whole(self) -> bool:
        now = self._workload
        return now.pending <= self._before["pending"] and now.ready >= self._still_wanted()

    def _still_wanted(self) -> int:
        return min(self._ready_most, self._workload.desired or 0)

    def excuse_one(self) -> None:
        """One pod fewer is expected to be ready, until it is."""
        self._ready_most, self._wanted = max(self._ready_most - 1, 0), max(self._wanted - 1, 0)

    def reach(self, now_ms: int) -> None:
        """Call this before each change to its counts, and at the end."""
        ready = self._workload.ready
        self._ready_low = min(self._ready_low, ready)
        if now_ms == self._since_ms:
            return
        # A dip within an instant counts, unless fewer pods were wanted by the end of that instant.
        self._ready_most = max(self._ready_most, min(ready, self._workload.desired or 0))
        wanted = self._ready_most = self._still_wanted()
        throughout = min(wanted, self._wanted)
        self._ready_min = min(self._ready_min, self._ready_low)
        self._shortfall_max = max(self._shortfall_max, throughout - self._ready_low)
        self._went_down |= throughout > 0 and self._ready_low == 0
        self._short_ms += (now_ms - self._since_ms) * (ready < wanted)
        self._down_ms += (now_ms - self._since_ms) * (ready == 0 < wanted)
        self.pending_pod_ms += (now_ms - self._since_ms) * self._workload.pending
        self._since_ms, self._wanted, self._ready_low = now_ms, wanted, ready

    def outcome(self, now_ms: int) -> WorkloadOutcome:
        self.reach(now_ms)
        return {
            **self._workload.counts(),
            "before": self._before,
            "replaced": self.replaced,
            "ready_min": self._ready_min,
            "went_down": self._went_down,
            "unavailable_seconds": self._down_ms / SECOND_MS,
            "shortfall_max": self._shortfall_max,
            "shortfall_seconds": self._short_ms / SECOND_MS,
            "disrupted": {name: len(pods) for name, pods in self.disrupted.items()},
            "stuck": [],
        }


class Availability:
    """`effects` and `touched` are empty until `begin`."""

    def __init__(self, values: Values, consolidated_ms: Mapping[int, int]) -> None:
        self._values, self._consolidated_ms = values, consolidated_ms
        self.workloads: dict[str, Workload] = {}
        self.effects: dict[Workload, Effect] = {}
        self.touched: set[int] = set()
        self._pods: dict[int, PodState] = {}
        self._on_node: defaultdict[int, dict[int, PodState]] = defaultdict(dict)
        self._failed_nodes: set[int] = set()
        self._has_begun = False

    def begin(self, crashing: Iterable[int], now_ms: int) -> None:
        self.mark_crashing(crashing, now_ms)
        self.touched.clear()
        self._has_begun = True

    def mark_crashing(self, pods: Iterable[int], now_ms: int) -> None:
        """A pod that keeps crashing is not counted in the moments when it is ready."""
        for number in pods:
            self._set(self._pods[number], now_ms, crashing=True)

    def on_failed_nodes(self) -> list[PodState]:
        return [pod for node in self._failed_nodes for pod in self._on_node[node].values()]

    def touch(self, workload: Workload, now_ms: int) -> Effect | None:
        if not self._has_begun:
            return None
        if (effect := self.effects.get(workload)) is None:
            effect = self.effects[workload] = Effect(workload, now_ms)
        effect.reach(now_ms)
        return effect

    def read(self, rows: Iterable[list[int]], new_names: list[str]) -> None:
        names = iter(new_names)
        for at_ms, kind, subject, node, a, b in rows:
            if kind == RowKind.POD_CREATED:
                self._add(subject, next(names), self._values[a], at_ms)
            elif kind == RowKind.DESIRED:
                workload = self._workload(self._values[subject])
                self.touch(workload, at_ms)
                workload.desired = a
            elif kind in (RowKind.NODE_FAILED, RowKind.NODE_READY):
                self._set_failed(subject, kind == RowKind.NODE_FAILED, at_ms)
            elif kind in _POD_ROWS and (pod := self._pods.get(subject)):
                self._read_pod_row(pod, at_ms, kind, node, a, b)

    def _read_pod_row(
        self, pod: PodState, at_ms: int, kind: int, node: int, a: int, b: int
    ) -> None:
        match kind:
            case RowKind.POD_RUNNING:
                self._on_node[node][pod.number] = pod
                self._set(pod, at_ms, node=node, running=True, ready=bool(b))
                pod.started_since = self._has_begun
            case RowKind.POD_READY | RowKind.POD_NOT_READY:
                self._set(pod, at_ms, ready=kind == RowKind.POD_READY)
            case RowKind.POD_LOOP:
                self._set(pod, at_ms, crashing=True)
            case RowKind.POD_UPDATED:
                self._move(pod, self._values[a]["workload"], at_ms)
            case RowKind.CONTAINER_EXITED:
                effect = self._set(pod, at_ms)
                if effect and self._values[b]["reason"] == "OOMKilled":
                    effect.disrupted["OOMKilled"].add(pod.number)
            case RowKind.POD_TERMINATING:
                self._leave(pod, at_ms, b)
            case RowKind.POD_FINISHED | RowKind.POD_GONE:
                cause = a if kind == RowKind.POD_GONE else self._cause(b)
                self._leave(pod, at_ms, cause)
                self._on_node[pod.node].pop(pod.number, None)
                del self._pods[pod.number]
                pod.workload.remove(pod.number)
            case _:
                self._set(pod, at_ms)

    def _cause(self, value: int) -> int | None:
        return None if value == NONE else self._values[value].get("cause")

    def _workload(self, key: str) -> Workload:
        if key not in self.workloads:
            self.workloads[key] = Workload(key)
        return self.workloads[key]

    def _add(self, number: int, name: str, template: Any, at_ms: int) -> None:
        namespace = template["manifest"]["metadata"].get("namespace") or "default"
        workload = self._workload(template["workload"] or object_key("Pod", namespace, name))
        pod = self._pods[number] = PodState(number, workload, leaving=True)
        workload.add(number)
        self._set(pod, at_ms, leaving=False)

    def _move(self, pod: PodState, key: str | None, at_ms: int) -> None:
        """It was adopted, or released."""
        if key != pod.workload.key and (key or pod.workload.desired is not None):
            leaving = pod.leaving
            self._set(pod, at_ms, leaving=True)
            pod.workload.remove(pod.number)
            pod.workload = self._workload(key or "")
            pod.workload.add(pod.number)
            self._set(pod, at_ms, leaving=leaving)

    def _leave(self, pod: PodState, at_ms: int, cause: int | None) -> None:
        was_leaving, was_serving = pod.leaving, pod.number not in pod.workload.not_serving
        effect = self._set(pod, at_ms, leaving=True)
        if effect and cause is not None and not was_leaving:
            effect.replaced += pod.running and not pod.started_since
            is_saving = self._consolidated_ms.get(pod.node, at_ms + 1) <= at_ms
            if cause == Cause.DRAINED and is_saving and pod.workload.desired is not None:
                effect.disrupted["Consolidated"].add(pod.number)
                if was_serving:
                    effect.excuse_one()
            elif cause in _DISRUPTIONS:
                effect.disrupted[_DISRUPTIONS[cause]].add(pod.number)

    def _set_failed(self, node: int, failed: bool, at_ms: int) -> None:
        if failed != (node in self._failed_nodes):
            self._failed_nodes ^= {node}
            for pod in self._on_node[node].values():
                self._set(pod, at_ms)

    def _set(self, pod: PodState, at_ms: int, **fields: object) -> Effect | None:
        workload = pod.workload
        if effect := self.touch(workload, at_ms):
            self.touched.add(pod.number)
        workload.pending -= not (pod.running or pod.leaving)
        for name, value in fields.items():
            setattr(pod, name, value)
        if pod.ready and not (pod.leaving or pod.crashing or pod.node in self._failed_nodes):
            workload.not_serving.discard(pod.number)
        else:
            workload.not_serving.add(pod.number)
        workload.pending += not (pod.running or pod.leaving)
        return effect


_POD_ROWS = frozenset(
    {
        RowKind.POD_UPDATED,
        RowKind.POD_BOUND,
        RowKind.POD_ASSUMED,
        RowKind.POD_RUNNING,
        RowKind.POD_READY,
        RowKind.POD_NOT_READY,
        RowKind.POD_TERMINATING,
        RowKind.POD_FINISHED,
        RowKind.POD_GONE,
        RowKind.POD_LOOP,
        RowKind.CONTAINER_EXITED,
    }
)
