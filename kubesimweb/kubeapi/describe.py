"""What `kubectl describe` and `kubectl events` need, as they do their own printing.

They count ages from the wall clock, and take for granted that an API server has filled in every
default: a probe without them would show as `period=0s`, and for want of some kubectl crashes.
"""

from datetime import datetime

from django.utils import timezone

from kubesimweb.common import paths
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.model.times import timestamp

COMMANDS = ("describe", "events")

# Dates that are printed as dates stay those of the simulation.
_PRINTED_AS_AGES = {
    "Event": ("firstTimestamp", "lastTimestamp"),
    "Pod": ("metadata.creationTimestamp", "metadata.deletionTimestamp"),
}
_SPEC_DEFAULTS: dict[str, Json] = {
    "Service": {"type": "ClusterIP", "sessionAffinity": "None"},
    "Deployment": {"strategy": {"type": "RollingUpdate"}},
    "StatefulSet": {"updateStrategy": {"type": "RollingUpdate"}},
    "Job": {"parallelism": 1},
    "CronJob": {"concurrencyPolicy": "Allow", "suspend": False},
    "HorizontalPodAutoscaler": {"minReplicas": 1},
}
_DEFAULTS: dict[str, Json] = {
    **{kind: {"spec": spec} for kind, spec in _SPEC_DEFAULTS.items()},
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
}
_AZURE_DEFAULTS = {
    "kind": "Shared",
    "fsType": "ext4",
    "cachingMode": "ReadWrite",
    "readOnly": False,
}
_SURGE_DEFAULTS = {"strategy": {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}}
_PROBE_DEFAULTS = {
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
}
_POD_SPECS = ("spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec")


def prepare_objects(objects: list[Json], now: str) -> list[Json]:
    """`now` is the simulated date that is to pass for this very moment."""
    ahead = timezone.now().replace(microsecond=0) - datetime.fromisoformat(now)

    def prepared(obj: Json) -> Json:
        for path in _PRINTED_AS_AGES.get(obj["kind"], ()):
            if moment := paths.get(obj, path):
                obj = paths.having(obj, path, timestamp(datetime.fromisoformat(moment) + ahead, 0))
        if obj["kind"] == "Node":
            for each in obj["status"]["conditions"]:
                is_silent = each["status"] == "Unknown"
                each["lastHeartbeatTime"] = each["lastTransitionTime"] if is_silent else now
        _fill_in_defaults(obj)
        return obj

    return list(map(prepared, objects))


def _fill_in_defaults(obj: Json) -> None:
    kind = KINDS.id_of(obj)
    obj |= paths.filled_from(obj, _DEFAULTS.get(kind, {}))
    if kind == "Deployment" and paths.get(obj, "spec.strategy.type") == "RollingUpdate":
        obj["spec"] = paths.filled_from(obj["spec"], _SURGE_DEFAULTS)
    if kind == "Service":
        for port in obj["spec"].get("ports") or ():
            port.setdefault("protocol", "TCP")
            port.setdefault("targetPort", port["port"])
    for spec in _POD_SPECS:
        for role in ("initContainers", "containers"):
            for container in paths.get(obj, f"{spec}.{role}") or ():
                _fill_in_container(container)
        for volume in paths.get(obj, f"{spec}.volumes") or ():
            _fill_in_volume(volume)
    if kind == "PersistentVolume":
        _fill_in_volume(obj["spec"])


def _fill_in_volume(volume: Json) -> None:
    if disk := volume.get("azureDisk"):
        volume["azureDisk"] = _AZURE_DEFAULTS | disk
    for source in paths.get(volume, "projected.sources") or ():
        if token := paths.get(source, "serviceAccountToken"):
            token.setdefault("expirationSeconds", 3600)


def _fill_in_container(container: Json) -> None:
    for port in container.get("ports") or ():
        port.setdefault("protocol", "TCP")
    for variable in container.get("env") or ():
        if reference := paths.get(variable, "valueFrom.fieldRef"):
            reference.setdefault("apiVersion", "v1")
    for name in ("startupProbe", "readinessProbe", "livenessProbe"):
        if probe := container.get(name):
            container[name] = _PROBE_DEFAULTS | probe
            if probe.get("httpGet"):
                probe["httpGet"].setdefault("scheme", "HTTP")
            if probe.get("grpc"):
                probe["grpc"].setdefault("service", "")
