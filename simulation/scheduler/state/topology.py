"""Nodes' labels and taints as arrays, and a cache for whatever depends on the nodes alone."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from simulation.model.selectors import NodeSelector, NodeSelectorTerm, Selector
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Mask
from simulation.scheduler.state.columns import Columns
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.taints import NodeTaints

T = TypeVar("T")


class Topology:
    """Valid until a node is added or removed, or its labels or resources change.

    Its arrays are shared: never change one.
    """

    def __init__(self, columns: Columns) -> None:
        self.infos = columns.infos
        self.size = len(columns.infos)
        self.taints = NodeTaints(columns)
        self._memo: dict[Hashable, Any] = {}
        self._lasting: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        """How many results are cached."""
        return len(self._memo) + len(self._lasting)

    def remember(self, key: Hashable, compute: Callable[[], T], *, lasting: bool = False) -> T:
        """A `lasting` result does not depend on taints, cordons or readiness."""
        memo = self._lasting if lasting else self._memo
        try:
            answer: T = memo[key]  # Hashing a key of tolerations or selectors is the main cost.
        except KeyError:
            answer = memo[key] = compute()
        return answer

    def forget_availability(self) -> None:
        """A node's taints, cordon or readiness have changed, and nothing else."""
        self._memo.clear()

    @cached_property
    def each_node(self) -> Domains:
        """Every node as a domain of its own, under its name."""
        return Domains({info.name: info.row for info in self.infos}, np.arange(self.size))

    def domains(self, key: str) -> Domains:
        return self.remember(("domains", key), lambda: self._read_label(key), lasting=True)

    def matching(self, selector: Selector) -> Mask:
        mask = np.ones(self.size, np.bool_)
        for requirement in selector.requirements:
            mask &= self.domains(requirement.key).accepted(requirement)
        return mask

    def matching_term(self, term: NodeSelectorTerm) -> Mask:
        if not term.labels.requirements and not term.fields.requirements:
            return np.zeros(self.size, np.bool_)
        mask = self.matching(term.labels)
        for requirement in term.fields.requirements:
            mask &= self.each_node.accepted(requirement)
        return mask

    def matching_any(self, selector: NodeSelector | None) -> Mask:
        """No selector at all matches every node."""
        mask = np.full(self.size, selector is None)
        for term in selector.terms if selector else ():
            mask |= self.matching_term(term)
        return mask

    def selected_by(self, shape: PodShape) -> Mask:
        """The nodes that the pod's nodeSelector and required node affinity accept."""
        return self.remember(
            ("selected", shape.node_selector, shape.required_nodes),
            lambda: self.matching(shape.node_selector) & self.matching_any(shape.required_nodes),
            lasting=True,
        )

    def _read_label(self, key: str) -> Domains:
        values: dict[str, int] = {}
        written = [info.node.meta.labels.get(key) for info in self.infos]
        numbered = [-1 if v is None else values.setdefault(v, len(values)) for v in written]
        codes = np.array(numbered, np.intp)
        codes[codes < 0] = len(values)
        return Domains(values, codes)
