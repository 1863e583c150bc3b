"""How each job fared: its state, its wait, how long it took and what preemption cost it."""

from functools import cached_property

import numpy as np

from simulation.journal import NONE, Cause
from simulation.model.compound_jobs import awaits_its_pods
from simulation.model.summary import JobFigures, JobState
from simulation.model.times import SECOND_MS
from simulation.results.figures.jobs import current_hold, job_of_pods, jobs, latest_jobs
from simulation.results.index import Index, cached_per_index
from simulation.results.index.amounts import scale
from simulation.results.index.arrays import Flags, Floats, Ints, firsts, flags, ints, mapped, sums

# Without a floor, a job of one second that waits a minute would outweigh all the others.
_SHORTEST_RUN_MS = 10 * SECOND_MS

_State = tuple[JobState, str | None, str | None]


class JobOutcomes:
    """Columns with a cell for each of `jobs`. A time that is not known is NaN."""

    def __init__(self, index: Index) -> None:
        self._index, self._journal, self._pods = index, index.journal, index.pods
        self.jobs = jobs(index)
        self.count = len(self.jobs)
        owner = job_of_pods(index)
        # The pods that are a job's, and the job of each.
        self._pod = np.flatnonzero(owner != NONE)
        self._job = owner[self._pod]
        end_ms = index.journal.end_ms
        self.created_ms = ints(job.created_ms for job in self.jobs)
        ended_ms = ints(j.deleted_ms if j.ended_ms is None else j.ended_ms for j in self.jobs)
        self._is_over_at_once = ended_ms == 0
        self.ended_ms: Ints = np.minimum(ended_ms, end_ms)
        self._gathered_ms = ints(
            end_ms if j.gathered_ms is None else j.gathered_ms for j in self.jobs
        )

    def _any(self, of_pods: Flags) -> Flags:
        found: Flags = self._sum(of_pods[self._pod]) > 0
        return found

    def _sum(self, of_own_pods: Floats | Flags | Ints) -> Floats:
        return sums(self._job, of_own_pods, self.count)

    def job_of_rows(self, rows: Ints) -> Ints:
        """For rows of Kueue's."""
        journal, objects = self._journal, self._index.objects
        numbers = mapped(journal.subject[rows], lambda key: objects.number(journal.values[key]))
        return latest_jobs(self._index, numbers, rows, ints(job.row for job in self.jobs))

    @cached_property
    def job_of_states(self) -> Ints:
        """For each of the admissions' `states`."""
        return self.job_of_rows(self._index.admissions.states.start)

    @cached_property
    def job_of_evictions(self) -> Ints:
        return self.job_of_rows(self._index.admissions.evictions)

    @cached_property
    def queue(self) -> Ints:
        """The place in the admissions' `names` of the ClusterQueue that it was last in, or NONE."""
        admissions, queue = self._index.admissions, np.full(self.count + 1, NONE)
        queue[self.job_of_states] = admissions.queue[admissions.states.value]
        return queue[:-1]

    @cached_property
    def teams(self) -> list[str]:
        """Its label says, or else its ClusterQueue does. With neither, it is empty."""
        names = [*self._index.admissions.names, ""]
        return [
            job.team or names[queue]
            for job, queue in zip(self.jobs, self.queue.tolist(), strict=True)
        ]

    @cached_property
    def ran_before(self) -> Flags:
        """Whether a dump shows it started, so that its times are not known."""
        has_pods = self._any(np.ones(self._pods.count, np.bool_))
        ran: Flags = self._any(self._pods.preexisting) | (self._is_over_at_once & ~has_pods)
        return ran

    @cached_property
    def wait_ms(self) -> Floats:
        first_ms = np.full(self.count, self._journal.end_ms)
        np.minimum.at(first_ms, self._job, self._journal.ms(self._pods.running[self._pod]))
        until_ms = np.minimum(np.maximum(first_ms, self._gathered_ms), self.ended_ms)
        return np.where(self.ran_before, np.nan, until_ms - self.created_ms)

    @cached_property
    def completion_ms(self) -> Floats:
        succeeded = flags(state == "succeeded" for state, _, _ in self.states)
        return np.where(succeeded & ~self.ran_before, self.ended_ms - self.created_ms, np.nan)

    @cached_property
    def slowdown(self) -> Floats:
        return np.maximum(self.completion_ms / np.maximum(self.worked_ms, _SHORTEST_RUN_MS), 1)

    def _stopped_by(self, evictions: Flags) -> Flags:
        """Which of the jobs' pods were stopped by one of these, or preempted by the scheduler."""
        journal, pods, rows = self._journal, self._pods, self._index.admissions.evictions[evictions]
        span, cause = journal.end_ms + 2, pods.cause[self._pod]
        evicted = self.job_of_evictions[evictions] * span + journal.at[rows]
        with_job = np.isin(self._job * span + journal.ms(pods.ending[self._pod]), evicted)
        stopped: Flags = (with_job & (cause != NONE)) | (cause == Cause.PREEMPTED)
        return stopped

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """When each of the jobs' pods began and stopped running."""
        journal, pods = self._journal, self._pods
        end_ms = np.minimum(journal.ms(pods.ending[self._pod]), journal.end_ms)
        return np.minimum(journal.ms(pods.running[self._pod]), end_ms), end_ms

    @cached_property
    def worked_ms(self) -> Floats:
        """For how long it had a running pod whose work no eviction or preemption threw away."""
        kept = ~self._stopped_by(np.ones(len(self.job_of_evictions), np.bool_))
        job, end_ms = self._job[kept], self._runs[1][kept]
        start_ms = np.maximum(self._runs[0][kept], self._gathered_ms[job])
        order = np.lexsort((start_ms, job))
        job, offset = job[order], job[order] * (self._journal.end_ms + 1)
        start, end = start_ms[order] + offset, end_ms[order] + offset
        covered = np.where(firsts(job), 0, np.roll(np.maximum.accumulate(end), 1))
        return sums(job, np.maximum(end - np.maximum(start, covered), 0), self.count)

    @cached_property
    def _lost_ms(self) -> Ints:
        start_ms, end_ms = self._runs
        return np.where(
            self._stopped_by(self._index.admissions.is_preemption), end_ms - start_ms, 0
        )

    def lost_seconds(self, resource: str) -> Floats:
        """The requests of its preempted pods, in the views' units, times how long they had run."""
        requests = self._pods.templates.requests[resource][self._pods.template[self._pod]]
        return self._sum(self._lost_ms * requests) / (SECOND_MS * scale(resource))

    @cached_property
    def preemptions(self) -> Ints:
        """Each time that Kueue preempted it, and each pod of it that the scheduler did."""
        by_kueue = self.job_of_evictions[self._index.admissions.is_preemption]
        of_pods = self._sum(self._pods.cause[self._pod] == Cause.PREEMPTED).astype(np.int64)
        return np.bincount(by_kueue, minlength=self.count) + of_pods

    def start_ms(self, job: int, since_ms: int) -> int | None:
        """When one of its pods next begins to run."""
        began_ms = self._journal.ms(self._pods.running[self._pod[self._job == job]])
        began_ms = began_ms[(began_ms >= since_ms) & (began_ms <= self._journal.end_ms)]
        return max(int(began_ms.min()), int(self._gathered_ms[job])) if len(began_ms) else None

    @cached_property
    def states(self) -> list[_State]:
        index, pods, never = self._index, self._pods, self._journal.never
        is_active, has_run = pods.ending == never, pods.running < never
        runs, has_begun = self._any(is_active & has_run).tolist(), self._any(has_run).tolist()
        members = index.waiting.members.current(never)
        groups = dict(zip(members.owner.tolist(), members.value.tolist(), strict=True))
        pending = (is_active & ~has_run)[self._pod]
        first_pending = dict(
            zip(self._job[pending][::-1].tolist(), self._pod[pending][::-1].tolist(), strict=True)
        )
        states: list[_State] = []
        for place, job in enumerate(self.jobs):
            if outcome := job.outcome:
                failure: _State = "failed", outcome.reason or None, outcome.message or None
                states.append(("succeeded", None, None) if outcome.succeeded else failure)
            elif job.deleted_ms <= self._journal.end_ms:
                states.append(("failed", "Deleted", "It was deleted before it finished"))
            elif (is_gathered := not awaits_its_pods(job.manifest)) and runs[place]:
                states.append(("running", None, None))
            elif hold := current_hold(index, job):
                states.append(("waiting", hold.reason, hold.message))
            elif (group := groups.get(first_pending.get(place, NONE))) is not None:
                states.append(("waiting", *index.waiting.text_at(group, never)))
            else:
                states.append(
                    ("running" if is_gathered and has_begun[place] else "waiting", None, None)
                )
        return states


