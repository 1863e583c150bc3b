"""Sets of an Indexed Job's completion indexes, written as in `1,3-5,7`."""

import re
from collections.abc import Iterable

_INTERVAL = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def parse_indexes(text: str) -> tuple[range, ...]:
    found = _INTERVAL.findall(text)
    return tuple(range(int(first), int(last or first) + 1) for first, last in found)


def format_indexes(ranges: Iterable[range]) -> str:
    merged: list[range] = []
    for each in sorted(filter(None, ranges), key=lambda each: each.start):
        if merged and each.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(each.stop, merged[-1].stop))
        else:
            merged.append(each)
    # Kubernetes writes two neighbours with a comma, and three or more as an interval.
    return ",".join(
        f"{each[0]}-{each[-1]}" if len(each) > 2 else ",".join(map(str, each)) for each in merged
    )
