"""Simulated time is integer milliseconds from the start of the run."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
# Keeps every instant a date that can be shown, and exact as a JavaScript number.
MAX_MS = 100 * 365 * DAY_MS

DEFAULT_START = datetime(2025, 1, 1, tzinfo=UTC)
_TWO_DIGITS = [f"{each:02}" for each in range(60)]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_UNITS_MS = {
    "d": Decimal(DAY_MS),
    "h": Decimal(HOUR_MS),
    "m": Decimal(MINUTE_MS),
    "s": Decimal(SECOND_MS),
    "ms": Decimal(1),
    "us": Decimal("0.001"),
    "µs": Decimal("0.001"),
    "ns": Decimal("0.000001"),
}
_NUMBER = r"(?:[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})"
_PART = re.compile(rf"({_NUMBER})(ms|us|µs|ns|d|h|m|s)")
_SECONDS = re.compile(rf"{_NUMBER}(?:[eE][+-]?[0-9]{{1,2}})?")
_WHOLE = re.compile(r"(?=.)(?:(N)d)?(?:(N)h)?(?:(N)m)?(?:(N)s)?".replace("N", "[0-9]{1,20}"))

Duration = str | int | float


def parse_duration(value: object) -> int:
    """Milliseconds in a Go duration, which may also have days, or in a number of seconds."""
    text = str(value).strip().removeprefix("+") if isinstance(value, Duration) else ""
    total: int | Decimal
    # A trace has several times to a row, nearly all of them whole, and decimals are slow.
    if len(text) <= 20 and text.isascii() and text.isdecimal():
        total = int(text) * SECOND_MS
    elif whole := _WHOLE.fullmatch(text):
        days, hours, minutes, seconds = whole.groups("0")
        total = int(days) * DAY_MS + int(hours) * HOUR_MS + int(minutes) * MINUTE_MS
        total += int(seconds) * SECOND_MS
    elif _SECONDS.fullmatch(text):
        total = Decimal(text) * SECOND_MS
    elif text and not _PART.sub("", text):
        total = sum((Decimal(n) * _UNITS_MS[unit] for n, unit in _PART.findall(text)), Decimal())
    else:
        raise ValueError(
            f"{value!r:.80} is not a duration: write 90s, 1h30m, 7d, or a number of seconds"
        )
    if total > MAX_MS:
        raise ValueError(f"{value!r} is too long: the most is 100 years")
    return round(total)


def split_window(text: str) -> tuple[str | None, str | None]:
    """The two durations in FROM..TO, of which either may be left out. Raises ValueError."""
    start, dots, end = text.partition("..")
    if not dots:
        raise ValueError("write FROM..TO, as in 120d..127d; either may be left out")
    for duration in filter(None, (start, end)):
        parse_duration(duration)
    return start or None, end or None


def format_duration(ms: int) -> str:
    """The shortest text that `parse_duration` reads back as `ms`."""
    parts = []
    for unit, size in (("d", DAY_MS), ("h", HOUR_MS), ("m", MINUTE_MS)):
        count, ms = divmod(ms, size)
        if count:
            parts.append(f"{count}{unit}")
    if ms or not parts:
        parts.append(f"{ms / SECOND_MS:g}s")
    return "".join(parts)


@lru_cache(maxsize=1024)
def timestamp(start: datetime, at_ms: int) -> str:
    """An instant as Kubernetes writes it: RFC 3339 in UTC, in whole seconds."""
    hours, seconds = divmod((since_epoch_ms(start) + at_ms) // SECOND_MS, 3600)
    return f"{_hour(hours)}:{_TWO_DIGITS[seconds // 60]}:{_TWO_DIGITS[seconds % 60]}Z"


@lru_cache(maxsize=16)
def since_epoch_ms(moment: datetime) -> int:
    return (moment.astimezone(UTC) - _EPOCH) // timedelta(milliseconds=1)


@lru_cache(maxsize=1024)
def _hour(since_epoch: int) -> str:
    return (_EPOCH + timedelta(hours=since_epoch)).isoformat()[:13]
