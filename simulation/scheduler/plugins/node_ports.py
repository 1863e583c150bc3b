"""Two pods on one node cannot listen on the same host port."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from simulation.model.pods import Pod
from simulation.model.shapes import HostPort, PodShape
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.pod_index import PodQuery
from simulation.scheduler.state.tokens import Token, TokenIndex
from simulation.scheduler.steps import FilterStep, FrameworkPlugin


class NodePorts(FrameworkPlugin):
    points = ("filter",)

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        return FreePorts(self.cache, shape) if shape.host_ports else None


@dataclass(frozen=True, slots=True)
class _Listening(PodQuery):
    ports: tuple[HostPort, ...]

    def anchors(self, index: TokenIndex[Any]) -> Iterable[Token]:
        return [port.port for port in self.ports]

    def weight(self, shape: PodShape) -> int:
        return bool(self.clashes(shape))

    def clashes(self, shape: PodShape) -> list[HostPort]:
        return [port for port in self.ports if any(map(port.conflicts_with, shape.host_ports))]


class FreePorts(FilterStep):
    def __init__(self, cache: Cache, shape: PodShape) -> None:
        self._infos = cache.topology.infos
        self._query = _Listening(shape.host_ports)
        self.counters = [cache.pod_index.counter(self._query, cache.topology.each_node)]
        self._counts = self.counters[0].counts[:-1]

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        reason = "node(s) didn't have free ports for the requested pod ports"
        yield Rejection(reason, self._counts > 0, True, self._detail)

    def _detail(self, row: int) -> str:
        info = self._infos[row]
        return ", ".join(
            f"port {port.port}/{port.protocol} is taken by {other.key}"
            for other in (*info.pods, *info.nominees)
            for port in self._query.clashes(other.shape)
        )
