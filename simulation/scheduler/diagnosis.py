"""Why nodes reject a pod."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from simulation.model.obstacles import failure_message
from simulation.scheduler.arrays import Mask


@dataclass(slots=True)
class Rejection:
    """The nodes, in `where`, that a filter rejects for one reason.

    `preemption_may_help` is false where evicting the node's pods could not change the answer.
    `detail` gives the numbers for the node at a position, and is called only to explain. So is
    `things`, which counts what the one reason stands for there, such as two taints.
    A filter that `stops` at this reason does not give its later ones for these nodes.
    """

    reason: str
    where: Mask
    preemption_may_help: Mask | bool = True
    detail: Callable[[int], str] | None = None
    things: Callable[[int], int] | None = None
    stops: bool = False


@dataclass(slots=True)
class Diagnosis:
    """Each node's reasons, from the first filter that it fails.

    `blocked` nodes fail some filter. On `unresolvable` ones, preemption cannot help.
    `obstacles` also has the reasons that the scheduler does not get to.
    """

    blocked: Mask
    unresolvable: Mask
    rejections: list[Rejection] = field(default_factory=list)
    obstacles: list[Rejection] = field(default_factory=list)

    @classmethod
    def of(cls, node_count: int, filters: Iterable[Iterable[Rejection]]) -> "Diagnosis":
        diagnosis = cls(np.zeros(node_count, np.bool_), np.zeros(node_count, np.bool_))
        for rejections in filters:
            passed = ~diagnosis.blocked
            for each in rejections:
                where = each.where & passed
                diagnosis.rejections.append(Rejection(each.reason, where, detail=each.detail))
                diagnosis.obstacles.append(each)
                diagnosis.blocked |= where
                if each.stops:
                    passed &= ~where
                if each.preemption_may_help is not True:
                    diagnosis.unresolvable |= np.greater(where, each.preemption_may_help)
        return diagnosis

    def replace_nodes(self, other: "Diagnosis", nodes: Mask) -> None:
        """Take these nodes' results from another diagnosis."""
        self.blocked = np.where(nodes, other.blocked, self.blocked)
        self.unresolvable = np.where(nodes, other.unresolvable, self.unresolvable)
        merged: dict[str, Rejection] = {}
        for diagnosis, part in ((self, ~nodes), (other, nodes)):
            for each in diagnosis.rejections:
                where = each.where & part
                if each.reason in merged:
                    merged[each.reason].where |= where
                else:
                    merged[each.reason] = Rejection(each.reason, where, detail=each.detail)
        self.rejections = list(merged.values())
        self.obstacles = [
            replace(each, where=each.where & part)
            for diagnosis, part in ((self, ~nodes), (other, nodes))
            for each in diagnosis.obstacles
        ]

    def obstacles_by_row(self) -> dict[int, list[Rejection]]:
        """All that keeps the pod off each node that rejects it, in the order of the filters."""
        by_row: dict[int, list[Rejection]] = {}
        for each in self.obstacles:
            for row in each.where.nonzero()[0].tolist():
                # A cordon comes with a taint, which is nothing more to mend.
                if not (row in by_row and each.things and each.things(row) == 0):
                    by_row.setdefault(row, []).append(each)
        return by_row

    def counts(self, among: Mask | None = None) -> dict[str, int]:
        counts: dict[str, int] = {}
        for each in self.rejections:
            where = each.where if among is None else each.where & among
            counts[each.reason] = counts.get(each.reason, 0) + int(np.count_nonzero(where))
        return counts

    def message(self) -> str:
        return failure_message(len(self.blocked), self.counts().items())
