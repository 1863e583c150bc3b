"""Where a large upload waits for a worker, and how it is made to leave no trace.

A parcel is kept for as long as its ticket is in the `sealed` field of some row. Its pieces have a
table to themselves, so that none is copied whole, and so that PostgreSQL can keep them out of its
log and drop their dead rows at once.
"""

import logging
from collections.abc import Iterable

from django.apps import apps
from django.db import OperationalError, connection, transaction

from kubesimweb.workers.models import ParcelPiece

logger = logging.getLogger(__name__)

# A row with this for its parcel says that SQLite's log may still hold erased pieces.
_ERASED = "erased"
_LOCK_WAIT_MS = 500


def store(parcel: str, pieces: Iterable[bytes]) -> int:
    """In the transaction that saves a ticket which contains `parcel`. Gives the pieces' count."""
    assert connection.in_atomic_block, "with no ticket, the pieces would be erased"
    return len([ParcelPiece.objects.create(parcel=parcel, data=data).pk for data in pieces])


def pieces_of(parcel: str) -> list[bytes]:
    ids = list(
        ParcelPiece.objects.filter(parcel=parcel).order_by("id").values_list("id", flat=True)
    )
    return [bytes(piece.data) for pk in ids for piece in ParcelPiece.objects.filter(pk=pk)]


def erase_unwanted() -> None:
    """Call it where a ticket is dropped. Workers also do, for what could not be done at once."""
    # Parcels first: one that is stored meanwhile must not be seen without its ticket.
    parcels = set(ParcelPiece.objects.values_list("parcel", flat=True).distinct()) - {_ERASED}
    tickets = _tickets() if parcels else b""
    if unwanted := [parcel for parcel in parcels if parcel.encode() not in tickets]:
        with transaction.atomic():
            ParcelPiece.objects.filter(parcel__in=unwanted).delete()
            if connection.vendor == "sqlite":
                ParcelPiece.objects.create(parcel=_ERASED, data=b"")
    transaction.on_commit(_wipe)


def _tickets() -> bytes:
    holders = [model._default_manager for model in apps.get_models() if hasattr(model, "sealed")]
    return b"".join(
        ticket
        for rows in holders
        for ticket in rows.filter(sealed__isnull=False).values_list("sealed", flat=True)
    )


def _wipe() -> None:
    """A backup that is being made holds this up, and then a later call does it."""
    try:
        _empty_the_log() if connection.vendor == "sqlite" else _drop_dead_rows()
    except OperationalError as error:
        logger.debug("erased uploads cannot be wiped just now: %s", error)


def _empty_the_log() -> None:
    """`secure_delete` has zeroed the pages, but the log has them as they were."""
    marks = list(ParcelPiece.objects.filter(parcel=_ERASED).values_list("id", flat=True))
    if not marks:
        return
    with connection.cursor() as cursor:
        (usual_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
        try:
            is_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_ms}")
    if not is_blocked:
        ParcelPiece.objects.filter(pk__in=marks).delete()


def _drop_dead_rows() -> None:
    """Gives the table a new file once nothing waits in it. VACUUM would only mark rows as free."""
    table = ParcelPiece._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_relation_size(%s)", [table])
        if not cursor.fetchone()[0] or ParcelPiece.objects.exists():
            return
        with transaction.atomic():
            cursor.execute(f"SET LOCAL lock_timeout = {_LOCK_WAIT_MS}")
            cursor.execute(f"LOCK TABLE {table}")
            if not ParcelPiece.objects.exists():
                cursor.execute(f"TRUNCATE {table}")
