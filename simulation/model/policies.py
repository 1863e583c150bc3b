"""The kinds that decide whether, and with what, a pod is admitted or evicted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulation.model.objects import ApiObject, Json
from simulation.model.selectors import Labels, Requirement, Selector
from simulation.model.workloads import IntOrPercent

# Thousandths of each resource's unit, which is as fine as the API server counts.
MilliAmounts = Mapping[str, int]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Namespace(ApiObject):
    pass


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PriorityClass(ApiObject):
    value: int
    global_default: bool = False
    may_preempt: bool = True


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class RuntimeClass(ApiObject):
    """`overhead` and `tolerations` are as written, because admission copies them into pods."""

    overhead: Json = field(default_factory=dict)
    node_selector: Labels = field(default_factory=dict)
    tolerations: tuple[Json, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class LimitRule:
    """One item of a LimitRange, with its quantities as written and not yet defaulted."""

    type: str
    min: Json = field(default_factory=dict)
    max: Json = field(default_factory=dict)
    default: Json = field(default_factory=dict)
    default_request: Json = field(default_factory=dict)
    max_ratio: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class LimitRange(ApiObject):
    rules: tuple[LimitRule, ...]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ResourceQuota(ApiObject):
    """`scopes` joins `scopes` (as Exists) and `scopeSelector`; a key is a scope's name."""

    hard: MilliAmounts
    scopes: tuple[Requirement, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class DisruptionBudget(ApiObject):
    """`disruptions_allowed` is the status as written, for a decision on the objects as loaded.

    `sync_failed` says that the real controller could not count the replicas that it expects.
    """

    selector: Selector | None
    min_available: IntOrPercent | None = None
    max_unavailable: IntOrPercent | None = None
    always_evict_unhealthy: bool = False
    disruptions_allowed: int = 0
    sync_failed: bool = False
