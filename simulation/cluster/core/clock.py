"""Simulated time: a heap of timers, so that an idle month costs nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from heapq import heapify, heappop, heappush
from itertools import chain, count
from typing import Any, NewType, Protocol, TypeVar

T = TypeVar("T")

# [time, stage, sequence, callback (None once fired or cancelled), argument, one_off]
Timer = NewType("Timer", list[Any])

# Timers wait unsorted in spans of a second, and only the nearest span is a heap.
# One heap of 100,000 timers misses the processor's cache at every level: a tenth of a big run.
_SPAN_BITS = 10
_FIRST_OF_THE_RUN = 1 << 28  # More than an input can have objects and events.


class Stage:
    """The order of the timers that are due at one instant. The scheduler runs after them all."""

    # Exits go first. Otherwise a pod arriving just as another finishes would
    # find the node full, and might preempt a pod that had no need to leave.
    KUBELET = 0
    NODES = 1
    POLICIES = 2
    EXISTING = 3  # Pods and workloads that are bound or owned already.
    # Controllers finish syncing after each workload and each event, so pods queue in input order.
    CONTROLLERS = 4
    WORKLOADS = 5
    EVENTS = 6


class Scheduling(Protocol):
    """The scheduler, which must run at the end of each instant unless it is `idle`."""

    idle: bool


class Clock:
    def __init__(self) -> None:
        self.now_ms = 0
        self.until_ms: int | None = None
        self.one_offs_due = 0
        self.last_one_off_ms = 0
        self._heap: list[Timer] = []
        self._heap_span = 0
        self._later: dict[int, list[Timer]] = {}
        self._later_spans: list[int] = []
        self._background: set[int] = set()  # By their places in the sequence.
        self._sequence = count()
        self._inputs_sequence: count[int] | None = None

    @contextmanager
    def for_the_input(self) -> Iterator[None]:
        """Timers that are set in here come before the run's own, even if they are set later."""
        if self._inputs_sequence is None:
            self._inputs_sequence, self._sequence = self._sequence, count(_FIRST_OF_THE_RUN)
        own, self._sequence = self._sequence, self._inputs_sequence
        yield
        self._sequence = own

    def call_at(
        self, at_ms: int, stage: int, callback: Callable[[T], object], arg: T, one_off: bool = False
    ) -> Timer:
        """Call `callback(arg)` then. A run without `until` waits for every one-off timer.

        A one-off timer is an arrival, an exit or an event that does not repeat for ever.
        """
        timer: Timer = [at_ms, stage, next(self._sequence), callback, arg, one_off]  # type: ignore[assignment]
        span = at_ms >> _SPAN_BITS
        if span <= self._heap_span:
            heappush(self._heap, timer)
        elif span in self._later:
            self._later[span].append(timer)
        else:
            self._later[span] = [timer]
            heappush(self._later_spans, span)
        if one_off:
            self.one_offs_due += 1
        return timer

    def cancel(self, timer: Timer | None) -> None:
        """Harmless for a timer that has fired or was cancelled."""
        if timer is not None and timer[3] is not None:
            timer[3] = timer[4] = None
            self.one_offs_due -= timer[5]

    def put_in_background(self, timer: Timer) -> None:
        """This timer does not keep a run going that has nothing else to do."""
        self._background.add(timer[2])

    def is_only_background_due(self) -> bool:
        timers = chain(self._heap, chain.from_iterable(self._later.values()))
        return all(timer[3] is None or timer[2] in self._background for timer in timers)

    def next_due_ms(self) -> int | None:
        """When the next timer is due. This call loads that timer, so make it before moving on."""
        heap = self._heap
        while not heap or heap[0][3] is None:
            if heap:
                heappop(heap)
            elif self._later_spans:
                self._heap_span = heappop(self._later_spans)
                heap += self._later.pop(self._heap_span)
                heapify(heap)
            else:
                return None
        due_ms: int = heap[0][0]
        return due_ms

    def run(self, most: int, scheduler: Scheduling, schedule: Callable[[], bool]) -> int:
        """Take up to `most` steps, and say how many. It stops early only at an instant's end.

        A step fires a timer, and moves the time to it if the run cannot be over before. Or it
        calls `schedule`, which says whether the scheduler has then done all that it can for now.
        The first step neither moves the time nor schedules, so that a caller can stop in between.
        """
        heap, now_ms, is_scheduled = self._heap, self.now_ms, False
        for steps in range(most):
            if not heap and self.next_due_ms() is None:
                return steps
            due_ms, _, _, callback, arg, one_off = timer = heap[0]
            if due_ms > now_ms and callback is not None:
                if not (scheduler.idle or is_scheduled):
                    if is_scheduled := steps > 0 and schedule():
                        continue
                    return steps
                until_ms = self.until_ms
                if not steps or (not self.one_offs_due if until_ms is None else due_ms > until_ms):
                    return steps
                self.now_ms = now_ms = due_ms
            heappop(heap)
            if callback is not None:
                timer[3] = timer[4] = None
                is_scheduled = False
                if one_off:
                    self.one_offs_due -= 1
                    self.last_one_off_ms = now_ms
                callback(arg)
        return most


class Alarm:
    """One timer that is moved, for a callback that needs to be due only once at a time."""

    __slots__ = ("_background", "_callback", "_clock", "_stage", "_timer", "at_ms")

    def __init__(
        self, clock: Clock, stage: int, callback: Callable[[], object], *, background: bool = False
    ) -> None:
        self._clock, self._stage, self._callback = clock, stage, callback
        self._background = background
        self._timer: Timer | None = None
        self.at_ms: int | None = None

    def set(self, at_ms: int | None) -> None:
        """`None` cancels it."""
        if at_ms != self.at_ms:
            if self.at_ms is not None:
                self._clock.cancel(self._timer)
            self.at_ms = at_ms
            if at_ms is not None:
                self._timer = self._clock.call_at(at_ms, self._stage, Alarm._fire, self)
                if self._background:
                    self._clock.put_in_background(self._timer)

    def set_no_later_than(self, at_ms: int) -> None:
        if self.at_ms is None or at_ms < self.at_ms:
            self.set(at_ms)

    def _fire(self) -> None:
        self.at_ms = None
        self._callback()
