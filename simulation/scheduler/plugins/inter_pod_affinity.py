"""Keeps pods near to, or away from, other pods: by their own terms and by those of the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodAffinityTerm, PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.framework.steps import FilterStep, Planner, ScoreStep, union
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.census import Census, HeldTerm, PodQuery, Tally, held_terms
from simulation.scheduler.state.objects import Selectors
from simulation.scheduler.state.tokens import Token, selector_anchors
from simulation.scheduler.state.topology import Domains
from simulation.scheduler.verdicts import Rejection


@dataclass(frozen=True, slots=True)
class _Selected(PodQuery):
    """The pods that all of these terms select."""

    terms: tuple[PodAffinityTerm, ...]
    selectors: Selectors

    def anchors(self) -> Iterable[Token]:
        return selector_anchors(self.terms[0].selector)

    def weight(self, shape: PodShape) -> int:
        return all(_selects(term, shape, self.selectors) for term in self.terms)


@dataclass(frozen=True, slots=True)
class _Holding(PodQuery):
    """The pods that have a term."""

    held: HeldTerm

    def anchors(self) -> Iterable[Token]:
        return [self.held]

    def weight(self, shape: PodShape) -> int:
        return held_terms(shape).count(self.held)


@dataclass(frozen=True, slots=True)
class _Company:
    """Some pods, counted in each domain of a label."""

    key: str
    domains: Domains
    tally: Tally

    def occupied(self) -> Mask:
        by_domain = self.tally.counts > 0
        by_domain[-1] = False
        return by_domain.take(self.domains.codes)

    def exists(self) -> bool:
        return bool(np.count_nonzero(self.tally.counts[:-1]))


class InterPodAffinity(Planner):
    points = ("filter", "score")

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        together = _Selected(shape.required_affinity, self.cache.selectors)
        wanted = [self._company(together, term) for term in shape.required_affinity]
        shunned = [self._selected_by(term) for term in shape.required_anti_affinity]
        shunning = [
            self._company(_Holding(held), held.term)
            for held in self._terms_about(shape)
            if held.kind == "anti-affinity" and not held.term.weight
        ]
        if not (wanted or shunned or shunning):
            return None
        may_be_first = bool(together.weight(shape))
        return _Required(self.cache.census, wanted, shunned, shunning, may_be_first)

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        weighed = [(self._selected_by(t), t.weight) for t in shape.preferred_affinity]
        weighed += [(self._selected_by(t), -t.weight) for t in shape.preferred_anti_affinity]
        if self.profile.ignore_existing_preferences and not weighed:
            return None
        for held in self._terms_about(shape):
            weight = -held.term.weight
            if held.kind == "affinity":
                weight = held.term.weight or self.profile.hard_affinity_weight
            if weight:
                weighed.append((self._company(_Holding(held), held.term), weight))
        return _Preferred(weighed) if weighed else None

    def _terms_about(self, shape: PodShape) -> list[HeldTerm]:
        found = self.cache.census.terms_that_may_select(shape)
        return [held for held in found if _selects(held.term, shape, self.cache.selectors)]

    def _selected_by(self, term: PodAffinityTerm) -> _Company:
        return self._company(_Selected((term,), self.cache.selectors), term)

    def _company(self, query: PodQuery, term: PodAffinityTerm) -> _Company:
        domains = self.cache.topology.domains(term.topology_key)
        return _Company(term.topology_key, domains, self.cache.census.tally(query, domains))


def _selects(term: PodAffinityTerm, shape: PodShape, selectors: Selectors) -> bool:
    if term.selector is None or not term.selector.matches(shape.labels):
        return False
    return shape.namespace in term.namespaces or (
        term.namespace_selector is not None
        and term.namespace_selector.matches(selectors.namespace_labels(shape.namespace))
    )


@dataclass(frozen=True)
class _Required(FilterStep):
    """`may_be_first` is for a pod that meets its own terms: it can start a group anywhere."""

    is_wide = True

    census: Census
    wanted: Sequence[_Company]
    shunned: Sequence[_Company]
    shunning: Sequence[_Company]
    may_be_first: bool

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        refused = self._lonely()
        if refused is not None:
            yield Rejection("node(s) didn't match pod affinity rules", refused, False, self._misses)
        for reason, companies, verb in (
            ("node(s) didn't match pod anti-affinity rules", self.shunned, "it must avoid"),
            ("node(s) didn't satisfy existing pods anti-affinity rules", self.shunning, "bars it"),
        ):
            if (where := union(each.occupied() for each in companies)) is not None:
                detail = partial(self._clash, companies, verb)
                yield Rejection(
                    reason, where if refused is None else where & ~refused, True, detail
                )
                refused = union([where], refused)

    def blocked(self, pod: Pod) -> Mask | None:
        return union((each.occupied() for each in (*self.shunned, *self.shunning)), self._lonely())

    def concerns(self, other: PodShape) -> bool:
        companies = (*self.wanted, *self.shunned, *self.shunning)
        return any(each.tally.query.weight(other) for each in companies)

    def _lonely(self) -> Mask | None:
        if self.may_be_first and not any(each.exists() for each in self.wanted):
            return union(each.domains.outside for each in self.wanted)
        return union(~each.occupied() for each in self.wanted)

    def _misses(self, row: int) -> str:
        if unlabelled := [each.key for each in self.wanted if each.domains.outside[row]]:
            return f"it has no {unlabelled[0]} label"
        key = next((each.key for each in self.wanted if not each.occupied()[row]), "domain")
        return f"no pod that it must be near shares this node's {key}"

    def _clash(self, companies: Sequence[_Company], verb: str, row: int) -> str:
        for company in companies:
            codes = company.domains.codes
            if company.occupied()[row]:
                selected = self.census.selected(company.tally.query)
                holders = (pair for each, _ in selected for pair in each.holders.items())
                other = next(pod for pod, info in holders if codes[info.row] == codes[row])
                return f"{other.key}, which {verb}, shares this node's {company.key}"
        return "because of a pod that is nominated to this node"


class _Preferred(ScoreStep):
    def __init__(self, weighed: list[tuple[_Company, int]]) -> None:
        self._weighed = weighed

    def scores(self, pod: Pod, rows: Rows) -> Ints | None:
        present = [(company, weight) for company, weight in self._weighed if company.exists()]
        if not present:
            return None
        points = np.zeros(len(rows), np.int64)
        for company, weight in present:
            counts = company.tally.counts[company.domains.codes[rows]]
            if not company.domains.covers_all:
                counts[company.domains.outside[rows]] = 0
            points += counts * np.int64(weight)
        least, most = int(points.min()), int(points.max())
        return (MAX_SCORE * ((points - least) / max(most - least, 1))).astype(np.int64)
