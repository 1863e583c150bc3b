"""Which plugins a profile runs at each extension point, in what order and with what weight."""

import functools
from collections.abc import Callable, Mapping
from typing import TypeVar

from simulation.model.scheduler_config import PluginSet, Profile
from simulation.scheduler.framework.user_steps import UserPluginAdapter, blame, points_of
from simulation.scheduler.interfaces import Configurable, Plugin, QueueOrder
from simulation.scheduler.plugins import BUILT_IN, DEFAULT_WEIGHTS
from simulation.scheduler.registry import find_extension
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.steps import FrameworkPlugin

MULTI_POINT = "multiPoint"
ALL = "*"
# It has no step here: the dispatcher places gangs, whichever scheduler chooses their nodes.
COSCHEDULING_PLUGIN = "Coscheduling"

# Merged into NodeVolumeLimits or dropped, but older configurations still list them.
_REMOVED_UPSTREAM = ("AzureDiskLimits", "CinderLimits", "EBSLimits", "GCEPDLimits")

Made = TypeVar("Made", bound=Configurable)


class Pipeline:
    """One profile's plugins by extension point. A plugin is one instance at all of its points."""

    def __init__(self, profile: Profile, cache: Cache) -> None:
        @functools.cache
        def plugin(name: str) -> FrameworkPlugin:
            found = None if name in BUILT_IN else find_extension(name)
            if found and issubclass(found, Plugin):
                return UserPluginAdapter(profile, cache, make(found, profile))
            return BUILT_IN[name](profile, cache)

        self.profile = profile
        self.pre_filters = {name: plugin(name) for name in enabled_at(profile, "preFilter")}
        self.filters = {name: plugin(name) for name in enabled_at(profile, "filter")}
        self.scorers = {name: (plugin(name), n) for name, n in enabled_at(profile, "score").items()}
        every = self.filters | {name: each for name, (each, _) in self.scorers.items()}
        self.with_premises = {
            name: each
            for name, each in every.items()
            if type(each).premises is not FrameworkPlugin.premises
        }
        self.post_filters = tuple(enabled_at(profile, "postFilter"))


def make(extension: type[Made], profile: Profile) -> Made:
    try:
        made = extension()
        made.configure(profile.other_args.get(extension.name, {}))
    except Exception as error:
        raise blame(extension.name, None, error) from error
    return made


def enabled_at(profile: Profile, point: str) -> dict[str, int]:
    """Plugins and their weights. Those also named in multiPoint come first, as upstream."""
    everywhere = profile.plugins.get(MULTI_POINT, PluginSet())
    here = profile.plugins.get(point, PluginSet())
    inherited = _without(_without(DEFAULT_WEIGHTS, everywhere) | dict(everywhere.enabled), here)
    overriding = {name: weight for name, weight in here.enabled.items() if name in inherited}
    merged = overriding | inherited | dict(here.enabled)
    return {name: weight for name, weight in merged.items() if point in _points(name)}


def queue_order(profile: Profile) -> QueueOrder | None:
    for name in enabled_at(profile, "queueSort"):
        found = None if name in BUILT_IN else find_extension(name)
        if found and issubclass(found, QueueOrder):
            return make(found, profile)
    return None


def warn_of_unknown_plugins(profile: Profile, warn: Callable[[str], None]) -> None:
    named = [name for each in profile.plugins.values() for name in each.enabled]
    for name in dict.fromkeys(named):
        if name not in (*BUILT_IN, *_REMOVED_UPSTREAM, COSCHEDULING_PLUGIN) and not _points(name):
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
    extension = find_extension(name)
    if extension and issubclass(extension, Plugin):
        return points_of(extension)
    return ("queueSort",) if extension and issubclass(extension, QueueOrder) else ()
