"""Which pods are starting for the first time, and so are no shortfall although they are not ready.

A pod is new if it fills a place that its workload has not filled before: at the start, after a
scale-up, or on a node that has just joined. A new pod is starting unless something holds it up.
"""

import numpy as np

from simulation.journal import RowKind
from simulation.model.times import MINUTE_MS
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Ints, firsts, stable_order
from simulation.results.index.intervals import CountsByGroup, Intervals, StepFunction

# Enough for the cluster autoscaler to notice a pod, or for the victims of preemption to stop.
_LONGEST_WAIT_MS = MINUTE_MS
# The default of a Deployment's progressDeadlineSeconds.
_LONGEST_START_MS = 10 * MINUTE_MS


def starting_pods(index: Index, lives: Intervals, first_ready: Ints) -> Intervals:
    """When each new pod was starting. `lives` has the pods, with their workloads as the value."""
    journal, pods = index.journal, index.pods
    new = lives[_is_new(index, lives, first_ready)]
    pod = new.owner
    start = np.where(_waited_long(index, new), pods.bound[pod], new.start)
    first_error = journal.first(index.containers.error_waits.start, pods.count)
    end = np.minimum.reduce([new.end, first_ready[pod], first_error[pod]])
    starting = Intervals(journal, pod, start, end, new.value)
    on_failed_node, _ = starting.overlaps(pods.node[pod], index.nodes.outages)
    np.minimum.at(end, np.searchsorted(pod, on_failed_node.owner), on_failed_node.start)
    is_never_ready = (first_ready[pod] == journal.never) & _had_time_to_start(index, new)
    return starting[(start < end) & ~is_never_ready]


def dumped_counts(index: Index, of_pods: Intervals, workload: Ints) -> Ints:
    """For each workload, how many of a dump's pods have one of these intervals from time 0."""
    dumped = index.pods.preexisting[of_pods.owner] & (of_pods.start_ms == 0)
    _, once = np.unique(of_pods.owner[dumped], return_index=True)
    return np.bincount(workload[dumped][once], minlength=index.objects.count)


def places_never_filled(counts: CountsByGroup, desired: Ints, filled: Ints, dumped: Ints) -> Ints:
    """How many of the desired places have been empty ever since they were added."""
    empty = counts.changes(np.maximum(desired - filled, 0))
    begins = firsts(counts.group)
    # A dump's pods had filled their places, even if a change deletes them at time 0.
    growth = counts.changes(desired) - begins * dumped[counts.group]
    changes = np.minimum(empty, np.maximum(growth, 0))
    # A running sum that stops at 0 is the plain sum less its lowest value so far. Each workload
    # begins with a fall that is deeper than all that came before, which clears the sum.
    fall = np.abs(changes).sum() + 1
    total = np.cumsum(changes - begins * fall)
    lowest: Ints = np.minimum.accumulate(np.where(begins, total - changes, total))
    unfilled: Ints = total - lowest
    return unfilled


def _is_new(index: Index, lives: Intervals, first_ready: Ints) -> Flags:
    journal, objects, workload = index.journal, index.objects, lives.value
    counts = CountsByGroup(
        journal,
        [(objects.desired, objects.desired.owner, objects.desired.value)],
        [(lives, workload, 1)],
    )
    desired, existing = counts.counts
    unfilled = places_never_filled(counts, desired, existing, dumped_counts(index, lives, workload))
    filled = np.maximum(counts.changes(desired), 0) - counts.changes(unfilled)
    # Of the pods that a workload makes at one instant, the first `filled` are new.
    instant = counts.places(workload, lives.start_ms)
    order = stable_order(instant)
    rank = np.empty(len(lives), np.int64)
    rank[order] = np.arange(len(lives)) - np.searchsorted(instant[order], instant[order])

    up_since = np.full(objects.count, journal.never)
    np.minimum.at(up_since, workload, first_ready[lives.owner])
    is_new: Flags = (rank < filled[instant]) | (lives.start < up_since[workload])
    return is_new | _is_first_on_its_node(index, lives)


def _is_first_on_its_node(index: Index, lives: Intervals) -> Flags:
    """A DaemonSet does not grow if one node leaves as another joins, but that one's pod is new."""
    node = index.pods.node[lives.owner]
    joined = np.append(index.nodes.joined, index.journal.never)[node]
    is_daemon = np.isin(lives.value, index.objects.of_kind("DaemonSet"))
    is_first: Flags = is_daemon & (index.journal.ms(joined) == lives.start_ms)
    return is_first


def _waited_long(index: Index, new: Intervals) -> Flags:
    """Whether each pod fitted no node for long, or still fits none, with no node on its way."""
    journal, pods, nodes = index.journal, index.pods, index.nodes
    since = journal.first(journal.rows(RowKind.POD_UNSCHEDULABLE), pods.count)[new.owner]
    until = np.minimum(pods.bound[new.owner], new.end)
    every = np.arange(nodes.count)
    boots = Intervals(journal, every, nodes.added, np.minimum(nodes.joined, nodes.removed), every)
    booting = boots.total()
    no_boot = StepFunction(booting.times, (booting.values == 0).astype(np.float64))
    wait_ms = no_boot.areas_until(journal.ms(until)) - no_boot.areas_until(journal.ms(since))
    is_left = (until == journal.never) & bool(no_boot.values[-1])
    waited: Flags = (since < until) & ((wait_ms > _LONGEST_WAIT_MS) | is_left)
    return waited


def _had_time_to_start(index: Index, new: Intervals) -> Flags:
    journal, pods = index.journal, index.pods
    # Without `until`, a run goes on for as long as any pod is starting.
    is_settled = journal.run.get("until_ms") is None and len(journal.rows(RowKind.RUN_ENDED)) > 0
    is_left = (new.end == journal.never) & (is_settled | pods.preexisting[new.owner])
    on_node_ms = new.end_ms - journal.ms(pods.bound[new.owner])
    had_time: Flags = is_left | (on_node_ms >= _LONGEST_START_MS)
    return had_time
