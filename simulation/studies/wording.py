"""Figures and the scheduler's messages, as parts of a sentence."""

import re
from collections.abc import Sequence

from simulation.model.times import MINUTE_MS, SECOND_MS, format_duration

_REASON = re.compile(r"(\d+) (.*)")
_SHORTAGE = "Insufficient "
# These tell which nodes a pod is not meant for, rather than what the others have run out of.
_EXCLUSIONS = {
    "untolerated taint": "a taint",
    "node affinity/selector": "node affinity",
    "were unschedulable": "a cordon",
}
_RULES = {
    "Too many pods": "the number of pods on a node",
    "anti-affinity": "pod anti-affinity",
    "pod affinity": "pod affinity",
    "topology spread": "topology spread",
    "free ports": "host ports",
    "volume count": "the number of volumes on a node",
    "olume": "the place of a volume",
    "no nodes available": "the need for a node",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float) -> str:
    """To three significant digits, but never in scientific notation or short of a whole part."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{float(f'{value:.3g}'):.6f}".rstrip("0").rstrip(".")


def duration(seconds: float) -> str:
    ms = round(seconds * SECOND_MS)
    if ms < 2 * MINUTE_MS:
        return f"{number(seconds)} s"
    return format_duration(round(seconds) * SECOND_MS)


def without_afterthoughts(message: str) -> str:
    """The scheduler's message up to where it turns to preemption."""
    return message.split(". ")[0].rstrip(".")


def limit_in(message: str) -> str:
    """The resource or rule that turned a pod away from the most nodes that it could have used."""
    gist = without_afterthoughts(message)
    parts = re.split(r", (?=\d+ )", gist.partition("available: ")[2] or gist)
    reasons = [(int(m[1]), m[2]) if (m := _REASON.fullmatch(p)) else (0, p) for p in parts]
    _, reason = max(reasons, key=lambda each: (not _named(each[1], _EXCLUSIONS), each[0]))
    if reason.startswith(_SHORTAGE):
        return reason.removeprefix(_SHORTAGE)
    return _named(reason, _EXCLUSIONS | _RULES) or reason


def _named(reason: str, names: dict[str, str]) -> str | None:
    return next((name for phrase, name in names.items() if phrase in reason), None)
