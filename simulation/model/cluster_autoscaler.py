"""The cluster autoscaler's settings, and what its ConfigMaps say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from simulation.model.objects import ApiObject
from simulation.model.times import HOUR_MS, MINUTE_MS

EXPANDERS = ("least-waste", "least-nodes", "most-pods", "price", "priority", "random")


@dataclass(frozen=True, slots=True, kw_only=True)
class AutoscalerSettings:
    """Its flags, with the defaults of release 1.34. `given` names those that a Scenario has set.

    `total_cores` and `total_memory_gib` are the least and the most of the whole cluster.
    """

    enabled: bool = True
    scan_interval_ms: int = 10_000
    expendable_priority_cutoff: int = -10
    ok_unready_count: int = 3
    max_unready_percentage: float = 45

    expander: tuple[str, ...] = ("least-waste",)
    balance_similar_node_groups: bool = False
    new_pod_scale_up_delay_ms: int = 0
    enforce_min_size: bool = False
    max_nodes_total: int = 0
    total_cores: tuple[int, int] | None = None
    total_memory_gib: tuple[int, int] | None = None

    scale_down_enabled: bool = True
    scale_down_unready_enabled: bool = True
    utilization_threshold: float = 0.5
    gpu_utilization_threshold: float = 0.5
    threshold_is_inclusive: bool = True
    ignore_daemon_sets_utilization: bool = False
    ignore_mirror_pods_utilization: bool = False
    unneeded_ms: int = 10 * MINUTE_MS
    unready_ms: int = 20 * MINUTE_MS
    recheck_ms: int = 5 * MINUTE_MS
    delay_after_add_ms: int = 10 * MINUTE_MS
    delay_after_delete_ms: int = 0
    delay_after_failure_ms: int = 3 * MINUTE_MS
    delay_is_per_group: bool = False
    max_scale_down_parallelism: int = 10
    max_drain_parallelism: int = 1
    max_pod_eviction_ms: int = 2 * MINUTE_MS
    max_graceful_termination_ms: int = 10 * MINUTE_MS
    skip_nodes_with_system_pods: bool = True
    skip_nodes_with_local_storage: bool = True
    skip_nodes_with_custom_controller_pods: bool = True
    system_pod_timeout_ms: int | None = HOUR_MS

    given: frozenset[str] = frozenset()

    def over(self, flags: Mapping[str, Any]) -> Self:
        """With the values of a real autoscaler's flags, where the Scenario has set none."""
        return replace(self, **{key: flags[key] for key in flags if key not in self.given})


@dataclass(frozen=True, slots=True)
class NodeGroup:
    """A group as the cloud provider names it. With a `zone`, it is that part of a pool.

    `size` is how many nodes it had, if that is known.
    """

    name: str
    min: int
    max: int
    zone: str | None = None
    size: int | None = None
    backoff: bool = False


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class AutoscalerConfig(ApiObject):
    """`priorities` has patterns for the names of node groups. The highest number wins."""

    priorities: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    node_groups: tuple[NodeGroup, ...] = ()


@lru_cache(maxsize=1024)
def name_matcher(pattern: str) -> Callable[[str], bool]:
    """Whether the pattern is found in a name. Raises ValueError.

    Pydantic's engine has the syntax of the real autoscaler's, and like it takes linear time.
    """
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        raise ValueError("is not a regular expression") from None
