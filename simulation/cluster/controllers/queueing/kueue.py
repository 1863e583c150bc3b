"""The cluster's one Kueue."""

from typing import cast

from simulation.cluster.controllers.queueing import dumps, layout
from simulation.cluster.controllers.queueing.cycles import Cycles
from simulation.cluster.controllers.queueing.desk import Desk
from simulation.cluster.controllers.queueing.jobs import QueuedJob, Submission
from simulation.cluster.controllers.queueing.ledger import Ledger
from simulation.cluster.controllers.queueing.placements import undoing
from simulation.cluster.controllers.queueing.queues import Grant, Tree, Workload
from simulation.cluster.controllers.queueing.tickets import Eviction, Hold, Ticket
from simulation.cluster.controllers.queueing.victims import REASONS, Victim
from simulation.cluster.core import Cluster, Stage
from simulation.journal import NONE, RowKind
from simulation.model.not_simulated import with_names
from simulation.model.objects import ApiObject
from simulation.model.queueing import QUEUE_LABEL, WORKLOAD_KIND, ClusterQueue, QueuedWorkload
from simulation.model.times import SECOND_MS

# Kueue gathers a second's worth of freed quota before it looks at parked workloads again.
_RETRY_EVERY_MS = SECOND_MS
_ASSUMED_BEST_EFFORT = (
    "A job that fits its best-effort queue is taken to be admitted. The real Kueue may keep it "
    "waiting, having set that quota aside for the head of another queue in the cohort"
)
_ASSUMED_DEFAULTS = (
    "Kueue's Configuration is not given, so fair sharing is taken to be off: add it, or its "
    "ConfigMap"
)


