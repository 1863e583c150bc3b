"""The pending pods that no cycle tries, and the one report of why."""

from simulation.model.pods import Pod
from simulation.scheduler.decisions import Unplaced
from simulation.scheduler.queue.base import Queue
from simulation.scheduler.queue.strict import StrictQueue

HELD_UP = "waiting behind a pod that cannot be placed, because the queue is strict"

Hold = tuple[str, str]  # A message and a reason.


class HeldPods:
    """`holds` has those that are kept out of the queue, as by a scheduling gate."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self.holds: dict[Pod, Hold] = {}
        self.unreported: dict[Pod, None] = {}
        self._message_ids: dict[Hold, int] = {}

    def add(self, pod: Pod, hold: Hold) -> None:
        self.holds[pod] = hold
        self.unreported[pod] = None

    def remove(self, pod: Pod) -> None:
        self.holds.pop(pod, None)
        self.unreported.pop(pod, None)

    def report(self) -> Unplaced:
        """Of the first that is unreported, and all that are held like it."""
        hold = self.holds[next(iter(self.unreported))]
        pods = [pod for pod in self.unreported if self.holds[pod] == hold]
        for pod in pods:
            del self.unreported[pod]
        return self._unplaced(hold, pods)

    def report_held_up(self) -> Unplaced | None:
        if isinstance(self._queue, StrictQueue) and (pods := self._queue.take_held_up()):
            return self._unplaced((HELD_UP, "WaitingInQueue"), pods)
        return None

    def _unplaced(self, hold: Hold, pods: list[Pod]) -> Unplaced:
        if hold not in self._message_ids:
            self._message_ids[hold] = next(self._queue.message_ids)
        return Unplaced(self._message_ids[hold], *hold, joined=pods)
