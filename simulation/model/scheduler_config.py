"""A KubeSchedulerConfiguration."""

from dataclasses import dataclass

from simulation.model.objects import Json


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SchedulerConfig:
    manifest: Json
