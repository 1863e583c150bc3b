"""Numbers and the scheduler's messages, as parts of a sentence."""

from collections.abc import Sequence

from simulation.model.obstacles import Rule, obstacles_in, without_post_filters
from simulation.model.times import MINUTE_MS, SECOND_MS, format_duration

# These say which nodes a pod is not meant for. They do not say what the other nodes ran out of.
_EXCLUSIONS = ("taint", "node affinity", "cordon")
# The other rules go by their own names.
_RULE_NAMES: dict[Rule | None, str] = {
    "taint": "a taint",
    "cordon": "a cordon",
    "pod count": "the number of pods on a node",
    "volume count": "the number of volumes on a node",
    "volume in use": "a volume that is in use",
    "volume binding": "the place of a volume",
    "no nodes": "the need for a node",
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
    return without_post_filters(message).rstrip(".")


def limiting_factor(message: str) -> str:
    """The resource or rule that kept a pod off the most nodes that it was meant for."""
    main = max(obstacles_in(message), key=lambda each: (each.rule not in _EXCLUSIONS, each.nodes))
    return main.resource or _RULE_NAMES.get(main.rule) or main.rule or main.reason.rstrip(".")
