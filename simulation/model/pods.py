"""Pods: as written, as admitted, and as the scheduler holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from simulation.model.objects import ApiObject, Json
from simulation.model.observed import Fault, PodState
from simulation.model.quantities import Amounts
from simulation.model.selectors import Labels
from simulation.model.shapes import PodShape

RestartPolicy = Literal["Always", "OnFailure", "Never"]
PullPolicy = Literal["Always", "IfNotPresent", "Never"]
QosClass = Literal["Guaranteed", "Burstable", "BestEffort"]

DEFAULT_GRACE_MS = 30_000
CONTAINER_LISTS = ("containers", "initContainers")


@dataclass(frozen=True, slots=True, eq=False)
class PodTemplate:
    """A checked `{"metadata", "spec"}` before admission, compared and hashed by identity.

    Its metadata has a namespace, and no name. `is_dumped` is set for a pod that a real cluster has
    admitted already. One that is `like` another is that with `own_metadata` merged in: an owner
    and labels, on which its admission does not depend.
    """

    manifest: Json
    is_dumped: bool = False
    like: "PodTemplate | None" = None
    own_metadata: Json | None = None

    @property
    def namespace(self) -> str:
        namespace: str = self.manifest["metadata"]["namespace"]
        return namespace

    @property
    def labels(self) -> Labels:
        return self.manifest["metadata"].get("labels") or {}


@dataclass(frozen=True, slots=True)
class Probe:
    initial_delay_ms: int = 0
    period_ms: int = 10_000
    timeout_ms: int = 1000
    success_threshold: int = 1
    failure_threshold: int = 3
    grace_ms: int | None = None


@dataclass(frozen=True, slots=True)
class ContainerPort:
    port: int
    protocol: str = "TCP"
    name: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Container:
    name: str
    image: str
    role: Literal["init", "sidecar", "main"] = "main"
    pull_policy: PullPolicy = "IfNotPresent"
    requests: Amounts = field(default_factory=dict)
    limits: Amounts = field(default_factory=dict)
    ports: tuple[ContainerPort, ...] = ()
    readiness: Probe | None = None
    liveness: Probe | None = None
    startup: Probe | None = None
    post_start_ms: int = 0
    pre_stop_ms: int = 0


@dataclass(frozen=True, slots=True)
class UsagePhase:
    duration_ms: int
    usage: Amounts


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PodSpec:
    """Everything that is simulated of an admitted pod.

    `containers` has init containers and sidecars first, in their order. `restart_policy` is
    `None` where it is not written. `limits` has only the resources that bound the whole pod.
    `runtime_ms` comes from `kubesim/runtime`, and `phases` from `simSpec`.
    """

    shape: PodShape
    containers: tuple[Container, ...]
    node_name: str | None = None
    limits: Amounts = field(default_factory=dict)
    qos: QosClass = "BestEffort"
    restart_policy: RestartPolicy | None = None
    grace_ms: int = DEFAULT_GRACE_MS
    active_deadline_ms: int | None = None
    host_network: bool = False
    mirror: bool = False
    runtime_ms: int | None = None
    phases: tuple[UsagePhase, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PodObject(ApiObject):
    """A Pod of the input. Replicas share one template, which has no nodeName.

    The fields after `template` are this pod's own. `phase` and `started_ms` are what its
    status shows; a pod that started before time 0 has a negative `started_ms`.
    """

    template: PodTemplate
    node_name: str | None = None
    phase: str | None = None
    started_ms: int | None = None
    runtime_ms: int | None = None
    usage: Amounts | None = None
    container_usage: Mapping[str, Amounts] | None = None
    state: PodState | None = None

    @property
    def fault(self) -> Fault | None:
        return self.state.fault if self.state else None

    @property
    def terminating(self) -> bool:
        return "deletionTimestamp" in self.manifest["metadata"]

    @property
    def is_live(self) -> bool:
        return self.phase not in ("Succeeded", "Failed")


class Pod:
    """A pod that exists now, as plugins see it. Only the cluster changes it.

    `id` rises in order of creation. `gpu_devices` has a bit for each GPU that the pod holds.
    """

    __slots__ = (
        "created_ms",
        "gpu_devices",
        "id",
        "name",
        "node_name",
        "shape",
        "started_ms",
        "terminating",
    )

    def __init__(self, pod_id: int, name: str, shape: PodShape, created_ms: int = 0) -> None:
        self.id = pod_id
        self.name = name
        self.shape = shape
        self.created_ms = created_ms
        self.node_name: str | None = None
        self.started_ms: int | None = None
        self.terminating = False
        self.gpu_devices = 0

    @property
    def key(self) -> str:
        return f"{self.shape.namespace}/{self.name}"

    @property
    def stated_runtime_ms(self) -> int | None:
        """How long it will run, if the input says so of the pod, its template or its Job."""
        return None

    @property
    def deadline_ms(self) -> int | None:
        """Its own activeDeadlineSeconds."""
        return None

    @property
    def has_succeeded(self) -> bool:
        """Whether it has exited with 0, and has not been deleted."""
        return False

    def __repr__(self) -> str:
        return f"<Pod {self.key}>"
