"""The current state of pods and nodes. `Pods` and `Nodes` make every change to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from simulation.cluster.core.clock import Timer
from simulation.cluster.core.packed_resources import PackedRequests, ResourcePacker
from simulation.cluster.core.signal import Signal
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.journal import NONE, Cause
from simulation.model.nodes import Node
from simulation.model.objects import Json
from simulation.model.pods import Pod, PodSpec, PodTemplate
from simulation.model.quantities import GPU, PODS, Amounts


class PodChange:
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


class PodOwner:
    """What a pod needs of its controller. `Pods` keeps `pods` up to date for it."""

    key: str
    pods: dict[int, LivePod]
    # Whether its pods are meant to stay ready, so that it has an availability.
    keeps_pods_ready = False
    # Whether it makes a limited number of pods, so that a run without `until` waits for them.
    one_off = False
    # Whether `pod_changed` must be called for ADDED, BOUND and RUNNING too.
    watches_starts = True
    watches_exits = True  # The same, for FINISHED.

    @property
    def workload(self) -> str:
        """The key of the top-level object that its pods are counted under."""
        return self.key

    def may_skip(self, loop: CrashLoop) -> Skip:
        """Whether it can do without being told of a pod's crash loop. See `skipping.py`."""
        return Skip.NO

    def replaces(self, pod: LivePod) -> bool:
        """Whether it makes up for this pod, which has been disrupted. If not, the pod is lost."""
        return True

    def pod_changed(self, pod: LivePod, change: int) -> None:
        self.wake()

    def wake(self) -> None:
        raise NotImplementedError


@dataclass(slots=True, eq=False)
class Blueprint:
    """An admitted and parsed template, shared by all the pods that one owner makes from it."""

    template: PodTemplate
    patch: Json | None
    manifest: Json
    spec: PodSpec
    size: PackedRequests
    value: int  # Its number among the journal's values.
    patch_value: int = NONE
    pods: dict[int, LivePod] = field(default_factory=dict)
    watchers: tuple[PodWatcher, ...] = ()
    has_start_watchers: bool = False  # Whether anybody is told of ADDED, BOUND and RUNNING.
    only_needs_room: bool = field(init=False)  # It asks a node for no labels, ports or GPUs.

    def __post_init__(self) -> None:
        shape = self.spec.shape
        chooses = shape.node_selector.requirements or shape.required_nodes is not None
        uses_gpus = shape.gpu_milli or GPU in shape.requests
        self.only_needs_room = not (chooses or shape.host_ports or uses_gpus)

    def add_watcher(self, watcher: PodWatcher) -> None:
        self.watchers += (watcher,)
        self.has_start_watchers = True


class LivePod(Pod):
    """`node` is set while the pod holds resources there.

    `runtime_ms` and `usage` are this pod's own, and override those of its template.
    `cause` is set once the pod is disrupted: deleted, evicted or stopped before its own exit.
    The kubelet keeps either an `exit_timer` or a `PodRunner`, as `runner`, for a pod that runs.
    """

    __slots__ = (
        "address",
        "blueprint",
        "cause",
        "exit_code",
        "exit_timer",
        "gone",
        "node",
        "owner",
        "ready",
        "ready_since_ms",
        "restarts",
        "runner",
        "running",
        "runtime_ms",
        "usage",
        "wait_group",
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
        # This sets `Pod`'s fields too, to save a call for every pod.
        self.id = pod_id
        self.name = name
        self.shape = blueprint.spec.shape
        self.created_ms = created_ms
        self.node_name = self.started_ms = None
        self.terminating = False
        self.gpu_devices = 0
        self.blueprint = blueprint
        self.owner = owner
        self.runtime_ms = runtime_ms
        self.usage: Amounts | None = None
        self.node: LiveNode | None = None
        self.address = self.wait_group = NONE
        self.exit_timer: Timer | None = None
        self.runner: object = None
        self.running = self.ready = self.gone = False
        self.ready_since_ms = self.restarts = 0
        self.exit_code: int | None = None
        self.cause: Cause | None = None

    @property
    def finished(self) -> bool:
        return self.exit_code is not None

    @property
    def stated_runtime_ms(self) -> int | None:
        spec = self.blueprint.spec
        phases_ms = sum(phase.duration_ms for phase in spec.phases) if spec.phases else None
        stated = self.runtime_ms, spec.runtime_ms, phases_ms
        return next((each for each in stated if each is not None), None)

    @property
    def deadline_ms(self) -> int | None:
        return self.blueprint.spec.active_deadline_ms

    @property
    def has_succeeded(self) -> bool:
        return self.exit_code == 0 and not self.gone

    @property
    def active(self) -> bool:
        """Whether a controller counts it among its replicas."""
        return self.exit_code is None and not self.terminating and not self.gone


class NodePhase(Enum):
    PENDING = auto()
    RUNNING = auto()
    TERMINATED = auto()


@dataclass(slots=True, eq=False)
class KubeletState:
    """What the kubelet keeps for one node. Images go by their canonical names."""

    images: int = 0  # Those that it has, each as the bit that `ImagePuller` gives it.
    pulls_end_ms: dict[str, int] = field(default_factory=dict)
    # What to call when an image arrives, for the containers that may not pull it themselves.
    image_waiters: dict[str, list[Callable[[], None]]] = field(default_factory=dict)

    memory_bytes: int = 0
    borne_bytes: int = 0  # What a dump shows its pods using, without memory pressure.
    memory_check: Timer | None = None
    pressure_timer: Timer | None = None  # Set while the node has the MemoryPressure condition.

    # What fell due while the node was down, to be done when it recovers.
    overdue: list[Callable[[], None]] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class LiveNode:
    """`failed` is the truth about the machine, and `spec.ready` what the control plane sees."""

    id: int
    name: str
    spec: Node
    address: int
    packer: ResourcePacker
    free: int  # Allocatable less its pods' requests, packed by `packer`.
    phase: NodePhase = NodePhase.PENDING
    failed: bool = False
    has_no_execute_taint: bool = False
    pods: dict[int, LivePod] = field(default_factory=dict)
    # They hold nothing here, but a drain, a NoExecute taint and the node's removal delete them.
    finished_pods: dict[int, LivePod] = field(default_factory=dict)
    kubelet: KubeletState = field(default_factory=KubeletState)
    # After a pod is BOUND here, is edited (ADDED), is TERMINATING, or has left (REMOVED).
    on_pod_change: Signal[LivePod, LiveNode, int] = field(default_factory=Signal)

    @property
    def key(self) -> str:
        return self.spec.meta.key

    def has(self, pod: LivePod) -> bool:
        return pod.node is self or pod.id in self.finished_pods

    def all_pods(self) -> list[LivePod]:
        return [*self.pods.values(), *self.finished_pods.values()]

    def requested(self) -> Counter[str]:
        """The sum of its pods' requests."""
        taken = self.packer.unpack(self.packer.pack(self.spec.allocatable) - self.free)
        return Counter({name: amount for name, amount in taken.items() if amount and name != PODS})
