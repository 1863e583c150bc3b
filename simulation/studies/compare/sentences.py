"""A comparison in words."""

from collections.abc import Sequence

from simulation.studies.compare.answer import (
    ComparedMetric,
    ComparedVariant,
    PairedDifference,
    Unit,
)
from simulation.studies.compare.metrics import COST, FAILED, LOST, P95, PENDING, STANDARD, SUCCEEDED
from simulation.studies.wording import (
    capitalized,
    count_of,
    format_number,
    format_seconds,
    join_with_and,
)

_UNFINISHED = {
    PENDING: "more pending pods",
    LOST: "more lost pods",
    FAILED: "more failed pods",
    SUCCEEDED: "fewer succeeded pods",
}
# The other metrics are only in the table. They follow from these, or have no good direction.
_IN_SENTENCE = (COST, P95, "makespan_seconds", "disruptions.evictions", "disruptions.preemptions")
_MOST_DESCRIBED = 3


def format_value(value: float, unit: Unit) -> str:
    if unit == "seconds":
        return "-" * (value < 0) + format_seconds(abs(value))
    if unit == "money":
        return f"${value:,.2f}"
    return f"{format_number(value * 100)}%" if unit == "fraction" else format_number(value)


def format_difference(difference: PairedDifference, unit: Unit) -> str:
    """`+3 s ± 1 s`."""
    sign, size = "-" if difference["mean"] < 0 else "+", abs(difference["mean"])
    text = f"{format_number(size * 100)} points" if unit == "fraction" else format_value(size, unit)
    return sign + text + format_margin(difference["low"], difference["high"], unit)


def format_margin(low: float | None, high: float | None, unit: Unit) -> str:
    """` ± 3 s`, or nothing where there is no interval or no spread."""
    if low is None or high is None or low == high:
        return ""
    return f" ± {format_value((high - low) / 2, unit).strip('$%')}"


def describe_variant(
    variant: ComparedVariant, baseline: ComparedVariant, metrics: Sequence[ComparedMetric]
) -> str:
    if variant is baseline:
        means = [
            f"{metric['title']} {format_value(mean, metric['unit'])}"
            for metric in metrics
            if metric["path"] in (COST, P95, PENDING, LOST)
            and (mean := variant["metrics"][metric["path"]]["mean"]) is not None
        ]
        return f"For {variant['name']}: {', '.join(means)}." if means else ""
    opening = f"Against {baseline['name']}, {variant['name']}"
    known = [each for each in metrics if _verdict(variant, each["path"])]
    differing = [each for each in known if _verdict(variant, each["path"]) != "same"]
    if not known:
        return ""
    if not differing:
        return f"{opening} gives the same figures. {_describe_unfinished_work(variant, baseline)}"
    mentioned = [each for each in known if each["path"] in _IN_SENTENCE]
    mentioned += [each for each in differing if each not in STANDARD][:_MOST_DESCRIBED]
    noisy = [each for each in mentioned if _verdict(variant, each["path"]) == "noise"]
    real = [each for each in mentioned if each in differing and each not in noisy]
    noise = join_with_and([each["title"] for each in noisy])
    if real:
        text = f"has {join_with_and([_describe_difference(variant, each) for each in real])}"
        text += f". The difference in {noise} is within the noise" if noise else ""
    elif noise:
        text = f"differs in {noise} only within the noise"
    else:
        text = f"has the same {join_with_and([each['title'] for each in mentioned])}"
    return f"{opening} {text}. {_describe_unfinished_work(variant, baseline)}"


def _difference(variant: ComparedVariant, path: str) -> PairedDifference | None:
    return variant["metrics"][path]["difference"] if path in variant["metrics"] else None


def _verdict(variant: ComparedVariant, path: str) -> str | None:
    difference = _difference(variant, path)
    return difference["verdict"] if difference else None


def _describe_difference(variant: ComparedVariant, metric: ComparedMetric) -> str:
    unit, difference = metric["unit"], _difference(variant, metric["path"])
    assert difference is not None
    words = ("more", "fewer") if unit == "count" else ("higher", "lower")
    size = format_difference(difference, unit)
    if (relative := difference["relative"]) is not None and unit != "fraction":
        size += f", {'-' if relative < 0 else '+'}{format_number(abs(relative * 100))}%"
    return f"{words[difference['mean'] < 0]} {metric['title']} ({size})"


def _extra_unfinished_work(variant: ComparedVariant) -> list[str]:
    """The pods that it leaves pending, lost or failed, beyond those that the baseline does."""
    found = []
    for path, words in _UNFINISHED.items():
        if difference := _difference(variant, path):
            worse_by = -difference["mean"] if path == SUCCEEDED else difference["mean"]
            is_noise = difference["verdict"] == "noise"
            # When any run ends, some pods are about to succeed, so noise in that count is ignored.
            if worse_by > 0 and not (is_noise and path == SUCCEEDED):
                found.append(f"{format_number(worse_by)} {words}{' (within the noise)' * is_noise}")
    return found


def _describe_unfinished_work(variant: ComparedVariant, baseline: ComparedVariant) -> str:
    if more := _extra_unfinished_work(variant):
        return f"It leaves more work undone: {join_with_and(more)}."
    parts = []
    for path, state in ((PENDING, "pending"), (LOST, "lost")):
        own, other = (each["metrics"][path]["mean"] or 0 for each in (variant, baseline))
        if own or other:
            parts.append(f"{format_number(own)} {state} against {format_number(other)}")
    if not parts:
        return "No pod is pending or lost in either."
    return f"Its pods at the end: {join_with_and(parts)}."


def describe_comparison(
    variants: Sequence[ComparedVariant],
    metrics: Sequence[ComparedMetric],
    seeds: int,
    horizon_seconds: float | None,
) -> str:
    baseline, *others = variants
    span = "" if horizon_seconds is None else f" of {format_seconds(horizon_seconds)}"
    if seeds == 1:
        method = f"That is from one run{span} each, so the noise is not known."
    else:
        method = f"Means over {count_of(seeds, 'seed')}{span}, with 95% confidence intervals."
    if len(others) <= _MOST_DESCRIBED:
        return " ".join(filter(None, [*(each["sentence"] for each in others or variants), method]))
    complete = [each for each in variants if not _extra_unfinished_work(each)]
    winners = []
    for metric in metrics:
        path = metric["path"]
        means = [(mean, v) for v in complete if (mean := v["metrics"][path]["mean"]) is not None]
        if path in (COST, P95) and len({mean for mean, _ in means}) > 1:
            lowest, best = min(means, key=lambda pair: pair[0])
            doubt = ", within the noise of the baseline" * (_verdict(best, path) == "noise")
            size = format_value(lowest, metric["unit"])
            winners.append(f"{best['name']} has the lowest {metric['title']} ({size}{doubt})")
    undone = len(variants) - len(complete)
    among = f"of {len(variants)} variants, "
    if undone:
        leave = f"leave{'s' * (undone == 1)} more work undone than {baseline['name']}"
        among += f"{undone} {leave}. Of the rest, "
    outcome = join_with_and(winners) or "none differs in cost or p95 wait"
    return f"{capitalized(among)}{outcome}. {method}"
