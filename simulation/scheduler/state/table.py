"""Nodes as plugins and schedulers see them."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.quantities import GPU, GPU_MILLI_PER_DEVICE
from simulation.model.selectors import Selector
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.pod_index import Labelled

if TYPE_CHECKING:
    from simulation.scheduler.state.cache import Cache

Element = TypeVar("Element", bound=np.generic)


class NodeTable:
    """Some or all of the nodes. Each array has an element per node, and is the caller's own.

    Amounts are in millicores for `cpu`, in bytes for `memory`, and otherwise in whole units.
    """

    __slots__ = ("cache", "rows")

    def __init__(self, cache: Cache, rows: Rows | None = None) -> None:
        self.cache = cache
        self.rows = rows

    def __len__(self) -> int:
        return len(self.cache.columns.infos if self.rows is None else self.rows)

    def __iter__(self) -> Iterator[Node]:
        return (info.node for info in self._infos())

    def __getitem__(self, position: int) -> Node:
        return self.cache.columns.infos[position if self.rows is None else self.rows[position]].node

    @property
    def all(self) -> NodeTable:
        """Every node of the cluster, whichever of them this table has."""
        return self.cache.table

    @property
    def names(self) -> builtins.list[str]:
        return [info.name for info in self._infos()]

    def where(self, mask: Mask) -> NodeTable:
        """The nodes for which `mask` is true."""
        return NodeTable(self.cache, np.flatnonzero(mask) if self.rows is None else self.rows[mask])

    def list(self, selector: Selector | str = "") -> builtins.list[Node]:
        return [*self.where(self.matches(selector))]

    def allocatable(self, resource: str) -> Ints:
        return self._resource(self.cache.columns.allocatable, resource)

    def requested(self, resource: str) -> Ints:
        """What the pods on each node ask for. For `pods`, how many they are."""
        return self._resource(self.cache.columns.used, resource)

    def free(self, resource: str) -> Ints:
        columns = self.cache.columns
        free = self._resource(columns.allocatable, resource)
        free -= self._resource(columns.used, resource)
        return free

    @property
    def allocatable_gpus(self) -> Ints:
        return self.allocatable(GPU)

    @property
    def free_gpus(self) -> Ints:
        """The GPUs of which no pod has even a share."""
        return self.pick(self.cache.columns.gpu_largest_free_milli) // GPU_MILLI_PER_DEVICE

    @property
    def gpu_free_milli(self) -> Ints:
        """A row per node with what is left of each of its GPUs, padded with zeros."""
        return self.pick(self.cache.columns.gpu_free_milli)

    def matches(self, selector: Selector | str) -> Mask:
        """Whether each node's labels match."""
        topology = self.cache.topology
        return self.pick(
            topology.remember(
                ("labels", selector), lambda: topology.matching(as_selector(selector))
            )
        )

    def label(self, key: str) -> NDArray[Any]:
        """Each node's value of a label, or `None`."""
        topology = self.cache.topology
        domains = topology.domains(key)
        values = topology.remember(
            ("values", key), lambda: np.array([*domains.values, None], object)
        )
        return values[self.pick(domains.codes)]

    def count_pods(self, selector: Selector | str = "", namespace: str | None = None) -> Ints:
        """How many matching pods are on each node."""
        query = Labelled(as_selector(selector), namespace)
        counts = self.cache.pod_index.counter(query, self.cache.topology.each_node).counts
        return self.pick(counts[:-1]).astype(np.int64)

    def pods_on(self, node_name: str) -> builtins.list[Pod]:
        return sorted(self.cache.nodes[node_name].pods, key=lambda pod: pod.id)

    def pick(self, column: NDArray[Element]) -> NDArray[Element]:
        """This table's part of an array that has an element for every node of the cluster."""
        return column.copy() if self.rows is None else column[self.rows]

    def _resource(self, amounts: Ints, resource: str) -> Ints:
        index = self.cache.columns.resources.get(resource)
        if index is None:
            return np.zeros(len(self), np.int64)
        picked: Ints = amounts[index].copy() if self.rows is None else amounts[index][self.rows]
        return picked

    def _infos(self) -> Sequence[NodeInfo]:
        infos = self.cache.columns.infos
        return infos if self.rows is None else [infos[row] for row in self.rows.tolist()]


def as_selector(selector: Selector | str) -> Selector:
    return Selector.parse(selector) if isinstance(selector, str) else selector
