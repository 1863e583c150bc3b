"""The merge of `kubectl apply`.

What the new manifest gives is set. What it omits is removed if it was last applied, and is
otherwise somebody else's, and stays.
"""

from dataclasses import dataclass
from typing import Any

from simulation.loading.applying.field_sets import (
    SERVER_SIDE,
    SHARED,
    WHOLE,
    FieldSet,
    by_id,
    merges_by_entry,
)
from simulation.model.objects import Json


def three_way_merge(live: Json, applied: FieldSet, new: Json, *, strategic: bool = True) -> Json:
    """Only built-in kinds are `strategic`. A custom resource's lists are replaced whole."""
    return _Merge(strategic, SERVER_SIDE in applied).maps(live, applied, new)


@dataclass(frozen=True)
class _Merge:
    strategic: bool
    server_side: bool

    def maps(self, live: Json, applied: FieldSet, new: Json, *, entries_of: str = "") -> Json:
        merged = {}
        for key, current in (live | new).items():
            ours, name = applied.get(key), "" if entries_of else key
            if key in new:
                merged[key] = self._values(name, live.get(key), ours, new[key])
                # Each of these is one of several sorts, so what it does not give must go.
                # Server-side, the defaults of a strategy are nobody's, and stay.
                is_strategy = name == "strategy" and not self.server_side
                if self.strategic and (entries_of == "volumes" or is_strategy):
                    merged[key] = _only(merged[key], new[key])
            elif ours is None:
                merged[key] = current
            elif isinstance(ours, dict) and SHARED in ours:
                nothing: Any = [] if isinstance(current, list) else {}
                if theirs := self._values(name, current, ours, nothing):
                    merged[key] = theirs
        return merged

    def _values(self, name: str, live: Any, applied: Any, new: Any) -> Any:
        if applied == WHOLE:
            return new
        applied = applied if isinstance(applied, dict) else {}
        if isinstance(live, dict) and isinstance(new, dict):
            return self.maps(live, applied, new)
        if self.strategic and merges_by_entry(name, live) and merges_by_entry(name, new):
            before, given = by_id(name, live), by_id(name, new)
            merged = self.maps(before, applied, given, entries_of=name)
            theirs = [key for key in merged if key not in given]
            return [merged[key] for key in _in_order(list(given), theirs, list(before))]
        return new


def _only(merged: Any, new: Any) -> Any:
    return {key: merged[key] for key in new} if isinstance(new, dict) else merged


def _in_order(given: list[str], theirs: list[str], live: list[str]) -> list[str]:
    """The manifest's order. Others' entries stay ahead of those that they came before."""
    place = {key: number for number, key in enumerate(live)}
    ordered, waiting = [], theirs[::-1]
    for key in given:
        while waiting and place[waiting[-1]] < place.get(key, -1):
            ordered.append(waiting.pop())
        ordered.append(key)
    return ordered + waiting[::-1]
