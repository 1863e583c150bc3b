"""YAML. Values are built here from libyaml's events, so that limits apply as they are met."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from simulation.loading.diagnostics import Origin, refuse
from simulation.loading.formats.parsed import Parsed, too_deep, too_many_aliases
from simulation.loading.formats.positions import Text
from simulation.loading.formats.yaml_scalars import resolve, tagged
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits

Parser: Any = yaml.CBaseLoader

_MERGE_TAGS = ("!", "tag:yaml.org,2002:merge")
# A long string counts as one value for each so many characters, when an alias repeats it.
_CHARACTERS_PER_VALUE = 64
_EMBEDDED_LIMITS = Limits(nesting_depth=10, alias_nodes=10_000)


@dataclass(slots=True)
class _Anchored:
    value: Any
    size: int
    height: int


class YamlReader:
    """Reads one file."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._aliased = 0
        self._size = 0
        self._deepest = 0
        self._anchors: dict[str, _Anchored] = {}
        self._merged: dict[int, dict[str, Any]] = {}
        self._repeated_keys: list[tuple[str, int]] = []

    def parse(self, text: Text) -> Iterator[Parsed]:
        """The documents, with the items of a List one by one."""
        with _refusing_bad_syntax(text, self._limits):
            for event in self._first_events(text):
                yield from self._document(event)

    def values(self, text: Text) -> list[Any]:
        """The documents, each one whole."""
        with _refusing_bad_syntax(text, self._limits):
            return [self._value(event, 1) for event in self._first_events(text)]

    def _first_events(self, text: Text) -> Iterator[Any]:
        self._text = text
        self._next = Parser(text.data).get_event
        while event := self._next():
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                self._merged.clear()
                yield self._next()

    def _document(self, event: Any) -> Iterator[Parsed]:
        origin = self._origin(event)
        if isinstance(event, yaml.SequenceStartEvent):
            yield from self._items({}, depth=2)
            yield Parsed(None, origin)
        elif isinstance(event, yaml.MappingStartEvent):
            body: dict[str, Any] = {}
            while type(key := self._next()) is not yaml.MappingEndEvent:
                name, first = self._key(key), self._next()
                if name == "items" and type(first) is yaml.SequenceStartEvent and not first.anchor:
                    body[name] = []
                    yield from self._items(body, depth=3)
                else:
                    self._put(body, name, key, first, 2)
            yield Parsed(body, origin, None, self._take_repeated_keys())
        else:
            yield Parsed(self._value(event, 1), origin)

    def _items(self, parent_list: dict[str, Any], depth: int) -> Iterator[Parsed]:
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            item = self._value(event, depth)
            yield Parsed(item, self._origin(event), parent_list, self._take_repeated_keys())

    def _value(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if not event.anchor:
            return self._build(event, depth)
        size_before, deepest_before = self._size, self._deepest
        self._deepest = depth - 1
        value = self._build(event, depth)
        height = self._deepest - depth + 1
        self._anchors[event.anchor] = _Anchored(value, self._size - size_before, height)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _build(self, event: Any, depth: int) -> Any:
        self._size += 1
        if type(event) is yaml.ScalarEvent:
            text = event.value
            self._size += len(text) // _CHARACTERS_PER_VALUE
            if event.tag:
                return self._tagged(event)
            return text if event.style else resolve(text)
        if depth > self._deepest:
            self._reach(depth, event)
        if type(event) is yaml.SequenceStartEvent:
            values = []
            while type(event := self._next()) is not yaml.SequenceEndEvent:
                values.append(self._value(event, depth + 1))
            return values
        entries: dict[str, Any] = {}
        while type(key := self._next()) is not yaml.MappingEndEvent:
            self._put(entries, self._key(key), key, self._next(), depth + 1)
        return entries

    def _key(self, event: Any) -> str:
        key = self._value(event, 1) if not isinstance(event, yaml.CollectionStartEvent) else []
        if isinstance(key, dict | list):
            raise self._invalid("a key must be a single value", event)
        return key if isinstance(key, str) else json.dumps(key)

    def _tagged(self, event: Any) -> Any:
        try:
            return tagged(event.tag, event.value)
        except ValueError:
            raise self._invalid("a !!binary value is not base64", event) from None

    def _put(self, entries: dict[str, Any], name: str, key: Any, first: Any, depth: int) -> None:
        """Reads the value that begins with the event `first`."""
        value = self._value(first, depth)
        if name == "<<" and _is_merge(key):
            sources = value if type(first) is yaml.SequenceStartEvent else [value]
            if not all(isinstance(each, dict) for each in sources):
                raise self._invalid("<< takes a map, or a list of maps", key)
            # To kubectl a merge overrides the keys above it. In a list of maps, the first wins.
            for source in reversed(sources):
                entries.update(source)
            self._merged[id(entries)] = entries
            return
        # To override what a merge brought in is no mistake.
        if name in entries and id(entries) not in self._merged:
            self._repeated_keys.append((name, key.start_mark.line + 1))
        entries[name] = value

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            raise self._invalid("an alias has no anchor. Quote a value that begins with *", event)
        self._size += anchored.size
        self._aliased += anchored.size
        if self._aliased > self._limits.alias_nodes:
            raise too_many_aliases(self._limits, self._origin(event))
        self._reach(depth - 1 + anchored.height, event)
        return anchored.value

    def _reach(self, depth: int, event: Any) -> None:
        if depth > self._limits.nesting_depth:
            raise too_deep(self._limits, self._origin(event))
        self._deepest = max(self._deepest, depth)

    def _invalid(self, reason: str, event: Any) -> InvalidInput:
        return refuse(f"is not valid YAML: {reason}", self._text.name, event.start_mark.line + 1)

    def _origin(self, event: Any) -> Origin:
        mark = event.start_mark
        return Origin(self._text.name, mark.line + 1, mark.column, self._text)

    def _take_repeated_keys(self) -> tuple[tuple[str, int], ...]:
        repeated = tuple(self._repeated_keys)
        self._repeated_keys.clear()
        return repeated


def _is_merge(key: Any) -> bool:
    """Whether a `<<` is the merge key, and not an ordinary one in quotes."""
    if type(key) is not yaml.ScalarEvent:
        return False
    return key.tag in _MERGE_TAGS if key.tag else not key.style


def parse_embedded(source: str) -> Any:
    """The value that an annotation holds as text."""
    values = YamlReader(_EMBEDDED_LIMITS).values(Text("", source.encode()))
    return values[0] if values else None


@contextmanager
def _refusing_bad_syntax(text: Text, limits: Limits) -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        refusal = _syntax_error(error, text)
        # libyaml looks ahead along a line, and so may reach its own limit before we reach ours.
        if "nesting depth" in str(refusal):
            refusal = too_deep(limits, Origin(text.name, refusal.problems[0].line))
        raise refusal from None


def _syntax_error(error: yaml.YAMLError, text: Text) -> InvalidInput:
    """libyaml's reason and the line. The text itself is left out: it may be a Secret's."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        line = text.data.count(b"\n", 0, getattr(error, "position", 0)) + 1
        return refuse("is not valid YAML: it has a control character", text.name, line)
    index = error.problem_mark.line
    message = f"is not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line != index:
        message += f", {error.context} that begins on line {error.context_mark.line + 1}"
    line_text = b"".join(text.lines[index : index + 1]).lstrip(b" ")
    if line_text.startswith(b"\t"):
        message += ". Indent with spaces, not tabs"
    elif line_text.startswith(b"```"):
        message += ". Remove the ``` lines"
    elif "\N{NO-BREAK SPACE}".encode() in b"".join(text.lines[: index + 1]):
        message += ". The text has no-break spaces, as a copy from a web page may: use plain ones"
    return refuse(message, text.name, min(index + 1, len(text.lines)))
