"""A run's summary, for people."""

from collections.abc import Iterator, Mapping, Sequence

import click

from kubesimweb.cli.output import assumed_section, incomplete_section, inert, table_lines
from simulation.model.times import SECOND_MS, format_duration
from simulation.results.views import SummaryView

_MOST_ROWS = 20
_UNKNOWN = "-"


def summary_text(summary: SummaryView) -> str:
    title = (
        f"Simulated {_seconds(summary['simulated_seconds'])} "
        f"with {inert(summary['scheduler'])}, seed {summary['seed']}"
    )
    sections = [
        [click.style(title, bold=True)],
        incomplete_section(summary),
        table_lines(list(_headlines(summary))),
        _resources(summary),
        _workloads(summary),
        _overloads(summary),
        _services(summary),
        _bullets("Stuck", [inert(each["text"]) for each in summary["stuck"]]),
        assumed_section(summary),
        _expectations(summary),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _headlines(summary: SummaryView) -> Iterator[tuple[str, str]]:
    pods, nodes, waits = summary["pods"], summary["nodes"], summary["wait_seconds"]
    states = _counts({name: count for name, count in pods.items() if name != "total"})
    yield "Pods", f"{pods['total']:,}: {states}" if states else "none"
    if nodes["initial"] == nodes["peak"] == nodes["final"]:
        yield "Nodes", f"{nodes['final']:,}"
    else:
        yield (
            "Nodes",
            "{initial:,} at first, {peak:,} at most, {final:,} at the end".format(**nodes),
        )
    if waits["max"] == 0:
        yield "Wait", "none"
    elif waits["max"] is not None:
        yield "Wait", ", ".join(f"{name} {_seconds(value)}" for name, value in waits.items())
    if summary["makespan_seconds"] is not None:
        yield "Makespan", _seconds(summary["makespan_seconds"])
    disruptions = [(name, count) for name, count in summary["disruptions"].items() if count]
    if disruptions:
        names = {"oom_kills": "OOM kills"}
        yield "Disruptions", ", ".join(f"{names.get(name, name)} {n:,}" for name, n in disruptions)
    if summary["cost"] is not None:
        breakdown = summary["cost_breakdown"]
        idle = f", of which {breakdown['idle']:,.2f} for idle capacity" if breakdown else ""
        yield "Cost", f"{summary['cost']:,.2f}{idle}"
    if summary["skipped"]:
        yield "Skipped", _counts(summary["skipped"])


def _resources(summary: SummaryView) -> list[str]:
    rows = [
        (
            name,
            _percent(figures["requested_mean"]),
            _percent(figures["requested_peak"]),
            _percent(figures["requested_final"]),
            _percent(figures["used_mean"]),
        )
        for name, figures in summary["resources"].items()
        if figures["requested_peak"] or figures["used_mean"]
    ]
    return _table(("RESOURCE", "REQUESTED", "AT PEAK", "AT THE END", "USED"), rows)


def _workloads(summary: SummaryView) -> list[str]:
    """Those that lack ready pods come first, so that they are shown even if the list is cut."""
    ranked = sorted(
        summary["workloads"].items(),
        key=lambda item: (
            item[1]["ready_final"] >= item[1]["desired"],
            (item[1]["ready_min"] or 0) >= item[1]["desired"],
        ),
    )
    rows = [
        (
            key,
            f"{figures['ready_final']}/{figures['desired']}",
            _UNKNOWN if figures["ready_min"] is None else figures["ready_min"],
            _seconds(figures["unavailable_seconds"]),
        )
        for key, figures in ranked
    ]
    return _table(("WORKLOAD", "READY", "LOWEST", "UNAVAILABLE"), rows)


def _overloads(summary: SummaryView) -> list[str]:
    overloaded = [
        (key, unserved, figures.get("saturated_seconds"))
        for key, figures in summary["workloads"].items()
        if (unserved := figures.get("unserved_cpu_seconds"))
    ]
    rows = [
        (key, _seconds(saturated), f"{unserved:,.{0 if unserved >= 10 else 2}f} core-seconds")
        for key, unserved, saturated in sorted(overloaded, key=lambda each: -each[1])
    ]
    return _table(("OVERLOADED", "SATURATED FOR", "CPU NOT SERVED"), rows)


def _services(summary: SummaryView) -> list[str]:
    ranked = sorted(summary["services"].items(), key=lambda item: -item[1]["no_endpoints_seconds"])
    rows = [
        (key, figures["endpoints_final"], _seconds(figures["no_endpoints_seconds"]))
        for key, figures in ranked
        if figures["no_endpoints_seconds"]
    ]
    return _table(("SERVICE", "ENDPOINTS", "WITHOUT ANY FOR"), rows)


def _expectations(summary: SummaryView) -> list[str]:
    verdicts = {True: click.style("passed", fg="green"), False: click.style("FAILED", fg="red")}
    lines = [f"  {verdicts[e['passed']]}  {inert(e['text'])}" for e in summary["expectations"]]
    return [click.style("Expectations", bold=True), *lines] if lines else []


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return []
    first, *rest = table_lines([header, *rows[:_MOST_ROWS]])
    return [click.style(first, bold=True), *rest, *_rest_note(len(rows))]


def _bullets(title: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    lines = [f"  - {item}" for item in items[:_MOST_ROWS]]
    return [click.style(title, bold=True), *lines, *_rest_note(len(items))]


def _rest_note(count: int) -> list[str]:
    return [f"and {count - _MOST_ROWS:,} more (-o json has all)"] if count > _MOST_ROWS else []


def _counts(counts: Mapping[str, object]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _seconds(value: object) -> str:
    if not isinstance(value, int | float):
        return _UNKNOWN
    return format_duration(round(round(value, 1 if value < 60 else 0) * SECOND_MS))


def _percent(fraction: float | None) -> str:
    return _UNKNOWN if fraction is None else f"{fraction:.0%}"
