"""Which completion indexes of an Indexed Job are still to be run."""

import re
from heapq import heappop, heappush

from simulation.cluster.core import LivePod
from simulation.model.objects import Json

_INDEX = "batch.kubernetes.io/job-completion-index"
_INTERVAL = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def index_of(pod: LivePod) -> int | None:
    metadata = pod.blueprint.manifest["metadata"]
    text = pod.shape.labels.get(_INDEX) or (metadata.get("annotations") or {}).get(_INDEX) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def index_patch(job_name: str, index: int) -> Json:
    marks = {_INDEX: str(index)}
    metadata = {"labels": marks, "annotations": marks}
    return {"metadata": metadata, "spec": {"hostname": f"{job_name}-{index}"}}


class Indexes:
    """Hands out the lowest index that has neither succeeded nor an unfinished pod."""

    def __init__(self, completed: str) -> None:
        self._completed = [
            range(int(first), int(last or first) + 1)
            for first, last in _INTERVAL.findall(completed)
        ]
        self._taken: set[int] = set()
        self._returned: list[int] = []
        self._next_unused = 0

    def lowest(self) -> int:
        while self._returned and self._returned[0] in self._taken:
            heappop(self._returned)
        while self._next_unused in self._taken or any(
            self._next_unused in each for each in self._completed
        ):
            self._next_unused += 1
        return min(self._returned[0], self._next_unused) if self._returned else self._next_unused

    def take(self, index: int) -> None:
        self._taken.add(index)

    def give_back(self, index: int) -> None:
        self._taken.discard(index)
        heappush(self._returned, index)
