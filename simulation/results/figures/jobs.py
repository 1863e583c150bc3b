"""Each job's life and pods, and how long it was kept from making them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from simulation.journal import NONE, RowKind, Values
from simulation.model.compound_jobs import (
    COMPOUND_JOB_KINDS,
    PODS_AT_ONCE,
    Outcome,
    awaits_its_pods,
    is_suspended,
    outcome_of,
)
from simulation.model.objects import Json, merge_patch
from simulation.model.queueing import QUEUE_LABEL
from simulation.model.submissions import TEAM_LABEL
from simulation.results.figures.queueing.holds import Holds
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Groups, Ints, ints
from simulation.results.index.intervals import Intervals
from simulation.results.index.nodes import labels_of
from simulation.results.index.objects import FAILED_CREATE, split_key
from simulation.results.index.pods import controller_key

SUSPENDED = "Suspended"
_ON_HOLD = "It is suspended, and makes no pods until spec.suspend is false"
_COMPOUND = {kind.lower() for kind in COMPOUND_JOB_KINDS}


class Hold(NamedTuple):
    """A time in which a Job could not make its pods. It ends past the run if it still lasts."""

    start_ms: int
    end_ms: int
    reason: str
    message: str


@dataclass(slots=True)
class Job:
    """One Job or compound job, from its creation to its deletion. Another may take its name later.

    Its work cannot have begun before `gathered_ms`, when it first had all the pods that it needs.
    """

    key: str
    number: int  # Of its object.
    row: int  # That created it.
    created_ms: int
    deleted_ms: int
    _values: Values
    # As its last manifest has them. That is not kept, since a run may have very many jobs.
    _value: int = NONE
    outcome: Outcome | None = None
    team: str | None = None
    is_of_cron_job: bool = False
    ended_ms: int | None = None
    gathered_ms: int | None = None
    holds: tuple[Hold, ...] = ()

    @property
    def manifest(self) -> Json:
        manifest: Json = self._values[self._value]
        return manifest

    def take_version(self, value: int, manifest: Json, start_ms: int, end_ms: int) -> None:
        self._value, self.deleted_ms = value, end_ms
        self.outcome = outcome_of(manifest)
        if self.gathered_ms is None and not awaits_its_pods(manifest):
            self.gathered_ms = start_ms
        if self.ended_ms is None and self.outcome:
            self.ended_ms = start_ms
        if self.ended_ms is None and end_ms > start_ms and is_suspended(manifest):
            self.holds += (Hold(start_ms, end_ms, SUSPENDED, _why_suspended(manifest)),)

    @property
    def slots(self) -> int:
        """How many pods it runs at once."""
        manifest = self.manifest
        if manifest["kind"] != "Job":
            return int((manifest.get("status") or {}).get(PODS_AT_ONCE, 0))
        spec = manifest["spec"]
        given = [
            1 if spec.get("parallelism") is None else spec["parallelism"],
            spec.get("completions"),
        ]
        return min(int(count) for count in given if count is not None)


@cached_per_index
def jobs(index: Index) -> list[Job]:
    """In order of creation."""
    found = sorted(_lifetimes(index), key=attrgetter("row"))
    if not found:
        return []
    journal = index.journal
    refusals: defaultdict[str, list[Hold]] = defaultdict(list)
    spans = index.objects.refusals
    for row, end_ms in zip(spans.start.tolist(), spans.end_ms.tolist(), strict=True):
        # The row is about the top-level workload, which may be a CronJob, and names the Job.
        key = journal.values[journal.subject[row]]
        namespace, kind = split_key(key)[:2]
        if kind not in _COMPOUND:
            key = f"{namespace}/job/{journal.values[journal.b[row]].removeprefix('pods of ')}"
        if kind in ("job", "cronjob", "podstream", *_COMPOUND):
            message = journal.values[journal.a[row]]["message"]
            refusals[key].append(Hold(int(journal.at[row]), end_ms, FAILED_CREATE, message))
    queued = Holds(index, journal.never)
    for job in found:
        if job.holds and job.holds[-1].end_ms > journal.end_ms and job.key in queued.places:
            message = queued.of(queued.places[job.key]).message
            job.holds = (*job.holds[:-1], job.holds[-1]._replace(message=message))
        if job.key in refusals:
            own = (h for h in refusals[job.key] if job.created_ms <= h.start_ms <= job.deleted_ms)
            job.holds = tuple(sorted([*job.holds, *own]))
    return found


def latest_jobs(index: Index, numbers: Ints, moments: Ints, began: Ints) -> Ints:
    """For each object at each moment, the place in `jobs` of its latest life, or NONE.

    `began` has each job's beginning, and is in rows or in milliseconds as the moments are.
    """
    if not len(began):
        return np.full(len(numbers), NONE)
    own = ints(job.number for job in jobs(index))
    # Ranks in place of the moments themselves keep the keys small.
    ranks = np.unique(np.concatenate([began, moments]), return_inverse=True)[1]
    keys = np.concatenate([own, numbers]) * len(ranks) + ranks
    order = np.argsort(keys[: len(own)], kind="stable")
    before = np.searchsorted(keys[order], keys[len(own) :], side="right") - 1
    return np.where((before >= 0) & (own[order[before]] == numbers), order[before], NONE)


@cached_per_index
def job_of_pods(index: Index) -> Ints:
    """Each pod's place in `jobs`, or NONE."""
    pods, found = index.pods, jobs(index)
    if not found:
        return np.full(pods.count, NONE)
    templates = pods.templates
    compounds = [key if _is_compound(key) else None for key in [*templates.workloads, None]]
    owners = (
        compounds[workload] or controller
        for workload, controller in zip(
            templates.workload.tolist(), templates.controllers, strict=True
        )
    )
    numbers = ints(map(index.objects.number, owners))[pods.template]
    created_ms = index.journal.ms(pods.created)
    place = latest_jobs(index, numbers, created_ms, ints(job.created_ms for job in found))
    return np.where(created_ms <= ints(job.deleted_ms for job in found)[place], place, NONE)


