"""A user's node-local plugin, whose cost the speed benchmark measures."""

from collections.abc import Hashable, Iterator

from numpy.typing import ArrayLike

from simulation.scheduler import MAX_SCORE, NodeLocalPlugin, NodeTable, Pod, Rejection


class Roomy(NodeLocalPlugin):
    """Keep a core free on every node, and prefer those with the most memory left."""

    def cache_key(self, pod: Pod) -> Hashable:
        return pod.shape.requests["cpu"]

    def filter(self, pod: Pod, nodes: NodeTable) -> Iterator[Rejection]:
        yield Rejection("no spare core", where=nodes.free("cpu") < pod.shape.requests["cpu"] + 1000)

    def score(self, pod: Pod, nodes: NodeTable) -> ArrayLike:
        return MAX_SCORE * nodes.free("memory") // nodes.allocatable("memory")
