"""The event loop, and the wiring of a scenario to a cluster."""

from simulation.engine.loop import Simulation
from simulation.engine.options import with_options
from simulation.engine.submitters import Submitter

__all__ = ["Simulation", "Submitter", "with_options"]