@cached_per_index
def job_outcomes(index: Index) -> JobOutcomes:
    return JobOutcomes(index)


def job_figures(index: Index) -> dict[str, JobFigures]:
    """A CronJob may make any number of Jobs, so only those that it still keeps are listed."""
    if not jobs(index):
        return {}
    outcomes, end_ms = job_outcomes(index), index.journal.end_ms
    listed = {
        job.key: place
        for place, job in enumerate(outcomes.jobs)
        if job.deleted_ms > end_ms or not job.is_of_cron_job
    }
    keys, names = sorted(listed), [*index.admissions.names, None]
    places = ints(map(listed.__getitem__, keys))
    preemptions, queues, lost = (
        each[places].tolist()
        for each in (outcomes.preemptions, outcomes.queue, outcomes.lost_seconds("pods"))
    )
    waits, completions, slowdowns = (
        np.where(np.isnan(each), None, each.round(3)).tolist()  # type: ignore[call-overload]
        for each in (
            outcomes.wait_ms[places] / SECOND_MS,
            outcomes.completion_ms[places] / SECOND_MS,
            outcomes.slowdown[places],
        )
    )
    states = [outcomes.states[place] for place in places.tolist()]
    return {
        key: {
            "state": states[n][0],
            "reason": states[n][1],
            "message": states[n][2],
            "queue": names[queues[n]],
            "created_seconds": outcomes.jobs[listed[key]].created_ms / SECOND_MS,
            "wait_seconds": waits[n],
            "completion_seconds": completions[n],
            "slowdown": slowdowns[n],
            "preemptions": preemptions[n],
            "lost_pod_seconds": lost[n],
        }
        for n, key in enumerate(keys)
    }
