"""A comparison, laid out for people or for a spreadsheet."""

import csv
import io
from collections.abc import Mapping

from simulation.results.exports.spreadsheets import as_text
from simulation.studies.compare.answer import ComparedMetric, Comparison, MetricEstimate
from simulation.studies.compare.formatting import format_difference, format_margin, format_value
from simulation.studies.report import Report, Table
from simulation.studies.wording import capitalized

_REMARKS = {"noise": "within the noise", "better": "better", "worse": "worse"}
# Beyond this many, columns side by side are too wide to read.
_MOST_VARIANTS_AS_COLUMNS = 3


def comparison_report(comparison: Comparison) -> Report:
    return Report([comparison["sentence"]], _tables(comparison), _failures(comparison))


def _tables(comparison: Comparison) -> list[Table]:
    """One table with a column per variant or, if there are many variants, a table per metric."""
    variants, metrics = comparison["variants"], comparison["metrics"]
    cells = [[_cells(each["metrics"][m["path"]], m) for each in variants] for m in metrics]
    if len(variants) > _MOST_VARIANTS_AS_COLUMNS:
        tables = []
        for metric, pairs in zip(metrics, cells, strict=True):
            rows = [[each["name"], *pair] for each, pair in zip(variants, pairs, strict=True)]
            tables.append([[_title(metric), "Mean", "Difference"], *rows])
        return tables
    header = ["", variants[0]["name"]]
    header += [cell for each in variants[1:] for cell in (each["name"], "Difference")]
    rows = [
        [_title(metric), baseline[0], *(cell for pair in others for cell in pair)]
        for metric, (baseline, *others) in zip(metrics, cells, strict=True)
    ]
    return [[header, *rows]]


def _title(metric: ComparedMetric) -> str:
    is_only_a_path = metric["title"] == metric["path"] != "cost"
    return metric["path"] if is_only_a_path else capitalized(metric["title"])


def _cells(found: MetricEstimate, metric: ComparedMetric) -> tuple[str, str]:
    unit, difference = metric["unit"], found["difference"]
    if found["mean"] is None:
        return "-", ""
    mean = format_value(found["mean"], unit) + format_margin(found["low"], found["high"], unit)
    if difference is None or difference["verdict"] == "same":
        return mean, "" if difference is None else "same"
    remark = f", {_REMARKS[difference['verdict']]}" if difference["verdict"] in _REMARKS else ""
    return mean, format_difference(difference, unit) + remark


def _failures(comparison: Comparison) -> list[str]:
    return [
        f"{each['name']} fails an expectation {len(failed):,} time{'s' * (len(failed) > 1)}, "
        f"first at {failed[0]}"
        for each in comparison["variants"]
        if (failed := each["failed_expectations"])
    ]


def as_csv(comparison: Comparison) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    difference_fields = ("difference", "difference_low", "difference_high", "relative", "verdict")
    writer.writerow(["variant", "metric", "seeds", "mean", "low", "high", *difference_fields])
    for variant in comparison["variants"]:
        for path, found in variant["metrics"].items():
            seeds = sum(value is not None for value in found["values"])
            row: list[object] = [as_text(variant["name"]), as_text(path), seeds]
            row += found["mean"], found["low"], found["high"]
            difference: Mapping[str, object] = found["difference"] or {}
            row += map(difference.get, ("mean", "low", "high", "relative", "verdict"))
            writer.writerow(row)
    return out.getvalue()
