"""Loads: usage that a workload's ready pods share equally, and the CPU that they cannot serve.

A load is a curve in the Scenario, or else the CPU that a dump's pods were measured at, followed
by its history.
"""

from math import ceil, floor, inf

from simulation.cluster.controllers.autoscaling.curves import SAMPLE_MS, Replay, curves_of
from simulation.cluster.controllers.autoscaling.node_cpu import CpuClaim, NodeCpu
from simulation.cluster.controllers.autoscaling.sampling import Sampler
from simulation.cluster.core import Cluster, Controller, LiveNode, LivePod, PodChange, Stage
from simulation.cluster.core.signal import Signal
from simulation.cluster.core.skipping import skip_if_never_ready
from simulation.cluster.kubelet import Kubelet
from simulation.journal import RowKind
from simulation.model.history import UsageHistory, histories_among
from simulation.model.objects import ApiObject
from simulation.model.quantities import CPU, Amounts
from simulation.model.scenario import Load, Scenario
from simulation.model.workloads import DaemonSet, Replicated

# On a slope, or among very many pods, their usage is updated only once it has moved this far.
# Otherwise a day of gentle load, or one drain, would be millions of rows.
_LEAST_STEP = 0.01
_MANY_PODS = 100


def _has_an_end(scenario: Scenario) -> bool:
    return bool(scenario.settings.until_ms)


class Loads:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.workloads: dict[str, _WorkloadLoad] = {}
        self.node_cpu = NodeCpu()
        self.sampler = Sampler(cluster.clock)
        self.on_change: Signal[str] = Signal()  # With a workload whose pods' usage has changed.
        kubelet = cluster.component(Kubelet)
        self._measured = kubelet.measured.cpu_loads if kubelet.measured else {}
        # A history never ends, so only a run that is told how long to go on follows it.
        replays = bool(self._measured) and cluster.foresight.read(_has_an_end)
        self.histories = histories_among(cluster.foresight.objects(UsageHistory) if replays else ())
        kinds = [load.target.kind for load in cluster.settings.loads]
        for kind in dict.fromkeys(kinds + [each.kind for each in self._measured.values()]):
            cluster.store.watch(kind, self._workload_changed)
        for load in cluster.settings.loads:
            # The end of a curve is an event, so that a run without `until` sees all of it.
            cluster.clock.call_at(load.points[-1][0], Stage.EVENTS, id, None, True)
        kubelet.on_node_down_or_up.subscribe(self._node_changed)

    def divide_nodes(self) -> None:
        """A workload's pods may have taken CPU from those of others, or left them some."""
        for claim in self.node_cpu.divide():
            self.workloads[claim.workload].grant_changed(claim)

    def _workload_changed(self, obj: ApiObject) -> None:
        key = obj.meta.key
        if key not in self._cluster.store.objects:
            if workload := self.workloads.pop(key, None):
                workload.stop()
        elif key not in self.workloads and isinstance(obj, Replicated | DaemonSet):
            loads = [load for load in self._cluster.settings.loads if load.target.matches(obj.meta)]
            if loads or key in self._measured:
                self.workloads[key] = _WorkloadLoad(self, self._cluster, obj, loads)
                self.workloads[key].start()

    def _node_changed(self, node: LiveNode) -> None:
        for pod in node.pods.values() if self.workloads else ():
            for key in (pod.owner.key, pod.owner.workload) if pod.owner else ():
                if load := self.workloads.get(key):
                    load.pod_changed(pod, PodChange.READINESS)


