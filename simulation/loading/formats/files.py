"""Tells a file's format from what it holds, whatever it is called, and reads it."""

import re
from collections.abc import Iterator

from simulation.loading.findings import Document, Findings
from simulation.loading.formats import near_misses, tables, top, traces
from simulation.loading.formats.json_text import JsonReader
from simulation.loading.formats.parsed import Parsed, unwrap
from simulation.loading.formats.positions import Text
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits

_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_SEPARATOR = re.compile(rb"\n---\s")
_LONGEST_RETRIED_BYTES = 1 << 20


class FileReader:
    def __init__(self, limits: Limits, replay: traces.Replay, findings: Findings) -> None:
        self._limits = limits
        self._replay = replay
        self._findings = findings
        self.has_read_a_trace = False

    def read(self, text: Text) -> Iterator[Document]:
        """Raises InvalidInput where the rest of the file cannot be read."""
        head, tail = _split_at_yaml(text)
        yield from self._read_part(head)
        if tail:
            yield from self._read_part(tail)

    def _read_part(self, text: Text) -> Iterator[Document]:
        if top.recognizes(text):
            return top.read(text, self._findings)
        near_misses.refuse_kubectl_output(text)
        if not _JSON_START.match(text.data) and (table := tables.find_table(text)):
            self.has_read_a_trace = True
            return traces.read(table, self._replay, self._limits, self._findings)
        return unwrap(parse(text, self._limits), self._findings)


def _split_at_yaml(text: Text) -> tuple[Text, Text | None]:
    """JSON or a table may be followed by YAML documents, as when files are joined with `---`."""
    data = text.data
    separator = _SEPARATOR.search(data)
    if not separator or not (_JSON_START.match(data) or tables.find_table(text)):
        return text, None
    head = data[: separator.start()]
    same_lines = b"\n" * head.count(b"\n") + data[separator.start() :]
    return Text(text.name, head), Text(text.name, same_lines)


def parse(text: Text, limits: Limits) -> Iterator[Parsed]:
    """JSON or YAML."""
    if not _JSON_START.match(text.data):
        yield from _parse_yaml(text, limits)
    elif len(text.data) > _LONGEST_RETRIED_BYTES:
        yield from JsonReader(text, limits).parse()
    else:
        # YAML may begin as JSON does, and go on with a comment or an unquoted string.
        try:
            values = list(JsonReader(text, limits).parse())
        except InvalidInput as json_error:
            try:
                values = list(_parse_yaml(text, limits))
            except InvalidInput:
                raise json_error from None
        yield from values


def _parse_yaml(text: Text, limits: Limits) -> Iterator[Parsed]:
    from simulation.loading.formats.yaml_text import YamlReader

    try:
        yield from YamlReader(limits).parse(text)
    except InvalidInput as error:
        raise near_misses.explain_syntax_error(error, text) from None
