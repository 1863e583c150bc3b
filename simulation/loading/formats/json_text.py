"""JSON: one value, or several in a row as jq writes them.

The text is decoded a block at a time and a List is parsed item by item, so that a large dump is
never in memory whole.
"""

import gc
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from simulation.loading.diagnostics import Origin, refuse
from simulation.loading.formats.parsed import Parsed, parse_number, too_deep
from simulation.loading.formats.positions import Text
from simulation.model.limits import Limits

_BLOCK_CHARACTERS = 1 << 20
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# Looking for repeated keys doubles the time, and only files that people typed have any.
_LONGEST_TYPED_BYTES = 1 << 20


class JsonReader:
    def __init__(self, text: Text, limits: Limits) -> None:
        self._text = text
        self._limits = limits
        self._stream = io.TextIOWrapper(io.BytesIO(text.data), encoding="utf-8", newline="")
        self._buffer = ""
        self._at = 0
        # Lines are counted only when a place is asked for: up to `_counted` in the buffer so far.
        self._counted = self._column = 0
        self._line = 1
        self._repeated: list[str] = []
        self._decoder = json.JSONDecoder(
            parse_int=parse_number,
            parse_float=parse_number,
            parse_constant=str,
            object_pairs_hook=self._entries if len(text.data) <= _LONGEST_TYPED_BYTES else None,
        )

    def parse(self) -> Iterator[Parsed]:
        try:
            while first := self._peek():
                origin = self._origin()
                if first == "[":
                    yield from self._items({}, depth=1)
                    yield Parsed(None, origin)
                else:
                    yield from self._document(origin)
        except json.JSONDecodeError as error:
            line = self._line + self._buffer.count("\n", self._counted, error.pos)
            reason = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise refuse(f"is not valid JSON: {reason}", self._text.name, line) from None
        except RecursionError:
            raise too_deep(self._limits, self._origin()) from None

    def _document(self, origin: Origin) -> Iterator[Parsed]:
        body: dict[str, Any] = {}
        for _ in self._members("{", "}"):
            if self._peek() != '"':
                raise self._expected("a name in double quotes")
            key = self._value(depth=1)
            self._take(":")
            first = self._peek()
            if key in body:
                self._repeated.append(key)
            if key == "items" and first == "[":
                body[key] = []
                yield from self._items(body, depth=2)
            else:
                body[key] = self._value(depth=1)
        yield self._parsed(body, origin, None)

    def _items(self, parent_list: dict[str, Any], depth: int) -> Iterator[Parsed]:
        for _ in self._members("[", "]"):
            origin = self._origin()
            yield self._parsed(self._value(depth), origin, parent_list)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a collection, for the caller to read it."""
        self._take(opening)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._at += 1
                self._peek()
                yield
        self._take(closing, f"',' or '{closing}'")

    def _value(self, depth: int) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
                break
            except json.JSONDecodeError:
                # The value may go on past the end of the buffer.
                if not self._read_more():
                    raise
        # Counting its brackets is quicker than measuring it, and nearly always enough.
        room, text = self._limits.nesting_depth - depth, self._buffer[self._at : end]
        if text.count("{") + text.count("[") > room and _height(value) > room:
            raise too_deep(self._limits, self._origin())
        if _SURROGATE.search(text):
            try:
                orjson.dumps([value, self._repeated])
            except TypeError:
                raise self._expected("both halves of a Unicode surrogate pair") from None
        self._at = end
        return value

    def _entries(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in pairs:
            if key in entries:
                self._repeated.append(key)
            entries[key] = value
        return entries

    def _parsed(self, value: Any, origin: Origin, parent_list: dict[str, Any] | None) -> Parsed:
        if not self._repeated:
            return Parsed(value, origin, parent_list)
        repeated = tuple((key, origin.line or 1) for key in self._repeated)
        self._repeated.clear()
        return Parsed(value, origin, parent_list, repeated)

    def _peek(self) -> str:
        """Skips white space, and gives the next character, or nothing at the end of the file."""
        while True:
            found = _NOT_SPACE.search(self._buffer, self._at)
            self._at = found.start() if found else len(self._buffer)
            # Half of a number would parse, so the buffer always reaches well past its end.
            if len(self._buffer) - self._at > 1000 or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _take(self, character: str, expected: str = "") -> None:
        if self._peek() != character:
            raise self._expected(expected or f"'{character}'")
        self._at += 1

    def _count_lines(self) -> None:
        if (newline := self._buffer.rfind("\n", self._counted, self._at)) >= 0:
            self._line += self._buffer.count("\n", self._counted, self._at)
            self._column, self._counted = 0, newline + 1
        self._column += self._at - self._counted
        self._counted = self._at

    def _read_more(self) -> bool:
        if more := self._stream.read(max(_BLOCK_CHARACTERS, len(self._buffer) - self._at)):
            self._count_lines()
            self._buffer = self._buffer[self._at :] + more
            self._at = self._counted = 0
        return bool(more)

    def _expected(self, what: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(f"Expecting {what}", self._buffer, self._at)

    def _origin(self) -> Origin:
        self._count_lines()
        return Origin(self._text.name, self._line, self._column, self._text)


def _height(value: Any) -> int:
    """How many lists and maps are nested in a value. `gc` walks them several times as fast."""
    height, level = 0, [value]
    while level := gc.get_referents(*level):
        height += 1
    return height
