"""A run's results, all read from its journal."""

from collections.abc import Iterable
from threading import Lock
from typing import Any, Unpack

import numpy as np
import orjson

from simulation.journal import Chunk, Kind
from simulation.journal.chunk import COLUMNS, KIND
from simulation.model.objects import Json
from simulation.model.times import Duration
from simulation.results.events.listing import event_object, select_events
from simulation.results.events.table import events_of
from simulation.results.figures.summary import Summary, summarize
from simulation.results.index import Index
from simulation.results.index.arrays import Ints
from simulation.results.index.journal import Journal
from simulation.results.kinds import resolve
from simulation.results.objects.life import PodLife
from simulation.results.objects.nodes import node_object
from simulation.results.objects.others import Listing
from simulation.results.objects.pods import pod_object
from simulation.results.query import Query, QueryOptions, instant
from simulation.results.selection import select_nodes, select_pods
from simulation.results.views import Page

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
        self._columns: list[Ints] = [np.empty((COLUMNS, 0), np.int64)]
        self._values: list[Any] = []
        self._pod_names: list[str] = []
        self._latest: Index | None = None
        for chunk in chunks:
            self.append(chunk)

    def append(self, chunk: Chunk) -> None:
        with self._lock:
            if chunk.index != self.chunk_count:
                raise ValueError(f"chunk {self.chunk_count} comes next, not chunk {chunk.index}")
            self._columns.append(chunk.columns)
            self._values += chunk.values
            self._pod_names += chunk.pod_names
            self._latest = None
            self.chunk_count += 1
            self.end_ms = chunk.end_ms
            self.ended = self.ended or bool((chunk.columns[KIND] == Kind.RUN_ENDED).any())

    @property
    def nbytes(self) -> int:
        """Roughly how much memory this takes once its indexes are built."""
        return sum(columns.shape[1] for columns in self._columns) * _BYTES_PER_ROW

    @property
    def _index(self) -> Index:
        """Of the journal as it is now. Later chunks leave it as it is, and get a new one."""
        with self._lock:
            if self._latest is None:
                self._columns = [np.concatenate(self._columns, axis=1)]
                journal = Journal(self._columns[0], self._values, self._pod_names, self.end_ms)
                self._latest = Index(journal)
            return self._latest

    def _ask(self, options: QueryOptions) -> tuple[Index, Query]:
        index = self._index
        return index, Query.of(index.journal, options)

    def timestamp(self, at: Duration | None = None) -> str:
        """A time of the run as the date that objects show."""
        journal = self._index.journal
        return journal.timestamp(instant(journal, at))

    def summary(self) -> Summary:
        return summarize(self._index)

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

    def page(self, kind: str, **options: Unpack[QueryOptions]) -> Page:
        """Like `get`, with more filters. Only the objects of the page are built."""
        wanted = resolve(kind)
        index, query = self._ask(options)
        if wanted.kind == "Pod":
            pods = select_pods(index, query)
            lives = (PodLife(index, p, query.at_ms, query.stop) for p in query.page(pods).tolist())
            items, count = map(pod_object, lives), len(pods)
        elif wanted.kind == "Node":
            nodes = select_nodes(index, query)
            items = (node_object(index, node, query.stop) for node in query.page(nodes).tolist())
            count = len(nodes)
        elif wanted.kind == "Event":
            folded, count = select_events(index, query)
            items = (event_object(events_of(index), each) for each in folded)
        else:
            listed = Listing(index, wanted, query).page()
            items, count = listed["items"], listed["count"]
        # Copies, because the objects share parts with the journal and with each other.
        return {"items": [orjson.loads(orjson.dumps(item)) for item in items], "count": count}
