"""HorizontalPodAutoscaler. It syncs at the real period, and sleeps while nothing changes."""

from collections import defaultdict, deque
from itertools import takewhile
from math import ceil

from simulation.cluster.controllers.autoscaling.loads import Loads
from simulation.cluster.controllers.autoscaling.pod_metrics import (
    NoMetric,
    NoRequest,
    Reading,
    initialized_ms,
    may_report_usage,
    read_metric,
)
from simulation.cluster.core import Cluster, Controller, LivePod
from simulation.model.autoscaling import PodAutoscaler, ScalingPolicy, ScalingRules
from simulation.model.objects import ApiObject
from simulation.model.selectors import Selector
from simulation.model.times import timestamp
from simulation.model.workloads import Replicated

_SYNC_PERIOD_MS = 15_000
# The API server's bounds on a stabilization window and on a policy's period.
_HISTORY_MS = 3_600_000
# Without `behavior`, a step up may reach twice the replicas, or this many pods.
_PODS_IN_FIRST_STEP = 4


class PodAutoscalers:
    """Tells each autoscaler of the changes to its target, and to its target's usage."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.by_target: defaultdict[str, list[PodAutoscalerController]] = defaultdict(list)
        cluster.component(Loads).on_change.subscribe(self._wake)

    def add(self, controller: "PodAutoscalerController") -> None:
        self.by_target[controller.obj.target_key].append(controller)
        self._cluster.store.watch(controller.obj.target.kind, self._workload_changed)
        self._wake(controller.obj.target_key)

    def remove(self, controller: "PodAutoscalerController") -> None:
        self.by_target[controller.obj.target_key].remove(controller)
        self._wake(controller.obj.target_key)

    def _workload_changed(self, obj: ApiObject) -> None:
        self._wake(obj.meta.key)

    def _wake(self, key: str) -> None:
        for controller in self.by_target.get(key, ()):
            controller.sync_next_period()


class PodAutoscalerController(Controller[PodAutoscaler]):
    source = "horizontal-pod-autoscaler"

    def __init__(self, cluster: Cluster, obj: PodAutoscaler) -> None:
        super().__init__(cluster, obj)
        self._selector: Selector | None = None
        self._pods: list[LivePod] | None = None  # The active ones, until one of them changes.
        self._recommendations: deque[tuple[int, int]] = deque()
        self._changes: deque[tuple[int, int]] = deque()
        self._last_failure: str | None = None
        self._last_scaled: str | None = None
        self._last_sync_ms = -1
        self._is_stable = True
        self._all = cluster.component(PodAutoscalers)
        self._first_replicas = 0
        self._last_recommended: int | None = None  # Unless the last sync had no metrics.

    @property
    def is_busy(self) -> bool:
        return not self._is_stable

    def start(self) -> None:
        self._all.add(self)

    def update(self, obj: PodAutoscaler) -> None:
        self._all.remove(self)
        self.obj = obj
        self.start()

    def stop(self) -> None:
        super().stop()
        self._all.remove(self)

    def sync(self) -> None:
        self._last_sync_ms = self.cluster.clock.now_ms
        target = self.cluster.store.objects.get(self.obj.target_key)
        if not isinstance(target, Replicated):
            self._is_stable = True
            self._report_failure("FailedGetScale", f"{self.obj.target_key} cannot be scaled here")
            return
        if target.selector != self._selector:
            self._selector, self._pods = target.selector, None
            self.watch_pods(target.selector, self._pod_changed)
        current = 1 if target.replicas is None else target.replicas
        if self._pods is None:
            found = self.cluster.informer.pods(self.obj.meta.namespace, target.selector)
            self._pods = [pod for pod in found if pod.active]
        pods = self._pods
        if not self._recommendations:
            self._recommendations.append((self._last_sync_ms, current))
            self._first_replicas = current
        if self._last_recommended is not None:
            # The syncs that were skipped would have repeated it.
            previous_ms = self._last_sync_ms - _SYNC_PERIOD_MS
            self._recommendations.append((previous_ms, self._last_recommended))
            self._last_recommended = None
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
        if not self._is_stable or self._must_poll(pods):
            self.sync_next_period()

    def _must_poll(self, pods: list[LivePod]) -> bool:
        """Nobody is told of a pod's next usage phase, nor of the end of its first minutes."""
        for pod in pods:
            is_young = not pod.ready and pod.running and self._last_sync_ms < initialized_ms(pod)
            if (is_young and may_report_usage(pod)) or pod.blueprint.spec.phases:
                return True
        return False

    def _read(self, pods: list[LivePod], current: int) -> list[Reading]:
        reports = self.cluster.reports
        if len(self._all.by_target[self.obj.target_key]) > 1:
            message = f"the pods of {self.obj.target_key} are controlled by multiple HPAs"
            self._report_failure("AmbiguousSelector", message)
            reports.warn(
                "HorizontalPodAutoscalers that share a target only keep their bounds", self.key
            )
            return []
        readings = []
        for metric in self.obj.metrics:
            try:
                readings.append(read_metric(self.cluster, self.obj, metric, pods, current))
            except NoMetric as why:
                reason = f"FailedGet{'Container' * bool(metric.container)}ResourceMetric"
                self._report_failure(reason, f"failed to get {metric.resource} utilization: {why}")
                if any(pod.ready and pod.node and not pod.node.failed for pod in pods):
                    self._warn_of_missing_metric(why)
        return readings

    def _warn_of_missing_metric(self, why: NoMetric) -> None:
        reports = self.cluster.reports
        if isinstance(why, NoRequest):
            reports.warn(f"A HorizontalPodAutoscaler cannot scale: {why}", self.key)
        else:
            text = (
                "A HorizontalPodAutoscaler has no usage to scale on, so its target keeps its "
                "replicas: add the output of kubectl top pods -A, or a curve under the Scenario's "
                "`loads`"
            )
            reports.warn(text, self.key)
            text = "An autoscaled workload whose usage is not known keeps its replicas"
            reports.assume("replicas", text, self.obj.target_key)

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
        recommended = max(highest_reading.replicas, min(self._other_replicas(), current))
        desired = min(max(self._normalized(current, recommended), least), most)
        reason = (
            f"{highest_reading.name} above target"
            if desired > current
            else "All metrics below target"
        )
        return desired, reason, current == min(max(recommended, least), most)

    def _other_replicas(self) -> int:
        """Metrics that are not simulated keep the pods that they needed at first."""
        if not self.obj.has_other_metrics:
            return 0
        return self._first_replicas if self.obj.other_replicas is None else self.obj.other_replicas

    def _normalized(self, current: int, recommended: int) -> int:
        """Applies the stabilization windows, and the limits on a step."""
        now_ms, history = self._last_sync_ms, self._recommendations
        history.append((now_ms, recommended))
        self._last_recommended = recommended
        while history[0][0] < now_ms - _HISTORY_MS:
            history.popleft()

        def recent(rules: ScalingRules) -> list[int]:
            since_ms = now_ms - rules.stabilization_ms
            within = takewhile(lambda entry: entry[0] > since_ms, reversed(history))
            return [recommended, *(count for _, count in within)]

        lowest, highest = min(recent(self.obj.scale_up)), max(recent(self.obj.scale_down))
        if not self.obj.has_behavior:
            # This goes on rising towards a recent peak, even if the peak is over.
            return min(highest, max(2 * current, _PODS_IN_FIRST_STEP))
        return self._rate_limited(current, min(max(current, lowest), highest))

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

    def sync_next_period(self) -> None:
        if not self.stopped:
            now_ms = self.cluster.clock.now_ms
            self.wake_at(
                -(-max(now_ms, self._last_sync_ms + 1) // _SYNC_PERIOD_MS) * _SYNC_PERIOD_MS
            )

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        self._pods = None
        self.sync_next_period()

    def _report_failure(self, reason: str, message: str) -> None:
        if message != self._last_failure:
            self._last_failure = message
            self.event(reason, message, warning=True)
