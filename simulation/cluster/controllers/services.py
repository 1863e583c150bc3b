"""Service: its cluster IP, and endpoints that follow the ready pods."""

from ipaddress import IPv4Address

from simulation.cluster.core import Cluster, Controller, LivePod, PodChange
from simulation.cluster.core.addresses import parse_address
from simulation.cluster.core.skipping import skip_always
from simulation.journal import NONE, RowKind
from simulation.model.services import Service


class ServiceController(Controller[Service]):
    source = "ipallocator"

    def __init__(self, cluster: Cluster, obj: Service) -> None:
        super().__init__(cluster, obj)
        self.address: int | None = None
        self.endpoints: dict[int, LivePod] = {}
        # If all its ports are named, a pod serves only with one of them.
        self._named_ports: set[tuple[int | str, str]] | None = None
        self._key_value = cluster.journal.value(self.key)

    def start(self) -> None:
        if self.obj.cluster_ip:
            self.sync()
        else:
            self.wake()  # After every Service of this instant that names its address.
        self._follow_pods()

    def update(self, obj: Service) -> None:
        self.obj = obj
        self._follow_pods()
        self.wake()

    def stop(self) -> None:
        super().stop()
        for pod in list(self.endpoints.values()):
            self._pod_changed(pod, PodChange.REMOVED)
        if self.address is not None:
            self.cluster.service_addresses.release(self.address)
            for other in self.cluster.store.of_kind("Service"):
                self.cluster.store.controllers[other.meta.key].wake()
        self.cluster.reports.unstuck(self.key, "address")

    def sync(self) -> None:
        if self.address is not None or not self.obj.needs_ip:
            return
        pool, wanted = self.cluster.service_addresses, parse_address(self.obj.cluster_ip)
        if wanted is None:
            self.address = pool.allocate_next()
            problem = f"failed to allocate a serviceIP: range is full ({pool.subnet})"
        else:
            # A dump's address from another subnet cannot clash with ours, so it stands.
            self.address = wanted if wanted not in pool or pool.allocate(wanted) else None
            problem = (
                f"failed to allocate IP {self.obj.cluster_ip}: provided IP is already allocated"
            )
        reports = self.cluster.reports
        if self.address is None:
            reason = "ClusterIPNotAllocated"
            self.event(reason, problem, warning=True)
            reports.stuck(self.key, "address", reason, problem)
            self.cluster.store.patch_status(
                self.key, {"spec": {"clusterIP": None, "clusterIPs": None}}
            )
        else:
            text = str(IPv4Address(self.address))
            reports.unstuck(self.key, "address")
            self.cluster.store.patch_status(
                self.key, {"spec": {"clusterIP": text, "clusterIPs": [text]}}
            )

    def _follow_pods(self) -> None:
        ports = {(port.target, port.protocol) for port in self.obj.ports}
        is_numbered = not ports or any(isinstance(target, int) for target, _ in ports)
        self._named_ports = None if is_numbered else ports
        pods = self.watch_pods(self.obj.selector, self._pod_changed, skip_always)
        selected = {pod.id: pod for pod in pods}
        for number, pod in (self.endpoints | selected).items():
            self._pod_changed(pod, PodChange.ADDED if number in selected else PodChange.REMOVED)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        serves = change != PodChange.REMOVED and self._serves(pod)
        if serves == (pod.id in self.endpoints):
            return
        if serves:
            self.endpoints[pod.id] = pod
        else:
            del self.endpoints[pod.id]
        kind = RowKind.ENDPOINT_ADDED if serves else RowKind.ENDPOINT_REMOVED
        now_ms = self.cluster.clock.now_ms
        self.cluster.journal.write((now_ms, kind, self._key_value, NONE, pod.id, NONE))

    def _serves(self, pod: LivePod) -> bool:
        if not pod.running or pod.address == NONE:
            return False
        if not self.obj.publish_not_ready and (pod.terminating or not pod.ready):
            return False
        return self._named_ports is None or any(
            (port.name, port.protocol) in self._named_ports
            for container in pod.blueprint.spec.containers
            for port in container.ports
            if container.role != "init"
        )