class _WorkloadLoad(Controller[Replicated | DaemonSet]):
    """Several curves for one workload add up."""

    def __init__(
        self, loads: Loads, cluster: Cluster, obj: Replicated | DaemonSet, given: list[Load]
    ) -> None:
        super().__init__(cluster, obj)
        self._loads, self._kubelet = loads, cluster.component(Kubelet)
        self._set_alarm = loads.sampler.alarm(self.wake)
        self._curves = [curve for load in given for curve in curves_of(load)]
        measured = self._kubelet.measured
        self._measured = measured.cpu_loads.get(self.key) if measured else None
        history = loads.histories.get(self.key)
        self._replay = Replay(history) if self._measured and history and history.cpu_curve else None
        self._serving: dict[int, CpuClaim] = {}
        # Pods whose CPU is written in the Scenario's behaviors, which win over a measurement.
        self._with_own_cpu: set[int] = set()
        self._joined: list[CpuClaim] = []
        self._left: list[LivePod] = []
        self._regranted: list[CpuClaim] = []
        self._share: Amounts = {}
        self._as_measured = False
        self._may_saturate_at = inf
        self._unserved: int | None = None

    def start(self) -> None:
        for pod in self.watch_pods(self.obj.selector, self.pod_changed, skip_if_never_ready):
            self.pod_changed(pod, PodChange.ADDED)
        self.wake()

    def stop(self) -> None:
        super().stop()
        for claim in self._serving.values():
            self._loads.node_cpu.release(claim)
        self._loads.divide_nodes()

    def wake_at(self, at_ms: int | None) -> None:
        self._set_alarm(at_ms)

    def pod_changed(self, pod: LivePod, change: int) -> None:
        node = pod.node
        serves = change != PodChange.REMOVED and pod.ready and not pod.terminating
        if serves and node and not node.failed and self._owns(pod):
            if pod.id not in self._serving:
                lifecycle = self._kubelet.lifecycle_of(pod)
                if self._measured and CPU in lifecycle.written_usage:
                    self._with_own_cpu.add(pod.id)
                limit = 0 if pod.id in self._with_own_cpu else lifecycle.limits.get(CPU, 0)
                self._serving[pod.id] = CpuClaim(pod, node, self.key, limit)
                self._may_saturate_at = min(self._may_saturate_at, limit or inf)
            # Even if it served before: a container that restarts has forgotten its usage.
            self._joined.append(self._serving[pod.id])
            self.wake()
        elif claim := self._serving.pop(pod.id, None):
            self._loads.node_cpu.release(claim)
            self._left.append(pod)
            self.wake()

    def grant_changed(self, claim: CpuClaim) -> None:
        self._regranted.append(claim)
        self._may_saturate_at = 0
        self.wake()

    def sync(self) -> None:
        now_ms = self.cluster.clock.now_ms
        changed, left, self._joined, self._left = self._joined, self._left, [], []
        totals = self._totals(now_ms)
        if self._update_share(now_ms, totals):
            changed = list(self._serving.values())
        else:
            changed = [claim for claim in changed if self._serving.get(claim.pod.id) is claim]
        if (share := self._share.get(CPU)) is not None:
            want = self._loads.node_cpu.want
            for claim in changed:
                if claim.pod.id not in self._with_own_cpu:
                    want(claim, self._measured_cpu(claim) if self._as_measured else share)
        self._loads.divide_nodes()
        changed += [each for each in self._regranted if self._serving.get(each.pod.id) is each]
        self._regranted = []
        for pod in left:
            if pod.id not in self._serving:
                self._use(pod, dict.fromkeys(self._share, 0))
                self._with_own_cpu.discard(pod.id)
        # Replicas mostly get the same, and share it.
        amounts, cpu = self._share, self._share.get(CPU)
        use = self._kubelet.set_usage if self._curves and not self._with_own_cpu else self._use
        for claim in changed:
            got = claim.wanted if claim.granted is None else claim.granted
            if cpu is not None and cpu != got:
                amounts, cpu = {**amounts, CPU: got}, got
            use(claim.pod, amounts)
        if changed:
            self._loads.on_change.notify(self.key)
        changes = [at_ms for c in self._curves if (at_ms := c.next_change_ms(now_ms)) is not None]
        if self._replay:
            changes.append(self._replay.next_change_ms(now_ms))
        if self._is_replaying():
            text = "After the first hour, a workload's CPU repeats its history"
            self.cluster.reports.assume("history", text, self.key)
        next_ms = min(changes, default=None)
        if CPU in self._share:
            # On a slope, the middle of a step stands for all of it.
            self._record_unserved(now_ms if next_ms is None else (now_ms + next_ms) // 2)
        if next_ms is not None:
            # A sample stands for the step that follows it, so the whole step must be steady.
            steady_until_ms = int(now_ms + self._steady_for_ms(now_ms, totals))
            next_ms = max(next_ms, steady_until_ms - steady_until_ms % SAMPLE_MS)
        self.wake_at(next_ms)

    def _steady_for_ms(self, now_ms: int, totals: dict[str, float]) -> float:
        """For how long, at least, samples of a slope will move no usage and leave none unserved."""
        pods, sloping = len(self._serving), [c for c in self._curves if c.slopes_at(now_ms)]
        if not (pods and sloping) or self._replay or self._as_measured or self._unserved:
            return 0
        times: list[float] = [
            at_ms - now_ms for c in self._curves if (at_ms := c.next_point_ms(now_ms))
        ]
        for name, total in totals.items():
            # The shares that round to less than a step away, with a margin for floating point.
            least = ceil(self._share[name] / (1 + _LEAST_STEP) + 1e-3) - 0.49
            most = floor(self._share[name] / (1 - _LEAST_STEP) - 1e-3) + 0.49
            most = min(most, self._may_saturate_at) if name == CPU else most
            if not least <= total / pods <= most:
                return 0
            if slope := sum(c.slope_per_ms(now_ms) for c in sloping if c.resource == name):
                times.append(((most if slope > 0 else least) * pods - total) / slope)
        return min(times)

    def _owns(self, pod: LivePod) -> bool:
        """A selector may also match the pods of another workload, such as a canary's."""
        owner = pod.shape.owner
        workload = self.cluster.foresight.owners.workload_of(
            pod.shape.namespace, owner, self.cluster.store.objects
        )
        return workload in ("", self.key) or self.obj.meta.owner is not None

    def _is_replaying(self) -> bool:
        return self._replay is not None and self.cluster.clock.now_ms >= Replay.FROM_MS

    def _totals(self, at_ms: int) -> dict[str, float]:
        totals = {CPU: float(self._measured.total)} if self._measured else {}
        if self._replay and self._is_replaying():
            totals[CPU] = self._replay.at(at_ms)
        for curve in self._curves:
            totals[curve.resource] = totals.get(curve.resource, 0) + curve.at(at_ms)
        return totals

    def _update_share(self, now_ms: int, totals: dict[str, float]) -> bool:
        """Says whether every pod's usage has to change."""
        pods = len(self._serving)
        share = {name: round(total / max(pods, 1)) for name, total in totals.items()}
        coarse = pods > _MANY_PODS or any(curve.slopes_at(now_ms) for curve in self._curves)
        least_step = _LEAST_STEP if coarse and self._share else 0
        # While the pods are those that were measured, each keeps its own part of the load.
        as_measured = (
            self._measured is not None
            and not self._is_replaying()
            and pods == len(self._measured.by_pod)
            and all(each.pod.name in self._measured.by_pod for each in self._serving.values())
        )
        moved = any(
            abs(n - self._share.get(name, -1)) > n * least_step for name, n in share.items()
        )
        if not moved and as_measured == self._as_measured:
            return False
        self._share, self._as_measured = share, as_measured
        return True

    def _measured_cpu(self, claim: CpuClaim) -> int:
        assert self._measured is not None
        return self._measured.by_pod[claim.pod.name]

    def _use(self, pod: LivePod, amounts: Amounts) -> None:
        if pod.id in self._with_own_cpu:
            amounts = {name: amount for name, amount in amounts.items() if name != CPU}
        # Without curves there are no later usage phases to take the place of.
        if self._curves or not amounts.items() <= (self._kubelet.usage(pod) or {}).items():
            self._kubelet.set_usage(pod, amounts)

    def _record_unserved(self, at_ms: int) -> None:
        total, serving = self._totals(at_ms)[CPU], self._serving.values()
        share = total / max(len(serving), 1)
        unserved = 0 if serving else total
        for claim in serving if self._as_measured or share > self._may_saturate_at else ():
            most = (claim.limit or inf) if claim.granted is None else claim.granted
            unserved += max((self._measured_cpu(claim) if self._as_measured else share) - most, 0)
        if round(unserved) != self._unserved:
            self._unserved = round(unserved)
            self.cluster.reports.record(RowKind.UNSERVED, self.key, self._unserved)
