"""The first schedulers of Kubernetes, and the predicates and priorities that they use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simulation.model.pods import Pod
from simulation.scheduler.arrays import Ints
from simulation.scheduler.diagnosis import Diagnosis, Rejection
from simulation.scheduler.interfaces import Choice, Examination, PodLister, Scheduler, Unschedulable
from simulation.scheduler.plugins.gpu_shares import GpuDeviceFit
from simulation.scheduler.plugins.node_ports import FreePorts
from simulation.scheduler.plugins.resources_fit import Fit
from simulation.scheduler.state.table import NodeTable

# A predicate is given all the nodes, and a priority those that have passed.
Predicate = Callable[[Pod, NodeTable], Iterable[Rejection]]
Priority = Callable[[Pod, NodeTable], ArrayLike]


def fits_ports(pod: Pod, nodes: NodeTable) -> Iterator[Rejection]:
    if pod.shape.host_ports:
        yield from FreePorts(nodes.cache, pod.shape).rejections(pod)


def fits_resources(pod: Pod, nodes: NodeTable) -> Iterator[Rejection]:
    shortages = list(Fit(nodes.cache, pod.shape).rejections(pod))
    yield from shortages
    if gpus := GpuDeviceFit.if_needed(nodes.cache, pod.shape):
        for rejection in gpus.rejections(pod):
            for counted in shortages:
                if counted.reason == rejection.reason:
                    rejection.where &= ~counted.where
            yield rejection


def equal_priority(pod: Pod, nodes: NodeTable) -> Ints:
    return np.ones(len(nodes), np.int64)


class GenericScheduler(Scheduler):
    """Filters by `predicates`, and picks at random among the highest totals of `priorities`."""

    predicates: ClassVar[Sequence[Predicate]] = ()
    priorities: ClassVar[Sequence[tuple[Priority, int]]] = ()

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice | Unschedulable:
        found = self.examine(pod, nodes, None)
        if found.failure:
            return found.failure
        best = found.scored
        if found.scores:
            totals = np.sum(list(found.scores.values()), axis=0)
            best = best[totals == totals.max()]
        return Choice(nodes[best[self.random.randrange(len(best))]].name, len(best))

    def examine(self, pod: Pod, nodes: NodeTable, offset: int | None) -> Examination:
        diagnosis = Diagnosis.of(len(nodes), (passes(pod, nodes) for passes in self.predicates))
        passed = nodes.where(~diagnosis.blocked)
        if not len(passed):
            failure = Unschedulable(diagnosis.message(), diagnosis)
            return Examination(diagnosis=diagnosis, examined=len(nodes), failure=failure)
        return Examination(
            diagnosis=diagnosis,
            examined=len(nodes),
            scored=(~diagnosis.blocked).nonzero()[0],
            scores={
                rank.__name__: np.broadcast_to(rank(pod, passed), len(passed)) * weight
                for rank, weight in self.priorities
            },
            weights={rank.__name__: weight for rank, weight in self.priorities},
        )


class RandomNode(Scheduler):
    """Any node. It checks nothing, so the node may refuse the pod."""

    name = "random"
    decides_by_shape = True

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice:
        return Choice(nodes[self.random.randrange(len(nodes))].name, len(nodes))


class RoundRobin(Scheduler):
    """The node after the last one used. It checks nothing, so the node may refuse the pod."""

    name = "round-robin"
    decides_by_shape = True

    def __init__(self) -> None:
        self._last_name = ""
        self._last_row = -1

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice:
        last = nodes.cache.nodes.get(self._last_name)
        # If that node has gone, the one after it has moved up into its place.
        self._last_row = (last.row + 1 if last else max(self._last_row, 0)) % len(nodes)
        self._last_name = nodes[self._last_row].name
        return Choice(self._last_name)


class RandomFit(GenericScheduler):
    name = "random-fit"
    decides_by_shape = True
    predicates = (fits_ports,)


class ResourceFit(GenericScheduler):
    name = "resource-fit"
    decides_by_shape = needs_room = True
    predicates = (fits_ports, fits_resources)
    priorities = ((equal_priority, 1),)
