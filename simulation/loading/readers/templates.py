"""Pods with the same spec and labels share one template, which is checked once and held once."""

from typing import NamedTuple

import orjson

from simulation.loading.dumps import per_pod_fields
from simulation.loading.fields import Fields, Validation, without_nulls
from simulation.loading.readers.metadata import (
    AT,
    GPU_MILLI,
    RUNTIME,
    SIM_SPEC,
    USAGE,
    read_labels,
    read_name,
    read_owner,
)
from simulation.loading.readers.pod_spec import read_pod
from simulation.loading.readers.pod_variants import own_fields, read_own_fields
from simulation.loading.redaction.manifests import Use, redacted
from simulation.model.objects import Json, OwnerRef
from simulation.model.pods import PodTemplate

NOT_IN_TEMPLATES = (AT, RUNTIME, USAGE)
_SHARED_METADATA = ("namespace", "labels", "ownerReferences", "finalizers")


class _Metadata(NamedTuple):
    """What replicas have in common there. `templates` are theirs, by the spec as it is written."""

    manifest: Json
    owner: OwnerRef | None
    validation: Validation
    templates: dict[bytes, tuple[PodTemplate, Validation]]


def _key(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


class TemplateCache:
    def __init__(self) -> None:
        self._metadata: dict[bytes, _Metadata] = {}
        self._templates: dict[bytes, PodTemplate] = {}
        self._specs: dict[bytes, tuple[Json, Validation]] = {}
        self._faultless: dict[bytes, Json] = {}

    def of(
        self, metadata: Fields, spec: Fields, annotations: dict[str, str], *, has_phase: bool
    ) -> tuple[PodTemplate, OwnerRef | None]:
        """A pod's template and its owner."""
        is_dumped = per_pod_fields.is_dumped(metadata.data)
        shared = annotations and _shared_annotations(annotations, is_dumped=is_dumped)
        own = [*map(metadata.data.get, _SHARED_METADATA), shared]
        if (known := self._metadata.get(key := orjson.dumps(own))) is None:
            known = self._metadata[key] = _read_metadata(metadata.data, shared)
        written, owner = spec.data, known.owner
        if is_dumped and owner and owner.kind == "DaemonSet" and written.get("nodeName"):
            written = per_pod_fields.without_node_pin(written)
        key = orjson.dumps([is_dumped, has_phase, written | {"nodeName": None}])
        if is_dumped:
            key = per_pod_fields.without_token_names(key)
        if key not in known.templates:
            clean, found = self._checked(
                per_pod_fields.shared_spec(written) if is_dumped else written, shared
            )
            new = PodTemplate({"metadata": known.manifest, "spec": clean}, is_dumped or has_phase)
            equal = self._templates.setdefault(_key([new.is_dumped, new.manifest]), new)
            known.templates[key] = equal, found
        template, found = known.templates[key]
        metadata.validation.extend(known.validation)
        metadata.validation.extend(found)
        return template, owner

    def _checked(self, spec: Json, annotations: dict[str, str]) -> tuple[Json, Validation]:
        """The pods of a StatefulSet differ in labels and hostname, and can share the rest."""
        common = {key: value for key, value in spec.items() if key not in ("nodeName", "hostname")}
        annotations = {key: annotations[key] for key in (GPU_MILLI, SIM_SPEC) if key in annotations}
        key = _key([annotations, common])
        if key not in self._specs:
            self._specs[key] = self._read_spec(common, annotations)
        clean, found = self._specs[key]
        return clean | {"hostname": spec["hostname"]} if spec.get("hostname") else clean, found

    def _read_spec(self, spec: Json, annotations: dict[str, str]) -> tuple[Json, Validation]:
        """Of a spec that is like a faultless one, only the pod's own fields need to be read."""
        own, found = own_fields(spec), Validation()
        key = orjson.dumps([annotations, list(own), spec | dict.fromkeys(own)])
        if like := self._faultless.get(key):
            read_own_fields(Fields(spec, found, ("spec",)), own)
            if found == Validation():
                return like | redacted(without_nulls(own)), found
        found = Validation()
        read_pod(Fields({"metadata": {"annotations": annotations}, "spec": spec}, found))
        clean: Json = redacted(without_nulls(spec))
        if own and found == Validation():
            self._faultless[key] = clean
        return clean, found


def _shared_annotations(annotations: dict[str, str], *, is_dumped: bool) -> dict[str, str]:
    shared = {key: value for key, value in annotations.items() if key not in NOT_IN_TEMPLATES}
    return per_pod_fields.shared_annotations(shared) if is_dumped else shared


def _read_metadata(written: Json, annotations: dict[str, str]) -> _Metadata:
    metadata = Fields(written, Validation(), ("metadata",))
    owner = read_owner(metadata)
    owners = [
        each.texts(("apiVersion", "kind", "name")) | {"controller": True}
        for each in metadata.children("ownerReferences")
        if each.data.get("controller") is True
    ]
    parts = {
        "namespace": read_name(metadata, "namespace", "default"),
        "labels": read_labels(metadata),
        "annotations": redacted(annotations, Use.FREE_FORM),
        "ownerReferences": owners,
        "finalizers": list(metadata.strings("finalizers")),
    }
    manifest = {key: value for key, value in parts.items() if value}
    return _Metadata(manifest, owner, metadata.validation, {})
