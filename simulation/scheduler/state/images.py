"""Which nodes hold which images."""

from dataclasses import dataclass, field

import numpy as np

from simulation.scheduler.arrays import Mask
from simulation.scheduler.state.node_info import NO_ROW, NodeInfo
from simulation.scheduler.state.topology import Topology


def with_tag(image: str) -> str:
    return image if image.rfind(":") > image.rfind("/") else f"{image}:latest"


@dataclass(slots=True)
class ImageState:
    """`size_bytes` is as the first node to hold the image reported it."""

    size_bytes: int
    nodes: dict[NodeInfo, None] = field(default_factory=dict)
    _mask: Mask | None = None
    _topology: Topology | None = None

    def add(self, info: NodeInfo) -> None:
        self.nodes[info] = None
        if self._mask is not None and NO_ROW < info.row < len(self._mask):
            self._mask[info.row] = True

    def where(self, topology: Topology) -> Mask:
        if self._mask is None or topology is not self._topology:
            self._topology, self._mask = topology, np.zeros(topology.size, np.bool_)
            self._mask[[info.row for info in self.nodes]] = True
        return self._mask


class Images:
    def __init__(self) -> None:
        self.by_name: dict[str, ImageState] = {}
        self._names: dict[NodeInfo, dict[str, None]] = {}

    def add(self, info: NodeInfo, name: str, size_bytes: int) -> bool:
        """Say whether this is the first node to hold the image."""
        if not size_bytes:
            return False
        is_first = name not in self.by_name
        if is_first:
            self.by_name[name] = ImageState(size_bytes)
        self.by_name[name].add(info)
        self._names.setdefault(info, {})[name] = None
        return is_first

    def remove_node(self, info: NodeInfo) -> None:
        for name in self._names.pop(info, ()):
            del self.by_name[name].nodes[info]
            if not self.by_name[name].nodes:
                del self.by_name[name]
