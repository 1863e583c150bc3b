"""Gives a workload's new pods the usage that its dumped pods were measured at.

Each new pod takes after one measured pod, so that a rollout keeps both the sum and the largest.
The CPU of a workload with replicas is a load instead, which `autoscaling/loads.py` shares out.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from statistics import fmean

from simulation.cluster.core import Blueprint, Cluster, LiveNode, LivePod
from simulation.cluster.kubelet.lifecycles import PodLifecycle
from simulation.model.nodes import Node
from simulation.model.objects import OwnerRef
from simulation.model.pods import Container, PodObject
from simulation.model.quantities import CPU, MEMORY, Amounts
from simulation.model.usage import WHOLE_POD, PodUsage, total_usage, usage_of
from simulation.model.workloads import DaemonSet, Replicated, Workload


@dataclass(slots=True)
class CpuLoad:
    """`total` is in millicores, and `by_pod` has each dumped pod's part of it."""

    kind: str
    total: int
    by_pod: dict[str, int]


@dataclass(slots=True, eq=False)
class _Measurements:
    """`samples` end with the most typical. `by_place` has them by pod, or for a DaemonSet by node.

    `overridden` has the resources that the Scenario gives a curve for.
    """

    workload: Workload
    samples: list[PodUsage]
    by_place: dict[str, PodUsage]
    overridden: set[str]
    # For each ReplicaSet or other owner, the samples that none of its pods has.
    free: defaultdict[OwnerRef | None, list[PodUsage]] = field(
        default_factory=lambda: defaultdict(list)
    )


@dataclass(frozen=True, slots=True)
class _Fit:
    """How a workload's measurements apply to the pods of one blueprint."""

    before: PodLifecycle
    lifecycle: PodLifecycle
    indexes: dict[str, int]  # For each measured container that these pods have, its index.


class MeasuredUsage:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.cpu_loads: dict[str, CpuLoad] = {}
        self._by_workload: dict[str, _Measurements] = {}
        self._by_blueprint: dict[Blueprint, _Measurements | None] = {}
        self._fits: dict[tuple[_Measurements, int], _Fit] = {}
        self._held: dict[int, tuple[list[PodUsage], PodUsage]] = {}
        self._owners = cluster.foresight.owners
        self._read_input()

    def __bool__(self) -> bool:
        return bool(self._by_workload)

    def assign(
        self, pod: LivePod, node: LiveNode, lifecycle: PodLifecycle, *, was_running: bool
    ) -> PodLifecycle:
        """Sets the usage of a pod that has reached a node, and gives its lifecycle."""
        measurements = self._measurements_of(pod)
        if measurements is None or pod.blueprint.spec.phases:
            return lifecycle
        fit, key = self._fit(measurements, lifecycle), measurements.workload.meta.key
        sample = self._sample_for(pod, node, measurements, was_running=was_running)
        if not was_running and fit.indexes and WHOLE_POD not in sample:
            sample = {name: each for name, each in sample.items() if name in fit.indexes}
        written = lifecycle.written_usage
        usage = {
            name: amount
            for name, amount in (total_usage(sample) if sample else {}).items()
            if name not in measurements.overridden and name not in written
        }
        lifecycle = fit.lifecycle
        if load := self.cpu_loads.get(key):
            if was_running and pod.name in load.by_pod:
                lifecycle = _able_to_serve(pod.name, load, fit)
            elif not was_running:
                usage[CPU] = 0
        if MEMORY in usage and not was_running:
            lifecycle = self._with_memory_limit(key, sample, fit, lifecycle)
        pod.usage = {**usage, **written} or None
        return lifecycle

    def release(self, pod: LivePod) -> None:
        """The pod is leaving, so its replacement may take after the same one."""
        if held := self._held.pop(pod.id, None):
            free, sample = held
            free.append(sample)

    def _measurements_of(self, pod: LivePod) -> _Measurements | None:
        if pod.blueprint not in self._by_blueprint:
            shape, live = pod.shape, self._cluster.store.objects
            key = self._owners.workload_of(shape.namespace, shape.owner, live)
            self._by_blueprint[pod.blueprint] = self._by_workload.get(key)
        return self._by_blueprint[pod.blueprint]

    def _sample_for(
        self, pod: LivePod, node: LiveNode, measurements: _Measurements, *, was_running: bool
    ) -> PodUsage:
        is_daemon = isinstance(measurements.workload, DaemonSet)
        sample = measurements.by_place.get(node.name if is_daemon else pod.name)
        if sample is None and was_running and measurements.by_place:
            return {}  # It was not measured, and a guess could overfill its node.
        if is_daemon:
            return sample or measurements.samples[-1]
        free = measurements.free[pod.shape.owner]
        if sample is None:
            if not free:
                free += measurements.samples
            sample = free.pop()
        self._held[pod.id] = free, sample
        return sample

    def _fit(self, measurements: _Measurements, lifecycle: PodLifecycle) -> _Fit:
        key = measurements, id(lifecycle)
        if key not in self._fits:
            self._fits[key] = _fitted(measurements, lifecycle)
        return self._fits[key]

    def _with_memory_limit(
        self, workload: str, sample: PodUsage, fit: _Fit, lifecycle: PodLifecycle
    ) -> PodLifecycle:
        """If a container needs more than its own limit, that is the one that gets killed."""
        for name, amounts in sample.items():
            index = fit.indexes.get(name, lifecycle.usage_index)
            limit = lifecycle.containers[index].spec.limits.get(MEMORY, 0)
            if not 0 < limit < amounts.get(MEMORY, 0):
                continue
            if name in fit.indexes:
                return replace(
                    lifecycle, usage_index=index, limits={**lifecycle.limits, MEMORY: limit}
                )
            if not 0 < lifecycle.limits.get(MEMORY, 0) < amounts[MEMORY]:
                text = (
                    "Memory was measured for whole pods, and each container is taken to stay "
                    "within its own limit: kubectl top pods --containers would tell"
                )
                self._cluster.reports.assume("container_usage", text, workload)
        return lifecycle

    def _read_input(self) -> None:
        foresight = self._cluster.foresight
        pods: defaultdict[str, list[PodObject]] = defaultdict(list)
        inputs = [pod for pod in foresight.objects(PodObject) if pod.meta.owner]
        for pod in inputs if any(pod.usage for pod in inputs) else ():
            if pod.is_live:
                pods[self._owners.workload_of(pod.meta.namespace, pod.meta.owner)].append(pod)
        down = {node.name for node in foresight.objects(Node) if node.ready != "True"}
        for key, workload in self._owners.workloads.items():
            self._add(workload, pods.get(key, []), down)

    def _add(self, workload: Workload, pods: list[PodObject], down: set[str]) -> None:
        meta, observed = workload.meta, workload.observed
        measured = {pod: usage_of(pod) for pod in pods if pod.usage}
        well = [pod for pod in pods if not (pod.fault or pod.node_name in down)]
        samples = [measured[pod] for pod in well if pod in measured] or [*measured.values()]
        if not samples and not (observed and observed.usage):
            return
        overridden = {
            name
            for load in self._cluster.settings.loads
            if load.target.matches(meta)
            for _, amounts in load.points
            for name in amounts
        }
        if observed and not samples:
            samples = [observed.usage]
        sizes = [total_usage(each).get(MEMORY, 0) for each in samples]
        mean = fmean(sizes)
        order = sorted(range(len(sizes)), key=lambda place: -abs(sizes[place] - mean))
        samples = [samples[place] for place in order]
        is_daemon = isinstance(workload, DaemonSet)
        by_place = {
            (pod.node_name or "") if is_daemon else pod.meta.name: usage
            for pod, usage in measured.items()
        }
        self._by_workload[meta.key] = _Measurements(workload, samples, by_place, overridden)
        if not isinstance(workload, Replicated) or CPU in overridden:
            return
        if measured:
            by_pod = _cpu_by_pod(well)
            total = sum(by_pod.values())
        else:
            by_pod, total = (
                {},
                total_usage(samples[0]).get(CPU, 0) * (observed.usage_pods if observed else 0),
            )
        if by_pod or total:
            self.cpu_loads[meta.key] = CpuLoad(meta.kind, total, by_pod)


