"""Variants side by side, over the same seeds and for the same time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from simulation.model.expectations import parse_path
from simulation.model.summary import SummaryView
from simulation.model.times import SECOND_MS
from simulation.results import RunView
from simulation.studies.compare import metrics, sentences
from simulation.studies.compare.answer import (
    ComparedMetric,
    ComparedVariant,
    Comparison,
    VariantRun,
)
from simulation.studies.compare.metrics import CompareMeasurement
from simulation.studies.compare.question import (
    CompareArguments,
    CompareQuestion,
    Variant,
    check_size,
    prepare_comparison,
)
from simulation.studies.compare.report import as_csv, comparison_report
from simulation.studies.inputs import StudyInput
from simulation.studies.report import Report
from simulation.studies.study import Prepared, Step, Study, Trial

_MOST_WARNINGS = 50


class _Column(NamedTuple):
    """A variant's runs and their measurements, seed by seed."""

    name: str
    choices: dict[str, str]
    runs: list[VariantRun]
    measurements: list[CompareMeasurement | None]


class CompareStudy(Study[CompareArguments, CompareQuestion, CompareMeasurement, Comparison]):
    """Run variants side by side, with the same arrivals.

    Every combination of the choices is a variant, and that of the first ones is the baseline.
    The command exits with 1 if one of the Scenario's expectations fails in any run.
    """

    reads_journals = False
    takes_alternatives = True
    extra_formats = {"csv": as_csv}

    @classmethod
    def estimate_loads(cls, arguments: CompareArguments, inputs: int) -> int:
        check_size(arguments, inputs)
        return 1 + len(arguments.vary) * prod(map(len, arguments.vary.values()))

    @classmethod
    def prepare(cls, arguments: CompareArguments, inputs: Sequence[StudyInput]) -> Prepared:
        return prepare_comparison(arguments, inputs)

    @classmethod
    def report(cls, answer: Comparison) -> Report:
        return comparison_report(answer)

    @classmethod
    def exit_status(cls, answer: Comparison, arguments: CompareArguments) -> int:
        return int(any(variant["failed_expectations"] for variant in answer["variants"]))

    @cached_property
    def _metrics(self) -> list[ComparedMetric]:
        return metrics.standard_metrics_and(self.question["metrics"])

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> CompareMeasurement:
        return metrics.measure(summary, self._metrics)

    def step(
        self, measurements: Mapping[str, CompareMeasurement], runs: Mapping[str, int]
    ) -> Step[Comparison]:
        variants, seeds = self.question["variants"], self.question["seeds"]
        horizon_ms = self.question["until_ms"]
        grid = [[_trial(variant, seed, horizon_ms) for seed in seeds] for variant in variants]
        every = [trial for row in grid for trial in row]
        if horizon_ms is None and all(trial.name in measurements for trial in every):
            # Each run went on to its own end. Those that ended early now go on to the latest.
            horizon_ms = max(measurements[trial.name]["end_ms"] for trial in every)
            grid = [
                [
                    first
                    if measurements[first.name]["end_ms"] == horizon_ms
                    else _trial(variant, seed, horizon_ms, ", extended")
                    for seed, first in zip(seeds, row, strict=True)
                ]
                for variant, row in zip(variants, grid, strict=True)
            ]
        # Seed by seed, so that a comparison that is cancelled has runs to pair up.
        wanted = [
            t for pairs in zip(*grid, strict=True) for t in pairs if t.name not in measurements
        ]
        comparable = measurements if horizon_ms is not None else {}
        columns = [
            _Column(
                variant["name"],
                variant["choices"],
                [
                    {"seed": t.seed, "run": runs.get(t.name), "finished": t.name in measurements}
                    for t in row
                ],
                [comparable.get(trial.name) for trial in row],
            )
            for variant, row in zip(variants, grid, strict=True)
        ]
        answer = _comparison(
            columns, self.question["metrics"], horizon_ms, self.question["warnings"]
        )
        to_extend = len(every) if horizon_ms is None else 0
        return Step(
            wanted, answer, len(measurements) / (len(measurements) + len(wanted) + to_extend)
        )


def _trial(variant: Variant, seed: int, until_ms: int | None, suffix: str = "") -> Trial:
    name = f"{variant['name']}, seed {seed}{suffix}"
    return Trial(name, variant["input"], {}, variant["scheduler"], seed, until_ms)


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
    shown = metrics.standard_metrics_and(expected)
    columns = [
        _Column(
            run.name,
            {},
            [{"seed": run.seed, "run": run.id, "finished": run.summary is not None}],
            [metrics.measure(run.summary, shown) if run.summary else None],
        )
        for run in runs
    ]
    ends = {round(summary["simulated_seconds"] * SECOND_MS) for summary in summaries}
    warnings = []
    if len(ends) > 1:
        warnings.append("These runs last for different times, which alone moves cost and averages")
    if len({summary["seed"] for summary in summaries}) > 1:
        warnings.append("These runs have different seeds, so their arrivals differ too")
    return _comparison(columns, expected, ends.pop() if len(ends) == 1 else None, warnings)


def _comparison(
    columns: Sequence[_Column], asked: Sequence[str], horizon_ms: int | None, warnings: list[str]
) -> Comparison:
    finished = [
        measurement for column in columns for measurement in column.measurements if measurement
    ]
    always = [parse_path(path) for path in (*metrics.ALWAYS_SHOWN, *asked)]
    shown = [
        metric
        for metric in metrics.standard_metrics_and(asked)
        if parse_path(metric["path"]) in always
        or any(measurement["figures"].get(metric["path"]) for measurement in finished)
    ]
    by_seed = (
        [*filter(None, each)] for each in zip(*(c.measurements for c in columns), strict=True)
    )
    shown = metrics.distinct([*shown, *metrics.most_differing_availability(filter(None, by_seed))])
    variants: list[ComparedVariant] = []
    for column in columns:
        baseline = columns[0].measurements if variants else None
        failed = [
            f"seed {run['seed']}: {text}"
            for run, measurement in zip(column.runs, column.measurements, strict=True)
            for text in (measurement["failed_expectations"] if measurement else ())
        ]
        variant: ComparedVariant = {
            "name": column.name,
            "choices": column.choices,
            "sentence": "",
            "runs": column.runs,
            "metrics": {
                m["path"]: metrics.estimate_metric(m, column.measurements, baseline) for m in shown
            },
            "failed_expectations": failed,
        }
        variants.append(variant)
        variant["sentence"] = sentences.describe_variant(variant, variants[0], shown)
    seeds = len(columns[0].runs)
    horizon_seconds = None if horizon_ms is None else horizon_ms / SECOND_MS
    complete = len(finished) == seeds * len(columns)
    all_warnings = dict.fromkeys(
        [*warnings, *(text for each in finished for text in each["warnings"])]
    )
    return {
        "sentence": sentences.describe_comparison(variants, shown, seeds, horizon_seconds)
        if complete
        else "",
        "seeds": seeds,
        "horizon_seconds": horizon_seconds,
        "metrics": shown,
        "variants": variants,
        "warnings": list(all_warnings)[:_MOST_WARNINGS],
    }
