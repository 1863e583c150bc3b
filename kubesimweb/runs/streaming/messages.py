"""The messages that carry a chunk, their cursors, and the part of them that a viewer subscribes to.

The worker writes them once, ready to send, so each viewer costs a web process very little.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple, Self

import orjson
import zstandard
from pydantic import BaseModel, ConfigDict

from simulation.results.views.instants import Frame

# Under the megabyte that websocket clients accept by default.
_MESSAGE_BYTES = 750_000
# This many pods fit in a message, even with the longest names that Kubernetes allows.
_MERGED_ITEMS = 700
# Two or three big chunks, at about three megabytes for each message.
_PARSED_MESSAGES = 16
_CURSOR = re.compile(r"([0-9]{1,9})-([0-9]{1,9})-([0-9]{1,9})")


class Cursor(NamedTuple):
    epoch: int
    chunk: int
    part: int

    def __str__(self) -> str:
        return f"{self.epoch}-{self.chunk}-{self.part}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := _CURSOR.fullmatch(text):
            return cls(*map(int, match.groups()))
        raise ValueError("this is not a cursor")


class Subscription(BaseModel):
    """The nodes, by name, and the span of time that a viewer cares about."""

    model_config = ConfigDict(extra="forbid")

    nodes: frozenset[str] | None = None
    start_ms: int | None = None
    end_ms: int | None = None

    def next_message(self, messages: Sequence[str], part: int) -> tuple[int, str]:
        """The last part that the next message covers, and that message. It starts at `part`.

        Parts that are small after filtering are merged, since a message costs more than its items.
        """
        if self.nodes is None and self.start_ms is None and self.end_ms is None:
            return part, messages[part]
        message, items = self._within(messages[part])
        while part + 1 < len(messages):
            following, more = self._within(messages[part + 1])
            if following["type"] != message["type"] or len(items) + len(more) > _MERGED_ITEMS:
                break
            part, message, items = part + 1, following, items + more
        return part, orjson.dumps(message | {message["type"]: items}).decode()

    def _within(self, text: str) -> tuple[dict[str, Any], list[Any]]:
        message, indexes_by_node = _indexed(text)
        items = message[message["type"]]
        too_early = self.start_ms is not None and message["end_ms"] < self.start_ms
        too_late = self.end_ms is not None and message["start_ms"] > self.end_ms
        if too_early or too_late:
            return message, []
        if self.nodes is None:
            return message, items
        wanted = indexes_by_node.keys() & self.nodes
        indexes = sorted(index for node in wanted for index in indexes_by_node[node])
        return message, [items[at] for at in indexes]


@lru_cache(maxsize=_PARSED_MESSAGES)
def _indexed(text: str) -> tuple[dict[str, Any], dict[str, list[int]]]:
    """A parsed message, and its items' indexes by node. Cached, as all viewers ask for the same."""
    message = orjson.loads(text)
    node_field = "node" if message["type"] == "pods" else "name"
    indexes_by_node = defaultdict(list)
    for index, item in enumerate(message[message["type"]]):
        indexes_by_node[item[node_field]].append(index)
    return message, indexes_by_node


def pack_frame(frame: Frame, *, epoch: int) -> bytes:
    span = {"chunk": frame["chunk"], "start_ms": frame["start_ms"], "end_ms": frame["end_ms"]}
    lines: list[bytes] = []
    for kind, items in (("pods", frame["pods"]), ("nodes", frame["nodes"])):
        for part in _parts(items):
            cursor = Cursor(epoch, frame["chunk"], len(lines))
            lines.append(orjson.dumps({"type": kind, "cursor": str(cursor), **span, kind: part}))
    return zstandard.compress(b"\n".join(lines))


def _parts(items: Sequence[object]) -> Iterator[orjson.Fragment]:
    """Splits the items into as few messages as possible, since each is sent to every viewer."""
    encoded = orjson.dumps(items)
    if len(encoded) <= _MESSAGE_BYTES or len(items) == 1:
        yield orjson.Fragment(encoded)
        return
    size = ceil(len(items) / ceil(len(encoded) / _MESSAGE_BYTES))
    for start in range(0, len(items), size):
        yield from _parts(items[start : start + size])


def unpack_frame(packed: bytes) -> list[str]:
    return zstandard.decompress(packed).decode().split("\n")
