"""The figures that a comparison shows, and how each is estimated over seeds."""

from collections.abc import Iterable, Sequence
from typing import Any

from typing_extensions import TypedDict

from simulation.model.expectations import look_up, parse_path
from simulation.model.summary import SummaryView
from simulation.studies.compare.answer import (
    ComparedMetric,
    MetricEstimate,
    PairedDifference,
    Unit,
    Verdict,
)
from simulation.studies.statistics import estimate

_DIGITS = 9


def _metric(path: str, title: str, unit: Unit, lower_is_better: bool | None) -> ComparedMetric:
    return {"path": path, "title": title, "unit": unit, "lower_is_better": lower_is_better}


PENDING, LOST, FAILED, CREATED = "pods.pending", "disruptions.lost", "pods.failed", "pods.total"
SUCCEEDED, COST, P95 = "pods.succeeded", "cost", "wait_seconds.p95"
STANDARD = (
    _metric(PENDING, "pending pods", "count", True),
    _metric(LOST, "lost pods", "count", True),
    _metric(FAILED, "failed pods", "count", True),
    _metric(SUCCEEDED, "succeeded pods", "count", False),
    _metric(CREATED, "pods created", "count", None),
    _metric(COST, "cost", "money", True),
    _metric(P95, "p95 wait", "seconds", True),
    _metric("wait_seconds.mean", "mean wait", "seconds", True),
    _metric("makespan_seconds", "makespan", "seconds", True),
    _metric("disruptions.evictions", "evictions", "count", True),
    _metric("disruptions.preemptions", "preemptions", "count", True),
    _metric("disruptions.oom_kills", "OOM kills", "count", True),
    _metric("nodes.peak", "peak nodes", "count", True),
    _metric("resources.cpu.requested_mean", "CPU requested", "fraction", None),
    _metric("resources.memory.requested_mean", "memory requested", "fraction", None),
    _metric('resources["nvidia.com/gpu"].requested_mean', "GPUs requested", "fraction", None),
)
# Shown even where they are 0 throughout, so that leaving pods unfinished never looks better.
_ALWAYS_SHOWN = (PENDING, LOST, P95, "disruptions.evictions")

_AVAILABILITY: dict[str, tuple[str, Unit, bool]] = {
    "unavailable_seconds": ("downtime of {}", "seconds", True),
    "ready_final": ("ready pods of {} at the end", "count", False),
    "ready_min": ("ready pods of {} at worst", "count", False),
}
_MOST_AVAILABILITY_METRICS = 8


class CompareMeasurement(TypedDict):
    end_ms: int
    figures: dict[str, float | None]
    failed_expectations: list[str]
    warnings: list[str]


def worth_showing(
    asked: Sequence[str], seeds: Sequence[Sequence[CompareMeasurement]]
) -> list[ComparedMetric]:
    """`seeds` has the measurements of each seed's finished runs."""
    always = [parse_path(path) for path in (*_ALWAYS_SHOWN, *asked)]
    nonzero = {path for seed in seeds for run in seed for path, n in run["figures"].items() if n}
    shown = [
        metric
        for metric in _distinct([*STANDARD, *map(_metric_at, asked)])
        if metric["path"] in nonzero or parse_path(metric["path"]) in always
    ]
    return _distinct([*shown, *map(_metric_at, _most_differing_availability(seeds))])


def _distinct(metrics: Iterable[ComparedMetric]) -> list[ComparedMetric]:
    """Drops repeats, also where one path is spelled in two ways."""
    first: dict[tuple[str, ...], ComparedMetric] = {}
    for metric in metrics:
        first.setdefault(tuple(parse_path(metric["path"])), metric)
    return list(first.values())


