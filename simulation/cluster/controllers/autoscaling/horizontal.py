"""HorizontalPodAutoscaler. It syncs at the real period, and sleeps while nothing changes."""

from collections import deque
from math import ceil

from simulation.cluster.controllers.autoscaling.loads import Loads
from simulation.cluster.controllers.autoscaling.pod_metrics import NoMetric, Reading, read_metric
from simulation.cluster.core import Cluster, Controller, LivePod
from simulation.cluster.kubelet import Kubelet
from simulation.model.autoscaling import PodAutoscaler, ScalingPolicy, ScalingRules
from simulation.model.objects import ApiObject, object_key
from simulation.model.selectors import Selector
from simulation.model.times import timestamp
from simulation.model.workloads import Replicated

_SYNC_PERIOD_MS = 15_000
# The API server's bounds on a stabilization window and on a policy's period.
_HISTORY_MS = 3_600_000


class PodAutoscalerController(Controller[PodAutoscaler]):
    source = "horizontal-pod-autoscaler"

    def __init__(self, cluster: Cluster, obj: PodAutoscaler) -> None:
        super().__init__(cluster, obj)
        self._selector: Selector | None = None
        self._recommendations: deque[tuple[int, int]] = deque()
        self._changes: deque[tuple[int, int]] = deque()
        self._last_failure: str | None = None
        self._last_scaled: str | None = None
        self._last_sync_ms = -1
        self._is_stable = True

    @property
    def is_busy(self) -> bool:
        return not self._is_stable

    @property
    def _target_key(self) -> str:
        return object_key(self.obj.target.kind, self.obj.meta.namespace, self.obj.target.name)

    def start(self) -> None:
        self.cluster.store.watch(self.obj.target.kind, self._workload_changed)
        self.cluster.component(Loads).watchers[self._target_key] = self._sync_next_period
        self._sync_next_period()

    def update(self, obj: PodAutoscaler) -> None:
        self.obj = obj
        self.start()

    def sync(self) -> None:
        self._last_sync_ms = self.cluster.clock.now_ms
        target = self.cluster.store.objects.get(self._target_key)
        if not isinstance(target, Replicated):
            self._report_failure("FailedGetScale", f"{self._target_key} cannot be scaled here")
            return
        if target.selector != self._selector:
            self._selector = target.selector
            self.watch_pods(target.selector, self._pod_changed)
        current = 1 if target.replicas is None else target.replicas
        found = self.cluster.informer.pods(self.obj.meta.namespace, target.selector)
        pods = [pod for pod in found if pod.active]
        readings = self._read(pods, current) if current else []
        desired, reason, self._is_stable = self._decide(current, readings)
        if desired != current:
            self._changes.append((self._last_sync_ms, desired - current))
            self._last_scaled = timestamp(self.cluster.settings.start, self._last_sync_ms)
            self.event("SuccessfulRescale", f"New size: {desired}; reason: {reason}")
            self.cluster.store.put(target.scaled(desired))
        status = {
            "currentReplicas": current,
            "desiredReplicas": desired,
            "currentMetrics": [each.status() for each in readings] or None,
            "lastScaleTime": self._last_scaled,
        }
        self.cluster.store.patch_status(self.key, {"status": status})
        # Watchers are not told of a pod's next usage phase, so such pods have to be polled.
        if not self._is_stable or any(pod.blueprint.spec.phases for pod in pods):
            self._sync_next_period()

    def _read(self, pods: list[LivePod], current: int) -> list[Reading]:
        readings = []
        for metric in self.obj.metrics:
            try:
                readings.append(
                    read_metric(metric, pods, current, self.cluster.component(Kubelet).usage)
                )
            except NoMetric as why:
                message = f"failed to get {metric.resource} utilization: {why}"
                ready = any(pod.ready and pod.node and not pod.node.failed for pod in pods)
                self._report_failure("FailedGetResourceMetric", message, persistent=ready)
        return readings

    def _decide(self, current: int, readings: list[Reading]) -> tuple[int, str, bool]:
        """The replicas to have now, why, and whether the next sync would say the same."""
        least, most = self.obj.min_replicas, self.obj.max_replicas
        if current == 0:
            return 0, "", True  # Scaling a workload to zero switches its autoscaler off.
        if current > most:
            return most, "Current number of replicas above Spec.MaxReplicas", False
        if current < least:
            return least, "Current number of replicas below Spec.MinReplicas", False
        highest_reading = max(readings, key=lambda each: each.replicas, default=None)
        # A metric that is missing might have spoken against scaling down.
        incomplete = len(readings) < len(self.obj.metrics)
        if highest_reading is None or (incomplete and highest_reading.replicas < current):
            return current, "", True
        stable = self._stabilized(current, highest_reading.replicas)
        desired = min(max(self._rate_limited(current, stable), least), most)
        reason = (
            f"{highest_reading.name} above target"
            if desired > current
            else "All metrics below target"
        )
        return desired, reason, current == min(max(highest_reading.replicas, least), most)

    def _stabilized(self, current: int, recommended: int) -> int:
        """Go up only as far as the lowest recent recommendation, and down to the highest."""
        now_ms, history = self._last_sync_ms, self._recommendations
        # Skipped syncs would have repeated the last recommendation. The first is the current size.
        history.append((now_ms - _SYNC_PERIOD_MS, history[-1][1]) if history else (now_ms, current))
        while history[0][0] < now_ms - _HISTORY_MS:
            history.popleft()

        def recent(rules: ScalingRules) -> list[int]:
            since_ms = now_ms - rules.stabilization_ms
            return [recommended, *(count for at_ms, count in history if at_ms > since_ms)]

        lowest, highest = min(recent(self.obj.scale_up)), max(recent(self.obj.scale_down))
        history.append((now_ms, recommended))
        return min(max(current, lowest), highest)

    def _rate_limited(self, current: int, wanted: int) -> int:
        rising = wanted > current
        rules = self.obj.scale_up if rising else self.obj.scale_down
        if wanted == current or rules.select == "Disabled":
            return current
        while self._changes and self._changes[0][0] < self._last_sync_ms - _HISTORY_MS:
            self._changes.popleft()
        steps = [self._allowed_step(policy, current, rising) for policy in rules.policies]
        step = min(max(steps) if rules.select == "Max" else min(steps), abs(wanted - current))
        return current + step if rising else current - step

    def _allowed_step(self, policy: ScalingPolicy, current: int, rising: bool) -> int:
        since_ms = self._last_sync_ms - policy.period_ms
        at_start = current - sum(change for at_ms, change in self._changes if at_ms > since_ms)
        allowance = ceil(at_start * policy.value / 100) if policy.percent else policy.value
        return max(at_start + allowance - current if rising else current - at_start + allowance, 0)

    def _sync_next_period(self) -> None:
        if not self.stopped:
            now_ms = self.cluster.clock.now_ms
            self.wake_at(
                -(-max(now_ms, self._last_sync_ms + 1) // _SYNC_PERIOD_MS) * _SYNC_PERIOD_MS
            )

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        self._sync_next_period()

    def _workload_changed(self, obj: ApiObject) -> None:
        if obj.meta.key == self._target_key:
            self._sync_next_period()

    def _report_failure(self, reason: str, message: str, *, persistent: bool = False) -> None:
        if message != self._last_failure:
            self._last_failure = message
            self.event(reason, message, warning=True)
        if persistent and "missing request" in message:
            self.cluster.reports.warn(f"{self.key} cannot scale: {message}")
        elif persistent:
            self.cluster.reports.warn(
                f"{self.key} has no usage to scale on: give {self._target_key} a curve "
                "under the Scenario's `loads`"
            )
