"""What a run warned of, left out and assumed."""

from collections.abc import Iterator
from typing import Any

from simulation.journal import NONE, RowKind
from simulation.model.not_simulated import with_names
from simulation.model.summary import Assumption, Caveats, Missing
from simulation.results.index.journal import Journal

_MOST_OBJECTS = 100


def warnings(journal: Journal) -> list[str]:
    keys: dict[str, list[str]] = {}
    for text, key in _entries(journal, RowKind.WARNING):
        keys.setdefault(text, []).extend([key] if key else [])
    return [with_names(text, named) for text, named in keys.items()]


def caveats(journal: Journal) -> Caveats:
    if not journal.run.get("has_caveats"):
        return {"complete": None, "missing": None, "assumptions": None}
    missing = list(_missing(journal))
    return {"complete": not missing, "missing": missing, "assumptions": _assumptions(journal)}


def _missing(journal: Journal) -> Iterator[Missing]:
    by_text: dict[str, dict[str, None]] = {}
    for text, keys in _entries(journal, RowKind.MISSING):
        by_text.setdefault(text, {}).update(dict.fromkeys(keys))
    for text, keys in by_text.items():
        for number, key in zip(range(1, _MOST_OBJECTS + 1), keys, strict=False):
            count = 1 if number < _MOST_OBJECTS else len(keys) - number + 1
            yield {"object": key, "count": count, "text": text}


def _assumptions(journal: Journal) -> list[Assumption]:
    keys: dict[tuple[str, str], list[str]] = {}
    for entry, key in _entries(journal, RowKind.ASSUMED):
        keys.setdefault((entry["name"], entry["text"]), []).extend([key] if key else [])
    return [
        {"name": name, "text": text, "objects": objects[:_MOST_OBJECTS], "count": len(objects)}
        for (name, text), objects in keys.items()
    ]


def _entries(journal: Journal, kind: int) -> Iterator[tuple[Any, Any]]:
    rows = journal.rows(kind)
    for a, b in zip(journal.a[rows].tolist(), journal.b[rows].tolist(), strict=True):
        yield journal.value(a), None if b == NONE else journal.value(b)
