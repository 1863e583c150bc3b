"""The Jobs that a CronJob or a stream makes from one template."""

from typing import cast

from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.core import Cluster
from simulation.model.copies import copy_with
from simulation.model.objects import Json, Meta, OwnerRef
from simulation.model.workloads import Job


class JobSeries:
    """They share all of `like` but its name and annotations, and the journal has only those."""

    def __init__(self, cluster: Cluster, like: Job, owner: OwnerRef) -> None:
        self._cluster, self._like, self._owner = cluster, like, owner
        self._value = cluster.store.store_manifest(like.manifest)

    def create(
        self, name: str, annotations: Json, runtime_ms: int | None = None
    ) -> JobController | None:
        """`annotations` are added to the shared ones. `None` if there is a Job of that name."""
        cluster, like, shared = self._cluster, self._like, self._like.meta
        merged = {**shared.annotations, **annotations}
        meta = Meta("Job", name, shared.namespace, shared.labels, merged, self._owner)
        if meta.key in cluster.store.objects:
            return None
        own: Json = {"name": name}
        metadata = like.manifest["metadata"] | own
        if annotations:
            own["annotations"] = annotations
            metadata["annotations"] = (metadata.get("annotations") or {}) | annotations
        manifest, now_ms = like.manifest | {"metadata": metadata}, cluster.clock.now_ms
        runtime_ms = like.runtime_ms if runtime_ms is None else runtime_ms
        job = copy_with(like, meta=meta, manifest=manifest, at_ms=now_ms, runtime_ms=runtime_ms)
        cluster.store.put(job, cluster.journal.unique_value({"metadata": own}, self._value))
        controller = cast(JobController, cluster.store.controllers[meta.key])
        controller.is_in_series = True
        return controller
