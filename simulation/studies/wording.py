"""Numbers and the scheduler's messages, as parts of a sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence

from simulation.model.obstacles import Obstacle, Rule, obstacles_in, without_post_filters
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
    return _name(main)


def helpful_limits(obstacles: Iterable[tuple[Sequence[str], int]]) -> list[str]:
    """The fewest limits whose removal would let a pod onto some node that it is meant for.

    `obstacles` has each set of reasons that nodes have against the pod, and how many nodes.
    """
    counts: Counter[tuple[bool, tuple[str, ...]]] = Counter()
    for reasons, nodes in obstacles:
        own = [Obstacle(reason, nodes) for reason in reasons]
        is_excluded = any(each.rule in _EXCLUSIONS for each in own)
        counts[is_excluded, tuple(dict.fromkeys(map(_name, own)))] += nodes
    ranked = sorted(counts, key=lambda each: (each[0], len(each[1]), -counts[each]))
    return list(ranked[0][1]) if ranked else []


def _name(obstacle: Obstacle) -> str:
    rule = obstacle.rule
    return obstacle.resource or _RULE_NAMES.get(rule) or rule or obstacle.reason.rstrip(".")
