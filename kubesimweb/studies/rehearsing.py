"""A worker's turn at the trials of a study that rehearses.

Settling a large cluster takes longer than many rehearsals on it. So one child process takes trial
after trial of the same study, for as long as no other work waits.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from multiprocessing import Pipe
from typing import Any

from django.conf import settings
from django.db import transaction

from kubesimweb.runs.failures import handling_failures
from kubesimweb.runs.models import Run
from kubesimweb.studies.lifecycle import end_study, recover_trials
from kubesimweb.studies.models import Study, StudyTrial
from kubesimweb.studies.steps import algorithm_of, step_next_study
from kubesimweb.workers.isolation import isolated
from kubesimweb.workers.models import JobQuerySet
from kubesimweb.workers.waking import Queue, wake_worker
from simulation.studies.study import Trial

# Then the oldest trial is next again if another study waits, so that the two take turns.
_TURN_SECONDS = 60


class _Turn:
    """Stands for whichever trial the worker holds."""

    def __init__(self, trial: StudyTrial) -> None:
        self.trial = trial

    def held(self) -> JobQuerySet[StudyTrial]:
        return self.trial.held()

    def renew(self) -> None:
        self.trial.renew()


def rehearse_next_trials(worker: str, other_work_waits: Callable[[], bool]) -> bool:
    """False if no trial is waiting."""
    first = StudyTrial.objects.waiting().claim_first(worker)
    if first is None:
        return False
    turn, study = _Turn(first), Study.objects.defer("answer").filter(pk=first.study_id).first()
    if study is None:
        return True

    def end(_: object, status: Run.Status, among: Any, **changes: object) -> bool:
        holder = Study.objects.unfinished().filter(trials__in=among)
        return end_study(study, status, among=holder, **changes)

    with handling_failures(turn, end, recover_trials, f"study {study.pk} "):
        _take_turn(worker, study, turn, other_work_waits)
    return True


def _take_turn(
    worker: str, study: Study, turn: _Turn, other_work_waits: Callable[[], bool]
) -> None:
    algorithm, _ = algorithm_of(study)
    trials, to_child = Pipe(duplex=False)
    began = time.monotonic()
    first = Trial(**turn.trial.trial)

    def rehearse() -> Iterator[Any]:
        yield algorithm.run_trial(first)
        while True:
            yield algorithm.run_trial(trials.recv())

    if StudyTrial.objects.waiting().exists():
        wake_worker(Queue.STUDIES)
    with trials, to_child, closing(isolated(turn, rehearse)) as results:
        for result in results:
            with transaction.atomic():
                turn.trial.renew(rehearsed=result)
                turn.held().release(lost=False)
            step_next_study(worker)
            if _is_turn_over(study, time.monotonic() - began) or other_work_waits():
                return
            trial = StudyTrial.objects.waiting().filter(study=study).claim_first(worker)
            if trial is None:
                return
            turn.trial = trial
            to_child.send(Trial(**trial.trial))


def _is_turn_over(study: Study, seconds: float) -> bool:
    # The child's time limit is for the whole turn, so a trial begins only early in it.
    if seconds > settings.KUBESIM_RUN_SECONDS / 10:
        return True
    return seconds > _TURN_SECONDS and StudyTrial.objects.waiting().exclude(study=study).exists()
