"""The arguments with which a list is asked for, and their checks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from simulation.model.errors import InvalidInput, Problem
from simulation.model.selectors import Labels, Selector
from simulation.model.times import Duration, parse_duration
from simulation.results.index import Index
from simulation.results.index.arrays import Ints
from simulation.results.index.journal import Journal

_Items = TypeVar("_Items", Ints, list[Any])


class QueryOptions(TypedDict, total=False):
    """`phases` is for pods. For events, `about` is an object's key and `since` a duration."""

    at: Duration | None
    selector: str | None
    namespace: str | None
    name: str | None
    search: str | None
    state: str | None
    phases: Sequence[str] | None
    node: str | None
    workload: str | None
    about: str | None
    since: Duration | None
    sort: str | None
    limit: int | None
    offset: int


def invalid(field: str, message: str, reason: str = "FieldValueInvalid") -> InvalidInput:
    return InvalidInput([Problem(message, reason, field)])


def one_of(field: str, value: str, allowed: Collection[str]) -> str:
    if value not in allowed:
        message = f"{value!r} is not supported: use {', '.join(allowed)}"
        raise invalid(field, message, "FieldValueNotSupported")
    return value


def instant(journal: Journal, at: Duration | None) -> int:
    """The time that `at` names, or the journal's end if that comes first."""
    return journal.end_ms if at is None else min(_duration("at", at), journal.end_ms)


def _duration(field: str, value: Duration) -> int:
    try:
        return parse_duration(value)
    except ValueError as error:
        raise invalid(field, str(error)) from None


@dataclass(frozen=True, kw_only=True)
class Query:
    """`search` is in lower case. A filter that is empty lets everything through."""

    at_ms: int
    stop: int
    since_ms: int
    selector: Selector
    namespace: str
    name: str
    search: str
    state: str
    phases: tuple[str, ...] | None
    node: str
    workload: str
    about: str
    sort: str
    limit: int | None
    offset: int

    @classmethod
    def of(cls, journal: Journal, options: QueryOptions) -> "Query":
        if unknown := options.keys() - QueryOptions.__annotations__.keys():
            raise TypeError(f"unexpected argument {min(unknown)!r}")
        try:
            selector = Selector.parse(options.get("selector") or "")
        except ValueError as error:
            raise invalid("selector", str(error)) from None
        limit, offset = options.get("limit", 100), options.get("offset", 0)
        for field, number in (("limit", limit or 0), ("offset", offset)):
            if number < 0:
                raise invalid(field, f"{number} is negative: it must be 0 or more")
        at_ms = instant(journal, options.get("at"))
        phases = options.get("phases")
        return cls(
            at_ms=at_ms,
            stop=journal.stop(at_ms),
            since_ms=_duration("since", options.get("since") or 0),
            selector=selector,
            namespace=options.get("namespace") or "",
            name=options.get("name") or "",
            search=(options.get("search") or "").strip().lower(),
            state=options.get("state") or "",
            phases=None if phases is None else tuple(phases),
            node=options.get("node") or "",
            workload=options.get("workload") or "",
            about=options.get("about") or "",
            sort=options.get("sort") or "",
            limit=limit,
            offset=offset,
        )

    def finds(self, labels: Labels) -> bool:
        return any(self.search in f"{key}={value}".lower() for key, value in labels.items())

    def sort_key(self, allowed: Sequence[str]) -> str:
        """The first of `allowed` is the default."""
        return one_of("sort", self.sort.removeprefix("-") or allowed[0], allowed)

    def ordered(self, items: Ints, *keys: NDArray[Any]) -> Ints:
        """By the first key, reversed if that was asked for, and then by the others."""
        first = -keys[0][items] if self.sort.startswith("-") else keys[0][items]
        return items[np.lexsort((*(key[items] for key in keys[:0:-1]), first))]

    def page(self, items: _Items) -> _Items:
        return items[self.offset : None if self.limit is None else self.offset + self.limit]


def cached_while_paging(select: Callable[[Index, Query], Ints]) -> Callable[[Index, Query], Ints]:
    """Cache the latest selection, so that a long list is not selected again for each page."""

    @wraps(select)
    def remembering(index: Index, query: Query) -> Ints:
        whole = replace(query, limit=None, offset=0)
        latest: tuple[Query, Ints] | None = index.cache.get((select,))
        if latest is None or latest[0] != whole:
            latest = index.cache[select,] = whole, select(index, whole)
        return latest[1]

    return remembering


def is_among(places: Ints, names: Sequence[str], wanted: str) -> NDArray[np.bool_]:
    """Whether each place stands for the wanted name."""
    return np.isin(places, [place for place, name in enumerate(names) if name == wanted])
