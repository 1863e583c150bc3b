"""A thread in each worker that records a heartbeat and requeues abandoned jobs."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from kubesimweb.workers.models import Worker
from kubesimweb.workers.parcels import erase_unwanted

logger = logging.getLogger(__name__)

_MAX_PAUSE_SECONDS = 2


class Upkeep:
    def __init__(self, worker: str, *, slots: int, chores: Callable[[], None]) -> None:
        self._worker = worker
        self._slots = slots
        self._chores = chores
        self._stopped = threading.Event()
        # Celery forks to replace a pool process, and an open SQLite connection must not cross.
        self._database_lock = threading.Lock()
        os.register_at_fork(
            before=self._database_lock.acquire,
            after_in_parent=self._database_lock.release,
            after_in_child=self._database_lock.release,
        )

    def start(self) -> None:
        threading.Thread(target=self._loop, name="upkeep", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        with self._database_lock, suppress(DatabaseError):
            Worker.objects.filter(name=self._worker).delete()

    terminate = stop

    def _loop(self) -> None:
        pause_seconds = min(_MAX_PAUSE_SECONDS, settings.KUBESIM_LEASE_SECONDS / 4)
        while not self._stopped.is_set():
            with self._database_lock:
                self._once()
            self._stopped.wait(pause_seconds)

    def _once(self) -> None:
        try:
            Worker.objects.heartbeat(self._worker, self._slots)
            self._chores()
            erase_unwanted()
        except DatabaseError as error:
            logger.warning("the database is not available: %s", error)
        except Exception:
            logger.exception("the upkeep failed")
        finally:
            connection.close()
