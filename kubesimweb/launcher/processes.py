import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import click

from kubesimweb.launcher.child import LISTENER_FD

_QUICK_EXIT_SECONDS = 10
_MAX_QUICK_EXITS = 3


class Child:
    """A Python module in a process group of its own, started again whenever it dies."""

    def __init__(
        self,
        title: str,
        arguments: Sequence[str],
        *,
        listener: socket.socket | None = None,
        before_restart: Callable[[], None] = lambda: None,
    ) -> None:
        self._before_restart = before_restart
        self._title = title
        # -P keeps the user's current folder, which may hold a `celery.py`, off the module path.
        self._command = [sys.executable, "-P", "-m", "kubesimweb.launcher.child", *arguments]
        self._pass_fds = [listener.fileno()] if listener else []
        self._environment = {LISTENER_FD: str(listener.fileno())} if listener else {}
        self._quick_exits = 0
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=self._pass_fds,
            env=os.environ | self._environment,
            start_new_session=True,
        )

    def restart_if_dead(self) -> None:
        code = self._process.poll()
        if code is None:
            return
        self.stop()
        failed_at_once = code >= 0 and time.monotonic() - self._started < _QUICK_EXIT_SECONDS
        self._quick_exits = self._quick_exits + 1 if failed_at_once else 0
        if self._quick_exits >= _MAX_QUICK_EXITS:
            raise click.ClickException(f"The {self._title} keeps failing: see the messages above.")
        click.echo(f"The {self._title} stopped; starting it again.", err=True)
        self._before_restart()
        self._start()

    def stop(self) -> None:
        """Kills it at once. That is safe, because all state is in the database."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
