"""Pods and nodes as they stand now. `Pods` and `Nodes` make every change to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from simulation.cluster.room import Lanes, Size
from simulation.journal import NONE, Cause
from simulation.model.nodes import Node
from simulation.model.objects import Json
from simulation.model.pods import Pod, PodSpec, PodTemplate
from simulation.model.quantities import PODS, Amounts

if TYPE_CHECKING:
    from simulation.cluster.controller import PodOwner


class Change:
    """What a pod's owner and watchers are told, after it has happened."""

    ADDED = 0  # Created or adopted, or newly matching after a change of labels.
    BOUND = 1
    RUNNING = 2  # It may be ready as well.
    READINESS = 3
    RESTARTED = 4  # A container has failed, and will be started again.
    TERMINATING = 5
    FINISHED = 6
    REMOVED = 7  # Gone, or no longer matching.


PodWatcher = Callable[["LivePod", int], None]


@dataclass(slots=True, eq=False)
class Blueprint:
    """What all the pods that one owner makes from one admitted template share.

    `value` and `patch_value` are its entries in the journal. `plan` is the kubelet's to use.
    Unless `start_is_heard`, nobody need be told that one of its pods is added, bound or running.
    """

    template: PodTemplate
    patch: Json | None
    manifest: Json
    spec: PodSpec
    size: Size
    value: int
    patch_value: int = NONE
    pods: dict[int, LivePod] = field(default_factory=dict)
    watchers: tuple[PodWatcher, ...] = ()
    start_is_heard: bool = False
    plan: Any = None

    def add_watcher(self, watcher: PodWatcher) -> None:
        self.watchers += (watcher,)
        self.start_is_heard = True


class LivePod(Pod):
    """`node` is set while the pod holds a place there. `worker` is the kubelet's to use.

    `runtime_ms` and `usage` are this pod's own, and come before what its template says.
    `cause` is set once something has cut the pod short.
    """

    __slots__ = (
        "address",
        "blueprint",
        "cause",
        "exit_code",
        "gone",
        "node",
        "owner",
        "ready",
        "ready_since_ms",
        "restarts",
        "running",
        "runtime_ms",
        "usage",
        "wait_group",
        "worker",
    )

    def __init__(
        self,
        pod_id: int,
        name: str,
        blueprint: Blueprint,
        owner: PodOwner | None,
        created_ms: int,
        runtime_ms: int | None,
    ) -> None:
        Pod.__init__(self, pod_id, name, blueprint.spec.shape, created_ms)
        self.blueprint = blueprint
        self.owner = owner
        self.runtime_ms = runtime_ms
        self.usage: Amounts | None = None
        self.node: LiveNode | None = None
        self.address = self.wait_group = NONE
        self.worker: Any = None
        self.running = self.ready = self.gone = False
        self.ready_since_ms = self.restarts = 0
        self.exit_code: int | None = None
        self.cause: Cause | None = None

    @property
    def finished(self) -> bool:
        return self.exit_code is not None

    @property
    def active(self) -> bool:
        """Whether a controller counts it among its replicas."""
        return self.exit_code is None and not self.terminating and not self.gone


class NodePhase(Enum):
    PENDING = auto()
    RUNNING = auto()
    TERMINATED = auto()


@dataclass(slots=True, eq=False)
class LiveNode:
    """`failed` is the truth about the machine; `spec.ready` is what the control plane believes.

    `room` is what it has left, in `lanes`. `evicts` says that it has a NoExecute taint.
    `agent` is the kubelet's to use.
    """

    id: int
    name: str
    spec: Node
    address: int
    lanes: Lanes
    room: int
    phase: NodePhase = NodePhase.PENDING
    failed: bool = False
    evicts: bool = False
    pods: dict[int, LivePod] = field(default_factory=dict)
    agent: Any = None

    @property
    def key(self) -> str:
        return self.spec.meta.key

    def requested(self) -> Counter[str]:
        """What its pods ask for."""
        taken = self.lanes.unpack(self.lanes.pack(self.spec.allocatable) - self.room)
        return Counter({name: amount for name, amount in taken.items() if amount and name != PODS})
