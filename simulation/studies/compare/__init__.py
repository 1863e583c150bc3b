"""Variants side by side, over the same seeds and for the same time."""

from dataclasses import replace

from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.compare import metrics
from simulation.studies.compare.answer import Comparison, VariantRun
from simulation.studies.compare.columns import Column, compare_columns
from simulation.studies.compare.metrics import CompareMeasurement
from simulation.studies.compare.question import CompareArguments, CompareQuestion, Variant
from simulation.studies.compare.report import as_csv, comparison_report
from simulation.studies.study import Runs, Step, Study, Trial


class CompareStudy(Study[CompareArguments, CompareQuestion, CompareMeasurement, Comparison]):
    """Run variants side by side, with the same arrivals.

    Every combination of the choices is a variant, and that of the first ones is the baseline.
    The command exits with 1 if one of the Scenario's expectations fails in any run.
    """

    reads_journals = False
    takes_alternatives = True
    extra_formats = {"csv": as_csv}
    report = staticmethod(comparison_report)

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> CompareMeasurement:
        return metrics.measure(summary, self.question["metrics"])

    def step(self, runs: Runs[CompareMeasurement]) -> Step[Comparison]:
        question, until_ms = self.question, self.question["until_ms"]
        grid = list(map(self._trials, question["variants"]))
        first = [trial for row in grid for trial in row]
        if until_ms is None and all(map(runs.get, first)):
            # Each run went on to its own end. Those that ended early now go on to the latest.
            until_ms = max(runs.require(trial)["end_ms"] for trial in first)
            grid = [[_extended(trial, runs, until_ms) for trial in row] for row in grid]
        # Seed by seed, so that a comparison that is cancelled has runs to pair up.
        wanted = [each for seed in zip(*grid, strict=True) for each in seed if not runs.get(each)]
        columns = []
        for variant, row in zip(question["variants"], grid, strict=True):
            links = [
                VariantRun(seed=t.seed, run=runs.ids.get(t.name), finished=bool(runs.get(t)))
                for t in row
            ]
            # Runs of different lengths cannot be compared.
            measured = [None if until_ms is None else runs.get(trial) for trial in row]
            overridden = variant.get("overridden", ())
            columns.append(Column(variant["name"], variant["choices"], links, measured, overridden))
        answer = compare_columns(columns, question["metrics"], until_ms, question["warnings"])
        to_extend = len(first) if until_ms is None else 0
        return Step(wanted, answer, runs.progress(len(wanted) + to_extend))

    def _trials(self, variant: Variant) -> list[Trial]:
        name, number, scheduler = variant["name"], variant["input"], variant["scheduler"]
        return [
            Trial(f"{name}, seed {seed}", number, {}, scheduler, seed, self.question["until_ms"])
            for seed in self.question["seeds"]
        ]


def _extended(trial: Trial, runs: Runs[CompareMeasurement], until_ms: int) -> Trial:
    if runs.require(trial)["end_ms"] == until_ms:
        return trial
    return replace(trial, name=f"{trial.name}, extended", until_ms=until_ms)
