"""JSON: one value, or several in a row as jq writes them. A List is read item by item."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from simulation.loading.findings import Origin, refuse
from simulation.loading.formats.parsed import Parsed, number, too_deep
from simulation.loading.formats.positions import Text
from simulation.model.limits import Limits

_SPACE = re.compile(r"[ \t\r\n]*")
# Looking for repeated keys doubles the time, and only files that people typed have any.
_LONGEST_TYPED_BYTES = 1 << 20


class JsonReader:
    def __init__(self, text: Text, limits: Limits) -> None:
        self._text = text
        self._limits = limits
        # A character for each byte: offsets hold for both, and one emoji in a large dump
        # does not make all of it four times as wide.
        self._chars = text.data.decode("latin-1")
        self._at = 0
        self._counted_to = self._line_start = 0
        self._line = 1
        self._repeated: list[str] = []
        typed = len(text.data) <= _LONGEST_TYPED_BYTES
        self._decoder = json.JSONDecoder(
            parse_float=lambda digits: number(float(digits)),
            parse_constant=str,
            object_pairs_hook=self._entries if typed else None,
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
            reason = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise refuse(f"is not valid JSON: {reason}", self._text.name, error.lineno) from None

    def _document(self, origin: Origin) -> Iterator[Parsed]:
        pairs: dict[str, Any] = {}
        for _ in self._members("{", "}"):
            if self._peek() != '"':
                raise self._expected("a name in double quotes")
            key = self._value(depth=1)
            self._take(":")
            if key in pairs:
                self._repeated.append(key)
            if key == "items" and self._peek() == "[":
                pairs[key] = []
                yield from self._items(pairs, depth=2)
            else:
                pairs[key] = self._value(depth=1)
        yield self._parsed(pairs, origin, None)

    def _items(self, envelope: dict[str, Any], depth: int) -> Iterator[Parsed]:
        for _ in self._members("[", "]"):
            origin = self._origin()
            yield self._parsed(self._value(depth), origin, envelope)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a collection, for the caller to read it."""
        self._take(opening)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._take(",")
                self._peek()
                yield
            if self._peek() != closing:
                raise self._expected(f"',' or '{closing}'")
        self._take(closing)

    def _value(self, depth: int) -> Any:
        self._peek()
        start = self._at
        try:
            value, end = self._decoder.raw_decode(self._chars, start)
            if not (data := self._text.data[start:end]).isascii():
                value = self._decoder.decode(data.decode())
            # Writing it out again is the quickest way to measure its depth, and to be sure that
            # it can be stored.
            indented = orjson.dumps(value, option=orjson.OPT_INDENT_2)
        except json.JSONDecodeError:
            raise
        except (RecursionError, TypeError, ValueError) as error:
            if "recursion" in str(error).lower():
                raise too_deep(self._limits, self._origin()) from None
            message = "is not valid JSON: it has a huge number, or half of a Unicode character"
            raise refuse(message, self._text.name, self._origin().line) from None
        if b"\n" + b"  " * max(self._limits.nesting_depth - depth + 1, 1) in indented:
            raise too_deep(self._limits, self._origin())
        self._at = end
        return value

    def _entries(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in pairs:
            if key in entries:
                self._repeated.append(key.encode(errors="replace").decode())
            entries[key] = value
        return entries

    def _parsed(self, value: Any, origin: Origin, envelope: dict[str, Any] | None) -> Parsed:
        repeated = tuple((key, origin.line or 1) for key in self._repeated)
        self._repeated.clear()
        return Parsed(value, origin, envelope, repeated)

    def _peek(self) -> str:
        if space := _SPACE.match(self._chars, self._at):
            self._at = space.end()
        return self._chars[self._at : self._at + 1]

    def _take(self, character: str) -> None:
        if self._peek() != character:
            raise self._expected(f"'{character}'")
        self._at += 1

    def _expected(self, what: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(f"Expecting {what}", self._chars, self._at)

    def _origin(self) -> Origin:
        span = (self._counted_to, self._at)
        if (newline := self._chars.rfind("\n", *span)) >= 0:
            self._line += self._chars.count("\n", *span)
            self._line_start = newline + 1
        self._counted_to = self._at
        return Origin(self._text.name, self._line, self._at - self._line_start, self._text)
