"""How a run ends, goes back to the queue or is deleted."""

import logging
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.streaming.notices import notify_viewers
from kubesimweb.workers.models import JobQuerySet, lost_too_often_message
from kubesimweb.workers.parcels import erase_unwanted

logger = logging.getLogger(__name__)


@transaction.atomic
def end_run(run: Run, status: Run.Status, *, among: QuerySet[Run], **changes: object) -> bool:
    """Ends the run, but only if it is still `among` those rows. Its worker loses the lease."""
    ended = among.filter(pk=run.pk).update(
        status=status, finished_at=Now(), lease_expires_at=None, **changes
    )
    if not ended:
        return False
    if not Run.objects.unfinished().filter(input=run.input_id).exists():
        unread = RunInput.objects.filter(pk=run.input_id, sealed__isnull=False)
        if unread.update(sealed=None):
            erase_unwanted()
    transaction.on_commit(partial(logger.info, status.value, extra={"run_id": run.pk}))
    transaction.on_commit(partial(notify_viewers, run.pk))
    return True


def cancel_run(run: Run) -> bool:
    """False if it had ended already. The results so far are kept."""
    return end_run(run, Run.Status.CANCELLED, among=Run.objects.unfinished())


@transaction.atomic
def delete_run(run: Run) -> None:
    cancel_run(run)
    run_id = run.pk
    Run.objects.filter(pk=run_id).delete()
    RunInput.objects.filter(pk=run.input_id, runs=None, studies=None).only("pk").delete()
    transaction.on_commit(partial(notify_viewers, run_id))


def recover_runs(abandoned: JobQuerySet[Run]) -> None:
    """Queues again the runs whose worker died. Those that keep losing their worker fail."""
    for run in abandoned.on_last_attempt():
        end_run(run, Run.Status.FAILED, among=abandoned, message=lost_too_often_message())
    for run_id in abandoned.values_list("pk", flat=True):
        if abandoned.filter(pk=run_id).release(lost=True, status=Run.Status.QUEUED):
            logger.warning("lost its worker and is queued again", extra={"run_id": run_id})
