"""A run's results, all read from its journal."""

from collections.abc import Iterable, Iterator, Sequence
from threading import Lock
from typing import TypeVar, Unpack, cast

import numpy as np
import orjson

from simulation.journal import Chunk, RowKind, Values
from simulation.journal.chunk import COLUMNS, KIND
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.model.python_gc import collector_paused
from simulation.model.quantities import CPU
from simulation.model.times import Duration
from simulation.results.cluster_map import cluster_map
from simulation.results.decisions import ClusterFacts, Decision, cluster_before, decision
from simulation.results.differences import differences
from simulation.results.events.listing import event_object, event_row, select_events
from simulation.results.events.table import events_of
from simulation.results.exports import EXPORTS
from simulation.results.figures.capacity import Capacity
from simulation.results.figures.end_state import EndState
from simulation.results.figures.overview import overview, utilization
from simulation.results.figures.queue import queue_metrics
from simulation.results.figures.queueing.views import job_in_queue, queue_series, queued_jobs
from simulation.results.figures.queueing.waits import queue_wait
from simulation.results.figures.series import series
from simulation.results.figures.summary import Summary, statistics, summarize
from simulation.results.figures.totals import totals
from simulation.results.figures.window import Window
from simulation.results.index import Index
from simulation.results.index.arrays import GrowingTable
from simulation.results.index.journal import Journal
from simulation.results.metrics import PodAt, node_metrics
from simulation.results.node_copy import node_copy
from simulation.results.objects.life import PodLife
from simulation.results.objects.listing import Listing
from simulation.results.objects.nodes import node_object
from simulation.results.objects.pods import pod_object
from simulation.results.query import Query, QueryOptions, instant, one_of
from simulation.results.rows import node_rows, pod_row
from simulation.results.selection import (
    find_node,
    find_pod,
    matching_pods,
    select_nodes,
    select_pods,
    select_workloads,
)
from simulation.results.story import story
from simulation.results.timeline import chosen_nodes, timeline
from simulation.results.views import instants, spans
from simulation.results.views.differences import Differences
from simulation.results.views.map import ClusterMap
from simulation.results.views.queues import JobInQueue, QueuedJobs, Queues, QueueWait
from simulation.results.workload_at import WorkloadAt, workload_at

_Plain = TypeVar("_Plain")

# The indexes of a run that has been looked at in every way, measured against its rows.
_BYTES_PER_ROW = 400


