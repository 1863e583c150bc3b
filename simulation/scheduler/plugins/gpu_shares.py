"""A share of a GPU must fit on one device, and a whole GPU must be idle.

This is part of NodeResourcesFit here. Kubernetes itself knows only whole GPUs.
"""

from collections.abc import Iterator

from simulation.model.pods import Pod
from simulation.model.quantities import GPU, GPU_MILLI_PER_DEVICE
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Mask
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.scheduler.steps import FilterStep


class GpuDeviceFit(FilterStep):
    def __init__(self, cache: Cache, shape: PodShape) -> None:
        self._columns = cache.columns
        self._need_milli = gpu_need_milli(shape)
        self._devices = shape.requests.get(GPU, 1)
        self._index = cache.columns.index_of(GPU)

    @classmethod
    def if_needed(cls, cache: Cache, shape: PodShape) -> "GpuDeviceFit | None":
        shared = shape.gpu_milli or (cache.pod_index.shares_gpus and GPU in shape.requests)
        return cls(cache, shape) if shared else None

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        yield Rejection(
            f"Insufficient {GPU}",
            self.blocked(pod),
            self._columns.allocatable[self._index] >= self._devices,
            self._detail,
        )

    def blocked(self, pod: Pod) -> Mask:
        return self._columns.gpu_largest_free_milli < self._need_milli

    def concerns(self, other: PodShape) -> bool:
        return gpu_need_milli(other) > 0

    def _detail(self, row: int) -> str:
        asks = self._need_milli / GPU_MILLI_PER_DEVICE
        free = self._columns.gpu_largest_free_milli[row] / GPU_MILLI_PER_DEVICE
        return f"asks {asks:g} {GPU}, {free:g} free in one piece"
