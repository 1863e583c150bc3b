"""What a node does with the pods that are bound to it.

A simple pod, one without probes, delays, restarts or usage, needs only a timer for its exit. Any
other pod gets a `PodRunner`.
"""

from functools import partial

from simulation.cluster.core import Blueprint, Cluster, LiveNode, LivePod, Stage, Timer
from simulation.cluster.core.signal import Signal
from simulation.cluster.kubelet.admission import NodeRejection, is_critical, mismatch, shortage
from simulation.cluster.kubelet.crash_loops import CrashLoops
from simulation.cluster.kubelet.images import ImagePuller
from simulation.cluster.kubelet.lifecycles import Lifecycles, PodLifecycle
from simulation.cluster.kubelet.measured import MeasuredUsage
from simulation.cluster.kubelet.mounts import Mounts
from simulation.cluster.kubelet.pressure import MemoryPressure, pressure_rejection
from simulation.cluster.kubelet.runner import PodRunner
from simulation.cluster.kubelet.steps import KubeletEvent, exit_after_stop
from simulation.journal import NONE
from simulation.model.quantities import Amounts


class Kubelet:
    """One instance acts for every node."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._clock = cluster.clock
        self._pods = cluster.pods
        self._addresses = cluster.pod_addresses
        self.images = ImagePuller(cluster)
        self.pressure = MemoryPressure(cluster)
        self.crash_loops = CrashLoops(cluster)
        self.lifecycles = Lifecycles(cluster, self.images)
        self.measured = MeasuredUsage(cluster) or None
        self.on_node_down_or_up: Signal[LiveNode] = Signal()
        self.mounts = Mounts(cluster, self._mounted)
        self.on_recover: Signal[LiveNode] = Signal()
        self._without_address: dict[int, PodRunner] = {}
        self._removals: dict[int, Timer] = {}
        self._event_values: dict[KubeletEvent, int] = {}
        self._usage_values: dict[tuple[object, ...], int] = {}
        self._on_exit = self._exit  # Bound once, and not for each of 100,000 timers.

    # -- Nodes

    def add_node(self, node: LiveNode) -> None:
        node.kubelet.images |= self.images.bits(node.spec.images)

    def fail_node(self, node: LiveNode) -> None:
        """Its containers use nothing, but do not exit. What falls due waits until it recovers."""
        self.crash_loops.catch_up_pods(node.pods.values())
        self._node_went_down_or_up(node)

    def recover_node(self, node: LiveNode) -> None:
        self.on_recover.notify(node)
        state = node.kubelet
        overdue, state.overdue = state.overdue, []
        for act in overdue:
            act()
        for pod in list(node.pods.values()):
            if pod.running:
                ready = pod.runner.ready if isinstance(pod.runner, PodRunner) else True
                self._pods.set_ready(pod, ready)
        self._node_went_down_or_up(node)

    def _node_went_down_or_up(self, node: LiveNode) -> None:
        for pod in node.pods.values():
            if isinstance(pod.runner, PodRunner):
                pod.runner.catch_up()
                pod.runner.publish_usage()
        self.on_node_down_or_up.notify(node)

    def end_run(self) -> None:
        self.lifecycles.warn_of_unused_behaviors()
        self.images.warn_of_unused()

    # -- Pods

    def rejection(self, pod: LivePod, node: LiveNode) -> NodeRejection | None:
        """The reason and message with which the node rejects the pod, or `None` to admit it."""
        if node.kubelet.pressure_timer is not None and (rejection := pressure_rejection(pod)):
            return rejection
        size = pod.blueprint.size
        has_room = (node.free + size.probe) & size.guards == size.guards
        if has_room and pod.blueprint.only_needs_room and not node.has_no_execute_taint:
            return None
        rejection = shortage(pod, node, has_room=has_room)
        if rejection is None:
            return mismatch(pod, node)
        if is_critical(pod):
            what = "A kubelet's own preemption of other pods"
            instead = "the node refused a critical pod for want of room"
            self.cluster.reports.not_simulated(node.key, what, instead)
        return rejection

    def start(self, pod: LivePod, node: LiveNode) -> None:
        """The pod has just been bound."""
        lifecycle = self.lifecycles.known.get(pod.blueprint.spec) or self.lifecycles.of(pod)
        if self.measured is not None:
            lifecycle = self.measured.assign(pod, node, lifecycle, was_running=False)
        if pod.shape.claims and self.mounts.error(pod, node):
            pod.runner = PodRunner(self, pod, node, lifecycle)
            self.mounts.wait(pod.runner)
        elif not self._take_address(pod, node):
            pod.runner = PodRunner(self, pod, node, lifecycle)
            self._wait_for_address(pod.runner)
        elif not (lifecycle.simple and not node.failed and self._run_simple(pod, node, lifecycle)):
            runner = pod.runner = PodRunner(self, pod, node, lifecycle)
            runner.begin()

    def resume(self, pod: LivePod, node: LiveNode) -> None:
        """The pod was running before the run began. Its runtime counts from now."""
        lifecycle = self.lifecycles.of(pod)
        if self.measured is not None:
            lifecycle = self.measured.assign(pod, node, lifecycle, was_running=True)
        self._take_address(pod, node)
        if not (lifecycle.simple_when_resumed and self._run_simple(pod, node, lifecycle)):
            well = [each.image for each in lifecycle.containers if each.fault is None]
            self.images.store(node, well)
            runner = pod.runner = PodRunner(self, pod, node, lifecycle)
            self._pods.mark_running(pod, len(well) == len(lifecycle.containers))
            runner.resume(self._clock.now_ms)

    def stop(self, pod: LivePod, grace_ms: int) -> None:
        """The pod is terminating."""
        if pod.node is None:
            return
        self._without_address.pop(pod.id, None)
        if self.measured is not None:
            self.measured.release(pod)
        at_ms = self._clock.now_ms
        if not isinstance(pod.runner, PodRunner) or pod.runner.begin_termination():
            at_ms = exit_after_stop(at_ms, grace_ms, self.lifecycles.of(pod).stop_ms).at_ms
        self._removals[pod.id] = self._clock.call_at(at_ms, Stage.KUBELET, self._remove, pod)

    def release(self, pod: LivePod, node: LiveNode) -> None:
        """The pod has finished or gone."""
        runner, pod.runner = pod.runner, None
        if runner is None:
            if pod.exit_timer is not None:
                self._clock.cancel(pod.exit_timer)
                pod.exit_timer = None
        elif isinstance(runner, PodRunner):
            runner.release()
            if self.measured is not None:
                self.measured.release(pod)
            self.mounts.forget(runner)
            self._without_address.pop(pod.id, None)
        if pod.terminating:
            self._clock.cancel(self._removals.pop(pod.id, None))
        if not pod.blueprint.spec.host_network:
            self._addresses.release(pod.address)
            if self._without_address:
                self._give_freed_address()

    def edited(self, pod: LivePod, before: Blueprint) -> None:
        """A bound pod's labels or images have been changed in place."""
        if pod.node is not None and not pod.terminating:
            self._runner_of(pod, before).set_lifecycle(self.lifecycles.of(pod))

    def set_usage(self, pod: LivePod, amounts: Amounts) -> None:
        """Have a running pod use these amounts, within its limits, until its container exits.

        Its use of other resources stays. Never change `amounts` afterwards.
        """
        if pod.running:
            runner = pod.runner
            if not isinstance(runner, PodRunner):
                runner = self._runner_of(pod, pod.blueprint)
            runner.set_usage(amounts)

    def usage(self, pod: LivePod) -> Amounts | None:
        """What a pod uses now, if that is known."""
        if not isinstance(pod.runner, PodRunner):
            return None
        if pod.runner.in_crash_loop:
            pod.runner.catch_up()
        return pod.runner.usage

    def set_working(self, pod: LivePod, is_working: bool) -> None:
        """A running pod that is not working does not reach its exit. Its runtime begins anew."""
        self._runner_of(pod, pod.blueprint).set_working(is_working)

    def lifecycle_of(self, pod: LivePod) -> PodLifecycle:
        """Its own, whose limits may follow from what its containers were measured at."""
        runner = pod.runner
        return runner.lifecycle if isinstance(runner, PodRunner) else self.lifecycles.of(pod)

    def event_value(self, event: KubeletEvent) -> int:
        value = self._event_values.get(event)
        if value is None:
            reason, message, warning = event
            value = self.cluster.reports.event_value(reason, message, "kubelet", warning)
            self._event_values[event] = value
        return value

    def usage_value(self, usage: Amounts) -> int:
        value = self._usage_values.get(key := (*usage, *usage.values()))
        if value is None:
            value = self._usage_values[key] = self.cluster.journal.value(dict(usage))
        return value

    # -- Simple pods

    def _run_simple(self, pod: LivePod, node: LiveNode, lifecycle: PodLifecycle) -> bool:
        """Start a pod without a runner. False if its own runtime or usage needs one after all."""
        if pod.usage is not None:
            return False
        runtime_ms = lifecycle.runtime_ms if pod.runtime_ms is None else pod.runtime_ms
        if runtime_ms is not None:
            if not lifecycle.ends_at_exit:
                return False
            clock, one_off = self._clock, pod.owner is None or pod.owner.one_off
            at_ms = clock.now_ms + runtime_ms
            pod.exit_timer = clock.call_at(at_ms, Stage.KUBELET, self._on_exit, pod, one_off)
        if lifecycle.image_bits & self.images.noticed:
            self.images.store(node, lifecycle.images)
        else:
            node.kubelet.images |= lifecycle.image_bits
        self._pods.mark_running(pod, True)
        return True

    def _exit(self, pod: LivePod) -> None:
        node = pod.node
        if node is None or pod.runner is not None:
            return
        if node.failed:
            node.kubelet.overdue.append(partial(self._exit, pod))
            return
        pod.exit_timer = None
        lifecycle = self.lifecycles.known.get(pod.blueprint.spec) or self.lifecycles.of(pod)
        self._pods.finish(pod, lifecycle.exit_code)

    def _runner_of(self, pod: LivePod, blueprint: Blueprint) -> PodRunner:
        """A simple pod gets a runner as soon as it is edited or given usage."""
        if isinstance(pod.runner, PodRunner):
            return pod.runner
        assert pod.node is not None
        self._clock.cancel(pod.exit_timer)
        runner = pod.runner = PodRunner(self, pod, pod.node, self.lifecycles.of(pod, blueprint))
        runner.resume(max(pod.started_ms or 0, pod.created_ms))
        if pod.terminating:
            runner.begin_termination()
        return runner

    def _remove(self, pod: LivePod) -> None:
        if pod.node is not None and pod.node.failed:
            pod.node.kubelet.overdue.append(partial(self._remove, pod))
        else:
            self._pods.remove(pod)

    # -- Addresses

    def _take_address(self, pod: LivePod, node: LiveNode) -> bool:
        if pod.blueprint.spec.host_network:
            pod.address = node.address
        elif pod.address == NONE:
            pod.address = self._addresses.allocate_next() or NONE
        return pod.address != NONE

    def _mounted(self, runner: PodRunner) -> None:
        if self._take_address(runner.pod, runner.node):
            runner.begin()
        else:
            self._wait_for_address(runner)

    def _wait_for_address(self, runner: PodRunner) -> None:
        self._without_address[runner.pod.id] = runner
        cause = f"no IP addresses available in range {self._addresses.subnet}"
        message = f"Failed to create pod sandbox: {cause}"
        runner.report(KubeletEvent("FailedCreatePodSandBox", message, True))

    def _give_freed_address(self) -> None:
        runner = next(iter(self._without_address.values()))
        if self._take_address(runner.pod, runner.node):
            del self._without_address[runner.pod.id]
            self._clock.call_at(self._clock.now_ms, Stage.KUBELET, PodRunner.begin, runner)
