"""The resources of all nodes as arrays, with the nodes in search order."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from simulation.model.quantities import CPU, GPU, GPU_MILLI_PER_DEVICE, MEMORY, PODS
from simulation.model.shapes import PodShape
from simulation.model.taints import Taint
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.state.gpus import MAX_TRACKED_DEVICES, Devices
from simulation.scheduler.state.node_info import NO_ROW, NodeInfo

# Pseudo resources: volumes, and what NodeResourcesFit adds when it scores a container that requests
# no CPU or memory. Only the extra is stored, so that most pods change fewer columns.
SCORING_EXTRAS = {CPU: "cpu scoring extra", MEMORY: "memory scoring extra"}
VOLUMES = "mounted volumes"
PODS_INDEX = 0
_MOST_GPU_MILLI = 2**50 * GPU_MILLI_PER_DEVICE  # Fits an int64.

Element = TypeVar("Element", bound=np.generic)
Deltas = tuple[tuple[int, int], ...]


class Columns:
    """`allocatable` and `used` are indexed by resource, then by node.

    `taint_codes` has the number that `taint_lists` gives to each node's taints.
    A node's `generation` is the value of `clock` at its last change. The arrays are replaced
    when nodes come or go and when a resource is first seen, so do not keep them.
    """

    _changed: tuple[int, int, Rows]

    def __init__(self) -> None:
        self.infos: list[NodeInfo] = []
        self.names: list[str] = []
        self.clock = 0
        self.has_scoring_extras = False
        names = (PODS, CPU, MEMORY, *SCORING_EXTRAS.values(), VOLUMES)
        self.resources = {name: index for index, name in enumerate(names)}
        self.allocatable: Ints = np.zeros((len(names), 0), np.int64)
        self.used: Ints = np.zeros((len(names), 0), np.int64)
        self.generation: Ints = np.zeros(0, np.int64)
        self.gpu_largest_free_milli: Ints = np.zeros(0, np.int64)
        self.gpu_free_milli: Ints = np.zeros((0, 0), np.int64)
        self.cordoned: Mask = np.zeros(0, np.bool_)
        self.taint_codes: Ints = np.zeros(0, np.int64)
        self.taint_lists: dict[tuple[Taint, ...], int] = {(): 0}
        self._expose()

    def index_of(self, resource: str) -> int:
        if resource not in self.resources:
            self.resources[resource] = len(self.resources)
            self.allocatable = np.pad(self.allocatable, ((0, 1), (0, 0)))
            self.used = np.pad(self.used, ((0, 1), (0, 0)))
            self._expose()
        return self.resources[resource]

    def deltas_of(self, shape: PodShape) -> Deltas:
        """What one pod of this shape adds to `used`."""
        amounts = {**shape.requests, PODS: 1, VOLUMES: len(shape.claims) + len(shape.disks)}
        for resource, scoring_extra in SCORING_EXTRAS.items():
            scored = shape.bound_scoring_requests.get(resource, 0)
            amounts[scoring_extra] = scored - shape.requests.get(resource, 0)
            self.has_scoring_extras |= amounts[scoring_extra] != 0
        return tuple((self.index_of(name), amount) for name, amount in amounts.items() if amount)

    def lay_out(self, infos: list[NodeInfo]) -> None:
        """Give these nodes rows in this order. Nodes that had a row keep their amounts."""
        old_rows = np.array([info.row for info in infos], np.intp)
        self.allocatable = _rearranged(self.allocatable, old_rows, 1)
        self.used = _rearranged(self.used, old_rows, 1)
        self.gpu_largest_free_milli = _rearranged(self.gpu_largest_free_milli, old_rows, 0)
        self.gpu_free_milli = _rearranged(self.gpu_free_milli, old_rows, 0)
        self.cordoned = _rearranged(self.cordoned, old_rows, 0)
        self.taint_codes = _rearranged(self.taint_codes, old_rows, 0)
        self.generation = np.full(len(infos), self.clock, np.int64)
        self.infos = infos
        self.names = [info.name for info in infos]
        self._expose()
        for row in (old_rows != np.arange(len(infos))).nonzero()[0].tolist():
            infos[row].row = row
        for row in (old_rows == NO_ROW).nonzero()[0].tolist():
            for footprint in infos[row].pods.values():
                for index, amount in footprint.deltas:
                    self.cells[index][row] += amount
            self.read_node(infos[row])

    def add_aggregated_usage(self, shapes: list[Deltas], pod_shapes: Rows, pod_rows: Rows) -> None:
        """Add many pods' requests to `used` at once. These pods cannot be listed or removed."""
        amounts = np.zeros((len(self.resources), len(shapes)), np.int64)
        for shape, deltas in enumerate(shapes):
            for index, amount in deltas:
                amounts[index, shape] = amount
        for used, by_shape in zip(self.used, amounts, strict=True):
            np.add.at(used, pod_rows, by_shape[pod_shapes])

    def read_node(self, info: NodeInfo) -> None:
        allocatable, numbers = info.node.allocatable, self.taint_lists
        self.cordoned[info.row] = info.node.unschedulable
        self.taint_codes[info.row] = numbers.setdefault(info.node.taints, len(numbers))
        amounts = {self.index_of(name): amount for name, amount in allocatable.items()}
        self.allocatable[:, info.row] = [amounts.get(i, 0) for i in range(len(self.resources))]
        missing = min(allocatable.get(GPU, 0), MAX_TRACKED_DEVICES) - self.gpu_free_milli.shape[1]
        if missing > 0:
            self.gpu_free_milli = np.pad(self.gpu_free_milli, ((0, 0), (0, missing)))
        if self.gpu_free_milli.shape[1]:
            self.read_gpus(info)

    def read_gpus(self, info: NodeInfo) -> None:
        devices = Devices.of(info)
        absent = [0] * (self.gpu_free_milli.shape[1] - len(devices.free_milli))
        self.gpu_free_milli[info.row] = (devices.free_milli + absent)[
            : self.gpu_free_milli.shape[1]
        ]
        self.gpu_largest_free_milli[info.row] = min(devices.largest_free_milli, _MOST_GPU_MILLI)

    def changed_since(self, clock: int) -> Rows:
        """The rows of the nodes that changed after `clock`. The array is cached, and shared."""
        if self._changed[:2] != (clock, self.clock):
            self._changed = clock, self.clock, (self.generation > clock).nonzero()[0]
        return self._changed[2]

    def touch(self, row: int) -> None:
        self.clock += 1
        self.generation_cells[row] = self.clock

    def _expose(self) -> None:
        # Changing one element through a memoryview takes half the time that NumPy needs.
        self.cells = [resource.data for resource in self.used]
        self.allocatable_cells = [resource.data for resource in self.allocatable]
        self.generation_cells = self.generation.data
        self._changed = (-1, -1, np.zeros(0, np.intp))


