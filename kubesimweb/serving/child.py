"""Runs a module as `python -m` would, but only for as long as the launcher lives."""

import os
import runpy
import signal
import sys
import threading


def _die_with_launcher(lifeline: int) -> None:
    os.read(lifeline, 1)  # The launcher never writes: this returns when it is gone.
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_launcher, args=[os.dup(0)], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
