"""The placed pods by shape, and running counts of the pods that a query selects."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from simulation.model.pods import Pod
from simulation.model.selectors import Selector
from simulation.model.shapes import PodAffinityTerm, PodShape
from simulation.scheduler.state.columns import Columns, Deltas
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.tokens import Token, TokenIndex, label_tokens

TermKind = Literal["affinity", "anti-affinity"]

# In `Footprint.packed`.
BITS_PER_RESOURCE = 72


class HeldTerm(NamedTuple):
    """An affinity term of some pod. It is also one of that pod's tokens."""

    kind: TermKind
    term: PodAffinityTerm


def held_terms(shape: PodShape) -> list[HeldTerm]:
    near = shape.required_affinity + shape.preferred_affinity
    apart = shape.required_anti_affinity + shape.preferred_anti_affinity
    if not (near or apart):
        return []
    return [HeldTerm("affinity", t) for t in near] + [HeldTerm("anti-affinity", t) for t in apart]


def tokens_of(shape: PodShape) -> list[Token]:
    return [
        *label_tokens(shape.labels),
        *[port.port for port in shape.host_ports],
        *[disk.identity for disk in shape.disks],
        *shape.claims,
        *held_terms(shape),
    ]


@dataclass(frozen=True, slots=True)
class PodQuery:
    """Says which pods to count. Equal queries share their counts."""

    skips_terminating: ClassVar[bool] = False

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        raise NotImplementedError

    def weight(self, shape: PodShape) -> int:
        """What a pod of this shape counts for: 0 if it is not selected."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Labelled(PodQuery):
    """The pods that a selector matches, in one namespace or in all."""

    selector: Selector
    namespace: str | None = None

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        return index.anchors(self.selector)

    def weight(self, shape: PodShape) -> int:
        return self.namespace in (None, shape.namespace) and self.selector.matches(shape.labels)


class PodCounter:
    """`counts` has an element for each domain, and a last one for the nodes in none.

    `shapes` are all the listed ones that it counts, each with its weight.
    """

    __slots__ = ("anchors", "cells", "codes", "counts", "query", "shapes", "skips_terminating")

    def __init__(self, query: PodQuery, domains: Domains, anchors: Iterable[Token]) -> None:
        self.query = query
        self.anchors = anchors
        self.shapes: dict[PodShape, int] = {}
        self.skips_terminating = query.skips_terminating
        self.counts = np.zeros(domains.size + 1, np.int32)
        self.cells = self.counts.data
        self.codes = domains.codes.data


_Size = tuple[Deltas, Deltas, int]


class Footprint:
    """What a pod of one shape adds to its node, and which such pods are `placed` where.

    `deltas` pairs a resource's index with an amount. `packed` holds the same in one integer.
    """

    __slots__ = ("counters", "deltas", "packed", "placed", "reversed_deltas", "shape", "uses_gpus")

    def __init__(self, shape: PodShape, size: _Size) -> None:
        self.shape = shape
        self.deltas, self.reversed_deltas, self.packed = size
        self.uses_gpus = gpu_need_milli(shape) > 0
        self.placed: dict[Pod, NodeInfo] = {}
        self.counters: list[tuple[PodCounter, int]] = []

    def count_in(self, counter: PodCounter, weight: int) -> None:
        self.counters.append((counter, weight))
        counter.shapes[self.shape] = weight


class PodIndex:
    """A shape stays listed after its last pod has gone, until the next `sweep`.

    `version` rises when a new shape changes how others are scheduled, as by an anti-affinity term.
    """

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self.footprints: dict[PodShape, Footprint] = {}
        self.counters: dict[tuple[PodQuery, Domains], PodCounter] = {}
        self._sizes: dict[tuple[object, ...], _Size] = {}
        self.version = 0
        self.shares_gpus = False
        self._terms: dict[HeldTerm, None] = {}
        self._term_index = TokenIndex[HeldTerm]()
        self._counter_index = TokenIndex[PodCounter]()
        # Made on first use: many runs never select a pod.
        self._shape_index: TokenIndex[Footprint] | None = None

    def footprint(self, shape: PodShape) -> Footprint:
        footprint = self.footprints.get(shape)
        if footprint is None:
            footprint = Footprint(shape, self._size_of(shape))
            self._list(footprint)
        return footprint

    def shape_index(self) -> TokenIndex[Footprint]:
        if self._shape_index is None:
            self._shape_index = TokenIndex()
            for footprint in self.footprints.values():
                self._shape_index.add(footprint, tokens_of(footprint.shape))
        return self._shape_index

    def selected(self, query: PodQuery) -> Iterator[tuple[Footprint, int]]:
        """The shapes that a query selects, each with its weight."""
        index = self.shape_index()
        for footprint in index.find(query.anchors(index)):
            if weight := query.weight(footprint.shape):
                yield footprint, int(weight)

    def counter(self, query: PodQuery, domains: Domains) -> PodCounter:
        """Counts that are kept up to date as pods come and go, until `drop_counters`."""
        counter = self.counters.get((query, domains))
        if counter is None:
            anchors = query.anchors(self._counter_index)
            counter = self.counters[query, domains] = PodCounter(query, domains, anchors)
            self._counter_index.add(counter, anchors)
            for footprint, weight in self.selected(query):
                footprint.count_in(counter, weight)
                for pod, info in footprint.placed.items():
                    if not (pod.terminating and counter.skips_terminating):
                        counter.cells[counter.codes[info.row]] += weight
        return counter

    def terms_that_may_select(self, shape: PodShape) -> Iterator[HeldTerm]:
        return self._term_index.find(label_tokens(shape.labels)) if self._terms else iter(())

    def drop_counters(self) -> None:
        if self.counters:
            for footprint in self.footprints.values():
                footprint.counters.clear()
            self.counters.clear()
            self._counter_index = TokenIndex()

    def drop_counters_in(self, outdated: Collection[Domains]) -> None:
        for key in [key for key in self.counters if key[1] in outdated] if outdated else ():
            counter = self.counters.pop(key)
            self._counter_index.discard(counter, counter.anchors)
            for shape, weight in counter.shapes.items():
                self.footprints[shape].counters.remove((counter, weight))

    def sweep(self, also_keep: Iterable[Footprint]) -> bool:
        """Forget the shapes that have no pods, and all counters. False if no step used those."""
        outdates = bool(self.counters or self._terms)
        self.drop_counters()
        kept = [each for each in self.footprints.values() if each.placed]
        self.footprints, self._terms, self._sizes = {}, {}, {}
        self._term_index, self._shape_index = TokenIndex(), None
        for footprint in (*kept, *also_keep):
            self._list(footprint)
        return outdates

    def _size_of(self, shape: PodShape) -> _Size:
        """Each Job's pods have a shape of their own, and most ask for what others have."""
        volumes = len(shape.claims) + len(shape.disks)
        key = (volumes, *shape.requests.items(), None, *shape.bound_scoring_requests.items())
        size = self._sizes.get(key)
        if size is None:
            had_scoring_extras = self._columns.has_scoring_extras
            deltas = self._columns.deltas_of(shape)
            self.version += self._columns.has_scoring_extras != had_scoring_extras
            packed = sum(amount << index * BITS_PER_RESOURCE for index, amount in deltas)
            size = self._sizes[key] = deltas, tuple((i, -amount) for i, amount in deltas), packed
        return size

    def _list(self, footprint: Footprint) -> None:
        shape = footprint.shape
        self.footprints[shape] = footprint
        for held in held_terms(shape):
            if held not in self._terms:
                self._terms[held] = None
                self._term_index.add(held, self._term_index.anchors(held.term.selector))
                self.version += 1
        if shape.gpu_milli and not self.shares_gpus:
            self.shares_gpus = True
            self.version += 1
        if self._shape_index is not None:
            tokens = tokens_of(footprint.shape)
            self._shape_index.add(footprint, tokens)
            for counter in self._counter_index.find(tokens):
                if weight := counter.query.weight(shape):
                    footprint.count_in(counter, int(weight))
