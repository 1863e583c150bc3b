"""Whether this web process should be sent requests."""

from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

_was_migrated = False


def why_not_ready() -> str | None:
    """Only the database counts: without a broker or a worker, runs are still accepted and wait."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        return None if _is_migrated() else "The database needs `manage.py migrate`."
    except DatabaseError:
        return "The database is not available."


def _is_migrated() -> bool:
    # Reading every migration is too slow for each probe, so success is remembered.
    global _was_migrated
    if not _was_migrated:
        executor = MigrationExecutor(connection)
        _was_migrated = not executor.migration_plan(executor.loader.graph.leaf_nodes())
    return _was_migrated
