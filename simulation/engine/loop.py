"""Advances a run by a bounded amount of work at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from simulation.cluster.controllers.timetable import Timetable
from simulation.cluster.wiring import build_cluster
from simulation.engine.actions import Actions
from simulation.engine.applying import Applier
from simulation.engine.options import with_options
from simulation.engine.progress import Progress
from simulation.engine.room import RoomSearch
from simulation.engine.submitters import Submitter, attach_submitter
from simulation.engine.waiting import is_settled
from simulation.journal import Chunk, RowKind
from simulation.journal.chunk import COLUMNS
from simulation.loading.sizes import check_run_size
from simulation.model.objects import ApiObject
from simulation.model.pod_mix import mix_to_json
from simulation.model.python_gc import collector_paused
from simulation.model.scenario import Scenario, ScenarioEvent
from simulation.model.times import DAY_MS, HOUR_MS, MINUTE_MS, Duration, format_duration
from simulation.model.workloads import CronJob
from simulation.version import ENGINE_VERSION

# Work is counted in timers, scheduling cycles and rows, never in seconds, so that a retry cuts
# the same chunks. The first steps are short, so that a viewer soon has something to see.
_FIRST_STEP_WORK = 4000
_STEP_WORK = 25_000
_BATCH = 128
# A run without `until` goes on for this long after an operation's progress, to show its effects.
_AFTER_PROGRESS_MS = 15 * MINUTE_MS


class Simulation:
    """One run. Iterate over it, or call `step` until it is `done`."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        scheduler: str | None = None,
        seed: int | None = None,
        until: Duration | None = None,
        submitters: Iterable[Submitter] = (),
    ) -> None:
        settings = with_options(scenario.settings, scheduler=scheduler, seed=seed, until=until)
        self.scenario = scenario = replace(scenario, settings=settings)
        check_run_size(scenario)
        self.cluster = cluster = build_cluster(scenario)
        self.done = False
        cluster.clock.until_ms = settings.until_ms
        self._record_start()
        self._applier = Applier(cluster)
        self._set_timers(scenario.objects, settings.events)
        for submitter in submitters:
            attach_submitter(cluster, self._applier, submitter)
        self._progress = Progress(cluster, scenario)
        cluster.dispatcher.expect(self._progress.expected_pods)
        has_cron = any(isinstance(obj, CronJob) for obj in scenario.objects)
        self._step_work = _FIRST_STEP_WORK
        self._scheduling = False
        self._last_steps: Iterator[bool] | None = None
        self._earliest_end_ms = DAY_MS if has_cron else 0

    @property
    def now_ms(self) -> int:
        return self.cluster.clock.now_ms

    @property
    def progress(self) -> float:
        """An estimate, from 0 to 1, that never falls."""
        return 1.0 if self.done else self._progress.estimate()

    def __iter__(self) -> Iterator[Chunk]:
        while not self.done:
            yield self.step()

    def step(self) -> Chunk:
        """Simulate a little further. Raises SimulationError; `flush` then gives what was left."""
        # A step makes little cyclic garbage, and looking for it would take a third of the time.
        with collector_paused():
            self.advance(self._step_work)
        self._step_work = min(self._step_work * 2, _STEP_WORK)
        return self.flush()

    def flush(self) -> Chunk:
        return self.cluster.journal.cut(self.now_ms)

    def advance(self, work: int) -> None:
        """Do about this much work. How the work is divided never changes what happens."""
        cluster = self.cluster
        clock, journal, dispatcher = cluster.clock, cluster.journal, cluster.dispatcher
        binder, cells = cluster.binder, journal.recent_cells
        journal.pack()
        while not self.done and (left := work - len(cells) // COLUMNS) > 0:
            if len(cells) > _BATCH * COLUMNS:
                work -= journal.pack()
            if self._last_steps is not None:
                work -= 1
                if not next(self._last_steps, False):
                    self._end()
                continue
            if not self._scheduling:
                most = min(left, _BATCH)
                steps = clock.run(most, dispatcher, binder.schedule_a_few)
                work -= steps
                if steps == most or work <= len(cells) // COLUMNS:
                    self._scheduling = steps < most
                    continue
            # The scheduler empties its queue before controllers see what it has done.
            cycles = binder.schedule(_BATCH)
            work -= cycles
            self._scheduling = cycles == _BATCH
            if self._scheduling or (cycles > 0 and dispatcher.idle):
                continue
            due_ms = clock.next_due_ms()
            end_ms = self._end_ms(due_ms)
            if due_ms is not None and (end_ms is None or due_ms <= end_ms):
                clock.now_ms = due_ms
                work -= 1
            else:
                assert end_ms is not None
                self._reach_end(end_ms)

    def _set_timers(self, objects: Iterable[ApiObject], events: Iterable[ScenarioEvent]) -> None:
        with self.cluster.clock.for_the_input():
            self._applier.set_timers(objects)
            Actions(self.cluster, self._applier).set_timers(events)

    def _end_ms(self, due_ms: int | None) -> int | None:
        """When the run ends as things stand, or `None` while it waits for something."""
        clock = self.cluster.clock
        if clock.until_ms is not None:
            return clock.until_ms
        if clock.one_offs_due:
            return None
        if not self.cluster.pods.unfinished and clock.is_only_background_due():
            return clock.now_ms
        end_ms = max(clock.last_one_off_ms + HOUR_MS, self._earliest_end_ms, clock.now_ms)
        while (due_ms is None or due_ms > end_ms) and self._waits_for_operations(end_ms):
            end_ms = self._earliest_end_ms = end_ms + _AFTER_PROGRESS_MS
        return end_ms

    def _waits_for_operations(self, at_ms: int) -> bool:
        operations = self.cluster.operations
        if operations.progressed_ms is None or at_ms - operations.progressed_ms >= DAY_MS:
            return False
        # One that is blocked may be waiting for a pod that is slow to start, or for a new node.
        return at_ms - operations.progressed_ms < _AFTER_PROGRESS_MS or (
            any(each.one_off for each in operations.under_way.values())
            and not is_settled(self.cluster)
        )

    def _reach_end(self, end_ms: int) -> None:
        clock = self.cluster.clock
        clock.now_ms = end_ms
        if key := self.scenario.settings.headroom_of:
            clock.until_ms = end_ms
            self._last_steps = RoomSearch(self.cluster, key).steps()
        else:
            self._end()

    def _end(self) -> None:
        self.cluster.kubelet.end_run()
        self.cluster.component(Timetable).report_unrun()
        if self.cluster.clock.until_ms is None:
            self._warn_of_unfinished_rollouts()
        self.cluster.reports.record_for_run(RowKind.RUN_ENDED)
        self.done = True

    def _warn_of_unfinished_rollouts(self) -> None:
        controllers = self.cluster.store.controllers.values()
        if keys := [each.key for each in controllers if each.rolling_out]:
            others = f" and {len(keys) - 1:,} more" if keys[1:] else ""
            self.cluster.reports.warn(
                f"The run ended at {format_duration(self.now_ms)}, in the middle of the rollout "
                f"of {keys[0]}{others}: set until to see the rest"
            )

    def _record_start(self) -> None:
        scenario, reports = self.scenario, self.cluster.reports
        settings, config = scenario.settings, scenario.scheduler_config
        header = {
            "engine_version": ENGINE_VERSION,
            "scheduler": self.cluster.dispatcher.name,
            "seed": settings.seed,
            "start": settings.start.isoformat(),
            "until_ms": settings.until_ms,
            "metrics_tick_ms": settings.metrics_tick_ms,
            "name": settings.name,
            "skipped": dict(scenario.skipped),
            "expectations": [
                {"metric": each.metric, "at_least": each.at_least, "at_most": each.at_most}
                for each in settings.expectations
            ],
            "scheduler_config": config.manifest if config else None,
            "has_operations": True,
            "has_caveats": True,
        }
        if self.cluster.pod_mix:
            header["pod_mix"] = mix_to_json(self.cluster.pod_mix)
        reports.record_for_run(RowKind.RUN_STARTED, header)
        for warning in scenario.warnings:
            reports.warn(warning)
        for each in scenario.not_simulated:
            if each.is_missing:
                reports.missing(each.sentence, each.keys)
