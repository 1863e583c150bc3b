"""How many more of each pool's nodes may be disrupted now."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from simulation.cluster.controllers.karpenter.pools import Pools
from simulation.cluster.controllers.karpenter.tracking import TrackedNode
from simulation.cluster.controllers.workloads.schedules import Schedule
from simulation.cluster.core import Cluster
from simulation.model.karpenter import NodeBudget, Reason
from simulation.model.times import MAX_MS


class Windows:
    """Tells when budgets with a schedule hold, and remembers that until it changes."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._known: dict[NodeBudget, tuple[bool, int]] = {}

    def state(self, budget: NodeBudget) -> tuple[bool, int]:
        """Whether it holds now, and until when that stays so at least."""
        now_ms = self._cluster.clock.now_ms
        if budget.schedule is None:
            return True, 2 * MAX_MS
        if budget not in self._known or self._known[budget][1] <= now_ms:
            schedule = Schedule(budget.schedule, None, self._cluster.settings.start)
            begins_ms = schedule.after(now_ms - budget.duration_ms)
            holds = begins_ms <= now_ms
            ends_ms = schedule.latest(now_ms) + budget.duration_ms if holds else begins_ms
            self._known[budget] = holds, ends_ms
        return self._known[budget]


class Allowances:
    """For one moment. `changes_ms` is when a budget that has held a node back may next end."""

    def __init__(self, pools: Pools, windows: Windows, nodes: Collection[TrackedNode]) -> None:
        self._pools, self._windows = pools, windows
        self._sizes = Counter([n.claim.pool for n in nodes if n.claim and not n.is_booting])
        away = [n for n in nodes if n.is_leaving or n.live.spec.ready != "True"]
        self._disrupted = Counter([n.claim.pool for n in away if n.claim and not n.is_booting])
        self._refusals: dict[tuple[str, Reason], str] = {}
        self.changes_ms = 2 * MAX_MS

    def left(self, reason: Reason) -> dict[str, int]:
        return {
            name: min((most for most, _ in self._holding(name, reason)), default=2**31)
            - self._disrupted[name]
            for name in self._pools.by_name
        }

    def take(self, nodes: Iterable[TrackedNode], reason: Reason) -> list[TrackedNode]:
        """The first of each pool's, as far as its budgets go."""
        left, taken = self.left(reason), []
        most = sum(max(each, 0) for each in left.values())
        for node in nodes:
            if node.claim and left[node.claim.pool] > 0:
                left[node.claim.pool] -= 1
                taken.append(node)
                if len(taken) == most:
                    break
        return taken

    def refusal(self, pool: str, reason: Reason) -> str:
        if (pool, reason) not in self._refusals:
            most, budget = min(self._holding(pool, reason), key=lambda each: each[0])
            self.changes_ms = min(self.changes_ms, self._windows.state(budget)[1])
            written = f"{budget.nodes.value}{'%' * budget.nodes.percent}"
            when = f", on the schedule {budget.schedule}" if budget.schedule else ""
            allows = "is used up by nodes that are leaving or not ready" if most else "allows none"
            self._refusals[pool, reason] = (
                f"The disruption budget of NodePool {pool} for {reason} nodes "
                f"(nodes: {written}{when}) {allows}"
            )
        return self._refusals[pool, reason]

    def _holding(self, pool: str, reason: Reason) -> Iterator[tuple[int, NodeBudget]]:
        for budget in self._pools.by_name[pool].budgets:
            if reason in (budget.reasons or (reason,)) and self._windows.state(budget)[0]:
                yield budget.nodes.of(self._sizes[pool], round_up=True), budget
