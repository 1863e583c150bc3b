"""Tells a file's format from what it holds, whatever it is called, and reads it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from simulation.loading.diagnostics import MAX_PROBLEMS, Diagnostics, Document, refuse
from simulation.loading.formats import csv_text, pfnet, top, traces, v1beta1, wrong_files
from simulation.loading.formats.json_text import JsonReader
from simulation.loading.formats.parsed import Parsed, from_python, unwrap
from simulation.loading.formats.positions import Text
from simulation.loading.formats.traces import TraceOptions
from simulation.loading.sources import Source, check_size, files_at, read_file, utf8
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits

_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
# YAML may begin as JSON does, and go on with a comment, an unquoted string or a trailing comma.
_JSON_TOKENS = re.compile(
    rb"""(?:[\s{}\[\]]++ | [,:](?!\s*+[,}\]])
    | "(?:[^"\\\n\t]++ | \\["\\/bfnrtu])*+ (?:"|\\?\Z)
    | (?:-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][+-]?\d++)? | true | false | null | NaN | -?Infinity)
      (?![\w.:-])
    | [\w.+-]++\Z)*+""",
    re.VERBOSE,
)
_HEAD_BYTES = 1 << 20
_KEYS_OF_OBJECTS = frozenset(("apiVersion", "items", "kind", "metadata", "spec"))
_SEPARATOR = re.compile(rb"\n---\s")

AnySource = str | os.PathLike[str] | Source | Mapping[str, Any] | Iterable[Mapping[str, Any]]


class SourceReader:
    """A file that cannot be read to its end is one problem, and the other files are still read."""

    def __init__(self, limits: Limits, options: TraceOptions, diagnostics: Diagnostics) -> None:
        self._limits, self._options, self._diagnostics = limits, options, diagnostics
        self._remaining_bytes = limits.input_bytes
        self._empty_files: list[str] = []
        self._foreign: list[Parsed] = []
        self.has_read_a_trace = False

    def read(self, source: AnySource) -> Iterator[Document]:
        try:
            if isinstance(source, Source):
                yield from self._read_file(source)
            elif not isinstance(source, str | os.PathLike):
                parsed = [dict(source)] if isinstance(source, Mapping) else source
                yield from unwrap(from_python(parsed, self._limits), self._diagnostics)
            elif (paths := list(files_at(source))) == [Path(source)]:
                yield from self._read_file(read_file(paths[0], self._remaining_bytes, self._limits))
            else:
                yield from chain.from_iterable(map(self.read, paths))
        except InvalidInput as error:
            if len(self._diagnostics.problems) >= MAX_PROBLEMS:
                raise
            for problem in error.problems:
                self._diagnostics.add(problem)

    def _read_file(self, source: Source) -> Iterator[Document]:
        check_size(source.name, len(source.data), self._remaining_bytes, self._limits)
        self._remaining_bytes -= len(source.data)
        if not source.data:
            self._empty_files.append(source.name)
        for part in _split_at_yaml(Text(source.name, utf8(source))):
            yield from self._read_part(part)

    def _read_part(self, text: Text) -> Iterator[Document]:
        if top.recognizes(text):
            return top.read(text, self._diagnostics)
        wrong_files.refuse_kubectl_output(text)
        if not _JSON_START.match(text.data) and (table := csv_text.find_table(text)):
            self.has_read_a_trace = True
            return traces.read(table, self._options, self._limits, self._diagnostics)
        values = parse(text, self._limits)
        if _JSON_START.match(text.data) or text.name.endswith(".json"):
            values = self._unless_foreign(values)
        return unwrap(values, self._diagnostics)

    def _unless_foreign(self, values: Iterator[Parsed]) -> Iterator[Parsed]:
        """A support bundle has JSON files that hold no object at all, such as lists of errors."""
        held = []
        for parsed in values:
            held.append(parsed)
            if _may_be_meant(parsed):
                yield from chain(held, values)
                return
        self._foreign += held

    def finish(self, *, has_objects: bool) -> Iterator[Document]:
        """A file with no object is passed over beside others. Alone, it is a mistake."""
        if not has_objects:
            yield from unwrap(self._foreign, self._diagnostics)
            return
        for name in self._empty_files:
            self._diagnostics.warn("A file is empty, as after a command that failed", name)
        for each in {parsed.origin.file: None for parsed in self._foreign if parsed.value}:
            self._diagnostics.warn("A JSON file that holds no object is left out", each or "")


def _may_be_meant(parsed: Parsed) -> bool:
    body = parsed.value
    if not isinstance(body, dict):
        return bool(parsed.parent_list)
    return (
        bool(parsed.parent_list)
        or not _KEYS_OF_OBJECTS.isdisjoint(body)
        or v1beta1.recognizes(body)
        or pfnet.recognizes(body)
        or wrong_files.advice_for(body, parsed.origin.file) is not None
    )


def _split_at_yaml(text: Text) -> list[Text]:
    """JSON or a table may be followed by YAML documents, as when files are joined with `---`."""
    data = text.data
    separator = _SEPARATOR.search(data)
    if not separator or not (_JSON_START.match(data) or csv_text.find_table(text)):
        return [text]
    head = data[: separator.start()]
    same_lines = b"\n" * head.count(b"\n") + data[separator.start() :]
    return [Text(text.name, head), Text(text.name, same_lines)]


def parse(text: Text, limits: Limits) -> Iterator[Parsed]:
    """JSON, if the head of the text has nothing but JSON's tokens. Otherwise YAML."""
    tokens = _JSON_START.match(text.data) and _JSON_TOKENS.match(text.data, 0, _HEAD_BYTES)
    if tokens and tokens.end() == tokens.endpos:
        yield from JsonReader(text, limits).parse()
        return
    from simulation.loading.formats.yaml_text import YamlReader

    try:
        yield from YamlReader(limits).parse(text)
    except InvalidInput as error:
        if not tokens:
            raise wrong_files.explain_syntax_error(error, text) from None
        line, problem = text.data.count(b"\n", 0, tokens.end()) + 1, error.problems[0]
        message = f"is not valid JSON here. Read as YAML, line {problem.line}: {problem.message}"
        raise refuse(message, text.name, line) from None
