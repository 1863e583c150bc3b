"""A workload's pods at one time, and which of them to explain."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.kinds import KINDS
from simulation.model.errors import NotFound
from simulation.model.objects import object_key
from simulation.model.times import format_duration
from simulation.model.workloads import Workload
from simulation.results.index import Index
from simulation.results.index.arrays import flags
from simulation.results.index.objects import split_key

# Comparing a misspelt name with more names than this takes too long.
_MOST_NAMES_COMPARED = 2000


class WorkloadAt(NamedTuple):
    """`pod` has waited the longest, or else is the newest. `stuck` is what its controller says."""

    key: str
    at_ms: int
    desired: int
    pods: int
    pending: int
    pod: str | None
    terminating: list[str]
    stuck: list[str]
    scheduler: str
    node_count: int


def workload_at(index: Index, target: str, at_ms: int) -> WorkloadAt:
    """`target` is `KIND/NAME` or `NAMESPACE/KIND/NAME`. Raises NotFound."""
    journal, pods, objects = index.journal, index.pods, index.objects
    key, stop = _find(index, target), journal.stop(at_ms)
    number = objects.number(key)
    puts = objects.versions.start[objects.versions.owner == number]
    if len(puts) and puts.min() >= stop:
        when = format_duration(int(journal.at[puts.min()]))
        raise NotFound(f"{key} is not created until {when}")
    # A ReplicaSet's pods count under its Deployment, and a Job's under its CronJob.
    templates = pods.templates
    own = flags(key == each for each in [*templates.workloads, None])[templates.workload]
    own |= flags(key == each for each in templates.controllers)
    made = own[pods.template] & (pods.created < stop)
    live = made & (pods.ending >= stop)
    leaving = made & ~live & (pods.released >= stop)
    pending = np.flatnonzero(live & (pods.placed >= stop))
    choices = [*pending[:1], *np.flatnonzero(live)[-1:], *np.flatnonzero(made)[-1:]]
    desired = objects.desired.current(stop)
    return WorkloadAt(
        key,
        at_ms,
        desired=int(desired.value[desired.owner == number].sum()),
        pods=int(live.sum()),
        pending=len(pending),
        pod=pods.key(int(choices[0])) if choices else None,
        terminating=[pods.names[each] for each in np.flatnonzero(leaving).tolist()],
        stuck=_stuck(index, number, stop),
        scheduler=journal.run["scheduler"],
        node_count=int(index.nodes.exists(stop).sum()),
    )


def _find(index: Index, target: str) -> str:
    """Without a namespace: in `default`, or else in the one namespace that has it."""
    *namespace, spelling, name = target.strip().split("/")
    kind = KINDS.input_named(spelling)
    if kind is None or not (kind.model and issubclass(kind.model, Workload)):
        raise NotFound(f"{target} has no pods: name a pod or a workload")
    keys = [index.objects.keys[number] for number in index.objects.of_kind(kind.id)]
    named = [key for key in keys if split_key(key)[2] == name]
    if (key := object_key(kind.id, "".join(namespace) or "default", name)) in named:
        return key
    if not namespace and len(named) == 1:
        return named[0]
    if not namespace and named:
        raise NotFound(f"{target} is in several namespaces: write {' or '.join(named)}")
    by_name = {split_key(key)[2]: key for key in keys[:_MOST_NAMES_COMPARED]}
    near = named or [by_name[each] for each in get_close_matches(name, by_name, 1)]
    hint = f". Did you mean {near[0]}?" if near else ""
    raise NotFound(f"this run has no {target}{hint}")


def _stuck(index: Index, number: int, stop: int) -> list[str]:
    journal = index.journal
    rows = journal.rows(RowKind.STUCK)
    rows = rows[(rows < stop) & (index.objects.of_rows(rows) == number)]
    latest = dict(zip(journal.b[rows].tolist(), journal.a[rows].tolist(), strict=True))
    return [journal.values[value]["message"] for value in latest.values() if value != NONE]
