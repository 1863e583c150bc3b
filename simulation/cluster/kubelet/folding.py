"""Folds a pod's steady loop into one row, for as long as nothing else hangs on it.

A pod that backs off is watched. When it comes to a state that it has been in before, the rows
since then are one turn of a loop, and its timer is taken away. Unfolding leaps over the whole
turns that have passed and replays the rest, which leaves the pod as it would have been.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from simulation.cluster.controller import Controller, OwningController, PodOwner
from simulation.cluster.kubelet.pressure import spare_bytes
from simulation.cluster.kubelet.worker import PodWorker
from simulation.cluster.live import Change, LivePod
from simulation.journal import Kind
from simulation.journal.chunk import AT, KIND, SUBJECT, A
from simulation.journal.loops import Loop

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster

# Containers whose periods differ take many back-offs to come round together, if they ever do.
_MOST_MARKS = 64
_READINESS = (Kind.POD_READY, Kind.POD_NOT_READY)
_ENDPOINTS = (Kind.ENDPOINT_ADDED, Kind.ENDPOINT_REMOVED)
_OWN_ROWS = (
    *_READINESS,
    Kind.POD_USAGE,
    Kind.POD_EVENT,
    Kind.CONTAINER_WAITING,
    Kind.CONTAINER_STARTED,
    Kind.CONTAINER_READY,
    Kind.CONTAINER_EXITED,
)


@dataclass(slots=True)
class _Watch:
    """`marks` has the time, and the number of rows so far, of each state at a back-off.

    `period_ms` is set once it has come round, although it could not be folded then.
    """

    rows: list[list[int]] = field(default_factory=list)
    marks: dict[Hashable, tuple[int, int]] = field(default_factory=dict)
    period_ms: int = 0


@dataclass(frozen=True, slots=True)
class _Trial:
    """Since then, a workload's pods have changed in readiness only by loops of one period.

    An owner that has let a whole period of that go by without acting never will.
    """

    since_ms: int
    period_ms: int


@dataclass(frozen=True, slots=True)
class _Fold:
    start_ms: int
    period_ms: int
    turn: list[list[int]]
    group: tuple[str, bool]  # Its workload, and whether its readiness comes and goes.
    reserved_bytes: int
    ready_offsets_ms: list[int]

    def last_ready_ms(self, now_ms: int) -> int:
        """It may be in the turn before the fold, which was the same."""
        elapsed_ms = now_ms - self.start_ms
        ages = [(elapsed_ms - each) % self.period_ms for each in self.ready_offsets_ms]
        return now_ms - min(ages, default=now_ms)


class Folds:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self.enabled = True
        self._watches: dict[PodWorker, _Watch] = {}
        self._folded: dict[PodWorker, _Fold] = {}
        self._groups: defaultdict[tuple[str, bool], dict[PodWorker, None]] = defaultdict(dict)
        self.trials: dict[str, _Trial] = {}
        self._last_ready_ms: dict[str, int] = {}
        cluster.blueprints.before_watching.append(self.unfold_pods)

    def observe(self, worker: PodWorker, rows_before: int) -> None:
        """Note a step that a worker has taken, which began with that many rows pending."""
        if not self.enabled:
            return
        watch = self._watches.get(worker)
        if watch is None:
            watch = self._watches[worker] = _Watch()
            worker.watched = True
        else:
            watch.rows += map(list, self._cluster.journal.fresh[rows_before:])
        if not worker.backed_off:
            return
        state, now_ms = worker.fingerprint(), self._clock.now_ms
        if state in watch.marks:
            then_ms, first = watch.marks[state]
            turn = [[row[AT] - then_ms, *row[1:]] for row in watch.rows[first:]]
            watch.period_ms = now_ms - then_ms
            if self._fold(worker, watch.period_ms, turn):
                return
        if state in watch.marks or len(watch.marks) >= _MOST_MARKS:
            watch.rows.clear()
            watch.marks.clear()
        watch.marks[state] = now_ms, len(watch.rows)

    def unfold(self, worker: PodWorker) -> None:
        """Bring the pod up to date, and let it go on step by step."""
        worker.watched = False
        self._watches.pop(worker, None)
        if fold := self._folded.pop(worker, None):
            self._catch_up(worker, fold)
        if (owner := worker.pod.owner) and owner.workload in self.trials:
            self._disturb(owner.workload)

    def before_change(self, pod: LivePod) -> None:
        """The pod is about to be stopped or changed, and its owner may then look at the others."""
        if isinstance(pod.worker, PodWorker):
            pod.worker.interrupt()
        if (self._folded or self.trials) and pod.owner is not None:
            self._disturb(pod.owner.workload)

    def before_readiness_changes(self, pod: LivePod) -> None:
        """This need be called only while there are `trials`."""
        if pod.owner is not None and (trial := self.trials.get(pod.owner.workload)):
            watch = self._watches.get(pod.worker) if isinstance(pod.worker, PodWorker) else None
            if watch is None or watch.period_ms != trial.period_ms:
                self._disturb(pod.owner.workload)

    def last_ready_ms(self, workload: str) -> int:
        """When one of its pods last turned ready without its owner hearing of it."""
        now_ms, workers = self._clock.now_ms, self._groups.get((workload, True), ())
        times = [self._folded[worker].last_ready_ms(now_ms) for worker in workers]
        return max([self._last_ready_ms.get(workload, 0), *times])

    def before_update(self, controller: Controller[Any] | None) -> None:
        """Its object is about to change, so it may scale or roll out by how its pods stand."""
        if (self._folded or self.trials) and controller is not None:
            owns_pods = isinstance(controller, OwningController)
            workload = cast(PodOwner, controller).workload if owns_pods else controller.key
            self._disturb(workload)
            self._unfold_group(workload, flaps=False)

    def unfold_pods(self, pods: Iterable[LivePod]) -> None:
        for pod in list(pods) if self._watches or self._folded else ():
            if isinstance(pod.worker, PodWorker):
                pod.worker.interrupt()

    def _unfold_group(self, workload: str, *, flaps: bool) -> None:
        for worker in list(self._groups.get((workload, flaps), ())):
            self.unfold(worker)

    def _disturb(self, workload: str) -> None:
        """Its owner has something new to act on, and must see which pods are ready."""
        self.trials.pop(workload, None)
        self._unfold_group(workload, flaps=True)

    def _catch_up(self, worker: PodWorker, fold: _Fold) -> None:
        del self._groups[fold.group][worker]
        worker.agent.memory_bytes -= fold.reserved_bytes
        self._cluster.pods.record(worker.pod, Kind.POD_LOOP_ENDED)
        pod, now_ms = worker.pod, self._clock.now_ms
        turns = (now_ms - fold.start_ms) // fold.period_ms
        starts = [row[A] for row in fold.turn if row[KIND] == Kind.CONTAINER_STARTED]
        memory_bytes, was_ready = worker.memory_bytes, pod.ready
        for container in worker.containers:
            container.skip(turns * fold.period_ms, turns * starts.count(container.place))
        worker.replay()
        worker.agent.memory_bytes += worker.memory_bytes - memory_bytes
        worker.set_timer()

        loop = Loop(fold.start_ms, now_ms, fold.period_ms, fold.turn)
        changes = [loop.times(row) for row in fold.turn if row[KIND] in _READINESS]
        if any(changes):
            pod.ready = worker.ready
            pod.ready_since_ms = max(times[-1] for times in changes if times)
        workload = fold.group[0]
        known_ms = self._last_ready_ms.get(workload, 0)
        self._last_ready_ms[workload] = max(known_ms, fold.last_ready_ms(now_ms))
        if pod.ready != was_ready:
            # Services catch up too, but the loop already has the rows for that.
            journal = self._cluster.journal
            rows_before = len(journal.fresh)
            self._cluster.pods.notify(pod, Change.READINESS)
            del journal.fresh[rows_before:]

    def _fold(self, worker: PodWorker, period_ms: int, turn: list[list[int]]) -> bool:
        pod = worker.pod
        flaps = any(row[KIND] in _READINESS for row in turn)
        reserved_bytes = worker.peak_memory_bytes - worker.memory_bytes
        if (
            not period_ms
            or not all(row[AT] and _is_about(pod, row) for row in turn)
            or (worker.plan.in_job and any(row[KIND] == Kind.CONTAINER_STARTED for row in turn))
            or (flaps and not self._nothing_hangs_on_readiness(pod, period_ms))
            or (reserved_bytes and reserved_bytes > spare_bytes(worker.node))
        ):
            return False
        starts = [row[A] for row in turn if row[KIND] == Kind.CONTAINER_STARTED]
        for row in turn:
            if row[KIND] == Kind.CONTAINER_STARTED:
                row[-1] += starts.count(row[A])  # The count of its next turn.
        worker.pause()
        worker.agent.memory_bytes += reserved_bytes
        value = self._cluster.journal.unique_value(turn)
        self._cluster.pods.record(pod, Kind.POD_LOOP, period_ms, value)
        group = pod.owner.workload if pod.owner else "", flaps
        ready_offsets_ms = [row[AT] for row in turn if row[KIND] == Kind.POD_READY]
        self._folded[worker] = _Fold(
            self._clock.now_ms, period_ms, turn, group, reserved_bytes, ready_offsets_ms
        )
        self._groups[group][worker] = None
        del self._watches[worker]
        return True

    def _nothing_hangs_on_readiness(self, pod: LivePod, period_ms: int) -> bool:
        budgets = self._cluster.budgets.by_namespace.get(pod.shape.namespace, {}).values()
        if any(budget.covers(pod) for budget in budgets):
            return False
        if pod.owner is None or pod.owner.at_rest:
            return True
        if period_ms >= pod.owner.longest_unheard_loop_ms:
            return False
        now_ms = self._clock.now_ms
        trial = self.trials.setdefault(pod.owner.workload, _Trial(now_ms, period_ms))
        return trial.period_ms == period_ms and now_ms - trial.since_ms > period_ms


def _is_about(pod: LivePod, row: list[int]) -> bool:
    if row[KIND] in _ENDPOINTS:
        return row[A] == pod.id
    return row[KIND] in _OWN_ROWS and row[SUBJECT] == pod.id
