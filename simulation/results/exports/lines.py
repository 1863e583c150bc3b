"""The exports that have a JSON object on each line."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson

from simulation.journal import Cause
from simulation.model.objects import Json
from simulation.model.quantities import PODS
from simulation.model.times import SECOND_MS
from simulation.results.events.listing import AggregatedEvent, event_object
from simulation.results.events.table import events_of
from simulation.results.exports.pieces import pieces, ticks
from simulation.results.index import Index
from simulation.results.index.arrays import Ints
from simulation.results.metrics import PodAt, node_metrics
from simulation.results.objects.life import PodLife


def _lines(objects: Iterable[Json]) -> bytes:
    return b"".join(orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in objects)


def event_lines(index: Index) -> Iterator[bytes]:
    """In order of time. Repeats are aggregated only where the journal omits their rows."""
    events = events_of(index)
    happened = events.occurrences
    last_ms = happened.last_ms
    for piece in pieces(len(events.row)):
        columns = (piece, happened.at_ms[piece], last_ms[piece], happened.times[piece])
        yield _lines(
            event_object(events, each) | {"seconds": each.first_ms / SECOND_MS}
            for each in map(AggregatedEvent, *(column.tolist() for column in columns))
        )


def pfnet_lines(index: Index) -> Iterator[bytes]:
    """The metrics log of pfnet's k8s-cluster-simulator, with a line for each metrics tick."""
    journal, pods = index.journal, index.pods
    listed = _PfnetPods(index)
    for at_ms in (at_ms for times in ticks(journal) for at_ms in times.tolist()):
        stop = journal.stop(at_ms)
        holding = (pods.bound < stop) & (pods.released >= stop)
        refused = (pods.cause == Cause.REFUSED) & (pods.finished < stop) & (pods.gone >= stop)
        pending = (pods.created < stop) & (np.minimum(pods.bound, pods.ending) >= stop)
        line = {
            "Clock": journal.timestamp(at_ms),
            "Nodes": _pfnet_nodes(index, stop),
            "Pods": listed.at(np.flatnonzero(holding | refused), at_ms, stop),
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


class _PfnetPods:
    """Caches each pod's entry, since from one tick to the next most pods only grow older."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._stop = 0
        # By pod: its key, its entry, and since when it has been executing, if it is.
        self._entries: dict[int, tuple[str, Json, int | None]] = {}

    def at(self, chosen: Ints, at_ms: int, stop: int) -> Json:
        for pod in self._index.pods.changed(self._stop, stop).tolist():
            self._entries.pop(pod, None)
        self._stop = stop
        self._entries = {
            pod: self._entries.get(pod) or self._entry(pod, at_ms) for pod in chosen.tolist()
        }
        for _, entry, running_ms in self._entries.values():
            if running_ms is not None:
                entry["ExecutedSeconds"] = (at_ms - running_ms) // SECOND_MS
        return {key: entry for key, entry, _ in self._entries.values()}

    def _entry(self, pod: int, at_ms: int) -> tuple[str, Json, int | None]:
        life = PodLife(self._index, pod, at_ms, self._stop)
        figures = PodAt(life).metrics()
        entry = {
            "ResourceRequest": figures["request"],
            "ResourceLimit": figures["limit"],
            "ResourceUsage": figures["usage"] or {},
            "BoundAt": figures["bound_at"],
            "Node": figures["node"],
            "ExecutedSeconds": int(figures["executed_seconds"]),
            "Priority": figures["priority"],
            "Status": figures["status"],
        }
        running_ms = life.running_ms if life.finished_ms is None else None
        return self._index.pods.key(pod), entry, running_ms
