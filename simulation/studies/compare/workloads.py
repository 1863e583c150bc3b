"""The figures by which workloads are compared: what each lacked, not how many pods it had."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simulation.model.expectations import parse_path
from simulation.model.summary import SummaryView
from simulation.studies.compare.answer import ComparedMetric, Unit


class _Figure(NamedTuple):
    title: str
    unit: Unit
    lower_is_better: bool | None
    when_unharmed: float | None


UNSERVED, SATURATED, DOWNTIME = "unserved_cpu_seconds", "saturated_seconds", "unavailable_seconds"
# The gravest first.
_FIGURES = {
    UNSERVED: _Figure("unserved CPU-seconds of {}", "count", True, 0),
    SATURATED: _Figure("time that {} is saturated", "seconds", True, 0),
    DOWNTIME: _Figure("downtime of {}", "seconds", True, 0),
    "availability_min": _Figure("availability of {} at worst", "fraction", False, 1),
    "shortfall_max": _Figure("missing pods of {} at worst", "count", True, 0),
    "shortfall_pod_seconds": _Figure("missing pod-seconds of {}", "count", True, 0),
    # Fewer ready pods are no loss where fewer are wanted.
    "ready_final": _Figure("ready pods of {} at the end", "count", None, None),
    "ready_min": _Figure("fewest ready pods of {}", "count", None, None),
}
HARMS = [name for name, figure in _FIGURES.items() if figure.when_unharmed is not None]

Figures = Mapping[str, float | None]


def path_of(key: str, name: str) -> str:
    return f'workloads["{key}"].{name}'


def split_path(path: str) -> tuple[str, str] | None:
    """The workload's key and the figure's name, if the path leads to one of these figures."""
    section, *steps = parse_path(path)
    return (steps[0], steps[-1]) if section == "workloads" and steps[-1] in _FIGURES else None


def metric_at(path: str) -> ComparedMetric | None:
    if not (found := split_path(path)):
        return None
    title, unit, lower, _ = _FIGURES[found[1]]
    return {"path": path, "title": title.format(found[0]), "unit": unit, "lower_is_better": lower}


def when_unharmed(path: str) -> float | None:
    found = split_path(path)
    return _FIGURES[found[1]].when_unharmed if found else None


def measure(summary: SummaryView) -> Figures:
    """A figure that shows no harm is left out, as are all those of a workload that is not there."""
    workloads: dict[str, Any] = summary["workloads"]
    return {
        path_of(key, name): figures[name]
        for key, figures in workloads.items()
        # A DaemonSet's count only repeats that of the nodes.
        for name in (HARMS if "/daemonset/" in key else [*HARMS, "ready_final"])
        if figures.get(name) not in (None, _FIGURES[name].when_unharmed)
    }


def differing(pairs: Sequence[Sequence[tuple[Figures, Figures]]]) -> list[dict[str, str]]:
    """For each workload that differs, the path of each figure that does, by its name.

    `pairs` has each variant's figures and the baseline's, seed by seed. Unserved load comes first,
    then the workloads that a variant harms most, and then those that one helps most.
    """
    losses: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seeds in pairs:
        totals = _total_differences(seeds)
        for path, total in totals.items():
            key, name = split_path(path) or ("", "")
            if key and name != "ready_min" and not _only_mirrors_the_nodes(key, totals):
                losses[key][name].append(total if _FIGURES[name].lower_is_better else -total)

    def rank(key: str) -> list[float]:
        own = {name: losses[key].get(name, [0]) for name in _FIGURES}
        harm = [max(0, *own[name]) for name in HARMS]
        sizes = [max(map(abs, each)) for each in own.values()]
        return [sizes[0], *harm, *sizes]

    return [
        {name: path_of(key, name) for name in _FIGURES if name in losses[key]}
        for key in sorted(sorted(losses), key=rank, reverse=True)
    ]


def _only_mirrors_the_nodes(key: str, totals: Mapping[str, float]) -> bool:
    """One dead node is a larger share of a smaller cluster, and a dead zone is more nodes of a
    larger one. So a DaemonSet has lost or gained only if its share and its count agree.
    """
    share, count = (totals.get(path_of(key, n), 0) for n in ("availability_min", "shortfall_max"))
    return "/daemonset/" in key and bool(share or count) and share * count >= 0


def _total_differences(seeds: Sequence[tuple[Figures, Figures]]) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for own, baseline in seeds:
        for path in own:
            mine, theirs = own[path], baseline[path]
            if mine is not None and theirs is not None and mine != theirs:
                totals[path] += mine - theirs
    return totals
