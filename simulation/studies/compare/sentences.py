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

_UNFINISHED = {PENDING: "pending", LOST: "lost", FAILED: "failed"}
# The other metrics are only in the table. They follow from these, or have no good direction.
_IN_SENTENCE = (COST, P95, "makespan_seconds", "disruptions.evictions", "disruptions.preemptions")
_MOST_DESCRIBED = 3


def format_value(value: float, unit: Unit) -> str:
    if unit == "seconds":
        return "-" * (value < 0) + format_seconds(abs(value))
    if unit == "money":
        return f"${value:,.2f}"
    return f"{format_number(value * 100)}%" if unit == "fraction" else format_number(value)


def format_difference(value: float, unit: Unit) -> str:
    size = (
        f"{format_number(abs(value) * 100)} points"
        if unit == "fraction"
        else format_value(abs(value), unit)
    )
    return f"{'-' if value < 0 else '+'}{size}"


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
    differences = [
        (metric, difference)
        for metric in metrics
        if (difference := variant["metrics"][metric["path"]]["difference"])
    ]
    if not differences:
        return ""
    opening = f"Against {baseline['name']}, {variant['name']}"
    if all(difference["verdict"] == "same" for _, difference in differences):
        return f"{opening} gives the same figures. {_describe_unfinished_work(variant, baseline)}"
    custom = [
        (m, difference)
        for m, difference in differences
        if m not in STANDARD and difference["verdict"] != "same"
    ]
    mentioned = [
        (m, difference) for m, difference in differences if m["path"] in _IN_SENTENCE
    ] + custom[:_MOST_DESCRIBED]
    real = [
        _describe_difference(m, difference)
        for m, difference in mentioned
        if difference["verdict"] not in ("same", "noise")
    ]
    noise = [m["title"] for m, difference in mentioned if difference["verdict"] == "noise"]
    if real:
        sentences = [f"{opening} has {join_with_and(real)}."]
        sentences += [f"The difference in {join_with_and(noise)} is within the noise."] * bool(
            noise
        )
    elif noise:
        sentences = [f"{opening} differs in {join_with_and(noise)} only within the noise."]
    else:
        sentences = [f"{opening} has the same {join_with_and([m['title'] for m, _ in mentioned])}."]
    return " ".join([*sentences, _describe_unfinished_work(variant, baseline)])


def _describe_difference(metric: ComparedMetric, difference: PairedDifference) -> str:
    unit, less = metric["unit"], difference["mean"] < 0
    words = ("more", "fewer") if unit == "count" else ("higher", "lower")
    size = format_difference(difference["mean"], unit) + format_margin(
        difference["low"], difference["high"], unit
    )
    if difference["relative"] is not None and unit != "fraction":
        size += f", {format_difference(difference['relative'] * 100, 'count')}%"
    return f"{words[less]} {metric['title']} ({size})"


def _extra_unfinished_work(variant: ComparedVariant) -> list[str]:
    """The pods that it leaves pending, lost or failed, beyond those that the baseline does."""
    found = []
    for path, state in (_UNFINISHED | {SUCCEEDED: "succeeded"}).items():
        difference = variant["metrics"][path]["difference"] if path in variant["metrics"] else None
        # Whenever a run ends, some pods are about to succeed, so noise in that count is ignored.
        if difference is None or (path == SUCCEEDED and difference["verdict"] == "noise"):
            continue
        if difference["mean"] < 0 if path == SUCCEEDED else difference["mean"] > 0:
            noise = " (within the noise)" * (difference["verdict"] == "noise")
            direction = "fewer" if path == SUCCEEDED else "more"
            found.append(
                f"{format_number(abs(difference['mean']))} {direction} {state} pods{noise}"
            )
    return found


def _describe_unfinished_work(variant: ComparedVariant, baseline: ComparedVariant) -> str:
    if more := _extra_unfinished_work(variant):
        return f"It leaves more work undone: {join_with_and(more)}."
    counts = {
        state: [each["metrics"][path]["mean"] or 0 for each in (variant, baseline)]
        for path, state in _UNFINISHED.items()
        if path != FAILED
    }
    parts = [
        f"{format_number(a)} {state} against {format_number(b)}"
        for state, (a, b) in counts.items()
        if a or b
    ]
    return (
        f"Its pods at the end: {join_with_and(parts)}."
        if parts
        else "No pod is pending or lost in either."
    )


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
        means = {each["name"]: each["metrics"][path]["mean"] for each in complete}
        known = {name: mean for name, mean in means.items() if mean is not None}
        if path in (COST, P95) and len(set(known.values())) > 1:
            best = next(
                each for each in complete if each["name"] == min(known, key=known.__getitem__)
            )
            difference = best["metrics"][path]["difference"]
            doubt = ", within the noise of the baseline" * bool(
                difference and difference["verdict"] == "noise"
            )
            size = format_value(known[best["name"]], metric["unit"])
            winners.append(f"{best['name']} has the lowest {metric['title']} ({size}{doubt})")
    undone = len(variants) - len(complete)
    among = f"of {len(variants)} variants, "
    if undone:
        leave = f"leave{'s' * (undone == 1)} more work undone than {baseline['name']}"
        among += f"{undone} {leave}. Of the rest, "
    outcome = join_with_and(winners) or "none differs in cost or p95 wait"
    return f"{capitalized(among)}{outcome}. {method}"
