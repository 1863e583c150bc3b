"""Turns parsed values into documents: unwraps Lists, and allows only what JSON can hold."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from math import isfinite
from numbers import Integral
from typing import Any, NamedTuple

from simulation.loading.diagnostics import Diagnostics, Document, Origin, refuse
from simulation.loading.environment import past_limit
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import Json

# A kind of 2014 that has items, and is not a List.
BOUND_PODS = "BoundPods"

_INT64 = range(-(2**63), 2**63)


class Parsed(NamedTuple):
    """A value of a file.

    A parser yields a List's items one by one, so that a large dump is never in memory whole.
    Their `parent_list` is as much of the List as has been read, and the List itself comes last.
    """

    value: Any
    origin: Origin
    parent_list: Json | None = None
    repeated_keys: tuple[tuple[str, int], ...] = ()


def too_deep(limits: Limits, origin: Origin) -> InvalidInput:
    message = past_limit("lists and maps are nested too deeply", "nesting_depth", limits)
    return refuse(message, origin.file, origin.line)


def too_many_aliases(limits: Limits, origin: Origin) -> InvalidInput:
    message = past_limit("aliases expand to too many values", "alias_nodes", limits)
    return refuse(message, origin.file, origin.line)


def number(value: float) -> int | float | str:
    """A whole number as an integer, which is how kubectl passes 2.0 or 1e3 on."""
    if not isfinite(value):
        return str(value)
    return int(value) if value.is_integer() and int(value) in _INT64 else value


@lru_cache(maxsize=1024)
def parse_number(text: str) -> int | float | str:
    """An integer that does not fit in 64 bits is a float, as it is to kubectl."""
    is_whole = len(text) <= 20 and text.lstrip("+-").isdecimal()
    return int(text) if is_whole and int(text) in _INT64 else number(float(text))


def unwrap(values: Iterable[Parsed], diagnostics: Diagnostics) -> Iterator[Document]:
    waiting: list[Parsed] = []
    for parsed in values:
        value, parent_list = parsed.value, parsed.parent_list
        if parent_list is not None and (waiting or _needs_rest_of_list(value, parent_list)):
            waiting.append(parsed)
            continue
        if waiting and isinstance(value, dict) and value.get("kind") == BOUND_PODS:
            value["items"] = [item.value for item in waiting]
        else:
            for item in waiting:
                yield from _documents(item, diagnostics)
        waiting.clear()
        yield from _documents(parsed, diagnostics)


def _needs_rest_of_list(item: Any, parent_list: Json) -> bool:
    """Whether an item's kind, version or host may be among the List's later fields."""
    return isinstance(item, dict) and (
        parent_list.get("kind") == BOUND_PODS
        or not ("kind" in item or "kind" in parent_list)
        or not ("apiVersion" in item or "apiVersion" in parent_list)
    )


def _documents(parsed: Parsed, diagnostics: Diagnostics) -> Iterator[Document]:
    value, origin, parent_list, repeated_keys = parsed
    if isinstance(value, list):
        for item in value:
            yield from _documents(Parsed(item, origin), diagnostics)
    elif isinstance(value, dict):
        if parent_list:
            value = _inheriting_kind(parent_list, value)
        if _is_list(value):
            for item in value.get("items") or ():
                yield from _documents(Parsed(item, origin, value), diagnostics)
        else:
            yield Document(value, origin, repeated_keys=repeated_keys)
    elif value is not None:
        # It is not shown, since it could be anything: a key, a password.
        message = "this is plain text, and not an object with apiVersion and kind, or a CSV trace"
        diagnostics.fail(origin, (), message)


def _is_list(value: Json) -> bool:
    items, kind = value.get("items"), value.get("kind")
    if kind == BOUND_PODS:
        return False
    if items is None:
        return isinstance(kind, str) and kind.endswith("List") and "spec" not in value
    return isinstance(items, list)


def _inheriting_kind(parent_list: Json, item: Json) -> Json:
    kind = parent_list.get("kind")
    if not isinstance(kind, str) or ("kind" in item and "apiVersion" in item):
        return item
    item_kind = kind.removesuffix("List") if kind.endswith("List") else None
    inherited = {"kind": item_kind, "apiVersion": parent_list.get("apiVersion")}
    return {key: value for key, value in inherited.items() if value} | item


def from_python(values: Iterable[Any], limits: Limits) -> Iterator[Parsed]:
    """Copies of documents that the caller parsed, held to the same limits as files."""
    for index, value in enumerate(values, start=1):
        origin = Origin(f"document {index}")
        yield Parsed(_Copier(limits, origin).copy(value, 1), origin)


class _Copier:
    """A parser gives each alias as the same object again. It is copied once, and counted whole."""

    def __init__(self, limits: Limits, origin: Origin) -> None:
        self._limits = limits
        self._origin = origin
        self._copies: dict[tuple[int, int], tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def copy(self, value: Any, depth: int) -> Any:
        self._size += 1
        if not isinstance(value, dict | list | tuple):
            return self._scalar(value)
        if depth > self._limits.nesting_depth:
            raise too_deep(self._limits, self._origin)
        if known := self._copies.get((id(value), depth)):
            copy, size = known
            self._size += size
            self._aliased += size
            if self._aliased > self._limits.alias_nodes:
                raise too_many_aliases(self._limits, self._origin)
            return copy
        size_before = self._size
        if isinstance(value, dict):
            copy = {self._scalar(str(key)): self.copy(value[key], depth + 1) for key in value}
        else:
            copy = [self.copy(each, depth + 1) for each in value]
        self._copies[id(value), depth] = copy, self._size - size_before
        return copy

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, str):
            return str(value) if value.isascii() else value.encode(errors="replace").decode()
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, Integral) and int(value) in _INT64:
            return int(value)
        if isinstance(value, float):
            return number(float(value))
        if isinstance(value, date):
            return value.isoformat()
        message = f"holds a Python {type(value).__name__} that JSON has no form for"
        raise refuse(message, self._origin.file)
