"""The times of a cron schedule."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise, product
from zoneinfo import ZoneInfo

from cronsim import CronSim

from simulation.model.times import (
    DAY_MS,
    DEFAULT_START,
    HOUR_MS,
    MAX_MS,
    MINUTE_MS,
    SECOND_MS,
    since_epoch_ms,
    timestamp,
)

_UTC_NAMES = (None, "", "UTC", "Etc/UTC")
_MILLISECOND = timedelta(milliseconds=1)


class Schedule:
    """A schedule's times, in simulated milliseconds."""

    def __init__(self, fields: str, time_zone: str | None, start: datetime) -> None:
        minute, hour, day, month, weekday = fields.split()
        # Where both are restricted, either may match. Unlike cron, Kubernetes takes */2 for that.
        day = re.sub(r"^\*/(?!1$)", "1-31/", day)
        weekday = re.sub(r"^\*/(?!1$)", "0-6/", weekday)
        self._expression = f"{minute} {hour} {day} {month} {weekday}"
        self._zone = UTC if time_zone in _UTC_NAMES else ZoneInfo(str(time_zone))
        self._start = start.astimezone(UTC)
        self._epoch_ms = since_epoch_ms(start)
        # Asking CronSim is slow, and in UTC every day that has any times has the same.
        is_daily = day == month == weekday == "*"
        self._gaps_ms = _gaps_in_a_day(minute, hour, is_daily) if self._zone is UTC else {}
        self._times: CronSim | None = None
        self._latest_given_ms: int | None = None

    def moment(self, at_ms: int) -> datetime:
        return (self._start + at_ms * _MILLISECOND).astimezone(self._zone)

    def minutes_since_epoch(self, at_ms: int) -> int:
        return (self._epoch_ms + at_ms) // MINUTE_MS

    def local_timestamp(self, at_ms: int) -> str:
        if self._zone is UTC:
            return timestamp(self._start, at_ms)
        return self.moment(at_ms).isoformat().replace("+00:00", "Z")

    def after(self, at_ms: int) -> int:
        goes_on = at_ms == self._latest_given_ms
        if goes_on and (gap_ms := self._gaps_ms.get((self._epoch_ms + at_ms) % DAY_MS)):
            self._times, self._latest_given_ms = None, at_ms + gap_ms
            return at_ms + gap_ms
        if self._times is None or not goes_on:
            self._times = CronSim(self._expression, self.moment(at_ms))
        times_ms = map(self._elapsed_ms, self._times)
        self._latest_given_ms = next((each for each in times_ms if each > at_ms), 2 * MAX_MS)
        return self._latest_given_ms

    def latest(self, at_ms: int) -> int:
        """The last of its times up to and including this one."""
        backwards = CronSim(self._expression, self.moment(at_ms + SECOND_MS), reverse=True)
        return next((each for each in map(self._elapsed_ms, backwards) if each <= at_ms), at_ms)

    def _elapsed_ms(self, moment: datetime) -> int:
        return (moment - self._start) // _MILLISECOND


@lru_cache(maxsize=256)
def _gaps_in_a_day(minute: str, hour: str, is_daily: bool) -> dict[int, int]:
    """How long it is from each time of day to the next. The last has one only if it `is_daily`."""
    parsed = CronSim(f"{minute} {hour} * * *", DEFAULT_START)
    times = sorted(h * HOUR_MS + m * MINUTE_MS for h, m in product(parsed.hours, parsed.minutes))
    times += [times[0] + DAY_MS] if is_daily else []
    return {earlier: later - earlier for earlier, later in pairwise(times)}
