"""Files and folders, as named bytes."""

import codecs
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from simulation.loading.diagnostics import refuse
from simulation.loading.environment import past_limit
from simulation.loading.formats.cluster_info import without_logs
from simulation.model.limits import Limits

SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Source:
    """The bytes of one file. `name` is what messages call it."""

    name: str
    data: bytes = field(repr=False)


def read_sources(
    sources: Iterable[str | os.PathLike[str] | Source], limits: Limits | None = None
) -> Iterator[Source]:
    """The bytes of files and folders, within the limit on their total. Raises InvalidInput."""
    limits = limits or Limits()
    remaining_bytes = limits.input_bytes
    for given in sources:
        for each in [given] if isinstance(given, Source) else files_at(given):
            source = each if isinstance(each, Source) else read_file(each, remaining_bytes, limits)
            check_size(source.name, len(source.data), remaining_bytes, limits)
            remaining_bytes -= len(source.data)
            yield source


def files_at(location: str | os.PathLike[str]) -> Iterator[Path]:
    """The file itself, or the input files anywhere in a folder, by name, hidden ones apart."""
    path = Path(location)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for some names)
        yield path
        return
    found: list[Path] = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        wanted = (name for name in names if name.lower().endswith(SUFFIXES))
        found.extend(Path(folder, name) for name in wanted if not name.startswith("."))
    if not found:
        raise refuse(f"this folder has no file that ends in {', '.join(SUFFIXES)}", str(path))
    yield from sorted(found)


def read_file(path: Path, remaining_bytes: int, limits: Limits) -> Source:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(str(path), size, remaining_bytes, limits)
            # A pipe has no size, so it is read only as far as the limit.
            return Source(str(path), file.read() if size else file.read(remaining_bytes + 1))
    except OSError as error:
        raise refuse(f"cannot be read: {error.strerror}", str(path)) from None


def check_size(name: str, size_bytes: int, remaining_bytes: int, limits: Limits) -> None:
    if size_bytes > remaining_bytes:
        raise refuse(past_limit("the input has too many bytes", "input_bytes", limits), name)


def utf8(source: Source) -> bytes:
    """The source as valid UTF-8, with no byte order mark and no container's log."""
    data = source.data
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16").encode()
        data = without_logs(data)
        if not data.isascii():
            blocks = (data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES))
            for _ in codecs.iterdecode(blocks, "utf-8"):
                pass
            # Files that were joined into one each bring their mark.
            data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        if b"\0" not in data:
            return data
    except UnicodeDecodeError:
        pass
    message = "is not UTF-8 or UTF-16 text: save it as UTF-8 (unpack an archive, and save a "
    raise refuse(f"{message}spreadsheet as CSV UTF-8)", source.name)
