"""The figures of a summary that a Scenario's `expect` may name."""

import re
from typing import Any

from simulation.loading.fields import did_you_mean, shown

ANY_KEY = "*"


def _figures(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split())


SUMMARY_FIGURES: dict[str, Any] = {
    **_figures("seed simulated_seconds makespan_seconds cost"),
    "pods": _figures("total pending running terminating succeeded failed deleted"),
    "disruptions": _figures("preemptions evictions oom_kills restarts lost"),
    "wait_seconds": _figures("mean p50 p95 p99 max"),
    "nodes": _figures("initial peak final"),
    "resources": {ANY_KEY: _figures("requested_mean requested_peak requested_final used_mean")},
    "workloads": {ANY_KEY: _figures("desired ready_final ready_min unavailable_seconds")},
    "services": {ANY_KEY: _figures("endpoints_final no_endpoints_seconds")},
}

_STEP = re.compile(r"""(?:^|\.)([\w-]+)|\["([^"]+)"\]|\['([^']+)'\]""")


def steps_of(path: str) -> list[str]:
    if not path or _STEP.sub("", path):
        example = 'wait_seconds.p95 or workloads["shop/deployment/web"].ready_min'
        raise ValueError(f"{shown(path)} is not a path into the summary, such as {example}")
    return ["".join(groups) for groups in _STEP.findall(path)]


def check_summary_path(path: str) -> str:
    """`path`, if it leads to a number. Raises ValueError."""
    level: dict[str, Any] | None = SUMMARY_FIGURES
    for step in steps_of(path):
        if level is None:
            raise ValueError(f"{shown(path)} goes past a number: nothing is under it")
        if step not in level and ANY_KEY not in level:
            hint = did_you_mean(step, level) or f": it has {', '.join(level)}"
            raise ValueError(f"the summary has no figure {shown(step)} there{hint}")
        level = level.get(step, level.get(ANY_KEY))
    if level is not None:
        further = 'a key such as ["cpu"]' if ANY_KEY in level else f"one of {', '.join(level)}"
        raise ValueError(f"{shown(path)} is not a number: go on with {further}")
    return path
