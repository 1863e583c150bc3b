"""Arithmetic on requests: the count below which nothing can work, and one that is worth a try."""

from collections import Counter
from math import ceil

from typing_extensions import TypedDict

from simulation.model.autoscaling import PodAutoscaler
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import object_key
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.model.workloads import Replicated
from simulation.results.figures.capacity import Capacity, Demand
from simulation.results.index.amounts import in_index_units
from simulation.studies.editing import pools_of
from simulation.studies.views import Survive


class Needs(TypedDict):
    """Any run that meets the default goal ends up holding both `replicated` and `lasting`."""

    replicated: Demand
    lasting: Demand
    peak: Demand
    daemons: Demand


def needs(scenario: Scenario, pool: str, summary: SummaryView, capacity: Capacity) -> Needs:
    replicas = {
        key: summary["workloads"][key]["desired"]
        for key in _steady_workloads(scenario)
        if key in summary["workloads"]
    }
    return {
        "replicated": capacity.replicated_demand(replicas),
        "lasting": capacity.standalone_pod_demand(),
        "peak": capacity.peak_demand(),
        "daemons": capacity.daemon_overhead(pool),
    }


def _steady_workloads(scenario: Scenario) -> list[str]:
    """Those whose final number and size of pods cannot depend on how the run went."""
    workloads = [obj for obj in scenario.objects if isinstance(obj, Replicated)]
    versions = Counter(obj.meta.key for obj in workloads)
    autoscaled = {
        object_key(obj.target.kind, obj.meta.namespace, obj.target.name)
        for obj in scenario.objects
        if isinstance(obj, PodAutoscaler)
    }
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
        self._pool = pools_of(scenario)[pool]
        self._survive = survive
        self._others: Counter[str] = Counter()
        machines = [obj for obj in scenario.objects if isinstance(obj, Node | NodePool)]
        for obj in machines:
            if obj.meta.key != self._pool.meta.key:
                most = 1 if isinstance(obj, Node) else _most_nodes(obj)
                self._others.update(
                    {r: n * most for r, n in in_index_units(obj.allocatable).items()}
                )
        self._size_is_known = sum(
            obj.meta.key == self._pool.meta.key for obj in machines
        ) == 1 and (
            not any(
                event.action in ("scale", "patch") and event.target.kind in ("Node", "NodePool")
                for event in scenario.settings.events
            )
        )
        self.least = 0 if +self._others or not self._size_is_known else 1

    def lower(self, needs: Needs) -> int:
        """No smaller count can meet the goal, however well its nodes were packed."""
        scenario = self._scenario
        if not self._size_is_known:
            return self.least
        bound = self.least
        if not scenario.settings.expectations:
            both = {name: n + needs["lasting"][name] for name, n in needs["replicated"].items()}
            bound = max(bound, self._holding(both, needs))
        if not scenario.settings.events and not any(obj.at_ms for obj in scenario.objects):
            # Nothing changes, so the replicas wanted at the end are wanted after an outage too.
            bound = max(bound, self._surviving(self._holding(needs["replicated"], needs)))
        return bound if self._survive or not scenario.settings.expectations else self.least

    def likely(self, needs: Needs) -> int:
        """Enough for the peak of demand, if nothing were wasted."""
        return max(self.lower(needs), self._surviving(self._holding(needs["peak"], needs)))

    def more_for(self, unplaced: Demand, needs: Needs, *, after_outage: bool) -> int:
        """About how many more nodes would take these pods."""
        count = self._holding(unplaced, needs, beside=Counter())
        return self._surviving(count) if after_outage and self._survive == "zone" else count

    def _holding(self, demand: Demand, needs: Needs, beside: Counter[str] | None = None) -> int:
        beside = self._others if beside is None else beside
        allocatable, count = in_index_units(self._pool.allocatable), 0
        for name, wanted in demand.items():
            room = allocatable.get(name, 0) - needs["daemons"].get(name, 0)
            if room > 0:
                count = max(count, ceil((wanted - beside[name]) / room))
        return count

    def _surviving(self, left: int) -> int:
        """The fewest nodes of which so many are left after the worst loss."""
        zones = len(set(self._pool.zones))
        if self._survive == "node" and left:
            return left + 1
        if self._survive == "zone" and zones > 1:
            return left + ceil(left / (zones - 1))
        return left


def _most_nodes(pool: NodePool) -> int:
    return max(pool.count, pool.autoscale.max if pool.autoscale else 0)
