"""The simulator's core. docs/python.md lists what is public; everything else is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simulation.studies import STUDIES
from simulation.version import ENGINE_VERSION

if TYPE_CHECKING:
    from simulation.api import Result as Result
    from simulation.api import run as run
    from simulation.engine import Simulation as Simulation
    from simulation.explaining import Explanation as Explanation
    from simulation.explaining import explain as explain
    from simulation.journal import Chunk as Chunk
    from simulation.loading import Source as Source
    from simulation.loading import load as load
    from simulation.model.errors import InvalidInput as InvalidInput
    from simulation.model.errors import NotFound as NotFound
    from simulation.model.errors import Problem as Problem
    from simulation.model.errors import SimulationError as SimulationError
    from simulation.model.limits import Limits as Limits
    from simulation.model.scenario import Scenario as Scenario
    from simulation.scheduler import scheduler_names as scheduler_names

__version__ = ENGINE_VERSION

# Imported on first use, so that a caller waits only for the layers that it needs.
_HOMES = {
    "Chunk": "journal",
    "Explanation": "explaining",
    "InvalidInput": "model.errors",
    "Limits": "model.limits",
    "NotFound": "model.errors",
    "Problem": "model.errors",
    "Result": "api",
    "Scenario": "model.scenario",
    "Simulation": "engine",
    "SimulationError": "model.errors",
    "Source": "loading",
    "explain": "explaining",
    "load": "loading",
    "run": "api",
    "scheduler_names": "scheduler",
}

if not TYPE_CHECKING:
    __all__ = [*_HOMES, *STUDIES]

    def __getattr__(name: str) -> Any:
        if name in STUDIES:
            return import_module("simulation.studies.function").study_function(name)
        if name not in _HOMES:
            raise AttributeError(f"module 'simulation' has no attribute {name!r}")
        return getattr(import_module(f"simulation.{_HOMES[name]}"), name)
