"""The changes to a workload that the API server refuses."""

from simulation.cluster.controllers.workloads.templates import without_defaults
from simulation.model.objects import ApiObject
from simulation.model.workloads import DaemonSet, Job, Replicated, StatefulSet

_STATEFUL_SET_FIELDS = (
    "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
    "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
    "'minReadySeconds' are forbidden"
)


def forbidden_change(before: ApiObject, after: ApiObject) -> str | None:
    if isinstance(before, StatefulSet) and isinstance(after, StatefulSet):
        return _STATEFUL_SET_FIELDS if _identity(before) != _identity(after) else None
    if isinstance(before, Replicated | DaemonSet) and isinstance(after, Replicated | DaemonSet):
        if before.selector != after.selector and after.meta.kind != "ReplicationController":
            return "spec.selector: field is immutable"
    elif isinstance(before, Job) and isinstance(after, Job):
        if before.indexed != after.indexed:
            return "spec.completionMode: field is immutable"
        elastic = after.indexed and after.completions == after.parallelism
        if before.completions != after.completions and not elastic:
            return "spec.completions: field is immutable"
        if _fixed_part(before, before.suspend) != _fixed_part(after, before.suspend):
            return "spec.template: field is immutable"
    return None


def _identity(stateful_set: StatefulSet) -> object:
    claims = [
        (claim["metadata"]["name"], without_defaults({"spec": claim["spec"]}))
        for claim in stateful_set.claim_templates
    ]
    return stateful_set.selector, stateful_set.service_name, stateful_set.parallel, claims


def _fixed_part(job: Job, suspended: bool) -> object:
    """While a Job is suspended, a queueing system may still say where its pods are to go."""
    bare = without_defaults(job.template.manifest)
    if not suspended:
        return bare
    placement = ("affinity", "nodeSelector", "schedulingGates", "tolerations")
    return {name: value for name, value in bare["spec"].items() if name not in placement}
