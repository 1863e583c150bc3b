"""Builds a comparison from the runs of each variant."""

from collections.abc import Sequence
from typing import NamedTuple

from simulation.model.caveats import caveats_of
from simulation.model.summary import SummaryView
from simulation.model.times import SECOND_MS
from simulation.studies.compare import metrics
from simulation.studies.compare.answer import ComparedVariant, Comparison, VariantRun
from simulation.studies.compare.metrics import CompareMeasurement, estimate_metric
from simulation.studies.compare.sentences import (
    describe_baseline,
    describe_method,
    describe_variant,
    headlines,
)
from simulation.studies.wording import count_of, format_seconds, join_with_and

_MOST_WARNINGS = 50


class Column(NamedTuple):
    """A variant's runs and their measurements, seed by seed."""

    name: str
    choices: dict[str, str]
    runs: list[VariantRun]
    measurements: list[CompareMeasurement | None]
    overridden: Sequence[str] = ()


class PastRun(NamedTuple):
    """`summary` is `None` unless the run has succeeded."""

    id: int
    name: str
    seed: int | None
    summary: SummaryView | None
    overridden: Sequence[str] = ()


def compare_runs(runs: Sequence[PastRun]) -> Comparison:
    """Compares runs that exist already, and says so if their lengths or seeds differ."""
    summaries = [run.summary for run in runs if run.summary]
    expected = [each["metric"] for summary in summaries for each in summary["expectations"]]
    ends = dict.fromkeys(round(each["simulated_seconds"] * SECOND_MS) for each in summaries)
    columns = []
    for run in runs:
        link = VariantRun(seed=run.seed, run=run.id, finished=run.summary is not None)
        measurement = metrics.measure(run.summary, expected) if run.summary else None
        if measurement and len(ends) > 1:
            measurement = metrics.with_cost_per_hour(measurement)
        columns.append(Column(run.name, {}, [link], [measurement], run.overridden))
    warnings = []
    if len({summary["seed"] for summary in summaries}) > 1:
        warnings.append("These runs have different seeds, so their arrivals differ too")
    answer = compare_columns(columns, expected, min(ends) if len(ends) == 1 else None, warnings)
    if len(ends) > 1 and answer["sentence"]:
        lengths = join_with_and([format_seconds(end_ms / SECOND_MS) for end_ms in ends])
        caution = (
            f"These runs last for different times, {lengths}, which alone moves counts and "
            "averages. Cost is compared per hour."
        )
        answer["sentence"] = f"{caution} {answer['sentence']}"
        answer["headlines"].insert(0, caution)
    return {**answer, **caveats_of(summaries)}


def compare_columns(
    columns: Sequence[Column], asked: Sequence[str], until_ms: int | None, warnings: list[str]
) -> Comparison:
    """The first column is the baseline. The metrics that are `asked` for are always shown."""
    shown, more_workloads = metrics.worth_showing(asked, [each.measurements for each in columns])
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
            "overridden": list(column.overridden),
        }
        if variants:
            variant["sentence"] = describe_variant(variant, variants[0], shown)
        else:
            variant["sentence"] = describe_baseline(variant, shown)
        variants.append(variant)
    finished = [each for column in columns for each in column.measurements if each]
    seeds, seconds = len(columns[0].runs), None if until_ms is None else until_ms / SECOND_MS
    complete = len(finished) == seeds * len(columns)
    paragraphs = headlines(variants, shown) if complete else []
    warnings = list(warnings)
    if more_workloads:
        warnings.append(
            f"Not shown: smaller differences in {count_of(more_workloads, 'more workload')}"
        )
    if any(each.get("has_shortfall") is not True for each in finished):
        warnings.append("An earlier release made some of these runs, so shortfall is not compared")
    warnings = [*warnings, *(text for each in finished for text in each["warnings"])]
    return {
        "sentence": " ".join([*paragraphs, describe_method(seeds, seconds)]) if complete else "",
        "headlines": paragraphs,
        "seeds": seeds,
        "horizon_seconds": seconds,
        "metrics": shown,
        "variants": variants,
        "warnings": list(dict.fromkeys(warnings))[:_MOST_WARNINGS],
    }
