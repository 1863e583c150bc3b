"""A comparison's figures as text."""

from simulation.studies.compare.answer import PairedDifference, Unit
from simulation.studies.wording import format_number, format_seconds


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
