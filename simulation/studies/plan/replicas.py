"""The replica counts that a plan is sized for, and the events that keep autoscalers up there."""

from collections.abc import Mapping

from simulation.model.autoscaling import Autoscaler, ScaledObject
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.model.workloads import Replicated
from simulation.studies.plan.answer import SizedReplicas

# Besides those that are autoscaled, an answer lists this many of the largest workloads.
_MOST_LISTED = 20


def _autoscalers(scenario: Scenario) -> list[Autoscaler]:
    found = [obj for obj in scenario.objects if isinstance(obj, Autoscaler)]
    found = [obj for obj in found if not (isinstance(obj, ScaledObject) and obj.paused)]
    return sorted(found, key=lambda obj: obj.at_ms)


def _raise_minimum(autoscaler: Autoscaler, replicas: int, at_ms: int) -> Json:
    meta = autoscaler.meta
    least = min(replicas, autoscaler.max_replicas)
    spec: Json = {"minReplicas": least}
    if isinstance(autoscaler, ScaledObject):
        spec = {"minReplicaCount": least, "idleReplicaCount": None}
    return {
        "at": f"{at_ms}ms",
        "patch": f"{meta.kind.lower()}/{meta.name}",
        "namespace": meta.namespace,
        "with": {"spec": spec},
    }


def events_to_reach_maximum(scenario: Scenario) -> list[Json]:
    return [_raise_minimum(obj, obj.max_replicas, obj.at_ms) for obj in _autoscalers(scenario)]


def events_to_hold(scenario: Scenario, replicas: Mapping[str, int], at_ms: int) -> list[Json]:
    """From then on, autoscalers may still add to these replicas, but not take any away."""
    latest = {obj.meta.key: obj for obj in _autoscalers(scenario)}
    return [
        _raise_minimum(obj, count, at_ms)
        for obj in latest.values()
        if (count := replicas.get(obj.target_key, 0)) > obj.min_replicas
    ]


def maximums(scenario: Scenario) -> dict[str, int]:
    """The most replicas that each autoscaled workload is allowed."""
    most: dict[str, int] = {}
    for obj in _autoscalers(scenario):
        most[obj.target_key] = max(obj.max_replicas, most.get(obj.target_key, 0))
    return most


def sized_replicas(scenario: Scenario, peaks: Mapping[str, int]) -> list[SizedReplicas]:
    """Those that could grow the most come first, and then the largest."""
    allowed = maximums(scenario)
    keys = {obj.meta.key for obj in scenario.objects if isinstance(obj, Replicated)}
    # A HorizontalPodAutoscaler leaves a workload at 0, and KEDA does not.
    may_wake = {obj.target_key for obj in _autoscalers(scenario) if isinstance(obj, ScaledObject)}
    rows = [
        SizedReplicas(workload=key, replicas=count, max_replicas=allowed.get(key))
        for key, count in peaks.items()
        if key in keys and (count or key in may_wake)
    ]
    rows.sort(key=lambda row: (-growth(row), row["max_replicas"] is None, -row["replicas"]))
    return rows[: len(allowed) + _MOST_LISTED]


def growth(row: SizedReplicas) -> int:
    return max((row["max_replicas"] or 0) - row["replicas"], 0)
