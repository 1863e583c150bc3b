"""The scheduler's cache of nodes and pods."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from simulation.model.nodes import Node
from simulation.model.objects import ApiObject
from simulation.model.pods import Pod
from simulation.model.policies import Namespace
from simulation.model.selectors import Selector
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints
from simulation.scheduler.state.columns import Columns, PriorityTotals
from simulation.scheduler.state.gpus import Devices
from simulation.scheduler.state.images import Images
from simulation.scheduler.state.node_info import NO_ROW, NodeInfo, SearchOrder, zone_of
from simulation.scheduler.state.objects import Selectors, Storage
from simulation.scheduler.state.pod_index import Footprint, Labelled, PodIndex
from simulation.scheduler.state.table import NodeTable, as_selector
from simulation.scheduler.state.topology import Topology

# Cached per-node arrays are dropped once they exceed both this many elements and this many arrays.
_MOST_CELLS = 2**25
_FEWEST_COLUMNS = 256
_SHAPES_BEFORE_SWEEP = 4096


class Cache:
    """A pod is added as bound or, if its binding may yet fail, assumed and later confirmed.

    Changes to pods go straight into the columns. Changes to nodes wait for `snapshot`, so call that
    before reading a column. `epoch` rises whenever steps prepared for a shape may be outdated,
    and `taint_epoch` with it when a change of taints or a cordon makes a difference to some pod.
    """

    def __init__(self) -> None:
        self.columns = Columns()
        self.pod_index = PodIndex(self.columns)
        self.topology = Topology(self.columns)
        self.selectors = Selectors()
        self.storage = Storage()
        self.images = Images()
        self.evictable = PriorityTotals(self.columns, nominees=False)
        self.reserved = PriorityTotals(self.columns, nominees=True)
        self.nodes: dict[str, NodeInfo] = {}
        self.nominated: dict[Pod, NodeInfo] = {}
        self.nominated_by_shape: dict[PodShape, dict[Pod, NodeInfo]] = {}
        self.table = NodeTable(self)
        self.epoch = self.taint_epoch = 0
        self.stale = False
        self.lowest_priority: int | None = None
        self._assumed: set[Pod] = set()
        self._order = SearchOrder()
        self._reordered = False
        self._with_nominees_state: tuple[int, ...] = ()
        self._with_nominees: dict[object, Ints] = {}
        self._sweep_at = _SHAPES_BEFORE_SWEEP

    # Nodes

    def put_node(self, node: Node) -> bool:
        """Add or update a node, and say whether that could change any pod's placement."""
        info = self.nodes.get(node.name)
        before = info.node if info else node
        if info is None:
            info = self.nodes[node.name] = NodeInfo(node)
            self._order.add(info)
            self._reordered = changed = True
            retainted = False
        else:
            changed = (info.node.meta, info.node.allocatable) != (node.meta, node.allocatable)
            retainted = _availability(info.node) != _availability(node)
            moved = zone_of(info.node) != zone_of(node)
            if moved:
                self._order.remove(info)
            info.node = node
            if moved:
                self._order.add(info)
                self._reordered = True
            if info.row != NO_ROW:
                self.columns.read_node(info)
                self.columns.touch(info.row)
        for name, size_bytes in node.images.items():
            self.epoch += self.images.add(info, name, size_bytes)
        if changed or (retainted and self.stale):
            self._invalidate()
        elif retainted:
            self._retainted(before, node)
        return changed or retainted

    def remove_node(self, name: str) -> None:
        """Also removes the pods and nominations that are still on it."""
        info = self.nodes.pop(name)
        for pod in tuple(info.nominees):
            self.unnominate(pod)
        for pod in tuple(info.pods):
            self.remove_pod(pod)
        self._order.remove(info)
        self.images.remove_node(info)
        self._reordered = True
        self._invalidate()

    def add_image(self, node_name: str, image: str, size_bytes: int) -> None:
        self.epoch += self.images.add(self.nodes[node_name], image, size_bytes)

    def set_object(self, obj: ApiObject, *, exists: bool) -> bool:
        """Add or remove a Namespace, Service or controller. Says whether scheduling is affected."""
        changed = self.selectors.set(obj, exists=exists)
        self.epoch += changed
        if changed and isinstance(obj, Namespace):
            self._invalidate()
        return changed

    def snapshot(self) -> NodeTable:
        """The nodes as they are now. Only those that have changed are read again."""
        if self.stale:
            if self._reordered:
                self.columns.lay_out(self._order.nodes())
                self.evictable.totals.clear()
                self.reserved.totals.clear()
            self.topology = Topology(self.columns)
            self.stale = self._reordered = False
        return self.table

    def trim(self) -> None:
        """Drop cached results if they have grown too large. Call only between cycles."""
        if len(self.pod_index.footprints) > self._sweep_at:
            outdates = self.pod_index.sweep(info.nominees[p] for p, info in self.nominated.items())
            self._sweep_at = 2 * len(self.pod_index.footprints) + _SHAPES_BEFORE_SWEEP
            if outdates:
                self._invalidate()
        kept = len(self.pod_index.counters) + 2 * len(self.topology)
        if kept > _FEWEST_COLUMNS and kept * len(self.nodes) > _MOST_CELLS:
            self._invalidate()
        self.snapshot()

    # Pods

    def node_of(self, pod: Pod, shape: PodShape | None = None) -> NodeInfo | None:
        """The node that a pod counts against. After an update, pass the pod's old `shape`."""
        footprint = self.pod_index.footprints.get(shape or pod.shape)
        return None if footprint is None else footprint.placed.get(pod)

    def add_pod(self, pod: Pod, node_name: str) -> NodeInfo:
        """Count a pod against a node, giving it GPUs there unless it has them."""
        info, shape = self.nodes[node_name], pod.shape
        footprint = self.pod_index.footprints.get(shape) or self.pod_index.footprint(shape)
        if footprint.uses_gpus and not pod.gpu_devices:
            pod.gpu_devices = Devices.of(info).choose(shape)
        if self.lowest_priority is None or shape.priority < self.lowest_priority:
            self.lowest_priority = shape.priority
        info.pods[pod] = footprint
        footprint.placed[pod] = info
        info.version += 1
        if info.victim_order is not None:
            info.victim_order = info.victim_order.after_change(pod)
        self._count(pod, info, footprint, 1)
        return info

    def assume(self, pod: Pod, node_name: str) -> NodeInfo:
        self._assumed.add(pod)
        return self.add_pod(pod, node_name)

    def confirm(self, pod: Pod) -> None:
        self._assumed.remove(pod)
        info = self._node_holding(pod)
        info.version += 1
        info.victim_order = info.victim_order and info.victim_order.after_change(pod)

    def is_assumed(self, pod: Pod) -> bool:
        return pod in self._assumed

    def forget(self, pod: Pod) -> NodeInfo | None:
        """Undo `assume`. The node is `None` if it has been removed meanwhile."""
        if self.node_of(pod) and pod not in self._assumed:
            raise ValueError(f"{pod.key} is bound, so it cannot be forgotten")
        info = self.remove_pod(pod)
        pod.gpu_devices = 0
        return info

    def update_pod(self, pod: Pod, old_shape: PodShape) -> NodeInfo:
        """Count a placed pod by the shape that it has now."""
        info = self.pod_index.footprints[old_shape].placed[pod]
        self.pretend_removed(pod, info)
        return self.add_pod(pod, info.name)

    def mark_terminating(self, pod: Pod) -> NodeInfo:
        """Call once, when a placed pod's `terminating` has become true."""
        info = self._node_holding(pod)
        for counter, weight in info.pods[pod].counters:
            if counter.skips_terminating:
                counter.cells[counter.codes[info.row]] -= weight
        info.version += 1
        if info.row != NO_ROW:
            self.columns.touch(info.row)
        return info

    def remove_pod(self, pod: Pod) -> NodeInfo | None:
        """The node that the pod was on, or `None` if it was on none."""
        footprint = self.pod_index.footprints.get(pod.shape)
        if footprint is None or (info := footprint.placed.pop(pod, None)) is None:
            return None
        del info.pods[pod]
        if self._assumed:
            self._assumed.discard(pod)
        if pod in info.preempted:
            info.preempted -= {pod}
        info.version += 1
        if info.victim_order is not None:
            info.victim_order = info.victim_order.after_change(pod)
        self._count(pod, info, footprint, -1)
        return info

    def list(self, selector: Selector | str = "", namespace: str | None = None) -> list[Pod]:
        """The assumed and bound pods that a selector matches, oldest first."""
        selected = self.pod_index.selected(Labelled(as_selector(selector), namespace))
        return sorted((pod for each, _ in selected for pod in each.placed), key=lambda p: p.id)

    # Nominations, which reserve resources for a pod while its victims terminate

    def nominate(self, pod: Pod, info: NodeInfo) -> None:
        self.nominated[pod] = self.nominated_by_shape.setdefault(pod.shape, {})[pod] = info
        info.nominees[pod] = footprint = self.pod_index.footprint(pod.shape)
        self._reserve(info, footprint, 1)

    def unnominate(self, pod: Pod) -> NodeInfo | None:
        info = self.nominated.pop(pod, None)
        if info is not None:
            footprint = info.nominees.pop(pod)
            alike = self.nominated_by_shape[footprint.shape]
            del alike[pod]
            if not alike:
                del self.nominated_by_shape[footprint.shape]
            self._reserve(info, footprint, -1)
        return info

    def used_with_nominees(self, pod: Pod) -> Ints:
        """Requests per node, plus those of other nominated pods of this priority or higher.

        Do not change the array: it is shared.
        """
        if not self.nominated:
            return self.columns.used
        # A cycle asks several times, and so does each pod that joins a backlog.
        state = self.columns.clock, self.epoch, len(self.columns.cells)
        if state != self._with_nominees_state:
            self._with_nominees_state, self._with_nominees = state, {}
        own, priority = self.nominated.get(pod), pod.shape.priority
        asker = (priority, pod) if own else priority
        if (used := self._with_nominees.get(asker)) is None:
            used = self._with_nominees[asker] = self.columns.used + self.reserved.at(priority)
            if own:
                for index, amount in own.nominees[pod].deltas:
                    used[index, own.row] -= amount
        return used

    # Temporary changes, for preemption and dry runs

    def pretend_removed(self, pod: Pod, info: NodeInfo) -> None:
        """Take a pod off a node, until `pretend_added` puts it back."""
        footprint = info.pods.pop(pod)
        del footprint.placed[pod]
        self._count(pod, info, footprint, -1)

    def pretend_added(self, pod: Pod, info: NodeInfo) -> None:
        """Put a pod on a node, until `pretend_removed` takes it off."""
        info.pods[pod] = footprint = self.pod_index.footprint(pod.shape)
        footprint.placed[pod] = info
        self._count(pod, info, footprint, 1)

    @contextmanager
    def pretending(self, pods: Iterable[tuple[Pod, NodeInfo]], *, placed: bool) -> Iterator[None]:
        """Within the block, these pods are on these nodes if `placed`, and off them if not."""
        do, undo = self.pretend_added, self.pretend_removed
        if not placed:
            do, undo = undo, do
        pairs = tuple(pods)
        for pod, info in pairs:
            do(pod, info)
        try:
            yield
        finally:
            for pod, info in pairs:
                undo(pod, info)

    def _node_holding(self, pod: Pod) -> NodeInfo:
        return self.pod_index.footprints[pod.shape].placed[pod]

    def _count(self, pod: Pod, info: NodeInfo, footprint: Footprint, sign: int) -> None:
        row = info.row
        if row == NO_ROW:
            return
        columns = self.columns
        cells = columns.cells
        for index, amount in footprint.deltas if sign > 0 else footprint.reversed_deltas:
            cells[index][row] += amount
        columns.generation_cells[row] = columns.clock = columns.clock + 1
        if footprint.counters:
            for counter, weight in footprint.counters:
                if not (pod.terminating and counter.skips_terminating):
                    counter.cells[counter.codes[row]] += sign * weight
        if footprint.uses_gpus:
            columns.read_gpus(info)
        if self.evictable.totals:
            self.evictable.count(row, footprint.shape.priority, footprint.deltas, sign)

    def _reserve(self, info: NodeInfo, footprint: Footprint, sign: int) -> None:
        info.version += 1
        self.columns.clock += 1
        if info.row != NO_ROW:
            self.reserved.count(info.row, footprint.shape.priority, footprint.deltas, sign)

    def _retainted(self, before: Node, now: Node) -> None:
        self.topology.forget_availability()
        taints = self.topology.taints
        if before.unschedulable != now.unschedulable or taints.are_outdated_by(before, now):
            self.epoch += 1
            self.taint_epoch += 1
            self.pod_index.drop_counters_in(taints.forget_answers())

    def _invalidate(self) -> None:
        self.stale = True
        self.epoch += 1
        self.pod_index.drop_counters()


def _availability(node: Node) -> tuple[object, ...]:
    return node.taints, node.unschedulable, node.ready
