"""A run as the API and the websocket show it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, cast

from typing_extensions import TypedDict

from kubesimweb.common.replies import found
from kubesimweb.common.status import Cause
from kubesimweb.runs import models
from kubesimweb.workers.models import Worker
from simulation.model.times import format_duration
from simulation.results.views import SummaryView

RunStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Run(TypedDict):
    """`summary` is set once the run has succeeded, and `message` if it has failed."""

    id: int
    name: str
    status: RunStatus
    progress: float
    now_ms: int
    scheduler: str | None
    seed: int | None
    until: str | None
    summary: SummaryView | None
    message: str
    problems: list[Cause]
    queue_position: int | None
    workers: int
    cluster: int | None
    workload: int | None
    example: str | None
    parent: int | None
    study: int | None
    changes: list[str]
    launched_by: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    engine_version: str | None
    attempt: int
    epoch: int
    chunks: int


def show_run(run_id: int) -> Run:
    return show_runs([found(models.Run.objects.for_display(), run_id)])[0]


def show_runs(runs: Sequence[models.Run]) -> list[Run]:
    """Takes runs that were read `for_display`, and at most two queries however many they are."""
    positions = {}
    if any(run.status == run.Status.QUEUED for run in runs):
        queue = models.Run.objects.queued().values_list("pk", flat=True)
        positions = {run_id: position for position, run_id in enumerate(queue, start=1)}
    workers = Worker.objects.live().count()
    return [_show(run, positions.get(run.pk, 1), workers) for run in runs]


def _show(run: models.Run, queue_position: int, workers: int) -> Run:
    until_ms = run.input.until_ms if run.until_ms is None else run.until_ms
    return {
        "id": run.pk,
        "name": run.name,
        "status": cast(RunStatus, run.status),
        "progress": run.progress,
        "now_ms": run.now_ms,
        "scheduler": run.scheduler or run.input.scheduler or None,
        "seed": run.input.seed if run.seed is None else run.seed,
        "until": None if until_ms is None else format_duration(until_ms),
        "summary": run.summary,
        "message": run.message,
        "problems": run.problems,
        "queue_position": queue_position if run.status == run.Status.QUEUED else None,
        "workers": workers,
        "cluster": run.cluster_id,
        "workload": run.workload_id,
        "example": run.example or None,
        "parent": run.parent_id,
        "study": run.study_id,
        "changes": run.changes,
        "launched_by": run.launched_by.username if run.launched_by else None,
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "engine_version": run.engine_version or None,
        "attempt": run.attempt,
        "epoch": run.epoch,
        "chunks": run.chunk_count,
    }
