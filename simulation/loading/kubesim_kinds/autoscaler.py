"""A Scenario's `autoscaler`, and AutoscalerConfig, which is what a run keeps of its ConfigMaps."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema, model_validator

from simulation.loading.fields import Fields
from simulation.loading.kubesim_kinds.field_types import (
    Count,
    DurationMs,
    IntervalMs,
    Name,
    Spec,
    scalar_only,
    spec_of,
    validate,
)
from simulation.loading.readers.metadata import CommonFields
from simulation.model.autoscaler_flags import parse_expanders
from simulation.model.cluster_autoscaler import (
    EXPANDERS,
    AutoscalerConfig,
    AutoscalerSettings,
    NodeGroup,
    name_matcher,
)

_DEFAULT = AutoscalerSettings()

Expanders = Annotated[
    Any,
    PlainValidator(scalar_only(parse_expanders)),
    WithJsonSchema({"type": "string", "examples": list(EXPANDERS)}),
]


class AutoscalerSpec(Spec):
    """For the pools that have autoscale. These win over the flags of an autoscaler in the input."""

    enabled: bool = _DEFAULT.enabled
    expander: Expanders = Field("least-waste", description="One, or several with commas between")
    scan_interval_ms: IntervalMs = _DEFAULT.scan_interval_ms
    new_pod_scale_up_delay_ms: DurationMs = _DEFAULT.new_pod_scale_up_delay_ms
    balance_similar_node_groups: bool = _DEFAULT.balance_similar_node_groups
    max_nodes_total: Count = Field(_DEFAULT.max_nodes_total, description="0 is no limit")
    scale_down_enabled: bool = _DEFAULT.scale_down_enabled
    utilization_threshold: float = Field(_DEFAULT.utilization_threshold, ge=0, le=1)
    gpu_utilization_threshold: float | None = Field(
        None, ge=0, le=1, description="By default, utilizationThreshold"
    )
    unneeded_ms: DurationMs = Field(_DEFAULT.unneeded_ms, alias="unneededTime")
    delay_after_add_ms: DurationMs = _DEFAULT.delay_after_add_ms
    ignore_daemon_sets_utilization: bool = _DEFAULT.ignore_daemon_sets_utilization
    skip_nodes_with_system_pods: bool = _DEFAULT.skip_nodes_with_system_pods
    skip_nodes_with_local_storage: bool = _DEFAULT.skip_nodes_with_local_storage
    skip_nodes_with_custom_controller_pods: bool = _DEFAULT.skip_nodes_with_custom_controller_pods

    def to_model(self) -> AutoscalerSettings:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        values: dict[str, Any] = {"gpu_utilization_threshold": self.utilization_threshold} | given
        return AutoscalerSettings(**values, given=frozenset(given))


class BoundsSpec(Spec):
    """The sizes between which the cluster autoscaler keeps the pool."""

    min: Count = 0
    max: Count

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is more than max ({self.max})")
        return self


class NodeGroupSpec(BoundsSpec):
    """A node group, as a real cluster autoscaler knows it."""

    name: Name = Field(max_length=500)
    zone: Name | None = Field(None, description="If the pool has a group in each zone")
    size: Count | None = Field(None, description="How many nodes it had")
    backoff: bool = Field(False, description="Its last scale-up had failed")

    def to_model(self) -> NodeGroup:
        return NodeGroup(**dict(self))


def _checked_pattern(pattern: str) -> str:
    name_matcher(pattern)
    return pattern


class PrioritySpec(Spec):
    priority: int
    patterns: list[Annotated[str, Field(max_length=500), AfterValidator(_checked_pattern)]]


class AutoscalerConfigSpec(Spec):
    """What the cluster autoscaler's ConfigMaps say. The loader makes it from those."""

    priorities: list[PrioritySpec] = []
    node_groups: list[NodeGroupSpec] = []


def read_autoscaler_config(doc: Fields, common: CommonFields) -> AutoscalerConfig | None:
    spec = validate(AutoscalerConfigSpec, spec_of(doc))
    if spec is None:
        return None
    return AutoscalerConfig(
        **common,
        priorities={each.priority: tuple(each.patterns) for each in spec.priorities},
        node_groups=tuple(each.to_model() for each in spec.node_groups),
    )
