"""Volumes, their claims and their classes."""

from simulation.loading.fields import Fields
from simulation.loading.readers.metadata import CommonFields
from simulation.loading.readers.resources import read_amounts
from simulation.loading.readers.selectors import read_node_selector, read_selector
from simulation.model.selectors import (
    NodeSelector,
    NodeSelectorTerm,
    Operator,
    Requirement,
    Selector,
)
from simulation.model.storage import (
    MIGRATED_PLUGINS,
    CsiNode,
    PersistentVolume,
    StorageClass,
    VolumeClaim,
)

_DEFAULT_CLASS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)
_BETA_CLASS = "volume.beta.kubernetes.io/storage-class"
_VOLUME_MODES = ("Filesystem", "Block")


def read_storage_class(doc: Fields, common: CommonFields) -> StorageClass:
    mode = doc.choice("volumeBindingMode", ("Immediate", "WaitForFirstConsumer"), None)
    terms = tuple(map(_read_topology, doc.children("allowedTopologies")))
    return StorageClass(
        **common,
        provisioner=doc.required_string("provisioner"),
        wait_for_consumer=mode == "WaitForFirstConsumer",
        is_default=any(common["meta"].annotations.get(key) == "true" for key in _DEFAULT_CLASS),
        allowed_topologies=NodeSelector(terms) if terms else None,
    )


def _read_topology(term: Fields) -> NodeSelectorTerm:
    requirements = tuple(
        Requirement(each.required_string("key"), Operator.IN, each.strings("values"))
        for each in term.children("matchLabelExpressions")
    )
    return NodeSelectorTerm(Selector(requirements))


def read_volume(doc: Fields, common: CommonFields) -> PersistentVolume:
    spec = doc.child("spec")
    spec.child("capacity").require("storage", "a size such as 10Gi")
    claim = spec.child("claimRef")
    driver, handle = _read_source(spec)
    claim_name = claim.string("name")
    return PersistentVolume(
        **common,
        capacity_bytes=read_amounts(spec, "capacity").get("storage", 0),
        access_modes=spec.strings("accessModes"),
        volume_mode=spec.choice("volumeMode", _VOLUME_MODES, "Filesystem"),
        storage_class=_class_name(spec, common) or "",
        node_affinity=read_node_selector(spec.child("nodeAffinity"), "required"),
        claim=f"{claim.string('namespace', 'default')}/{claim_name}" if claim_name else None,
        phase=doc.child("status").string("phase", "Pending"),
        driver=driver or None,
        handle=handle or None,
    )


def _read_source(spec: Fields) -> tuple[str, str]:
    for field, plugin in MIGRATED_PLUGINS.items():
        if field in spec:
            return plugin.driver, spec.child(field).string(plugin.handle_field)
    csi = spec.child("csi")
    return csi.string("driver"), csi.string("volumeHandle")


def read_claim_size(spec: Fields) -> int:
    resources = spec.child("resources")
    resources.child("requests").require("storage", "a size such as 10Gi")
    return read_amounts(resources, "requests").get("storage", 0)


def read_claim(doc: Fields, common: CommonFields) -> VolumeClaim:
    spec = doc.child("spec")
    return VolumeClaim(
        **common,
        request_bytes=read_claim_size(spec),
        access_modes=spec.strings("accessModes"),
        volume_mode=spec.choice("volumeMode", _VOLUME_MODES, "Filesystem"),
        storage_class=_class_name(spec, common),
        selector=read_selector(spec, "selector"),
        volume_name=spec.string("volumeName") or None,
        phase=doc.child("status").string("phase", "Pending"),
    )


def _class_name(spec: Fields, common: CommonFields) -> str | None:
    named = spec.string("storageClassName") if "storageClassName" in spec else None
    return common["meta"].annotations.get(_BETA_CLASS, named)


def read_csi_node(doc: Fields, common: CommonFields) -> CsiNode:
    limits = {}
    for driver in doc.child("spec").children("drivers"):
        count = driver.child("allocatable").integer("count", None)
        if count is not None:
            limits[driver.required_string("name")] = count
    return CsiNode(**common, attach_limits=limits)
