"""Spreads matching pods over zones, nodes or any other label's values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import log
from typing import Any

import numpy as np

from simulation.model.pods import Pod
from simulation.model.selectors import HOSTNAME_LABEL, ZONE_LABEL, Selector
from simulation.model.shapes import PodShape, SpreadConstraint
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.pod_index import PodCounter, PodQuery
from simulation.scheduler.state.tokens import Token, TokenIndex
from simulation.scheduler.steps import FilterStep, FrameworkPlugin, ScoreStep, union

_REASON = "node(s) didn't match pod topology spread constraints"
_SYSTEM_DEFAULTS = (
    SpreadConstraint(3, HOSTNAME_LABEL, hard=False, selector=None),
    SpreadConstraint(5, ZONE_LABEL, hard=False, selector=None),
)


@dataclass(frozen=True, slots=True)
class _Matching(PodQuery):
    skips_terminating = True

    selector: Selector | None
    namespace: str

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        return index.anchors(self.selector)

    def weight(self, shape: PodShape) -> int:
        # Unlike elsewhere, an empty selector counts no pods.
        if self.selector is None or not self.selector.requirements:
            return 0
        return shape.namespace == self.namespace and self.selector.matches(shape.labels)


@dataclass(frozen=True, slots=True)
class Spread:
    """One constraint. `counted` is `domains` without the nodes whose pods do not count.

    `unlabelled` are the nodes that lack the label, if there are any.
    """

    constraint: SpreadConstraint
    domains: Domains
    counted: Domains
    counter: PodCounter
    unlabelled: Mask | None


class PodTopologySpread(FrameworkPlugin):
    points = ("filter", "score")

    def premises(self, shape: PodShape) -> object:
        constraints = shape.spread or self.profile.default_spread or ()
        return (
            any(each.honor_taints for each in constraints) and self.cache.taint_epoch,
            None if shape.spread else self.cache.selectors.default_selector(shape),
        )

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        hard = self._constraints(shape, hard=True)
        return _Skew(shape, [self._spread(shape, each, hard) for each in hard]) if hard else None

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        soft = self._constraints(shape, hard=False)
        if not soft:
            return None
        # The system's defaults must work in clusters without zones.
        needed = soft if shape.spread or self.profile.default_spread is not None else []
        spreads = [self._spread(shape, each, needed) for each in soft]
        topology = self.cache.topology
        return SpreadScore(spreads, self._lacking(needed), topology.each_node)

    def _constraints(self, shape: PodShape, *, hard: bool) -> list[SpreadConstraint]:
        if shape.spread:
            return [each for each in shape.spread if each.hard == hard]
        defaults = self.profile.default_spread
        wanted = [c for c in (_SYSTEM_DEFAULTS if defaults is None else defaults) if c.hard == hard]
        selector = self.cache.selectors.default_selector(shape) if wanted else Selector()
        return [replace(each, selector=selector) for each in wanted if selector.requirements]

    def _lacking(self, needed: Sequence[SpreadConstraint]) -> Mask | None:
        """The nodes that lack any of the constraints' labels, if there are such nodes."""
        every = (self.cache.topology.domains(each.topology_key) for each in needed)
        return union(domains.outside for domains in every if not domains.covers_all)

    def _spread(
        self, shape: PodShape, constraint: SpreadConstraint, needed: Sequence[SpreadConstraint]
    ) -> Spread:
        topology = self.cache.topology
        domains = topology.domains(constraint.topology_key)
        unlabelled = None if domains.covers_all else domains.outside
        if not needed and "" in domains.values:
            # Where the label is not needed, a node without it is in the domain of the empty value.
            codes = np.where(domains.outside, domains.values[""], domains.codes)
            domains = Domains(domains.values, codes)

        def eligible() -> Domains:
            lacking = self._lacking(needed)
            nodes = np.ones(topology.size, np.bool_) if lacking is None else ~lacking
            if constraint.honor_node_affinity:
                nodes &= topology.selected_by(shape)
            return domains.only(nodes)

        if not constraint.hard and constraint.topology_key == HOSTNAME_LABEL:
            counted = topology.each_node
        else:
            key = (
                constraint.topology_key,
                tuple(each.topology_key for each in needed),
                constraint.honor_node_affinity and (shape.node_selector, shape.required_nodes),
            )
            counted = topology.remember(key, eligible, lasting=True)
            if constraint.honor_taints:
                counted = topology.taints.tolerated_part(counted, shape.tolerations)
        query = _Matching(constraint.selector, shape.namespace)
        counter = self.cache.pod_index.counter(query, counted)
        return Spread(constraint, domains, counted, counter, unlabelled)


