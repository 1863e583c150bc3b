"""Numbers and the scheduler's messages, as parts of a sentence."""

import re
from collections.abc import Sequence

from simulation.model.times import MINUTE_MS, SECOND_MS, format_duration

_REASON = re.compile(r"(\d+) (.*)")
_SHORTAGE = "Insufficient "
# These say which nodes a pod is not meant for. They do not say what the other nodes ran out of.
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


def count_of(count: int, noun: str) -> str:
    """`1 pod`, or `1,200 pods`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def join_with_and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_number(value: float) -> str:
    """Three significant digits, or the whole part if that is longer. Never `1e-05`."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{float(f'{value:.3g}'):.6f}".rstrip("0").rstrip(".")


def format_seconds(seconds: float) -> str:
    if round(seconds * SECOND_MS) < 2 * MINUTE_MS:
        return f"{format_number(seconds)} s"
    return format_duration(round(seconds) * SECOND_MS)


def without_preemption_part(message: str) -> str:
    """The first sentence of the scheduler's message. The rest is about preemption."""
    return message.split(". ")[0].rstrip(".")


def limiting_factor(message: str) -> str:
    """The resource or rule that kept a pod off the most nodes that it was meant for."""
    sentence = without_preemption_part(message)
    parts = re.split(r", (?=\d+ )", sentence.partition("available: ")[2] or sentence)
    reasons = [(int(m[1]), m[2]) if (m := _REASON.fullmatch(p)) else (0, p) for p in parts]
    _, reason = max(reasons, key=lambda each: (not _short_name(each[1], _EXCLUSIONS), each[0]))
    if reason.startswith(_SHORTAGE):
        return reason.removeprefix(_SHORTAGE)
    return _short_name(reason, _EXCLUSIONS | _RULES) or reason


def _short_name(reason: str, names: dict[str, str]) -> str | None:
    return next((name for phrase, name in names.items() if phrase in reason), None)
