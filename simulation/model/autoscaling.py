"""HorizontalPodAutoscaler, in the form of autoscaling/v2, and KEDA's ScaledObject."""

from dataclasses import dataclass
from typing import Literal

from simulation.model.objects import ApiObject, Json, OwnerRef, object_key


@dataclass(frozen=True, slots=True)
class MetricTarget:
    """A percentage of the requests, or an amount per pod: one of the two is set.

    It is about one `container` of each pod, or without one, about the whole pod.
    """

    resource: str
    utilization: int | None = None
    average_amount: int | None = None
    container: str = ""


@dataclass(frozen=True, slots=True)
class ScalingPolicy:
    value: int
    percent: bool
    period_ms: int


@dataclass(frozen=True, slots=True)
class ScalingRules:
    stabilization_ms: int
    policies: tuple[ScalingPolicy, ...]
    select: Literal["Max", "Min", "Disabled"] = "Max"
    tolerance: float = 0.1


DEFAULT_SCALE_UP = ScalingRules(
    0, (ScalingPolicy(4, False, 15_000), ScalingPolicy(100, True, 15_000))
)
DEFAULT_SCALE_DOWN = ScalingRules(300_000, (ScalingPolicy(100, True, 15_000),))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Autoscaler(ApiObject):
    """Keeps a workload's replicas between two bounds.

    `has_other_metrics` says that it also scales on something besides CPU and memory.
    """

    target: OwnerRef
    min_replicas: int = 1
    max_replicas: int
    has_other_metrics: bool = False

    @property
    def target_key(self) -> str:
        return object_key(self.target.kind, self.meta.namespace, self.target.name)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PodAutoscaler(Autoscaler):
    """From a dump's status, `observed` has what its metrics read, and `other_replicas` is what
    its other metrics asked for."""

    metrics: tuple[MetricTarget, ...]
    has_behavior: bool = False
    scale_up: ScalingRules = DEFAULT_SCALE_UP
    scale_down: ScalingRules = DEFAULT_SCALE_DOWN
    observed: tuple[MetricTarget, ...] = ()
    other_replicas: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ScaledObject(Autoscaler):
    """`autoscaler_spec` is the spec of its HorizontalPodAutoscaler, without the other metrics.

    With `may_be_idle`, other triggers decide whether its target has any pods at all.
    """

    autoscaler_name: str
    autoscaler_spec: Json
    may_be_idle: bool = False
    paused: bool = False
    paused_replicas: int | None = None
    restores_replicas: bool = False
    original_replicas: int | None = None
