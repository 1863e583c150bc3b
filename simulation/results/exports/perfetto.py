"""A trace in the Trace Event format, which Perfetto opens.

Each node is a process, and each of its lanes a thread with a slice per pod. The first process
holds the cluster's counters and the Scenario's events.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import orjson

from simulation.journal import NONE
from simulation.model.objects import Json
from simulation.model.times import SECOND_MS
from simulation.results.exports.pieces import PIECE, pieces
from simulation.results.figures.overview import marks, peak_pods
from simulation.results.figures.queue import pod_counts
from simulation.results.figures.resources import cluster_totals
from simulation.results.index import Index
from simulation.results.index.intervals import StepFunction
from simulation.results.index.nodes import READY, STATES
from simulation.results.index.outcomes import OUTCOMES, outcomes
from simulation.results.timeline.bars import lanes

_MICROSECONDS = 1000
_CLUSTER = 1
_MOST_COUNTER_POINTS = 20_000


def trace(index: Index) -> Iterator[bytes]:
    ids = _Ids(index)
    events = chain(_names(index, ids), _cluster(index), _node_states(index, ids), _pods(index, ids))
    opening = b'{"displayTimeUnit":"ms","traceEvents":[\n'
    while piece := list(islice(events, PIECE)):
        yield opening + b",\n".join(map(orjson.dumps, piece))
        opening = b",\n"
    yield b"\n]}\n"


class _Ids:
    """A thread's id must be unique in the whole trace. A node's first thread shows its state."""

    def __init__(self, index: Index) -> None:
        threads = peak_pods(index) + 1
        self._first: list[int] = (np.cumsum(threads) - threads + _CLUSTER + 1).tolist()

    def of(self, node: int, lane: int = NONE) -> Json:
        return {"pid": self._first[node], "tid": self._first[node] + lane + 1}


def _metadata(what: str, ids: Json, **args: object) -> Json:
    return {"ph": "M", "name": what, **ids, "args": args}


def _slice(name: str, category: str, start_ms: int, end_ms: int, ids: Json) -> Json:
    times = {"ts": start_ms * _MICROSECONDS, "dur": (end_ms - start_ms) * _MICROSECONDS}
    return {"ph": "X", "name": name, "cat": category, **times, **ids}


def _names(index: Index, ids: _Ids) -> Iterator[Json]:
    yield _metadata("process_name", {"pid": _CLUSTER}, name="cluster")
    for place, node in enumerate(index.nodes.order.tolist(), start=1):
        yield _metadata("process_name", ids.of(node), name=index.nodes.names[node])
        yield _metadata("process_sort_index", ids.of(node), sort_index=place)
        yield _metadata("thread_name", ids.of(node), name="state")
        for lane in range(peak_pods(index)[node]):
            yield _metadata("thread_name", ids.of(node, lane), name="pods")


def _cluster(index: Index) -> Iterator[Json]:
    running, pending = pod_counts(index)
    counters = {"running pods": running, "pending pods": pending}
    counters["nodes"] = index.nodes.versions.total()
    for name in index.resources:
        totals = cluster_totals(index, name)
        times = np.union1d(totals.requested.times, totals.allocatable.times)
        percent = 100 * totals.requested.at(times) / totals.allocatable.at(times).clip(1)
        counters[f"{name} requested (%)"] = StepFunction(times, percent.round(2))
    for name, steps in counters.items():
        every = -(-len(steps.times) // _MOST_COUNTER_POINTS)
        shown = np.union1d(np.arange(0, len(steps.times), every), [len(steps.times) - 1])
        for at_ms, value in zip(
            steps.times[shown].tolist(), steps.values[shown].tolist(), strict=True
        ):
            at = at_ms * _MICROSECONDS
            yield {"ph": "C", "name": name, "pid": _CLUSTER, "ts": at, "args": {"value": value}}
    for mark in marks(index):
        at = mark["at_ms"] * _MICROSECONDS
        yield {
            "ph": "i",
            "s": "p",
            "name": mark["text"],
            "pid": _CLUSTER,
            "tid": _CLUSTER,
            "ts": at,
        }


def _node_states(index: Index, ids: _Ids) -> Iterator[Json]:
    history = index.nodes.history
    spans = history[(history.value != READY) & (history.duration_ms > 0)]
    columns = (spans.owner, spans.value, spans.start_ms, spans.start_ms + spans.duration_ms)
    for node, state, start_ms, end_ms in zip(*(each.tolist() for each in columns), strict=True):
        yield _slice(STATES[state], "node", start_ms, end_ms, ids.of(node))


def _pods(index: Index, ids: _Ids) -> Iterator[Json]:
    journal, pods = index.journal, index.pods
    columns = (
        pods.node,
        lanes(index, index.nodes.order),
        journal.ms(pods.placed),
        np.minimum(journal.ms(pods.released), journal.end_ms),
        pods.wait_ms(journal.end_ms),
        outcomes(index),
    )
    for piece in pieces(pods.count):
        piece = piece[pods.node[piece] != NONE]
        for pod, node, lane, start_ms, end_ms, wait_ms, outcome in zip(
            piece.tolist(), *(column[piece].tolist() for column in columns), strict=True
        ):
            args = {
                "workload": pods.workload_of(pod),
                "wait_seconds": wait_ms / SECOND_MS,
                "outcome": None if outcome == NONE else OUTCOMES[outcome],
            }
            yield _slice(pods.key(pod), "pod", start_ms, end_ms, ids.of(node, lane)) | {
                "args": args
            }
