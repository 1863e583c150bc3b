"""The kinds that a result can list, under every name that kubectl knows them by."""

from dataclasses import dataclass
from difflib import get_close_matches

from simulation.model.errors import InvalidInput, Problem


@dataclass(frozen=True, slots=True)
class ApiKind:
    kind: str
    plural: str
    api_version: str
    short_names: tuple[str, ...] = ()
    namespaced: bool = True

    @property
    def singular(self) -> str:
        return self.kind.lower()

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


KINDS = (
    ApiKind("Pod", "pods", "v1", ("po",)),
    ApiKind("Node", "nodes", "v1", ("no",), namespaced=False),
    ApiKind("Event", "events", "v1", ("ev",)),
    ApiKind("Service", "services", "v1", ("svc",)),
    ApiKind("Endpoints", "endpoints", "v1", ("ep",)),
    ApiKind("Namespace", "namespaces", "v1", ("ns",), namespaced=False),
    ApiKind("ReplicationController", "replicationcontrollers", "v1", ("rc",)),
    ApiKind("LimitRange", "limitranges", "v1", ("limits",)),
    ApiKind("ResourceQuota", "resourcequotas", "v1", ("quota",)),
    ApiKind("PersistentVolume", "persistentvolumes", "v1", ("pv",), namespaced=False),
    ApiKind("PersistentVolumeClaim", "persistentvolumeclaims", "v1", ("pvc",)),
    ApiKind("Deployment", "deployments", "apps/v1", ("deploy",)),
    ApiKind("ReplicaSet", "replicasets", "apps/v1", ("rs",)),
    ApiKind("StatefulSet", "statefulsets", "apps/v1", ("sts",)),
    ApiKind("DaemonSet", "daemonsets", "apps/v1", ("ds",)),
    ApiKind("Job", "jobs", "batch/v1"),
    ApiKind("CronJob", "cronjobs", "batch/v1", ("cj",)),
    ApiKind("HorizontalPodAutoscaler", "horizontalpodautoscalers", "autoscaling/v2", ("hpa",)),
    ApiKind("PodDisruptionBudget", "poddisruptionbudgets", "policy/v1", ("pdb",)),
    ApiKind("PriorityClass", "priorityclasses", "scheduling.k8s.io/v1", ("pc",), namespaced=False),
    ApiKind("RuntimeClass", "runtimeclasses", "node.k8s.io/v1", namespaced=False),
    ApiKind("StorageClass", "storageclasses", "storage.k8s.io/v1", ("sc",), namespaced=False),
    ApiKind("CSINode", "csinodes", "storage.k8s.io/v1", namespaced=False),
    ApiKind("NodePool", "nodepools", "kubesim/v1", namespaced=False),
    ApiKind("PodStream", "podstreams", "kubesim/v1"),
)

_BY_NAME = {
    f"{name}{suffix}": each
    for each in KINDS
    for name in (each.plural, each.singular, *each.short_names)
    for suffix in ("", f".{each.group}", f".{each.api_version.rpartition('/')[2]}.{each.group}")
}


def lookup(name: str) -> ApiKind | None:
    return _BY_NAME.get(name.strip().lower())


def resolve(name: str) -> ApiKind:
    """The kind that `pods`, `Pod`, `po` or `deployments.apps` stands for."""
    if found := lookup(name):
        return found
    plurals = [each.plural for each in KINDS]
    near = get_close_matches(name.lower(), plurals, n=1)
    hint = f"did you mean {near[0]}?" if near else f"the kinds are {', '.join(plurals)}"
    message = f"{name!r} is not a kind that is simulated: {hint}"
    raise InvalidInput([Problem(message, "FieldValueNotSupported", "kind")])