def _is_compound(key: str | None) -> bool:
    return key is not None and key.split("/", 2)[-2] in _COMPOUND


class _Whole(NamedTuple):
    """A job's manifest that is not stored as a patch, and what no patch changes."""

    manifest: Json
    team: str | None
    is_of_cron_job: bool
    is_part: bool  # Of a compound job, as whose its pods count.


def _telling_versions(index: Index) -> tuple[Intervals, Ints]:
    """The jobs' versions, and for each the row that put its manifest.

    A status is a patch of a manifest. For a Job of a series, so is that manifest. Such a Job's
    earlier versions are left out, unless they may show it suspended.
    """
    journal, objects = index.journal, index.objects
    numbers = np.concatenate([objects.of_kind(kind) for kind in ("Job", *COMPOUND_JOB_KINDS)])
    versions = objects.versions[np.isin(objects.versions.owner, numbers)]
    # The last element makes NONE its own base.
    bases = np.append(journal.values.bases[:], NONE)
    row_of_value = np.full(len(bases), NONE)
    row_of_value[versions.value] = versions.start
    in_series = bases[bases[versions.value]] != NONE
    put = np.where(in_series, row_of_value[bases[versions.value]], versions.start)

    series = bases[bases[journal.cells(journal.a, versions.end)]]  # Of the version that follows.
    is_silent = series != NONE
    may_be_held = journal.each_value(
        series, lambda like: bool(like and is_suspended(like)), np.bool_
    )
    may_be_held |= len(journal.rows(RowKind.QUOTAS)) > 0
    is_silent &= ~may_be_held | (versions.start_ms == versions.end_ms)
    return versions[~is_silent], put[~is_silent]


