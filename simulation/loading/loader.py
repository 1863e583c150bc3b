"""The way from sources to a Scenario."""

import os
from collections.abc import Iterable, Iterator, Mapping
from math import isfinite
from pathlib import Path
from typing import Any

from simulation.loading import checks, references
from simulation.loading.diagnostics import MAX_PROBLEMS, Diagnostics, Document
from simulation.loading.dumps import inference, node_groups, pod_state
from simulation.loading.fields import REQUIRED
from simulation.loading.formats.files import FileReader
from simulation.loading.formats.parsed import from_python, unwrap
from simulation.loading.formats.positions import Text
from simulation.loading.formats.traces import TraceOptions
from simulation.loading.inventory import Inventory
from simulation.loading.recognition import recognize
from simulation.loading.sources import Source, check_size, files_at, read_file, utf8
from simulation.model.collector import collector_paused
from simulation.model.errors import InvalidInput, Problem
from simulation.model.limits import Limits
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.model.times import Duration, parse_duration

AnySource = str | os.PathLike[str] | Source | Mapping[str, Any] | Iterable[Mapping[str, Any]]
Window = tuple[Duration | None, Duration | None]


@collector_paused()
def load(
    *sources: AnySource,
    limits: Limits | None = None,
    partial: bool = False,
    compress_arrivals: float = 1,
    window: Window | None = None,
    fold_nodes: bool = False,
    until: Duration | None = None,
) -> Scenario:
    """Reads files, folders, `Source`s and parsed documents. Raises InvalidInput.

    With `partial`, the input is a cluster or a workload alone: what it refers to in the other
    half is neither checked nor inferred. `window` keeps the pods of CSV traces that arrive from
    its first time up to its second, and `compress_arrivals` makes them come that many times as
    fast. `fold_nodes` turns alike nodes into pools. `until` is the one that the run will be given,
    if any, for which its pods are counted against the limit.
    """
    inventory = _read(sources, limits or Limits(), _trace_options(compress_arrivals, window))
    diagnostics = inventory.diagnostics
    diagnostics.raise_problems()
    if not (partial or inventory.manifests or diagnostics.skipped or diagnostics.warnings()):
        raise InvalidInput([Problem("The input is empty: it needs nodes and workloads", REQUIRED)])
    inventory.apply_defaults()
    checks.drop_duplicates(inventory)
    checks.check_size(inventory, _until_ms(until))
    diagnostics.raise_problems()
    pod_state.drop_terminating(inventory)
    pod_state.attach_usage(inventory)
    if not partial:
        inference.infer_what_is_missing(inventory)
    if fold_nodes:
        node_groups.group_into_pools(inventory)
    if not partial:
        references.check_references(inventory)
    diagnostics.raise_problems()
    return inventory.to_scenario()


def documents(*sources: AnySource, limits: Limits | None = None) -> list[Json]:
    """The manifests that a run would use, checked one by one, in today's API versions."""
    inventory = _read(sources, limits or Limits(), TraceOptions())
    inventory.diagnostics.raise_problems()
    return inventory.manifests


def _until_ms(until: Duration | None) -> int | None:
    try:
        return None if until is None else parse_duration(until)
    except ValueError as error:
        raise InvalidInput([Problem(str(error), field="until")]) from None


def _trace_options(compression: float, window: Window | None) -> TraceOptions:
    if not isfinite(compression) or compression <= 0:
        raise InvalidInput([Problem("must be more than 0", field="compress_arrivals")])
    try:
        from_ms, to_ms = (
            None if end is None else parse_duration(end) for end in window or (0, None)
        )
        if to_ms is not None and to_ms <= (from_ms or 0):
            raise ValueError("must end after it begins")
    except ValueError as error:
        raise InvalidInput([Problem(str(error), field="window")]) from None
    return TraceOptions(compression, from_ms or 0, to_ms)


def _read(sources: Iterable[AnySource], limits: Limits, options: TraceOptions) -> Inventory:
    diagnostics = Diagnostics()
    inventory = Inventory(limits, diagnostics)
    reader = _SourceReader(limits, options, diagnostics)
    for source in sources:
        for document in reader.read(source):
            for manifest in recognize(document, diagnostics):
                inventory.add(manifest)
    for name in reader.empty_files if inventory.manifests else ():
        diagnostics.warn("A file is empty, as after a command that failed", name)
    if options != TraceOptions() and not reader.files.has_read_a_trace:
        diagnostics.warn(
            "Only a CSV trace's arrivals are compressed or windowed, and there is none"
        )
    return inventory


class _SourceReader:
    """A file that cannot be read to its end is one problem, and the other files are still read."""

    def __init__(self, limits: Limits, options: TraceOptions, diagnostics: Diagnostics) -> None:
        self.files = FileReader(limits, options, diagnostics)
        self.empty_files: list[str] = []
        self._limits = limits
        self._diagnostics = diagnostics
        self._remaining_bytes = limits.input_bytes

    def read(self, source: AnySource) -> Iterator[Document]:
        return self._collecting_errors(self._documents(source))

    def _documents(self, source: AnySource) -> Iterator[Document]:
        if isinstance(source, Source):
            yield from self._file(source)
        elif isinstance(source, str | os.PathLike):
            for path in files_at(source):
                yield from self._collecting_errors(self._path(path))
        else:
            parsed = [dict(source)] if isinstance(source, Mapping) else source
            yield from unwrap(from_python(parsed, self._limits), self._diagnostics)

    def _path(self, path: Path) -> Iterator[Document]:
        yield from self._file(read_file(path, self._remaining_bytes, self._limits))

    def _file(self, source: Source) -> Iterator[Document]:
        check_size(source.name, len(source.data), self._remaining_bytes, self._limits)
        self._remaining_bytes -= len(source.data)
        if not source.data:
            self.empty_files.append(source.name)
        yield from self.files.read(Text(source.name, utf8(source)))

    def _collecting_errors(self, found: Iterator[Document]) -> Iterator[Document]:
        try:
            yield from found
        except InvalidInput as error:
            if len(self._diagnostics.problems) >= MAX_PROBLEMS:
                raise
            for problem in error.problems:
                self._diagnostics.add(problem)
