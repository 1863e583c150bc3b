"""Runs a module as `python -m` would, but only for as long as the launcher lives."""

import os
import runpy
import signal
import sys
import threading

LISTENER_FD = "KUBESIM_LISTENER_FD"


def _die_with_launcher(pipe: int) -> None:
    os.read(pipe, 1)  # The launcher never writes: this returns when it is gone.
    os.killpg(0, signal.SIGKILL)


def _offer_as_systemd_does(listener: int) -> None:
    """See sd_listen_fds(3). Only this process can, since the protocol needs its id."""
    os.dup2(listener, 3)
    os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS="1", LISTEN_FDNAMES="web")


if __name__ == "__main__":
    if LISTENER_FD in os.environ:
        _offer_as_systemd_does(int(os.environ.pop(LISTENER_FD)))
    threading.Thread(target=_die_with_launcher, args=[os.dup(0)], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
