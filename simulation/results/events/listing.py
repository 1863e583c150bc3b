"""Events as they stood at some time, with repeats aggregated into one as in Kubernetes."""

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
from simulation.results.objects.common import omit_empty, pod_uid, uid
from simulation.results.query import Query, cached_while_paging, is_among, one_of
from simulation.results.selection import matching_pods
from simulation.results.views.instants import EventRow


class AggregatedEvent(NamedTuple):
    """`event` is the last of `times` repeats."""

    event: int
    first_ms: int
    last_ms: int
    times: int


_LAST_MS = AggregatedEvent._fields.index("last_ms")


def select_events(index: Index, query: Query) -> tuple[list[AggregatedEvent], int]:
    """A page of events, and how many there are in all."""
    query.sort_key(("time",))
    aggregated = _aggregated(index, query)
    found = np.flatnonzero(aggregated[_LAST_MS] >= query.since_ms)
    page = query.page(found[::-1] if query.sort.startswith("-") else found)
    return [AggregatedEvent(*cells) for cells in aggregated[:, page].T.tolist()], len(found)


@cached_while_paging
def _aggregated(index: Index, query: Query) -> Ints:
    events = events_of(index)
    return aggregate(events, np.flatnonzero(_matching(events, query)), query.at_ms)


def aggregate(events: Events, which: Ints, at_ms: int) -> Ints:
    """The columns of AggregatedEvent for those of these events that have happened, oldest first."""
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
    shown = series[last[series] == which]
    shown = shown[np.argsort(latest[shown], kind="stable")]
    return np.stack([last[shown], earliest[shown], latest[shown], totals[shown]])


def _matching(events: Events, query: Query) -> Flags:
    index = events.index
    pods, nodes = index.pods, index.nodes

    def by_event(passed: Flags, places: Ints) -> Flags:
        # A place of NONE reads the cell that is appended.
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
        chosen &= by_event(in_space, of_pod) | by_event(keyed, events.key) | of_node
    if query.workload:
        owned = is_among(pods.workload, pods.templates.workloads, query.workload)
        chosen &= by_event(owned, events.pod) | is_among(events.key, events.keys, query.workload)
    if query.selector.requirements:
        chosen &= by_event(
            matching_pods(index, replace(query, namespace="", name="", search="", workload="")),
            of_pod,
        )
    if query.about:
        namespace, kind, name = split_key(query.about) if "/" in query.about else ("", "", "")
        about = is_among(events.key, events.keys, query.about)
        if kind == "pod":
            in_space = is_among(pods.namespace, pods.templates.namespaces, namespace)
            about |= is_among(of_pod, pods.names, name) & by_event(in_space, of_pod)
        elif kind == "node":
            about |= is_among(events.node, nodes.names, name) & (events.pod == NONE)
        chosen &= about
    if text := query.search:
        worded = flags(text in f"{w.reason} {w.message}".lower() for w in events.wordings)
        pod_names = pods.names[: pods.count]
        chosen &= (
            worded[events.wording]
            | by_event(flags(text in name.lower() for name in pod_names), events.pod)
            | by_event(flags(text in name.lower() for name in nodes.names), events.node)
            | by_event(flags(text in key.lower() for key in events.keys), events.key)
        )
    return chosen


def event_row(events: Events, aggregated: AggregatedEvent) -> EventRow:
    worded = events.wording_of(aggregated.event)
    return {
        "at_ms": aggregated.last_ms,
        "first_ms": aggregated.first_ms,
        "count": aggregated.times,
        "type": worded.type,
        "reason": worded.reason,
        "object": events.object_key(aggregated.event),
        "node": events.index.nodes.name(int(events.node[aggregated.event])),
        "message": worded.message,
    }


def event_object(events: Events, aggregated: AggregatedEvent) -> Json:
    event, stamp = aggregated.event, events.index.journal.timestamp
    worded, key = events.wording_of(event), events.object_key(event)
    namespace, kind, name = split_key(key)
    known = KINDS.named(kind)
    identity = uid(f"event {key} {worded.message} {aggregated.first_ms} {events.pod[event]}")
    host = events.index.nodes.name(int(events.node[event])) if worded.source == KUBELET else None
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": f"{name}.{identity[:8]}{identity[-8:]}",
            "namespace": namespace or "default",
            "uid": identity,
            "creationTimestamp": stamp(aggregated.first_ms),
        },
        "involvedObject": omit_empty(
            apiVersion=known.api_version if known else "kubesim/v1",
            kind=known.name if known else kind.capitalize(),
            namespace=namespace,
            name=name,
            uid=pod_uid(int(events.pod[event])) if kind == "pod" else uid(key),
        ),
        "type": worded.type,
        "reason": worded.reason,
        "message": worded.message,
        "source": omit_empty(component=worded.source, host=host),
        "reportingComponent": worded.source,
        "firstTimestamp": stamp(aggregated.first_ms),
        "lastTimestamp": stamp(aggregated.last_ms),
        "count": aggregated.times,
    }
