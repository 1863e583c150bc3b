"""The command line of a real cluster autoscaler. Only the flags named here outlast redaction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from simulation.model.cluster_autoscaler import EXPANDERS, AutoscalerConfig, NodeGroup
from simulation.model.objects import ApiObject, Json
from simulation.model.pods import PodObject
from simulation.model.times import SECOND_MS, parse_duration
from simulation.model.workloads import Deployment, Workload

PROGRAM = re.compile(r"(?:\.?/)?cluster-autoscaler")
_IMAGE = re.compile(
    r"(?:^|[/-])cluster-autoscaler(?:-amd64|-arm64)?(?::(?:v?(\d{1,3})\.(\d{1,3})\.(\d{1,3}))?|@|$)"
)
_TRUTH = dict.fromkeys(("1", "t", "true"), True) | dict.fromkeys(("0", "f", "false"), False)


def _matching(pattern: str, text: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, text):
        return match
    raise ValueError(text)


def _switch(text: str) -> bool:
    return _TRUTH[_matching("|".join(_TRUTH), text.lower())[0]]


def _count(text: str) -> int:
    return int(_matching(r"[0-9]{1,6}", text)[0])


def _priority(text: str) -> int:
    return int(_matching(r"-?[0-9]{1,10}", text)[0])


def _number(text: str) -> float:
    return float(_matching(r"[0-9]{0,3}\.?[0-9]{1,9}", text)[0])


def _duration(text: str) -> int:
    return parse_duration(_matching(r"0|.*[smh]", text)[0])


def _range(text: str) -> tuple[int, int]:
    least, most = _matching(r"([0-9]{1,9}):([0-9]{1,9})", text).groups()
    return int(least), int(most)


def parse_expanders(text: object) -> tuple[str, ...]:
    """Each breaks the ties of the one before it. Raises ValueError."""
    names = tuple(name.strip() for name in str(text).split(","))
    if not set(names) <= set(EXPANDERS):
        raise ValueError(f"must be one of {', '.join(EXPANDERS)}, or several with commas between")
    return names


def _node_group(text: str) -> NodeGroup:
    """Some providers put a machine type and a place before the name."""
    pattern = r"([0-9]{1,6}):([0-9]{1,6}):(?:[\w.-]+:)*?((?:https://)?[\w./-]{1,300})"
    least, most, name = _matching(pattern, text).groups()
    if int(least) > int(most):
        raise ValueError(text)
    return NodeGroup(name, int(least), int(most))


# For each flag, the field of AutoscalerSettings that it sets, and how its value is read.
_SETTINGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "balance-similar-node-groups": ("balance_similar_node_groups", _switch),
    "blocking-system-pod-distruption-timeout": ("system_pod_timeout_ms", _duration),
    "cores-total": ("total_cores", _range),
    "enforce-node-group-min-size": ("enforce_min_size", _switch),
    "expander": ("expander", parse_expanders),
    "expendable-pods-priority-cutoff": ("expendable_priority_cutoff", _priority),
    "ignore-daemonsets-utilization": ("ignore_daemon_sets_utilization", _switch),
    "ignore-mirror-pods-utilization": ("ignore_mirror_pods_utilization", _switch),
    "max-drain-parallelism": ("max_drain_parallelism", _count),
    "max-empty-bulk-delete": ("max_scale_down_parallelism", _count),
    "max-graceful-termination-sec": (
        "max_graceful_termination_ms",
        lambda text: _count(text) * SECOND_MS,
    ),
    "max-nodes-total": ("max_nodes_total", _count),
    "max-pod-eviction-time": ("max_pod_eviction_ms", _duration),
    "max-scale-down-parallelism": ("max_scale_down_parallelism", _count),
    "max-total-unready-percentage": ("max_unready_percentage", _number),
    "memory-total": ("total_memory_gib", _range),
    "new-pod-scale-up-delay": ("new_pod_scale_up_delay_ms", _duration),
    "ok-total-unready-count": ("ok_unready_count", _count),
    "scale-down-delay-after-add": ("delay_after_add_ms", _duration),
    "scale-down-delay-after-delete": ("delay_after_delete_ms", _duration),
    "scale-down-delay-after-failure": ("delay_after_failure_ms", _duration),
    "scale-down-delay-type-local": ("delay_is_per_group", _switch),
    "scale-down-enabled": ("scale_down_enabled", _switch),
    "scale-down-gpu-utilization-threshold": ("gpu_utilization_threshold", _number),
    "scale-down-unneeded-time": ("unneeded_ms", _duration),
    "scale-down-unready-enabled": ("scale_down_unready_enabled", _switch),
    "scale-down-unready-time": ("unready_ms", _duration),
    "scale-down-utilization-threshold": ("utilization_threshold", _number),
    "scan-interval": ("scan_interval_ms", lambda text: max(_duration(text), 1)),
    "skip-nodes-with-custom-controller-pods": ("skip_nodes_with_custom_controller_pods", _switch),
    "skip-nodes-with-local-storage": ("skip_nodes_with_local_storage", _switch),
    "skip-nodes-with-system-pods": ("skip_nodes_with_system_pods", _switch),
    "unremovable-node-recheck-timeout": ("recheck_ms", _duration),
}
# These change what it does and are not simulated, unless they have the value given here.
_UNSIMULATED = {
    "balancing-label": "",
    "capacity-buffer-pod-injection-enabled": "false",
    "drain-priority-config": "",
    "enable-proactive-scaleup": "false",
    "enable-provisioning-requests": "false",
    "gpu-total": "",
    "min-replica-count": "0",
    "node-autoprovisioning-enabled": "false",
    "scale-up-from-zero": "true",
}
_NODES = "nodes"


def flag_name(word: str) -> str | None:
    """The flag that `--name` or `--name=value` sets, if it is one that matters."""
    name = word.partition("=")[0].removeprefix("--").replace("_", "-")
    known = name in _SETTINGS or name in _UNSIMULATED or name == _NODES
    return name if known and word.startswith("--") else None


def takes_next_word(word: str) -> bool:
    name = flag_name(word)
    if name is None or "=" in word:
        return False
    if name in _SETTINGS:
        return _SETTINGS[name][1] is not _switch
    return _UNSIMULATED.get(name) not in ("true", "false")


def is_readable(name: str, value: str) -> bool:
    with suppress(ValueError):
        Flags().set(name, value)
        return True
    return False


def is_autoscaler(container: Json) -> bool:
    command = container.get("command")
    program = str(command[0]) if isinstance(command, list) and command else ""
    return bool(
        container.get("name") == "cluster-autoscaler"
        or PROGRAM.fullmatch(program)
        or _IMAGE.search(str(container.get("image")))
    )


@dataclass
class Flags:
    """`settings` are fields of AutoscalerSettings. `unread` has the flags not followed."""

    settings: dict[str, Any] = field(default_factory=dict)
    node_groups: list[NodeGroup] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def set(self, name: str, value: str) -> None:
        """Raises ValueError."""
        if name == _NODES:
            self.node_groups.append(_node_group(value))
        elif name in _SETTINGS:
            setting, parse = _SETTINGS[name]
            self.settings[setting] = parse(value)
        elif value != _UNSIMULATED[name]:
            raise ValueError(value)


def autoscaler_container(obj: ApiObject) -> Json | None:
    if isinstance(obj, Workload | PodObject):
        return next(filter(is_autoscaler, obj.template.manifest["spec"]["containers"]), None)
    return None


def autoscaler_among(objects: Iterable[ApiObject]) -> ApiObject | None:
    """Its Deployment or else, as in a dump of pods alone or with a static pod, its pod.

    It is as at first, with any manifest that is applied over the dump.
    """
    # Most pods share their template with others, which need not be looked at again.
    workloads = {each.template: each for each in objects if isinstance(each, Workload | PodObject)}
    found = [obj for obj in workloads.values() if autoscaler_container(obj)]
    deployments: list[ApiObject] = [obj for obj in found if isinstance(obj, Deployment)]
    others = [
        obj for obj in found if not obj.meta.owner or (isinstance(obj, PodObject) and obj.is_live)
    ]
    return min(reversed(deployments or others), key=lambda obj: obj.at_ms, default=None)


def flags_of(obj: ApiObject) -> Flags:
    container = autoscaler_container(obj) or {}
    flags = Flags(dict(_defaults_of_release(str(container.get("image")))))
    if isinstance(obj, Deployment) and obj.replicas == 0:
        flags.settings["enabled"] = False
    listed = (each for key in ("command", "args") if isinstance(each := container.get(key), list))
    words = iter([word for each in listed for item in each for word in str(item).split()])
    for word in words:
        if name := flag_name(word):
            _, equals, value = word.partition("=")
            if not equals:
                value = next(words, "") if takes_next_word(word) else "true"
            try:
                flags.set(name, value)
            except ValueError:
                flags.unread.append(name)
    return flags


def node_groups_in(objects: Sequence[ApiObject]) -> list[NodeGroup]:
    """Those in its status, and those of `--nodes`, whose bounds win."""
    configs = (obj for obj in objects if isinstance(obj, AutoscalerConfig))
    groups = {group.name: group for config in configs for group in config.node_groups}
    if autoscaler := autoscaler_among(objects):
        for group in flags_of(autoscaler).node_groups:
            known = groups.get(group.name, group)
            groups[group.name] = replace(known, min=group.min, max=group.max)
    return list(groups.values())


def _defaults_of_release(image: str) -> Iterator[tuple[str, Any]]:
    if (match := _IMAGE.search(image)) and match[1]:
        release = tuple(map(int, match.groups()))
        if release < (1, 33, 0):
            yield from (("expander", ("random",)), ("system_pod_timeout_ms", None))
        if release < (1, 33, 4) or (1, 34, 0) <= release < (1, 34, 3):
            yield "threshold_is_inclusive", False
