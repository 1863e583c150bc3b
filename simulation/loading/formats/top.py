"""The output of `kubectl top pods`, as PodMetrics."""

import re
from collections.abc import Iterator

from simulation.loading.diagnostics import Diagnostics, Document, Origin
from simulation.loading.formats.positions import Text
from simulation.model.objects import Json

_HEADER = re.compile(
    rb"(?:.*\n){0,5}?[ \t]*((?:NAMESPACE\s+)?(?:POD\s+)?NAME\s+CPU\(cores\).*)", re.IGNORECASE
)
# With --no-headers: up to three names, then millicores and mebibytes.
_ROW = re.compile(rb"\s*(?:[a-z0-9][a-zA-Z0-9.-]*[ \t]+){1,3}\d+m[ \t]+\d+Mi[ \t]*(?:\r?\n|$)")
_HEAD_BYTES = 4096
# What kubectl writes among the rows: warnings, log lines and the rule above the total of --sum.
_NOT_A_ROW = re.compile(
    r"\s*(?:$|#|_+\s|[EIW]\d{4} |(?:[Ww]arning|[Ee]rror)(?::| from)|No resources|\$ )"
)
_TOTAL = re.compile(r"\s*\d+m\s+\d+Mi(?:\s+\d+Mi)?\s*")
_AMOUNTS = ["CPU(CORES)", "MEMORY(BYTES)"]
_NAMES = {1: ["NAME"], 2: ["NAMESPACE", "NAME"], 3: ["NAMESPACE", "POD", "NAME"]}
_PAUSE_CONTAINER = "POD"


def recognizes(text: Text) -> bool:
    head = text.data[:_HEAD_BYTES]
    return bool(_HEADER.match(head) or _ROW.match(head))


def read(text: Text, diagnostics: Diagnostics) -> Iterator[Document]:
    columns: list[str] = []
    for number, line in enumerate(text.lines, start=1):
        written = line.decode()
        cells, origin = written.split(), Origin(text.name, number)
        if _NOT_A_ROW.match(written) or _TOTAL.fullmatch(written):
            continue
        if not columns and _ROW.match(line):
            columns = _NAMES[len(cells) - 2] + _AMOUNTS
        if _HEADER.match(line):
            columns = [cell.upper() for cell in cells]
        elif not columns:
            continue
        elif any("%" in column for column in columns):
            diagnostics.skipped["NodeMetrics"] += 1
            diagnostics.warn("The usage of nodes is not used: bring kubectl top pods -A", text.name)
        elif len(cells) != len(columns):
            diagnostics.fail(origin, (), f"has {len(cells)} columns, and the header {len(columns)}")
        elif (row := dict(zip(columns, cells, strict=True)))["NAME"] != _PAUSE_CONTAINER:
            yield Document(_pod_metrics(row), origin)


def _pod_metrics(row: dict[str, str]) -> Json:
    """Without --containers, the one container has no name, and stands for the whole pod."""
    amounts = {"cpu": row["CPU(CORES)"], "memory": row.get("MEMORY(BYTES)")}
    usage = {name: amount for name, amount in amounts.items() if amount != "<unknown>"}
    return {
        "apiVersion": "metrics.k8s.io/v1beta1",
        "kind": "PodMetrics",
        "metadata": {"name": row.get("POD", row["NAME"]), "namespace": row.get("NAMESPACE")},
        "containers": [{"name": row["NAME"] if "POD" in row else "", "usage": usage}],
    }
