"""The Jobs of a PodStream that has `job`."""

from typing import cast

from simulation.cluster.controllers.workloads.job_series import JobSeries
from simulation.cluster.controllers.workloads.templates import owner_reference
from simulation.cluster.core import Cluster
from simulation.loading import read_object
from simulation.loading.readers.metadata import RUNTIME
from simulation.model.objects import OwnerRef
from simulation.model.randomness import random_stream
from simulation.model.submissions import Submission
from simulation.model.times import format_duration
from simulation.model.workloads import Job, PodStream

_MOST_RETRIES = 1_000_000


class StreamJobs:
    """The stream owns them, so their pods count as its own and they are deleted with it."""

    def __init__(self, cluster: Cluster, stream: PodStream) -> None:
        self._cluster = cluster
        self._owner = OwnerRef(stream.meta.kind, stream.meta.name)
        self._namespace = stream.meta.namespace
        self._sizes = random_stream(cluster.settings.seed, f"sizes/{stream.meta.key}")
        self._series: dict[tuple[PodStream, Submission], JobSeries] = {}

    def submit(self, stream: PodStream, name: str, runtime_ms: int | None, one_off: bool) -> bool:
        """False if there is a Job of that name already."""
        submission = self._sizes.choice(stream.jobs)
        series = self._series.get((stream, submission))
        if series is None:
            like = _job_of(stream, submission)
            series = self._series[stream, submission] = JobSeries(self._cluster, like, self._owner)
        annotations = {} if runtime_ms is None else {RUNTIME: format_duration(runtime_ms)}
        if job := series.create(name, annotations, runtime_ms):
            job.one_off = one_off
        return job is not None

    def delete_all(self) -> None:
        store = self._cluster.store
        for job in store.owned("Job", self._namespace, self._owner):
            store.delete(job.meta.key)


def _job_of(stream: PodStream, submission: Submission) -> Job:
    meta = stream.meta
    metadata = {"name": meta.name, "namespace": meta.namespace}
    metadata_with_owner = {**metadata, "ownerReferences": [owner_reference(stream)]}
    manifest = submission.job_manifest(metadata_with_owner, stream.template.manifest)
    if stream.resubmit:
        manifest["spec"]["backoffLimit"] = _MOST_RETRIES
    return cast(Job, read_object(manifest))
