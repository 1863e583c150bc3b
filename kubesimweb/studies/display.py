"""A study as the API shows it."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, cast

from typing_extensions import TypedDict

from kubesimweb.common.replies import found
from kubesimweb.common.status import Refusal
from kubesimweb.inputs import reading
from kubesimweb.runs.display import Run as ShownRun
from kubesimweb.runs.display import UserJob, show_job, show_runs
from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.recipes import frozen_bytes
from kubesimweb.studies import models
from kubesimweb.studies.passwords import redacted_differences
from kubesimweb.workers.models import Worker
from simulation.loading import dump, frozen_documents
from simulation.studies import STUDIES, study_named
from simulation.studies.compare.answer import Comparison
from simulation.studies.compare.columns import PastRun, compare_runs
from simulation.studies.differences import (
    MOST_SHOWN,
    InputDifference,
    differences,
    with_run_options,
)
from simulation.studies.plan.answer import Plan
from simulation.studies.plan.cluster import planned_cluster

if TYPE_CHECKING:
    StudyKind = str
else:
    StudyKind = Literal[*STUDIES]


class StudyRow(UserJob):
    """`sentence` is set once it has succeeded, and `message` if it was stopped by something."""

    kind: StudyKind
    sentence: str
    complete: bool | None
    runs_total: int
    runs_finished: int


def answer_field(kind: str) -> str:
    """The API has each study's answer under the name of its type, such as `comparison`."""
    return study_named(kind).answer_type.__name__.lower()


# The row, and a field for each kind's answer. Only its own is set, and it grows as runs finish.
Study = cast(Any, TypedDict)(
    "Study",
    {
        **StudyRow.__annotations__,
        **{answer_field(kind): study_named(kind).answer_type | None for kind in STUDIES},
        "differences": list[InputDifference],
    },
)


class RunComparison(TypedDict):
    """`differences` are the first of `differences_count`."""

    comparison: Comparison
    differences: list[InputDifference]
    differences_count: int


class PlannedCluster(TypedDict):
    name: str
    manifests: str


def show_study(study_id: int, *, whole: bool = False) -> dict[str, Any]:
    """Only with `whole` does it have the passwords that an earlier release stored."""
    study = found(models.Study.objects.for_display(), study_id)
    return {
        **show_rows([study])[0],
        **{answer_field(kind): study.answer if kind == study.kind else None for kind in STUDIES},
        "differences": study.differences if whole else redacted_differences(study),
    }


def show_rows(studies: Sequence[models.Study]) -> list[StudyRow]:
    """Takes studies that were read `for_display`."""
    workers = Worker.objects.live().count()
    return [
        {
            **show_job(study, workers),
            "kind": study.kind,
            "sentence": study.sentence,
            "complete": (study.answer or {}).get("complete"),
            # One that stopped early never starts the rest of the runs that it wanted.
            "runs_total": study.runs_started if study.finished_at else study.runs_total,
            "runs_finished": study.runs_finished,
        }
        for study in studies
    ]


def show_run_comparison(ids: Sequence[int]) -> RunComparison:
    rows = [found(Run.objects.for_display(), run_id) for run_id in ids]
    runs = show_runs(rows)
    comparison = compare_runs([PastRun(r["id"], _label(r), r["seed"], r["summary"]) for r in runs])
    inputs = RunInput.objects.defer("sealed").in_bulk({row.input_id for row in rows})
    if any(row.input_id not in inputs or inputs[row.input_id].frozen is None for row in rows):
        comparison["warnings"].append("The inputs cannot be compared until a worker has read them")
        return {"comparison": comparison, "differences": [], "differences_count": 0}
    # Where all share one input, only their options can differ.
    manifests = {
        pk: list(frozen_documents(frozen_bytes(each))) if len(inputs) > 1 else []
        for pk, each in inputs.items()
    }
    differing = differences(
        [
            with_run_options(manifests[row.input_id], run["scheduler"], run["seed"], run["until"])
            for row, run in zip(rows, runs, strict=True)
        ]
    )
    shown = list(islice(differing, MOST_SHOWN))
    count = len(shown) + sum(1 for _ in differing)
    return {"comparison": comparison, "differences": shown, "differences_count": count}


def _label(run: ShownRun) -> str:
    """Not the run's own name, which is often a question and would not fit into a sentence."""
    return f"run {run['id']}" + (f" ({'; '.join(run['changes'])})" if run["changes"] else "")


def show_planned_cluster(study_id: int) -> PlannedCluster:
    study = found(models.Study.objects.all(), study_id)
    if study.kind != "plan" or not study.answer or study.answer["count"] is None:
        raise Refusal(409, "Only a plan that has found a count has a cluster to show.")
    plan: Plan = study.answer
    run_input = found(RunInput.objects.all(), study.inputs.values_list("input", flat=True)[0])
    manifests = planned_cluster(frozen_documents(frozen_bytes(run_input)), plan, reading.load)
    stem = f"{study.cluster.name[:150]} with " if study.cluster else ""
    return {"name": f"{stem}{plan['count']} of {plan['pool']}"[:200], "manifests": dump(manifests)}
