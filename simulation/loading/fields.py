"""Reads a document's fields by type. Reading goes on after an error, so that all are reported."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from simulation.model.errors import InvalidInput, Problem
from simulation.model.not_simulated import Affects, NotSimulated
from simulation.model.objects import Json
from simulation.model.times import MAX_MS, SECOND_MS

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)
Path = tuple[str | int, ...]

INVALID = "FieldValueInvalid"
REQUIRED = "FieldValueRequired"
DUPLICATE = "FieldValueDuplicate"
NOT_FOUND = "FieldValueNotFound"
NOT_SUPPORTED = "FieldValueNotSupported"

MAX_INT32 = 2**31 - 1
_MAX_SHOWN = 80
_SIMPLE_KEY = re.compile(r"[\w$-]+")


class FieldError(NamedTuple):
    path: Path
    message: str
    reason: str = INVALID


@dataclass(slots=True)
class Validation:
    """The errors and warnings from reading one document."""

    errors: list[FieldError] = field(default_factory=list)
    warnings: list[tuple[Path, str | NotSimulated]] = field(default_factory=list)

    def extend(self, other: "Validation") -> None:
        self.errors += other.errors
        self.warnings += other.warnings

    def raise_errors(self) -> None:
        if self.errors:
            raise InvalidInput(
                Problem(message, reason, format_path(path)) for path, message, reason in self.errors
            )


@lru_cache(maxsize=256)
def format_path(path: Path) -> str:
    """A field as Kubernetes names it: `spec.containers[0].resources.limits[nvidia.com/gpu]`."""
    parts = (
        f".{step}" if isinstance(step, str) and _SIMPLE_KEY.fullmatch(step) else f"[{step}]"
        for step in path
    )
    return "".join(parts).removeprefix(".")


def parse_path(text: str) -> Path:
    steps = (bracketed or plain for bracketed, plain in re.findall(r"\[(.*?)\]|([^.\[]+)", text))
    return tuple(int(step) if step.isdecimal() else step for step in steps)


def shown(value: object) -> str:
    """A value for a message. What a list or a map holds is never shown."""
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list):
        return "a list"
    if value is None or isinstance(value, bool):
        return {None: "nothing", True: "true", False: "false"}[value]
    text = repr(value)
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    spellings = {each.lower(): each for each in known}
    close = get_close_matches(word[:_MAX_SHOWN].lower(), spellings, n=1, cutoff=cutoff)
    return f". Did you mean {spellings[close[0]]}?" if close else ""


def not_a_string(value: object) -> str:
    message = f"must be a string, not {shown(value)}"
    if isinstance(value, bool):
        return f"{message}: quote it, since YAML reads y, n, yes, no, on and off as true or false"
    return f"{message}: quote it" if isinstance(value, int | float) else message


def without_nulls(value: Any) -> Any:
    """A copy with no nulls, which to Kubernetes are the same as fields left out."""
    if isinstance(value, dict):
        return {
            key: each if type(each) is str else without_nulls(each)
            for key, each in value.items()
            if each is not None
        }
    if isinstance(value, list):
        return [without_nulls(each) for each in value if each is not None]
    return value


def dig(value: Any, *keys: str) -> Json:
    """The map under `keys`, or an empty one. For documents that are not checked yet."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def maps(value: Any) -> list[Json]:
    """The maps in a list that is not checked yet."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


class Fields:
    """One map of a document. A getter gives its default for a field that is absent or invalid."""

    __slots__ = ("data", "path", "validation")

    def __init__(self, data: Json, validation: Validation, path: Path = ()) -> None:
        self.data = data
        self.validation = validation
        self.path = path

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    def fail(self, key: str | Path, message: str, reason: str = INVALID) -> None:
        path = (*self.path, key) if isinstance(key, str) else self.path + key
        # One error is enough for a field and all that is inside it.
        last = self.validation.errors[-1].path if self.validation.errors else None
        if not last or path[: len(last)] != last:
            self.validation.errors.append(FieldError(path, message, reason))

    def require(self, key: str, hint: str = "") -> bool:
        value = self.data.get(key)
        if value in (None, "") or (isinstance(value, list) and value.count(None) == len(value)):
            near = get_close_matches(key, [each for each in self.data if each != key], 1, 0.8)
            hint = f"is {shown(near[0])} a misspelling of it?" if near else hint
            self.fail(key, f"is required: {hint}" if hint else "is required", REQUIRED)
            return False
        return True

    def warn(self, message: str | NotSimulated, *key: str) -> None:
        self.validation.warnings.append(((*self.path, *key), message))

    def not_simulated(self, key: str, affects: Affects, instead: str, what: str = "") -> None:
        """Reports a field that the run ignores. `what` names it, if its key does not say enough."""
        self.warn(NotSimulated(what or key, instead, affects), key)

    def warn_of_unknown(self, known: Collection[str], where: str) -> None:
        for key in self.data:
            if key not in known and key in self:
                hint = did_you_mean(key, known, cutoff=0.75)
                self.warn(f"{shown(key)} is not a field of {where}, and is ignored{hint}", key)

    def child(self, key: str) -> "Fields":
        value = self.data.get(key)
        if not isinstance(value, dict):
            if value is not None:
                self.fail(key, f"must be a map of fields, not {shown(value)}")
            value = {}
        return Fields(value, self.validation, (*self.path, key))

    def children(self, key: str) -> list["Fields"]:
        found = []
        for index, value in enumerate(self.sequence(key)):
            if isinstance(value, dict):
                found.append(Fields(value, self.validation, (*self.path, key, index)))
            elif value is not None:
                self.fail((key, index), f"must be a map of fields, not {shown(value)}")
        return found

    def sequence(self, key: str) -> list[Any]:
        value = self.data.get(key)
        if isinstance(value, list):
            return value
        if value is not None:
            self.fail(key, f"must be a list, not {shown(value)}: begin each entry with '- '")
        return []

    def string(self, key: str, default: str = "") -> str:
        value = self.data.get(key)
        if isinstance(value, str):
            return value or default
        if value is not None:
            self.fail(key, not_a_string(value))
        return default

    def required_string(self, key: str) -> str:
        return self.string(key) if self.require(key) else ""

    def strings(self, key: str) -> tuple[str, ...]:
        values = self.sequence(key)
        for index, value in enumerate(values):
            if value is not None and not isinstance(value, str):
                self.fail((key, index), not_a_string(value))
        return tuple(value for value in values if isinstance(value, str))

    def texts(self, keys: tuple[str, ...]) -> dict[str, str]:
        """Those of these fields that are strings. The others are left out, with no error."""
        return {key: value for key in keys if type(value := self.data.get(key)) is str}

    def string_map(self, key: str) -> dict[str, str]:
        if key not in self:
            return {}
        inner = self.child(key)
        return {name: inner.string(name) for name in inner.data if name in inner}

    def boolean(self, key: str) -> bool:
        value = self.data.get(key)
        if value is not None and not isinstance(value, bool):
            self.fail(key, f"must be true or false, without quotes, not {shown(value)}")
        return value is True

    def integer(self, key: str, default: T, low: int = 0, high: int = MAX_INT32) -> int | T:
        value = self.data.get(key)
        if value is None:
            return default
        if type(value) is not int:
            unquote = ": remove the quotes" if isinstance(value, str) and value.isdigit() else ""
            self.fail(key, f"must be a whole number, not {shown(value)}{unquote}")
        elif not low <= value <= high:
            self.fail(key, f"must be from {low:,} to {high:,}, not {shown(value)}")
        else:
            return value
        return default

    def seconds_as_ms(self, key: str, default: T, low: int = 0) -> int | T:
        seconds = self.integer(key, None, low, high=2**63 - 1)
        return default if seconds is None else min(seconds * SECOND_MS, MAX_MS)

    def choice(self, key: str, choices: tuple[Choice, ...], default: T) -> Choice | T:
        value = self.data.get(key)
        for choice in choices:
            if value == choice:
                return choice
        if value not in (None, ""):
            self.fail(
                key, f"must be one of {', '.join(choices)}, not {shown(value)}", NOT_SUPPORTED
            )
        return default

    def parsed(self, key: str, parse: Callable[[Any], T]) -> T | None:
        """The field as `parse` reads it. A ValueError from `parse` is reported at the field."""
        value = self.data.get(key)
        if value is None:
            return None
        if isinstance(value, dict | list):
            self.fail(key, f"must be a single value, not {shown(value)}")
        else:
            try:
                return parse(value)
            except ValueError as error:
                self.fail(key, str(error))
        return None