class RunView:
    """Works on a partial journal too, and may be read by many threads while one appends.

    Wherever a method takes `at`, it is a duration. Without one, or past the end, it is the end.
    """

    def __init__(self, chunks: Iterable[Chunk] = ()) -> None:
        self.chunk_count = 0
        self.end_ms = 0
        self.ended = False
        self._lock = Lock()
        self._rows = GrowingTable(COLUMNS)
        self._values = Values()
        self._pod_names: list[str] = []
        self._indexes: dict[bool, Index] = {}
        for chunk in chunks:
            self.append(chunk)

    def append(self, chunk: Chunk) -> None:
        with self._lock:
            if chunk.index != self.chunk_count:
                raise ValueError(f"chunk {self.chunk_count} comes next, not chunk {chunk.index}")
            self._rows.append(chunk.columns)
            self._values.add(chunk)
            self._pod_names += chunk.pod_names
            self._indexes = {}
            self.chunk_count += 1
            self.end_ms = chunk.end_ms
            self.ended = self.ended or RowKind.RUN_ENDED in chunk.columns[KIND]

    @property
    def nbytes(self) -> int:
        """Roughly how much memory this takes once its indexes are built."""
        latest = self._indexes.get(False)
        rows = latest.journal.never if latest else self._rows.count
        return rows * _BYTES_PER_ROW

    @property
    def _index(self) -> Index:
        return self._index_now(compact=False)

    @property
    def _compact_index(self) -> Index:
        """May be far smaller, but has readiness and usage only as totals over the run."""
        return self._index_now(compact=True)

    def _index_now(self, *, compact: bool) -> Index:
        """Of the journal as it is now. Later chunks leave it as it is, and get a new one."""
        with self._lock:
            if compact not in self._indexes:
                parts = (self._rows.columns, self._values, self._pod_names, self.end_ms)
                index = self._indexes[compact] = Index(Journal(*parts, compact))
                if not index.journal.can_compact:
                    self._indexes[not compact] = index
            return self._indexes[compact]

    def _ask(self, options: QueryOptions) -> tuple[Index, Query]:
        index = self._index
        return index, Query.of(index.journal, options)

    def timestamp(self, at: Duration | None = None) -> str:
        """A time of the run as the date that objects show."""
        journal = self._compact_index.journal
        return journal.timestamp(instant(journal, at))

    def summary(self) -> Summary:
        return summarize(self._compact_index)

    def get(
        self,
        kind: str,
        at: Duration | None = None,
        selector: str | None = None,
        namespace: str | None = None,
        *,
        name: str | None = None,
    ) -> list[Json]:
        """What `kubectl get` would show: Kubernetes objects, with their status."""
        options = QueryOptions(at=at, selector=selector, namespace=namespace, name=name, limit=None)
        return self.page(kind, **options)["items"]

    def page(self, kind: str, **options: Unpack[QueryOptions]) -> instants.Page:
        """Like `get`, with more filters. Only the objects of the page are built."""
        wanted = KINDS.to_list(kind)
        # These replay each pod's own rows, so the compact index is enough.
        index = self._compact_index if wanted.id in ("Pod", "Node", "Event") else self._index
        query = Query.of(index.journal, options)
        items: Iterable[Json]
        if wanted.id == "Pod":
            lives, count = _lives(index, query)
            items = map(pod_object, lives)
        elif wanted.id == "Node":
            nodes = select_nodes(index, query)
            items = (node_object(index, node, query.stop) for node in query.page(nodes).tolist())
            count = len(nodes)
        elif wanted.id == "Event":
            aggregated, count = select_events(index, query)
            items = (event_object(events_of(index), each) for each in aggregated)
        else:
            listed = Listing(index, wanted, query).page()
            items, count = listed["items"], listed["count"]
        with collector_paused():
            return {"items": list(map(_copy, items)), "count": count}

    def pod_rows(self, **options: Unpack[QueryOptions]) -> instants.PodRows:
        lives, count = _lives(*self._ask(options))
        return {"items": list(map(pod_row, lives)), "count": count}

    def node_rows(self, **options: Unpack[QueryOptions]) -> instants.NodeRows:
        index, query = self._ask(options)
        nodes = select_nodes(index, query)
        return {"items": node_rows(index, query.page(nodes), query.stop), "count": len(nodes)}

    def event_rows(self, **options: Unpack[QueryOptions]) -> instants.EventRows:
        index, query = self._ask(options)
        aggregated, count = select_events(index, query)
        return {"items": [event_row(events_of(index), each) for each in aggregated], "count": count}

    def workload_keys(self, selector: str | None = None) -> list[str]:
        """The workloads whose pods match a label selector."""
        return select_workloads(*self._ask({"selector": selector}))

    # -- Over time

    def overview(self) -> spans.Overview:
        return overview(self._index)

    def timeline(
        self,
        start_ms: int = 0,
        end_ms: int | None = None,
        *,
        nodes: tuple[int, int] | None = None,
        node_ids: Sequence[int] | None = None,
        buckets: int = 512,
        mode: str = "auto",
        rows: int = 256,
        resource: str = CPU,
        max_bars: int = 20_000,
        selector: str | None = None,
        search: str | None = None,
        workload: str | None = None,
    ) -> spans.Timeline:
        """`nodes` is a range of places in the display order; `node_ids` is any other choice.

        There are bars unless they would be more than `max_bars` or, in the mode `auto`, the nodes
        more than `rows`. Otherwise there is a grid of at most `rows` rows, or with one per pool.
        """
        index, query = self._ask({"selector": selector, "search": search, "workload": workload})
        return timeline(
            index,
            Window.of(index.journal, start_ms, end_ms, buckets),
            chosen_nodes(index, nodes, node_ids),
            matching_pods(index, query),
            mode=mode,
            rows=rows,
            resource=resource,
            max_bars=max_bars,
        )

    def series(
        self,
        start_ms: int = 0,
        end_ms: int | None = None,
        buckets: int = 512,
        *,
        resources: Sequence[str] | None = None,
        workloads: Sequence[str] | None = None,
        pool: str | None = None,
    ) -> spans.Series:
        """By default, of every resource and of the workloads that were worst off."""
        index = self._index
        window = Window.of(index.journal, start_ms, end_ms, buckets)
        return series(index, window, resources, workloads, pool)

    def queues(
        self,
        start_ms: int = 0,
        end_ms: int | None = None,
        buckets: int = 512,
        *,
        name: str | None = None,
    ) -> Queues:
        """The use of each ClusterQueue, or of one, against its quota."""
        index = self._compact_index
        return queue_series(index, Window.of(index.journal, start_ms, end_ms, buckets), name)

    def queued_jobs(
        self,
        name: str,
        start_ms: int = 0,
        end_ms: int | None = None,
        *,
        offset: int = 0,
        limit: int = 200,
    ) -> QueuedJobs:
        index = self._compact_index
        return queued_jobs(
            index, name, Window.of(index.journal, start_ms, end_ms, 1), offset, limit
        )

    def job_in_queue(self, key: str, at: Duration | None = None) -> JobInQueue:
        """One job's way through its queue, and what holds it at that time."""
        index = self._compact_index
        return job_in_queue(index, key, instant(index.journal, at))

    def statistics(self, start_ms: int, end_ms: int) -> spans.RangeStatistics:
        index = self._index
        Window.of(index.journal, start_ms, end_ms, 1)
        return statistics(index, *(min(ms, index.journal.end_ms) for ms in (start_ms, end_ms)))

    def export(self, format: str) -> Iterator[bytes]:
        """A file in one of the formats of EXPORTS, piece by piece."""
        return EXPORTS[one_of("format", format, EXPORTS)].write(self._index)

    # -- At one time

    def pod(self, pod: str, at: Duration | None = None) -> PodAt:
        index, number, at_ms = self._find(pod, at)
        return PodAt(PodLife(index, number, at_ms, index.journal.stop(at_ms)))

    def story(self, pod: str, at: Duration | None = None) -> instants.Story:
        return _copy(story(*self._find(pod, at)))

    def pod_metrics(self, pod: str, at: Duration | None = None) -> instants.PodMetrics:
        return self.pod(pod, at).metrics()

    def pod_metrics_page(self, **options: Unpack[QueryOptions]) -> instants.PodMetricsPage:
        lives, count = _lives(*self._ask(options))
        return {"items": [PodAt(life).metrics() for life in lives], "count": count}

    def node_metrics(self, node: str, at: Duration | None = None) -> instants.NodeMetrics:
        index, query = self._ask({"at": at})
        return node_metrics(index, np.array([find_node(index, node, query.stop)]), query.stop)[0]

    def node_metrics_page(self, **options: Unpack[QueryOptions]) -> instants.NodeMetricsPage:
        index, query = self._ask(options)
        nodes = select_nodes(index, query)
        return {"items": node_metrics(index, query.page(nodes), query.stop), "count": len(nodes)}

    def totals(self, at: Duration | None = None) -> instants.ClusterTotals:
        index = self._index
        return totals(index, instant(index.journal, at))

    def differences(self, after: "RunView", at: Duration | None = None) -> Differences:
        """How `after` differs from this run. One that has ended by then stands as it ended."""
        old, new = self._index, after._index
        return differences(old, new, instant(old.journal, at), instant(new.journal, at))

    def queue_metrics(self, at: Duration | None = None) -> instants.QueueMetrics:
        index = self._index
        return queue_metrics(index, instant(index.journal, at))

    def node_utilization(self, at: Duration | None = None) -> instants.Utilization:
        index = self._index
        return utilization(index, instant(index.journal, at))

    def cluster_map(
        self,
        resource: str = CPU,
        *,
        node_ids: Sequence[int] | None = None,
        max_pods: int = 20_000,
        pod: str | None = None,
        **options: Unpack[QueryOptions],
    ) -> ClusterMap:
        """Every node, with the pods on `node_ids` (by default all) if they are few enough."""
        return cluster_map(*self._ask(options), resource, node_ids, max_pods, pod)

    def node_copy(self, name: str, at: Duration | None = None) -> tuple[Json, list[Json]]:
        """The manifest and the events of a what-if that adds a node like this one at that time."""
        return node_copy(*self._ask(QueryOptions(at=at)), name)

    # -- For plans and explanations

    def capacity(self) -> Capacity:
        return Capacity(self._index)

    def end_state(self) -> EndState:
        return EndState(self._index)

    def decision(self, pod: str, at: Duration | None = None) -> Decision:
        return decision(*self._find(pod, at))

    def workload_at(self, target: str, at: Duration | None = None) -> WorkloadAt:
        index = self._index
        return workload_at(index, target, instant(index.journal, at))

    def queue_wait(self, key: str, at_ms: int) -> QueueWait | None:
        return queue_wait(self._compact_index, key, at_ms)

    def cluster_before(self, row: int) -> ClusterFacts:
        return cluster_before(self._index, row)

    def _find(self, pod: str, at: Duration | None) -> tuple[Index, int, int]:
        index, query = self._ask({"at": at})
        return index, find_pod(index, pod, query.stop), query.at_ms


def _lives(index: Index, query: Query) -> tuple[Iterator[PodLife], int]:
    pods = select_pods(index, query)
    page = query.page(pods).tolist()
    return (PodLife(index, pod, query.at_ms, query.stop) for pod in page), len(pods)


def _copy(value: _Plain) -> _Plain:
    """Objects share parts with the journal and with each other, and callers may change them."""
    return cast(_Plain, orjson.loads(orjson.dumps(value)))
