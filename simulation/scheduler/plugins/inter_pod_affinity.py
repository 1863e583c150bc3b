"""Pod affinity and anti-affinity: the incoming pod's terms, and those of the placed pods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodAffinityTerm, PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.objects import Selectors
from simulation.scheduler.state.pod_index import (
    HeldTerm,
    PodCounter,
    PodIndex,
    PodQuery,
    held_terms,
)
from simulation.scheduler.state.tokens import Token, TokenIndex
from simulation.scheduler.steps import FilterStep, FrameworkPlugin, ScoreStep, union


@dataclass(frozen=True, slots=True)
class _Selected(PodQuery):
    """The pods that all of these terms select."""

    terms: tuple[PodAffinityTerm, ...]
    selectors: Selectors

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        return index.anchors(self.terms[0].selector)

    def weight(self, shape: PodShape) -> int:
        return all(_selects(term, shape, self.selectors) for term in self.terms)


@dataclass(frozen=True, slots=True)
class _HavingTerm(PodQuery):
    """The pods that have this term in their spec."""

    held: HeldTerm

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        return [self.held]

    def weight(self, shape: PodShape) -> int:
        return held_terms(shape).count(self.held)


@dataclass(frozen=True, slots=True)
class _PodsByDomain:
    """The pods that a query selects, counted for each value of the topology label `key`."""

    key: str
    domains: Domains
    counter: PodCounter

    def occupied(self) -> Mask:
        by_domain = self.counter.counts > 0
        by_domain[-1] = False
        return by_domain.take(self.domains.codes)

    def exists(self) -> bool:
        return bool(np.count_nonzero(self.counter.counts[:-1]))


class InterPodAffinity(FrameworkPlugin):
    points = ("filter", "score")

    def premises(self, shape: PodShape) -> object:
        return list(self.cache.pod_index.terms_that_may_select(shape))

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        together = _Selected(shape.required_affinity, self.cache.selectors)
        required = [self._by_domain(together, term) for term in shape.required_affinity]
        avoided = [self._selected_by(term) for term in shape.required_anti_affinity]
        barring = [
            self._by_domain(_HavingTerm(held), held.term)
            for held in self._terms_about(shape)
            if held.kind == "anti-affinity" and not held.term.weight
        ]
        if not (required or avoided or barring):
            return None
        may_be_first = bool(together.weight(shape))
        return _Required(self.cache.pod_index, required, avoided, barring, may_be_first)

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        weighted = [(self._selected_by(t), t.weight) for t in shape.preferred_affinity]
        weighted += [(self._selected_by(t), -t.weight) for t in shape.preferred_anti_affinity]
        if self.profile.ignore_existing_preferences and not weighted:
            return None
        for held in self._terms_about(shape):
            weight = -held.term.weight
            if held.kind == "affinity":
                weight = held.term.weight or self.profile.hard_affinity_weight
            if weight:
                weighted.append((self._by_domain(_HavingTerm(held), held.term), weight))
        return _Preferred(weighted) if weighted else None

    def _terms_about(self, shape: PodShape) -> list[HeldTerm]:
        found = self.cache.pod_index.terms_that_may_select(shape)
        return [held for held in found if _selects(held.term, shape, self.cache.selectors)]

    def _selected_by(self, term: PodAffinityTerm) -> _PodsByDomain:
        return self._by_domain(_Selected((term,), self.cache.selectors), term)

    def _by_domain(self, query: PodQuery, term: PodAffinityTerm) -> _PodsByDomain:
        domains = self.cache.topology.domains(term.topology_key)
        counter = self.cache.pod_index.counter(query, domains)
        return _PodsByDomain(term.topology_key, domains, counter)


def _selects(term: PodAffinityTerm, shape: PodShape, selectors: Selectors) -> bool:
    if term.selector is None or not term.selector.matches(shape.labels):
        return False
    return shape.namespace in term.namespaces or (
        term.namespace_selector is not None
        and term.namespace_selector.matches(selectors.namespace_labels(shape.namespace))
    )


@dataclass(eq=False)
class _Required(FilterStep):
    """The pod must be near `required`, and away from `avoided` and from pods `barring` it.

    `may_be_first` means that it matches its own terms, so the first such pod may go anywhere.
    """

    cross_node = True

    pod_index: PodIndex
    required: Sequence[_PodsByDomain]
    avoided: Sequence[_PodsByDomain]
    barring: Sequence[_PodsByDomain]
    may_be_first: bool

    def __post_init__(self) -> None:
        self.counters = [each.counter for each in (*self.required, *self.avoided, *self.barring)]

    @property
    def reads_other_nodes(self) -> bool:
        apart = (*self.avoided, *self.barring)
        return bool(self.required) or not all(each.domains.are_single_nodes for each in apart)

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        if (unmet := self._unmet_affinity()) is not None:
            reason = "node(s) didn't match pod affinity rules"
            yield Rejection(reason, unmet, False, self._why_unmet, stops=True)
        for reason, groups, verb in (
            ("node(s) didn't match pod anti-affinity rules", self.avoided, "it must avoid"),
            ("node(s) didn't satisfy existing pods anti-affinity rules", self.barring, "bars it"),
        ):
            for group in groups:
                detail = partial(self._why_conflict, group, verb)
                yield Rejection(reason, group.occupied(), True, detail, stops=True)

    def blocked(self, pod: Pod) -> Mask | None:
        return union(
            (each.occupied() for each in (*self.avoided, *self.barring)), self._unmet_affinity()
        )

    def _unmet_affinity(self) -> Mask | None:
        if self.may_be_first and not any(each.exists() for each in self.required):
            return union(each.domains.outside for each in self.required)
        return union(~each.occupied() for each in self.required)

    def _why_unmet(self, row: int) -> str:
        if unlabelled := [each.key for each in self.required if each.domains.outside[row]]:
            return f"it has no {unlabelled[0]} label"
        key = next((each.key for each in self.required if not each.occupied()[row]), "domain")
        return f"no pod that it must be near shares this node's {key}"

    def _why_conflict(self, group: _PodsByDomain, verb: str, row: int) -> str:
        if not group.occupied()[row]:
            return "because of a pod that is nominated to this node"
        codes, selected = group.domains.codes, self.pod_index.selected(group.counter.query)
        placed = (pair for each, _ in selected for pair in each.placed.items())
        other = next(pod for pod, info in placed if codes[info.row] == codes[row])
        return f"{other.key}, which {verb}, shares this node's {group.key}"


class _Preferred(ScoreStep):
    def __init__(self, weighted: list[tuple[_PodsByDomain, int]]) -> None:
        self._weighted = weighted

    def scores(self, pod: Pod, rows: Rows) -> Ints | None:
        present = [(group, weight) for group, weight in self._weighted if group.exists()]
        if not present:
            return None
        points = np.zeros(len(rows), np.int64)
        for group, weight in present:
            counts = group.counter.counts.take(group.domains.codes.take(rows))
            if not group.domains.covers_all:
                counts[group.domains.outside[rows]] = 0
            points += counts * np.int64(weight)
        least, most = int(points.min()), int(points.max())
        return (MAX_SCORE * ((points - least) / max(most - least, 1))).astype(np.int64)