def _cpu_by_pod(pods: list[PodObject]) -> dict[str, int]:
    """A pod that runs and was not measured, as when it is new, is taken to be like the rest."""
    known = {pod.meta.name: pod.usage[CPU] for pod in pods if pod.usage and CPU in pod.usage}
    if not known:
        return {}
    mean = round(fmean(known.values()))
    serving = (
        pod for pod in pods if pod.phase == "Running" and not (pod.state and pod.state.starting)
    )
    return {pod.meta.name: mean for pod in serving} | known


def _fitted(measurements: _Measurements, lifecycle: PodLifecycle) -> _Fit:
    """A pod is saturated once one container is, so its CPU limit follows from their shares."""
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sample in measurements.samples:
        for name, amounts in sample.items() if WHOLE_POD not in sample else ():
            for resource, amount in amounts.items():
                used[resource][name] += amount
    specs = [each.spec for each in lifecycle.containers]
    indexes = _indexes([*dict.fromkeys(name for each in used.values() for name in each)], specs)
    written = lifecycle.written_usage
    shares = {
        resource: {specs[i].name: amounts[name] / amounts.total() for name, i in indexes.items()}
        for resource, amounts in used.items()
        if indexes and amounts.total() and resource not in (*measurements.overridden, *written)
    }
    ceilings = [
        round(each.limits[CPU] / share)
        for each in specs
        if each.limits.get(CPU) and (share := shares.get(CPU, {}).get(each.name))
    ]
    limits: Amounts = lifecycle.limits
    if ceilings:
        limits = {**limits, CPU: min([*ceilings, limits.get(CPU) or ceilings[0]])}
    fitted = replace(lifecycle, limits=limits, usage_shares={**lifecycle.usage_shares, **shares})
    return _Fit(lifecycle, fitted, indexes)


def _indexes(measured: list[str], containers: list[Container]) -> dict[str, int]:
    """If as many containers are new as are gone, they have only been renamed."""
    running = {each.name: i for i, each in enumerate(containers) if each.role != "init"}
    gone = [name for name in measured if name not in running]
    new = [index for name, index in running.items() if name not in measured]
    renamed = dict(zip(gone, new, strict=True)) if len(gone) == len(new) else {}
    return {name: running[name] for name in measured if name in running} | renamed


def _able_to_serve(name: str, load: CpuLoad, fit: _Fit) -> PodLifecycle:
    """A dumped pod served what it was measured at, although rounding may put that over a limit."""
    measured, lifecycle = load.by_pod[name], fit.lifecycle
    if measured <= (lifecycle.limits.get(CPU) or measured):
        return lifecycle
    served = load.by_pod[name] = min(measured, fit.before.limits.get(CPU) or measured)
    load.total -= measured - served
    return replace(lifecycle, limits={**lifecycle.limits, CPU: served})
