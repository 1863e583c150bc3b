"""The objects that binding and provisioning write, and where a new volume can be reached."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import NAMESPACE_URL, uuid5
from zlib import crc32

from simulation.model.nodes import Node
from simulation.model.objects import Json, Meta, merge_patch
from simulation.model.quantities import format_amount
from simulation.model.selectors import (
    HOSTNAME_LABEL,
    ZONE_LABEL,
    Labels,
    NodeSelector,
    NodeSelectorTerm,
    Selector,
)
from simulation.model.storage import (
    BIND_COMPLETED_ANNOTATION,
    PersistentVolume,
    StorageClass,
    VolumeClaim,
)

ASSUMED_PROVISIONER = "kubesim/zonal"

_ZONE_LABELS = (ZONE_LABEL, "failure-domain.beta.kubernetes.io/zone")
# Parts of the names of provisioners whose volumes are not zonal disks.
_ON_ONE_NODE = ("local", "hostpath", "host-path", "lvm", "zfs")
_ON_THE_NETWORK = ("nfs", "efs", "file", "ceph", "rbd", "smb", "gluster", "longhorn", "fsx", "s3")
# Parts of the names of drivers whose volumes are mounted with no attaching, and such built-in ones.
_FILE_SYSTEMS = ("nfs", "efs", "file", "cephfs", "smb", "gluster", "fsx", "s3", "blob", "fuse")
_UNATTACHED_SOURCES = ("azureFile", "cephfs", "glusterfs", "hostPath", "local", "nfs")


def claim_key(claim: VolumeClaim) -> str:
    """The claim as a volume names it."""
    return f"{claim.meta.namespace}/{claim.meta.name}"


def satisfies(volume: PersistentVolume, claim: VolumeClaim) -> bool:
    return (
        volume.capacity_bytes >= claim.request_bytes
        and volume.volume_mode == claim.volume_mode
        and all(mode in volume.access_modes for mode in claim.access_modes)
    )


def attaches_to_one_node(volume: PersistentVolume) -> bool:
    modes, driver = set(volume.access_modes), volume.driver or ""
    return (
        bool(modes)
        and modes.isdisjoint(("ReadWriteMany", "ReadOnlyMany"))
        and not any(part in driver for part in (*_FILE_SYSTEMS, *_ON_ONE_NODE))
        and not any(source in volume.manifest["spec"] for source in _UNATTACHED_SOURCES)
    )


def assumed_class(name: str) -> StorageClass:
    manifest = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name},
        "provisioner": ASSUMED_PROVISIONER,
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    return StorageClass(
        meta=Meta("StorageClass", name),
        manifest=manifest,
        provisioner=ASSUMED_PROVISIONER,
        wait_for_consumer=True,
    )


def accessible_topology(provisioner: str, claim: VolumeClaim, node: Node | None) -> Labels:
    """The labels of the nodes that can use a volume which is made for a pod on `node`."""
    if node is None:
        return {}
    if any(part in provisioner for part in _ON_ONE_NODE):
        keys: Sequence[str] = (HOSTNAME_LABEL,)
    elif "ReadWriteMany" in claim.access_modes or any(p in provisioner for p in _ON_THE_NETWORK):
        return {}
    else:
        keys = _ZONE_LABELS
    return next(({key: node.labels[key]} for key in keys if key in node.labels), {})


def immediate_node(storage: StorageClass, claim: VolumeClaim, nodes: Sequence[Node]) -> Node | None:
    """A node of the zone in which an Immediate class, which knows of no pod, puts a volume.

    The claims of a StatefulSet take the zones in turn, and those of one member stay together.
    """
    allowed = storage.allowed_topologies
    by_topology: dict[str, Node] = {}
    for node in nodes:
        if allowed is None or allowed.matches(node.name, node.labels):
            by_topology.setdefault(
                "".join(accessible_topology(storage.provisioner, claim, node).values()), node
            )
    if not by_topology:
        return None
    stem, _, ordinal = claim.meta.name.rpartition("-")
    if stem and ordinal.isdecimal():
        position = crc32(stem.rpartition("-")[2].encode()) + int(ordinal)
    else:
        position = crc32(claim.meta.name.encode())
    return by_topology[sorted(by_topology)[position % len(by_topology)]]


def new_volume(
    claim: VolumeClaim, storage: StorageClass, node: Node | None, serial: int
) -> PersistentVolume:
    name = claim.volume_name or f"pvc-{uuid5(NAMESPACE_URL, f'{claim.meta.key}/{serial}')}"
    spec: Json = {
        "capacity": {"storage": format_amount("storage", claim.request_bytes)},
        "accessModes": list(claim.access_modes),
        "volumeMode": claim.volume_mode,
        "storageClassName": storage.meta.name,
        "persistentVolumeReclaimPolicy": storage.manifest.get("reclaimPolicy") or "Delete",
        "csi": {"driver": storage.driver, "volumeHandle": name},
    }
    affinity = None
    if labels := accessible_topology(storage.provisioner, claim, node):
        affinity = NodeSelector((NodeSelectorTerm(Selector.of(labels)),))
        terms = [{"key": key, "operator": "In", "values": [labels[key]]} for key in labels]
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": terms}]}}
    metadata = {"name": name}
    return PersistentVolume(
        meta=Meta("PersistentVolume", name),
        manifest={
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": metadata,
            "spec": spec,
        },
        capacity_bytes=claim.request_bytes,
        access_modes=claim.access_modes,
        volume_mode=claim.volume_mode,
        storage_class=storage.meta.name,
        node_affinity=affinity,
        driver=storage.driver,
        handle=name,
    )


def in_phase(volume: PersistentVolume, phase: str) -> PersistentVolume:
    manifest = merge_patch(volume.manifest, {"status": {"phase": phase}})
    return replace(volume, manifest=manifest, phase=phase)


def in_class(claim: VolumeClaim, name: str) -> VolumeClaim:
    manifest = merge_patch(claim.manifest, {"spec": {"storageClassName": name}})
    return replace(claim, manifest=manifest, storage_class=name)


def bound_volume(volume: PersistentVolume, claim: VolumeClaim) -> PersistentVolume:
    meta = claim.meta
    reference = {"kind": meta.kind, "namespace": meta.namespace, "name": meta.name}
    manifest = merge_patch(volume.manifest, {"spec": {"claimRef": reference}})
    return in_phase(replace(volume, manifest=manifest, claim=claim_key(claim)), "Bound")


def bound_claim(claim: VolumeClaim, volume: PersistentVolume) -> VolumeClaim:
    annotations = {**claim.meta.annotations, BIND_COMPLETED_ANNOTATION: "yes"}
    patch = {
        "metadata": {"annotations": annotations},
        "spec": {"volumeName": volume.meta.name},
        "status": {
            "phase": "Bound",
            "accessModes": list(volume.access_modes),
            "capacity": {"storage": format_amount("storage", volume.capacity_bytes)},
        },
    }
    return replace(
        claim,
        meta=replace(claim.meta, annotations=annotations),
        manifest=merge_patch(claim.manifest, patch),
        volume_name=volume.meta.name,
        phase="Bound",
    )
