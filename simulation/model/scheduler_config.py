"""A KubeSchedulerConfiguration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from simulation.model.objects import Json
from simulation.model.quantities import CPU, MEMORY
from simulation.model.selectors import NodeSelector
from simulation.model.shapes import DEFAULT_SCHEDULER_NAME, PreferredNodes, SpreadConstraint

Strategy = Literal["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]


@dataclass(frozen=True, slots=True)
class PluginSet:
    """One extension point. `enabled` gives each plugin's weight, and `*` disables all."""

    enabled: Mapping[str, int] = field(default_factory=dict)
    disabled: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class FitArgs:
    """`shape` has points of (percent used, score from 0 to 10)."""

    strategy: Strategy = "LeastAllocated"
    weights: tuple[tuple[str, int], ...] = ((CPU, 1), (MEMORY, 1))
    shape: tuple[tuple[int, int], ...] = ()
    ignored_resources: tuple[str, ...] = ()
    ignored_groups: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """`plugins` is by extension point. `other_args` is for plugins that are not built in.

    `default_spread` is `None` for the system's defaults.
    """

    scheduler_name: str = DEFAULT_SCHEDULER_NAME
    percentage_to_score: int | None = None
    plugins: Mapping[str, PluginSet] = field(default_factory=dict)

    fit: FitArgs = FitArgs()
    balanced_resources: tuple[str, ...] = (CPU, MEMORY)
    added_required_nodes: NodeSelector | None = None
    added_preferred_nodes: tuple[PreferredNodes, ...] = ()
    default_spread: tuple[SpreadConstraint, ...] | None = None
    hard_affinity_weight: int = 1
    ignore_existing_preferences: bool = False
    min_candidates_percentage: int = 10
    min_candidates: int = 100
    other_args: Mapping[str, Json] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SchedulerConfig:
    """A `percentage_to_score` of 0 adapts to the cluster's size. `extenders` are their URLs."""

    manifest: Json = field(default_factory=dict)
    profiles: tuple[Profile, ...] = (Profile(),)
    percentage_to_score: int = 0
    initial_backoff_ms: int = 1000
    max_backoff_ms: int = 10_000
    extenders: tuple[str, ...] = ()