class Kueue:
    """It is installed if the input has a ClusterQueue, and otherwise manages nothing."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.is_installed = cluster.foresight.read(
            lambda given: any(type(obj) is ClusterQueue for obj in given.objects)
        )
        self._ledger: Ledger[Ticket] = Ledger(cluster.clock, self._admit_what_fits)
        self._desk = Desk(cluster, self._ledger)
        self._cycles = Cycles(self, ())
        self._is_stale = False
        # Dumped Workloads that no job has claimed, by owner, and the keys of those that one has.
        self._unclaimed: dict[str, QueuedWorkload] = {}
        self._claimed: set[str] = set()
        self._strangers: dict[str, Grant] = {}
        self._strangers_are_due = False
        for kind in (*layout.KINDS, WORKLOAD_KIND):
            cluster.store.watch(kind, self._object_changed)
        cluster.busy_checks.append(lambda: self._ledger.alarm.at_ms is not None)

    def submit(self, job: QueuedJob, priority_class: str = "") -> Submission | None:
        """Queue a job that has not finished, or return `None` if Kueue does not manage it.

        `priority_class` is a PriorityClass that the job names outside its pod templates.
        """
        if not self.is_installed:
            return None
        if self._is_stale:
            self._renew()
        desk, obj = self._desk, job.obj
        name = desk.reader.local_queue(obj)
        if name is None:
            return None
        is_dumped = "status" in obj.manifest or bool(self._unclaimed)
        # A queue that is called default gets only the jobs that are created after it.
        if is_dumped and name != obj.meta.labels.get(QUEUE_LABEL) and dumps.started_ms(obj):
            return None
        ticket = Ticket(desk, job, name, priority_class)
        self._ledger.open[ticket] = None
        self._cluster.queued_jobs.add(ticket.key)
        desk.reader.report_what_is_ignored(obj)
        ticket.read()
        if is_dumped:
            self._resume(ticket)
        if ticket.grant is None:
            ticket.queue_up()
        return ticket

    def _resume(self, ticket: Ticket) -> None:
        """Takes a job up where a dump shows it."""
        desk, obj, grant = self._desk, ticket.job.obj, None
        admitted_ms, pod_sets = dumps.started_ms(obj), ticket.job.pod_sets()
        is_running = admitted_ms is not None
        ticket.queued_ms = ticket.created_ms = dumps.created_ms(obj) or ticket.created_ms
        queue, _ = desk.layout.route(obj.meta.namespace, ticket.local_queue)
        if recorded := self._unclaimed.pop(ticket.key, None):
            self._claimed.add(recorded.meta.key)
            ticket.requeues, ticket.dumped_priority = recorded.requeues, recorded.priority
            if not recorded.active:
                ticket.hold = Hold("Deactivated", "The workload is deactivated")
            elif holder := desk.layout.queues.get(recorded.cluster_queue):
                grant = dumps.recorded_grant(recorded, holder, {s.name: s.count for s in pod_sets})
                if recorded.admitted_at:
                    admitted_ms = dumps.before_the_run(recorded.admitted_at)
        if not (grant or ticket.hold) and is_running and queue and ticket.demand:
            grant = dumps.inferred_grant(ticket.demand, queue)
        if grant and is_running:
            before = recorded.placements if recorded else {}
            ticket.undo = {
                each.name: undoing(each, desk.flavors_of(grant, number), before.get(each.name))
                for number, each in enumerate(pod_sets)
            }
        ticket.read()
        if grant:
            ticket.priority = ticket.demand.priority if ticket.demand else 0
            self._ledger.admit(ticket, grant, admitted_ms)
            ticket.tell_journal()
        if is_running and grant:
            ticket.start(was_running=True)

    # -- Kueue's own objects

    def _object_changed(self, obj: ApiObject) -> None:
        if isinstance(obj, QueuedWorkload):
            self._unclaimed.pop(dumps.owner_key(obj), None)
            exists = obj.meta.key in self._cluster.store.objects
            if exists and not obj.finished and obj.meta.key not in self._claimed:
                self._unclaimed[dumps.owner_key(obj)] = obj
        self.is_installed = self.is_installed or isinstance(obj, ClusterQueue)
        self._is_stale = True
        if self.is_installed:
            self._ledger.wake()

    def _renew(self) -> None:
        """Moves every workload over to the queues as they are now."""
        desk, ledger = self._desk, self._ledger
        self._is_stale = False
        for ticket in ledger.open:
            ticket.set_circle(None)
            if ticket.line is not None:
                ledger.remove(ticket)
        ledger.stirred.clear()
        desk.renew()
        now = desk.layout
        self._cluster.reports.record_for_run(RowKind.QUOTAS, now.to_json())
        if not now.is_configured and (keys := now.queues_that_need_a_configuration()):
            self._cluster.reports.assume("kueue-configuration", _ASSUMED_DEFAULTS, keys[0])
        self._cycles = Cycles(self, now.settings.fair_strategies)
        blocks = desk.pods_ready is not None and desk.pods_ready.blocks_admission
        ledger.on_all_ready = self._stir_all if blocks else None
        for ticket in ledger.open:
            if (grant := ticket.grant) is None:
                ticket.read()
                ticket.queue_up()
            elif queue := now.queues.get(grant.line.queue.name):
                ledger.regrant(ticket, Grant(queue.line(grant.line.demand), grant.flavors))
                ledger.note(ticket)
                ticket.read()
                local = now.local_queue(ticket.job.obj.meta.namespace, ticket.local_queue)
                for each in (queue.spec, local):
                    if ticket.grant and each and each.stop_policy == "HoldAndDrain":
                        kind = each.meta.kind
                        ticket.evict(Eviction(f"{kind}Stopped", f"The {kind} is stopped"))
        self._strangers_are_due = True

    def _hold_for_strangers(self) -> None:
        """Dumped Workloads of what is no simulated job, such as plain pods, keep their quota."""
        reports, held = self._cluster.reports, {}
        for each in self._unclaimed.values():
            what = "A Workload without a job that is simulated"
            reports.not_simulated(
                each.meta.key, what, "it keeps whatever quota it has, and no more"
            )
            if queue := self._desk.layout.queues.get(each.cluster_queue):
                grant = held[each.meta.key] = dumps.recorded_grant(
                    each, queue, dict.fromkeys(each.admitted, 1)
                )
                grant.take()
                if each.meta.key not in self._strangers:
                    value = self._desk.records.admitted(grant, each.local_queue)
                    reports.record(RowKind.JOB_ADMITTED, each.meta.key, value, 0)
        for key in self._strangers:
            if key not in held:
                reports.record(RowKind.JOB_DEQUEUED, key, NONE)
        self._strangers, self._strangers_are_due = held, False

    def _stir_all(self) -> None:
        for queue in self._desk.layout.queues.values():
            if queue.tree.awake:
                self._ledger.stir(queue.tree)

    # -- Admission

    def _admit_what_fits(self) -> None:
        clock, ledger = self._cluster.clock, self._ledger
        # What is noted from here on is dealt with here, and needs no other call.
        ledger.alarm.at_ms = now_ms = clock.now_ms
        if self._is_stale:
            self._renew()
        if self._strangers_are_due:
            self._hold_for_strangers()
        for tree in ledger.stirred:
            if tree.circle:
                self._reopen(tree)
        settled = []
        while ledger.stirred:
            tree = next(iter(ledger.stirred))
            may_retry = not tree.retried_ms < now_ms < tree.retried_ms + _RETRY_EVERY_MS
            if self._cycles.settle(tree, may_retry=may_retry):
                tree.retried_ms = now_ms
            del ledger.stirred[tree]
            settled.append(tree)
        ledger.alarm.at_ms = None
        for tree in settled:
            if tree.is_due_a_retry and tree.retry_due_ms <= now_ms:
                tree.retry_due_ms = tree.retried_ms + _RETRY_EVERY_MS
                clock.call_at(tree.retry_due_ms, Stage.WORKLOADS, ledger.stir, tree)
        self._tell_jobs()

    def _tell_jobs(self) -> None:
        """Evictions come first, so that the journal never shows more in use than there is."""
        clock, changed = self._cluster.clock, list(self._ledger.changed)
        self._ledger.changed.clear()
        evicted = False
        for ticket in changed:
            if ticket.eviction:
                ticket.tell_of_eviction(ticket.eviction)
                evicted = True
        for ticket in changed:
            ticket.tell_journal()
            if not evicted:
                ticket.start()
            elif ticket.grant:
                # By then the evicted jobs have deleted their pods.
                clock.call_at(clock.now_ms, Stage.WORKLOADS, Ticket.start, ticket)

    @property
    def is_blocked(self) -> bool:
        return self._ledger.on_all_ready is not None and bool(self._ledger.not_ready)

    def admit(self, workload: Workload, grant: Grant) -> None:
        ticket = cast(Ticket, workload)
        self._ledger.admit(ticket, grant)
        # A timeout costs a job its place only until it is next admitted.
        ticket.queued_ms = ticket.created_ms

    def admit_overlooked(self, workload: Workload, grant: Grant) -> None:
        self._cluster.reports.assume("kueue-best-effort", _ASSUMED_BEST_EFFORT, workload.key)
        self.admit(workload, grant)

    def preempt(self, victim: Victim, preemptor: Workload) -> None:
        message = f"Preempted due to {REASONS[victim.reason]}"
        cast(Ticket, victim.workload).evict(Eviction(victim.reason, message, preemptor.key))

    def halt(self, tree: Tree, circle: list[Workload]) -> None:
        """None of them would run for more than a moment, so none runs until the tree changes."""
        message = with_names(
            "Kueue preempts in a circle: these jobs take the same quota from each other for ever, "
            "and none gets to run",
            sorted(each.key for each in circle),
        )
        tree.circle += circle
        for ticket in cast(list[Ticket], circle):
            ticket.set_circle(Hold("PreemptionLoop", message))
            self._ledger.mark_ready(ticket)
            if ticket.line is not None:
                self._ledger.remove(ticket)

    def _reopen(self, tree: Tree) -> None:
        circle, tree.circle = cast(list[Ticket], tree.circle), []
        tree.is_due_a_retry = True
        for ticket in circle:
            if ticket.circle:
                ticket.set_circle(None)
                self._ledger.note(ticket)
                if ticket.grant is None:
                    ticket.queue_up()
