"""For every log line, whoever writes it: adds `run=ID`, and masks credentials."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_run_id: ContextVar[int | None] = ContextVar("run_id", default=None)
_RUN_IN_PATH = re.compile(r"/(?:runs|kube)/([0-9]+)")
# A token in a query, and a password in a URL, which is where a kubeconfig may have its credential.
_CREDENTIAL = re.compile(r"(token(?:=|%3D))[^\s&'\"]+|(//[^\s/:@]*:)[^\s/@]+(?=@)")


class WithoutCredentials(logging.Formatter):
    """Libraries log the address of a request, such as when a client leaves before the reply."""

    def format(self, record: logging.LogRecord) -> str:
        return _CREDENTIAL.sub(r"\1\2***", super().format(record))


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
