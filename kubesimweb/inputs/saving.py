"""Saving a cluster or a workload. The API and the admin both come here."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from django.db import IntegrityError, OperationalError, transaction
from django.db.models import QuerySet

from kubesimweb.common.database import DISK_FULL, is_disk_full
from kubesimweb.common.replies import found
from kubesimweb.common.status import Refusal, cause, invalid
from kubesimweb.inputs import reading
from kubesimweb.inputs.models import Content, SavedInput, Upload, UploadData
from kubesimweb.inputs.sealing import fetch, seal, unseal
from kubesimweb.workers.isolation import JobFailed, ProcessKilled, isolated
from kubesimweb.workers.models import JobQuerySet, LeaseLost
from kubesimweb.workers.waking import Queue, wake_worker
from simulation import Source
from simulation.loading import describe

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=SavedInput)


@dataclass(frozen=True)
class CheckedInput:
    content: Content
    description: object


def parse(kind: type[SavedInput], sources: Sequence[Source]) -> CheckedInput:
    description = describe(reading.load(sources, partial=True))
    return CheckedInput(kind.content_of(sources), description)


def create_input(kind: type[S], *, name: str, sources: Sequence[Source]) -> S:
    prepared = _prepare(kind, sources)
    with transaction.atomic():
        saved = kind(name=name)
        _save_name(saved)
        _fill(saved, prepared)
    return saved


def replace_input(
    kind: type[S], pk: int, *, name: str, sources: Sequence[Source], version: str | None
) -> S:
    prepared = _prepare(kind, sources)
    with transaction.atomic():
        saved = lock_version(kind, pk, version)
        saved.name = name
        saved.version += 1
        _save_name(saved)
        _fill(saved, prepared)
    return saved


def lock_version(kind: type[S], pk: int, version: str | None) -> S:
    saved = found(kind._default_manager.select_for_update(), pk)
    if version is not None and version != str(saved.version):
        raise Refusal(
            409,
            f"The {kind._meta.verbose_name} was changed since you read it: its resourceVersion "
            f"is now {saved.version}. Read it again and repeat your change.",
        )
    return saved


def store_parsed(saved: SavedInput, parsed: CheckedInput) -> None:
    saved.uploads.all().delete()
    saved.store(parsed.content.value)
    saved.status, saved.problems = SavedInput.Status.READY, []
    saved.description, saved.size_bytes = parsed.description, parsed.content.size_bytes
    saved.redacted = parsed.content.redacted
    saved.save()


@transaction.atomic
def scrub(kind: type[SavedInput], pk: int) -> bool:
    """Stores the content again as it would be stored today, and says whether that changed it."""
    saved = kind._default_manager.select_for_update().filter(pk=pk).first()
    if saved is None or saved.description is None:
        return False
    before = saved.source()
    content = kind.content_of([before])
    saved.store(content.value)
    saved.size_bytes, saved.redacted = content.size_bytes, content.redacted
    is_changed = saved.source().data != before.data
    if is_changed:
        # So that an editor who still has the former text open cannot save it back unawares.
        saved.version += 1
        saved.save()
    return is_changed


def _prepare(kind: type[SavedInput], sources: Sequence[Source]) -> CheckedInput | Sequence[Source]:
    if not sources:
        raise invalid(cause("manifests", "give manifests, or files", "FieldValueRequired"))
    return parse(kind, sources) if reading.is_small(reading.size_of(sources)) else sources


def _save_name(saved: SavedInput) -> None:
    try:
        saved.save()
    except IntegrityError:
        message = f"There is already a {saved._meta.verbose_name} named {saved.name}."
        causes = [cause("name", message, "FieldValueDuplicate")]
        raise Refusal(409, message, reason="AlreadyExists", causes=causes) from None


def _fill(saved: SavedInput, prepared: CheckedInput | Sequence[Source]) -> None:
    if isinstance(prepared, CheckedInput):
        store_parsed(saved, prepared)
        return
    # The former content stays until the new one proves valid.
    saved.uploads.all().delete()
    UploadData.objects.create(upload=saved.uploads.create(), sealed=seal(prepared))
    saved.status, saved.problems = SavedInput.Status.PARSING, []
    saved.save()
    transaction.on_commit(partial(wake_worker, Queue.RUNS))


def waiting_uploads() -> QuerySet[Upload]:
    return Upload.objects.filter(lease_expires_at=None)


def parse_next_upload(worker: str) -> bool:
    """Parses the oldest upload that waits. False if there is none."""
    upload = Upload.objects.claim_first(worker)
    if upload is None:
        return False
    try:
        _parse_upload(upload)
    except JobFailed as failure:
        _reject(upload, failure)
    except ProcessKilled:
        recover_uploads(upload.held())
    except LeaseLost:
        logger.info("%s was replaced or deleted", upload)
    except OperationalError as error:
        if not is_disk_full(error):
            raise
        _reject(upload, JobFailed(DISK_FULL))
    return True


def recover_uploads(abandoned: JobQuerySet[Upload]) -> None:
    for upload in abandoned.on_last_attempt():
        _reject(upload, JobFailed("Each worker that tried to parse it was killed."))
    if abandoned.exists():
        abandoned.release(lost=True)


def _parse_upload(upload: Upload) -> None:
    kind = _kind_of(upload)
    data = UploadData.objects.filter(pk=upload.pk).first()
    if data is None:
        raise LeaseLost
    sealed = fetch(data.sealed)

    def compute() -> Iterator[CheckedInput]:
        yield parse(kind, unseal(sealed)[0])

    (parsed,) = isolated(upload, compute)
    with transaction.atomic():
        store_parsed(_locked_target(upload), parsed)


@transaction.atomic
def _reject(upload: Upload, failure: JobFailed) -> None:
    try:
        saved = _locked_target(upload)
    except LeaseLost:
        return
    causes = failure.causes or [cause("", str(failure))]
    saved.status, saved.problems = SavedInput.Status.INVALID, [c.model_dump() for c in causes]
    saved.save()
    saved.uploads.all().delete()


def _locked_target(upload: Upload) -> SavedInput:
    # Target first, then upload: the order in which `replace_input` takes its locks.
    rows = _kind_of(upload)._default_manager.select_for_update()
    saved = rows.filter(pk=upload.target_id).first()
    if saved is None:
        raise LeaseLost
    upload.renew()
    return saved


def _kind_of(upload: Upload) -> type[SavedInput]:
    kind = upload.target_type.model_class()
    assert kind is not None
    assert issubclass(kind, SavedInput)
    return kind
