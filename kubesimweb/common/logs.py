"""Marks every log line that concerns a run with `run=ID`, whoever writes it."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_run_id: ContextVar[int | None] = ContextVar("run_id", default=None)
_RUN_IN_PATH = re.compile(r"/(?:runs|kube)/([0-9]+)")


@contextmanager
def about_run(run_id: int) -> Iterator[None]:
    """Also holds in the processes and the asyncio tasks that are started inside."""
    token = _run_id.set(run_id)
    try:
        yield
    finally:
        _run_id.reset(token)


def mark_run(record: logging.LogRecord) -> bool:
    """A filter that fills in `%(run)s`. A single line can give `extra={"run_id": ...}`."""
    run_id = getattr(record, "run_id", None) or _run_id.get() or _run_of_request(record)
    record.run = f" run={run_id}" if run_id else ""
    return True


def _run_of_request(record: logging.LogRecord) -> str | None:
    match = _RUN_IN_PATH.search(getattr(getattr(record, "request", None), "path", ""))
    return match[1] if match else None
