"""Scheduling plugins that let a test catch a run half-way, however fast the machine is."""

import logging
import os
import time
from pathlib import Path

import numpy as np

from simulation.scheduler import Plugin, Rejection

# A chunk is stored before this pod, and two come after it.
_HALF_WAY = "job-800"


class _AtHalfWay(Plugin):
    def filter(self, pod, nodes):
        if pod.name == _HALF_WAY:
            self.act()
        return ()


class Gated(_AtHalfWay):
    """Waits while the gate is closed, and says which process does."""

    def act(self):
        folder = Path(os.environ["GATE_FOLDER"])
        (folder / f"waiting-{os.getpid()}").touch()
        while (folder / "closed").exists():
            time.sleep(0.02)


class Erratic(Gated):
    """Also keeps pods off one node, but only for as long as the gate is closed."""

    def filter(self, pod, nodes):
        if (Path(os.environ["GATE_FOLDER"]) / "closed").exists():
            yield Rejection("node(s) were out of favour", np.arange(len(nodes)) == 0)
        yield from super().filter(pod, nodes)


class Raising(_AtHalfWay):
    def act(self):
        logging.getLogger("a plugin").warning("about to raise")
        raise ValueError("not this one")


class Hanging(_AtHalfWay):
    def act(self):
        time.sleep(600)


class Greedy(_AtHalfWay):
    def act(self):
        self.hoard = b"x" * 350_000_000
        time.sleep(600)
