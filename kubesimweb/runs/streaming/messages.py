"""The messages that carry a chunk, their cursors, and a viewer's window onto them.

The worker writes them once, ready to send, so that a viewer costs a web process next to nothing.
"""

import re
from typing import NamedTuple, Self

import orjson
import zstandard
from pydantic import BaseModel, ConfigDict

from simulation.results.views import Frame

# Keeps a message well under the megabyte that websocket clients accept by default.
_ITEMS_PER_MESSAGE = 1000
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


class Window(BaseModel):
    """The nodes, by name, and the stretch of time that a viewer cares about."""

    model_config = ConfigDict(extra="forbid")

    nodes: frozenset[str] | None = None
    start_ms: int | None = None
    end_ms: int | None = None

    def narrow(self, text: str) -> str:
        """The message without the items outside the window. Its cursor must still arrive."""
        if self.nodes is None and self.start_ms is None and self.end_ms is None:
            return text
        message = orjson.loads(text)
        kind = message["type"]
        too_early = self.start_ms is not None and message["end_ms"] < self.start_ms
        too_late = self.end_ms is not None and message["start_ms"] > self.end_ms
        if too_early or too_late:
            message[kind] = []
        elif self.nodes is not None:
            node_field = "node" if kind == "pods" else "name"
            message[kind] = [item for item in message[kind] if item[node_field] in self.nodes]
        return orjson.dumps(message).decode()


def pack_frame(frame: Frame, *, epoch: int) -> bytes:
    span = {"chunk": frame["chunk"], "start_ms": frame["start_ms"], "end_ms": frame["end_ms"]}
    lines: list[bytes] = []
    for kind, items in (("pods", frame["pods"]), ("nodes", frame["nodes"])):
        for start in range(0, max(len(items), 1), _ITEMS_PER_MESSAGE):
            cursor = Cursor(epoch, frame["chunk"], len(lines))
            part = items[start : start + _ITEMS_PER_MESSAGE]
            lines.append(orjson.dumps({"type": kind, "cursor": str(cursor), **span, kind: part}))
    return zstandard.compress(b"\n".join(lines))


def unpack_frame(packed: bytes) -> list[str]:
    return zstandard.decompress(packed).decode().split("\n")
