"""The room that is kept for pods that have preempted, and who hears when room comes free."""

from collections.abc import Hashable, Mapping

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.decisions import Nomination, Unplaced
from simulation.scheduler.failures import VICTIMS_TERMINATING, Failure, Preemption
from simulation.scheduler.framework.preemption import awaits_victims
from simulation.scheduler.queue.base import Entry, Queue
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.node_info import NodeInfo


class Nominations:
    """`to_check` has the nodes with nominees on which room has come free since `check`."""

    def __init__(self, cache: Cache, queue: Queue) -> None:
        self._cache, self._queue = cache, queue
        self.to_check: dict[NodeInfo, None] = {}
        self._ended: list[Pod] = []  # They are reported with the next failure.

    def freed(self, info: NodeInfo, shape: PodShape) -> None:
        """A pod of this shape has left the node, or its nomination there has ended."""
        if self._queue.has_waiting_pods:
            self._queue.pod_left(info, shape)
        if info.nominees:
            self.to_check[info] = None

    def end(self, pod: Pod) -> None:
        if info := self._cache.unnominate(pod):
            self.freed(info, pod.shape)
            self._ended.append(pod)

    def node_removed(self, info: NodeInfo) -> None:
        self._ended += info.nominees
        self.to_check.pop(info, None)

    def check(self) -> None:
        """Retry the nominated pods whose victims have all gone, or that fit their node already."""
        cache, columns = self._cache, self._cache.columns
        for info in self.to_check:
            row = info.row
            for pod in info.nominees:
                kept = cache.reserved.cells_at(pod.shape.priority)
                fits = all(
                    columns.cells[index][row] + kept[index][row]
                    <= columns.allocatable_cells[index][row]
                    for index in map(columns.resources.__getitem__, pod.shape.requests)
                )
                if fits or not awaits_victims(pod, info):
                    self._queue.retry(pod)
        self.to_check.clear()

    def requeue(
        self,
        entry: Entry,
        key: Hashable,
        failure: Failure,
        preemptions: Mapping[Pod, Preemption],
        now_ms: int,
    ) -> Unplaced:
        """A pod that failed waits again. Preemptors take the places of lower nominees."""
        cache, queue, pod = self._cache, self._queue, entry.pod
        unplaced = Unplaced(0, failure.message)
        dropped = [p for p in self._ended if p in queue.items and p not in cache.nominated]
        self._ended = []
        former = None if failure.preemption == VICTIMS_TERMINATING else cache.unnominate(pod)
        if preemptions:
            unplaced.nominations = [self._nominate(*each) for each in preemptions.items()]
        elif former is not None:
            dropped.append(pod)
        unplaced.group = queue.requeue(entry, key, failure.hint, now_ms)
        if unplaced.group != entry.message_id:
            entry.message_id, unplaced.joined = unplaced.group, (pod,)
        if former is not None:
            self.freed(former, pod.shape)
        for preemptor, preemption in preemptions.items():
            for other in tuple(preemption.node.nominees):
                if other.shape.priority < preemptor.shape.priority and other not in preemptions:
                    self.freed(cache.nominated[other], other.shape)
                    cache.unnominate(other)
                    queue.retry(other)
                    dropped.append(other)
        unplaced.unnominated = dropped
        return unplaced

    def _nominate(self, pod: Pod, preemption: Preemption) -> Nomination:
        node, victims = preemption.node, preemption.victims
        self._cache.nominate(pod, node)
        node.preempted = node.preempted.union(victims)
        return Nomination(pod, node.name, [each for each in victims if not each.terminating])
