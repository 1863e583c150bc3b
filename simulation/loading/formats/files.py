"""Tells a file's format from what it holds, whatever it is called, and reads it."""

import re
from collections.abc import Iterator

from simulation.loading.diagnostics import Diagnostics, Document, refuse
from simulation.loading.formats import csv_text, top, traces, wrong_files
from simulation.loading.formats.json_text import JsonReader
from simulation.loading.formats.parsed import Parsed, unwrap
from simulation.loading.formats.positions import Text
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
_SEPARATOR = re.compile(rb"\n---\s")


class FileReader:
    def __init__(
        self, limits: Limits, options: traces.TraceOptions, diagnostics: Diagnostics
    ) -> None:
        self._limits = limits
        self._options = options
        self._diagnostics = diagnostics
        self.has_read_a_trace = False

    def read(self, text: Text) -> Iterator[Document]:
        """Raises InvalidInput where the rest of the file cannot be read."""
        head, tail = _split_at_yaml(text)
        yield from self._read_part(head)
        if tail:
            yield from self._read_part(tail)

    def _read_part(self, text: Text) -> Iterator[Document]:
        if top.recognizes(text):
            return top.read(text, self._diagnostics)
        wrong_files.refuse_kubectl_output(text)
        if not _JSON_START.match(text.data) and (table := csv_text.find_table(text)):
            self.has_read_a_trace = True
            return traces.read(table, self._options, self._limits, self._diagnostics)
        return unwrap(parse(text, self._limits), self._diagnostics)


def _split_at_yaml(text: Text) -> tuple[Text, Text | None]:
    """JSON or a table may be followed by YAML documents, as when files are joined with `---`."""
    data = text.data
    separator = _SEPARATOR.search(data)
    if not separator or not (_JSON_START.match(data) or csv_text.find_table(text)):
        return text, None
    head = data[: separator.start()]
    same_lines = b"\n" * head.count(b"\n") + data[separator.start() :]
    return Text(text.name, head), Text(text.name, same_lines)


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
