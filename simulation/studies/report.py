"""An answer laid out for people, which is then printed as text or as Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Rows of cells. Markdown takes the first row as the header.
Table = list[list[str]]

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@$!]")


class Report(NamedTuple):
    paragraphs: Sequence[str]
    tables: Sequence[Table] = ()
    failures: Sequence[str] = ()


def as_markdown(report: Report, warnings: Sequence[str]) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    blocks = list(map(_escaped, report.paragraphs))
    for header, *rows in report.tables:
        rule = f"|---|{'--:|' * (len(header) - 1)}"
        blocks.append("\n".join([line(header), rule, *map(line, rows)]))
    notes = [*report.failures, *(f"Warning: {each}" for each in warnings)]
    blocks.append("\n".join(f"- {_escaped(note)}" for note in notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
