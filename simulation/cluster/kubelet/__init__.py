"""What a node does with the pods that are bound to it.

A plain pod, as `PodPlan` defines it, has at most a timer for its exit as its `worker`. Any
other pod has a `PodWorker`.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from simulation.cluster.clock import Phase, Timer
from simulation.cluster.kubelet.admission import Refusal, is_critical, mismatch, shortage
from simulation.cluster.kubelet.agent import NodeAgent
from simulation.cluster.kubelet.folding import Folds
from simulation.cluster.kubelet.images import Images, canonical_name
from simulation.cluster.kubelet.mounts import Mounts
from simulation.cluster.kubelet.plans import Planner, PodPlan
from simulation.cluster.kubelet.pressure import MemoryPressure, pressure_refusal
from simulation.cluster.kubelet.steps import Notice, stopping
from simulation.cluster.kubelet.worker import PodWorker, is_awaited
from simulation.cluster.live import Blueprint, LiveNode, LivePod
from simulation.journal import NONE
from simulation.model.quantities import Amounts

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster


class Kubelet:
    """One for the whole cluster."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._clock = cluster.clock
        self._pods = cluster.pods
        self._addresses = cluster.pod_addresses
        self.images = Images(cluster)
        self.pressure = MemoryPressure(cluster)
        self.folds = Folds(cluster)
        self._planner = Planner(cluster, self.images)
        self._mounts = Mounts(cluster, self._mounted)
        self._without_address: dict[int, PodWorker] = {}
        self._removals: dict[int, Timer] = {}
        self._event_values: dict[Notice, int] = {}
        self._on_exit = self._exit  # Bound once, and not for each of 100,000 timers.

    # -- Nodes

    def add_node(self, node: LiveNode) -> None:
        node.agent = NodeAgent(set(map(canonical_name, node.spec.images)))

    def fail_node(self, node: LiveNode) -> None:
        """Its containers run on unseen. Whatever falls due waits for the node to recover."""
        self.folds.unfold_pods(node.pods.values())

    def recover_node(self, node: LiveNode) -> None:
        agent: NodeAgent = node.agent
        overdue, agent.overdue = agent.overdue, []
        for act in overdue:
            act()
        for pod in list(node.pods.values()):
            if pod.running:
                ready = pod.worker.ready if isinstance(pod.worker, PodWorker) else True
                self._pods.set_ready(pod, ready)

    def end_run(self) -> None:
        self._planner.warn_of_unused_behaviors()
        self.images.warn_of_unused()

    # -- Pods

    def refusal(self, pod: LivePod, node: LiveNode) -> Refusal | None:
        """Why the node will not take the pod, if it will not."""
        if node.agent.relief is not None and (refusal := pressure_refusal(pod)):
            return refusal
        refusal = shortage(pod, node)
        if refusal is None:
            return mismatch(pod, node)
        if is_critical(pod):
            self.cluster.reports.warn(
                f"{node.key} refused a critical pod for want of room: "
                "a kubelet's own preemption of other pods is not simulated"
            )
        return refusal

    def start(self, pod: LivePod, node: LiveNode) -> None:
        """The pod has just been bound."""
        plan: PodPlan = pod.blueprint.plan or self._planner.plan(pod)
        if pod.shape.claims and self._mounts.fault(pod, node):
            pod.worker = PodWorker(self, pod, node, plan)
            self._mounts.wait(pod.worker)
        elif not self._take_address(pod, node):
            pod.worker = PodWorker(self, pod, node, plan)
            self._wait_for_address(pod.worker)
        elif not (plan.plain and not node.failed and self._run_plain(pod, node, plan)):
            worker = pod.worker = PodWorker(self, pod, node, plan)
            worker.begin()

    def resume(self, pod: LivePod, node: LiveNode) -> None:
        """The pod was running before the simulation met it. Its runtime counts from now."""
        plan = self._planner.plan(pod)
        self._take_address(pod, node)
        if not (plan.plain_when_warm and self._run_plain(pod, node, plan)):
            self.images.store(node, plan.images)
            worker = pod.worker = PodWorker(self, pod, node, plan)
            self._pods.mark_running(pod, True)
            worker.take_over(self._clock.now_ms)

    def stop(self, pod: LivePod, grace_ms: int) -> None:
        """The pod is terminating."""
        if pod.node is None:
            return
        self._without_address.pop(pod.id, None)
        at_ms = self._clock.now_ms
        if not isinstance(pod.worker, PodWorker) or pod.worker.wind_down():
            at_ms = stopping(at_ms, grace_ms, self._planner.plan(pod).stop_ms).at_ms
        self._removals[pod.id] = self._clock.call_at(at_ms, Phase.KUBELET, self._remove, pod)

    def release(self, pod: LivePod, node: LiveNode) -> None:
        """The pod has finished or gone."""
        worker, pod.worker = pod.worker, None
        if isinstance(worker, PodWorker):
            worker.release()
            self._mounts.forget(worker)
            self._without_address.pop(pod.id, None)
        else:
            self._clock.cancel(worker)
        if pod.terminating:
            self._clock.cancel(self._removals.pop(pod.id, None))
        if not pod.blueprint.spec.host_network:
            self._addresses.release(pod.address)
            if self._without_address:
                self._pass_on_address()

    def edited(self, pod: LivePod, before: Blueprint) -> None:
        """A bound pod's labels or images have been changed in place."""
        if pod.node is not None and not pod.terminating:
            self._worker_of(pod, before).replan(self._planner.plan(pod))

    def set_usage(self, pod: LivePod, amounts: Amounts) -> None:
        """Have a running pod use these amounts, within its limits, until its container exits."""
        if pod.running:
            self._worker_of(pod, pod.blueprint).use(amounts)

    def usage(self, pod: LivePod) -> Amounts | None:
        """What a pod uses now, if that is known."""
        if not isinstance(pod.worker, PodWorker):
            return None
        pod.worker.interrupt()
        return pod.worker.usage

    def event_value(self, notice: Notice) -> int:
        value = self._event_values.get(notice)
        if value is None:
            reason, message, warning = notice
            value = self.cluster.reports.event_value(reason, message, "kubelet", warning)
            self._event_values[notice] = value
        return value

    # -- Plain pods

    def _run_plain(self, pod: LivePod, node: LiveNode, plan: PodPlan) -> bool:
        """Start a pod with no worker, unless its own runtime or usage calls for one."""
        if pod.usage is not None:
            return False
        runtime_ms = plan.runtime_ms if pod.runtime_ms is None else pod.runtime_ms
        if runtime_ms is not None:
            if not plan.ends_at_exit:
                return False
            clock = self._clock
            at_ms = clock.now_ms + runtime_ms
            pod.worker = clock.call_at(at_ms, Phase.KUBELET, self._on_exit, pod, is_awaited(pod))
        if not plan.image_names <= node.agent.images:
            self.images.store(node, plan.images)
        self._pods.mark_running(pod, True)
        return True

    def _exit(self, pod: LivePod) -> None:
        node = pod.node
        if node is None or isinstance(pod.worker, PodWorker):
            return
        if node.failed:
            node.agent.overdue.append(partial(self._exit, pod))
        else:
            self._pods.finish(pod, (pod.blueprint.plan or self._planner.plan(pod)).exit_code)

    def _worker_of(self, pod: LivePod, blueprint: Blueprint) -> PodWorker:
        """A plain pod gets a worker when something outside changes its course."""
        if isinstance(pod.worker, PodWorker):
            return pod.worker
        assert pod.node is not None
        self._clock.cancel(pod.worker)
        worker = pod.worker = PodWorker(self, pod, pod.node, self._planner.plan(pod, blueprint))
        worker.take_over(max(pod.started_ms or 0, pod.created_ms))
        if pod.terminating:
            worker.wind_down()
        return worker

    def _remove(self, pod: LivePod) -> None:
        if pod.node is not None and pod.node.failed:
            pod.node.agent.overdue.append(partial(self._remove, pod))
        else:
            self._pods.remove(pod)

    # -- Addresses

    def _take_address(self, pod: LivePod, node: LiveNode) -> bool:
        if pod.blueprint.spec.host_network:
            pod.address = node.address
        elif pod.address == NONE:
            pod.address = self._addresses.allocate_next() or NONE
        return pod.address != NONE

    def _mounted(self, worker: PodWorker) -> None:
        if self._take_address(worker.pod, worker.node):
            worker.begin()
        else:
            self._wait_for_address(worker)

    def _wait_for_address(self, worker: PodWorker) -> None:
        self._without_address[worker.pod.id] = worker
        cause = f"no IP addresses available in range {self._addresses.subnet}"
        worker.wait_for_sandbox(f"Failed to create pod sandbox: {cause}")

    def _pass_on_address(self) -> None:
        worker = next(iter(self._without_address.values()))
        if self._take_address(worker.pod, worker.node):
            del self._without_address[worker.pod.id]
            self._clock.call_at(self._clock.now_ms, Phase.KUBELET, PodWorker.begin, worker)
