"""Makes a compound job's replicas, and ends or restarts the job by what becomes of them."""

from simulation.cluster.controllers.queueing.kueue import Kueue
from simulation.cluster.controllers.workloads.base import WorkloadController
from simulation.cluster.controllers.workloads.compound.gang import (
    in_group,
    provide_group,
)
from simulation.cluster.controllers.workloads.compound.queueing import CompoundQueueing
from simulation.cluster.controllers.workloads.compound.rendezvous import Rendezvous
from simulation.cluster.controllers.workloads.compound.replicas import (
    Failure,
    JobReplicas,
    PodReplicas,
    Replicas,
)
from simulation.cluster.controllers.workloads.compound.status import Phase, Standing, status_patch
from simulation.cluster.controllers.workloads.conditions import Conditions
from simulation.cluster.controllers.workloads.pod_group import delete_groups
from simulation.cluster.core import Cluster, LivePod, PodChange
from simulation.model.compound_jobs import CompoundJob, Outcome
from simulation.model.objects import object_key
from simulation.model.selectors import Selector
from simulation.model.times import timestamp

# A run without `until` does not wait for a job that retries for ever.
_MOST_RETRIES_TO_WAIT_FOR = 100


class CompoundJobController(WorkloadController[CompoundJob]):
    def __init__(self, cluster: Cluster, obj: CompoundJob) -> None:
        super().__init__(cluster, obj)
        self.source = f"{obj.meta.kind.lower()}-controller"
        self.one_off = True
        self._outcome = obj.finished
        self._started_ms: int | None = None
        self._ended_ms = cluster.clock.now_ms
        self._restarts = self._counted_restarts = obj.past_restarts
        self._failed_pods = 0
        self._succeeded_and_gone: dict[int, LivePod] = {}
        self._replicas: dict[str, Replicas] = {}
        self._queueing: CompoundQueueing | None = None
        self._rendezvous = Rendezvous(cluster, self.wake)
        self._conditions = Conditions(cluster)
        self._standing: Standing | None = None
        self._has_adopted = self._watches_names = False

    def start(self) -> None:
        self._submit()
        super().start()

    def update(self, obj: CompoundJob) -> None:
        super().update(obj)
        self._follow_change()
        if self._queueing is None:
            self._submit()
        else:
            self._queueing.obj = obj
            self._queueing.submission.update()

    def stop(self) -> None:
        super().stop()
        self._rendezvous.hold(())
        store = self.cluster.store
        for each in store.owned("Job", self.namespace, self.reference):
            store.delete(each.meta.key)
        delete_groups(self)
        if self._queueing:
            self._queueing.submission.withdraw()

    def replaces(self, pod: LivePod) -> bool:
        return self._outcome is None

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change == PodChange.FINISHED and pod.exit_code and not pod.terminating:
            self._failed_pods += 1
        elif change == PodChange.REMOVED and pod.exit_code == 0 and not pod.terminating:
            self._succeeded_and_gone[pod.id] = pod
        self.wake()

    def sync(self) -> None:
        if not self._has_adopted:
            self._adopt_dumped_pods()
        if not self._replicas:
            self._make_replicas()
        is_running = False
        if self._outcome is None and self._suspended:
            self._suspend()
        elif self._outcome is None:
            if self._started_ms is None:
                self._started_ms = self.cluster.clock.now_ms
            if outcome := self._check_ending():
                self._finish(outcome)
            else:
                is_running = self._manage()
        if self.obj.finished is None:
            self._publish(is_running)
        if self._outcome is not None:
            self._clean_up()

    @property
    def _suspended(self) -> bool:
        return self._queueing.suspended if self._queueing else self.obj.suspend

    def _submit(self) -> None:
        if self._outcome is None:
            queueing = CompoundQueueing(self.obj, self._follow_change)
            if submission := self.cluster.component(Kueue).submit(
                queueing, self.obj.priority_class
            ):
                queueing.submission, self._queueing = submission, queueing

    def _follow_change(self) -> None:
        self._replicas = {}
        self.wake()

    def _adopt_dumped_pods(self) -> None:
        self._has_adopted = True
        for pod in self.cluster.informer.awaiting(self.namespace, self.reference):
            self.cluster.pods.set_owner(pod, self)

    def _make_replicas(self) -> None:
        group = None if self._outcome or self._suspended else provide_group(self)
        for role in self.obj.roles:
            template = self._queueing.template_of(role) if self._queueing else role.template
            template, gone = in_group(template, group), self._succeeded_and_gone
            if role.job:
                self._replicas[role.name] = jobs = JobReplicas(self, role, template)
                jobs.watch()
            else:
                self._replicas[role.name] = PodReplicas(self, role, template, gone)

    def _suspend(self) -> None:
        self._started_ms = None
        self._rendezvous.hold(())
        self.wake_at(None)
        self.clear_refusal()
        for each in self._replicas.values():
            each.suspend()

    @property
    def _deadline_ms(self) -> int | None:
        if self.obj.active_deadline_ms is None or self._started_ms is None:
            return None
        return self._started_ms + self.obj.active_deadline_ms

    def _check_ending(self) -> Outcome | None:
        job, roles = self.obj, self._replicas.values()
        for each in roles:
            for failure in list(each.failures()):
                if outcome := self._answer(each, failure):
                    return outcome
        succeeded = sum(each.succeeded() for each in roles if each.role.decides)
        if self._rendezvous.is_done or (job.successes is not None and succeeded >= job.successes):
            return Outcome(succeeded=True)
        if job.backoff_limit is not None:
            restarts = sum(pod.restarts for pod in self.pods.values() if pod.active)
            if restarts >= max(job.backoff_limit, 1) or self._failed_pods > job.backoff_limit:
                return Outcome(False, "BackoffLimitExceeded", "It has reached its backoffLimit")
        if self._deadline_ms is not None and self.cluster.clock.now_ms >= self._deadline_ms:
            return Outcome(False, "DeadlineExceeded", "It was active for longer than its deadline")
        return None

    def _answer(self, replicas: Replicas, failure: Failure) -> Outcome | None:
        """Restarts what a rule says to, or gives the failure of the whole job."""
        job, role = self.obj, replicas.role
        if failure not in replicas.failures():
            return None  # It has gone with an earlier restart.
        if role.job is None:
            return Outcome(False, f"{job.meta.kind}Failed", f"Its pod {failure.name} failed")
        message = f"Its Job {failure.name} failed with {failure.reason}"
        rules = (each for each in job.restart_rules if each.matches(role.name, failure.reason))
        if (rule := next(rules, None)) is None:
            return Outcome(False, failure.reason, message)
        is_spent = rule.is_counted and self._counted_restarts >= job.max_restarts
        if rule.restarts == "nothing" or is_spent:
            return Outcome(False, rule.reason, message)
        self._restarts += 1
        self._counted_restarts += rule.is_counted
        self.event("Restarting", message, warning=True)
        self.cluster.store.delete(object_key("Job", self.namespace, failure.name))
        if rule.restarts == "all":
            for each in self._replicas.values():
                each.delete(finished_too=True)
        return None

    def _manage(self) -> bool:
        """Says whether all the pods that the work needs are up."""
        roles, is_refused = self._replicas.values(), False
        self.one_off = self._restarts + self._failed_pods < _MOST_RETRIES_TO_WAIT_FOR
        for each in roles:
            after = each.role.after.items()
            if each.has_begun() or all(self._replicas[r].has_reached(goal) for r, goal in after):
                is_refused |= not each.run()
        if not is_refused:
            self.clear_refusal()
        elif not self._watches_names:
            self._watch_names()
        self.wake_at(self._deadline_ms)
        is_together = all(each.ready() >= each.role.needed for each in roles if each.role.needed)
        if not is_together:
            self._rendezvous.hold(pod for each in roles for pod in each.pods())
            if self._succeeded_and_gone:
                # The work begins anew, and a gang would wait for them for ever.
                self._succeeded_and_gone.clear()
                self.wake()
        else:
            self._rendezvous.release()
            if self.obj.successes is None:
                self._rendezvous.time(self.obj)
        if self._queueing:
            submission = self._queueing.submission
            submission.set_pods_ready(all(each.shows_as_ready() for each in roles))
            if self.obj.meta.kind == "JobSet":
                counts = {r.role.name: r.succeeded() * r.role.pods_per_replica for r in roles}
                if any(counts.values()):
                    submission.reclaim(counts)
        return is_together and all(r.has_begun() for r in roles if r.role.decides)

    def _watch_names(self) -> None:
        """A replica's name may be taken by another's pod or Job, until that is deleted."""

        def retry(*_: object) -> None:
            if self.refusal and self.refusal.endswith("already exists"):
                self.wake()

        self._watches_names = True
        self.watch_pods(Selector(), retry)
        self.cluster.store.watch("Job", retry)

    def _finish(self, outcome: Outcome) -> None:
        self._outcome, self._ended_ms = outcome, self.cluster.clock.now_ms
        self._rendezvous.hold(())
        self._rendezvous.release()
        self.clear_refusal()
        if outcome.succeeded:
            self.event("Succeeded", f"{self.obj.meta.kind} completed")
        else:
            self.event(outcome.reason, outcome.message, warning=True)
        if self._queueing:
            self._queueing.submission.finish(succeeded=outcome.succeeded)

    def _clean_up(self) -> None:
        job, now_ms = self.obj, self.cluster.clock.now_ms
        due_ms = self._ended_ms + job.clean_up_after_ms
        if job.clean_up != "None" and now_ms < due_ms:
            self.wake_at(due_ms)
            return
        for each in self._replicas.values() if job.clean_up != "None" else ():
            each.delete(finished_too=job.clean_up == "All" and each.role.job is None)
        if job.ttl_ms is None:
            self.wake_at(None)
        elif now_ms < self._ended_ms + job.ttl_ms:
            self.wake_at(self._ended_ms + job.ttl_ms)
        else:
            self.cluster.store.delete(self.key)

    def _publish(self, is_running: bool) -> None:
        outcome, start = self._outcome, self.cluster.settings.start
        phase: Phase = "Suspended" if self._suspended else "Running" if is_running else "Created"
        if outcome is not None:
            phase = "Succeeded" if outcome.succeeded else "Failed"
        started = None if self._started_ms is None else timestamp(start, self._started_ms)
        ended = timestamp(start, self._ended_ms) if outcome else None
        now = Standing(phase, phase == "Suspended", outcome, self._restarts, started, ended)
        if now != self._standing:
            self._standing = now
            self.cluster.store.patch_status(self.key, status_patch(self.obj, now, self._conditions))
