"""The HorizontalPodAutoscaler's formula: how many replicas one metric asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

from simulation.cluster.core import LivePod
from simulation.model.autoscaling import MetricTarget
from simulation.model.objects import Json
from simulation.model.quantities import CPU, Amounts, format_amount

_TOLERANCE = 0.1


class NoMetric(Exception):
    """The metric is not available. The text is the real controller's."""


@dataclass(frozen=True, slots=True)
class Reading:
    metric: MetricTarget
    replicas: int
    average_amount: int
    utilization: int | None

    @property
    def name(self) -> str:
        if self.utilization is None:
            return f"{self.metric.resource} resource"
        return f"{self.metric.resource} resource utilization (percentage of request)"

    def status(self) -> Json:
        resource = self.metric.resource
        current: Json = {"averageValue": format_amount(resource, self.average_amount)}
        if self.utilization is not None:
            current["averageUtilization"] = self.utilization
        return {"type": "Resource", "resource": {"name": resource, "current": current}}


def read_metric(
    metric: MetricTarget,
    pods: Sequence[LivePod],
    replicas: int,
    usage_of: Callable[[LivePod], Amounts | None],
) -> Reading:
    """Pods that are starting, or that report nothing, get the usage that most damps a change."""
    resource = metric.resource
    used: dict[LivePod, int] = {}
    starting, without_metrics = [], []
    for pod in pods:
        usage = usage_of(pod) if pod.running and pod.node and not pod.node.failed else None
        if not pod.running or (resource == CPU and not pod.ready):
            starting.append(pod)
        elif usage is None or resource not in usage:
            without_metrics.append(pod)
        else:
            used[pod] = usage[resource]
    requests = {pod: _request(pod, resource) for pod in pods} if metric.utilization else {}
    if not used:
        raise NoMetric("did not receive metrics for targeted pods (pods might be unready)")

    def level() -> int:
        total = sum(used.values())
        if metric.utilization:
            return total * 100 // max(sum(requests[pod] for pod in used), 1)
        return total // len(used)

    target = metric.utilization or metric.average_amount or 1
    measured, average = level(), sum(used.values()) // len(used)
    rising = measured > target
    if rising:
        used |= dict.fromkeys(starting + without_metrics, 0)
    else:
        for pod in without_metrics:
            used[pod] = requests[pod] * max(target, 100) // 100 if requests else target
    ratio = level() / target
    wanted = ceil(ratio * len(used))
    assumed = bool(without_metrics or (rising and starting))
    contrary = assumed and ((ratio > 1) != rising or (wanted > replicas) != rising)
    if 1 - _TOLERANCE <= ratio <= 1 + _TOLERANCE or contrary:
        wanted = replicas
    return Reading(metric, wanted, average, measured if metric.utilization else None)


def _request(pod: LivePod, resource: str) -> int:
    spec = pod.blueprint.spec
    running = [each for each in spec.containers if each.role != "init"]
    lacking = [each.name for each in running if resource not in each.requests]
    if not lacking:
        return sum(each.requests[resource] for each in running)
    if resource in ((pod.blueprint.manifest["spec"].get("resources") or {}).get("requests") or {}):
        return spec.shape.requests.get(resource, 0)
    raise NoMetric(f"missing request for {resource} in container {lacking[0]}")
