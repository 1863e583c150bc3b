"""Users' plugins and schedulers, from installed packages and from files."""

import sys
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from os import PathLike
from pathlib import Path
from traceback import extract_tb
from typing import TypeVar

from simulation.model.errors import InvalidInput, Problem
from simulation.scheduler.interfaces import Extension, Plugin, QueueOrder, Scheduler
from simulation.scheduler.plugins import BUILT_IN

ENTRY_POINT_GROUP = "kubesim.plugins"

Registered = TypeVar("Registered", bound=type[Extension])

_registered: dict[str, type[Extension]] = {}


def register(extension: Registered) -> Registered:
    """Make a plugin, a queue order or a scheduler known by its name. Also a class decorator."""
    # Imported here because the catalogue is built on this module.
    from simulation.scheduler.catalogue import BUILT_IN_SCHEDULERS

    if not _is_usable(extension):
        raise InvalidInput([Problem(f"{extension!r} is not a Plugin, QueueOrder or Scheduler")])
    if extension.name in BUILT_IN or extension.name in BUILT_IN_SCHEDULERS:
        raise InvalidInput([Problem(f"{extension.name} is built in: give yours another name")])
    _registered[extension.name] = extension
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
        if not name.startswith("_") and _is_usable(value) and value.__module__ == loader.name
    ]
    if not found:
        message = "it defines no subclass of Plugin, QueueOrder or Scheduler"
        raise InvalidInput([Problem(message, file=str(path))])
    return [register(extension).name for extension in found]


def find_extension(name: str) -> type[Extension] | None:
    return _registered.get(name) or _installed().get(name)


def extension_names() -> list[str]:
    return sorted({*_registered, *_installed()})


@cache
def _installed() -> dict[str, type[Extension]]:
    # Slow to import and to scan, and most runs name nothing that is not built in.
    from importlib.metadata import entry_points

    found = {}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            extension = point.load()
            if not _is_usable(extension):
                raise TypeError("it is not a Plugin, QueueOrder or Scheduler")
        except Exception as error:
            message = f"the installed plugin {point.name} ({point.value}) cannot be used: {error}"
            raise InvalidInput([Problem(message)]) from error
        found[extension.name] = extension
    return found


def _is_usable(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Plugin | QueueOrder | Scheduler)
