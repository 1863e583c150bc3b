"""The search for one pool's count.

It climbs to any count that works, closes in from an estimate, and then, where runs are cheap,
tries every count that it skipped. Only a count that survives its likeliest outage is put through
all the others.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from simulation.model.scenario import Scenario
from simulation.studies.editing import pools_of
from simulation.studies.plan.bounds import Bounds, Needs
from simulation.studies.plan.trials import PlanQuestion, PlanReading, outage_trial, plain_trial
from simulation.studies.study import Trial, Unfinished, together

# The most that Kubernetes supports. A larger pool is tried only if the demand calls for it.
_MOST_NODES = 5000
# Skipped counts are all tried if they are this few, and their runs have this few pods in all.
_SCANNED_COUNTS = 64
_SCANNED_PODS = 100_000
_COUNTS_AT_ONCE = 8
_OUTAGES_AT_ONCE = 32


@dataclass(frozen=True)
class Found:
    """With no `count`, `witness` is the failure that shows why."""

    count: int | None
    proven: bool = False
    witness: Trial | None = None


class _NoCount(Exception):
    def __init__(self, witness: Trial) -> None:
        self.witness = witness


class Search:
    """`consulted` are the trials that it has asked for, finished or not."""

    def __init__(
        self,
        scenario: Scenario,
        question: PlanQuestion,
        pool: str,
        readings: Mapping[str, PlanReading],
    ) -> None:
        self.pool = pools_of(scenario)[pool]
        self.consulted: dict[str, Trial] = {}
        self.lower_bound: int | None = None
        self.outages_to_come = 0
        self._survive = question["survive"]
        self._readings = readings
        self._bounds = Bounds(scenario, pool, self._survive)
        self._node_limit = scenario.limits.nodes // 2
        self._ceiling = min(max(_MOST_NODES, 2 * self.pool.count), self._node_limit)

    def find(self) -> Found:
        """Raises Unfinished."""
        try:
            count = self._local_minimum()
        except _NoCount as failure:
            # Fewer nodes can work where more do not, as when the next one opens a new zone.
            top = failure.witness.changes["count"]
            few = range(self._floor, min(top, self._floor + _COUNTS_AT_ONCE))
            if not self._is_cheap(few, top) or (lucky := self._scan(few)) is None:
                return Found(None, witness=failure.witness)
            count = lucky
        while count and self.failure(count - 1) is None:
            count -= 1
        below = [each for each in range(self._floor, count) if not self._is_known_to_fail(each)]
        proven = self._is_cheap(below, count)
        if proven and (lower := self._scan(below)) is not None:
            count = lower
            if count:
                self.failure(count - 1)
        if self.plain(count)["too_many"]:
            above = range(count + 1, min(count + _COUNTS_AT_ONCE, self._ceiling) + 1)
            higher = self._scan(above, strict=True) if self._is_cheap(above, count) else None
            if higher is None:
                return Found(None, witness=plain_trial(self.pool.meta.name, count))
            count = higher
        return Found(count, proven)

    def reading(self, trial: Trial) -> PlanReading:
        self.consulted[trial.name] = trial
        if trial.name not in self._readings:
            raise Unfinished([trial])
        return self._readings[trial.name]

    def plain(self, count: int) -> PlanReading:
        return self.reading(plain_trial(self.pool.meta.name, count))

    def failure(self, count: int, *, thorough: bool = True, strict: bool = False) -> Trial | None:
        """The first trial to show that this count is too few or, if `strict`, too many."""
        plain = plain_trial(self.pool.meta.name, count)
        reading = self.reading(plain)
        if reading["too_few"] or (strict and reading["too_many"]):
            return plain
        if self._survive is None:
            return None
        places = reading["places"] if thorough else reading["places"][:1]
        trials = [outage_trial(plain, self._survive, p, reading["outage_ms"]) for p in places]
        done = 0
        while batch := trials[done : done + min(done * 4 or 1, _OUTAGES_AT_ONCE)]:
            done += len(batch)
            self.outages_to_come = len(trials) - done
            for trial, outcome in zip(batch, together(self.reading, batch), strict=True):
                if outcome["too_few"]:
                    self.outages_to_come = 0
                    return trial
        return None

    @property
    def _floor(self) -> int:
        return self._bounds.least if self.lower_bound is None else self.lower_bound

    def _needs(self, count: int) -> Needs:
        needs = self.plain(count)["needs"]
        assert needs is not None
        self.lower_bound = max(self._floor, self._bounds.lower(needs))
        return needs

    def _local_minimum(self) -> int:
        def likely_enough(count: int) -> bool:
            return self.failure(count, thorough=False) is None

        def enough(count: int) -> bool:
            return self.failure(count) is None

        ample = self._ample()
        start = min(max(self._bounds.likely(self._needs(ample)), self._floor), ample)
        if likely_enough(start):
            count = _descend(self._floor - 1, start, max(start // 16, 1), likely_enough)
        else:
            count = self._ascend(start, ample, likely_enough)
        low, step = count - 1, 1
        while failure := self.failure(count):
            self._give_up_if_hopeless(failure)
            low, count, step = count, min(count + step, self._ceiling), step * 2
        return _bisect(low, count, enough)

    def _ample(self) -> int:
        """Any count that is likely to be enough."""
        count, factor = min(max(self.pool.count, len(self.pool.zones), 1), self._ceiling), 2
        while failure := self.failure(count, thorough=False):
            likely = self._bounds.likely(self._needs(count))
            self._ceiling = min(max(self._ceiling, 2 * self._floor), self._node_limit)
            self._give_up_if_hopeless(failure)
            # A backlog makes the peak of demand look far higher than it would be with room.
            guess = max(self._floor + self._floor // 4, min(likely, 16 * count))
            count, factor = min(max(count * factor, guess), self._ceiling), factor + 1
        return count

    def _give_up_if_hopeless(self, failure: Trial) -> None:
        if self.reading(failure)["hopeless"] or failure.changes["count"] >= self._ceiling:
            raise _NoCount(failure)

    def _ascend(self, low: int, ample: int, enough: Callable[[int], bool]) -> int:
        """By as many nodes as the pods that were left over would fill, or else in growing steps."""
        needs, step = self._needs(ample), 1
        while failure := self.failure(low, thorough=False):
            left_over, outage = self.reading(failure)["unplaced"], "place" in failure.changes
            estimate = self._bounds.more_for(left_over, needs, after_outage=outage)
            step = step if estimate else max(step, low // 50)
            high = min(low + max(estimate, step), ample)
            if enough(high):
                close = estimate >= step
                return _descend(low, high, 1, enough) if close else _bisect(low, high, enough)
            low, step = high, step * 2
        return low

    def _is_known_to_fail(self, count: int) -> bool:
        """By this search's own earlier questions, so that later runs cannot change its course."""
        if plain_trial(self.pool.meta.name, count).name not in self.consulted:
            return False
        return self.failure(count) is not None

    def _is_cheap(self, counts: range | list[int], like: int) -> bool:
        pods = self.plain(like)["pods"] * (2 if self._survive else 1)
        return len(counts) <= _SCANNED_COUNTS and len(counts) * pods <= _SCANNED_PODS

    def _scan(self, counts: range | list[int], *, strict: bool = False) -> int | None:
        """The first of these that works."""
        for start in range(0, len(counts), _COUNTS_AT_ONCE):
            batch = counts[start : start + _COUNTS_AT_ONCE]
            together(lambda count: self.failure(count, thorough=False, strict=strict), batch)
            for count in batch:
                if self.failure(count, strict=strict) is None:
                    return count
        return None


def _descend(low: int, high: int, step: int, enough: Callable[[int], bool]) -> int:
    """Like `_bisect`, for an answer that is probably near `high`."""
    while high > low + 1:
        count = max(high - step, low + 1)
        if not enough(count):
            return _bisect(count, high, enough)
        high, step = count, step * 2
    return high


def _bisect(low: int, high: int, enough: Callable[[int], bool]) -> int:
    """A count that is enough while one fewer is not. `high` is enough, and `low` is not."""
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
