"""How many pods of each workload could serve, and how many were missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulation.journal import NONE, Cause
from simulation.model.summary import WorkloadFigures
from simulation.model.times import SECOND_MS
from simulation.results.figures.load import unserved_load
from simulation.results.figures.starting import dumped_counts, places_never_filled, starting_pods
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Flags, Floats, Ints, firsts, ints, lasts, sums
from simulation.results.index.intervals import CountsByGroup, Intervals, StepFunction


@dataclass(frozen=True)
class WorkloadCounts:
    """Entries in order of workload and time. A dip that takes no time has an entry of its own.

    Pods that are terminating or on a failed node are not `ready`. `wanted` is `desired` less the
    pods that are starting for the first time.
    """

    workload: Ints
    at_ms: Ints
    duration_ms: Ints
    ready: Ints
    desired: Ints
    wanted: Ints

    @cached_property
    def shortfall(self) -> Ints:
        return self.wanted - np.minimum(self.ready, self.wanted)

    @cached_property
    def share(self) -> Floats:
        """Of the wanted pods, that are ready. It is 1 while none is wanted."""
        return np.where(
            self.wanted > 0, (self.wanted - self.shortfall) / np.maximum(self.wanted, 1), 1
        )

    def steps(self, count: Ints | Floats, workload: int, before: int = 0) -> StepFunction:
        own = slice(*np.searchsorted(self.workload, [workload, workload + 1]))
        times, values = self.at_ms[own], count[own].astype(np.float64)
        if not len(times) or times[0]:
            times, values = np.insert(times, 0, 0), np.insert(values, 0, before)
        return StepFunction(times, values)

    def first_lowest(self, figure: Ints | Floats, among: Flags) -> dict[int, int]:
        """The entry at which each workload's figure was first at its lowest."""
        places = np.flatnonzero(among)
        places = places[np.lexsort((figure[places], self.workload[places]))]
        places = places[firsts(self.workload[places])]
        return dict(zip(self.workload[places].tolist(), places.tolist(), strict=True))


@cached_per_index
def workload_counts(index: Index) -> WorkloadCounts:
    journal, pods, objects = index.journal, index.pods, index.objects
    # The last cell is for pods with no workload, whose place is NONE.
    owner = ints([*map(objects.number, pods.templates.workloads), NONE])[pods.workload]
    is_kept = np.isin(owner, objects.desired.owner)
    pod = np.flatnonzero(is_kept)
    lives = Intervals(journal, pod, pods.created[pod], pods.ending[pod], owner[pod])
    up = pods.readiness[is_kept[pods.readiness.owner]].within(pods.created, pods.deleted)
    lost, _ = up.overlaps(pods.node[up.owner], index.nodes.outages)
    starting = starting_pods(index, lives, journal.first(up.start, pods.count))
    refusals = objects.refusals[np.isin(objects.refusals.owner, objects.desired.owner)]
    readiness = [(up, owner[up.owner], 1), (lost, owner[lost.owner], -1)]
    counts = CountsByGroup(
        journal,
        readiness,
        [(objects.desired, objects.desired.owner, objects.desired.value)],
        [(lives, lives.value, 1)],
        [(starting, starting.value, 1)],
        [(refusals, refusals.owner, 1)],
    )
    ready, desired, existing, new, refused = counts.counts
    # Pods that wait their turn are starting too, unless those before them are held up.
    is_moving = (existing <= ready + new) & (refused == 0)
    dumped = dumped_counts(index, lives, lives.value)
    new = new + is_moving * places_never_filled(counts, desired, existing, dumped)
    # New pods that are held up count once the rest have started. Else one would be "0 of 1".
    never_ready = places_never_filled(counts, desired, ready, dumped)
    new = np.where(new > 0, np.maximum(new, never_ready), 0)
    wanted = desired - np.minimum(new, np.maximum(desired - ready, 0))

    low = counts.lowest(readiness)
    # A DaemonSet wants no pod on a node that is gone, although it learns that a little later.
    daemons = lives[np.isin(lives.value, objects.of_kind("DaemonSet"))]
    removed = daemons[pods.cause[daemons.owner] == Cause.NODE_REMOVED]
    np.add.at(low, counts.places(removed.value, removed.end_ms), 1)
    low_wanted = np.minimum(wanted, wanted - counts.changes(wanted))
    low_desired = np.minimum(desired, desired - counts.changes(desired))
    dips = np.flatnonzero(low < np.minimum(ready, low_wanted))
    columns = (
        (counts.group, counts.group),
        (counts.at_ms, counts.at_ms),
        (counts.duration_ms, np.zeros_like(low)),
        (ready, low),
        (desired, low_desired),
        (wanted, low_wanted),
    )
    entries = [np.insert(after, dips, during[dips]) for after, during in columns]
    return _from_the_dump(index, entries, dumped_counts(index, up, owner[up.owner]))


