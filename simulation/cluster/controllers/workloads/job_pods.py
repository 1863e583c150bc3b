"""A Job's pods: their template, their names, and which of them go first."""

from simulation.cluster.controllers.workloads.job_indexes import index_patch
from simulation.cluster.controllers.workloads.templates import owned_template
from simulation.cluster.core import LivePod
from simulation.model.objects import Json
from simulation.model.pod_groups import COSCHEDULING_LABEL
from simulation.model.pods import PodTemplate
from simulation.model.workloads import Job

_LONGEST_PREFIX = 58


def pod_template(job: Job, given: PodTemplate, *, is_shared: bool, is_gang: bool) -> PodTemplate:
    """If the `given` one `is_shared` with other Jobs, it is admitted once for them all."""
    name, manual = job.meta.name, job.manifest["spec"].get("manualSelector")
    labels = {} if manual else {"batch.kubernetes.io/job-name": name, "job-name": name}
    if is_gang:
        labels[COSCHEDULING_LABEL] = name
    return owned_template(given.manifest, job, labels, given if is_shared else None)


def name_and_patch(job_name: str, index: int | None) -> tuple[str, Json | None]:
    """How a pod's name begins, and what it has beyond the template."""
    if index is None:
        return f"{job_name}-", None
    tail = f"-{index}-"
    return job_name[: _LONGEST_PREFIX - len(tail)] + tail, index_patch(job_name, index)


def deletion_rank(pod: LivePod) -> tuple[int, ...]:
    """The least advanced pods are deleted first, so that the least work is lost."""
    return pod.node is not None, pod.running, pod.ready, -pod.ready_since_ms, -pod.restarts, -pod.id
