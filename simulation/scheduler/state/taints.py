"""The nodes' taints, and whether a change to them makes a difference to any pod."""

from collections.abc import Callable

import numpy as np

from simulation.model.nodes import Node
from simulation.model.taints import PREFER_NO_SCHEDULE, Taint, Toleration, is_tolerated
from simulation.scheduler.arrays import Ints
from simulation.scheduler.state.columns import Columns
from simulation.scheduler.state.domains import Domains

Taints = tuple[Taint, ...]
Tolerations = tuple[Toleration, ...]


def untolerated(taints: Taints, tolerations: Tolerations, *, soft: bool) -> list[Taint]:
    """The `soft` ones are those that only lower a node's score."""
    return [
        each
        for each in taints
        if (each.effect == PREFER_NO_SCHEDULE) == soft and not is_tolerated(each, tolerations)
    ]


class NodeTaints:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._asked: set[Tolerations] = set()
        self._parts: dict[tuple[Domains, Tolerations], Domains] = {}

    def count(self, counts: Callable[[Taint], bool]) -> Ints:
        """How many of each node's taints `counts` is true of."""
        lists, codes = list(self._columns.taint_lists), self._columns.taint_codes
        totals = np.zeros(len(lists), np.int64)
        for code in np.bincount(codes).nonzero()[0].tolist():
            totals[code] = sum(map(counts, lists[code]))
        return totals[codes]

    def untolerated(self, tolerations: Tolerations, *, soft: bool) -> Ints:
        """How many each node has."""
        self._asked.add(tolerations)
        return self.count(lambda taint: bool(untolerated((taint,), tolerations, soft=soft)))

    def tolerated_part(self, domains: Domains, tolerations: Tolerations) -> Domains:
        """The domains without the nodes whose taints keep such a pod away."""
        if (part := self._parts.get((domains, tolerations))) is None:
            repels = self.untolerated(tolerations, soft=False) > 0
            codes = np.where(repels, domains.size, domains.codes)
            part = self._parts[domains, tolerations] = Domains(domains.values, codes)
        return part

    def are_outdated_by(self, before: Node, now: Node) -> bool:
        """Whether this change to a node alters an answer that has been given.

        A node's second taint, say, changes nothing for the pods that its first keeps away.
        """
        return any(
            _effect(before.taints, each) != _effect(now.taints, each) for each in self._asked
        )

    def forget_answers(self) -> set[Domains]:
        """Gives the tolerated parts, which are now outdated."""
        parts = set(self._parts.values())
        self._asked, self._parts = set(), {}
        return parts


def _effect(taints: Taints, tolerations: Tolerations) -> tuple[bool, int]:
    hard, soft = (untolerated(taints, tolerations, soft=soft) for soft in (False, True))
    return bool(hard), len(soft)
