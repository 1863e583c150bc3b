"""Finds users' plugins and schedulers by name: registered ones, and installed packages'."""

from functools import cache

from simulation.model.errors import InvalidInput, Problem
from simulation.scheduler.interfaces import Extension, Plugin, QueueOrder, Scheduler

ENTRY_POINT_GROUP = "kubesim.plugins"

_registered: dict[str, type[Extension]] = {}


def add_extension(extension: type[Extension]) -> None:
    _registered[extension.name] = extension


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
            if not is_extension(extension):
                raise TypeError("it is not a Plugin, QueueOrder or Scheduler")
        except Exception as error:
            message = f"the installed plugin {point.name} ({point.value}) cannot be used: {error}"
            raise InvalidInput([Problem(message)]) from error
        found[extension.name] = extension
    return found


def is_extension(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Plugin | QueueOrder | Scheduler)
