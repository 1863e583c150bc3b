"""The line of a field. It is looked up only when there is a problem, so good input pays nothing."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from simulation.loading.fields import Path

_LONGEST_DOCUMENT_LINES = 20_000


@dataclass
class Text:
    """A file's name and its UTF-8."""

    name: str
    data: bytes = field(repr=False)

    @cached_property
    def lines(self) -> list[bytes]:
        return self.data.splitlines()


def line_of(text: Text, line: int, column: int, path: Path) -> int:
    """The line of `path`, or of as much of it as exists, in the document at this position."""
    import yaml

    from simulation.loading.formats.yaml_text import Parser

    lines = text.lines[line - 1 : line + _LONGEST_DOCUMENT_LINES]
    if len(lines) < 2:
        return line
    first = lines[0].decode()[column:].encode()
    lines[0] = first if first.startswith(b"{") else b" " * column + first
    # JSON is YAML too, once it is not indented with tabs.
    parser = Parser(b"\n".join(lines).replace(b"\t", b" "))
    found = 0
    with suppress(yaml.YAMLError):
        *_, event = (parser.get_event() for _ in range(3))
        for step in path:
            entry = _enter(parser, event, step)
            if entry is None:
                break
            found, event = entry
    return line + found


def _enter(parser: Any, opening: Any, step: str | int) -> tuple[int, Any] | None:
    """Move to one entry of a collection. Gives its line and the first event of its value."""
    import yaml

    def skip(event: Any) -> None:
        depth = int(isinstance(event, yaml.CollectionStartEvent))
        while depth:
            event = parser.get_event()
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)

    if not isinstance(opening, yaml.CollectionStartEvent):
        return None
    index = 0
    while not isinstance(event := parser.get_event(), yaml.CollectionEndEvent):
        line = event.start_mark.line
        key: object = index
        if isinstance(opening, yaml.MappingStartEvent):
            key = getattr(event, "value", None)
            skip(event)
            event = parser.get_event()
        if key == step:
            return line, event
        skip(event)
        index += 1
    return None
