"""Compares runs that exist already, such as a run and its what-if."""

from collections.abc import Sequence
from itertools import islice

from typing_extensions import TypedDict

from kubesimweb.common.replies import found
from kubesimweb.runs.baselines import end_ms_of
from kubesimweb.runs.display import Run as ShownRun
from kubesimweb.runs.display import show_runs
from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.recipes import frozen_bytes
from kubesimweb.runs.results import result_of
from simulation.loading import frozen_documents, thaw
from simulation.model.summary import SummaryView
from simulation.model.times import format_duration
from simulation.studies.compare.answer import Comparison
from simulation.studies.compare.columns import PastRun, compare_runs
from simulation.studies.compare.overrides import overrides
from simulation.studies.differences import (
    MOST_SHOWN,
    InputDifference,
    differences,
    with_run_options,
)


class RunComparison(TypedDict):
    """`differences` are the first of `differences_count`."""

    comparison: Comparison
    differences: list[InputDifference]
    differences_count: int


def show_run_comparison(ids: Sequence[int]) -> RunComparison:
    rows = [found(Run.objects.for_display(), run_id) for run_id in ids]
    runs = show_runs(rows)
    summaries, warnings = _over_the_same_time(rows)
    inputs = RunInput.objects.defer("sealed").in_bulk({row.input_id for row in rows})
    is_read = all(
        row.input_id in inputs and inputs[row.input_id].frozen is not None for row in rows
    )
    # Where all share one input, only their options can differ.
    differ = is_read and len(inputs) > 1
    frozen = {pk: frozen_bytes(each) for pk, each in inputs.items()} if differ else {}
    baseline = thaw(frozen[rows[0].input_id]) if differ else None
    past = []
    for row, run, summary in zip(rows, runs, summaries, strict=True):
        overridden = []
        if baseline and summary and row.input_id != rows[0].input_id:
            overridden = overrides(baseline, thaw(frozen[row.input_id]), end_ms_of(summary))
        past.append(PastRun(run["id"], _label(run), run["seed"], summary, overridden))
    comparison = compare_runs(past)
    comparison["warnings"][:0] = warnings
    if not is_read:
        comparison["warnings"].append("The inputs cannot be compared until a worker has read them")
        return {"comparison": comparison, "differences": [], "differences_count": 0}

    manifests = {pk: list(frozen_documents(each)) for pk, each in frozen.items()}
    is_same_time = comparison["horizon_seconds"] is not None
    differing = differences(
        [
            with_run_options(
                manifests.get(row.input_id, []),
                run["scheduler"],
                run["seed"],
                None if is_same_time else run["until"],
            )
            for row, run in zip(rows, runs, strict=True)
        ]
    )
    shown = list(islice(differing, MOST_SHOWN))
    count = len(shown) + sum(1 for _ in differing)
    return {"comparison": comparison, "differences": shown, "differences_count": count}


def _over_the_same_time(runs: Sequence[Run]) -> tuple[list[SummaryView | None], list[str]]:
    """The summaries, where a what-if's baseline stands for its parent if all then last as long."""
    summaries = {run.pk: _summary(run) for run in runs}
    finished = [pk for pk, summary in summaries.items() if summary]
    what_ifs = Run.objects.filter(pk__in=finished, parent__in=finished, baseline__isnull=False)
    for parent, baseline in what_ifs.values_list("parent", "baseline"):
        replaced = summaries | {parent: baseline}
        if len({end_ms_of(each) for each in replaced.values() if each}) == 1:
            until = format_duration(end_ms_of(baseline))
            warning = (
                f"The figures of run {parent} are from its input run again for {until}, as long "
                "as its what-if. Its own page and its charts keep its own length"
            )
            return list(replaced.values()), [warning]
    return list(summaries.values()), []


def _summary(run: Run) -> SummaryView | None:
    """Release 0.1.0 stored no shortfall, but its journals show it."""
    summary: SummaryView | None = run.summary
    if summary and any("shortfall_max" not in each for each in summary["workloads"].values()):
        return summary | {"workloads": result_of(run.pk).summary().to_dict()["workloads"]}
    return summary


def _label(run: ShownRun) -> str:
    """Not the run's own name, which is often a question and would not fit into a sentence."""
    return f"run {run['id']}" + (f" ({'; '.join(run['changes'])})" if run["changes"] else "")
