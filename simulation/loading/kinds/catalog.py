"""The kinds that are simulated, and the names that kubectl knows them by."""

from dataclasses import dataclass

OWN_API_VERSION = "kubesim/v1"


@dataclass(frozen=True, slots=True)
class Kind:
    """`older` lists the earlier API versions that are converted to `api_version`."""

    api_version: str
    plural: str
    short: str = ""
    namespaced: bool = True
    older: tuple[str, ...] = ()


def _global(api_version: str, plural: str, short: str = "") -> Kind:
    betas = (f"{api_version}beta1", f"{api_version}alpha1") if ".io/" in api_version else ()
    return Kind(api_version, plural, short, namespaced=False, older=betas)


_OLD_APPS = ("apps/v1beta2", "apps/v1beta1", "extensions/v1beta1")
_OLD_AUTOSCALING = ("autoscaling/v1", "autoscaling/v2beta2", "autoscaling/v2beta1")

KINDS = {
    "Binding": Kind("v1", "bindings"),
    "CSINode": _global("storage.k8s.io/v1", "csinodes"),
    "CronJob": Kind("batch/v1", "cronjobs", "cj", older=("batch/v1beta1", "batch/v2alpha1")),
    "DaemonSet": Kind("apps/v1", "daemonsets", "ds", older=_OLD_APPS),
    "Deployment": Kind("apps/v1", "deployments", "deploy", older=_OLD_APPS),
    "Endpoints": Kind("v1", "endpoints", "ep"),
    "HorizontalPodAutoscaler": Kind(
        "autoscaling/v2", "horizontalpodautoscalers", "hpa", older=_OLD_AUTOSCALING
    ),
    "Job": Kind("batch/v1", "jobs", older=("extensions/v1beta1", "batch/v2alpha1")),
    "LimitRange": Kind("v1", "limitranges", "limits"),
    "Namespace": _global("v1", "namespaces", "ns"),
    "Node": _global("v1", "nodes", "no"),
    "NodePool": _global(OWN_API_VERSION, "nodepools"),
    "PersistentVolume": _global("v1", "persistentvolumes", "pv"),
    "PersistentVolumeClaim": Kind("v1", "persistentvolumeclaims", "pvc"),
    "Pod": Kind("v1", "pods", "po"),
    "PodDisruptionBudget": Kind(
        "policy/v1", "poddisruptionbudgets", "pdb", older=("policy/v1beta1",)
    ),
    "PodStream": Kind(OWN_API_VERSION, "podstreams"),
    "PriorityClass": _global("scheduling.k8s.io/v1", "priorityclasses", "pc"),
    "ReplicaSet": Kind("apps/v1", "replicasets", "rs", older=_OLD_APPS),
    "ReplicationController": Kind("v1", "replicationcontrollers", "rc"),
    "ResourceQuota": Kind("v1", "resourcequotas", "quota"),
    "RuntimeClass": _global("node.k8s.io/v1", "runtimeclasses"),
    "Service": Kind("v1", "services", "svc"),
    "StatefulSet": Kind("apps/v1", "statefulsets", "sts", older=_OLD_APPS),
    "StorageClass": _global("storage.k8s.io/v1", "storageclasses", "sc"),
}

SCALABLE = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet")
WITH_PODS = (*SCALABLE, "DaemonSet", "Job", "CronJob")

SPELLINGS = {
    spelling: name
    for name, kind in KINDS.items()
    for spelling in (name.lower(), kind.plural, kind.short)
    if spelling
}


def kind_named(spelling: str) -> str | None:
    """`Deployment` for deployment, deployments, deploy or deployment.apps."""
    return SPELLINGS.get(spelling.lower().partition(".")[0])
