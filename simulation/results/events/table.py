"""Every event of a run, as columns. An event's text is looked up, and only made when shown."""

from collections.abc import Callable

import numpy as np
import orjson

from simulation.journal import NONE, Cause, RowKind
from simulation.model.objects import Json
from simulation.results.events import wording
from simulation.results.events.wording import Wording
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Ints, ints, ranges, stable_order
from simulation.results.index.containers import Occurrences
from simulation.results.index.objects import split_key
from simulation.results.objects.life import Role, containers_of
from simulation.results.objects.pods import kubelet_name


class Events:
    """In order of rows. An event is about its `key` if it has one, or else its pod, or its node.

    Events with the same `series` are repeats of one another.
    """

    def __init__(self, index: Index, only_pod: int | None = None) -> None:
        self.index = index
        self._only_pod = only_pod
        self._wordings: dict[Wording, int] = {}
        self._keys: dict[str, int] = {}
        self._parts: list[tuple[Ints, ...]] = []
        self._containers = _containers_of_templates(index)
        self._add_of_scheduler()
        self._add_of_endings()
        self._add_of_containers()
        self._add_of_owners()
        self._add_of_others()

        columns = [np.concatenate(column) for column in zip(*self._parts, strict=True)]
        order = stable_order(columns[0])
        self.row, self.wording, self.pod, self.node, self.key = (each[order] for each in columns)
        self.wordings, self.keys = list(self._wordings), list(self._keys)
        self.occurrences = Occurrences.of(index.journal, self.row)
        del self._parts

        pods, nodes = index.pods.count, index.nodes.count
        about = np.where(self.key == NONE, pods + self.node, pods + nodes + self.key)
        about = np.where(self.pod == NONE, about, self.pod)
        distinct, self.series = np.unique(
            about * len(self.wordings) + self.wording, return_inverse=True
        )
        self.series_count = len(distinct)

    def object_key(self, event: int) -> str:
        if self.key[event] != NONE:
            return self.keys[int(self.key[event])]
        if self.pod[event] != NONE:
            return self.index.pods.object_key(int(self.pod[event]))
        return f"node/{self.index.nodes.names[self.node[event]]}"

    def wording_of(self, event: int) -> Wording:
        kind, reason, message, source = self.wordings[int(self.wording[event])]
        if (pod := int(self.pod[event])) != NONE:
            message = message.replace(wording.POD, self.index.pods.names[pod])
            if wording.FULL_POD in message:
                message = message.replace(wording.FULL_POD, kubelet_name(self.index, pod))
        if node := self.index.nodes.name(int(self.node[event])):
            message = message.replace(wording.NODE, node)
        return Wording(kind, reason, message, source)

    def _add_of_scheduler(self) -> None:
        index, journal = self.index, self.index.journal
        rows = journal.rows(RowKind.POD_BOUND)
        assumed = journal.subject[journal.rows(RowKind.POD_ASSUMED)]
        rows = rows[(journal.a[rows] != NONE) | np.isin(journal.subject[rows], assumed)]
        self._add(rows, lambda t: wording.scheduled(self._manifest(t)), self._template(rows))
        rows = journal.rows(RowKind.POD_UNSCHEDULABLE)
        messages = index.waiting.message_rows(journal.a[rows], rows)
        self._add(rows, lambda row: wording.unschedulable(*index.waiting.text(row)), messages)
        rows = journal.rows(RowKind.POD_FORGOTTEN)
        self._add(rows, lambda a: wording.binding_failed(journal.value(a)), journal.a[rows])
        rows = journal.rows(RowKind.POD_EVENT)
        self._add(rows, lambda a: wording.recorded(journal.value(a)), journal.a[rows])

    def _add_of_endings(self) -> None:
        journal, pods = self.index.journal, self.index.pods
        rows = journal.rows(RowKind.POD_FINISHED)
        rows = rows[journal.b[rows] != NONE]
        self._add(rows, lambda b: wording.stopped(journal.value(b)), journal.b[rows])
        deleted = np.flatnonzero(pods.deleted < pods.finished)
        rows, cause = pods.deleted[deleted], pods.cause[deleted]
        self._add(
            rows,
            lambda t, why: wording.deleted(self._manifest(t), why),
            pods.template[deleted],
            cause,
        )
        rows = rows[(pods.running[deleted] < rows) & (cause != Cause.NODE_REMOVED)]
        killed = (
            (pods.finished < pods.deleted) & (pods.cause != NONE) & (pods.running < pods.finished)
        )
        rows, place = self._for_each_container(np.concatenate([rows, pods.finished[killed]]))
        self._add(rows, self._stopping, self._template(rows), place)

    def _stopping(self, template: int, place: int) -> Wording | None:
        container, role = self._containers[template][place]
        return None if role == "init" else wording.stopping(container)

    def _add_of_containers(self) -> None:
        journal, pods = self.index.journal, self.index.pods

        def spec(template: int, place: int) -> Json:
            return self._containers[template][place][0]

        # A container that has had no rows of its own by then starts with its pod.
        rows, place = self._for_each_container(journal.rows(RowKind.POD_RUNNING))
        own = journal.rows(RowKind.CONTAINER_WAITING, RowKind.CONTAINER_STARTED)
        own = own[own < pods.running[journal.subject[own]]]
        pod = journal.subject[rows]
        implied = ~np.isin(place * pods.count + pod, self.index.containers.keys(own))
        implied &= ~pods.preexisting[pod]
        own = journal.rows(RowKind.CONTAINER_STARTED)
        rows, place = rows[implied], place[implied]
        self._add(rows, lambda t, c: wording.pulled(spec(t, c)), self._template(rows), place)
        rows, place = np.concatenate([rows, own]), np.concatenate([place, journal.a[own]])
        for step in (wording.created, wording.started):
            self._add(rows, lambda t, c, step=step: step(spec(t, c)), self._template(rows), place)

        for kind, word in (
            (RowKind.CONTAINER_WAITING, wording.waiting),
            (RowKind.CONTAINER_EXITED, wording.exited),
        ):
            rows = journal.rows(kind)
            self._add(
                rows,
                lambda t, c, b, word=word: word(spec(t, c), journal.value(b)),
                self._template(rows),
                journal.a[rows],
                journal.b[rows],
            )

    def _add_of_owners(self) -> None:
        pods = self.index.pods
        owners = pods.templates.controllers
        kinds = [split_key(owner)[1] if owner else "" for owner in owners]
        # No controller creates a stream's pods or a node's mirror pods.
        key = ints(
            self._key(owner) if owner and kind not in ("podstream", "node") else NONE
            for owner, kind in zip(owners, kinds, strict=True)
        )[pods.template]
        made = (key != NONE) & ~pods.preexisting
        removed = (key != NONE) & (pods.cause == Cause.CONTROLLER)
        for created, rows, which in ((True, pods.created, made), (False, pods.deleted, removed)):
            which = which & (rows < self.index.journal.never)
            self._add(
                rows[which],
                lambda t, created=created: wording.by_owner(owners[t] or "", created),
                pods.template[which],
                key=key[which],
            )

    def _add_of_others(self) -> None:
        journal, nodes = self.index.journal, self.index.nodes
        # Nodes that are there from the start get no event.
        late = (nodes.joined < journal.never) & (journal.ms(nodes.joined) > 0)
        for rows, worded in (
            (journal.rows(RowKind.NODE_BOOTING), wording.NODE_BOOTING),
            (nodes.joined[late], wording.NODE_JOINED),
            (journal.rows(RowKind.NODE_REMOVED), wording.NODE_REMOVED),
        ):
            self._add(rows, lambda _, same=worded: same, journal.kind[rows], of_pod=False)

        rows = journal.rows(RowKind.EVENT)
        by_key = {f"node/{name}": node for node, name in enumerate(nodes.names)}
        self._add(
            rows,
            lambda a: wording.recorded(journal.value(a)),
            journal.a[rows],
            of_pod=False,
            key=journal.each_value(journal.subject[rows], self._key),
            node=journal.each_value(journal.subject[rows], lambda key: by_key.get(key, NONE)),
        )
        rows = journal.rows(RowKind.MARK)
        scenario = np.full(
            len(rows), self._key(f"scenario/{journal.run.get('name') or 'scenario'}")
        )
        self._add(
            rows,
            lambda a: wording.of_scenario(journal.value(a)),
            journal.a[rows],
            of_pod=False,
            key=scenario,
        )

    def _add(
        self,
        rows: Ints,
        word: Callable[..., Wording | None],
        *arguments: Ints,
        of_pod: bool = True,
        key: Ints | None = None,
        node: Ints | None = None,
    ) -> None:
        """Add an event per row, unless `word` gives `None`. Equal arguments are worded once."""
        journal, nothing = self.index.journal, np.full(len(rows), NONE)
        pod = journal.subject[rows] if of_pod else nothing
        node = journal.node[rows] if node is None else node
        key = nothing if key is None else key
        if self._only_pod is not None:
            own = pod == self._only_pod
            rows, pod, node, key = rows[own], pod[own], node[own], key[own]
            arguments = tuple(column[own] for column in arguments)
        code = np.zeros(len(rows), np.int64)
        for column in arguments:
            code = code * (int(column.max(initial=0)) + 2) + column + 1
        _, first, places = np.unique(code, return_index=True, return_inverse=True)
        worded = (word(*each) for each in zip(*(c[first].tolist() for c in arguments), strict=True))
        known = self._wordings
        number = ints(known.setdefault(w, len(known)) if w else NONE for w in worded)[places]
        columns = (rows, number, pod, node, key)
        self._parts.append(tuple(column[number != NONE] for column in columns))

    def _for_each_container(self, rows: Ints) -> tuple[Ints, Ints]:
        counts = ints(map(len, self._containers))[self._template(rows)]
        source, place = ranges(np.zeros_like(counts), counts)
        return rows[source], place

    def _template(self, rows: Ints) -> Ints:
        pod: Ints = self.index.journal.subject[rows]
        return self.index.pods.template[pod]

    def _manifest(self, template: int) -> Json:
        manifest: Json = self.index.pods.templates.values[template]["manifest"]
        return manifest

    def _key(self, key: str) -> int:
        return self._keys.setdefault(key, len(self._keys))


@cached_per_index
def events_of(index: Index) -> Events:
    return Events(index)


@cached_per_index
def _containers_of_templates(index: Index) -> list[list[tuple[Json, Role]]]:
    """Equal lists are kept once, as every Job of a CronJob has a template of its own."""
    known: dict[bytes, list[tuple[Json, Role]]] = {}
    lists = (containers_of(each["manifest"]) for each in index.pods.templates.values)
    return [known.setdefault(bytes(memoryview(orjson.dumps(each))), each) for each in lists]
