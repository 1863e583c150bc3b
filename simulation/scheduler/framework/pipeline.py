"""Which plugins a profile runs at each extension point, in what order and with what weight."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from simulation.model.scheduler_config import PluginSet, Profile
from simulation.scheduler.framework.steps import Planner
from simulation.scheduler.framework.user_steps import UserPlanner, blame, points_of
from simulation.scheduler.interfaces import Configurable, Plugin, QueueOrder
from simulation.scheduler.plugins import BUILT_IN, DEFAULT_WEIGHTS
from simulation.scheduler.registry import find_extension
from simulation.scheduler.state.cache import Cache

MULTI_POINT = "multiPoint"
ALL = "*"

# Folded into NodeVolumeLimits or dropped upstream, but older configurations still list them.
_RETIRED = ("AzureDiskLimits", "CinderLimits", "EBSLimits", "GCEPDLimits")

Made = TypeVar("Made", bound=Configurable)


@dataclass(frozen=True, slots=True)
class Pipeline:
    profile: Profile
    pre_filters: Mapping[str, Planner]
    filters: Mapping[str, Planner]
    scorers: Mapping[str, tuple[Planner, int]]
    post_filters: tuple[str, ...]

    @classmethod
    def of(cls, profile: Profile, cache: Cache) -> "Pipeline":
        planners: dict[str, Planner] = {}

        def planner(name: str) -> Planner:
            if name not in planners:
                if name in BUILT_IN:
                    planners[name] = BUILT_IN[name](profile, cache)
                elif (found := find_extension(name)) and issubclass(found, Plugin):
                    planners[name] = UserPlanner(profile, cache, make(found, profile))
            return planners[name]

        return cls(
            profile,
            {name: planner(name) for name in enabled_at(profile, "preFilter")},
            {name: planner(name) for name in enabled_at(profile, "filter")},
            {name: (planner(name), n) for name, n in enabled_at(profile, "score").items()},
            tuple(enabled_at(profile, "postFilter")),
        )


def make(kind: type[Made], profile: Profile) -> Made:
    try:
        made = kind()
        made.configure(profile.other_args.get(kind.name, {}))
    except Exception as error:
        raise blame(kind.name, None, error) from error
    return made


def enabled_at(profile: Profile, point: str) -> dict[str, int]:
    """Plugins and their weights: those named both here and everywhere first, then the rest."""
    everywhere = profile.plugins.get(MULTI_POINT, PluginSet())
    here = profile.plugins.get(point, PluginSet())
    inherited = _without(_without(DEFAULT_WEIGHTS, everywhere) | dict(everywhere.enabled), here)
    overriding = {name: weight for name, weight in here.enabled.items() if name in inherited}
    merged = overriding | inherited | dict(here.enabled)
    return {name: weight for name, weight in merged.items() if point in _points(name)}


def queue_order(profile: Profile) -> QueueOrder | None:
    for name in enabled_at(profile, "queueSort"):
        if name not in BUILT_IN and (kind := find_extension(name)) and issubclass(kind, QueueOrder):
            return make(kind, profile)
    return None


def warn_of_unknown_plugins(profile: Profile, warn: Callable[[str], None]) -> None:
    named = [name for each in profile.plugins.values() for name in each.enabled]
    for name in dict.fromkeys(named):
        if name not in BUILT_IN and name not in _RETIRED and not _points(name):
            warn(
                f"scheduler plugin {name} of profile {profile.scheduler_name} is not simulated, "
                "so pods are placed without it"
            )


def _without(plugins: Mapping[str, int], chosen: PluginSet) -> dict[str, int]:
    disabled = plugins if ALL in chosen.disabled else chosen.disabled
    return {name: weight for name, weight in plugins.items() if name not in disabled}


def _points(name: str) -> tuple[str, ...]:
    if name in BUILT_IN:
        return tuple(BUILT_IN[name].points)
    kind = find_extension(name)
    if kind and issubclass(kind, Plugin):
        return points_of(kind)
    return ("queueSort",) if kind and issubclass(kind, QueueOrder) else ()
