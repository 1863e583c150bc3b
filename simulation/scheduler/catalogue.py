"""The schedulers that a run can name, and how users add their own."""

import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from os import PathLike
from pathlib import Path
from traceback import extract_tb
from typing import TypeVar

from simulation.model.errors import InvalidInput, Problem
from simulation.scheduler.classic import RandomFit, RandomNode, ResourceFit, RoundRobin
from simulation.scheduler.framework.kube import BinPacking, KubeScheduler
from simulation.scheduler.gpu.best_fit import BestFit
from simulation.scheduler.gpu.fgd import Fgd
from simulation.scheduler.gpu.gpu_pack import GpuPack
from simulation.scheduler.interfaces import Extension, Scheduler
from simulation.scheduler.plugins import BUILT_IN
from simulation.scheduler.registry import (
    add_extension,
    extension_names,
    find_extension,
    is_extension,
)

Registered = TypeVar("Registered", bound=type[Extension])

_IN_ORDER: tuple[type[Scheduler], ...] = (
    KubeScheduler,
    BinPacking,
    RandomNode,
    RoundRobin,
    RandomFit,
    ResourceFit,
    BestFit,
    Fgd,
    GpuPack,
)
BUILT_IN_SCHEDULERS: dict[str, type[Scheduler]] = {
    "default": KubeScheduler,
    **{extension.name: extension for extension in _IN_ORDER},
}


def scheduler_names() -> list[str]:
    return [*BUILT_IN_SCHEDULERS, *extension_names()]


def scheduler_named(name: str) -> type[Scheduler]:
    """A plugin's name stands for the default scheduler with that plugin added."""
    if name in BUILT_IN_SCHEDULERS:
        return BUILT_IN_SCHEDULERS[name]
    extension = find_extension(name)
    if extension is None:
        message = f"there is no scheduler {name!r}: use one of {', '.join(scheduler_names())}"
        raise InvalidInput([Problem(message, "FieldValueNotSupported", "scheduler")])
    if issubclass(extension, Scheduler):
        return extension
    return type(name, (KubeScheduler,), {"name": name, "extra_plugins": (extension,)})


def register(extension: Registered) -> Registered:
    """Make a plugin, a queue order or a scheduler known by its name. Also a class decorator."""
    if not is_extension(extension):
        raise InvalidInput([Problem(f"{extension!r} is not a Plugin, QueueOrder or Scheduler")])
    if extension.name in BUILT_IN or extension.name in BUILT_IN_SCHEDULERS:
        raise InvalidInput([Problem(f"{extension.name} is built in: give yours another name")])
    add_extension(extension)
    return extension


def load_plugin_file(path: str | PathLike[str]) -> list[str]:
    """Run a Python file, register the classes that it defines, and give their names.

    A class whose name starts with an underscore is left out. Raises InvalidInput.
    """
    file = Path(path).resolve()
    loader = SourceFileLoader(f"kubesim_plugin_{file.stem}", str(file))
    spec = spec_from_loader(loader.name, loader)
    assert spec is not None
    module = sys.modules[loader.name] = module_from_spec(spec)
    try:
        # Not `exec_module`, whose cached bytecode can hide an edit made within a second.
        exec(loader.source_to_code(file.read_bytes(), file), vars(module))
    except Exception as error:
        lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        problem = Problem(f"{type(error).__name__}: {error}", file=str(path), line=line)
        raise InvalidInput([problem]) from error
    found = [
        value
        for name, value in vars(module).items()
        if not name.startswith("_") and is_extension(value) and value.__module__ == loader.name
    ]
    if not found:
        message = "it defines no subclass of Plugin, QueueOrder or Scheduler"
        raise InvalidInput([Problem(message, file=str(path))])
    return [register(extension).name for extension in found]
