"""HorizontalPodAutoscaler, in the form of autoscaling/v2."""

from dataclasses import dataclass
from typing import Literal

from simulation.model.objects import ApiObject, OwnerRef


@dataclass(frozen=True, slots=True)
class MetricTarget:
    """A percentage of the pods' requests, or an amount per pod: one of the two is set."""

    resource: str
    utilization: int | None = None
    average_amount: int | None = None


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


DEFAULT_SCALE_UP = ScalingRules(
    0, (ScalingPolicy(4, False, 15_000), ScalingPolicy(100, True, 15_000))
)
DEFAULT_SCALE_DOWN = ScalingRules(300_000, (ScalingPolicy(100, True, 15_000),))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PodAutoscaler(ApiObject):
    target: OwnerRef
    min_replicas: int = 1
    max_replicas: int
    metrics: tuple[MetricTarget, ...]
    scale_up: ScalingRules = DEFAULT_SCALE_UP
    scale_down: ScalingRules = DEFAULT_SCALE_DOWN
