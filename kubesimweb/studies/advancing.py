"""A worker's step of a study: it reads the runs that have ended, and launches those wanted next.

A step is stored whole or not at all, and waits for nothing. Any worker can take the next.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Sum

from kubesimweb.common.database import DISK_FULL, is_disk_full
from kubesimweb.runs.launching import Options, launch_run
from kubesimweb.runs.models import JournalChunk, Run, RunInput
from kubesimweb.runs.recipes import frozen_fields
from kubesimweb.studies.lifecycle import end_study, recover_studies, store_preparation, unsealed
from kubesimweb.studies.models import Study, StudyTrial
from kubesimweb.studies.preparing import Json, prepare
from kubesimweb.workers.isolation import JobFailed, ProcessKilled, isolated
from kubesimweb.workers.models import LeaseLost, Worker
from kubesimweb.workers.waking import Queue
from simulation import Chunk, Result
from simulation.studies.catalogue import STUDIES, AnyStudy
from simulation.studies.study import Step, Trial

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Each one's journal is held in memory meanwhile.
_MOST_READ_AT_ONCE = 16
# A study keeps only this many runs queued, so that a later one is not stuck behind it.
_QUEUED_PER_SLOT = 4


class _RunWithdrawn(Exception):
    """Somebody cancelled or deleted a run that the study needs."""


@dataclass(frozen=True)
class _Ended:
    trial: Trial
    summary: Any
    chunks: list[bytes]


@dataclass(frozen=True)
class _Outcome:
    """A new trial comes with an input of its own if it changes the study's."""

    readings: dict[str, Any]
    step: Step[Any]
    new: list[tuple[Trial, Json | None]]


def advance_next_study(worker: str) -> bool:
    """False if none is due."""
    study = Study.objects.due().order_by("id").claim_first(worker, status=Run.Status.RUNNING)
    if study is None:
        return False
    try:
        if study.question is None:
            _prepare(study)
        _advance(study)
    except LeaseLost:
        logger.info("study %s was cancelled, deleted or given to another worker", study.pk)
    except ProcessKilled:
        recover_studies(study.held())
    except _RunWithdrawn as withdrawn:
        end_study(study, Run.Status.CANCELLED, among=study.held(), message=str(withdrawn))
    except JobFailed as failure:
        _fail(study, failure)
    except DatabaseError as error:
        logger.warning("study %s could not be stored: %s", study.pk, error)
        connection.close()
        # After any other error the lease runs out, and the step is taken again.
        if is_disk_full(error):
            _fail(study, JobFailed(DISK_FULL))
    except Exception:
        logger.exception("study %s met an internal error", study.pk)
        _fail(study, JobFailed("An internal error stopped it. The server's log has the details."))
    return True


def _apart(study: Study, compute: Callable[[], T]) -> T:
    def once() -> Iterator[T]:
        yield compute()

    with closing(isolated(study, once)) as results:
        return next(results)


def _prepare(study: Study) -> None:
    sealed = bytes(study.sealed or b"")
    preparation = _apart(study, lambda: prepare(study.kind, study.request, unsealed(sealed)))
    with transaction.atomic():
        study.renew()
        store_preparation(study, preparation)


def _advance(study: Study) -> None:
    inputs = [each.input for each in study.inputs.select_related("input")]
    if not inputs:
        raise LeaseLost
    logic = STUDIES[study.kind](study.question, [bytes(each.frozen or b"") for each in inputs])
    rows = {row.trial["name"]: row for row in study.trials.all()}
    known = {name: row.reading for name, row in rows.items() if row.reading is not None}
    ended = _ended(logic, [row for name, row in rows.items() if name not in known])
    slots = Worker.objects.live().aggregate(total=Sum("slots"))["total"] or 1
    room = _QUEUED_PER_SLOT * slots - (len(rows) - len(known) - len(ended))
    runs = {name: row.run_id for name, row in rows.items() if row.run_id}

    def think() -> _Outcome:
        readings = {
            each.trial.name: logic.read(
                each.trial, each.summary, Result(map(Chunk.from_bytes, each.chunks))
            )
            for each in ended
        }
        step = logic.step(known | readings, runs)
        new = [trial for trial in step.wanted if trial.name not in rows][: max(room, 0)]
        own = [frozen_fields(logic.scenario(each)) if each.changes else None for each in new]
        return _Outcome(readings, step, list(zip(new, own, strict=True)))

    outcome = _apart(study, think)
    step = outcome.step
    with transaction.atomic():
        study.renew()
        for name, reading in outcome.readings.items():
            StudyTrial.objects.filter(pk=rows[name].pk).update(reading=reading)
        for trial, fields in outcome.new:
            shared = inputs[trial.input]
            _launch(
                study, trial, RunInput(size_bytes=shared.size_bytes, **fields) if fields else shared
            )
        figures = {
            "answer": step.answer,
            "progress": max(study.progress, step.progress),
            "runs_total": len({*rows, *(trial.name for trial in step.wanted)}),
        }
        if step.wanted:
            study.held().update(lease_expires_at=None, losses=0, **figures)
        else:
            sentence = step.answer["sentence"].replace("\0", "")
            end_study(study, Run.Status.SUCCEEDED, among=study.held(), sentence=sentence, **figures)


def _ended(logic: AnyStudy, unread: list[StudyTrial]) -> list[_Ended]:
    runs = Run.objects.in_bulk([row.run_id for row in unread])
    ended: list[_Ended] = []
    for row in unread:
        run = runs.get(row.run_id)
        if run is None:
            raise _RunWithdrawn(f"Its run for {row} was deleted.")
        if run.status == Run.Status.CANCELLED:
            raise _RunWithdrawn(f"Its run {run.pk}, for {row}, was cancelled.")
        if run.status == Run.Status.FAILED:
            raise JobFailed(f"Its run {run.pk}, for {row}, failed. {run.message}")
        if run.finished and len(ended) < _MOST_READ_AT_ONCE:
            chunks = []
            if logic.reads_journals:
                stored = JournalChunk.objects.filter(run=run).values_list("data", flat=True)
                if len(chunks := list(map(bytes, stored))) != run.chunk_count:
                    raise _RunWithdrawn(f"Its run for {row} was deleted.")
            ended.append(_Ended(Trial(**row.trial), run.summary, chunks))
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


def _fail(study: Study, failure: JobFailed) -> None:
    problems = [cause.model_dump() for cause in failure.causes]
    message = str(failure).replace("\0", "")
    end_study(study, Run.Status.FAILED, among=study.held(), message=message, problems=problems)
