"""Carries out the scheduler's decisions, and binds the pods that name their node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING, cast

from simulation.cluster.core.clock import Stage, Timer
from simulation.cluster.core.live import LiveNode, LivePod, NodePhase, PodChange
from simulation.cluster.core.signal import Signal
from simulation.journal import NONE, Cause, RowKind
from simulation.model.storage import PersistentVolume, VolumeClaim
from simulation.model.times import SECOND_MS
from simulation.scheduler import Choice, Placed, Unplaced

if TYPE_CHECKING:
    from simulation.cluster.core.cluster import Cluster

# How long the pod garbage collector lets a pod wait for a node that does not exist.
_ORPHAN_TIMEOUT_MS = 40_000
_FEW_CYCLES = 8

VolumeChoices = Sequence[tuple[VolumeClaim, PersistentVolume | None]]


class Binder:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self._dispatcher = cluster.dispatcher
        self._pods = cluster.pods
        self._nodes = cluster.nodes.by_name
        self._write = cluster.journal.write
        self._binding_delay_ms = cluster.settings.binding_delay_ms
        rate = cluster.settings.pods_per_second
        self._cycle_ms = SECOND_MS / rate if rate else 0.0
        self._free_at_ms = 0.0
        self._alarm: Timer | None = None
        self._alarm_ms: int | None = None
        self._messages: dict[int, str] = {}
        self._binding: dict[int, Timer] = {}
        # For each node that has not joined, the pods that name it, and when each is deleted.
        self._waiting_for_node: defaultdict[str, dict[int, Timer]] = defaultdict(dict)
        self._unqueued: dict[int, LivePod] = {}
        # The scheduler has chosen a volume for each claim, or `None` to have one provisioned.
        self.on_volumes_chosen: Signal[VolumeChoices, LiveNode] = Signal()
        # A pod with claims has reached a node, and nobody has chosen its volumes.
        self.on_claims_placed: Signal[LivePod, LiveNode] = Signal()
        # By workload, what to call when one of its pods is found unschedulable.
        self.on_unschedulable: dict[str, Callable[[], None]] = {}
        # The scheduler has tried these pods and found no node. It may tell of a pod many times.
        self.on_no_node: Signal[Sequence[LivePod]] = Signal()
        cluster.nodes.on_change.subscribe(self._node_changed)

    def schedule(self, most: int) -> int:
        """Run up to `most` scheduling cycles at this instant, and say how many that was."""
        now_ms, dispatcher = self._clock.now_ms, self._dispatcher
        for cycles in range(most):
            if self._free_at_ms > now_ms:
                self._set_alarm(ceil(self._free_at_ms))
                return cycles
            decision = None if dispatcher.idle else dispatcher.attempt(now_ms)
            if decision is None:
                retry_ms = None if dispatcher.idle else dispatcher.next_attempt_ms()
                if retry_ms != self._alarm_ms:
                    self._set_alarm(retry_ms)
                return cycles
            self._carry_out(decision)
            if self._cycle_ms:
                # Time is whole milliseconds, so a busy scheduler carries the fraction over.
                start_ms = self._free_at_ms if self._free_at_ms > now_ms - 1 else now_ms
                self._free_at_ms = start_ms + self._cycle_ms
        return most

    def schedule_a_few(self) -> bool:
        """Run a few cycles at most, and say whether that was all that this instant needs."""
        dispatcher = self._dispatcher
        if dispatcher.only_pod is not None and not self._cycle_ms and self._alarm_ms is None:
            self._carry_out(dispatcher.attempt_only_pod(dispatcher.only_pod, self._clock.now_ms))
            if dispatcher.idle:
                return True
        return self.schedule(_FEW_CYCLES) < _FEW_CYCLES

    def unthrottle(self) -> None:
        """From now on, scheduling cycles take no time."""
        self._cycle_ms = self._free_at_ms = 0.0

    def bind_directly(self, pod: LivePod, node_name: str) -> None:
        """Send a pod that is in no queue to a node, which may not have joined yet."""
        node = self._nodes.get(node_name)
        if node is not None and node.phase is NodePhase.RUNNING:
            if rejection := self._cluster.kubelet.rejection(pod, node):
                self.mark_unqueued(pod)
                self._reject(pod, node, rejection)
            else:
                pod.node_name = node_name
                self._dispatcher.add_pod(pod)
                self._pods.bind(pod, node, NONE, NONE)
            return
        pod.node_name = node_name
        self._unqueued[pod.id] = pod
        collect_ms = self._clock.now_ms + _ORPHAN_TIMEOUT_MS
        timer = self._clock.call_at(collect_ms, Stage.CONTROLLERS, self._collect_orphan, pod)
        self._waiting_for_node[node_name][pod.id] = timer

    def bind_pending(self, pod: LivePod, node_name: str) -> None:
        """Take a pod from the scheduler and send it to a node, as a Binding does."""
        self.withdraw(pod)
        self.bind_directly(pod, node_name)

    def resume(self, pod: LivePod, node: LiveNode, started_ms: int, *, running: bool) -> None:
        """Put a dumped pod on the node that admitted it long ago, whether or not it fits."""
        self._pods.assign_node(pod, node, started_ms)
        self._dispatcher.add_pod(pod)
        if pod.gpu_devices:
            self._pods.record(pod, RowKind.POD_DEVICES, pod.gpu_devices)
        self._pods.record(pod, RowKind.POD_ADOPTED, started_ms)
        self._pods.notify(pod, PodChange.BOUND)
        if pod.shape.claims:
            self.on_claims_placed.notify(pod, node)
        kubelet = self._cluster.kubelet
        (kubelet.resume if running else kubelet.start)(pod, node)
        if node.on_pod_change:
            node.on_pod_change.notify(pod, node, PodChange.BOUND)

    def wait_message(self, pod: LivePod) -> str | None:
        """Why the scheduler last found no node for a pending pod."""
        return self._messages.get(pod.wait_group)

    def is_unqueued(self, pod: LivePod) -> bool:
        return pod.id in self._unqueued

    def withdraw(self, pod: LivePod) -> None:
        """Forget a pod that is on no node."""
        self._clock.cancel(self._binding.pop(pod.id, None))
        if self._unqueued.pop(pod.id, None) is None:
            self._dispatcher.remove_pod(pod)
            return
        self._dispatcher.gangs.remove(pod)
        if pod.node_name is not None:
            self._clock.cancel(self._waiting_for_node[pod.node_name].pop(pod.id, None))

    def mark_unqueued(self, pod: LivePod) -> None:
        """Note that a pod which is about to end was never queued."""
        self._unqueued[pod.id] = pod

    def _carry_out(self, decision: Placed | Unplaced) -> None:
        if not isinstance(decision, tuple):
            self._record_unplaced(decision)
            return
        pod: LivePod
        for pod, choice in decision:  # type: ignore[assignment]
            node = self._nodes[choice.node_name]
            if choice.volumes:
                self.on_volumes_chosen.notify(choice.volumes, node)
            elif pod.shape.claims:
                self.on_claims_placed.notify(pod, node)  # The classic schedulers bind none.
            if self._binding_delay_ms:
                self._assume(pod, node, choice)
            elif rejection := self._cluster.kubelet.rejection(pod, node):
                self._reject(pod, node, rejection)
            else:
                if choice.volumes:
                    self._dispatcher.confirm(pod)
                self._pods.bind(pod, node, choice.offset, choice.ties)

    def _assume(self, pod: LivePod, node: LiveNode, choice: Choice) -> None:
        now_ms = self._clock.now_ms
        if pod.gpu_devices:
            self._write((now_ms, RowKind.POD_DEVICES, pod.id, node.id, pod.gpu_devices, NONE))
        self._write((now_ms, RowKind.POD_ASSUMED, pod.id, node.id, choice.offset, choice.ties))
        self._binding[pod.id] = self._clock.call_at(
            now_ms + self._binding_delay_ms, Stage.CONTROLLERS, self._bind_assumed, (pod, node)
        )

    def _bind_assumed(self, assumed: tuple[LivePod, LiveNode]) -> None:
        pod, node = assumed
        del self._binding[pod.id]
        if node.phase is NodePhase.TERMINATED:
            message = self._cluster.journal.value(f'nodes "{node.name}" not found')
            self._write((self._clock.now_ms, RowKind.POD_FORGOTTEN, pod.id, node.id, message, NONE))
            self._dispatcher.forget(pod, self._clock.now_ms)
        elif rejection := self._cluster.kubelet.rejection(pod, node):
            self._reject(pod, node, rejection)
        else:
            pod.node_name = node.name
            self._dispatcher.confirm(pod)
            self._pods.bind(pod, node, NONE, NONE)

    def _reject(self, pod: LivePod, node: LiveNode, rejection: tuple[str, str]) -> None:
        self._pods.fail(pod, Cause.REFUSED, *rejection, exit_code=1, node=node)
        pod.node_name = node.name

    def _record_unplaced(self, unplaced: Unplaced) -> None:
        now_ms, value, group = self._clock.now_ms, self._cluster.journal.value, unplaced.group
        if self._messages.get(group) != unplaced.message:
            self._messages[group] = unplaced.message
            message, reason = value(unplaced.message), value(unplaced.reason)
            self._write((now_ms, RowKind.WAIT_MESSAGE, group, NONE, message, reason))
        for pod in cast("Sequence[LivePod]", unplaced.joined):
            pod.wait_group = group
            self._write((now_ms, RowKind.POD_UNSCHEDULABLE, pod.id, NONE, group, NONE))
            if self.on_unschedulable and pod.owner and pod.owner.workload in self.on_unschedulable:
                self.on_unschedulable[pod.owner.workload]()
        if self.on_no_node and unplaced.reason == "Unschedulable":
            self.on_no_node.notify(
                cast("Sequence[LivePod]", (*unplaced.joined, *unplaced.unnominated))
            )
        for former in unplaced.unnominated:
            self._write((now_ms, RowKind.POD_NOMINATED, former.id, NONE, NONE, NONE))
        for preemptor, node_name, victims in unplaced.nominations:
            node = self._nodes[node_name]
            self._write((now_ms, RowKind.POD_NOMINATED, preemptor.id, node.id, NONE, NONE))
            text = f"Preempted by pod {preemptor.key} on node {node_name}"
            source = preemptor.shape.scheduler_name
            for victim in cast("list[LivePod]", victims):
                if not victim.terminating:
                    self._pods.event(victim, "Preempted", text, source=source)
                    self._pods.delete(victim, Cause.PREEMPTED)

    def _set_alarm(self, at_ms: int | None) -> None:
        """The scheduler runs at every instant that has a timer, so this one need do nothing."""
        if at_ms != self._alarm_ms:
            self._clock.cancel(self._alarm)
            self._alarm_ms = at_ms
            if at_ms is not None:
                self._alarm = self._clock.call_at(at_ms, Stage.EVENTS, id, None)

    def _node_changed(self, node: LiveNode) -> None:
        if node.phase is NodePhase.RUNNING and node.name in self._waiting_for_node:
            for pod_id, timer in self._waiting_for_node.pop(node.name).items():
                self._clock.cancel(timer)
                self.bind_directly(self._unqueued.pop(pod_id), node.name)

    def _collect_orphan(self, pod: LivePod) -> None:
        if pod.node_name not in self._nodes:
            self._cluster.reports.warn(
                f"node/{pod.node_name} does not exist, so the pods that name it were deleted"
            )
            self._pods.remove(pod, Cause.NODE_REMOVED)
