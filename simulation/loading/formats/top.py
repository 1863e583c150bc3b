"""The output of `kubectl top pods`, as PodMetrics."""

import re
from collections.abc import Iterator

from simulation.loading.diagnostics import Diagnostics, Document, Origin
from simulation.loading.formats.positions import Text

_HEADER = re.compile(
    rb"(?:.*\n){0,5}?[ \t]*((?:NAMESPACE\s+)?(?:POD\s+)?NAME\s+CPU\(cores\).*)", re.IGNORECASE
)
_HEAD_BYTES = 4096


def recognizes(text: Text) -> bool:
    return bool(_HEADER.match(text.data[:_HEAD_BYTES]))


def read(text: Text, diagnostics: Diagnostics) -> Iterator[Document]:
    columns: list[str] = []
    for number, line in enumerate(text.lines, start=1):
        cells = line.decode().split()
        origin = Origin(text.name, number)
        if _HEADER.match(line):
            columns = [cell.upper() for cell in cells]
        elif not columns or not cells:
            continue
        elif any("%" in column for column in columns):
            diagnostics.skipped["NodeMetrics"] += 1
            diagnostics.warn("The usage of nodes is not used: bring kubectl top pods -A", text.name)
        elif len(cells) != len(columns):
            diagnostics.fail(origin, (), f"has {len(cells)} columns, and the header {len(columns)}")
        else:
            row = dict(zip(columns, cells, strict=True))
            usage = {"cpu": row.get("CPU(CORES)"), "memory": row.get("MEMORY(BYTES)")}
            manifest = {
                "apiVersion": "metrics.k8s.io/v1beta1",
                "kind": "PodMetrics",
                "metadata": {
                    "name": row.get("POD", row["NAME"]),
                    "namespace": row.get("NAMESPACE"),
                },
                "containers": [{"name": row["NAME"], "usage": usage}],
            }
            yield Document(manifest, origin)
