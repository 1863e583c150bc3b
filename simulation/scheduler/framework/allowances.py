"""What the PodDisruptionBudgets allow, as preemption asks it of pod after pod."""

from collections.abc import Iterable

from simulation.model.pods import Pod
from simulation.model.policies import DisruptionBudget
from simulation.model.shapes import PodShape
from simulation.scheduler.interfaces import Budgets
from simulation.scheduler.state.tokens import TokenIndex, label_tokens

_MOST_SHAPES = 50_000


class _Covering(dict[PodShape, tuple[int, ...]]):
    """The numbers of the budgets that cover each shape, found on first use."""

    def __init__(self, budgets: list[DisruptionBudget]) -> None:
        self.budgets = budgets
        self._index = TokenIndex[int]()
        for number, budget in enumerate(budgets):
            # Unlike the eviction API, preemption takes an empty selector to match nothing.
            if budget.selector and budget.selector.requirements:
                self._index.add(number, self._index.anchors(budget.selector))

    def __missing__(self, shape: PodShape) -> tuple[int, ...]:
        found = self[shape] = tuple(
            number
            for number in (self._index.find(label_tokens(shape.labels)) if shape.labels else ())
            if (budget := self.budgets[number]).meta.namespace == shape.namespace
            and budget.selector
            and budget.selector.matches(shape.labels)
        )
        return found


class _Spared(dict[PodShape, bool]):
    """Whether evicting even one pod of a shape breaks a budget, while these ones are `spent`."""

    def __init__(self, covering: _Covering, spent: set[int]) -> None:
        self.covering, self.spent = covering, spent

    def __missing__(self, shape: PodShape) -> bool:
        answer = self[shape] = not self.spent.isdisjoint(self.covering[shape])
        return answer


class Allowances:
    """`allowed` has the disruptions that each budget allowed at the last `read`.

    `version` rises whenever they, or the budgets, have changed.
    """

    def __init__(self, source: Budgets) -> None:
        self._source = source
        self._covering = _Covering([])
        self.allowed: list[int] = []
        self.spared = _Spared(self._covering, set())
        self.version = 0

    def read(self) -> None:
        pairs = list(self._source())
        budgets, allowed = [budget for budget, _ in pairs], [count for _, count in pairs]
        if budgets != self._covering.budgets or len(self._covering) > _MOST_SHAPES:
            self._covering = _Covering(budgets)
            self.version += 1
        self.version += allowed != self.allowed
        self.allowed = allowed
        spent = {number for number, count in enumerate(allowed) if count <= 0}
        if spent != self.spared.spent or self._covering is not self.spared.covering:
            self.spared = _Spared(self._covering, spent)

    def protected(self, pods: Iterable[Pod]) -> set[Pod]:
        """The pods whose eviction would break a budget, if all before them were evicted too."""
        covering, allowed = self._covering, self.allowed
        taken: dict[int, int] = {}
        protected = set()
        for pod in pods:
            for number in covering[pod.shape]:
                count = taken[number] = taken.get(number, 0) + 1
                if count > allowed[number]:
                    protected.add(pod)
        return protected
