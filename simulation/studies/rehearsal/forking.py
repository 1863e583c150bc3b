"""Computes something in a copy of this process, so that what it changes is thrown away."""

import gc
import os
import pickle
import select
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from typing import BinaryIO, NoReturn, TypeVar

import psutil

from simulation.model.errors import SimulationError

T = TypeVar("T")

CAN_FORK = hasattr(os, "fork")
# It grows, since a user's plugin may have a good reason to sleep.
_PATIENCE_MS = (200, 400, 1000, 4000)


class ForksHang(Exception):
    """Every copy did, as when a user's plugin waits for a thread of its own."""


def in_fork(compute: Callable[[], T]) -> T:
    """Returns or raises what `compute` does. It may be begun again, so it may only compute.

    Other threads do not come along, and a lock that one of them holds stays held: that of an
    import, say, or of a `cached_property`. A copy that hangs on one is replaced by another.
    Raises ForksHang.
    """
    for patience_ms in _PATIENCE_MS:
        if (data := _sent_by_a_copy(compute, patience_ms)) is not None:
            break
    else:
        raise ForksHang
    if not data:
        raise SimulationError("a rehearsal's process was killed. Memory may have run out")
    sent: tuple[T | Exception, list[str]] = pickle.loads(data)
    outcome, imported = sent
    # Or else every copy would load them again, the compiled search among them.
    for name in imported:
        import_module(name)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def at_length(steps: Iterable[T]) -> Iterator[T]:
    """For a fork that may go on for long: it collects its garbage, and ends with its parent."""
    parent = os.getppid()
    gc.freeze()
    gc.enable()
    for step in steps:
        if os.getppid() != parent:
            os._exit(0)
        yield step


def _sent_by_a_copy(compute: Callable[[], object], patience_ms: int) -> bytes | None:
    """`None` if it hangs."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as from_copy:
        with os.fdopen(writing, "wb") as to_parent, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # It is about the other threads.
            if (pid := os.fork()) == 0:
                from_copy.close()
                _run_copy(compute, to_parent)
        data = None
        try:
            data = None if _hangs(pid, reading, patience_ms) else from_copy.read()
            return data
        finally:
            # The host may reap its children itself.
            with suppress(ProcessLookupError, ChildProcessError):
                if data is None:
                    os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _hangs(pid: int, pipe: int, patience_ms: int) -> bool:
    """Waits until the copy sends something, or has slept for that long."""
    poll, before = select.poll(), None
    poll.register(pipe, select.POLLIN)
    with suppress(psutil.Error):
        while not poll.poll(patience_ms):
            copy = psutil.Process(pid)
            used = copy.cpu_times(), copy.num_ctx_switches()
            if used == before and copy.status() == psutil.STATUS_SLEEPING:
                return True
            before = used
    return False


def _run_copy(compute: Callable[[], T], to_parent: BinaryIO) -> NoReturn:
    try:
        gc.disable()  # A collection would write to every object, and so copy every page.
        known = len(sys.modules)
        try:
            outcome: T | Exception = compute()
        except Exception as error:
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
            outcome = error
        new = islice(reversed(sys.modules), len(sys.modules) - known)
        imported = [name for name in new if name.startswith(("simulation.", "numpy."))]
        to_parent.write(pickle.dumps((outcome, imported)))
        to_parent.flush()
    finally:
        os._exit(0)