def _rearranged(array: NDArray[Element], old_rows: Rows, axis: int) -> NDArray[Element]:
    """NO_ROW picks the last place, which is given zeros. `np.pad` takes ten times as long."""
    zeros = np.zeros((*array.shape[:axis], 1, *array.shape[axis + 1 :]), array.dtype)
    return np.concatenate((array, zeros), axis).take(old_rows, axis)


class PriorityTotals:
    """Per node, the requests of nominated pods at or above a priority, or of pods below it.

    A priority's totals are computed on first use, and updated for as long as they keep being read.
    """

    _MOST_KEPT = 32
    _MOST_UNREAD_CHANGES = 20_000

    def __init__(self, columns: Columns, *, nominees: bool) -> None:
        self._columns = columns
        self._nominees = nominees
        self._unread_changes = 0
        self.totals: dict[int, tuple[Ints, list[memoryview]]] = {}

    def at(self, priority: int) -> Ints:
        self.cells_at(priority)
        return self.totals[priority][0]

    def cells_at(self, priority: int) -> list[memoryview]:
        self._unread_changes = 0
        kept = self.totals.get(priority)
        if kept is not None and len(kept[1]) == len(self._columns.cells):
            return kept[1]
        if len(self.totals) >= self._MOST_KEPT:
            self.totals.clear()
        total = np.zeros_like(self._columns.used)
        cells = [resource.data for resource in total]
        self.totals[priority] = total, cells
        for row, info in enumerate(self._columns.infos):
            for footprint in (info.nominees if self._nominees else info.pods).values():
                if (footprint.shape.priority >= priority) == self._nominees:
                    for index, amount in footprint.deltas:
                        cells[index][row] += amount
        return cells

    def count(self, row: int, priority: int, deltas: Deltas, sign: int) -> None:
        self._unread_changes += 1
        if self._unread_changes > self._MOST_UNREAD_CHANGES:
            self.totals.clear()
        for level, (_, cells) in self.totals.items():
            if (priority >= level) == self._nominees and len(cells) == len(self._columns.cells):
                for index, amount in deltas:
                    cells[index][row] += sign * amount
