"""A pod's state at some time, found by replaying its journal rows."""

from dataclasses import dataclass
from typing import Literal

from simulation.journal import NONE, Cause, RowKind
from simulation.model.objects import Json
from simulation.results.index import Index
from simulation.results.index.containers import OOM_KILLED

Role = Literal["init", "sidecar", "main"]

# What CONTAINER_READY says while a startup probe or a postStart hook is awaited.
_NOT_STARTED = 2


@dataclass(frozen=True)
class Terminated:
    started_ms: int | None
    finished_ms: int
    detail: Json


@dataclass
class ContainerLife:
    """At most one of `waiting`, `started_ms` and `exit` is set. With none, it has not begun."""

    spec: Json
    role: Role
    waiting: Json | None = None
    started_ms: int | None = None
    exit: Terminated | None = None
    last_exit: Terminated | None = None
    restarts: int = 0
    ready: bool | None = None
    starting_up: bool = False
    has_rows: bool = False

    def wait(self, detail: Json) -> None:
        self._leave_state()
        self.waiting = detail

    def start(self, at_ms: int, restarts: int) -> None:
        self._leave_state()
        self.started_ms, self.restarts = at_ms, restarts

    def end(self, at_ms: int, detail: Json) -> None:
        ended = Terminated(self.started_ms, at_ms, detail)
        self._leave_state()
        self.exit = ended

    def _leave_state(self) -> None:
        self.last_exit = self.exit or self.last_exit
        self.waiting = self.started_ms = self.exit = self.ready = None
        self.starting_up = False


def containers_of(manifest: Json) -> list[tuple[Json, Role]]:
    spec = manifest["spec"]
    return [
        *(
            (each, "sidecar" if each.get("restartPolicy") == "Always" else "init")
            for each in spec.get("initContainers") or ()
        ),
        *((each, "main") for each in spec["containers"]),
    ]


class PodLife:
    """A time is `None` until the thing has happened."""

    def __init__(self, index: Index, pod: int, at_ms: int, stop: int) -> None:
        journal = index.journal
        self.index, self.pod, self.at_ms, self.stop = index, pod, at_ms, stop
        rows = index.pods.own_rows.of(pod)
        rows = rows[rows < stop]
        kinds = journal.kind[rows].tolist()
        version = max(
            row
            for row, kind in zip(rows.tolist(), kinds, strict=True)
            if kind in (RowKind.POD_CREATED, RowKind.POD_UPDATED)
        )
        self.template: Json = journal.values[journal.a[version]]
        self.manifest = index.pods.manifest(version)
        self.containers = [ContainerLife(*each) for each in containers_of(self.manifest)]

        self.created_ms = self.ready_changed_ms = int(journal.at[rows[0]])
        self.node = self.nominated = self.address = self.group = NONE
        self.unschedulable_ms: int | None = None
        self.bound_ms: int | None = None
        self.running_ms: int | None = None
        self.terminating_ms: int | None = None
        self.finished_ms: int | None = None
        self.gone_ms: int | None = None
        self.adopted = self.ready = False
        self.grace_ms = self.exit_code = 0
        self.cause: Cause | None = None
        self.stopped: Json = {}
        self.usage: Json | None = None

        for row_ms, kind, _, node, a, b in journal.replay(rows, at_ms):
            self._apply(kind, row_ms, node, a, b)

    @property
    def refused(self) -> bool:
        return self.cause is Cause.REFUSED

    @property
    def phase(self) -> str:
        if self.finished_ms is not None:
            return "Failed" if self.exit_code else "Succeeded"
        return "Pending" if self.running_ms is None else "Running"

    def _apply(self, kind: int, at_ms: int, node: int, a: int, b: int) -> None:
        value = self.index.journal.value
        match kind:
            case RowKind.POD_BOUND:
                self.node, self.bound_ms, self.nominated = node, at_ms, NONE
                self.ready_changed_ms = at_ms
            case RowKind.POD_ADOPTED:
                self.node, self.bound_ms, self.adopted = node, min(a, at_ms), True
                self.created_ms = self.bound_ms
            case RowKind.POD_RUNNING:
                self._run(self.created_ms if self.adopted else at_ms, a, b == 1)
            case RowKind.POD_READY | RowKind.POD_NOT_READY:
                self.ready, self.ready_changed_ms = kind == RowKind.POD_READY, at_ms
            case RowKind.POD_FINISHED:
                self._finish(at_ms, node, a, value(b) or {})
            case RowKind.POD_TERMINATING:
                self.terminating_ms, self.grace_ms, self.cause = at_ms, a, Cause(b)
            case RowKind.POD_GONE:
                self.gone_ms = at_ms
                if self.cause is None and self.finished_ms is None:
                    self.cause = Cause(a)
            case RowKind.POD_UNSCHEDULABLE:
                self.group = a
                if self.unschedulable_ms is None:
                    self.unschedulable_ms = at_ms
            case RowKind.POD_NOMINATED:
                self.nominated = node
            case RowKind.POD_USAGE:
                self.usage = value(a)
            case _ if kind >= RowKind.CONTAINER_WAITING:
                self._apply_to_container(self.containers[a], kind, at_ms, b)

    def _apply_to_container(self, container: ContainerLife, kind: int, at_ms: int, b: int) -> None:
        if kind == RowKind.CONTAINER_READY:
            container.ready, container.starting_up = b == 1, b == _NOT_STARTED
            return
        container.has_rows = True
        if kind == RowKind.CONTAINER_WAITING:
            container.wait(self.index.journal.value(b))
        elif kind == RowKind.CONTAINER_STARTED:
            container.start(at_ms, b)
        elif kind == RowKind.CONTAINER_EXITED:
            container.end(at_ms, self.index.journal.value(b))

    def _run(self, at_ms: int, address: int, ready: bool) -> None:
        self.running_ms, self.address, self.ready = at_ms, address, ready
        if ready:
            self.ready_changed_ms = at_ms
        for container in self.containers:
            if not container.has_rows:
                container.start(at_ms, 0)
                if container.role == "init":
                    container.end(at_ms, {"exit_code": 0, "reason": "Completed"})

    def _finish(self, at_ms: int, node: int, exit_code: int, stopped: Json) -> None:
        self.finished_ms, self.exit_code, self.stopped = at_ms, exit_code, stopped
        self.node = self.node if node == NONE else node
        if self.ready:
            self.ready, self.ready_changed_ms = False, at_ms
        if self.cause is None and stopped.get("cause") is not None:
            self.cause = Cause(stopped["cause"])
        was_over = self.bound_ms is None and self.cause is None
        for container in self.containers:
            if container.started_ms is not None or was_over:
                code = exit_code if container.role == "main" or stopped else 0
                failure = OOM_KILLED if stopped.get("reason") == OOM_KILLED else "Error"
                container.end(
                    at_ms, {"exit_code": code, "reason": failure if code else "Completed"}
                )
