"""Carries changes to loaded manifests back into the YAML that they were read from.

Comments, objects that no run reads and fields that did not change stay as they are written.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from simulation.kinds import KINDS
from simulation.loading.fields import dig
from simulation.loading.formats.positions import Text
from simulation.loading.formats.yaml_text import YamlReader
from simulation.loading.redaction.secrets import pieces
from simulation.loading.writing import dump, dump_value
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import Json

# A manifest as it was loaded, and what it is to be. None removes it.
Change = tuple[Json, Json | None]
_Splice = tuple[int, int, str]

_HEADING = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*")
_WORD = re.compile(r"\w[\w./-]*")


def edited(text: str, changes: Sequence[Change], added: Sequence[Json], limits: Limits) -> str:
    """`changes` has all the text's manifests in their order, which tells namesakes apart."""
    waiting: dict[tuple[str, object], deque[Change]] = defaultdict(deque)
    for old, new in changes:
        metadata = dig(old, "metadata")
        name = metadata.get("name")
        # The loader names an object that has only a generateName.
        is_made_up = "generateName" in metadata and str(name) not in text
        waiting[KINDS.id_of(old), None if is_made_up else name].append((old, new))

    def changed(value: Any, envelope: Json) -> Any:
        if isinstance(value, list):
            return [new for each in value if (new := changed(each, envelope)) is not None]
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("items"), list):
            kind = str(value.get("kind")).removesuffix("List")
            inherited = {"apiVersion": value.get("apiVersion"), "kind": kind}
            return value | {"items": changed(value["items"], inherited)}
        found = waiting[KINDS.id_of(envelope | value), dig(value, "metadata").get("name")]
        old, new = found.popleft() if found else (value, value)
        return new and _carried_over(value, old, new)

    parts = []
    for source in map(bytes.decode, pieces(text.encode())):
        old = _read(source, limits)
        new = changed(old, {})
        if new == old:
            parts.append(source)
        elif new is not None:
            parts.append(_patched(source, old, new, limits))
        elif not parts and (heading := _HEADING.match(source)):
            parts.append(heading[0])
    kept = "".join(parts)
    if kept and added:
        kept = kept.removesuffix("\n") + "\n---\n"
    return kept + dump(added)


def _read(source: str, limits: Limits) -> Any:
    return next(iter(YamlReader(limits).values(Text("", source.encode()))), None)


def _carried_over(written: Any, old: Any, new: Any) -> Any:
    """`written`, with what differs between its loaded form `old` and `new`."""
    if old == new:
        return written
    if all(isinstance(each, dict) for each in (written, old, new)):
        kept = {key: value for key, value in written.items() if key in new or key not in old}
        differing = (key for key in new if key not in old or old[key] != new[key])
        return kept | {k: _carried_over(written.get(k), old.get(k), new[k]) for k in differing}
    if all(isinstance(each, list) and len(each) == len(new) for each in (new, written, old)):
        return list(map(_carried_over, written, old, new))
    return new


def _patched(source: str, old: Any, new: Any, limits: Limits) -> str:
    root = yaml.compose(source, Loader=yaml.CBaseLoader)
    assert root is not None
    parts: list[str] = []
    position = 0
    for start, end, text in sorted(_splices(source, root, old, new), key=lambda each: each[:2]):
        parts += source[position:start], text
        position = end
    patched = "".join([*parts, source[position:]])
    with suppress(InvalidInput):
        if _read(patched, limits) == new:
            return patched
    # An alias or a merge key is in the way. The comments then go above the document.
    opening = "---\n" if source.startswith("---") else ""
    return opening + "".join(f"{each}\n" for each in _comments(source)) + dump([new])


def _splices(source: str, node: yaml.Node, old: Any, new: Any) -> Iterator[_Splice]:
    if old == new:
        return
    if isinstance(node, yaml.MappingNode) and isinstance(new, dict) and old.keys() & new.keys():
        pairs = {str(key.value): (key, value) for key, value in node.value}
        for name, (key, value) in pairs.items():
            if name in old and name in new:
                yield from _splices(source, value, old[name], new[name])
            elif name in old:
                yield _removal(source, key.start_mark.index, _end(source, value))
        first_key, last_value = node.value[0][0], node.value[-1][1]
        for name in (each for each in new if each not in old):
            entry = f"{_inline(name)}: {_inline(new[name])}"
            if node.flow_style:
                yield first_key.start_mark.index, first_key.start_mark.index, f"{entry}, "
            else:
                end = _next_line(source, _end(source, last_value))
                opening = "" if source[end - 1] == "\n" else _newline(source)
                indent = " " * first_key.start_mark.column
                yield end, end, f"{opening}{indent}{entry}{_newline(source)}"
    elif isinstance(node, yaml.SequenceNode) and isinstance(new, list) and 0 < len(new) <= len(old):
        surplus, place = len(old) - len(new), 0
        for item, value in zip(node.value, old, strict=True):
            if surplus and (place == len(new) or not _is_alike(value, new[place])):
                surplus -= 1
                yield _removal(source, item.start_mark.index, _end(source, item))
            else:
                yield from _splices(source, item, value, new[place])
                place += 1
    else:
        start, end = node.start_mark.index, _end(source, node)
        # An empty value has no space before it, and a list may be no further in than its key.
        yield start, end, " " * (start == end or source.startswith("- ", start)) + _inline(new)


def _is_alike(old: Any, new: Any) -> bool:
    """Whether two items of a list are one thing, before and after a change."""
    name = dig(old, "metadata").get("name")
    return bool(old == new or (name and name == dig(new, "metadata").get("name")))


def _removal(source: str, start: int, end: int) -> _Splice:
    line = source.rfind("\n", 0, start) + 1
    if source[line:start].strip() in ("", "-"):
        return line, _next_line(source, end), ""
    if comma := re.compile(r" *, *").match(source, end):
        return start, comma.end(), ""
    return line + len(source[line:start].rstrip(", ")), end, ""


def _end(source: str, node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    start: int = node.start_mark.index
    return start + len(source[start : node.end_mark.index].rstrip())


def _next_line(source: str, position: int) -> int:
    return source.find("\n", position) + 1 or len(source)


def _newline(source: str) -> str:
    return "\r\n" if "\r\n" in source else "\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_inline(key)}: {_inline(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and not _WORD.fullmatch(value):
        return json.dumps(value, ensure_ascii=False)
    return dump_value(value)


def _comments(source: str) -> Iterator[str]:
    position = 0
    for token in yaml.scan(source, Loader=yaml.CBaseLoader):
        yield from re.findall(r"#[^\r\n]*", source[position : token.start_mark.index])
        position = max(position, token.end_mark.index)
