"""What a run warned of, left out and assumed."""

import re
from collections.abc import Iterator
from typing import Any

from simulation.journal import NONE, RowKind
from simulation.kinds import KINDS
from simulation.model.caveats import MOST_OBJECTS, Assumption, Caveats, Missing, missing_entries
from simulation.model.not_simulated import with_names
from simulation.results.index.journal import Journal

_KEY = re.compile(r"(?<![\w./-])(?:[\w.-]+/)?([a-z][a-z.]*)/[\w.:*-]*\w(?![\w/])")
_TIME = re.compile(r" at (?:[\d.]+(?:ms|[dhms]))+\b")


def warnings(journal: Journal) -> list[str]:
    """One line for each kind: warnings that differ only in their objects and times are one."""
    keys: dict[str, list[str]] = {}
    for text, key in _entries(journal, RowKind.WARNING):
        keys.setdefault(text, []).extend([key] if key else [])
    by_kind: dict[str, list[str]] = {}
    for text in keys:
        kind = _KEY.sub(lambda match: "" if _is_key(match) else match[0], _TIME.sub("", text))
        by_kind.setdefault(kind, []).append(text)
    return [_line(alike, keys) for alike in by_kind.values()]


def _line(alike: list[str], keys: dict[str, list[str]]) -> str:
    first, *others = alike
    line = with_names(first, dict.fromkeys(key for text in alike for key in keys[text]))
    if not others:
        return line
    subjects = (next(filter(_is_key, _KEY.finditer(text)), None) for text in others)
    names = dict.fromkeys(match[0] for match in subjects if match)
    return with_names(f"{line.rstrip('.')}. {len(others):,} more like this", names)


def _is_key(match: re.Match[str]) -> bool:
    return KINDS.named(match[1]) is not None


def caveats(journal: Journal) -> Caveats:
    if not journal.run.get("has_caveats"):
        return {"complete": None, "missing": None, "assumptions": None}
    missing = list(_missing(journal))
    return {"complete": not missing, "missing": missing, "assumptions": _assumptions(journal)}


def _missing(journal: Journal) -> Iterator[Missing]:
    by_text: dict[str, list[str]] = {}
    for text, keys in _entries(journal, RowKind.MISSING):
        by_text.setdefault(text, []).extend(keys)
    for text, keys in by_text.items():
        yield from missing_entries(text, keys)


def _assumptions(journal: Journal) -> list[Assumption]:
    keys: dict[tuple[str, str], list[str]] = {}
    for entry, key in _entries(journal, RowKind.ASSUMED):
        keys.setdefault((entry["name"], entry["text"]), []).extend([key] if key else [])
    return [
        {"name": name, "text": text, "objects": objects[:MOST_OBJECTS], "count": len(objects)}
        for (name, text), objects in keys.items()
    ]


def _entries(journal: Journal, kind: int) -> Iterator[tuple[Any, Any]]:
    rows = journal.rows(kind)
    for a, b in zip(journal.a[rows].tolist(), journal.b[rows].tolist(), strict=True):
        yield journal.value(a), None if b == NONE else journal.value(b)
