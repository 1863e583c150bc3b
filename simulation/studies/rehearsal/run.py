"""A run that is followed as it goes, so that it can say at any time what a change has done."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from typing import NamedTuple, TypeVar

from simulation.cluster.controllers.nodes.lifecycle import NodeLifecycle
from simulation.cluster.controllers.timetable import Timetable
from simulation.cluster.controllers.workloads.stalls import is_crash_looping, pod_state
from simulation.cluster.core import LivePod
from simulation.cluster.core.reports import Refusal
from simulation.cluster.kubelet import Kubelet
from simulation.engine.open_ended import OpenEndedSimulation
from simulation.engine.waiting import CHECK_EVERY_MS, is_settled
from simulation.journal import Chunk, Values
from simulation.model.quantities import CPU
from simulation.model.scenario import Scenario
from simulation.model.times import DAY_MS, HOUR_MS, SECOND_MS
from simulation.results.figures.caveats import Remark, caveats, warnings
from simulation.studies.rehearsal import forking
from simulation.studies.rehearsal.availability import Availability, Workload
from simulation.studies.rehearsal.outcome import NodeOutcome, Outcome, StuckPods, WorkloadOutcome
from simulation.studies.rehearsal.records import Records
from simulation.studies.rehearsal.warming import practice_scenario, warm_up

T = TypeVar("T")

# A check makes only two or three, and most of a plan's counts a dozen, which would not repay it.
_FORKS_WORTH_WARMING_UP = 20


class Draft(NamedTuple):
    """An outcome without its caveats and warnings. Those rest on the whole run's `remarks`, which
    a fork would pay to read. So it leaves out the first ones, which were `inherited`."""

    outcome: Outcome
    inherited: int
    remarks: list[Remark]


class FollowedRun:
    """It stops only at the end of a millisecond. A change comes in the next one, at `at_ms`."""

    def __init__(self, scenario: Scenario) -> None:
        self.simulation = OpenEndedSimulation(scenario)
        self.cluster = self.simulation.cluster
        self.at_ms = 0
        self._values = Values(packs=False)
        self.availability = Availability(self._values, self.cluster.nodes.consolidated_ms)
        self.records = Records(self._values)
        self._bill = self.records.bill()
        self._refusals: list[Refusal] = []
        # The pods from before the change. There are none until `begin`, so all are taken as new.
        self.old_pods: dict[int, LivePod] = {}
        self._old_count = 0
        self._forks = self._inherited_remarks = 0
        self._is_warm = False
        self._avoids_forks = False

    def run_to(self, end_ms: int) -> list[Chunk]:
        chunks = list(self.simulation.steps_to(end_ms))
        self.follow(chunks)
        return chunks

    def follow(self, chunks: Iterable[Chunk]) -> None:
        for chunk in chunks:
            self._values.add(chunk)
            rows = chunk.columns.T.tolist()
            self.availability.read(rows, chunk.pod_names)
            self.records.read(rows)

    def settle(self, from_ms: int) -> bool:
        """Runs until two checks in a row find it settled. False if it goes on changing instead."""
        cluster, was_settled = self.cluster, False
        check_ms = max(from_ms, cluster.clock.now_ms + 1) // CHECK_EVERY_MS * CHECK_EVERY_MS - 1
        while self._may_yet_settle(check_ms, from_ms):
            check_ms += CHECK_EVERY_MS
            self.run_to(check_ms)
            from_ms = max(from_ms, cluster.component(Timetable).last_chained_ms())
            settled = check_ms >= from_ms and is_settled(cluster, self.touched_pods())
            if settled and was_settled:
                return True
            was_settled = settled
            if check_ms > from_ms + 7 * DAY_MS:
                break
        return False

    def _may_yet_settle(self, now_ms: int, from_ms: int) -> bool:
        operations = self.cluster.operations
        # A lost zone's nodes are tainted one at a time, which for a large one takes hours.
        tainted_ms = self.cluster.component(NodeLifecycle).last_tainted_ms
        is_recent = now_ms < max(from_ms, operations.progressed_ms or 0, tainted_ms) + HOUR_MS
        return is_recent or any(each.has_time_limit for each in operations.under_way.values())

    def begin(self) -> None:
        """What follows is the doing of the change."""
        cluster = self.cluster
        self.at_ms = cluster.clock.now_ms + 1
        self.old_pods = {pod.id: pod for pod in cluster.pods.by_key.values()}
        self._old_count = cluster.pods.created
        self.availability.begin(_crashing(self.old_pods.values()), self.at_ms)
        self.records.begin()
        self._bill = self.records.bill()
        cluster.reports.on_refusal.subscribe(self._refusals.append)

    @property
    def can_fork(self) -> bool:
        return forking.CAN_FORK and not self._avoids_forks

    def expect_forks(self, count: int) -> None:
        """Say that at least so many are coming. This affects only speed."""
        if self.can_fork and not self._is_warm and self._forks + count >= _FORKS_WORTH_WARMING_UP:
            self._is_warm = True
            _practise()
            workloads = self.availability.workloads.values()
            newest = (self.old_pods[next(reversed(each.pods))] for each in workloads if each.pods)
            warm_up(self.cluster, newest)

    def in_fork(self, compute: Callable[[], T], otherwise: Callable[[], T]) -> T:
        """This run stays as it is. `otherwise` gives the same the long way, if no fork will do."""
        if self.can_fork:
            self.expect_forks(1)
            self._forks += 1
            self._inherited_remarks = len(self.records.remarks)
            with suppress(forking.ForksHang):
                return forking.in_fork(compute)
            self._avoids_forks = True
        return otherwise()

    def touched_pods(self) -> Iterator[LivePod]:
        """Reading any other pod would make a fork copy its page of memory."""
        newest_first = reversed(self.cluster.pods.by_key.values())
        yield from takewhile(lambda pod: pod.id >= self._old_count, newest_first)
        old = (self.old_pods.get(number) for number in self.availability.touched)
        yield from (pod for pod in old if pod and not pod.gone)

    def is_whole(self) -> bool:
        """Whether every workload that was touched is as ready as before, or as it wants to be."""
        return all(effect.is_whole for effect in self.availability.effects.values())

    def draft(self, *, settled: bool, settled_ms: int, everything: bool) -> Draft:
        availability, records = self.availability, self.records
        now_ms = self.cluster.clock.now_ms + 1
        if everything:
            for workload in availability.workloads.values():
                if workload.pods or workload.desired:
                    availability.touch(workload, now_ms - 1)
        touched = list(self.touched_pods())
        availability.mark_crashing(_crashing(touched), now_ms - 1)
        pods = {pod.id: pod for pod in touched}
        workloads: dict[str, WorkloadOutcome] = {}
        for workload, effect in availability.effects.items():
            if workload.key:
                workloads[workload.key] = effect.outcome(now_ms)
                workloads[workload.key]["stuck"] = self._stuck_pods(workload, pods)
        outcome: Outcome = {
            "settled": settled,
            "seconds": (settled_ms + 1 - self.at_ms) / SECOND_MS,
            "watched_seconds": (now_ms - self.at_ms) / SECOND_MS,
            "workloads": dict(sorted(workloads.items())),
            "stuck": records.stuck(),
            "operations": records.operations(now_ms),
            "refusals": [{"object": each.key, "message": each.why} for each in self._refusals],
            "failed_jobs": records.failed_jobs,
            "held_jobs": records.held_jobs(),
            "preempted_jobs": records.preempted_jobs,
            "before": self._bill,
            "after": records.bill(),
            "nodes": self.nodes() if everything else {},
            "unserved": records.unserved(now_ms) if everything else {},
            "overused_cpu": self._overused_cpu() if everything else 0,
            "warnings": [],
        }
        return Draft(outcome, self._inherited_remarks, records.remarks[self._inherited_remarks :])

    def with_caveats(self, draft: Draft) -> Outcome:
        remarks = self.records.remarks[: draft.inherited] + draft.remarks
        return {**caveats(remarks), **draft.outcome, "warnings": warnings(remarks)}

    def nodes(self) -> dict[str, NodeOutcome]:
        return {
            name: {"labels": dict(node.spec.labels), "price_per_hour": node.spec.price_per_hour}
            for name, node in self.cluster.nodes.by_name.items()
        }

    def _overused_cpu(self) -> int:
        usage = self.cluster.component(Kubelet).usage
        excesses = (
            sum((usage(pod) or {}).get(CPU, 0) for pod in node.pods.values())
            - node.spec.allocatable.get(CPU, 0)
            for node in self.cluster.nodes.by_name.values()
        )
        return sum(max(each, 0) for each in excesses)

    def _stuck_pods(self, workload: Workload, new_pods: dict[int, LivePod]) -> list[StuckPods]:
        by_reason: dict[str, StuckPods] = {}
        for number in sorted(workload.not_serving, key=workload.pods.__getitem__):
            pod = new_pods.get(number) or self.old_pods[number]
            reason, text = pod_state(self.cluster, pod)
            if reason in by_reason:
                by_reason[reason]["count"] += 1
            elif reason is not None:
                is_pending, trial = reason == "Unschedulable", self.cluster.dispatcher.dry_run
                with_room = trial().message_with_room(pod) if is_pending else None
                by_reason[reason] = StuckPods(
                    reason=reason, count=1, pod=pod.key, text=text, with_room=with_room
                )
        return list(by_reason.values())


@cache
def _practise() -> None:
    run = FollowedRun(practice_scenario())
    run.run_to(0)
    run.begin()
    run.draft(settled=run.settle(SECOND_MS), settled_ms=0, everything=False)


def _crashing(pods: Iterable[LivePod]) -> list[int]:
    return [pod.id for pod in pods if is_crash_looping(pod) and not pod.finished]
