"""A run's results as files for other tools. Each is made piece by piece, however big it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from simulation.results.exports.lines import event_lines, pfnet_lines
from simulation.results.exports.perfetto import trace
from simulation.results.exports.spreadsheets import pods_csv, series_csv
from simulation.results.index import Index


@dataclass(frozen=True, slots=True)
class Export:
    title: str
    filename: str
    media_type: str
    write: Callable[[Index], Iterator[bytes]]


_CSV, _LINES = "text/csv; charset=utf-8", "application/x-ndjson"

EXPORTS = {
    "pods": Export("Pods (CSV)", "pods.csv", _CSV, pods_csv),
    "series": Export("Series (CSV)", "series.csv", _CSV, series_csv),
    "events": Export("Events (JSON Lines)", "events.jsonl", _LINES, event_lines),
    "perfetto": Export("Perfetto trace", "trace.json", "application/json", trace),
    "pfnet": Export("pfnet metrics log", "metrics.jsonl", _LINES, pfnet_lines),
}
