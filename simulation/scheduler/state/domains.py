"""Nodes grouped into zones, or by any other label."""

from functools import cached_property

import numpy as np

from simulation.model.selectors import Operator, Requirement
from simulation.scheduler.arrays import Mask, Rows


class Domains:
    """Nodes grouped by a label's value. `codes` numbers each node's value; `size` means none."""

    def __init__(self, values: dict[str, int], codes: Rows) -> None:
        self.values = values
        self.codes = codes
        self.size = len(values)
        self.outside: Mask = codes == self.size
        self.covers_all = not self.outside.any()

    @cached_property
    def nonempty(self) -> Rows:
        """The codes of the domains that have a node."""
        return np.bincount(self.codes, minlength=self.size + 1)[:-1].nonzero()[0]

    @cached_property
    def are_single_nodes(self) -> bool:
        return len(self.nonempty) == np.count_nonzero(~self.outside)

    def only(self, nodes: Mask) -> "Domains":
        """The same numbering, with the other nodes in no domain."""
        return self if nodes.all() else Domains(self.values, np.where(nodes, self.codes, self.size))

    def accepted(self, requirement: Requirement) -> Mask:
        if requirement.operator in (Operator.GT, Operator.LT):
            by_code = np.array([*map(requirement.accepts, self.values), False])
        elif requirement.operator in (Operator.IN, Operator.NOT_IN):
            by_code = np.full(self.size + 1, requirement.operator is Operator.NOT_IN)
            listed = [self.values[value] for value in requirement.values if value in self.values]
            by_code[listed] = requirement.operator is Operator.IN
        else:
            return ~self.outside if requirement.operator is Operator.EXISTS else self.outside
        # Codes are assigned in row order, so if every node has its own value, they are the rows.
        is_own = self.covers_all and self.size == len(self.codes)
        return by_code[:-1] if is_own else by_code.take(self.codes)
