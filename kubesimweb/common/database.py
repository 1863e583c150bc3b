"""Database helpers that hide the differences between SQLite and PostgreSQL."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, ParamSpec, TypeVar

import orjson
from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from django.db import connection, models

from kubesimweb.common.placeholders import keyed

P = ParamSpec("P")
T = TypeVar("T")

_SQLITE_PARAMETERS = 999
_POSTGRES_ROWS = 10_000

DISK_FULL = "The server's disk is full. Free some space, then try again."


def is_disk_full(error: DatabaseError) -> bool:
    driver_error = error.__cause__
    return (
        getattr(driver_error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(driver_error, "sqlstate", None) == "53100"
    )


def drop_dead_connections() -> None:
    """After PostgreSQL restarts, the pool would find them one by one, with a pause after each."""
    if pool := getattr(connection, "pool", None):
        pool.check()


async def off_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls ORM code from a coroutine, and gives a pool's connection back afterwards."""
    # All websockets share one thread. It keeps SQLite open, which takes longer than most queries.
    wrap = sync_to_async if connection.vendor == "sqlite" else database_sync_to_async
    result: T = await wrap(function)(*args, **kwargs)
    return result


def insert(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    replace_on: Sequence[str] = (),
) -> None:
    """Inserts rows several times as fast as `bulk_create`.

    `replace_on` names a unique key: a row that has one of the table's replaces it.
    """
    if not rows:
        return
    quote = connection.ops.quote_name
    head = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    tail = ""
    if replace_on:
        updates = (f"{quote(c)} = excluded.{quote(c)}" for c in columns if c not in replace_on)
        key = ", ".join(map(quote, replace_on))
        tail = f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(updates)}"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            one_row = f"({', '.join('?' * len(columns))})"
            for batch in _batches(rows, _SQLITE_PARAMETERS // len(columns)):
                statement = f"{head} VALUES {', '.join([one_row] * len(batch))} {tail}"
                # Past Django's cursor, whose rewriting of placeholders would add half the time.
                with connection.wrap_database_errors:
                    connection.connection.execute(statement, [*chain.from_iterable(batch)])
        else:
            types = {field.column: field.db_type(connection) for field in model._meta.fields}
            arrays = ", ".join(f"%s::{types[column]}[]" for column in columns)
            for batch in _batches(rows, _POSTGRES_ROWS):
                by_column = [list(column) for column in zip(*batch, strict=True)]
                cursor.execute(f"{head} SELECT * FROM unnest({arrays}) {tail}", by_column)


def _batches(rows: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


class DocumentField(models.TextField[Any, Any]):
    """JSON kept as text. PostgreSQL's jsonb would reorder a manifest's keys, and refuses NULs.

    Any document may hold part of a manifest, so placeholders in it are stored keyed.
    """

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else orjson.loads(value)

    def to_python(self, value: Any) -> Any:
        return value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else keyed(orjson.dumps(value)).decode()

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)
