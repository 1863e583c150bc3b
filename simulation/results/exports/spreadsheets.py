"""Pods and series as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from math import isnan

import numpy as np

from simulation.model.quantities import CPU, GPU, MEMORY, PODS, is_bytes
from simulation.model.times import HOUR_MS, SECOND_MS
from simulation.results.exports.pieces import pieces, ticks
from simulation.results.figures.cost import hourly_cost
from simulation.results.figures.fragmentation import gpu_waste
from simulation.results.figures.queue import pod_counts
from simulation.results.figures.resources import cluster_totals
from simulation.results.index import Index
from simulation.results.index.amounts import in_display_order, scale
from simulation.results.index.arrays import Floats, Ints
from simulation.results.index.intervals import StepFunction
from simulation.results.index.outcomes import OUTCOMES, outcomes
from simulation.results.index.pods import STATES

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(text: str | None) -> str:
    """A spreadsheet runs a cell that looks like a formula, unless it starts with an apostrophe."""
    if text and (text[0] in "\t\r\n" or text.lstrip().startswith(_FORMULA_STARTS)):
        return f"'{text}"
    return text or ""


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    out = io.StringIO()
    # With text quoted, a semicolon in it starts no new cell where that is the separator.
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return out.getvalue().encode()


def _figures(values: Floats) -> list[float | None]:
    """Whole numbers without a point, and an empty cell for NaN."""
    rounded = values.round(6).tolist()
    return [int(each) if each.is_integer() else None if isnan(each) else each for each in rounded]


def _unit(resource: str) -> tuple[str, int]:
    """What a resource's column name ends in, and what its amounts are divided by."""
    if resource == CPU:
        return "_cores", 1000
    return "_bytes" if is_bytes(resource) else "", scale(resource)


def pods_csv(index: Index) -> Iterator[bytes]:
    journal, pods = index.journal, index.pods
    templates = pods.templates
    asked = in_display_order([CPU, MEMORY, *templates.requests.resources()])

    def seconds(rows: Ints) -> Floats:
        return np.where(rows < journal.never, journal.ms(rows) / SECOND_MS, np.nan)

    def texts(names: Sequence[str], places: Ints) -> tuple[list[str], Ints]:
        return [*map(as_text, names), ""], places

    words = {
        "namespace": texts(templates.namespaces, pods.namespace),
        "name": texts(pods.names[: pods.count], np.arange(pods.count)),
        "workload": texts(templates.workloads, pods.workload),
        "node": texts(index.nodes.names, pods.node),
        "state": texts(STATES, pods.states(journal.never)),
        "outcome": texts(OUTCOMES, outcomes(index)),
    }
    figures = {
        "created_seconds": seconds(pods.created),
        "bound_seconds": seconds(pods.bound),
        "started_seconds": seconds(pods.running),
        "ended_seconds": seconds(pods.released),
        "wait_seconds": np.where(
            pods.preexisting, np.nan, pods.wait_ms(journal.end_ms) / SECOND_MS
        ),
        "exit_code": np.where(pods.finished < journal.never, pods.exit_code, np.nan),
        "restarts": index.containers.restarts.per_pod(journal.end_ms, pods.count),
        "priority": templates.priority[pods.template],
        **{
            f"{name}_requested{_unit(name)[0]}": templates.requests[name][pods.template]
            / _unit(name)[1]
            for name in asked
            if name != PODS
        },
    }
    yield _lines([[as_text(name) for name in (*words, *figures)]])
    for piece in pieces(pods.count):
        cells = [
            *(
                [names[place] for place in places[piece].tolist()]
                for names, places in words.values()
            ),
            *(_figures(column[piece].astype(np.float64)) for column in figures.values()),
        ]
        yield _lines(zip(*cells, strict=True))


def series_csv(index: Index) -> Iterator[bytes]:
    """The cluster at every metrics tick."""
    journal, hourly = index.journal, hourly_cost(index)
    running, pending = pod_counts(index)
    columns: dict[str, tuple[StepFunction | None, int]] = {
        "nodes": (index.nodes.versions.total(), 1),
        "running_pods": (running, 1),
        "pending_pods": (pending, 1),
    }
    for name in index.resources:
        totals, (suffix, divisor) = cluster_totals(index, name), _unit(name)
        for what in ("allocatable", "requested", "used"):
            columns[f"{name}_{what}{suffix}"] = (getattr(totals, what), divisor)
    if waste := gpu_waste(index):
        for what in ("idle", "fragmented", "stranded"):
            columns[f"{GPU}_{what}"] = (getattr(waste, what), scale(GPU))
    columns["cost_per_hour"] = (hourly, 1)
    yield _lines([[as_text(name) for name in ("time", "seconds", *columns, "cost")]])
    for times in ticks(journal):
        unknown = np.full(len(times), np.nan)
        figures = [
            times / SECOND_MS,
            *(steps.at(times) / by if steps else unknown for steps, by in columns.values()),
            hourly.areas_until(times) / HOUR_MS if hourly else unknown,
        ]
        dates = map(journal.timestamp, times.tolist())
        yield _lines(zip(dates, *map(_figures, figures), strict=True))
