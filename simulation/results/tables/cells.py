"""The ways in which kubectl writes a cell."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from simulation.model.objects import Json

NOTHING = "<none>"

Cell = str | int


@dataclass(frozen=True, slots=True)
class Column:
    """`cell` is given an object and the present time. A `wide` column is for `-o wide`."""

    name: str
    cell: Callable[[Json, datetime], Cell]
    wide: bool = False


def value_at(value: Json, path: str, otherwise: object = None) -> Any:
    found: Any = value
    for key in path.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return otherwise if found is None else found


def field(name: str, path: str, otherwise: Cell = NOTHING, *, wide: bool = False) -> Column:
    def cell(obj: Json, _: datetime) -> Cell:
        value = value_at(obj, path, otherwise)
        return value if type(value) is int else str(value)

    return Column(name, cell, wide)


def derived(name: str, cell: Callable[[Json], Cell], *, wide: bool = False) -> Column:
    return Column(name, lambda obj, _: cell(obj), wide)


def since(name: str, path: str, otherwise: str = "<unknown>", *, wide: bool = False) -> Column:
    return Column(
        name, lambda obj, now: ago(at, now) if (at := value_at(obj, path)) else otherwise, wide
    )


def joined(items: Iterable[object], otherwise: str = NOTHING) -> str:
    return ",".join(map(str, items)) or otherwise


def pairs(labels: Json | None) -> str:
    return joined(f"{key}={value}" for key, value in sorted((labels or {}).items()))


def ago(timestamp: str, now: datetime) -> str:
    return short_duration(int((now - datetime.fromisoformat(timestamp)).total_seconds()))


_MINUTE, _HOUR, _DAY, _YEAR = 60, 3600, 86_400, 365 * 86_400
_LETTERS = {1: "s", _MINUTE: "m", _HOUR: "h", _DAY: "d", _YEAR: "y"}
# Below each bound, a duration is written in these units.
_UNITS = (
    (2 * _MINUTE, (1,)),
    (10 * _MINUTE, (_MINUTE, 1)),
    (3 * _HOUR, (_MINUTE,)),
    (8 * _HOUR, (_HOUR, _MINUTE)),
    (2 * _DAY, (_HOUR,)),
    (8 * _DAY, (_DAY, _HOUR)),
    (2 * _YEAR, (_DAY,)),
    (8 * _YEAR, (_YEAR, _DAY)),
)


def short_duration(seconds: int) -> str:
    left, text = max(seconds, 0), ""
    for unit in next((units for bound, units in _UNITS if seconds < bound), (_YEAR,)):
        count, left = divmod(left, unit)
        if count or not text:
            text += f"{count}{_LETTERS[unit]}"
    return text


NAME = field("Name", "metadata.name")
AGE = since("Age", "metadata.creationTimestamp")
NAME_AND_AGE = (NAME, AGE)
