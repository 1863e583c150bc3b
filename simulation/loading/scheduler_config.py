"""Reads a KubeSchedulerConfiguration. Settings of the process itself are ignored."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

from simulation.loading.fields import DUPLICATE, NOT_SUPPORTED, Fields, Validation, did_you_mean
from simulation.loading.readers.placement import REQUIRED_TERMS, read_preferred_nodes, read_spread
from simulation.loading.readers.selectors import read_node_selector
from simulation.model.objects import Json
from simulation.model.scheduler_config import FitArgs, PluginSet, Profile, SchedulerConfig, Strategy
from simulation.model.shapes import DEFAULT_SCHEDULER_NAME
from simulation.model.times import SECOND_MS

_POINTS = (
    *("multiPoint", "preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore"),
    *("score", "reserve", "permit", "preBind", "bind", "postBind"),
)
_FIELDS = (
    *("apiVersion", "kind", "metadata", "profiles", "extenders", "percentageOfNodesToScore"),
    *("podInitialBackoffSeconds", "podMaxBackoffSeconds", "parallelism", "leaderElection"),
    *("clientConnection", "enableProfiling", "enableContentionProfiling", "delayCacheUntilActive"),
    *("healthzBindAddress", "metricsBindAddress"),
)
_STRATEGIES: tuple[Strategy, ...] = ("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")


def read_scheduler_config(manifest: Json) -> SchedulerConfig:
    """Raises InvalidInput."""
    config = Fields(manifest, Validation())
    _allow_only(config, _FIELDS)
    written = config.children("profiles")
    profiles = [_read_profile(each, alone=len(written) == 1) for each in written]
    _check_unique(written, [profile.scheduler_name for profile in profiles], "schedulerName")
    # Without the default profile this is a second scheduler, which runs beside the cluster's own.
    if all(profile.scheduler_name != DEFAULT_SCHEDULER_NAME for profile in profiles):
        profiles.append(Profile())
    initial_ms = config.seconds_as_ms("podInitialBackoffSeconds", SECOND_MS, low=1)
    max_ms = config.seconds_as_ms("podMaxBackoffSeconds", 10 * SECOND_MS, low=1)
    if max_ms < initial_ms:
        config.fail("podMaxBackoffSeconds", "must be at least podInitialBackoffSeconds")
    read = SchedulerConfig(
        manifest=manifest,
        profiles=tuple(profiles),
        percentage_to_score=config.integer("percentageOfNodesToScore", 0, 0, 100),
        initial_backoff_ms=initial_ms,
        max_backoff_ms=max_ms,
        extenders=tuple(each.required_string("urlPrefix") for each in config.children("extenders")),
    )
    config.validation.raise_errors()
    return read


def _allow_only(fields: Fields, known: Iterable[str]) -> None:
    """kube-scheduler will not start on an unknown field, and a misspelt one would mislead here."""
    known = tuple(known)
    for key in fields.data:
        if key not in known:
            fields.fail(
                str(key), f"is not a field here{did_you_mean(str(key), known)}", NOT_SUPPORTED
            )


def _check_unique(entries: list[Fields], names: list[str], field: str) -> None:
    for place, (entry, name) in enumerate(zip(entries, names, strict=True)):
        if name and name in names[:place]:
            entry.fail(field, f"{name} is listed twice", DUPLICATE)


def _names(entries: list[Fields]) -> list[str]:
    names = [entry.required_string("name") for entry in entries]
    _check_unique(entries, names, "name")
    return names


def _read_profile(fields: Fields, *, alone: bool) -> Profile:
    _allow_only(fields, ("schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"))
    if not alone:
        fields.require("schedulerName", "each of several profiles needs a name")
    plugins = fields.child("plugins")
    _allow_only(plugins, _POINTS)
    profile = Profile(
        scheduler_name=fields.string("schedulerName", DEFAULT_SCHEDULER_NAME),
        percentage_to_score=fields.integer("percentageOfNodesToScore", None, 0, 100),
        plugins={at: _read_plugin_set(plugins.child(at)) for at in _POINTS if at in plugins},
    )
    entries = fields.children("pluginConfig")
    for entry, name in zip(entries, _names(entries), strict=True):
        _allow_only(entry, ("name", "args"))
        args = entry.child("args")
        if name in _ARGUMENTS:
            read, known = _ARGUMENTS[name]
            _allow_only(args, ("apiVersion", "kind", *known))
            profile = read(profile, args)
        else:
            profile = replace(profile, other_args={**profile.other_args, name: args.data})
    return profile


def _read_plugin_set(fields: Fields) -> PluginSet:
    _allow_only(fields, ("enabled", "disabled"))
    disabled = tuple(each.required_string("name") for each in fields.children("disabled"))
    return PluginSet(dict(_weighted(fields.children("enabled"), 2**31 - 1)), disabled)


def _weighted(entries: list[Fields], most: int) -> tuple[tuple[str, int], ...]:
    """A weight that is missing or 0 is 1."""
    for entry in entries:
        _allow_only(entry, ("name", "weight"))
    weights = [entry.integer("weight", 1, 0, most) or 1 for entry in entries]
    return tuple(zip(_names(entries), weights, strict=True))


def _read_fit(profile: Profile, args: Fields) -> Profile:
    scoring = args.child("scoringStrategy")
    _allow_only(scoring, ("type", "resources", "requestedToCapacityRatio"))
    strategy: Strategy = scoring.choice("type", _STRATEGIES, _STRATEGIES[0])
    ratio = scoring.child("requestedToCapacityRatio")
    if strategy == "RequestedToCapacityRatio":
        ratio.require("shape", "a list of {utilization, score}")
    points = ratio.children("shape")
    shape = [(p.integer("utilization", 0, 0, 100), p.integer("score", 0, 0, 10)) for p in points]
    if any(earlier[0] >= later[0] for earlier, later in pairwise(shape)):
        ratio.fail("shape", "must be in rising order of utilization")
    fit = FitArgs(
        strategy=strategy,
        weights=_weighted(scoring.children("resources"), 100) or FitArgs().weights,
        shape=tuple(shape),
        ignored_resources=args.strings("ignoredResources"),
        ignored_groups=args.strings("ignoredResourceGroups"),
    )
    return replace(profile, fit=fit)


def _read_balance(profile: Profile, args: Fields) -> Profile:
    names = tuple(name for name, _ in _weighted(args.children("resources"), 1))
    return replace(profile, balanced_resources=names or profile.balanced_resources)


def _read_node_affinity(profile: Profile, args: Fields) -> Profile:
    added = args.child("addedAffinity")
    return replace(
        profile,
        added_required_nodes=read_node_selector(added, REQUIRED_TERMS),
        added_preferred_nodes=read_preferred_nodes(added),
    )


def _read_spread(profile: Profile, args: Fields) -> Profile:
    constraints = args.children("defaultConstraints")
    if args.choice("defaultingType", ("System", "List"), "System") == "System":
        if constraints:
            args.fail("defaultingType", "must be List when there are defaultConstraints")
        return profile
    for each in constraints:
        if "labelSelector" in each:
            each.fail("labelSelector", "must be left out: it is deduced for each pod")
    return replace(profile, default_spread=tuple(read_spread(each, {}) for each in constraints))


def _read_pod_affinity(profile: Profile, args: Fields) -> Profile:
    return replace(
        profile,
        hard_affinity_weight=args.integer("hardPodAffinityWeight", 1, 0, 100),
        ignore_existing_preferences=args.boolean("ignorePreferredTermsOfExistingPods"),
    )


def _read_preemption(profile: Profile, args: Fields) -> Profile:
    percentage = args.integer("minCandidateNodesPercentage", 10, 0, 100)
    count = args.integer("minCandidateNodesAbsolute", 100)
    if not percentage and not count:
        args.fail("minCandidateNodesAbsolute", "cannot be 0 when minCandidateNodesPercentage is")
    return replace(profile, min_candidates_percentage=percentage, min_candidates=count)


_ARGUMENTS: dict[str, tuple[Callable[[Profile, Fields], Profile], tuple[str, ...]]] = {
    "NodeResourcesFit": (
        _read_fit,
        ("scoringStrategy", "ignoredResources", "ignoredResourceGroups"),
    ),
    "NodeResourcesBalancedAllocation": (_read_balance, ("resources",)),
    "NodeAffinity": (_read_node_affinity, ("addedAffinity",)),
    "PodTopologySpread": (_read_spread, ("defaultConstraints", "defaultingType")),
    "InterPodAffinity": (
        _read_pod_affinity,
        ("hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"),
    ),
    "DefaultPreemption": (
        _read_preemption,
        ("minCandidateNodesPercentage", "minCandidateNodesAbsolute"),
    ),
}
