"""The search for one pool's count.

It grows the pool until some count works, and then closes in on the smallest from an estimate.
Where runs are cheap, it also tries every count that it skipped. A count must survive the outages
that it is likeliest to fail before it is put through all the others.

What no count can bring back is set aside. Where a somewhat larger pool shows that a loss can be
avoided after all, as when three replicas no longer share a node, the count must avoid it too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from simulation.studies.plan.bounds import Bounds, Demands
from simulation.studies.plan.outages import cost_in_runs, likeliest
from simulation.studies.plan.set_aside import Loss
from simulation.studies.plan.sweeps import PlanRuns
from simulation.studies.plan.trials import PlanMeasurement, normal_trial
from simulation.studies.study import Trial, map_in_parallel

# The most that Kubernetes supports. A larger pool is tried only if the demand calls for it.
MOST_NODES = 5000
# Skipped counts are all tried if they are this few, and their runs have this few pods in all.
_SCANNED_COUNTS = 64
_SCANNED_PODS = 100_000
_COUNTS_AT_ONCE = 8
# The least and the most nodes that are added to see whether a loss can be avoided.
_ADDED_IN_DOUBT = (8, 32)

_Outages = Literal["heaviest", "likeliest", "all"]


@dataclass(frozen=True)
class SearchResult:
    """If no `count` works, `evidence` is the failed trial that shows why."""

    count: int | None
    proven: bool = False
    evidence: Trial | None = None


class _NoCount(Exception):
    def __init__(self, evidence: Trial) -> None:
        self.evidence = evidence


class Search:
    """`trials` are all that it has asked for, finished or not.

    With `retyped`, its pool has an instance type that the input's has not, and that is its `name`.
    """

    def __init__(
        self,
        bounds: Bounds,
        runs: PlanRuns,
        *,
        at_max: bool = False,
        retyped: bool = False,
    ) -> None:
        self.at_max = at_max
        self.bounds, self.pool, self.survive = bounds, bounds.pool, bounds.survive
        self.instance_type = self.pool.instance_type if retyped else None
        self.name = self.instance_type or self.pool.meta.name
        self.runs = runs
        self.trials: dict[str, Trial] = {}
        self.lower_bound: int | None = None
        # For each workload whose loss can be lessened, the `doubt` that a larger pool is left with.
        self._avoidable: dict[str, int] = {}
        self._ceiling = min(max(MOST_NODES, 2 * self.pool.count), self.bounds.node_limit)
        self._first_count = min(max(self.pool.count, len(self.pool.zones), 1), self._ceiling)

    def find(self, *, prove: bool = True) -> SearchResult:
        """Without `prove`, it settles for a local minimum. Raises TrialsNeeded."""
        try:
            count = self._local_minimum()
        except _NoCount as failure:
            # Fewer nodes can work where more do not, as when the next one opens a new zone.
            top = failure.evidence.changes["count"]
            few = range(self._floor, min(top, self._floor + _COUNTS_AT_ONCE))
            may_help = not self.measurement(failure.evidence)["all_set_aside"]
            is_worth_it = may_help and self._is_cheap_to_scan(few, top)
            if not is_worth_it or (smaller := self._scan(few)) is None:
                return SearchResult(None, evidence=failure.evidence)
            count = smaller
        count, proven = self._lowest(count, prove=prove)
        while (larger := self._count_that_loses_less(count)) is not None:
            count, proven = self._lowest(larger, prove=prove)
        if self.normal_run(count)["too_many"]:
            above = range(count + 1, min(count + _COUNTS_AT_ONCE, self._ceiling) + 1)
            higher = (
                self._scan(above, strict=True) if self._is_cheap_to_scan(above, count) else None
            )
            if higher is None:
                return SearchResult(None, evidence=self._normal(count))
            count = higher
        return SearchResult(count, proven)

    def measurement(self, trial: Trial) -> PlanMeasurement:
        self.trials[trial.name] = trial
        return self.runs.require(trial)

    def too_few(self, trial: Trial) -> list[str]:
        """What a finished run missed for want of nodes."""
        run = self.measurement(trial)
        return run["too_few"] or [
            loss["state"]
            for loss in run["losses"]
            if loss["doubt"] > self._avoidable.get(loss["object"], loss["doubt"])
            or self._needs_a_removed_node(trial, loss)
        ]

    def _needs_a_removed_node(self, trial: Trial, loss: Loss) -> bool:
        """No new node would take a pod whose local volume is on one that the input has."""
        if "place" in trial.changes or trial.changes["count"] >= self._first_count:
            return False
        own = self.normal_run(self._first_count)
        anyway = {each["object"]: each["unplaced"] for each in own["losses"]}
        return not own["too_few"] and loss["unplaced"] > anyway.get(loss["object"], 0)

    def losses(self, count: int) -> Iterator[tuple[Trial, Loss]]:
        """Of a count that passes, in each of its runs."""
        for trial in (self._normal(count), *self._outages(count)):
            for loss in self.measurement(trial)["losses"]:
                yield trial, loss

    def normal_run(self, count: int) -> PlanMeasurement:
        return self.measurement(self._normal(count))

    def failure(
        self, count: int, *, outages: _Outages = "all", strict: bool = False
    ) -> Trial | None:
        """The first trial that shows this count to be too small or, if `strict`, too large."""
        normal = self._normal(count)
        if self.too_few(normal) or (strict and self.measurement(normal)["too_many"]):
            return normal
        few = likeliest(self.measurement(normal)["places"])
        most = {"heaviest": 1, "likeliest": few, "all": None}[outages]
        for number, trial in enumerate(self._outages(count)[:most]):
            self.trials[trial.name] = trial
            self.runs.require(trial, with_later=number >= few)
            if self.too_few(trial):
                return trial
        return None

    def _normal(self, count: int) -> Trial:
        return normal_trial(self.pool.meta.name, count, self.instance_type, at_max=self.at_max)

    def _outages(self, count: int) -> list[Trial]:
        return self.runs.outages(self._normal(count), self.survive) if self.survive else []

    def _lowest(self, count: int, *, prove: bool) -> tuple[int, bool]:
        """From a count that works, the lowest that is found, and whether all below were tried."""
        while count and self.failure(count - 1) is None:
            count -= 1
        below = [each for each in range(self._floor, count) if not self._is_known_to_fail(each)]
        proven = prove and self._is_cheap_to_scan(below, count)
        if proven and (lower := self._scan(below)) is not None:
            count = lower
            if count:
                self.failure(count - 1)
        return count, proven

    def _doubts(self, count: int) -> dict[str, int]:
        doubts: dict[str, int] = {}
        for _, loss in self.losses(count):
            doubts[loss["object"]] = max(loss["doubt"], doubts.get(loss["object"], 0))
        return {key: doubt for key, doubt in doubts.items() if doubt}

    def _count_that_loses_less(self, count: int) -> int | None:
        if not (doubts := self._doubts(count)):
            return None
        least, most = _ADDED_IN_DOUBT
        roomy = min(count + min(max(least, *doubts.values()), most), self._ceiling)
        if self.failure(roomy):
            return None
        left = self._doubts(roomy)
        lessened = {key: left.get(key, 0) for key in doubts if left.get(key, 0) < doubts[key]}
        if not lessened:
            return None
        self._avoidable |= lessened
        return _bisect(count, roomy, lambda each: self.failure(each) is None)

    @property
    def _floor(self) -> int:
        return self.bounds.minimum if self.lower_bound is None else self.lower_bound

    def _demands(self, count: int) -> Demands:
        demands = self.normal_run(count)["needs"]
        assert demands is not None
        self.lower_bound = max(self._floor, self.bounds.lower_bound(demands))
        return demands

    def _local_minimum(self) -> int:
        def is_promising(count: int) -> bool:
            return self.failure(count, outages="likeliest") is None

        def enough(count: int) -> bool:
            return self.failure(count) is None

        upper = self._upper_bound()
        start = min(max(self.bounds.estimate(self._demands(upper)), self._floor), upper)
        if is_promising(start):
            count = _descend(self._floor - 1, start, max(start // 16, 1), is_promising)
        else:
            count = self._ascend(start, upper, is_promising)
        # A count that fails mostly does so early, so a few more cost less than one too large.
        by_ones = count + cost_in_runs(self.normal_run(count)["places"])
        low, step = count - 1, 1
        while failure := self.failure(count):
            self._stop_if_more_cannot_help(failure)
            low, count = count, min(count + step, self._ceiling)
            step *= 1 if count <= by_ones else 2
        return _bisect(low, count, enough)

    def _upper_bound(self) -> int:
        """Some count that passes its normal run and its heaviest outage."""
        count, factor = self._first_count, 2
        while failure := self.failure(count, outages="heaviest"):
            estimate = self.bounds.estimate(self._demands(count))
            self._ceiling = min(max(self._ceiling, 2 * self._floor), self.bounds.node_limit)
            self._stop_if_more_cannot_help(failure)
            # A backlog makes the peak of demand look far higher than with enough nodes.
            guess = max(self._floor + self._floor // 4, min(estimate, 16 * count))
            count, factor = min(max(count * factor, guess), self._ceiling), factor + 1
        return count

    def _stop_if_more_cannot_help(self, failure: Trial) -> None:
        if self.measurement(failure)["hopeless"] or failure.changes["count"] >= self._ceiling:
            raise _NoCount(failure)

    def _ascend(self, low: int, upper: int, enough: Callable[[int], bool]) -> int:
        """Adds as many nodes as the unplaced pods would fill, or else a growing number."""
        demands, step = self._demands(upper), 1
        while failure := self.failure(low, outages="likeliest"):
            unplaced, outage = self.measurement(failure)["unplaced"], "place" in failure.changes
            estimate = self.bounds.extra_nodes_for(unplaced, demands, after_outage=outage)
            step = step if estimate else max(step, low // 50)
            high = min(low + max(estimate, step), upper)
            if enough(high):
                close = estimate >= step
                return _descend(low, high, 1, enough) if close else _bisect(low, high, enough)
            # The room that no pod fits in, which the estimate missed, grows with the whole cluster.
            low, step = high, max(step * 2, self.normal_run(high)["nodes"] // 50)
        return low

    def _is_known_to_fail(self, count: int) -> bool:
        """Uses only trials that it asked for earlier, so that every step takes the same path."""
        if self._normal(count).name not in self.trials:
            return False
        return self.failure(count) is not None

    def _is_cheap_to_scan(self, counts: range | list[int], measured_count: int) -> bool:
        pods = self.normal_run(measured_count)["pods"] * (2 if self.survive else 1)
        return len(counts) <= _SCANNED_COUNTS and len(counts) * pods <= _SCANNED_PODS

    def _scan(self, counts: range | list[int], *, strict: bool = False) -> int | None:
        """The first of these counts that works."""
        for start in range(0, len(counts), _COUNTS_AT_ONCE):
            batch = counts[start : start + _COUNTS_AT_ONCE]
            map_in_parallel(
                lambda count: self.failure(count, outages="likeliest", strict=strict), batch
            )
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
