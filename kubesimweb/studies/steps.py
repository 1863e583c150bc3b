"""A worker's step of a study: it measures the runs that have ended, and starts those wanted next.

A step is one transaction, and waits for nothing. Any worker can take the next one.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any, NamedTuple, TypeVar

from django.db import transaction
from django.db.models import Sum

from kubesimweb.runs.failures import handling_failures
from kubesimweb.runs.launching import Options, launch_run
from kubesimweb.runs.models import JournalChunk, Run, RunInput
from kubesimweb.runs.recipes import frozen_fields
from kubesimweb.runs.results import result_of
from kubesimweb.studies.lifecycle import (
    end_study,
    fetch_sealed,
    prepare_sealed,
    recover_studies,
    store_preparation,
)
from kubesimweb.studies.models import Study, StudyTrial
from kubesimweb.studies.preparing import Json
from kubesimweb.workers.isolation import JobFailed, isolated
from kubesimweb.workers.models import LeaseLost, Worker
from kubesimweb.workers.waking import Queue
from simulation import Chunk, Result
from simulation.studies import study_named
from simulation.studies.study import AnyStudy, Runs, Step, Trial

T = TypeVar("T")

# The journals of all the runs that a step measures are in memory together.
_MOST_MEASURED_AT_ONCE = 16
# A study keeps only this many runs queued, so that a later one is not stuck behind it.
_QUEUED_PER_SLOT = 4


class _RunGone(Exception):
    """Somebody cancelled or deleted a run that the study needs."""


class _EndedRun(NamedTuple):
    trial: Trial
    summary: Any
    chunks: list[bytes]


def step_next_study(worker: str) -> bool:
    """Takes one step of the oldest study that needs one. False if there is none."""
    study = Study.objects.due().order_by("id").claim_first(worker, status=Run.Status.RUNNING)
    if study is None:
        return False
    with handling_failures(study, end_study, recover_studies, f"study {study.pk} "):
        try:
            if study.question is None:
                _prepare(study)
            _step(study)
        except _RunGone as gone:
            end_study(study, Run.Status.CANCELLED, among=study.held(), message=str(gone))
    return True


def _in_child_process(study: Study, compute: Callable[[], T]) -> T:
    def once() -> Iterator[T]:
        yield compute()

    with closing(isolated(study, once)) as results:
        return next(results)


def _prepare(study: Study) -> None:
    sealed = fetch_sealed(study)
    preparation = _in_child_process(study, lambda: prepare_sealed(study, sealed))
    with transaction.atomic():
        study.renew()
        store_preparation(study, preparation)


def algorithm_of(study: Study) -> tuple[AnyStudy, list[RunInput]]:
    """With the inputs that it was given."""
    inputs = [each.input for each in study.inputs.select_related("input")]
    if not inputs:
        raise LeaseLost
    frozen = [bytes(each.frozen or b"") for each in inputs]
    return study_named(study.kind)(study.question, frozen), inputs


def _step(study: Study) -> None:
    algorithm, inputs = algorithm_of(study)
    rows = {row.trial["name"]: row for row in study.trials.all()}
    known = {name: row.measurement for name, row in rows.items() if row.measurement is not None}
    rehearsed = {name: row.rehearsed for name, row in rows.items() if row.rehearsed is not None}
    unmeasured = [row for name, row in rows.items() if name not in known and not row.rehearses]
    ended = _ended_runs(algorithm, unmeasured)
    slots = Worker.objects.live().aggregate(total=Sum("slots"))["total"] or 1
    free_slots = _QUEUED_PER_SLOT * slots - (len(rows) - len(known) - len(ended) - len(rehearsed))
    run_ids = {name: row.run_id for name, row in rows.items() if row.run_id}

    def compute() -> tuple[Json, Step[Any], list[tuple[Trial, Json | None]]]:
        measurements = rehearsed | {
            trial.name: algorithm.keep(trial, summary, Result(map(Chunk.from_bytes, chunks)))
            for trial, summary, chunks in ended
        }
        step = algorithm.advance(Runs(known | measurements, run_ids))
        new = [trial for trial in step.wanted if trial.name not in rows][: max(free_slots, 0)]
        # A trial that changes the study's input needs a RunInput of its own.
        own = [
            frozen_fields(algorithm.scenario(each))
            if each.changes and not algorithm.is_rehearsal(each)
            else None
            for each in new
        ]
        return measurements, step, list(zip(new, own, strict=True))

    measurements, step, new_trials = _in_child_process(study, compute)
    with transaction.atomic():
        study.renew()
        for name, measurement in measurements.items():
            row = StudyTrial.objects.filter(pk=rows[name].pk)
            row.update(measurement=measurement, rehearsed=None)
        for trial, fields in new_trials:
            if algorithm.is_rehearsal(trial):
                StudyTrial.objects.create(study=study, trial=asdict(trial), rehearses=True)
                continue
            shared = inputs[trial.input]
            own = RunInput(size_bytes=shared.size_bytes, **fields) if fields else None
            _launch(study, trial, own or shared)
        updates = {
            "answer": step.answer,
            "progress": max(study.progress, step.progress),
            "runs_total": len({*rows, *(trial.name for trial in step.wanted)}),
        }
        if step.wanted:
            study.held().update(lease_expires_at=None, losses=0, **updates)
        else:
            sentence = step.answer["sentence"].replace("\0", "")
            end_study(study, Run.Status.SUCCEEDED, among=study.held(), sentence=sentence, **updates)


def _ended_runs(algorithm: AnyStudy, unmeasured: list[StudyTrial]) -> list[_EndedRun]:
    runs = Run.objects.in_bulk([row.run_id for row in unmeasured])
    ended: list[_EndedRun] = []
    for row in unmeasured:
        run = runs.get(row.run_id)
        if run is None:
            raise _RunGone(f"Its run for {row} was deleted.")
        if run.status == Run.Status.CANCELLED:
            raise _RunGone(f"Its run {run.pk}, for {row}, was cancelled.")
        if run.status == Run.Status.FAILED:
            raise JobFailed(f"Its run {run.pk}, for {row}, failed. {run.message}")
        if run.finished and len(ended) < _MOST_MEASURED_AT_ONCE:
            chunks = []
            if algorithm.reads_journals:
                stored = JournalChunk.objects.filter(run=run).values_list("data", flat=True)
                if len(chunks := list(map(bytes, stored))) != run.chunk_count:
                    raise _RunGone(f"Its run for {row} was deleted.")
            # A stored summary leaves out very many jobs.
            summary = (
                run.summary if "jobs" in run.summary else result_of(run.pk).summary().to_dict()
            )
            ended.append(_EndedRun(Trial(**row.trial), summary, chunks))
    return ended


def _launch(study: Study, trial: Trial, run_input: RunInput) -> None:
    run = launch_run(
        run_input,
        actor=study.launched_by,
        name=f"{trial.name} ({study.name})",
        options=Options(trial.scheduler, trial.seed, trial.until_ms),
        queue=Queue.STUDIES,
    )
    StudyTrial.objects.create(study=study, trial=asdict(trial), run=run)
