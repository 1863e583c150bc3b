"""Node counts worked out from requests alone: a lower bound, and a first guess."""

from collections import Counter
from collections.abc import Collection
from copy import copy
from functools import lru_cache
from math import ceil
from typing import NotRequired

from typing_extensions import TypedDict

from simulation.change.lookup import pools_of
from simulation.model.autoscaling import Autoscaler
from simulation.model.nodes import Node, NodePool
from simulation.model.quantities import Amounts
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.taints import UNREACHABLE_TAINT
from simulation.model.workloads import Replicated, StatefulSet
from simulation.results import RunView
from simulation.results.figures.capacity import Demand
from simulation.results.index.amounts import in_index_units
from simulation.studies.plan.answer import Survive

_TYING_WORDS = ("requiredDuringScheduling", "DoNotSchedule", "persistentVolumeClaim")


class Demands(TypedDict):
    """Requests: of steady workloads, of pods with no controller, at the peak, and of DaemonSets.

    A run that meets the default goal holds both `replicated` and `lasting` at its end. `movable`
    is the part of `replicated` that is sure to come back after an outage if there is room.
    """

    replicated: Demand
    movable: NotRequired[Demand]
    lasting: Demand
    peak: Demand
    daemons: Demand


def measure_demands(
    scenario: Scenario, pool: str, summary: SummaryView, result: RunView, aside: Collection[str]
) -> Demands:
    """Pods count only if they are sure not to be set aside, at this count or any other."""
    capacity, live = result.capacity(), result.end_state().live_pods()
    tied = {o.meta.key for o in scenario.objects if isinstance(o, Replicated) and _is_tied(o)}
    replicas = {
        key: min(live[key], figures["desired"])
        if key not in tied and key not in aside
        else min(figures["ready_final"], figures["desired"])
        for key in _steady_workloads(scenario)
        if (figures := summary["workloads"].get(key))
    }
    movable = {key: count for key, count in replicas.items() if key not in tied}
    return {
        "replicated": capacity.replicated_demand(replicas),
        "movable": capacity.replicated_demand(movable),
        "lasting": capacity.standalone_pod_demand(),
        "peak": capacity.peak_demand(),
        "daemons": capacity.daemon_overhead(pool),
    }


def _is_tied(workload: Replicated) -> bool:
    """Whether anything but a lack of room may keep its pods from moving."""
    spec = workload.template.manifest["spec"]
    return (
        isinstance(workload, StatefulSet)
        or any(map(spec.get, ("nodeName", "nodeSelector", "runtimeClassName")))
        or any(word in str(spec) for word in _TYING_WORDS)
        or any(
            each.get("key") in (None, "", UNREACHABLE_TAINT)
            and each.get("tolerationSeconds") != 300
            for each in spec.get("tolerations") or ()
        )
    )


def _steady_workloads(scenario: Scenario) -> list[str]:
    """Those whose final number and size of pods cannot depend on how the run went."""
    workloads = [obj for obj in scenario.objects if isinstance(obj, Replicated)]
    versions = Counter(obj.meta.key for obj in workloads)
    autoscaled = {obj.target_key for obj in scenario.objects if isinstance(obj, Autoscaler)}
    patched = {e.target.kind for e in scenario.settings.events if e.action == "patch"}
    return [
        obj.meta.key
        for obj in workloads
        if versions[obj.meta.key] == 1
        and obj.meta.key not in autoscaled
        and obj.meta.kind not in patched
    ]


class Bounds:
    """For one pool of a scenario in which the other candidates have no nodes."""

    def __init__(self, scenario: Scenario, pool: str, survive: Survive | None) -> None:
        self._scenario = scenario
        self.pool = pools_of(scenario)[pool]
        self.node_limit = scenario.limits.nodes // 2
        self.survive = survive
        self._other_capacity: Counter[str] = Counter()
        machines = [obj for obj in scenario.objects if isinstance(obj, Node | NodePool)]
        for obj in machines:
            if obj.meta.key != self.pool.meta.key:
                self._other_capacity.update(in_index_units(_most_allocatable(obj)))
        versions = sum(obj.meta.key == self.pool.meta.key for obj in machines)
        self._size_is_known = versions == 1 and not any(
            event.action in ("scale", "patch") and event.target.kind in ("Node", "NodePool")
            for event in scenario.settings.events
        )
        self._is_still = not scenario.settings.events and not any(o.at_ms for o in scenario.objects)
        self.minimum = 0 if +self._other_capacity or not self._size_is_known else 1

    def with_pool(self, pool: NodePool) -> "Bounds":
        """With other machines in the pool. This does not go through the input again."""
        other = copy(self)
        other.pool = pool
        return other

    def lower_bound(self, demands: Demands) -> int:
        """No smaller count can meet the goal, however well its nodes were packed."""
        scenario = self._scenario
        if not self._size_is_known:
            return self.minimum
        bound = self.minimum
        if not scenario.settings.expectations:
            both = {name: n + demands["lasting"][name] for name, n in demands["replicated"].items()}
            bound = max(bound, self._nodes_for(both, demands))
        if self._is_still:
            # Nothing changes, so the replicas wanted at the end are wanted after an outage too.
            movable = demands.get("movable", {})
            bound = max(bound, self._with_spares(self._nodes_for(movable, demands)))
        return bound if self.survive or not scenario.settings.expectations else self.minimum

    def estimate(self, demands: Demands) -> int:
        """Enough nodes for the peak of demand, if they were packed perfectly."""
        return max(
            self.lower_bound(demands), self._with_spares(self._nodes_for(demands["peak"], demands))
        )

    def extra_nodes_for(self, unplaced: Demand, demands: Demands, *, after_outage: bool) -> int:
        """About how many more nodes would take these pods."""
        count = self._nodes_for(unplaced, demands, elsewhere=Counter())
        return self._with_spares(count) if after_outage and self.survive == "zone" else count

    def _nodes_for(
        self, demand: Demand, demands: Demands, elsewhere: Counter[str] | None = None
    ) -> int:
        elsewhere = self._other_capacity if elsewhere is None else elsewhere
        allocatable, count = _largest_node(self.pool), 0
        for name, wanted in demand.items():
            free = allocatable.get(name, 0) - demands["daemons"].get(name, 0)
            if free > 0:
                count = max(count, ceil((wanted - elsewhere[name]) / free))
        return count

    def _with_spares(self, left: int) -> int:
        """The fewest nodes that leave `left` after the worst outage."""
        zones = len(set(self.pool.zones))
        if self.survive == "node" and left:
            return left + 1
        if self.survive == "zone" and zones > 1:
            return left + ceil(left / (zones - 1))
        return left


@lru_cache(maxsize=8)
def _largest_node(pool: NodePool) -> Counter[str]:
    """A dump's nodes may be larger than their pool's new ones."""
    largest: Counter[str] = Counter()
    for each in (pool.allocatable, *(node.allocatable for node in pool.nodes)):
        largest |= Counter(in_index_units(each))
    return largest


def _most_allocatable(machine: Node | NodePool) -> Amounts:
    if isinstance(machine, Node):
        return machine.allocatable
    most = max(machine.count, machine.autoscale.max if machine.autoscale else 0)
    return machine.total_allocatable(most)
