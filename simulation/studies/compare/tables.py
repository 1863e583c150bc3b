"""A comparison as a table: for a terminal, a pull request or a spreadsheet."""

import csv
import io
import re

from simulation.results.exports.spreadsheets import as_text
from simulation.studies.compare.sentences import change, figure, margin
from simulation.studies.views import ComparedMetric, Comparison, MetricEstimate
from simulation.studies.wording import capitalized

_REMARKS = {"noise": "within the noise", "better": "better", "worse": "worse"}
# Beyond this many, columns side by side are too wide to read.
_MOST_VARIANTS_AS_COLUMNS = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@$!]")


def tables(comparison: Comparison) -> list[list[list[str]]]:
    """Each has a header and rows: one with a column per variant, or else one per metric."""
    variants, metrics = comparison["variants"], comparison["metrics"]
    if len(variants) > _MOST_VARIANTS_AS_COLUMNS:
        return [
            [
                [_title(metric), "Mean", "Difference"],
                *(
                    [each["name"], *_cells(each["metrics"][metric["path"]], metric)]
                    for each in variants
                ),
            ]
            for metric in metrics
        ]
    header = ["", variants[0]["name"]]
    header += [cell for each in variants[1:] for cell in (each["name"], "Difference")]
    rows = []
    for metric in metrics:
        first, *others = (_cells(each["metrics"][metric["path"]], metric) for each in variants)
        rows.append([_title(metric), first[0], *(cell for pair in others for cell in pair)])
    return [[header, *rows]]


def _title(metric: ComparedMetric) -> str:
    return (
        metric["path"]
        if metric["title"] == metric["path"] != "cost"
        else capitalized(metric["title"])
    )


def _cells(found: MetricEstimate, metric: ComparedMetric) -> tuple[str, str]:
    unit, gap = metric["unit"], found["difference"]
    if found["mean"] is None:
        return "-", ""
    mean = figure(found["mean"], unit) + margin(found["low"], found["high"], unit)
    if gap is None or gap["verdict"] == "same":
        return mean, "" if gap is None else "same"
    remark = f", {_REMARKS[gap['verdict']]}" if gap["verdict"] in _REMARKS else ""
    return mean, change(gap["mean"], unit) + margin(gap["low"], gap["high"], unit) + remark


def failures(comparison: Comparison) -> list[str]:
    return [
        f"{each['name']} fails an expectation {len(failed):,} time{'s' * (len(failed) > 1)}, "
        f"first at {failed[0]}"
        for each in comparison["variants"]
        if (failed := each["failed_expectations"])
    ]


def as_markdown(comparison: Comparison) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    blocks = [_escaped(comparison["sentence"])]
    for header, *rows in tables(comparison):
        rule = f"|---|{'--:|' * (len(header) - 1)}"
        blocks.append("\n".join([line(header), rule, *map(line, rows)]))
    notes = [*failures(comparison), *(f"Warning: {each}" for each in comparison["warnings"])]
    blocks.append("\n".join(f"- {_escaped(note)}" for note in notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def as_csv(comparison: Comparison) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    gap_fields = ("difference", "difference_low", "difference_high", "relative", "verdict")
    writer.writerow(["variant", "metric", "seeds", "mean", "low", "high", *gap_fields])
    for variant in comparison["variants"]:
        for path, found in variant["metrics"].items():
            seeds = sum(value is not None for value in found["values"])
            row: list[object] = [as_text(variant["name"]), as_text(path), seeds]
            row += found["mean"], found["low"], found["high"]
            if gap := found["difference"]:
                row += gap["mean"], gap["low"], gap["high"], gap["relative"], gap["verdict"]
            else:
                row += [None] * len(gap_fields)
            writer.writerow(row)
    return out.getvalue()
