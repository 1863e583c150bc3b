"""Stops simulating a steady crash loop, and writes one row for it, while nothing depends on it.

A pod's rows are recorded from its first back-off. When it reaches a state that it has been in
before, the rows since then are one turn of a loop. If its controllers agree (`core/skipping.py`),
its timer is cancelled. Catching up jumps over the whole turns that have passed and replays the
rest, which leaves the pod as it would have been.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from simulation.cluster.core import Cluster, Controller
from simulation.cluster.core.live import LivePod, PodChange, PodOwner
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.cluster.kubelet.pressure import spare_bytes
from simulation.cluster.kubelet.runner import PodRunner
from simulation.journal import RowKind
from simulation.journal.chunk import AT, COLUMNS, KIND, SUBJECT, A
from simulation.journal.loops import Loop

# Containers whose periods differ take many back-offs to repeat a state, if they ever do.
_MOST_STATES = 64
_READINESS = (RowKind.POD_READY, RowKind.POD_NOT_READY)
_ENDPOINTS = (RowKind.ENDPOINT_ADDED, RowKind.ENDPOINT_REMOVED)
_OWN_ROWS = (
    *_READINESS,
    RowKind.POD_USAGE,
    RowKind.POD_EVENT,
    RowKind.CONTAINER_WAITING,
    RowKind.CONTAINER_STARTED,
    RowKind.CONTAINER_READY,
    RowKind.CONTAINER_EXITED,
)


@dataclass(slots=True)
class _Recording:
    """`states` has each state seen at a back-off, with its time and the number of rows by then.

    `period_ms` is set once a state has repeated, even if the loop could not be skipped then.
    """

    rows: list[list[int]] = field(default_factory=list)
    states: dict[Hashable, tuple[int, int]] = field(default_factory=dict)
    period_ms: int = 0


@dataclass(frozen=True, slots=True)
class _IdleOwner:
    """Since `since_ms`, only crash loops of this period have changed a workload's readiness.

    An owner that has let a whole period of that go by without acting never will.
    """

    since_ms: int
    period_ms: int


@dataclass(frozen=True, slots=True)
class _Skipped:
    start_ms: int
    period_ms: int
    turn: list[list[int]]
    group: tuple[str, bool]  # Its workload, and whether its readiness comes and goes.
    reserved_bytes: int
    ready_offsets_ms: list[int]

    def last_ready_ms(self, now_ms: int) -> int:
        """When the pod last turned ready. That may be in the turn before skipping began."""
        elapsed_ms = now_ms - self.start_ms
        ages = [(elapsed_ms - each) % self.period_ms for each in self.ready_offsets_ms]
        return now_ms - min(ages, default=now_ms)


class CrashLoops:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self.enabled = True
        self._recordings: dict[PodRunner, _Recording] = {}
        self._skipped: dict[PodRunner, _Skipped] = {}
        self._groups: defaultdict[tuple[str, bool], dict[PodRunner, None]] = defaultdict(dict)
        self._idle_owners: dict[str, _IdleOwner] = {}
        self._last_ready_ms: dict[str, int] = {}

    def observe(self, runner: PodRunner, cells_before: int) -> None:
        """Record a runner's step. Its rows are the journal's recent ones after `cells_before`."""
        if not self.enabled:
            return
        recording = self._recordings.get(runner)
        if recording is None:
            recording = self._recordings[runner] = _Recording()
            runner.in_crash_loop = True
            self._subscribe()
        else:
            cells = self._cluster.journal.recent_cells
            starts = range(cells_before, len(cells), COLUMNS)
            recording.rows += (cells[start : start + COLUMNS] for start in starts)
        if not runner.backed_off:
            return
        state, now_ms = runner.fingerprint(), self._clock.now_ms
        if state in recording.states:
            then_ms, first = recording.states[state]
            turn = [[row[AT] - then_ms, *row[1:]] for row in recording.rows[first:]]
            recording.period_ms = now_ms - then_ms
            if self._try_to_skip(runner, recording.period_ms, turn):
                return
        if state in recording.states or len(recording.states) >= _MOST_STATES:
            recording.rows.clear()
            recording.states.clear()
        recording.states[state] = now_ms, len(recording.rows)

    def catch_up(self, runner: PodRunner) -> None:
        """Bring the pod up to date, and let it go on step by step."""
        runner.in_crash_loop = False
        self._recordings.pop(runner, None)
        if skipped := self._skipped.pop(runner, None):
            self._fast_forward(runner, skipped)
        if (owner := runner.pod.owner) and owner.workload in self._idle_owners:
            self._stop_skipping_readiness(owner.workload)

    def _subscribe(self) -> None:
        """Not before the first back-off, so that runs without crash loops pay nothing."""
        self._cluster.pods.before_change.subscribe(self._before_change)
        self._cluster.store.before_update.subscribe(self._before_update)
        self._cluster.informer.before_access.subscribe(self.catch_up_pods)

    def _before_change(self, pod: LivePod) -> None:
        """The pod is about to be stopped or changed, and its owner may then look at the others."""
        if isinstance(pod.runner, PodRunner):
            pod.runner.catch_up()
        if (self._skipped or self._idle_owners) and pod.owner is not None:
            self._stop_skipping_readiness(pod.owner.workload)

    def _before_readiness_change(self, pod: LivePod) -> None:
        if pod.owner is not None and (idle := self._idle_owners.get(pod.owner.workload)):
            recording = (
                self._recordings.get(pod.runner) if isinstance(pod.runner, PodRunner) else None
            )
            if recording is None or recording.period_ms != idle.period_ms:
                self._stop_skipping_readiness(pod.owner.workload)

    def last_ready_ms(self, workload: str) -> int:
        """When one of its pods last turned ready without its owner being told."""
        now_ms, runners = self._clock.now_ms, self._groups.get((workload, True), ())
        times = [self._skipped[runner].last_ready_ms(now_ms) for runner in runners]
        return max([self._last_ready_ms.get(workload, 0), *times])

    def _before_update(self, controller: Controller[Any]) -> None:
        """Its object is about to change, so it may scale or roll out by its pods' state."""
        workload = controller.workload if isinstance(controller, PodOwner) else controller.key
        self._stop_skipping_readiness(workload)
        self._catch_up_group(workload, changes_readiness=False)

    def catch_up_pods(self, pods: Iterable[LivePod]) -> None:
        for pod in list(pods) if self._recordings or self._skipped else ():
            if isinstance(pod.runner, PodRunner):
                pod.runner.catch_up()

    def _catch_up_group(self, workload: str, *, changes_readiness: bool) -> None:
        for runner in list(self._groups.get((workload, changes_readiness), ())):
            self.catch_up(runner)

    def _stop_skipping_readiness(self, workload: str) -> None:
        """Its owner has something new to act on, and must see which pods are ready."""
        self._idle_owners.pop(workload, None)
        self._catch_up_group(workload, changes_readiness=True)

    def _fast_forward(self, runner: PodRunner, skipped: _Skipped) -> None:
        del self._groups[skipped.group][runner]
        runner.node_state.memory_bytes -= skipped.reserved_bytes
        self._cluster.pods.record(runner.pod, RowKind.POD_LOOP_ENDED)
        pod, now_ms = runner.pod, self._clock.now_ms
        turns = (now_ms - skipped.start_ms) // skipped.period_ms
        starts = [row[A] for row in skipped.turn if row[KIND] == RowKind.CONTAINER_STARTED]
        memory_bytes, was_ready = runner.memory_bytes, pod.ready
        for container in runner.containers:
            container.skip(turns * skipped.period_ms, turns * starts.count(container.index))
        runner.replay()
        runner.node_state.memory_bytes += runner.memory_bytes - memory_bytes
        runner.set_timer()

        loop = Loop(skipped.start_ms, now_ms, skipped.period_ms, skipped.turn)
        changes = [loop.times(row) for row in skipped.turn if row[KIND] in _READINESS]
        if any(changes):
            pod.ready = runner.ready
            pod.ready_since_ms = max(times[-1] for times in changes if times)
        workload = skipped.group[0]
        known_ms = self._last_ready_ms.get(workload, 0)
        self._last_ready_ms[workload] = max(known_ms, skipped.last_ready_ms(now_ms))
        if pod.ready != was_ready:
            # Services catch up too, but the loop already has the rows for that.
            journal = self._cluster.journal
            cells_before = len(journal.recent_cells)
            self._cluster.pods.notify(pod, PodChange.READINESS)
            del journal.recent_cells[cells_before:]

    def _try_to_skip(self, runner: PodRunner, period_ms: int, turn: list[list[int]]) -> bool:
        pod = runner.pod
        changes_readiness = any(row[KIND] in _READINESS for row in turn)
        starts = [row[A] for row in turn if row[KIND] == RowKind.CONTAINER_STARTED]
        reserved_bytes = runner.peak_memory_bytes - runner.memory_bytes
        if (
            not period_ms
            or not all(row[AT] and _is_about(pod, row) for row in turn)
            or (runner.lifecycle.in_job and starts)  # A run without `until` waits for these.
            or not self._controllers_agree(
                pod, CrashLoop(period_ms, changes_readiness), bool(starts)
            )
            or (reserved_bytes and reserved_bytes > spare_bytes(runner.node))
        ):
            return False
        for row in turn:
            if row[KIND] == RowKind.CONTAINER_STARTED:
                row[-1] += starts.count(row[A])  # The count of its next turn.
        runner.pause()
        runner.node_state.memory_bytes += reserved_bytes
        value = self._cluster.journal.unique_value(turn)
        self._cluster.pods.record(pod, RowKind.POD_LOOP, period_ms, value)
        group = pod.owner.workload if pod.owner else "", changes_readiness
        ready_offsets_ms = [row[AT] for row in turn if row[KIND] == RowKind.POD_READY]
        self._skipped[runner] = _Skipped(
            self._clock.now_ms, period_ms, turn, group, reserved_bytes, ready_offsets_ms
        )
        self._groups[group][runner] = None
        del self._recordings[runner]
        return True

    def _controllers_agree(self, pod: LivePod, loop: CrashLoop, restarts: bool) -> bool:
        if not (restarts or loop.changes_readiness):
            return True  # It only fails to pull an image, and no controller is told of that.
        owner, rules = pod.owner, self._cluster.informer.skip_rules
        answers = [rules[watcher](loop) for watcher in pod.blueprint.watchers]
        answer = min([*answers, owner.may_skip(loop) if owner else Skip.YES])
        if answer is not Skip.IF_OWNER_STAYS_IDLE or owner is None:
            return answer is Skip.YES
        now_ms = self._clock.now_ms
        self._cluster.pods.before_readiness_change.subscribe(self._before_readiness_change)
        idle = self._idle_owners.setdefault(owner.workload, _IdleOwner(now_ms, loop.period_ms))
        return idle.period_ms == loop.period_ms and now_ms - idle.since_ms > loop.period_ms


def _is_about(pod: LivePod, row: list[int]) -> bool:
    if row[KIND] in _ENDPOINTS:
        return row[A] == pod.id
    return row[KIND] in _OWN_ROWS and row[SUBJECT] == pod.id
