"""The HorizontalPodAutoscaler's formula: how many replicas one metric asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from operator import attrgetter

from simulation.cluster.core import Blueprint, Cluster, LivePod
from simulation.cluster.kubelet.runner import PodRunner
from simulation.model.autoscaling import MetricTarget, PodAutoscaler
from simulation.model.objects import Json
from simulation.model.pods import Container
from simulation.model.quantities import CPU, format_amount

# The defaults of kube-controller-manager.
_CPU_INITIALIZATION_MS = 300_000
_INITIAL_READINESS_DELAY_MS = 30_000


class NoMetric(Exception):
    """The metric is not available. The text is the real controller's."""


class NoRequest(NoMetric):
    """The pods lack the request that a utilization is a percentage of."""


@dataclass(frozen=True, slots=True)
class Reading:
    metric: MetricTarget
    replicas: int
    average_amount: int
    utilization: int | None

    @property
    def name(self) -> str:
        name = f"{self.metric.resource} {'container ' * bool(self.metric.container)}resource"
        return name if self.utilization is None else f"{name} utilization (percentage of request)"

    def status(self) -> Json:
        resource = self.metric.resource
        current: Json = {"averageValue": format_amount(resource, self.average_amount)}
        if self.utilization is not None:
            current["averageUtilization"] = self.utilization
        source = {"name": resource, "current": current}
        if container := self.metric.container:
            return {
                "type": "ContainerResource",
                "containerResource": source | {"container": container},
            }
        return {"type": "Resource", "resource": source}


def read_metric(
    cluster: Cluster,
    autoscaler: PodAutoscaler,
    metric: MetricTarget,
    pods: Sequence[LivePod],
    replicas: int,
) -> Reading:
    """Pods that are starting, or that report nothing, get the usage that most damps a change."""
    alike = dict.fromkeys(map(attrgetter("blueprint"), pods)) if metric.utilization else {}
    requests = {blueprint: _request(blueprint, metric) for blueprint in alike}
    used, starting, without_metrics = _grouped(cluster, metric, pods)
    if not used:
        raise NoMetric("did not receive metrics for targeted pods (pods might be unready)")

    def level() -> int:
        total = sum(used.values())
        if metric.utilization:
            return total * 100 // max(sum([requests[pod.blueprint] for pod in used]), 1)
        return total // len(used)

    target = metric.utilization or metric.average_amount or 1
    measured, average = level(), sum(used.values()) // len(used)
    rising = measured > target
    if rising:
        used |= dict.fromkeys(starting + without_metrics, 0)
    elif measured < target:
        for pod in without_metrics:
            used[pod] = requests[pod.blueprint] * max(target, 100) // 100 if requests else target
    assumed = bool(without_metrics or (rising and starting))
    ratio = (level() if assumed else measured) / target
    wanted = ceil(ratio * len(used))
    contrary = assumed and ((ratio > 1) != rising or (wanted > replicas) != rising)
    tolerated = 1 - autoscaler.scale_down.tolerance <= ratio <= 1 + autoscaler.scale_up.tolerance
    if tolerated or contrary:
        wanted = replicas
    return Reading(metric, wanted, average, measured if metric.utilization else None)


def initialized_ms(pod: LivePod) -> int:
    """Until then, the CPU that a pod uses while it is unready is put down to its start."""
    return (pod.started_ms or 0) + _CPU_INITIALIZATION_MS


def may_report_usage(pod: LivePod) -> bool:
    """If not, only a load can give it any, and that wakes its autoscaler."""
    runner = pod.runner
    return isinstance(runner, PodRunner) and (pod.usage is not None or bool(runner.lifecycle.usage))


def _grouped(
    cluster: Cluster, metric: MetricTarget, pods: Sequence[LivePod]
) -> tuple[dict[LivePod, int], list[LivePod], list[LivePod]]:
    """The usage of the pods that count, the pods that are starting, and those without metrics."""
    used, starting, without_metrics = {}, [], []
    now_ms, resource = cluster.clock.now_ms, metric.resource
    for pod in pods:
        # Its autoscaler watches it, so none of its steps is skipped, and its runner is up to date.
        runner = pod.runner if isinstance(pod.runner, PodRunner) else None
        if not pod.running:
            starting.append(pod)
        elif (pod.node and pod.node.failed) or (
            not pod.ready and runner and not runner.has_metrics
        ):
            without_metrics.append(pod)
        elif not pod.ready and resource == CPU and _is_starting(pod, runner, now_ms):
            starting.append(pod)
        elif not (runner and runner.usage) or (amount := runner.usage.get(resource)) is None:
            without_metrics.append(pod)
        elif metric.container:
            used[pod] = round(amount * _container_share(cluster, runner, metric))
        else:
            used[pod] = amount
    return used, starting, without_metrics


def _is_starting(pod: LivePod, runner: PodRunner | None, now_ms: int) -> bool:
    """An unready pod is set aside in its first minutes, and after them if it was never ready."""
    soon_after_start = pod.ready_since_ms < (pod.started_ms or 0) + _INITIAL_READINESS_DELAY_MS
    return now_ms < initialized_ms(pod) or soon_after_start or not (runner and runner.was_ready)


def _container_share(cluster: Cluster, runner: PodRunner, metric: MetricTarget) -> float:
    """The part of a pod's usage that is of the metric's container."""
    pod, resource = runner.pod, metric.resource
    container, running = _container(pod.blueprint, metric.container), _running(pod.blueprint)
    if (shares := runner.lifecycle.usage_shares.get(resource)) is not None:
        return shares.get(container.name, 0)
    if len(running) == 1:
        return 1
    text = (
        "Usage is not known by container, so each is taken to use it in proportion to its request"
    )
    cluster.reports.assume("container_usage", text, pod.owner.workload if pod.owner else "")
    requested = sum(each.requests.get(resource, 0) for each in running)
    return container.requests.get(resource, 0) / requested if requested else 1 / len(running)


def _running(blueprint: Blueprint) -> list[Container]:
    return [each for each in blueprint.spec.containers if each.role != "init"]


def _container(blueprint: Blueprint, name: str) -> Container:
    for each in _running(blueprint):
        if each.name == name:
            return each
    raise NoRequest(f"container {name} not found in the pods")


def _request(blueprint: Blueprint, metric: MetricTarget) -> int:
    resource, own = metric.resource, blueprint.manifest["spec"].get("resources") or {}
    # The API server gives a pod that has limits of its own requests of its own too.
    if not metric.container and (own.get("requests") or own.get("limits")):
        if resource not in blueprint.spec.shape.requests:
            raise NoRequest(f"missing pod-level request for {resource}")
        return blueprint.spec.shape.requests[resource]
    counted = [_container(blueprint, metric.container)] if metric.container else _running(blueprint)
    for each in counted:
        if resource not in each.requests:
            raise NoRequest(f"missing request for {resource} in container {each.name}")
    return sum(each.requests[resource] for each in counted)
