"""A user's text without its Secrets and kubeconfigs: the only form in which it may be stored.

The text is taken a document at a time. One with no sign of a secret is kept as it is. One that
has a sign is parsed, and what we would skip anyway is cut down to its kind. One that cannot be
parsed is cut out whole, and leaves a stub that fails to load.
"""

import re
from collections.abc import Iterator

import orjson

from simulation.loading.findings import Findings
from simulation.loading.formats.files import parse
from simulation.loading.formats.near_misses import REDACTED_KIND, is_kubeconfig
from simulation.loading.formats.parsed import unwrap
from simulation.loading.formats.positions import Text
from simulation.loading.recognition import is_read
from simulation.loading.sources import Source, check_size, utf8
from simulation.loading.writing import dump
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import Json

_SIGN = re.compile(
    rb"""
    kind\W{0,8}(?:[Ss]ecret|Config\b)
    | (?:(?<!meta)data|stringData|binaryData|users|token|password)[\\"' ]{0,3}:
    | PRIVATE\ KEY | current-context | client-key | Data\r?\n====
    """,
    re.VERBOSE,
)
_BEFORE_SEPARATOR = re.compile(rb"(?<=\n)(?=---(?:\s|$))")
_WORD = re.compile(r"[\w./-]{1,100}")
_NOTE = "# Cut out, because it held or may have held credentials.\n"
_LARGEST_YAML_BYTES = 1 << 20


def redact(source: Source, limits: Limits | None = None) -> str:
    """Raises InvalidInput only for bytes that are not text, or are past the limit on size."""
    limits = limits or Limits()
    check_size(source.name, len(source.data), limits.input_bytes, limits)
    data = utf8(source)
    pieces = _BEFORE_SEPARATOR.split(data) if b"\n---" in data else [data]
    return "".join(_redact_piece(piece, limits) for piece in pieces)


def _redact_piece(piece: bytes, limits: Limits) -> str:
    if not _SIGN.search(piece):
        return piece.decode()
    findings = Findings()
    try:
        # Read twice, so that a large dump with nothing to cut is never in memory whole.
        is_clean = all(_redacted(body) is body for body in _bodies(piece, limits, findings))
        findings.raise_problems()
        if is_clean:
            return piece.decode()
        kept = [orjson.dumps(_redacted(body)).decode() for body in _bodies(piece, limits, findings)]
        findings.raise_problems()
    except InvalidInput:
        kept = [orjson.dumps({"kind": REDACTED_KIND}).decode()]
    return _in_place_of(piece, kept)


def _bodies(piece: bytes, limits: Limits, findings: Findings) -> Iterator[Json]:
    return (document.body for document in unwrap(parse(Text("", piece), limits), findings))


def _redacted(body: Json) -> Json:
    """The same object if nothing in it has to go."""
    if is_kubeconfig(body):
        return {"apiVersion": "v1", "kind": "Config"}
    if is_read(body) or not _SIGN.search(orjson.dumps(body)):
        return body
    identity = {key: body[key] for key in ("apiVersion", "kind") if _is_word(body.get(key))}
    return body if identity == body else identity or {"kind": REDACTED_KIND}


def _is_word(value: object) -> bool:
    return isinstance(value, str) and bool(_WORD.fullmatch(value))


def _in_place_of(piece: bytes, manifests: list[str]) -> str:
    """The manifests on as many lines as the piece had, so that later messages keep their lines."""
    opening = "---\n" if piece.startswith(b"---") else ""
    if len(piece) > _LARGEST_YAML_BYTES:
        items = ",\n".join(manifests)
        return f'{opening}{{"apiVersion": "v1", "kind": "List", "items": [\n{items}\n]}}\n'
    text = opening + _NOTE + dump(map(orjson.loads, manifests))
    return text + "\n" * (piece.count(b"\n") - text.count("\n"))
