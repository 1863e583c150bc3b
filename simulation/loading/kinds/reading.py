"""One manifest, of any simulated kind, as an object of the model."""

from collections.abc import Callable
from datetime import datetime

from simulation.loading.fields import NOT_SUPPORTED, Fields, Remarks, dig, shown, without_nulls
from simulation.loading.kinds import (
    autoscaling,
    jobs,
    nodes,
    policies,
    services,
    storage,
    workloads,
)
from simulation.loading.kinds.catalog import KINDS, OWN_API_VERSION
from simulation.loading.kinds.metadata import Base, read_base
from simulation.loading.kinds.pods import PodReader
from simulation.model.errors import InvalidInput, Problem
from simulation.model.objects import ApiObject, Json
from simulation.model.times import DEFAULT_START

_READERS: dict[str, Callable[[Fields, Base], ApiObject]] = {
    "Binding": nodes.read_binding,
    "CSINode": storage.read_csi_node,
    "CronJob": jobs.read_cron_job,
    "DaemonSet": workloads.read_daemon_set,
    "Deployment": workloads.read_deployment,
    "Endpoints": services.read_endpoints,
    "HorizontalPodAutoscaler": autoscaling.read_autoscaler,
    "Job": jobs.read_job,
    "LimitRange": policies.read_limit_range,
    "Namespace": policies.read_namespace,
    "Node": nodes.read_node,
    "PersistentVolume": storage.read_volume,
    "PersistentVolumeClaim": storage.read_claim,
    "PodDisruptionBudget": policies.read_budget,
    "PriorityClass": policies.read_priority_class,
    "ReplicaSet": workloads.read_replica_set,
    "ReplicationController": workloads.read_replica_set,
    "ResourceQuota": policies.read_quota,
    "RuntimeClass": policies.read_runtime_class,
    "Service": services.read_service,
    "StatefulSet": workloads.read_stateful_set,
    "StorageClass": storage.read_storage_class,
}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class ObjectReader:
    """Reads the objects of one input, whose alike pods then share their templates."""

    def __init__(self, start: datetime = DEFAULT_START) -> None:
        self._pods = PodReader(start)

    def read(self, manifest: Json, remarks: Remarks) -> ApiObject | None:
        """The object, or `None` if `remarks` has faults."""
        name = manifest["kind"]
        kind = KINDS[name]
        manifest = _tidy(manifest, namespaced=kind.namespaced)
        obj: ApiObject | None
        if name == "Pod":
            obj = self._pods.read(Fields(manifest, remarks))
        else:
            doc = Fields(without_nulls(manifest), remarks)
            base = read_base(doc, namespaced=kind.namespaced)
            if kind.api_version == OWN_API_VERSION:
                from simulation.loading.own.objects import read_own

                obj = read_own(doc, base)
            else:
                obj = _READERS[name](doc, base)
        return None if remarks.faults else obj

    def read_sound(self, manifest: Json) -> ApiObject:
        """The object. Raises InvalidInput."""
        remarks = Remarks()
        obj = self.read(manifest, remarks)
        remarks.raise_faults()
        assert obj is not None
        return obj


def _tidy(manifest: Json, *, namespaced: bool) -> Json:
    """Without kubectl's and the API server's bookkeeping, and with the namespace spelled out."""
    if not isinstance(manifest.get("metadata"), dict):
        return manifest
    metadata = dict(manifest["metadata"])
    metadata.pop("managedFields", None)
    if _LAST_APPLIED in (annotations := dig(metadata, "annotations")):
        metadata["annotations"] = annotations | {_LAST_APPLIED: None}
    if not namespaced:
        metadata.pop("namespace", None)
    elif metadata.get("namespace") in (None, ""):
        metadata["namespace"] = "default"
    return manifest | {"metadata": metadata}


def read_object(manifest: Json, *, start: datetime = DEFAULT_START) -> ApiObject:
    """A manifest in today's API version. Raises InvalidInput."""
    kind = manifest.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise InvalidInput([Problem(f"{shown(kind)} is not simulated", NOT_SUPPORTED, "kind")])
    return ObjectReader(start).read_sound(manifest)
