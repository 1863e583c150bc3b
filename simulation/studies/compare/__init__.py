"""Variants side by side, over the same seeds and for the same time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from simulation.model.expectations import parse_path
from simulation.model.summary import SummaryView
from simulation.model.times import SECOND_MS
from simulation.results import RunView
from simulation.studies.compare import metrics, sentences
from simulation.studies.compare.matrix import Base, CompareQuestion, Variant, prepare_comparison
from simulation.studies.compare.metrics import CompareReading
from simulation.studies.study import Step, Study, Trial
from simulation.studies.views import ComparedMetric, ComparedVariant, Comparison, VariantRun

__all__ = ["Base", "CompareStudy", "PastRun", "compare_runs", "prepare_comparison"]

_MOST_WARNINGS = 50


class _Column(NamedTuple):
    """A variant's runs and their readings, seed by seed."""

    name: str
    choices: dict[str, str]
    runs: list[VariantRun]
    readings: list[CompareReading | None]


class CompareStudy(Study[CompareQuestion, CompareReading, Comparison]):
    kind = "compare"
    reads_journals = False

    @cached_property
    def _metrics(self) -> list[ComparedMetric]:
        return metrics.metrics_with(self.question["metrics"])

    def read(self, trial: Trial, summary: SummaryView, result: RunView) -> CompareReading:
        return metrics.read(summary, self._metrics)

    def step(
        self, readings: Mapping[str, CompareReading], runs: Mapping[str, int]
    ) -> Step[Comparison]:
        variants, seeds = self.question["variants"], self.question["seeds"]
        horizon_ms = self.question["until_ms"]
        grid = [[_trial(variant, seed, horizon_ms) for seed in seeds] for variant in variants]
        every = [trial for row in grid for trial in row]
        if horizon_ms is None and all(trial.name in readings for trial in every):
            # Each run went on to its own end. Those that ended early now go on to the latest.
            horizon_ms = max(readings[trial.name]["end_ms"] for trial in every)
            grid = [
                [
                    first
                    if readings[first.name]["end_ms"] == horizon_ms
                    else _trial(variant, seed, horizon_ms, ", extended")
                    for seed, first in zip(seeds, row, strict=True)
                ]
                for variant, row in zip(variants, grid, strict=True)
            ]
        # Seed by seed, so that a comparison that is cut short has pairs.
        wanted = [t for pairs in zip(*grid, strict=True) for t in pairs if t.name not in readings]
        comparable = readings if horizon_ms is not None else {}
        columns = [
            _Column(
                variant["name"],
                variant["choices"],
                [
                    {"seed": t.seed, "run": runs.get(t.name), "finished": t.name in readings}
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
        return Step(wanted, answer, len(readings) / (len(readings) + len(wanted) + to_extend))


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
    """Runs that exist already. Nothing made them alike, so it says where they are not."""
    summaries = [run.summary for run in runs if run.summary]
    expected = [each["metric"] for summary in summaries for each in summary["expectations"]]
    shown = metrics.metrics_with(expected)
    columns = [
        _Column(
            run.name,
            {},
            [{"seed": run.seed, "run": run.id, "finished": run.summary is not None}],
            [metrics.read(run.summary, shown) if run.summary else None],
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
    finished = [reading for column in columns for reading in column.readings if reading]
    always = [parse_path(path) for path in (*metrics.ALWAYS_SHOWN, *asked)]
    shown = [
        metric
        for metric in metrics.metrics_with(asked)
        if parse_path(metric["path"]) in always
        or any(reading["figures"].get(metric["path"]) for reading in finished)
    ]
    by_seed = ([*filter(None, each)] for each in zip(*(c.readings for c in columns), strict=True))
    shown = metrics.distinct([*shown, *metrics.availability_that_differs(filter(None, by_seed))])
    variants: list[ComparedVariant] = []
    for column in columns:
        baseline = columns[0].readings if variants else None
        failed = [
            f"seed {run['seed']}: {text}"
            for run, reading in zip(column.runs, column.readings, strict=True)
            for text in (reading["failed_expectations"] if reading else ())
        ]
        variant: ComparedVariant = {
            "name": column.name,
            "choices": column.choices,
            "sentence": "",
            "runs": column.runs,
            "metrics": {m["path"]: metrics.estimated(m, column.readings, baseline) for m in shown},
            "failed_expectations": failed,
        }
        variants.append(variant)
        variant["sentence"] = sentences.of_variant(variant, variants[0], shown)
    seeds = len(columns[0].runs)
    horizon_seconds = None if horizon_ms is None else horizon_ms / SECOND_MS
    complete = len(finished) == seeds * len(columns)
    told = dict.fromkeys([*warnings, *(text for each in finished for text in each["warnings"])])
    return {
        "sentence": sentences.of_all(variants, shown, seeds, horizon_seconds) if complete else "",
        "seeds": seeds,
        "horizon_seconds": horizon_seconds,
        "metrics": shown,
        "variants": variants,
        "warnings": list(told)[:_MOST_WARNINGS],
    }
