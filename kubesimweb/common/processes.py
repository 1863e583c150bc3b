"""Ends a process that simulates."""

from contextlib import suppress

import psutil


def kill_with_its_forks(process: psutil.Process) -> None:
    """A rehearsal that hangs would otherwise stay for good, and keep the process's pipes open."""
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()
