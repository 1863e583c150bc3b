"""What `kubectl cluster-info dump` prints: Lists, with each container's log between them."""

import re

_START = re.compile(rb"\n==== START (logs for [^\n]{1,1000} ====)\r?\n")
_LAST_LINE = b"Cluster info dumped to standard output"


def without_logs(data: bytes) -> bytes:
    """A log may hold anything, passwords too. Its lines stay, empty, so that numbers are right."""
    parts, position = [], 0
    while start := _START.search(data, position):
        marker = b"==== END " + start[1]
        found = data.find(marker, start.end())
        end = len(data) if found < 0 else found + len(marker)
        parts += [data[position : start.start()], b"\n" * data.count(b"\n", start.start(), end)]
        position = end
    if not parts:
        return data
    return b"".join([*parts, data[position:].replace(_LAST_LINE, b"")])