class _Skew(FilterStep):
    cross_node = True

    def __init__(self, shape: PodShape, spreads: list[Spread]) -> None:
        self._spreads = spreads
        self.counters = [each.counter for each in spreads]
        self._slack = [
            each.constraint.max_skew - bool(selector and selector.matches(shape.labels))
            for each in spreads
            for selector in [each.constraint.selector]
        ]

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        for spread, slack in zip(self._spreads, self._slack, strict=True):
            outside, key = spread.domains.outside, spread.constraint.topology_key
            lacks = partial(_lacks_label, key)
            yield Rejection(
                f"{_REASON} (missing required label)", outside, False, lacks, stops=True
            )
            too_full = _too_full(spread, slack) & ~outside
            yield Rejection(_REASON, too_full, True, partial(_skew, spread), stops=True)

    def blocked(self, pod: Pod) -> Mask | None:
        return union(map(_too_full, self._spreads, self._slack))


def _fewest(spread: Spread) -> int:
    nonempty = spread.counted.nonempty
    if len(nonempty) < spread.constraint.min_domains:
        return 0
    counts = spread.counter.counts[nonempty]
    return int(counts[counts.argmin()])  # A third of what `min` costs for a few zones.


def _too_full(spread: Spread, slack: int) -> Mask:
    """The nodes where one more pod would exceed maxSkew, and those that lack the label."""
    by_domain = spread.counter.counts > _fewest(spread) + slack
    by_domain[-1] = True
    return by_domain.take(spread.domains.codes)


def _lacks_label(key: str, row: int) -> str:
    return f"it has no {key} label"


def _skew(spread: Spread, row: int) -> str:
    code, constraint = spread.domains.codes[row], spread.constraint
    return (
        f"{constraint.topology_key}={list(spread.domains.values)[code]} has "
        f"{spread.counter.counts[code]} of the pods and the emptiest has {_fewest(spread)}, "
        f"with a maxSkew of {constraint.max_skew}"
    )


class SpreadScore(ScoreStep):
    """Nodes in `ignored` lack a label that is needed, and score 0."""

    def __init__(self, spreads: list[Spread], ignored: Mask | None, each_node: Domains) -> None:
        self.spreads = spreads
        self.ignored = ignored
        self.each_node = each_node

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        if self.ignored is None:
            return self._score(rows)
        scores, kept = np.zeros(len(rows), np.int64), ~self.ignored[rows]
        if kept.any():
            scores[kept] = self._score(rows[kept])
        return scores

    def _score(self, rows: Rows) -> Ints:
        crowding = np.zeros(len(rows))
        for spread in self.spreads:
            if spread.counted is self.each_node:
                codes, domain_count = rows, len(rows)
            else:
                codes = spread.domains.codes[rows]
                domain_count = int(np.count_nonzero(np.bincount(codes)))
            points = spread.counter.counts[codes] * log(domain_count + 2)
            points += spread.constraint.max_skew - 1
            if spread.unlabelled is not None:
                points[spread.unlabelled[rows]] = 0
            crowding += points
        rounded = (crowding + 0.5).astype(np.int64)
        least, most = int(rounded.min()), int(rounded.max())
        if not most:
            return np.full(len(rows), MAX_SCORE, np.int64)
        return MAX_SCORE * (most + least - rounded) // most
