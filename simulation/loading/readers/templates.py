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
from simulation.loading.redaction.manifests import Use, redacted
from simulation.model.objects import Json, OwnerRef
from simulation.model.pods import PodTemplate

_NOT_IN_TEMPLATES = (AT, RUNTIME, USAGE)


class _CachedTemplate(NamedTuple):
    template: PodTemplate
    owner: OwnerRef | None
    validation: Validation


def _key(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


class TemplateCache:
    def __init__(self) -> None:
        self._as_written: dict[bytes, _CachedTemplate] = {}
        self._templates: dict[bytes, PodTemplate] = {}
        self._specs: dict[bytes, tuple[Json, Validation]] = {}

    def of(
        self, metadata: Fields, spec: Fields, annotations: dict[str, str], *, has_phase: bool
    ) -> tuple[PodTemplate, OwnerRef | None]:
        """A pod's template and its owner."""
        is_dumped = per_pod_fields.is_dumped(metadata.data)
        shared = {key: value for key, value in annotations.items() if key not in _NOT_IN_TEMPLATES}
        if is_dumped:
            shared = per_pod_fields.shared_annotations(shared)
        get = metadata.data.get
        unplaced = spec.data | {"nodeName": "nodeName" in spec}
        own = get("namespace"), get("labels"), get("ownerReferences"), get("finalizers")
        key = orjson.dumps([is_dumped, has_phase, own, shared, unplaced])
        if is_dumped:
            key = per_pod_fields.without_token_names(key)
        known = self._as_written.get(key)
        if known is None:
            known = self._as_written[key] = self._read(
                metadata.data, spec.data, shared, is_dumped or has_phase
            )
        metadata.validation.extend(known.validation)
        return known.template, known.owner

    def _read(
        self, written: Json, spec: Json, annotations: dict[str, str], was_admitted: bool
    ) -> _CachedTemplate:
        validation = Validation()
        metadata = Fields(written, validation, ("metadata",))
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
        if per_pod_fields.is_dumped(written):
            is_daemon = owner is not None and owner.kind == "DaemonSet"
            spec = per_pod_fields.shared_spec(
                spec, is_bound_daemon=is_daemon and bool(spec.get("nodeName"))
            )
        manifest = {
            "metadata": {key: value for key, value in parts.items() if value},
            "spec": self._checked(spec, annotations, validation),
        }
        template = PodTemplate(manifest, was_admitted)
        template = self._templates.setdefault(_key([was_admitted, manifest]), template)
        return _CachedTemplate(template, owner, validation)

    def _checked(self, spec: Json, annotations: dict[str, str], validation: Validation) -> Json:
        """The pods of a StatefulSet differ in labels and hostname, and can share the rest."""
        common = {key: value for key, value in spec.items() if key not in ("nodeName", "hostname")}
        annotations = {key: annotations[key] for key in (GPU_MILLI, SIM_SPEC) if key in annotations}
        key = _key([annotations, common])
        if key not in self._specs:
            found = Validation()
            read_pod(Fields({"metadata": {"annotations": annotations}, "spec": common}, found))
            self._specs[key] = redacted(without_nulls(common)), found
        clean, found = self._specs[key]
        validation.extend(found)
        return clean | {"hostname": spec["hostname"]} if spec.get("hostname") else clean
