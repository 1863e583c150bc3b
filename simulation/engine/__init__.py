"""The event loop, and the wiring of a scenario to a cluster."""

from simulation.engine.loop import Simulation
from simulation.engine.options import with_options
from simulation.engine.submitters import ClusterAccess, Submitter

__all__ = ["ClusterAccess", "Simulation", "Submitter", "with_options"]
