"""Keeps the replicas of one role, which are either pods or Jobs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from simulation.cluster.controllers.workloads.base import WorkloadController
from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.controllers.workloads.templates import owned_template, owner_reference
from simulation.cluster.core import LivePod
from simulation.model.compound_jobs import CompoundJob, Milestone, Role
from simulation.model.objects import Json, Meta, merge_patch, object_key
from simulation.model.pods import PodTemplate
from simulation.model.workloads import Job

_LOWEST_CODE_OF_A_SIGNAL = 128


class Failure(NamedTuple):
    """`reason` is a failed Job's. A failed pod has none."""

    name: str
    reason: str = ""


class Replicas:
    """`template` is the role's, with what a queue and a gang have added to it."""

    def __init__(
        self, owner: WorkloadController[CompoundJob], role: Role, template: PodTemplate
    ) -> None:
        self._owner = owner
        self.role = role
        self._template = template

    def pods(self) -> list[LivePod]:
        raise NotImplementedError

    def succeeded(self) -> int:
        """How many replicas have."""
        raise NotImplementedError

    def ready(self) -> int:
        """How many replicas have all their pods ready, or have succeeded."""
        raise NotImplementedError

    def failures(self) -> Iterator[Failure]:
        raise NotImplementedError

    def has_begun(self) -> bool:
        raise NotImplementedError

    def run(self) -> bool:
        """Make the replicas that are lacking. False if one was refused."""
        raise NotImplementedError

    def suspend(self) -> None:
        raise NotImplementedError

    def delete(self, *, finished_too: bool) -> None:
        raise NotImplementedError

    def has_reached(self, milestone: Milestone) -> bool:
        return (self.ready() if milestone == "Ready" else self.succeeded()) >= self.role.replicas

    def shows_as_ready(self) -> bool:
        awaited = self.role.awaited
        return self.ready() >= (self.role.replicas if awaited is None else awaited)

    def _index_labels(self, index: int) -> dict[str, str]:
        return {self.role.index_label: str(index)} if self.role.index_label else {}


class PodReplicas(Replicas):
    """A pod that has succeeded still counts once it is `gone`, as with its node."""

    def __init__(
        self,
        owner: WorkloadController[CompoundJob],
        role: Role,
        template: PodTemplate,
        gone: dict[int, LivePod],
    ) -> None:
        super().__init__(owner, role, owned_template(template.manifest, owner.obj))
        self._gone = gone

    def pods(self) -> list[LivePod]:
        return [pod for pod in (self._owner.pods | self._gone).values() if self.has(pod)]

    def has(self, pod: LivePod) -> bool:
        if self.role.numbered:
            return pod.name.rpartition("-")[0] == self.role.stem
        return self.role.marks.items() <= pod.shape.labels.items()

    def succeeded(self) -> int:
        return sum(pod.exit_code == 0 and not pod.terminating for pod in self.pods())

    def ready(self) -> int:
        return sum((pod.ready or pod.exit_code == 0) and not pod.terminating for pod in self.pods())

    def failures(self) -> Iterator[Failure]:
        failed = (pod for pod in self.pods() if pod.exit_code and not pod.terminating)
        return (Failure(pod.name) for pod in failed if not self._is_retried(pod))

    def has_begun(self) -> bool:
        return any(pod.active for pod in self.pods())

    def run(self) -> bool:
        owner, role = self._owner, self.role
        for pod in self.pods():
            if pod.exit_code and self._is_retried(pod):
                owner.delete(pod)
        runtime_ms = None if role.serves else owner.obj.runtime_ms
        for name, patch in self._lacking():
            if owner.create(self._template, name, patch, runtime_ms) is None:
                return False
        if role.numbered:
            wanted = set(map(role.name_of, range(role.replicas)))
            for pod in self.pods():
                if pod.name not in wanted:
                    self._delete(pod)
        return True

    def suspend(self) -> None:
        self.delete(finished_too=True)

    def delete(self, *, finished_too: bool) -> None:
        for pod in self.pods():
            if finished_too or not pod.finished:
                self._delete(pod)

    def _delete(self, pod: LivePod) -> None:
        self._owner.delete(pod)
        self._gone.pop(pod.id, None)

    def _lacking(self) -> Iterator[tuple[str, Json | None]]:
        """A numbered pod's name is taken until it has gone."""
        role, pods = self.role, self.pods()
        if not role.numbered:
            for _ in range(role.replicas - sum(not pod.terminating for pod in pods)):
                yield self._owner.new_name(f"{role.stem}-"), None
            return
        taken = {pod.name for pod in pods}
        for index in range(role.replicas):
            if role.name_of(index) not in taken:
                yield role.name_of(index), {"metadata": {"labels": self._index_labels(index)}}

    def _is_retried(self, pod: LivePod) -> bool:
        was_killed = (pod.exit_code or 0) >= _LOWEST_CODE_OF_A_SIGNAL
        return self.role.retried == "all" or (self.role.retried == "killed" and was_killed)


