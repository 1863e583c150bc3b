"""PodStream: pods, or Jobs, made one by one as they arrive."""

from collections.abc import Iterator
from itertools import chain, count, islice, takewhile
from typing import NamedTuple

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.arrivals import arrival_offsets, runtimes
from simulation.cluster.controllers.workloads.stream_jobs import StreamJobs
from simulation.cluster.core import Cluster, LivePod, OwningController, PodChange, Stage, Timer
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.journal import Cause
from simulation.model.errors import SimulationError
from simulation.model.randomness import random_stream
from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.model.workloads import PodStream

# Arrivals are drawn so many at a time, while the random sources are in the processor's cache.
_BLOCK = 64
_RESUBMITTED_AFTER = {
    Cause.PREEMPTED,
    Cause.DRAINED,
    Cause.TAINT_EVICTED,
    Cause.NODE_REMOVED,
    Cause.PRESSURE_EVICTED,
    Cause.REFUSED,
}
_MOST_RETRIES = 1000
_LONGEST_RETRY_DELAY_MS = 5 * MINUTE_MS


# A pod's number, when it arrives after the stream's start, and its runtime.
_Arrival = tuple[int, int, int | None]


class _Submission(NamedTuple):
    name: str
    runtime_ms: int | None
    retries: int = 0


class StreamController(OwningController[PodStream]):
    def __init__(self, cluster: Cluster, obj: PodStream) -> None:
        super().__init__(cluster, obj)
        self.watches_starts = self.watches_exits = False
        self._clock = cluster.clock
        self._made = self._refused = self._updates = 0
        self._next: Timer | None = None
        self._resubmittable: dict[int, _Submission] = {}
        self._jobs = StreamJobs(cluster, obj)

    def start(self) -> None:
        obj = self.obj
        self.one_off = obj.count is not None or obj.until_ms is not None
        self._arrivals = self._draw_arrivals(obj)
        self._start_ms = self._clock.now_ms
        self._clock.cancel(self._next)
        self._await_next()

    def update(self, obj: PodStream) -> None:
        """The arrivals begin again. Pods made so far stay, and count towards `count`."""
        self.obj = obj
        self._updates += 1
        self.start()

    def stop(self) -> None:
        self._clock.cancel(self._next)
        self.cluster.reports.unstuck(self.key, "create")
        super().stop()
        self._jobs.delete_all()

    def may_skip(self, loop: CrashLoop) -> Skip:
        return Skip.YES

    def replaces(self, pod: LivePod) -> bool:
        return pod.id in self._resubmittable and pod.cause in _RESUBMITTED_AFTER

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if pod.id not in self._resubmittable or change < PodChange.TERMINATING:
            return
        name, runtime_ms, retries = self._resubmittable.pop(pod.id)
        if pod.cause not in _RESUBMITTED_AFTER:
            return
        if retries >= _MOST_RETRIES:
            raise SimulationError(
                f"{self.key} has resubmitted {name} {retries:,} times, and it is cut short "
                "every time: make room for it, or turn off resubmit"
            )
        clock, delay_ms = self._clock, 0
        if pod.cause is not Cause.PREEMPTED and pod.started_ms in (None, clock.now_ms):
            # It never ran, and at this same instant it would only fail in the same way.
            delay_ms = min(SECOND_MS << retries, _LONGEST_RETRY_DELAY_MS)
        again = _Submission(name, runtime_ms, retries + 1)
        clock.call_at(clock.now_ms + delay_ms, Stage.CONTROLLERS, self._resubmit, again)

    def _draw_arrivals(self, obj: PodStream) -> Iterator[_Arrival]:
        # Two random sources, so that a change to the runtimes leaves the arrivals as they were.
        # An update gets new ones, so it does not matter how far ahead the old ones were drawn.
        seed, name = self.cluster.settings.seed, self.key + "+" * self._updates
        offsets = arrival_offsets(obj.arrivals, random_stream(seed, f"arrivals/{name}"))
        runtimes_ms = runtimes(obj.runtime, random_stream(seed, f"runtimes/{name}"))
        if (until_ms := obj.until_ms) is not None:
            offsets = takewhile(lambda offset_ms: offset_ms < until_ms, offsets)
        numbers = count(self._made) if obj.count is None else range(self._made, obj.count)
        arrivals = zip(numbers, offsets, runtimes_ms, strict=False)
        return chain.from_iterable(iter(lambda: list(islice(arrivals, _BLOCK)), []))

    def _await_next(self) -> None:
        if (arrival := next(self._arrivals, None)) is not None:
            clock, at_ms = self._clock, self._start_ms + arrival[1]
            # A burst is made before the next workload of the input is applied.
            phase = Stage.CONTROLLERS if at_ms == clock.now_ms else Stage.WORKLOADS
            self._next = clock.call_at(at_ms, phase, self._arrive, arrival, self.one_off)

    def _arrive(self, arrival: _Arrival) -> None:
        number, _, runtime_ms = arrival
        self._made += 1
        obj = self.obj
        name = f"{obj.meta.name}-{number}"
        if obj.jobs:
            if not self._jobs.submit(obj, name, runtime_ms, self.one_off):
                self._note_refusal("Jobs", f'jobs.batch "{name}" already exists')
        elif obj.resubmit:
            self._submit(name, _Submission(name, runtime_ms))
        else:
            try:
                self.cluster.pods.create(obj.template, name, self, None, runtime_ms)
            except Refused as refusal:
                self._note_refusal("pods", str(refusal))
        self._await_next()

    def _resubmit(self, again: _Submission) -> None:
        if not self.stopped:
            self._submit(f"{again.name}-retry-{again.retries}", again)

    def _submit(self, name: str, submission: _Submission) -> None:
        pods = self.cluster.pods
        number = pods.created
        # Noted first, because a node may refuse the pod before `create` returns.
        self._resubmittable[number], self.watches_exits = submission, True
        try:
            pods.create(self.obj.template, name, self, None, submission.runtime_ms)
        except Refused as refusal:
            self._resubmittable.pop(number, None)
            self._note_refusal("pods", str(refusal))

    def _note_refusal(self, what: str, why: str) -> None:
        self._refused += 1
        message = f"{self._refused:,} of its {what} were never made. The last: {why}"
        self.cluster.reports.stuck(self.key, "create", "FailedCreate", message)
