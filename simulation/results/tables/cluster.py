"""kubectl's columns for nodes, events, Services, storage and policies."""

from simulation.model.objects import Json
from simulation.results.tables.cells import (
    AGE,
    NAME,
    NOTHING,
    Column,
    derived,
    field,
    joined,
    pairs,
    since,
    value_at,
)

_ROLE_PREFIX = "node-role.kubernetes.io/"
_ACCESS_MODES = {
    "ReadWriteOnce": "RWO",
    "ReadOnlyMany": "ROX",
    "ReadWriteMany": "RWX",
    "ReadWriteOncePod": "RWOP",
}
_ENDPOINTS_SHOWN = 3


def _node_status(node: Json) -> str:
    conditions = {each["type"]: each["status"] for each in value_at(node, "status.conditions", [])}
    word = "Ready" if conditions.get("Ready") == "True" else "NotReady"
    return f"{word},SchedulingDisabled" if value_at(node, "spec.unschedulable") else word


def _roles(node: Json) -> str:
    labels = value_at(node, "metadata.labels", {})
    roles = [key.removeprefix(_ROLE_PREFIX) for key in labels if key.startswith(_ROLE_PREFIX)]
    return joined(sorted(set(filter(None, [*roles, labels.get("kubernetes.io/role")]))))


def _address(name: str, kind: str) -> Column:
    def cell(node: Json) -> str:
        addresses = value_at(node, "status.addresses", [])
        return next((str(each["address"]) for each in addresses if each["type"] == kind), NOTHING)

    return derived(name, cell, wide=True)


def _external_ip(service: Json) -> str:
    kind = value_at(service, "spec.type")
    if kind == "ExternalName":
        return str(value_at(service, "spec.externalName", NOTHING))
    ingress = value_at(service, "status.loadBalancer.ingress", [])
    addresses = [each.get("ip") or each.get("hostname") for each in ingress]
    addresses += value_at(service, "spec.externalIPs", [])
    return joined(addresses, "<pending>" if kind == "LoadBalancer" else NOTHING)


def _ports(service: Json) -> str:
    return joined(
        ":".join(str(port[key]) for key in ("port", "nodePort") if port.get(key))
        + f"/{port.get('protocol') or 'TCP'}"
        for port in value_at(service, "spec.ports", [])
    )


def _endpoints(endpoints: Json) -> str:
    found = [
        f"{address['ip']}:{port['port']}" if port else address["ip"]
        for subset in value_at(endpoints, "subsets", [])
        for port in subset.get("ports") or [None]
        for address in subset.get("addresses") or ()
    ]
    more = len(found) - _ENDPOINTS_SHOWN
    return joined(found[:_ENDPOINTS_SHOWN]) + (f" + {more} more..." if more > 0 else "")


def _modes(path: str) -> Column:
    def cell(obj: Json) -> str:
        modes = value_at(obj, path, [])
        return joined((short for mode, short in _ACCESS_MODES.items() if mode in modes), "")

    return derived("Access Modes", cell)


def _claim(volume: Json) -> str:
    claim = value_at(volume, "spec.claimRef")
    return f"{claim.get('namespace', 'default')}/{claim['name']}" if claim else ""


def _quota(name: str, limits: bool) -> Column:
    def cell(quota: Json) -> str:
        used = value_at(quota, "status.used", {})
        return ", ".join(
            f"{resource}: {used.get(resource, 0)}/{most}"
            for resource, most in sorted(value_at(quota, "spec.hard", {}).items())
            if resource.startswith("limits.") == limits
        )

    return derived(name, cell)


def _flag(name: str, path: str) -> Column:
    return derived(name, lambda obj: str(bool(value_at(obj, path))).lower())


def _about(event: Json) -> str:
    return f"{event['involvedObject']['kind'].lower()}/{event['involvedObject']['name']}"


_CLASS = field("StorageClass", "spec.storageClassName", "")
_ATTRIBUTES = field("VolumeAttributesClass", "spec.volumeAttributesClassName", "<unset>")
_VOLUME_MODE = field("VolumeMode", "spec.volumeMode", "Filesystem", wide=True)

NODE = (
    NAME,
    derived("Status", _node_status),
    derived("Roles", _roles),
    AGE,
    field("Version", "status.nodeInfo.kubeletVersion", ""),
    _address("Internal-IP", "InternalIP"),
    _address("External-IP", "ExternalIP"),
    field("OS-Image", "status.nodeInfo.osImage", "<unknown>", wide=True),
    field("Kernel-Version", "status.nodeInfo.kernelVersion", "<unknown>", wide=True),
    field("Container-Runtime", "status.nodeInfo.containerRuntimeVersion", "<unknown>", wide=True),
)
EVENT = (
    since("Last Seen", "lastTimestamp"),
    field("Type", "type"),
    field("Reason", "reason"),
    derived("Object", _about),
    field("Subobject", "involvedObject.fieldPath", "", wide=True),
    derived("Source", lambda event: ", ".join(event["source"].values()), wide=True),
    field("Message", "message"),
    since("First Seen", "firstTimestamp", wide=True),
    field("Count", "count", wide=True),
    field("Name", "metadata.name", wide=True),
)
SERVICE = (
    NAME,
    field("Type", "spec.type", "ClusterIP"),
    field("Cluster-IP", "spec.clusterIP"),
    derived("External-IP", _external_ip),
    derived("Port(s)", _ports),
    AGE,
    derived("Selector", lambda service: pairs(value_at(service, "spec.selector")), wide=True),
)
ENDPOINTS = (NAME, derived("Endpoints", _endpoints), AGE)
NAMESPACE = (NAME, field("Status", "status.phase"), AGE)
PERSISTENT_VOLUME = (
    NAME,
    field("Capacity", "spec.capacity.storage"),
    _modes("spec.accessModes"),
    field("Reclaim Policy", "spec.persistentVolumeReclaimPolicy", "Retain"),
    field("Status", "status.phase", "Available"),
    derived("Claim", _claim),
    _CLASS,
    _ATTRIBUTES,
    field("Reason", "status.reason", ""),
    AGE,
    _VOLUME_MODE,
)
PERSISTENT_VOLUME_CLAIM = (
    NAME,
    field("Status", "status.phase", "Pending"),
    field("Volume", "spec.volumeName", ""),
    field("Capacity", "status.capacity.storage", ""),
    _modes("status.accessModes"),
    _CLASS,
    _ATTRIBUTES,
    AGE,
    _VOLUME_MODE,
)
STORAGE_CLASS = (
    NAME,
    field("Provisioner", "provisioner"),
    field("ReclaimPolicy", "reclaimPolicy", "Delete"),
    field("VolumeBindingMode", "volumeBindingMode", "Immediate"),
    _flag("AllowVolumeExpansion", "allowVolumeExpansion"),
    AGE,
)
RESOURCE_QUOTA = (NAME, _quota("Request", limits=False), _quota("Limit", limits=True), AGE)
LIMIT_RANGE = (NAME, field("Created At", "metadata.creationTimestamp"))
PRIORITY_CLASS = (
    NAME,
    field("Value", "value", 0),
    _flag("Global-Default", "globalDefault"),
    AGE,
    field("PreemptionPolicy", "preemptionPolicy", "PreemptLowerPriority"),
)
RUNTIME_CLASS = (NAME, field("Handler", "handler"), AGE)
CSI_NODE = (NAME, derived("Drivers", lambda obj: len(value_at(obj, "spec.drivers", []))), AGE)
NODE_POOL = (
    NAME,
    field("Nodes", "status.nodes", 0),
    field("Ready", "status.readyNodes", 0),
    AGE,
)