class JobReplicas(Replicas):
    def jobs(self) -> list[JobController]:
        found = map(self._controller, range(self.role.replicas))
        return [each for each in found if each and each.obj.meta.owner == self._owner.reference]

    def pods(self) -> list[LivePod]:
        return [pod for job in self.jobs() for pod in job.pods.values()]

    def succeeded(self) -> int:
        return sum(job.outcome == "Complete" for job in self.jobs())

    def ready(self) -> int:
        def is_ready(job: JobController) -> bool:
            ready = sum(pod.ready and pod.active for pod in job.pods.values())
            return ready + job.counts.succeeded >= self.role.pods_per_replica

        return sum(job.outcome == "Complete" or is_ready(job) for job in self.jobs())

    def failures(self) -> Iterator[Failure]:
        failed = (job for job in self.jobs() if job.outcome == "Failed")
        return (Failure(job.obj.meta.name, job.failure_reason) for job in failed)

    def has_begun(self) -> bool:
        return any(not job.obj.suspend for job in self.jobs())

    def run(self) -> bool:
        owner, taken = self._owner, None
        for index in range(self.role.replicas):
            job = self._controller(index)
            if job is not None and job.obj.meta.owner != owner.reference:
                taken = taken or job.obj.meta.name
            elif job is None or job.obj.suspend:
                owner.cluster.store.put(self._job(index))
        self.watch()
        if taken:
            owner.note_refusal("jobs.batch", taken, f'jobs.batch "{taken}" already exists')
        return not taken

    def watch(self) -> None:
        for job in self.jobs():
            job.on_end = job.on_pod_change = self._owner.wake
            job.one_off = self._owner.one_off

    def suspend(self) -> None:
        for job in self.jobs():
            if job.outcome is None and not job.obj.suspend:
                manifest = merge_patch(job.obj.manifest, {"spec": {"suspend": True}})
                self._owner.cluster.store.put(replace(job.obj, suspend=True, manifest=manifest))

    def delete(self, *, finished_too: bool) -> None:
        for job in self.jobs():
            if finished_too or job.outcome is None:
                self._owner.cluster.store.delete(job.key)

    def _controller(self, index: int) -> JobController | None:
        key = object_key("Job", self._owner.namespace, self.role.name_of(index))
        return cast(JobController | None, self._owner.cluster.store.controllers.get(key))

    def _job(self, index: int) -> Job:
        owner, like, name = self._owner, self.role.job, self.role.name_of(index)
        assert like is not None
        own = self._index_labels(index)
        template = PodTemplate(merge_patch(self._template.manifest, {"metadata": {"labels": own}}))
        labels, annotations = {**like.meta.labels, **self.role.marks, **own}, like.meta.annotations
        metadata = {
            "name": name,
            "namespace": owner.namespace,
            "labels": labels or None,
            "annotations": dict(annotations) or None,
            "ownerReferences": [owner_reference(owner.obj)],
        }
        spec = like.manifest["spec"] | {"template": template.manifest, "suspend": False}
        return replace(
            like,
            meta=Meta("Job", name, owner.namespace, labels, annotations, owner.reference),
            manifest=merge_patch(like.manifest, {"metadata": metadata}) | {"spec": spec},
            at_ms=owner.cluster.clock.now_ms,
            template=template,
            suspend=False,
            runtime_ms=owner.obj.runtime_ms if like.runtime_ms is None else like.runtime_ms,
        )