def _lifetimes(index: Index) -> Iterator[Job]:
    journal, objects, values = index.journal, index.objects, index.journal.values
    versions, put = _telling_versions(index)
    is_replaced = journal.cells(journal.kind, versions.end) == RowKind.OBJECT_PUT
    columns = (versions.owner, put, journal.ms(put), versions.value, is_replaced)
    cells = [each.data for each in (*columns, versions.start_ms, versions.end_ms)]

    @lru_cache(maxsize=4096)
    def read_whole(value: int) -> _Whole:
        manifest = values[value]
        owner = controller_key(manifest) or ""
        is_part = bool(owner) and _is_compound(owner) and objects.number(owner) >= 0
        return _Whole(manifest, labels_of(manifest).get(TEAM_LABEL), "/cronjob/" in owner, is_part)

    bases = values.bases
    going_on: dict[int, Job] = {}
    for number, row, put_ms, value, goes_on, start_ms, end_ms in zip(*cells, strict=True):
        base = value if bases[value] == NONE else bases[value]
        is_in_series = bases[base] != NONE
        manifest, team, is_of_cron_job, is_part = read_whole(bases[base] if is_in_series else base)
        job = going_on.pop(number, None)
        if is_part:
            continue
        if job is None:
            job = Job(objects.keys[number], number, row, put_ms, end_ms, values)
            yield job
        if goes_on:
            going_on[number] = job
        if is_in_series:
            # This is enough, since it had no status before, and Kueue's patch has `suspend`.
            manifest, job.gathered_ms = manifest | values.stored(value), put_ms
        elif base != value:
            manifest = merge_patch(manifest, values.stored(value))
        job.team, job.is_of_cron_job = team, is_of_cron_job
        job.take_version(value, manifest, start_ms, end_ms)


def _why_suspended(manifest: Json) -> str:
    if queue := labels_of(manifest).get(QUEUE_LABEL):
        return f"It is suspended until Kueue admits it from the queue {queue}"
    return _ON_HOLD


def _joined(holds: Iterable[Hold]) -> list[Hold]:
    """Holds that follow each other without a break are one, with the reason of the last."""
    joined: list[Hold] = []
    for hold in holds:
        if joined and hold.start_ms <= joined[-1].end_ms:
            before = joined.pop()
            hold = max(hold, before, key=lambda each: each.end_ms)._replace(
                start_ms=before.start_ms
            )
        joined.append(hold)
    return joined


def current_hold(index: Index, job: Job) -> Hold | None:
    last = _joined(job.holds)[-1:]
    return last[0] if last and last[0].end_ms > index.journal.end_ms else None


@cached_per_index
def held_pods(index: Index) -> tuple[Ints, Ints, Ints]:
    """For how long each pod was held back before its creation, and for those that a Job never
    got to make, when they were first wanted and for how long.
    """
    journal, pods = index.journal, index.pods
    held_ms = np.zeros(pods.count, np.int64)
    unmade: list[tuple[int, int]] = []
    held = [(place, job) for place, job in enumerate(jobs(index)) if job.holds]
    if not held:
        return held_ms, ints(()), ints(())
    by_job = Groups(job_of_pods(index) + 1, np.arange(pods.count), len(jobs(index)) + 1)
    created_ms, ending_ms = journal.ms(pods.created).tolist(), journal.ms(pods.ending).tolist()
    for place, job in held:
        own = by_job.of(place + 1).tolist()
        made_ms = [created_ms[pod] for pod in own]
        # The Job wants `slots` pods at its creation, and one more whenever a pod ends.
        wanted_ms = [job.created_ms] * job.slots + sorted([ending_ms[pod] for pod in own])
        for start_ms, end_ms, _, _ in _joined(job.holds):
            for nth in range(bisect_left(made_ms, start_ms), bisect_right(made_ms, end_ms)):
                held_ms[own[nth]] = max(made_ms[nth] - max(wanted_ms[nth], start_ms), 0)
            if end_ms >= min(job.deleted_ms, job.ended_ms or job.deleted_ms):
                until_ms = min(end_ms, journal.end_ms)
                next_ms = wanted_ms[len(own) :][: _pods_to_make(index, job, own)]
                since_ms = (max(ms, start_ms) for ms in next_ms)
                unmade += [(ms, until_ms - ms) for ms in since_ms if ms <= until_ms]
    return held_ms, ints(ms for ms, _ in unmade), ints(ms for _, ms in unmade)


def _pods_to_make(index: Index, job: Job, own: list[int]) -> int:
    pods, completions = index.pods, job.manifest["spec"].get("completions")
    active = sum(pods.ending[pod] == index.journal.never for pod in own)
    succeeded = sum(pods.exit_code[pod] == 0 for pod in own)
    left = job.slots if completions is None else int(completions) - succeeded
    return int(max(min(job.slots, left) - active, 0))
