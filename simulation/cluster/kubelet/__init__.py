"""What a node does with the pods that are bound to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simulation.cluster.clock import Phase
from simulation.cluster.kubelet.admission import Refusal, mismatch, shortage
from simulation.cluster.live import Blueprint, LiveNode, LivePod
from simulation.journal import NONE

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster


class Kubelet:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self._pods = cluster.pods

    def add_node(self, node: LiveNode) -> None:
        pass

    def refusal(self, pod: LivePod, node: LiveNode) -> Refusal | None:
        return shortage(pod, node) or mismatch(pod, node)

    def start(self, pod: LivePod, node: LiveNode) -> None:
        if not node.failed:
            self.resume(pod, node)

    def resume(self, pod: LivePod, node: LiveNode) -> None:
        spec, owner = pod.blueprint.spec, pod.owner
        if spec.host_network:
            pod.address = node.address
        elif pod.address == NONE:
            pod.address = self._cluster.pod_addresses.allocate_next() or NONE
        runtime_ms = spec.runtime_ms if pod.runtime_ms is None else pod.runtime_ms
        if runtime_ms is None and spec.shape.owner and spec.shape.owner.kind == "Job":
            runtime_ms = 60_000
        if runtime_ms is not None and (spec.restart_policy or spec.shape.owner) != "Always":
            at_ms = self._clock.now_ms + runtime_ms
            one_off = owner is None or owner.one_off
            pod.worker = self._clock.call_at(at_ms, Phase.KUBELET, self._exit, pod, one_off)
        self._pods.mark_running(pod, True)

    def stop(self, pod: LivePod, grace_ms: int) -> None:
        self._clock.cancel(pod.worker)
        if pod.node is not None and not pod.node.failed:
            at_ms = self._clock.now_ms + grace_ms
            pod.worker = self._clock.call_at(at_ms, Phase.KUBELET, self._pods.remove, pod)

    def release(self, pod: LivePod, node: LiveNode) -> None:
        self._clock.cancel(pod.worker)
        if not pod.blueprint.spec.host_network:
            self._cluster.pod_addresses.release(pod.address)

    def edited(self, pod: LivePod, before: Blueprint) -> None:
        pass

    def fail_node(self, node: LiveNode) -> None:
        for pod in node.pods.values():
            self._clock.cancel(pod.worker)

    def recover_node(self, node: LiveNode) -> None:
        for pod in list(node.pods.values()):
            if pod.terminating:
                self._pods.remove(pod)
            elif pod.running:
                self._pods.set_ready(pod, True)
            else:
                self.start(pod, node)

    def _exit(self, pod: LivePod) -> None:
        self._pods.finish(pod, 0)
