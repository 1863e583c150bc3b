"""The nodes' taints, and whether a change to them makes a difference to any pod."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from simulation.model.nodes import Node
from simulation.model.taints import PREFER_NO_SCHEDULE, Taint, Toleration, is_tolerated
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.node_info import NodeInfo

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
    def __init__(self, infos: list[NodeInfo]) -> None:
        self._infos = infos
        self._asked: set[Tolerations] = set()
        self._parts: dict[tuple[Domains, Tolerations], Domains] = {}

    def count(self, counts: Callable[[Taint], bool]) -> Ints:
        """How many of each node's taints `counts` is true of."""
        distinct, codes = self._numbered
        return np.array([sum(map(counts, taints)) for taints in distinct], np.int64)[codes]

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

    def read(self, info: NodeInfo, before: Node) -> bool:
        """Take in a node's new taints and cordon, and say whether they outdate an answer.

        A node's second taint, say, changes nothing for the pods that its first keeps away.
        """
        now, (distinct, codes) = info.node, self._numbered
        codes[info.row] = distinct.setdefault(now.taints, len(distinct))
        self.cordoned[info.row] = now.unschedulable
        return before.unschedulable != now.unschedulable or any(
            _effect(before.taints, each) != _effect(now.taints, each) for each in self._asked
        )

    def forget_answers(self) -> set[Domains]:
        """Gives the tolerated parts, which are now outdated."""
        parts = set(self._parts.values())
        self._asked, self._parts = set(), {}
        return parts

    @cached_property
    def cordoned(self) -> Mask:
        """It is kept up to date, so copy it."""
        return np.array([info.node.unschedulable for info in self._infos], np.bool_)

    @cached_property
    def _numbered(self) -> tuple[dict[Taints, int], Rows]:
        distinct: dict[Taints, int] = {}
        codes = [distinct.setdefault(info.node.taints, len(distinct)) for info in self._infos]
        return distinct, np.array(codes, np.intp)


def _effect(taints: Taints, tolerations: Tolerations) -> tuple[bool, int]:
    hard, soft = (untolerated(taints, tolerations, soft=soft) for soft in (False, True))
    return bool(hard), len(soft)
