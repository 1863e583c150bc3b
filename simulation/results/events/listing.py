"""Events as they stood at some time, with repeats folded into one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simulation.journal import NONE
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.results.events.table import Events, events_of
from simulation.results.events.wording import KUBELET, NORMAL, WARNING
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Ints, flags, sums
from simulation.results.index.objects import split_key
from simulation.results.objects.parts import pod_uid, present, uid
from simulation.results.query import Query, is_among, kept_while_paging, one_of
from simulation.results.selection import matching_pods
from simulation.results.views import EventRow


class Folded(NamedTuple):
    """`event` is the last of `times` repeats."""

    event: int
    first_ms: int
    last_ms: int
    times: int


_LAST_MS = Folded._fields.index("last_ms")


def select_events(index: Index, query: Query) -> tuple[list[Folded], int]:
    """A page of events, and how many there are in all."""
    query.sort_key(("time",))
    folded = _folded(index, query)
    found = np.flatnonzero(folded[_LAST_MS] >= query.since_ms)
    page = query.page(found[::-1] if query.sort.startswith("-") else found)
    return [Folded(*cells) for cells in folded[:, page].T.tolist()], len(found)


@kept_while_paging
def _folded(index: Index, query: Query) -> Ints:
    events = events_of(index)
    return fold(events, np.flatnonzero(_matching(events, query)), query.at_ms)


def fold(events: Events, which: Ints, at_ms: int) -> Ints:
    """The columns of Folded for those of these events that have happened, the latest last."""
    happened = events.occurrences
    which = which[happened.at_ms[which] <= at_ms]
    series, first_ms, times = (
        events.series[which],
        happened.at_ms[which],
        happened.until(at_ms)[which],
    )
    last_ms = first_ms + (times - 1) * happened.period_ms[which]
    last, earliest, latest = (np.full(events.series_count, n) for n in (NONE, at_ms, 0))
    np.maximum.at(last, series, which)
    np.minimum.at(earliest, series, first_ms)
    np.maximum.at(latest, series, last_ms)
    totals = sums(series, times, events.series_count).astype(np.int64)
    kept = series[last[series] == which]
    kept = kept[np.argsort(latest[kept], kind="stable")]
    return np.stack([last[kept], earliest[kept], latest[kept], totals[kept]])


def _matching(events: Events, query: Query) -> Flags:
    index = events.index
    pods, nodes = index.pods, index.nodes

    def spread(passed: Flags, places: Ints) -> Flags:
        # The cell that is added serves the places that are NONE.
        return np.append(passed, False)[places]

    of_pod = np.where(events.key == NONE, events.pod, NONE)
    chosen = np.ones(len(events.row), np.bool_)
    if query.state:
        wanted = one_of("state", query.state.capitalize(), (NORMAL, WARNING))
        chosen &= flags(each.type == wanted for each in events.wordings)[events.wording]
    if query.node:
        chosen &= is_among(events.node, nodes.names, query.node)
    if query.namespace:
        in_space = is_among(pods.namespace, pods.templates.namespaces, query.namespace)
        keyed = flags((split_key(key)[0] or "default") == query.namespace for key in events.keys)
        of_node = (events.key == NONE) & (events.pod == NONE) & (query.namespace == "default")
        chosen &= spread(in_space, of_pod) | spread(keyed, events.key) | of_node
    if query.workload:
        owned = is_among(pods.workload, pods.templates.workloads, query.workload)
        chosen &= spread(owned, events.pod) | is_among(events.key, events.keys, query.workload)
    if query.selector.requirements:
        chosen &= spread(
            matching_pods(index, replace(query, namespace="", name="", search="", workload="")),
            of_pod,
        )
    if query.about:
        namespace, kind, name = split_key(query.about) if "/" in query.about else ("", "", "")
        about = is_among(events.key, events.keys, query.about)
        if kind == "pod":
            in_space = is_among(pods.namespace, pods.templates.namespaces, namespace)
            about |= is_among(of_pod, pods.names, name) & spread(in_space, of_pod)
        elif kind == "node":
            about |= is_among(events.node, nodes.names, name) & (events.pod == NONE)
        chosen &= about
    if text := query.search:
        worded = flags(text in f"{w.reason} {w.message}".lower() for w in events.wordings)
        chosen &= (
            worded[events.wording]
            | spread(flags(text in name.lower() for name in pods.names[: pods.count]), events.pod)
            | spread(flags(text in name.lower() for name in nodes.names), events.node)
            | spread(flags(text in key.lower() for key in events.keys), events.key)
        )
    return chosen


def event_row(events: Events, folded: Folded) -> EventRow:
    told = events.told(folded.event)
    return {
        "at_ms": folded.last_ms,
        "first_ms": folded.first_ms,
        "count": folded.times,
        "type": told.type,
        "reason": told.reason,
        "object": events.object_key(folded.event),
        "node": events.index.nodes.name(int(events.node[folded.event])),
        "message": told.message,
    }


def event_object(events: Events, folded: Folded) -> Json:
    event, stamp = folded.event, events.index.journal.timestamp
    told, key = events.told(event), events.object_key(event)
    namespace, kind, name = split_key(key)
    known = KINDS.named(kind)
    identity = uid(f"event {key} {told.message} {folded.first_ms} {events.pod[event]}")
    host = events.index.nodes.name(int(events.node[event])) if told.source == KUBELET else None
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": f"{name}.{identity[:8]}{identity[-8:]}",
            "namespace": namespace or "default",
            "uid": identity,
            "creationTimestamp": stamp(folded.first_ms),
        },
        "involvedObject": present(
            apiVersion=known.api_version if known else "kubesim/v1",
            kind=known.name if known else kind.capitalize(),
            namespace=namespace,
            name=name,
            uid=pod_uid(int(events.pod[event])) if kind == "pod" else uid(key),
        ),
        "type": told.type,
        "reason": told.reason,
        "message": told.message,
        "source": present(component=told.source, host=host),
        "reportingComponent": told.source,
        "firstTimestamp": stamp(folded.first_ms),
        "lastTimestamp": stamp(folded.last_ms),
        "count": folded.times,
    }
