"""Keeps one copy of a large request in memory, where Django and the parsers would make six.

Before Django sees such a body, each of its texts is replaced by a short token, and stays where it
was in the buffer. `BodyParser` parses what is left as usual, and puts back views of the texts.
"""

import asyncio
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.conf import settings
from django.utils.http import parse_header_parameters

SCOPE_KEY = "kubesim.texts"
HOW_TO_SEND = 'Send YAML as {"manifests": "..."}, or as files in a form (curl -F files=@app.yaml).'

_MOST_OTHER_BYTES = 8 * 1024 * 1024
_SHORTEST_TEXT = 256
_TEXT_BEGINS = re.compile(rb'[{,]\s*+"(?:manifests|text)"\s*+:\s*+"')
# Up to 4 MB of a JSON string, which ends within neither a character nor an escape.
_PIECE_OF_STRING = re.compile(
    rb'(?:[^"\\]{1,4096}+[\x80-\xbf]{0,3}+|\\u[dD][89abAB]..\\u....|\\u....|\\.){1,1024}+'
)

# Where a text begins and ends in the body, and the text.
_Span = tuple[int, int, memoryview]


class UnreadableBody(ValueError):
    """The message is for the user."""


@dataclass
class Texts:
    """What was taken out of a body, by token, or why that failed."""

    by_token: dict[str, memoryview] = field(default_factory=dict)
    problem: str = ""

    def put_back(self, value: Any, path: tuple[str, ...] = ()) -> Any:
        if isinstance(value, dict):
            return {key: self.put_back(each, (*path, key)) for key, each in value.items()}
        if isinstance(value, list):
            return [self.put_back(each, path) for each in value]
        token = value.decode("latin-1") if isinstance(value, bytes) else value
        if token not in self.by_token:
            return value
        text = self.by_token[token]
        return (
            text if path in [("manifests",), ("files", "text")] else str(text, "utf-8", "replace")
        )


def setting_texts_aside(application: Any) -> Any:
    """Wraps Django. The body comes as one message, as `serving.receiving` sends it."""

    async def wrapped(scope: Any, receive: Any, send: Any) -> None:
        unread = [await receive()]
        body = unread[0].get("body", b"")
        if len(body) > settings.KUBESIM_INLINE_INPUT_BYTES and scope["path"].startswith("/api/"):
            headers = dict(scope["headers"])
            content_type = headers.get(b"content-type", b"").decode("latin-1")
            body, texts = await asyncio.to_thread(_set_aside, body, content_type)
            others = [header for header in scope["headers"] if header[0] != b"content-length"]
            scope["headers"] = [*others, (b"content-length", b"%d" % len(body))]
            scope[SCOPE_KEY], unread[0]["body"] = texts, body

        async def receive_again() -> Any:
            return unread.pop() if unread else await receive()

        try:
            await application(scope, receive_again, send)
        finally:
            # A request is part of cycles, which may not be collected before the next upload.
            scope.get(SCOPE_KEY, Texts()).by_token.clear()

    return wrapped


def _set_aside(body: bytearray, content_type: str) -> tuple[bytes, Texts]:
    rest, texts, position = bytearray(), Texts(), 0

    def keep(end: int) -> None:
        if len(rest) + end - position > _MOST_OTHER_BYTES:
            most = f"{_MOST_OTHER_BYTES // settings.MEGABYTE} MB"
            raise UnreadableBody(f"Only manifests and files may take over {most}. {HOW_TO_SEND}")
        rest.extend(body[position:end])

    try:
        kind, parameters = parse_header_parameters(content_type)
        boundary = parameters.get("boundary") if kind == "multipart/form-data" else None
        for start, end, text in _parts(body, boundary) if boundary else _strings(body):
            keep(start)
            token = secrets.token_hex(16)
            rest.extend(token.encode())
            texts.by_token[token], position = text, end
        keep(len(body))
    except ValueError as error:
        return b"{}", Texts(problem=str(error))
    return bytes(rest), texts


def _parts(body: bytearray, boundary: str) -> Iterator[_Span]:
    delimiter, position = f"\r\n--{boundary}".encode("latin-1"), 0
    while (end := body.find(delimiter, position)) >= 0:
        start = body.find(b"\r\n\r\n", position, min(end, position + 4096)) + 4
        is_long = position < start <= end - _SHORTEST_TEXT
        if is_long and b"transfer-encoding: base64" not in body[position:start].lower():
            yield start, end, memoryview(body)[start:end]
        position = end + len(delimiter)


def _strings(body: bytearray) -> Iterator[_Span]:
    """Each is decoded over itself, which it always fits."""
    view, position = memoryview(body), 0
    while opening := _TEXT_BEGINS.search(body, position):
        start = written = position = opening.end()
        while piece := _PIECE_OF_STRING.match(body, position):
            try:
                decoded = orjson.loads(b'"%s"' % piece[0]).encode()
            except orjson.JSONDecodeError as error:
                raise UnreadableBody(f"The body is not JSON: {error.msg}. {HOW_TO_SEND}") from None
            view[written : written + len(decoded)] = decoded
            written, position = written + len(decoded), piece.end()
        yield start, position, view[start:written]
