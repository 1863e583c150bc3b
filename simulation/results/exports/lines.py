"""The exports that have a JSON object on each line."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson

from simulation.journal import Cause
from simulation.model.objects import Json
from simulation.model.quantities import PODS
from simulation.model.times import SECOND_MS
from simulation.results.events.listing import Folded, event_object
from simulation.results.events.table import events_of
from simulation.results.exports.pieces import pieces, ticks
from simulation.results.index import Index
from simulation.results.index.arrays import Ints
from simulation.results.metrics import PodAt, node_metrics
from simulation.results.objects.life import PodLife


def _lines(objects: Iterable[Json]) -> bytes:
    return b"".join(orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in objects)


def event_lines(index: Index) -> Iterator[bytes]:
    """In order of time. Only the repeats of a steady loop are folded into one event."""
    events = events_of(index)
    happened = events.occurrences
    last_ms = happened.at_ms + (happened.times - 1) * happened.period_ms
    for piece in pieces(len(events.row)):
        columns = (piece, happened.at_ms[piece], last_ms[piece], happened.times[piece])
        yield _lines(
            event_object(events, each) | {"seconds": each.first_ms / SECOND_MS}
            for each in map(Folded, *(column.tolist() for column in columns))
        )


def pfnet_lines(index: Index) -> Iterator[bytes]:
    """The metrics log of pfnet's k8s-cluster-simulator, with a line for each metrics tick."""
    journal, pods = index.journal, index.pods
    for at_ms in (at_ms for times in ticks(journal) for at_ms in times.tolist()):
        stop = journal.stop(at_ms)
        holding = (pods.bound < stop) & (pods.released >= stop)
        refused = (pods.cause == Cause.REFUSED) & (pods.finished < stop) & (pods.gone >= stop)
        pending = (pods.created < stop) & (np.minimum(pods.bound, pods.ending) >= stop)
        line = {
            "Clock": journal.timestamp(at_ms),
            "Nodes": _pfnet_nodes(index, stop),
            "Pods": _pfnet_pods(index, np.flatnonzero(holding | refused), at_ms, stop),
            "Queue": {"PendingPodsNum": int(pending.sum())},
        }
        yield _lines([line])


def _pfnet_nodes(index: Index, stop: int) -> Json:
    return {
        node["name"]: {
            "Allocatable": node["allocatable"],
            "RunningPodsNum": node["running_pods"],
            "TerminatingPodsNum": node["terminating_pods"],
            "FailedPodsNum": node["failed_pods"],
            "TotalResourceRequest": {k: v for k, v in node["request"].items() if k != PODS},
            "TotalResourceUsage": node["usage"] or {},
        }
        for node in node_metrics(index, np.flatnonzero(index.nodes.exists(stop)), stop)
    }


def _pfnet_pods(index: Index, chosen: Ints, at_ms: int, stop: int) -> Json:
    return {
        f"{pod['namespace']}/{pod['name']}": {
            "ResourceRequest": pod["request"],
            "ResourceLimit": pod["limit"],
            "ResourceUsage": pod["usage"] or {},
            "BoundAt": pod["bound_at"],
            "Node": pod["node"],
            "ExecutedSeconds": int(pod["executed_seconds"]),
            "Priority": pod["priority"],
            "Status": pod["status"],
        }
        for pod in (PodAt(PodLife(index, n, at_ms, stop)).metrics() for n in chosen.tolist())
    }