def _from_the_dump(index: Index, entries: list[Ints], dumped_ready: Ints) -> WorkloadCounts:
    """A workload that was fully ready in a dump begins so, whatever changes at time 0."""
    desired, after = index.objects.desired, WorkloadCounts(*entries)
    workloads, first = np.unique(desired.owner, return_index=True)
    wanted, ready = desired.value[first], dumped_ready[workloads]
    begin = np.searchsorted(after.workload, workloads)
    was_full = (wanted > 0) & (ready >= wanted) & (after.ready[begin] < after.desired[begin])
    zero = np.zeros_like(ready)
    before = (workloads, zero, zero, ready, wanted, wanted)
    pairs = zip(entries, before, strict=True)
    return WorkloadCounts(*(np.insert(all_, begin[was_full], own[was_full]) for all_, own in pairs))


@cached_per_index
def workload_figures(index: Index) -> dict[str, WorkloadFigures]:
    if not len(index.objects.desired):
        return {}
    objects, counts = index.objects, workload_counts(index)
    workload, ready, desired, wanted = counts.workload, counts.ready, counts.desired, counts.wanted
    shortfall, share, places = counts.shortfall, counts.share, np.arange(len(workload))

    full = (desired > 0) & (ready >= desired)
    first_full = np.full(objects.count, len(workload))
    np.minimum.at(first_full, workload[full], places[full])
    since_full = places >= first_full[workload]
    down = (ready == 0) & (np.where(since_full, desired, wanted) > 0)
    fewest = counts.first_lowest(ready, since_full)
    largest = counts.first_lowest(-shortfall, shortfall > 0)
    lowest = counts.first_lowest(share, wanted > 0)
    last = counts.first_lowest(places, lasts(workload))

    def seconds(per_entry: Ints | Flags) -> list[float]:
        total_ms = sums(workload, counts.duration_ms * per_entry, objects.count)
        return [ms / SECOND_MS for ms in total_ms.tolist()]

    def at_seconds(entry: int | None) -> float | None:
        return None if entry is None else int(counts.at_ms[entry]) / SECOND_MS

    def cell(column: Ints, entry: int | None) -> int | None:
        return None if entry is None else int(column[entry])

    down_seconds, pod_seconds = seconds(down), seconds(shortfall)
    loads = unserved_load(index)
    figures: dict[str, WorkloadFigures] = {}
    for number in sorted(np.unique(objects.desired.owner).tolist(), key=objects.keys.__getitem__):
        end, few, load = last[number], fewest.get(number), loads.get(number)
        large, low = largest.get(number), lowest.get(number)
        figures[objects.keys[number]] = {
            "desired": int(desired[end]),
            "ready_final": int(ready[end]),
            "shortfall_max": cell(shortfall, large) or 0,
            "shortfall_max_at_seconds": at_seconds(large),
            "wanted_at_shortfall_max": cell(wanted, large),
            "shortfall_pod_seconds": pod_seconds[number],
            "availability_min": None if low is None else float(share[low]),
            "availability_min_at_seconds": None if large is None else at_seconds(low),
            "wanted_at_availability_min": None if large is None else cell(wanted, low),
            "ready_min": cell(ready, few),
            "ready_min_at_seconds": at_seconds(few),
            "desired_at_min": int(desired[end if few is None else few]),
            "unavailable_seconds": None if low is None else down_seconds[number],
            "unserved_cpu_seconds": load[0] if load else None,
            "saturated_seconds": load[1] if load else None,
        }
    return figures
