"""Workloads written in Python, which watch the cluster and decide what to submit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from simulation.cluster.admission import Refused
from simulation.cluster.core import Cluster, LivePod, Stage
from simulation.engine.applying import Applier
from simulation.journal import Cause
from simulation.loading import read_object
from simulation.model.errors import InvalidInput, NotFound, Problem, SimulationError
from simulation.model.objects import Json
from simulation.model.pods import PodObject
from simulation.model.quantities import Amounts
from simulation.model.selectors import Selector
from simulation.model.times import SECOND_MS, Duration, format_duration, parse_duration

_MOST_IDLE_CALLS = 100_000


@dataclass(frozen=True, slots=True)
class PodView:
    """`phase` is Pending, Running, Succeeded or Failed."""

    namespace: str
    name: str
    labels: Mapping[str, str]
    phase: str
    node: str | None
    ready: bool
    terminating: bool


@dataclass(frozen=True, slots=True)
class NodeView:
    """Amounts are in millicores for CPU, and in whole units for the rest."""

    name: str
    labels: Mapping[str, str]
    ready: bool
    allocatable: Amounts
    requested: Amounts


class ClusterAccess:
    """What a submitter can see and do. A pod is named `name` or `namespace/name`."""

    def __init__(self, cluster: Cluster, applier: Applier) -> None:
        self._cluster = cluster
        self._input = applier.pods

    @property
    def now_seconds(self) -> float:
        return self._cluster.clock.now_ms / SECOND_MS

    def nodes(self) -> list[NodeView]:
        return [
            NodeView(
                node.name,
                dict(node.spec.labels),
                node.spec.ready == "True",
                dict(node.spec.allocatable),
                dict(node.requested()),
            )
            for node in self._cluster.nodes.running()
        ]

    def pods(self, selector: str = "", namespace: str = "default") -> list[PodView]:
        found = self._cluster.informer.pods(namespace, Selector.parse(selector))
        return [_pod_info(pod) for pod in found]

    def submit(self, manifest: Json) -> None:
        """Create a Pod. Raises InvalidInput if it is invalid or refused."""
        try:
            self._input.create(self._read(manifest))
        except Refused as refusal:
            raise InvalidInput([Problem(str(refusal))]) from refusal

    def update(self, manifest: Json) -> None:
        """Change a pod. One that is still pending is made anew, and so may change in any way."""
        obj = self._read(manifest)
        pod = self._find(f"{obj.meta.namespace}/{obj.meta.name}")
        try:
            self._input.update(pod, obj)
        except Refused as refusal:
            if pod.node_name is not None or not pod.active:
                raise InvalidInput([Problem(str(refusal))]) from refusal
            self._cluster.pods.remove(pod, Cause.CONTROLLER)
            self.submit(manifest)

    def delete(self, name: str) -> None:
        self._cluster.pods.delete(self._find(name), Cause.DELETED)

    def _read(self, manifest: Json) -> PodObject:
        obj = read_object({"apiVersion": "v1", "kind": "Pod", **manifest})
        if not isinstance(obj, PodObject):
            raise InvalidInput([Problem("a submitter can submit only Pods", field="kind")])
        return obj

    def _find(self, name: str) -> LivePod:
        pod = self._cluster.pods.by_key.get(name if "/" in name else f"default/{name}")
        if pod is None:
            raise NotFound(f'pods "{name}" not found')
        return pod


class Submitter(Protocol):
    def submit(self, cluster: ClusterAccess) -> Duration | None:
        """Called at time 0. Return how long to wait for the next call, or `None` to stop."""


def attach_submitter(cluster: Cluster, applier: Applier, submitter: Submitter) -> None:
    access, clock, name = ClusterAccess(cluster, applier), cluster.clock, type(submitter).__name__

    def call(idle_calls: int) -> None:
        pods_before = cluster.pods.created
        try:
            wait = submitter.submit(access)
            wait_ms = None if wait is None else parse_duration(wait)
        except Exception as error:
            when = format_duration(clock.now_ms)
            raise SimulationError(f"submitter {name} raised at {when}: {error!r}") from error
        if wait_ms is None:
            return
        bounded = wait_ms > 0 and (clock.until_ms is not None or cluster.pods.created > pods_before)
        if not bounded and idle_calls >= _MOST_IDLE_CALLS:
            raise SimulationError(f"submitter {name} never stops: return None, or set `until`")
        next_idle = 0 if bounded else idle_calls + 1
        clock.call_at(clock.now_ms + wait_ms, Stage.WORKLOADS, call, next_idle, True)

    clock.call_at(0, Stage.WORKLOADS, call, 0, True)


def _pod_info(pod: LivePod) -> PodView:
    if pod.finished:
        phase = "Failed" if pod.exit_code else "Succeeded"
    else:
        phase = "Running" if pod.running else "Pending"
    shape = pod.shape
    return PodView(
        shape.namespace,
        pod.name,
        dict(shape.labels),
        phase,
        pod.node_name,
        pod.ready,
        pod.terminating,
    )
