"""What a run warned of, left out and assumed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from simulation.journal import RowKind
from simulation.kinds import KINDS
from simulation.model.caveats import MOST_OBJECTS, Assumption, Caveats, Missing, missing_entries
from simulation.model.not_simulated import with_names
from simulation.results.index.journal import Journal

CAVEAT_ROWS = (RowKind.WARNING, RowKind.MISSING, RowKind.ASSUMED)

_KEY = re.compile(r"(?<![\w./-])(?:[\w.-]+/)?([a-z][a-z.]*)/[\w.:*-]*\w(?![\w/])")
_TIME = re.compile(r" at (?:[\d.]+(?:ms|[dhms]))+\b")


class Remark(NamedTuple):
    """One of the `CAVEAT_ROWS`, with its two values."""

    kind: int
    entry: Any
    about: Any


def remarks_of(journal: Journal) -> list[Remark]:
    rows = journal.rows(*CAVEAT_ROWS)
    columns = (column[rows].tolist() for column in (journal.kind, journal.a, journal.b))
    return [
        Remark(kind, journal.value(a), journal.value(b))
        for kind, a, b in zip(*columns, strict=True)
    ]


def warnings(remarks: Iterable[Remark]) -> list[str]:
    """One line for each kind: warnings that differ only in their objects and times are one."""
    keys: dict[str, list[str]] = {}
    for text, key in _entries(remarks, RowKind.WARNING):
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


def caveats(remarks: list[Remark], *, recorded: bool = True) -> Caveats:
    """Release 0.1.0 `recorded` only the warnings."""
    if not recorded:
        return {"complete": None, "missing": None, "assumptions": None}
    missing = list(_missing(remarks))
    return {"complete": not missing, "missing": missing, "assumptions": _assumptions(remarks)}


def _missing(remarks: Iterable[Remark]) -> Iterator[Missing]:
    by_text: dict[str, list[str]] = {}
    for text, keys in _entries(remarks, RowKind.MISSING):
        by_text.setdefault(text, []).extend(keys)
    for text, keys in by_text.items():
        yield from missing_entries(text, keys)


def _assumptions(remarks: Iterable[Remark]) -> list[Assumption]:
    keys: dict[tuple[str, str], list[str]] = {}
    for entry, key in _entries(remarks, RowKind.ASSUMED):
        keys.setdefault((entry["name"], entry["text"]), []).extend([key] if key else [])
    return [
        {"name": name, "text": text, "objects": objects[:MOST_OBJECTS], "count": len(objects)}
        for (name, text), objects in keys.items()
    ]


def _entries(remarks: Iterable[Remark], kind: int) -> list[tuple[Any, Any]]:
    return [(entry, about) for own_kind, entry, about in remarks if own_kind == kind]
