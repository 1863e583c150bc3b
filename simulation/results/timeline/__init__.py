"""Nodes against time: a bar for each pod where they are few, and a grid where they are many."""

from collections.abc import Sequence

import numpy as np

from simulation.journal import NONE
from simulation.results.figures.window import Window
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Ints, firsts
from simulation.results.index.nodes import READY, STATES
from simulation.results.query import invalid, one_of
from simulation.results.timeline.bars import bars
from simulation.results.timeline.density import density
from simulation.results.views.spans import NodeSpans, Timeline

MODES = ("auto", "bars", "density", "pools")
MOST_CELLS = 2_000_000


def chosen_nodes(index: Index, places: tuple[int, int] | None, ids: Sequence[int] | None) -> Ints:
    if ids is None:
        if places and not 0 <= places[0] <= places[1]:
            raise invalid("nodes", f"{places[0]} to {places[1]} is not a range of places from 0")
        return index.nodes.order[slice(*places)] if places else index.nodes.order
    if unknown := [node for node in ids if not 0 <= node < index.nodes.count]:
        raise invalid("node_ids", f"this run has no node with the id {unknown[0]}")
    return np.array(list(dict.fromkeys(ids)), np.int64)


def timeline(
    index: Index,
    window: Window,
    nodes: Ints,
    matching: Flags,
    *,
    mode: str,
    rows: int,
    resource: str,
    max_bars: int,
) -> Timeline:
    one_of("mode", mode, MODES)
    one_of("resource", resource, index.resources)
    if rows < 1:
        raise invalid("rows", f"{rows} is too few: it must be 1 or more")
    journal, pods = index.journal, index.pods
    # The extra cell is for pods whose node is NONE.
    place = np.full(index.nodes.count + 1, NONE)
    place[nodes] = np.arange(len(nodes))
    shown = np.flatnonzero(
        matching
        & (place[pods.node] != NONE)
        & (journal.ms(pods.placed) <= min(window.end_ms, journal.end_ms))
        & (journal.ms(pods.released) >= window.start_ms)
    )
    result: Timeline = {
        "start_ms": window.start_ms,
        "end_ms": window.end_ms,
        "bucket_ms": window.bucket_ms,
        "buckets": window.buckets,
        "pod_count": len(shown),
        "bars": None,
        "density": None,
        "spans": _spans(index, window, place),
    }
    if len(shown) <= max_bars and (mode == "bars" or (mode == "auto" and len(nodes) <= rows)):
        result["bars"] = bars(index, window, nodes, shown)
        return result
    if mode == "pools":
        row = np.cumsum(firsts(index.nodes.pool[nodes])) - 1
    else:
        row = np.arange(len(nodes)) // max(-(-len(nodes) // rows), 1)
    if (int(row.max(initial=0)) + 1) * window.buckets > MOST_CELLS:
        raise invalid("rows", f"rows times buckets may be {MOST_CELLS:,} at most")
    result["density"] = density(index, window, resource, np.append(row, NONE)[place], matching)
    return result


def _spans(index: Index, window: Window, place: Ints) -> NodeSpans:
    history = index.nodes.history
    spans = history[
        (history.value != READY)
        & (place[history.owner] != NONE)
        & (history.start_ms <= window.end_ms)
        & (history.end_ms > np.maximum(history.start_ms, window.start_ms))
    ]
    return {
        "node": spans.owner.tolist(),
        "start_ms": spans.start_ms.tolist(),
        "end_ms": index.journal.ms_unless_never(spans.end),
        "state": [STATES[state] for state in spans.value.tolist()],
    }
