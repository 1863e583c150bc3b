"""A comparison in words."""

from collections.abc import Sequence

from simulation.studies.compare.metrics import COST, FAILED, LOST, P95, PENDING, STANDARD, SUCCEEDED
from simulation.studies.views import ComparedMetric, ComparedVariant, PairedDifference, Unit
from simulation.studies.wording import capitalized, counted, duration, listed, number

_DROPPED = {PENDING: "pending", LOST: "lost", FAILED: "failed"}
# The rest are in the table. They follow from these, or have no better and worse.
_SPOKEN = (COST, P95, "makespan_seconds", "disruptions.evictions", "disruptions.preemptions")
_MOST_SPELLED_OUT = 3


def figure(value: float, unit: Unit) -> str:
    if unit == "seconds":
        return "-" * (value < 0) + duration(abs(value))
    if unit == "money":
        return f"${value:,.2f}"
    return f"{number(value * 100)}%" if unit == "fraction" else number(value)


def change(value: float, unit: Unit) -> str:
    size = f"{number(abs(value) * 100)} points" if unit == "fraction" else figure(abs(value), unit)
    return f"{'-' if value < 0 else '+'}{size}"


def margin(low: float | None, high: float | None, unit: Unit) -> str:
    """` ± 3 s`, or nothing where there is no interval or no spread."""
    if low is None or high is None or low == high:
        return ""
    return f" ± {figure((high - low) / 2, unit).strip('$%')}"


def of_variant(
    variant: ComparedVariant, baseline: ComparedVariant, metrics: Sequence[ComparedMetric]
) -> str:
    if variant is baseline:
        means = [
            f"{metric['title']} {figure(mean, metric['unit'])}"
            for metric in metrics
            if metric["path"] in (COST, P95, PENDING, LOST)
            and (mean := variant["metrics"][metric["path"]]["mean"]) is not None
        ]
        return f"For {variant['name']}: {', '.join(means)}." if means else ""
    gaps = [
        (metric, gap)
        for metric in metrics
        if (gap := variant["metrics"][metric["path"]]["difference"])
    ]
    if not gaps:
        return ""
    opening = f"Against {baseline['name']}, {variant['name']}"
    if all(gap["verdict"] == "same" for _, gap in gaps):
        return f"{opening} gives the same figures. {_dropped(variant, baseline)}"
    particular = [(m, gap) for m, gap in gaps if m not in STANDARD and gap["verdict"] != "same"]
    spoken = [(m, gap) for m, gap in gaps if m["path"] in _SPOKEN] + particular[:_MOST_SPELLED_OUT]
    real = [_gap(m, gap) for m, gap in spoken if gap["verdict"] not in ("same", "noise")]
    noise = [m["title"] for m, gap in spoken if gap["verdict"] == "noise"]
    if real:
        sentences = [f"{opening} has {listed(real)}."]
        sentences += [f"The difference in {listed(noise)} is within the noise."] * bool(noise)
    elif noise:
        sentences = [f"{opening} differs in {listed(noise)} only within the noise."]
    else:
        sentences = [f"{opening} has the same {listed([m['title'] for m, _ in spoken])}."]
    return " ".join([*sentences, _dropped(variant, baseline)])


def _gap(metric: ComparedMetric, gap: PairedDifference) -> str:
    unit, less = metric["unit"], gap["mean"] < 0
    words = ("more", "fewer") if unit == "count" else ("higher", "lower")
    size = change(gap["mean"], unit) + margin(gap["low"], gap["high"], unit)
    if gap["relative"] is not None and unit != "fraction":
        size += f", {change(gap['relative'] * 100, 'count')}%"
    return f"{words[less]} {metric['title']} ({size})"


def drops_more(variant: ComparedVariant) -> list[str]:
    """The work that it leaves undone beyond the baseline's."""
    found = []
    for path, state in (_DROPPED | {SUCCEEDED: "succeeded"}).items():
        gap = variant["metrics"][path]["difference"] if path in variant["metrics"] else None
        # At any horizon some pods are just about to succeed, so there chance alone does not count.
        if gap is None or (path == SUCCEEDED and gap["verdict"] == "noise"):
            continue
        if gap["mean"] < 0 if path == SUCCEEDED else gap["mean"] > 0:
            noise = " (within the noise)" * (gap["verdict"] == "noise")
            direction = "fewer" if path == SUCCEEDED else "more"
            found.append(f"{number(abs(gap['mean']))} {direction} {state} pods{noise}")
    return found


def _dropped(variant: ComparedVariant, baseline: ComparedVariant) -> str:
    if more := drops_more(variant):
        return f"It leaves more work undone: {listed(more)}."
    counts = {
        state: [each["metrics"][path]["mean"] or 0 for each in (variant, baseline)]
        for path, state in _DROPPED.items()
        if path != FAILED
    }
    told = [
        f"{number(a)} {state} against {number(b)}" for state, (a, b) in counts.items() if a or b
    ]
    return (
        f"Its pods at the end: {listed(told)}." if told else "No pod is pending or lost in either."
    )


def of_all(
    variants: Sequence[ComparedVariant],
    metrics: Sequence[ComparedMetric],
    seeds: int,
    horizon_seconds: float | None,
) -> str:
    baseline, *others = variants
    span = "" if horizon_seconds is None else f" of {duration(horizon_seconds)}"
    if seeds == 1:
        method = f"That is from one run{span} each, so the noise is not known."
    else:
        method = f"Means over {counted(seeds, 'seed')}{span}, with 95% confidence intervals."
    if len(others) <= _MOST_SPELLED_OUT:
        return " ".join(filter(None, [*(each["sentence"] for each in others or variants), method]))
    fair = [each for each in variants if not drops_more(each)]
    bests = []
    for metric in metrics:
        path = metric["path"]
        means = {each["name"]: each["metrics"][path]["mean"] for each in fair}
        known = {name: mean for name, mean in means.items() if mean is not None}
        if path in (COST, P95) and len(set(known.values())) > 1:
            best = next(each for each in fair if each["name"] == min(known, key=known.__getitem__))
            gap = best["metrics"][path]["difference"]
            doubt = ", within the noise of the baseline" * bool(gap and gap["verdict"] == "noise")
            size = figure(known[best["name"]], metric["unit"])
            bests.append(f"{best['name']} has the lowest {metric['title']} ({size}{doubt})")
    undone = len(variants) - len(fair)
    among = f"of {len(variants)} variants, "
    if undone:
        leave = f"leave{'s' * (undone == 1)} more work undone than {baseline['name']}"
        among += f"{undone} {leave}. Of the rest, "
    return f"{capitalized(among)}{listed(bests) or 'none differs in cost or p95 wait'}. {method}"