def _metric_at(path: str) -> ComparedMetric:
    section, *steps = parse_path(path)
    if section == "workloads" and steps[-1] in _AVAILABILITY:
        title, unit, lower_is_better = _AVAILABILITY[steps[-1]]
        return _metric(path, title.format(steps[0]), unit, lower_is_better)
    if any("seconds" in step for step in (section, *steps[-1:])):
        return _metric(path, path, "seconds", None)
    if section.startswith("cost"):
        return _metric(path, path, "money", None)
    return _metric(path, path, "fraction" if section == "resources" else "count", None)


def _most_differing_availability(seeds: Sequence[Sequence[CompareMeasurement]]) -> list[str]:
    """The paths of the workloads' figures that differ most between variants."""
    spreads: dict[str, float] = {}
    for runs in filter(None, seeds):
        for path in (each for each in runs[0]["figures"] if each.startswith("workloads")):
            if known := [value for run in runs if (value := run["figures"].get(path)) is not None]:
                spread = (max(known) - min(known)) / (max(known) or 1)
                spreads[path] = max(spreads.get(path, 0), spread)
    differing = sorted(filter(spreads.__getitem__, spreads), key=lambda path: -spreads[path])
    return differing[:_MOST_AVAILABILITY_METRICS]


def measure(summary: SummaryView, asked: Sequence[str]) -> CompareMeasurement:
    def figure(path: str) -> float | None:
        try:
            return look_up(summary, path)
        except ValueError:
            return None  # This variant has no such workload or resource.

    workloads: dict[str, Any] = summary["workloads"]
    availability = {
        f'workloads["{key}"].{name}': figures[name]
        for key, figures in workloads.items()
        for name in _AVAILABILITY
    }
    paths = [*(metric["path"] for metric in STANDARD), *asked]
    return {
        "end_ms": round(summary["simulated_seconds"] * 1000),
        "figures": {path: figure(path) for path in paths} | availability,
        "failed_expectations": [e["text"] for e in summary["expectations"] if not e["passed"]],
        "warnings": summary["warnings"],
    }


def estimate_metric(
    metric: ComparedMetric,
    own: Sequence[CompareMeasurement | None],
    baseline: Sequence[CompareMeasurement | None],
) -> MetricEstimate:
    """`own` and `baseline` have one measurement per seed, or `None` if that run is unfinished."""
    path = metric["path"]
    values = [each["figures"].get(path) if each else None for each in own]
    mean, low, high = _estimate([each["figures"].get(path) for each in own if each])
    pairs = [
        (mine["figures"].get(path), theirs["figures"].get(path))
        for mine, theirs in zip(own, baseline, strict=False)
        if mine and theirs
    ]
    difference = _difference(pairs, metric["lower_is_better"])
    return MetricEstimate(mean=mean, low=low, high=high, values=values, difference=difference)


def _estimate(samples: Sequence[float | None]) -> list[float | None]:
    """The mean and its interval, or neither if a sample is unknown.

    A mean makespan over only the runs that finished would mislead.
    """
    known = [sample for sample in samples if sample is not None]
    if not known or len(known) < len(samples):
        return [None, None, None]
    return [None if each is None else round(each, _DIGITS) for each in estimate(known)]


def _difference(
    pairs: Sequence[tuple[float | None, float | None]], lower_is_better: bool | None
) -> PairedDifference | None:
    differences = [None if a is None or b is None else round(a - b, _DIGITS) for a, b in pairs]
    mean, low, high = _estimate(differences)
    if mean is None:
        return None
    verdict: Verdict
    if not any(differences):
        verdict = "same"
    elif low is None or high is None:
        verdict = "unknown"
    elif low <= 0 <= high:
        verdict = "noise"
    elif lower_is_better is None:
        verdict = "lower" if mean < 0 else "higher"
    else:
        verdict = "better" if (mean < 0) == lower_is_better else "worse"
    baseline, _, _ = _estimate([b for _, b in pairs])
    relative = round(mean / baseline, _DIGITS) if baseline else None
    return PairedDifference(mean=mean, low=low, high=high, relative=relative, verdict=verdict)
