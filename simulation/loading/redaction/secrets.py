"""A user's text without its Secrets and kubeconfigs.

The text is taken a document at a time. One with no sign of credentials is kept as it is. One
with a sign is parsed, and written anew if anything in it has to go; of a List, only those items
are. One that cannot be parsed is cut out whole, and leaves a stub that fails to load for the same
reason.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import orjson
import yaml

from simulation.loading.diagnostics import Diagnostics
from simulation.loading.formats.files import parse
from simulation.loading.formats.parsed import unwrap
from simulation.loading.formats.positions import Text
from simulation.loading.formats.wrong_files import (
    REDACTED_KIND,
    is_kubeconfig,
    refuse_kubectl_output,
)
from simulation.loading.recognition import is_read, without_secret_fields
from simulation.loading.sources import Source, check_size, utf8
from simulation.loading.writing import dump
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import Json

_COLON = rb"""[\\"' ]{0,3}:"""
# Patterns of their own, because one that begins with a literal is found ten times as fast.
_SECRET_KIND = rb"kind\W{0,8}(?:[Ss]ecret(?!Store|Provider)|Config\b)"
_SURE_SIGNS = tuple(map(re.compile, (_SECRET_KIND, b"PRIVATE KEY", b"client-key-data")))
_SIGNS = _SURE_SIGNS + tuple(
    re.compile(sign)
    for sign in (
        rb"data(?<!metadata)" + _COLON,
        *(word + _COLON for word in (b"stringData", b"users", b"token", b"password")),
        rb"current-context",
        rb"Data\r?\n====",
    )
)
_BEFORE_SEPARATOR = re.compile(rb"(?<=\n)(?=---(?:\s|$))")
_COMMENT_BLOCK = re.compile(rb"^[ \t]*#.*(?:\n\s*#.*)*", re.MULTILINE)
_COMMENT_LINE = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_WORD = re.compile(r"[\w./-]{1,100}")
_NOTE = "# Credentials were cut out of this document, and any comments with them.\n"
_ITEM_NOTE = "# Credentials were cut out of this item, and any comments next to it."
_LIST_FIELDS = {"apiVersion", "kind", "metadata", "items"}
_ITEM_START = re.compile(r" *- +")
LARGEST_YAML_BYTES = 1 << 20


def redact(source: Source, limits: Limits | None = None) -> str:
    """Raises InvalidInput only for bytes that are not text, or are past the limit on size."""
    limits = limits or Limits()
    check_size(source.name, len(source.data), limits.input_bytes, limits)
    return "".join(_redact_piece(piece, limits) for piece in pieces(utf8(source)))


def pieces(data: bytes) -> list[bytes]:
    """The text of each YAML document."""
    return _BEFORE_SEPARATOR.split(data) if b"\n---" in data else [data]


def _has(signs: tuple[re.Pattern[bytes], ...], data: bytes) -> bool:
    return any(sign.search(data) for sign in signs)


def _blank_if_secret(comments: re.Match[bytes]) -> bytes:
    """A Secret that is commented out goes. A remark that only mentions one stays."""
    block = comments[0]
    is_secret = _has(_SURE_SIGNS, block) and _has(_SIGNS[1:], block)  # The first is its kind.
    return _COMMENT_LINE.sub(b"#", block) if is_secret else block


def _redact_piece(piece: bytes, limits: Limits) -> str:
    if not _has(_SIGNS, piece):
        return piece.decode()
    piece = _COMMENT_BLOCK.sub(_blank_if_secret, piece) if b"#" in piece else piece
    try:
        # Read twice, so that a large dump with nothing to cut is never in memory whole.
        if all(_redacted(body) == body for body in bodies(piece, limits)):
            return piece.decode()
        with suppress(InvalidInput, yaml.YAMLError):
            if text := _with_items_redacted(piece, limits):
                return text
        return written_anew(piece, map(_redacted, bodies(piece, limits)))
    except InvalidInput as error:
        problem = error.problems[0]
        stub = orjson.dumps({"kind": REDACTED_KIND, "fault": problem.message}).decode()
        return _in_place_of(piece, stub + "\n", problem.line or 1)


def _with_items_redacted(piece: bytes, limits: Limits) -> str | None:
    """A List whose other items keep their lines, or None if that is not surely safe."""
    if b"#" not in piece or len(piece) > LARGEST_YAML_BYTES:
        return None
    text, old = piece.decode(), list(bodies(piece, limits))
    items = _plain_items(text)
    if items is None or len(items.value) != len(old):
        return None
    lines = text.splitlines(keepends=True)
    newline = "\r\n" if "\r\n" in text else "\n"
    marks = [*(item.start_mark for item in items.value), items.end_mark]
    for body, (start, end) in zip(old, pairwise(marks), strict=True):
        dash = lines[start.line][: start.column]
        if not _ITEM_START.fullmatch(dash):
            return None
        if (new := _redacted(body)) != body:
            # A comment may repeat a credential, so all that lies between its neighbours goes.
            top = start.line
            while top and lines[top - 1].lstrip()[:1] in ("", "#"):
                top -= 1
            lines[top : end.line] = [newline] * (end.line - top)
            lines[start.line] = f"{dash}{orjson.dumps(new).decode()} {_ITEM_NOTE}{newline}"
    text = "".join(lines)
    return text if list(bodies(text.encode(), limits)) == list(map(_redacted, old)) else None


def _plain_items(text: str) -> yaml.SequenceNode | None:
    """The items of a List that has no anchor or field of its own where a credential could stay."""
    if any(isinstance(each, yaml.AnchorToken) for each in yaml.scan(text, yaml.CBaseLoader)):
        return None
    root = yaml.compose(text, yaml.CBaseLoader)
    if not isinstance(root, yaml.MappingNode):
        return None
    fields = {str(key.value): value for key, value in root.value}
    items = fields.get("items")
    if not isinstance(items, yaml.SequenceNode) or len(fields) != len(root.value):
        return None
    around = text[: items.start_mark.index] + text[items.end_mark.index :]
    is_plain = fields.keys() <= _LIST_FIELDS and not _has(_SIGNS, around.encode())
    return items if is_plain else None


def written_anew(piece: bytes, manifests: Iterable[Json]) -> str:
    """The manifests as a text to put in the piece's place."""
    kept = [orjson.dumps(manifest).decode() for manifest in manifests]
    if len(piece) > LARGEST_YAML_BYTES:
        items = ",\n".join(kept)
        return _in_place_of(
            piece, f'{{"apiVersion": "v1", "kind": "List", "items": [\n{items}]}}\n'
        )
    return _in_place_of(piece, _NOTE + dump(map(orjson.loads, kept)))


def bodies(piece: bytes, limits: Limits) -> Iterator[Json]:
    text, diagnostics = Text("", piece), Diagnostics()
    refuse_kubectl_output(text)
    yield from (document.body for document in unwrap(parse(text, limits), diagnostics))
    diagnostics.raise_problems()


def _redacted(body: Json) -> Json:
    if is_kubeconfig(body):
        return {"apiVersion": "v1", "kind": "Config"}
    if is_read(body):
        return without_secret_fields(body)
    if not _is_word(body.get("kind")):
        is_suspect = _has(_SIGNS, orjson.dumps(body))
        return {"kind": REDACTED_KIND, "fault": "it has no kind"} if is_suspect else body
    if _holds_secret_data(body) or body["kind"] == "Secret":
        return {key: body[key] for key in ("apiVersion", "kind") if _is_word(body.get(key))}
    return {key: _without_embedded(value) for key, value in body.items()}


def _holds_secret_data(body: Json) -> bool:
    kind = body.get("kind")
    if kind == "ConfigMap":
        # A Secret above it, with no --- between, leaves these behind.
        return "stringData" in body or "type" in body
    # In a schema, `kind` and `data` are properties, and each is a map.
    return isinstance(kind, str) and ("data" in body or "stringData" in body)


def _without_embedded(value: Any) -> Any:
    """Other kinds carry Secrets and kubeconfigs inside them, as objects or as text."""
    if isinstance(value, list):
        return [_without_embedded(each) for each in value]
    if isinstance(value, dict):
        if is_kubeconfig(value) or _holds_secret_data(value):
            return {}
        return {key: _without_embedded(each) for key, each in value.items()}
    return "" if isinstance(value, str) and _has(_SURE_SIGNS, value.encode()) else value


def _is_word(value: object) -> bool:
    return isinstance(value, str) and bool(_WORD.fullmatch(value))


def _in_place_of(piece: bytes, text: str, line: int = 1) -> str:
    """`text` from `line` on, padded to the piece's lines, so that messages keep their lines."""
    opening = "---\n" if piece.startswith(b"---") else ""
    text = opening + "\n" * (line - 1 - opening.count("\n")) + text
    return text + "\n" * (piece.count(b"\n") - text.count("\n"))
