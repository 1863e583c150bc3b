"""Builds a comparison from the runs of each variant."""

from collections.abc import Sequence
from typing import NamedTuple

from simulation.model.caveats import caveats_of
from simulation.model.summary import SummaryView
from simulation.model.times import SECOND_MS
from simulation.studies.compare import metrics
from simulation.studies.compare.answer import ComparedVariant, Comparison, VariantRun
from simulation.studies.compare.metrics import CompareMeasurement, estimate_metric
from simulation.studies.compare.sentences import describe_comparison, describe_variant

_MOST_WARNINGS = 50


class Column(NamedTuple):
    """A variant's runs and their measurements, seed by seed."""

    name: str
    choices: dict[str, str]
    runs: list[VariantRun]
    measurements: list[CompareMeasurement | None]


class PastRun(NamedTuple):
    """`summary` is `None` unless the run has succeeded."""

    id: int
    name: str
    seed: int | None
    summary: SummaryView | None


def compare_runs(runs: Sequence[PastRun]) -> Comparison:
    """Compares runs that exist already, and warns if their lengths or seeds differ."""
    summaries = [run.summary for run in runs if run.summary]
    expected = [each["metric"] for summary in summaries for each in summary["expectations"]]
    columns = []
    for run in runs:
        link = VariantRun(seed=run.seed, run=run.id, finished=run.summary is not None)
        measurement = metrics.measure(run.summary, expected) if run.summary else None
        columns.append(Column(run.name, {}, [link], [measurement]))
    ends = {round(summary["simulated_seconds"] * SECOND_MS) for summary in summaries}
    warnings = []
    if len(ends) > 1:
        warnings.append("These runs last for different times, which alone moves cost and averages")
    if len({summary["seed"] for summary in summaries}) > 1:
        warnings.append("These runs have different seeds, so their arrivals differ too")
    answer = compare_columns(columns, expected, ends.pop() if len(ends) == 1 else None, warnings)
    return {**answer, **caveats_of(summaries)}


def compare_columns(
    columns: Sequence[Column], asked: Sequence[str], until_ms: int | None, warnings: list[str]
) -> Comparison:
    """The first column is the baseline. The metrics that are `asked` for are always shown."""
    by_seed = zip(*(column.measurements for column in columns), strict=True)
    shown = metrics.worth_showing(asked, [[*filter(None, seed)] for seed in by_seed])
    variants: list[ComparedVariant] = []
    for column in columns:
        own, baseline = column.measurements, columns[0].measurements if variants else []
        failed = [
            f"seed {run['seed']}: {text}"
            for run, measurement in zip(column.runs, own, strict=True)
            for text in (measurement["failed_expectations"] if measurement else ())
        ]
        variant: ComparedVariant = {
            "name": column.name,
            "choices": column.choices,
            "sentence": "",
            "runs": column.runs,
            "metrics": {each["path"]: estimate_metric(each, own, baseline) for each in shown},
            "failed_expectations": failed,
        }
        variants.append(variant)
        variant["sentence"] = describe_variant(variant, variants[0], shown)
    finished = [each for column in columns for each in column.measurements if each]
    seeds, seconds = len(columns[0].runs), None if until_ms is None else until_ms / SECOND_MS
    complete = len(finished) == seeds * len(columns)
    warnings = [*warnings, *(text for each in finished for text in each["warnings"])]
    return {
        "sentence": describe_comparison(variants, shown, seeds, seconds) if complete else "",
        "seeds": seeds,
        "horizon_seconds": seconds,
        "metrics": shown,
        "variants": variants,
        "warnings": list(dict.fromkeys(warnings))[:_MOST_WARNINGS],
    }
