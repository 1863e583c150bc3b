"""A pod lister and a scheduler cache that work without a run."""

from collections.abc import Iterable
from random import Random

from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.selectors import Selector
from simulation.scheduler import NodeTable, Scheduler, Unschedulable
from simulation.scheduler.interfaces import Context
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.pod_index import Labelled
from simulation.scheduler.state.table import as_selector
from simulation.testing.builders import BusyNode, make_pod


class FakePodLister:
    """Lists the pods that it is given, whether or not they are on a node."""

    def __init__(self, pods: Iterable[Pod] = ()) -> None:
        self.pods = [*pods]

    def list(self, selector: Selector | str = "", namespace: str | None = None) -> list[Pod]:
        query = Labelled(as_selector(selector), namespace)
        return [pod for pod in self.pods if query.weight(pod.shape)]


class FakeCache(Cache):
    """The scheduler's cache, filled by hand. Each of `pods` must have been given a `node`."""

    def __init__(self, nodes: Iterable[Node] = (), pods: Iterable[Pod] = ()) -> None:
        super().__init__()
        for node in nodes:
            self.put_node(node)
            if isinstance(node, BusyNode) and node.requested:
                self.add_pod(make_pod(requests=node.requested, node=node.name), node.name)
        for pod in pods:
            if pod.node_name not in self.nodes:
                raise ValueError(f"give {pod.key} one of the nodes, with make_pod(node=...)")
            self.add_pod(pod, pod.node_name)

    def schedule(self, scheduler: Scheduler, pod: Pod, seed: int = 0) -> str | Unschedulable:
        """Ask a scheduler, starting it if need be, and assume the pod where it says."""
        if not hasattr(scheduler, "context"):
            scheduler.start(Context(random=Random(seed)))
        answer = scheduler.schedule(pod, self.snapshot(), self)
        if isinstance(answer, Unschedulable):
            return answer
        if isinstance(answer, str):
            pod.node_name = answer
        else:
            pod.node_name, pod.gpu_devices = answer.node_name, answer.gpu_devices
        self.assume(pod, pod.node_name)
        return pod.node_name


def node_table(*nodes: Node, pods: Iterable[Pod] = ()) -> NodeTable:
    """The lister of nodes that plugins and schedulers are given.

    As in a run, nodes are listed by taking one from each zone in turn.
    """
    return FakeCache(nodes, pods).snapshot()
