"""Runs a job's computation in a process of its own.

Whatever the input or a plugin does there, the worker can still renew its lease, notice a
cancellation, enforce the limits and report the failure. It can also store one chunk while the
next is being computed.
"""

import gc
import logging
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

import psutil
from django.conf import settings

from kubesimweb.common.memory import is_out_of_memory
from kubesimweb.common.processes import kill_with_its_forks
from kubesimweb.common.status import Cause, Refusal, causes_of, headline
from kubesimweb.workers.models import Leased, LeaseLost
from simulation import InvalidInput, SimulationError
from simulation.model.python_gc import collect_rarely

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CHECK_SECONDS = 0.2


class JobFailed(Exception):
    """The job cannot succeed, so it is not tried again. The message is for the user."""

    def __init__(self, message: str, causes: list[Cause] | None = None) -> None:
        super().__init__(message)
        self.causes = causes or []


class ProcessKilled(Exception):
    """The process was killed from outside, so another attempt may succeed."""


def isolated(job: Leased, compute: Callable[[], Iterator[T]]) -> Generator[T, None, None]:
    """Yields what `compute` yields in a forked process, where it must not use the database.

    Raises JobFailed, ProcessKilled or LeaseLost. Closing the iterator ends the process.
    """
    parent_end, child_end = Pipe()
    pid = os.fork()
    if pid == 0:
        parent_end.close()
        _run_child(compute, child_end)
    child_end.close()
    process = psutil.Process(pid)
    try:
        supervisor = _Supervisor(job, process)
        while True:
            supervisor.check()
            if not parent_end.poll(_CHECK_SECONDS):
                continue
            try:
                message = parent_end.recv()
            except (EOFError, OSError):
                _raise_for_exit(process.wait())
            if isinstance(message, StopIteration):
                return
            if isinstance(message, JobFailed):
                raise message
            yield message
    finally:
        parent_end.close()
        kill_with_its_forks(process)
        with suppress(psutil.NoSuchProcess):
            process.wait()


class _Supervisor:
    def __init__(self, job: Leased, process: psutil.Process) -> None:
        self._job = job
        self._process = process
        self._started = self._renewed = self._checked = time.monotonic()

    def check(self) -> None:
        now = time.monotonic()
        if now - self._checked < _CHECK_SECONDS:
            return
        self._checked = now
        if now - self._renewed > settings.KUBESIM_LEASE_SECONDS / 4:
            self._job.renew()
            self._renewed = now
        elif not self._job.held().exists():
            raise LeaseLost
        if now - self._started > settings.KUBESIM_RUN_SECONDS:
            limit = f"{settings.KUBESIM_RUN_SECONDS} s (KUBESIM_RUN_SECONDS)"
            raise JobFailed(f"It took longer than the time limit of {limit}.")
        with suppress(psutil.NoSuchProcess):
            if self._process.memory_info().rss > settings.KUBESIM_RUN_MEMORY_BYTES:
                raise _out_of_memory()


def _out_of_memory() -> JobFailed:
    limit = f"{settings.KUBESIM_RUN_MEMORY_BYTES // settings.MEGABYTE} MB (KUBESIM_RUN_MEMORY_MB)"
    return JobFailed(f"It needed more memory than the limit of {limit}.")


def _raise_for_exit(code: int | None) -> NoReturn:
    if code in (-signal.SIGKILL, -signal.SIGTERM):
        raise ProcessKilled
    how = signal.strsignal(-code) if code and code < 0 else f"exit status {code}"
    raise JobFailed(f"Its process crashed ({how}).")


def _run_child(compute: Callable[[], Iterator[T]], pipe: Connection) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Collecting the parent's objects would copy their pages, and could close its connections.
        gc.freeze()
        gc.enable()
        collect_rarely()
        threading.Thread(target=_exit_with_parent, args=[pipe], daemon=True).start()
        try:
            for item in compute():
                pipe.send(item)
            pipe.send(StopIteration())
        except Exception as error:
            if not pipe.poll():  # Otherwise the parent has closed its end, and is not listening.
                pipe.send(_as_failure(error))
    finally:
        # No clean-up may run: the database connection and the pool's pipes are the parent's.
        os._exit(0)


def _exit_with_parent(pipe: Connection) -> None:
    pipe.poll(None)  # The parent never writes, so this returns when its end closes.
    os._exit(0)


def _as_failure(error: Exception) -> JobFailed:
    if isinstance(error, InvalidInput | Refusal):
        causes = causes_of(error) if isinstance(error, InvalidInput) else list(error.causes)
        return JobFailed(f"The input is not valid: {headline(causes)}", causes)
    if is_out_of_memory(error):
        return _out_of_memory()
    if isinstance(error, JobFailed | SimulationError):
        return JobFailed(str(error))
    # The exception's own text is left out, since it may quote input that holds a Secret.
    kind = type(error).__name__
    logger.error("%s in a job:\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    return JobFailed(f"An internal error stopped it ({kind}). The server's log has the details.")
