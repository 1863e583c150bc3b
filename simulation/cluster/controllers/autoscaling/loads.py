"""A Scenario's load curves: usage that a workload's ready pods share equally."""

from bisect import bisect_right
from collections.abc import Callable

from simulation.cluster.core import Cluster, Controller, LivePod, PodChange, Stage
from simulation.cluster.core.skipping import skip_if_never_ready
from simulation.cluster.kubelet import Kubelet
from simulation.model.objects import ApiObject
from simulation.model.quantities import Amounts
from simulation.model.scenario import Load
from simulation.model.workloads import DaemonSet, Replicated

# A slope is followed in steps, as often as metrics-server samples, and only once it has moved
# this far. Otherwise a day of gentle load would be millions of rows.
_SAMPLE_MS = 15_000
_LEAST_STEP = 0.01


class Loads:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._workloads: dict[str, _WorkloadLoad] = {}
        # By workload, what to call when its pods' usage has changed.
        self.watchers: dict[str, Callable[[], None]] = {}
        for kind in dict.fromkeys(load.target.kind for load in cluster.settings.loads):
            cluster.store.watch(kind, self._workload_changed)
        for load in cluster.settings.loads:
            # The end of a curve is an event, so that a run without `until` sees all of it.
            cluster.clock.call_at(load.points[-1][0], Stage.EVENTS, id, None, True)

    def _workload_changed(self, obj: ApiObject) -> None:
        key = obj.meta.key
        if key not in self._cluster.store.objects:
            if workload := self._workloads.pop(key, None):
                workload.stop()
        elif key not in self._workloads and isinstance(obj, Replicated | DaemonSet):
            loads = [load for load in self._cluster.settings.loads if load.target.matches(obj.meta)]
            if loads:
                self._workloads[key] = _WorkloadLoad(self._cluster, obj, loads)
                self._workloads[key].start()


class _WorkloadLoad(Controller[Replicated | DaemonSet]):
    """Several curves for one workload add up."""

    def __init__(self, cluster: Cluster, obj: Replicated | DaemonSet, loads: list[Load]) -> None:
        super().__init__(cluster, obj)
        self._curves = [_Curve(load, name) for load in loads for name in _resources(load)]
        self._serving: dict[int, LivePod] = {}
        self._joined: list[LivePod] = []
        self._left: list[LivePod] = []
        self._share: Amounts = {}

    def start(self) -> None:
        for pod in self.watch_pods(self.obj.selector, self._pod_changed, skip_if_never_ready):
            self._pod_changed(pod, PodChange.ADDED)

    def sync(self) -> None:
        now_ms = self.cluster.clock.now_ms
        totals = dict.fromkeys((curve.resource for curve in self._curves), 0.0)
        for curve in self._curves:
            totals[curve.resource] += curve.at(now_ms)
        share = {name: round(total / max(len(self._serving), 1)) for name, total in totals.items()}
        changes = [at_ms for c in self._curves if (at_ms := c.next_change_ms(now_ms)) is not None]
        sloping = any(curve.slopes_at(now_ms) for curve in self._curves)
        least_step = _LEAST_STEP if sloping and self._share else 0
        joined, left, self._joined, self._left = self._joined, self._left, [], []
        if any(abs(n - self._share.get(name, -1)) > n * least_step for name, n in share.items()):
            self._share, joined = share, list(self._serving.values())
        self._use([pod for pod in left if pod.id not in self._serving], dict.fromkeys(share, 0))
        self._use([pod for pod in joined if pod.id in self._serving], self._share)
        if joined and (watcher := self.cluster.component(Loads).watchers.get(self.key)):
            watcher()
        self.wake_at(min(changes, default=None) if self._serving else None)

    def _use(self, pods: list[LivePod], amounts: Amounts) -> None:
        kubelet = self.cluster.component(Kubelet)
        for pod in pods:
            kubelet.set_usage(pod, {**(kubelet.usage(pod) or {}), **amounts})

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        serves = change != PodChange.REMOVED and pod.ready and not pod.terminating
        if serves:
            # Even if it served before: a container that restarts has forgotten its usage.
            self._serving[pod.id] = pod
            self._joined.append(pod)
            self.wake()
        elif self._serving.pop(pod.id, None):
            self._left.append(pod)
            self.wake()


class _Curve:
    """One resource of a load: linear between the points that name it, and flat outside."""

    def __init__(self, load: Load, resource: str) -> None:
        self.resource = resource
        points = [
            (at_ms, amounts[resource]) for at_ms, amounts in load.points if resource in amounts
        ]
        self._times = [at_ms for at_ms, _ in points]
        self._amounts = [amount for _, amount in points]

    def at(self, now_ms: int) -> float:
        after = bisect_right(self._times, now_ms)
        if not self.slopes_at(now_ms):
            return self._amounts[max(after - 1, 0)]
        start_ms, end_ms = self._times[after - 1 : after + 1]
        start, end = self._amounts[after - 1 : after + 1]
        return start + (end - start) * (now_ms - start_ms) / (end_ms - start_ms)

    def slopes_at(self, now_ms: int) -> bool:
        after = bisect_right(self._times, now_ms)
        return 0 < after < len(self._times) and self._amounts[after - 1] != self._amounts[after]

    def next_change_ms(self, now_ms: int) -> int | None:
        after = bisect_right(self._times, now_ms)
        if after == len(self._times):
            return None
        next_sample_ms = now_ms - now_ms % _SAMPLE_MS + _SAMPLE_MS
        next_point_ms = self._times[after]
        return min(next_sample_ms, next_point_ms) if self.slopes_at(now_ms) else next_point_ms


def _resources(load: Load) -> list[str]:
    return list(dict.fromkeys(name for _, amounts in load.points for name in amounts))
