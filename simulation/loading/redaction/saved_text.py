"""A user's text less the values that look like credentials. Every other byte stays in place."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson
import yaml
from typing_extensions import TypedDict

from simulation.loading.fields import dig
from simulation.loading.formats.csv_text import find_table
from simulation.loading.formats.positions import Text
from simulation.loading.formats.yaml_scalars import BINARY_TAG, resolve, tagged
from simulation.loading.recognition import is_read
from simulation.loading.redaction.detection import without_inner_credentials
from simulation.loading.redaction.manifests import Use, as_text, rewritten, without_credentials
from simulation.loading.redaction.secrets import LARGEST_YAML_BYTES, bodies, pieces, written_anew
from simulation.loading.redaction.tables import with_unread_cells_rewritten
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import Json
from simulation.model.placeholders import has_placeholder

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_TAG = re.compile(r"(?<!\S)!\S*\s+")
_COMMENTS = re.compile(r"#.*(?:\n[ \t]*#.*)*")


class Redaction(TypedDict):
    """A value that the text has a placeholder for. `object` is empty for a comment."""

    object: str
    field: str


class _Scalar(str):
    """A value that knows where it is written."""

    node: yaml.ScalarNode


@dataclass
class _Redactor:
    limits: Limits
    found: dict[tuple[str, str], None]

    def piece(self, piece: bytes) -> str:
        if table := find_table(Text("", piece)):
            return with_unread_cells_rewritten(table, self._cell)
        if len(piece) <= LARGEST_YAML_BYTES:
            try:
                return self._patched(piece.decode())
            except yaml.YAMLError:
                pass  # A table, or JSON that is not YAML, such as one object a line.
        try:
            # Read twice, so that a large dump with nothing to replace is never in memory whole.
            if all(self._document(body, {}) == body for body in bodies(piece, self.limits)):
                return piece.decode()
            return written_anew(
                piece, (self._document(body, {}) for body in bodies(piece, self.limits))
            )
        except InvalidInput:
            return piece.decode()

    def _cell(self, column: str, cell: str) -> str:
        kept = without_credentials(column, cell, Use.UNREAD)
        if has_placeholder(kept):
            self.found["a trace", column[:300]] = None
        return kept

    def _patched(self, text: str) -> str:
        scalars: dict[yaml.ScalarNode, None] = {}
        changes: dict[yaml.ScalarNode, str] = {}
        for root in yaml.compose_all(text, Loader=yaml.CBaseLoader):
            for body in _objects(_as_json(root, scalars)):
                self._document(body, changes)
        parts, position = [], 0
        for node in scalars:
            start, end = node.start_mark.index, node.end_mark.index
            source = text[start:end]
            parts.append(self._between_values(text[position:start]))
            parts.append(_spelled(source, node, changes[node]) if node in changes else source)
            position = end
        return "".join([*parts, self._between_values(text[position:])])

    def _document(self, body: Json, changes: dict[yaml.ScalarNode, str]) -> Json:
        subject = f"{body.get('kind', '')} {dig(body, 'metadata').get('name', '')}".strip()

        def rewrite(name: str, text: str, use: Use) -> str:
            kept = without_credentials(name, text, use)
            if has_placeholder(kept):
                self.found[subject[:300], name[:300]] = None
            if kept != text and isinstance(text, _Scalar):
                changes[text.node] = kept
            return kept

        return rewritten(body, rewrite, Use.SIMULATED if is_read(body) else Use.FREE_FORM)

    def _between_values(self, text: str) -> str:
        if "#" not in text:
            return text
        kept = _COMMENTS.sub(lambda comment: without_inner_credentials(comment[0]), text)
        if has_placeholder(kept):
            self.found["", "a comment"] = None
        return kept


def redact_credentials(text: str, limits: Limits | None = None) -> tuple[str, list[Redaction]]:
    """Takes a text that loads, and that `redact` has taken the Secrets out of."""
    redactor = _Redactor(limits or Limits(), {})
    kept = "".join(map(redactor.piece, pieces(text.encode())))
    return kept, [Redaction(object=subject, field=name) for subject, name in redactor.found]


def _as_json(node: yaml.Node, scalars: dict[yaml.ScalarNode, None]) -> Any:
    """Also lists the scalars, keys included, in the order in which they are written."""
    if isinstance(node, yaml.MappingNode):
        entries: Json = {}
        for key, value in node.value:
            name = str(_as_json(key, scalars))
            # Of a key that is written twice, the first value is in the text too.
            if name in entries:
                entries[f"{len(entries)} {name}"] = entries[name]
            entries[name] = _as_json(value, scalars)
        return entries
    if not isinstance(node, yaml.ScalarNode):
        return [_as_json(item, scalars) for item in node.value]
    scalars[node] = None
    value = node.value if node.style else resolve(node.value)
    if node.tag == BINARY_TAG:
        with suppress(ValueError):
            value = tagged(node.tag, node.value)
    if value is None:
        return None
    scalar = _Scalar(as_text(value))
    scalar.node = node
    return scalar


def _objects(value: Any) -> Iterator[Json]:
    """A document's objects. Those of a PodList, say, need not give their kind."""
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)
    elif isinstance(value, dict):
        kind = str(value.get("kind", "List"))
        if not (kind.endswith("List") and isinstance(value.get("items"), list)):
            yield value
            return
        for item in _objects(value["items"]):
            yield {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")} | item


def _spelled(source: str, node: yaml.ScalarNode, value: str) -> str:
    """A value in the place of `source`. A literal block, such as a script, stays a block."""
    opening = _ANCHOR_AND_TAG.match(source)
    assert opening
    closing = source[len(source.rstrip()) :]
    if node.tag == BINARY_TAG:
        return _TAG.sub("", opening[0]) + orjson.dumps(value).decode() + closing
    if node.style != "|" or "\n" not in value:
        return opening[0] + orjson.dumps(value).decode() + closing
    newline = "\r\n" if "\r\n" in source else "\n"
    header, *lines = source.split(newline)
    written, read = next(filter(all, zip(lines, node.value.split("\n"), strict=False)))
    indent = written.removesuffix(read)
    block = (line and indent + line for line in value.rstrip().split("\n"))
    return newline.join([header, *block]) + closing
