"""A piece of a journal, and its stored form."""

import hashlib
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

FORMAT_VERSION = 2  # Format 1 has no `bases`.

AT, KIND, SUBJECT, NODE, A, B = range(6)
COLUMNS = 6

_MAGIC = b"KSJ"
# Magic, format version, index, start, end and row count. The rest is one zstd frame.
_HEADER = struct.Struct("<3sHIqqI")
_CELL = np.dtype("<i8")


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """`columns[AT]`, `columns[KIND]` and so on each have a cell per row.

    `values` and `pod_names` continue those of the chunks before. The next chunk may have more
    rows at `end_ms`. `bases` has, for each value, the number of the earlier one that it is a merge
    patch of, or NONE. It may be empty if they are all whole. `Values` puts them together.
    """

    index: int
    start_ms: int
    end_ms: int
    columns: NDArray[np.int64]
    values: list[Any]
    pod_names: list[str]
    bases: list[int] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        return self._header() + zstandard.compress(self._body())

    def digest(self) -> str:
        """A hash of the content, which does not depend on the compressor's version."""
        return hashlib.sha256(self._header() + self._body()).hexdigest()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Chunk":
        magic, version, index, start_ms, end_ms, rows = _HEADER.unpack_from(data)
        if magic != _MAGIC:
            raise ValueError("this is not a chunk of a kubesim journal")
        if version > FORMAT_VERSION:
            raise ValueError(f"this journal has format {version}: upgrade kubesim to open it")
        body = zstandard.decompress(data[_HEADER.size :])
        deltas = np.frombuffer(body, _CELL, count=COLUMNS * rows).reshape(COLUMNS, rows)
        columns = deltas.astype(np.int64)
        columns[AT] = np.cumsum(columns[AT])
        return cls(index, start_ms, end_ms, columns, *orjson.loads(body[deltas.nbytes :]))

    def _header(self) -> bytes:
        rows = self.columns.shape[1]
        return _HEADER.pack(_MAGIC, FORMAT_VERSION, self.index, self.start_ms, self.end_ms, rows)

    def _body(self) -> bytes:
        deltas = self.columns.astype(_CELL, order="C")
        deltas[AT] = np.diff(deltas[AT], prepend=0)  # Small steps compress; big times do not.
        return deltas.tobytes() + orjson.dumps([self.values, self.pod_names, self.bases])
