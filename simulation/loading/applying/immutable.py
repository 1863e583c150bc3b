"""The changes that the API server refuses."""

from collections.abc import Iterator

from simulation.loading.applying.defaults import without_defaults
from simulation.loading.fields import dig, maps
from simulation.model.objects import ApiObject, Json
from simulation.model.storage import VolumeClaim
from simulation.model.workloads import DaemonSet, Deployment, Job, Replicated, StatefulSet, Workload

_STATEFUL_SET_FIELDS = (
    "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
    "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
    "'minReadySeconds' are forbidden"
)
# By kind: fields that cannot change once they are set, each with its default.
_IMMUTABLE: dict[str, Json] = {
    "PersistentVolume": {"spec.nodeAffinity": None, "spec.volumeMode": "Filesystem"},
    "PriorityClass": {"value": 0, "preemptionPolicy": "PreemptLowerPriority"},
    "ResourceQuota": {"spec.scopes": []},
    "RuntimeClass": {"handler": None},
    "Service": {"spec.clusterIP": ""},
    "StorageClass": {
        "parameters": {},
        "provisioner": None,
        "reclaimPolicy": "Delete",
        "volumeBindingMode": "Immediate",
    },
}
_HANDLERS = frozenset(("exec", "grpc", "httpGet", "tcpSocket"))
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_MAY_RESELECT = ("ReplicationController", "Rollout")
_LABELS_OF_A_JOB = ("controller-uid", "job-name")


def forbidden_change(before: ApiObject, after: ApiObject) -> str | None:
    reasons = (*_changed_fields(before, after), *_clashes(before, after))
    return _forbidden_in_kind(before, after) or next(iter(reasons), None)


def _changed_fields(before: ApiObject, after: ApiObject) -> Iterator[str]:
    for path, default in _IMMUTABLE.get(after.meta.kind, {}).items():
        *parents, name = path.split(".")
        old, new = (dig(each.manifest, *parents).get(name, default) for each in (before, after))
        is_alias = dig(after.manifest, "spec").get("type") == "ExternalName"
        # Where no address was written, one was assigned, which only "None" is sure to differ from.
        is_unknown = old is None or (old == "" and new != "None")
        if old != new and not is_unknown and not is_alias:
            yield f"{path}: field is immutable"


def _clashes(before: ApiObject, after: ApiObject) -> Iterator[str]:
    """Fields that exclude each other, as when a merge keeps one and the manifest adds the other."""
    spec = dig(after.manifest, "spec")
    if isinstance(after, Deployment) and after.recreate and not getattr(before, "recreate", False):
        if "rollingUpdate" in dig(spec, "strategy"):
            yield "spec.strategy.rollingUpdate: may not be specified when `type` is 'Recreate'"
    elif isinstance(after, StatefulSet) and after.on_delete:
        was_rolling = isinstance(before, StatefulSet) and not before.on_delete
        if was_rolling and "rollingUpdate" in dig(spec, "updateStrategy"):
            yield "spec.updateStrategy.rollingUpdate: only allowed for 'RollingUpdate'"
    pod = after.template.manifest["spec"] if isinstance(after, Workload) else {}
    for container in (*pod.get("initContainers", ()), *pod.get("containers", ())):
        where = f"container {container.get('name')}"
        for probe in _PROBES:
            if len(_HANDLERS.intersection(dig(container, probe))) > 1:
                yield f"{where}: {probe}: may not specify more than 1 handler type"
        for variable in maps(container.get("env")):
            if variable.get("value") and "valueFrom" in variable:
                rule = "valueFrom: may not be specified when `value` is not empty"
                yield f"{where}: {variable.get('name')}: {rule}"


def _forbidden_in_kind(before: ApiObject, after: ApiObject) -> str | None:
    if isinstance(before, StatefulSet) and isinstance(after, StatefulSet):
        return _STATEFUL_SET_FIELDS if _identity(before) != _identity(after) else None
    if isinstance(before, Replicated | DaemonSet) and isinstance(after, Replicated | DaemonSet):
        if before.selector != after.selector and after.meta.kind not in _MAY_RESELECT:
            return "spec.selector: field is immutable"
    elif isinstance(before, Job) and isinstance(after, Job):
        if before.indexed != after.indexed:
            return "spec.completionMode: field is immutable"
        elastic = after.indexed and after.completions == after.parallelism
        if before.completions != after.completions and not elastic:
            return "spec.completions: field is immutable"
        if _fixed_part(before, before.suspend) != _fixed_part(after, before.suspend):
            return "spec.template: field is immutable"
    elif isinstance(before, VolumeClaim) and isinstance(after, VolumeClaim):
        return _forbidden_in_claim(before, after)
    return None


def _forbidden_in_claim(before: VolumeClaim, after: VolumeClaim) -> str | None:
    changes = (
        set(before.access_modes) != set(after.access_modes),
        (before.volume_mode, before.selector) != (after.volume_mode, after.selector),
        before.storage_class not in (None, after.storage_class),
        before.volume_name not in (None, after.volume_name),
    )
    if any(changes):
        return "spec is immutable after creation except resources.requests"
    if after.request_bytes < before.request_bytes:
        return "spec.resources.requests.storage: field can not be less than previous value"
    return None


def _identity(stateful_set: StatefulSet) -> object:
    claims = [
        (claim["metadata"]["name"], without_defaults(claim))
        for claim in stateful_set.claim_templates
    ]
    return stateful_set.selector, stateful_set.service_name, stateful_set.parallel, claims


def _fixed_part(job: Job, suspended: bool) -> object:
    """While a Job is suspended, a queueing system may still say where its pods are to go."""
    bare = without_defaults(job.template.manifest)
    if not suspended:
        labels = bare.pop("labels", {}).items()
        return bare, {key: text for key, text in labels if not key.endswith(_LABELS_OF_A_JOB)}
    placement = ("affinity", "nodeSelector", "schedulingGates", "tolerations")
    return {name: value for name, value in bare["spec"].items() if name not in placement}
