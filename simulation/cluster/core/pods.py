"""Every step of a pod's life goes through here, to the journal, the scheduler and watchers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from simulation.cluster.admission import Refused
from simulation.cluster.core.live import Blueprint, LiveNode, LivePod, PodChange, PodOwner
from simulation.cluster.core.runaway import RunawayGuard
from simulation.cluster.core.signal import Signal
from simulation.journal import NONE, Cause, RowKind
from simulation.model.objects import Json
from simulation.model.pods import PodTemplate

if TYPE_CHECKING:
    from simulation.cluster.core.cluster import Cluster


class Pods:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self._journal = cluster.journal
        self._write = cluster.journal.write
        self._dispatcher = cluster.dispatcher
        self._guard = RunawayGuard(cluster.limits)
        self.by_key: dict[str, LivePod] = {}
        self.created = self.bound = self.unfinished = 0
        # A subscriber may raise Refused, and then the pod is not made.
        self.admission_checks: Signal[Blueprint] = Signal()
        self.before_create_with_claims: Signal[Blueprint] = Signal()
        self.before_change: Signal[LivePod] = Signal()  # It is adopted, edited or disrupted.
        self.before_readiness_change: Signal[LivePod] = Signal()
        # Only for a pod whose owner or watchers are told too, so a stream's pods pay nothing.
        self.on_watched_start: Signal[LivePod] = Signal()
        self.on_terminating: Signal[LivePod] = Signal()
        # Whether a finalizer keeps a pod that is about to go.
        self.keeps: Callable[[LivePod, Cause], bool] | None = None

    def create(
        self,
        template: PodTemplate,
        name: str,
        owner: PodOwner | None = None,
        patch: Json | None = None,
        runtime_ms: int | None = None,
    ) -> LivePod:
        """Admit a pod and send it to the scheduler, or to the node that it names. Raises Refused.

        `patch` is a merge patch for this pod alone, applied after admission.
        """
        blueprint = self._cluster.blueprints.admit(template, owner, patch)
        if self.admission_checks or blueprint.spec.shape.claims:
            self.run_admission_checks(blueprint)
        pod = self.register(blueprint, name, owner, runtime_ms)
        if blueprint.spec.node_name:
            self._cluster.binder.bind_directly(pod, blueprint.spec.node_name)
        else:
            self._dispatcher.enqueue(pod)
        return pod

    def run_admission_checks(self, blueprint: Blueprint) -> None:
        """Raises Refused."""
        self.admission_checks.notify(blueprint)
        if blueprint.spec.shape.claims:
            self.before_create_with_claims.notify(blueprint)

    def register(
        self, blueprint: Blueprint, name: str, owner: PodOwner | None, runtime_ms: int | None
    ) -> LivePod:
        """Make a pod exist, without sending it anywhere yet. Raises Refused."""
        key = f"{blueprint.spec.shape.namespace}/{name}"
        if key in self.by_key:
            raise Refused(f'pods "{name}" already exists')
        number, now_ms = self.created, self._clock.now_ms
        if number >= self._guard.most_pods:
            self._guard.too_many_pods(owner.workload if owner else key, now_ms)
        self.created += 1
        self.unfinished += 1
        pod = LivePod(number, name, blueprint, owner, now_ms, runtime_ms)
        self.by_key[key] = blueprint.pods[number] = pod
        if owner is not None:
            owner.pods[number] = pod
        self._journal.pod_names.append(name)
        self._write(
            (now_ms, RowKind.POD_CREATED, number, NONE, blueprint.value, blueprint.patch_value)
        )
        if blueprint.has_start_watchers:
            self.notify(pod, PodChange.ADDED)
        return pod

    def set_owner(self, pod: LivePod, owner: PodOwner | None) -> None:
        """Adopt or release a pod. Neither owner is told: one of them is the caller."""
        self.before_change.notify(pod)
        if pod.owner is not None:
            del pod.owner.pods[pod.id]
        pod.owner = owner
        if owner is not None:
            owner.pods[pod.id] = pod
        self._set_blueprint(pod, self._cluster.blueprints.with_owner(pod.blueprint, owner))

    def edit(self, pod: LivePod, manifest: Json) -> None:
        """Replace a pod's admitted manifest. Raises InvalidInput."""
        self.before_change.notify(pod)
        before, old_shape = pod.blueprint, pod.shape
        self._set_blueprint(pod, self._cluster.blueprints.edited(before, manifest, pod.owner))
        pod.shape = pod.blueprint.spec.shape
        if not pod.finished and not self._cluster.binder.is_unqueued(pod):
            self._dispatcher.update_pod(pod, old_shape)
        for watcher in before.watchers:
            if watcher not in pod.blueprint.watchers:
                watcher(pod, PodChange.REMOVED)
        for watcher in pod.blueprint.watchers:
            if watcher not in before.watchers:
                watcher(pod, PodChange.ADDED)
        if pod.owner is not None:
            pod.owner.wake()

    def assign_node(self, pod: LivePod, node: LiveNode, started_ms: int) -> None:
        """From now on the pod holds its requests on this node."""
        self.bound += 1
        pod.node, pod.node_name, pod.started_ms = node, node.name, started_ms
        node.pods[pod.id] = pod
        node.free -= pod.blueprint.size.packed

    def bind(self, pod: LivePod, node: LiveNode, offset: int, ties: int) -> None:
        """The kubelet has admitted the pod. `offset` and `ties` are of the search for its node."""
        now_ms = self._clock.now_ms
        self.assign_node(pod, node, now_ms)
        if pod.gpu_devices:
            self.record(pod, RowKind.POD_DEVICES, pod.gpu_devices)
        self._write((now_ms, RowKind.POD_BOUND, pod.id, node.id, offset, ties))
        if pod.blueprint.has_start_watchers:
            self.notify(pod, PodChange.BOUND)
        self._cluster.kubelet.start(pod, node)
        if node.on_pod_change:
            node.on_pod_change.notify(pod, node, PodChange.BOUND)

    def mark_running(self, pod: LivePod, ready: bool) -> None:
        assert pod.node is not None
        if self.before_readiness_change:
            self.before_readiness_change.notify(pod)
        now_ms = self._clock.now_ms
        pod.running = True
        pod.ready, pod.ready_since_ms = ready, now_ms
        self._write((now_ms, RowKind.POD_RUNNING, pod.id, pod.node.id, pod.address, ready))
        if pod.blueprint.has_start_watchers:
            self.on_watched_start.notify(pod)
            self.notify(pod, PodChange.RUNNING)

    def set_ready(self, pod: LivePod, ready: bool) -> None:
        if pod.ready != ready:
            if self.before_readiness_change:
                self.before_readiness_change.notify(pod)
            pod.ready, pod.ready_since_ms = ready, self._clock.now_ms
            self.record(pod, RowKind.POD_READY if ready else RowKind.POD_NOT_READY)
            self.notify(pod, PodChange.READINESS)

    def finish(
        self, pod: LivePod, exit_code: int, why: int = NONE, node: LiveNode | None = None
    ) -> None:
        """The pod has exited: by itself, unless there is a `why`."""
        node = node or pod.node
        node_id = NONE if node is None else node.id
        self._write((self._clock.now_ms, RowKind.POD_FINISHED, pod.id, node_id, exit_code, why))
        pod.exit_code = exit_code
        if node is not None:
            node.finished_pods[pod.id] = pod
        self._release(pod)
        if pod.blueprint.watchers or (pod.owner is not None and pod.owner.watches_exits):
            self.notify(pod, PodChange.FINISHED)
        if pod.terminating:
            self.remove(pod)

    def finish_dumped(self, pod: LivePod, exit_code: int, node: LiveNode | None, why: Json) -> None:
        """A dump shows the pod as finished. `why` has the reason and message of its status."""
        self.finish(pod, exit_code, self._journal.value(why) if why else NONE, node)

    def fail(
        self,
        pod: LivePod,
        cause: Cause,
        reason: str,
        message: str,
        *,
        exit_code: int = 137,
        node: LiveNode | None = None,
    ) -> None:
        """The kubelet has rejected or stopped the pod. Give `node` for one that it rejected."""
        self._note_disruption(pod, cause)
        why = self._journal.value({"cause": int(cause), "reason": reason, "message": message})
        self.finish(pod, exit_code, why, node)

    def delete(self, pod: LivePod, cause: Cause, grace_ms: int | None = None) -> None:
        """Delete a pod as the API does: one that is on a node is terminating until it stops."""
        if pod.terminating or pod.gone:
            return
        if grace_ms is None:
            grace_ms = pod.blueprint.spec.grace_ms
        if pod.node is None or not grace_ms:
            self.remove(pod, cause)
            return
        self._note_disruption(pod, cause)
        pod.terminating = True
        self.record(pod, RowKind.POD_TERMINATING, grace_ms, cause)
        self._dispatcher.mark_terminating(pod)
        self.on_terminating.notify(pod)
        self.notify(pod, PodChange.TERMINATING)
        self._cluster.kubelet.stop(pod, grace_ms)
        if pod.node is not None and pod.node.on_pod_change:
            pod.node.on_pod_change.notify(pod, pod.node, PodChange.TERMINATING)

    def remove(self, pod: LivePod, cause: Cause = Cause.DELETED) -> None:
        """The pod is gone at once. A pod that was disrupted earlier keeps that cause."""
        if pod.gone or (self.keeps is not None and self.keeps(pod, cause)):
            return
        if not pod.finished:
            self._note_disruption(pod, cause)
        self.record(pod, RowKind.POD_GONE, cause if pod.cause is None else pod.cause)
        pod.gone = True
        if not pod.finished:
            self._release(pod)
        elif node := self._cluster.nodes.by_name.get(pod.node_name or ""):
            node.finished_pods.pop(pod.id, None)
        del self.by_key[pod.key], pod.blueprint.pods[pod.id]
        if pod.owner is not None:
            del pod.owner.pods[pod.id]
        self.notify(pod, PodChange.REMOVED)

    def record(self, pod: LivePod, kind: int, a: int = NONE, b: int = NONE) -> None:
        node = NONE if pod.node is None else pod.node.id
        self._write((self._clock.now_ms, kind, pod.id, node, a, b))

    def event(
        self, pod: LivePod, reason: str, message: str, *, source: str, warning: bool = False
    ) -> None:
        entry = self._cluster.reports.event_value(reason, message, source, warning)
        self.record(pod, RowKind.POD_EVENT, entry)

    def notify(self, pod: LivePod, change: int) -> None:
        if pod.owner is not None:
            pod.owner.pod_changed(pod, change)
        for watcher in pod.blueprint.watchers:
            watcher(pod, change)

    def _release(self, pod: LivePod) -> None:
        self.unfinished -= 1
        pod.running = pod.ready = False
        node = pod.node
        if node is None:
            self._cluster.binder.withdraw(pod)
            return
        self._dispatcher.remove_pod(pod)
        del node.pods[pod.id]
        node.free += pod.blueprint.size.packed
        pod.node = None
        self._cluster.kubelet.release(pod, node)
        if node.on_pod_change:
            node.on_pod_change.notify(pod, node, PodChange.REMOVED)

    def _note_disruption(self, pod: LivePod, cause: Cause) -> None:
        self.before_change.notify(pod)
        if pod.cause is None:
            pod.cause = cause
            if pod.owner is not None and pod.owner.replaces(pod):
                self.record(pod, RowKind.POD_REPLACED)
                self._guard.note_replacement(pod, pod.owner, self._clock.now_ms)
            elif cause == Cause.NODE_REMOVED and pod.blueprint.spec.mirror:
                self.record(pod, RowKind.POD_REPLACED)  # It is part of its node, and no loss.

    def _set_blueprint(self, pod: LivePod, blueprint: Blueprint) -> None:
        del pod.blueprint.pods[pod.id]
        pod.blueprint, blueprint.pods[pod.id] = blueprint, pod
        self.record(pod, RowKind.POD_UPDATED, blueprint.value, blueprint.patch_value)
