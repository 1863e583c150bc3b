"""A node's GPUs, device by device. A pod takes a share of one device, or whole idle ones."""

from typing import NamedTuple

from simulation.model.quantities import GPU, GPU_MILLI_PER_DEVICE
from simulation.model.shapes import PodShape
from simulation.scheduler.state.node_info import NodeInfo

# A pod's devices are the bits of an int64. Any further GPUs can only be taken whole.
MAX_TRACKED_DEVICES = 63


def gpu_need_milli(shape: PodShape) -> int:
    return shape.gpu_milli or shape.requests.get(GPU, 0) * GPU_MILLI_PER_DEVICE


class Devices(NamedTuple):
    """`idle` is how many GPUs nobody uses, counting any that are not tracked."""

    free_milli: list[int]
    idle: int

    @classmethod
    def of(cls, info: NodeInfo) -> "Devices":
        count = info.node.allocatable.get(GPU, 0)
        free = [GPU_MILLI_PER_DEVICE] * min(count, MAX_TRACKED_DEVICES)
        tracked = (1 << len(free)) - 1
        without_devices = []
        for pod, footprint in info.pods.items():
            if pod.gpu_devices:
                share = footprint.shape.gpu_milli or GPU_MILLI_PER_DEVICE
                bits = pod.gpu_devices & tracked
                while bits:
                    device = bits.bit_length() - 1
                    free[device] -= share
                    bits ^= 1 << device
            elif footprint.uses_gpus:
                without_devices.append(footprint.shape)
        untracked = count - len(free)
        # Nominees, and pods that were bound although they did not fit, have no devices.
        for shape in without_devices:
            whole = shape.requests.get(GPU, 0)
            spare = min(whole, untracked)
            untracked -= spare
            share = shape.gpu_milli or GPU_MILLI_PER_DEVICE
            for _ in range(min(len(free), 1 if shape.gpu_milli else whole - spare)):
                fitting = [left for left in free if left >= share]
                free[free.index(min(fitting) if fitting else max(free))] -= share
        if free and min(free) < 0:
            free = [max(left, 0) for left in free]
        return cls(free, untracked + free.count(GPU_MILLI_PER_DEVICE))

    @property
    def largest_free_milli(self) -> int:
        """The most that one more pod could take."""
        return self.idle * GPU_MILLI_PER_DEVICE or max(self.free_milli, default=0)

    def choose(self, shape: PodShape) -> int:
        """A bit for the fullest device that has the share, or for the first idle ones; else 0."""
        share = shape.gpu_milli or GPU_MILLI_PER_DEVICE
        wanted = 1 if shape.gpu_milli else shape.requests.get(GPU, 0)
        fitting = sorted([(left, at) for at, left in enumerate(self.free_milli) if left >= share])
        return sum([1 << at for _, at in fitting[:wanted]]) if len(fitting) >= wanted else 0
