"""Pod objects. Alike ones share a template, which is checked once and held once."""

from datetime import datetime, timedelta

import orjson

from simulation.loading.dumps.slimming import is_dumped, slim_annotations, slim_spec
from simulation.loading.fields import Fields, Remarks, shown, without_nulls
from simulation.loading.kinds.metadata import (
    AT,
    RUNTIME,
    USAGE,
    parse_timestamp,
    read_annotations,
    read_name,
    read_owner,
)
from simulation.loading.kinds.pod_spec import read_pod
from simulation.model.objects import Json, Meta
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.quantities import Amounts, format_amount, parse_amount
from simulation.model.times import parse_duration

_OWN_ANNOTATIONS = (AT, RUNTIME, USAGE)
_KEPT_METADATA = ("uid", "creationTimestamp", "deletionTimestamp")
_KEPT_STATUS = ("phase", "startTime", "podIP", "reason", "message", "nominatedNodeName")
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_MILLISECOND = timedelta(milliseconds=1)


class PodReader:
    def __init__(self, start: datetime) -> None:
        self._start = start
        self._templates: dict[bytes, tuple[PodTemplate, Remarks]] = {}

    def read(self, doc: Fields) -> PodObject:
        metadata, spec, status = doc.child("metadata"), doc.child("spec"), doc.child("status")
        name = read_name(metadata, "name") if metadata.require("name") else ""
        annotations = read_annotations(metadata)
        own = Fields(annotations, doc.remarks, ("metadata", "annotations"))
        owner = read_owner(metadata)
        node_name = spec.string("nodeName") or None
        template = self._shared(_template_of(metadata, spec, annotations), doc.remarks)
        shared = template.manifest
        started = status.parsed("startTime", parse_timestamp)

        manifest: Json = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, **shared["metadata"], **_strings(metadata, _KEPT_METADATA)},
            "spec": {**shared["spec"], "nodeName": node_name} if node_name else shared["spec"],
        }
        if annotations:
            manifest["metadata"]["annotations"] = annotations
        if kept_status := _strings(status, _KEPT_STATUS):
            manifest["status"] = kept_status
        return PodObject(
            meta=Meta("Pod", name, template.namespace, template.labels, annotations, owner),
            manifest=manifest,
            at_ms=own.parsed(AT, parse_duration) or 0,
            template=template,
            node_name=node_name,
            phase=status.choice("phase", _PHASES, None),
            started_ms=started and (started - self._start) // _MILLISECOND,
            runtime_ms=own.parsed(RUNTIME, parse_duration),
            usage=own.parsed(USAGE, parse_usage),
        )

    def _shared(self, manifest: Json, remarks: Remarks) -> PodTemplate:
        key = orjson.dumps(manifest, option=orjson.OPT_SORT_KEYS)
        if key not in self._templates:
            found = Remarks()
            read_pod(Fields(manifest, found))
            clean = without_nulls(manifest)
            clean_key = orjson.dumps(clean, option=orjson.OPT_SORT_KEYS)
            entry = self._templates.setdefault(clean_key, (PodTemplate(clean), found))
            self._templates[key] = entry
        template, found = self._templates[key]
        remarks.faults += found.faults
        remarks.warnings += found.warnings
        remarks.not_simulated += found.not_simulated
        return template


def _template_of(metadata: Fields, spec: Fields, annotations: dict[str, str]) -> Json:
    shared_spec = {key: value for key, value in spec.data.items() if key != "nodeName"}
    shared = {key: value for key, value in annotations.items() if key not in _OWN_ANNOTATIONS}
    owners = [
        _strings(owner, ("apiVersion", "kind", "name")) | {"controller": True}
        for owner in metadata.children("ownerReferences")
        if owner.data.get("controller") is True
    ]
    if is_dumped(metadata.data):
        is_daemon = "nodeName" in spec and bool(owners) and owners[0].get("kind") == "DaemonSet"
        shared_spec = slim_spec(shared_spec, is_bound_daemon=is_daemon)
        shared = slim_annotations(shared)
    parts = {
        "labels": metadata.data.get("labels"),
        "annotations": shared,
        "ownerReferences": owners,
    }
    return {
        "metadata": {
            "namespace": read_name(metadata, "namespace", "default"),
            **{key: value for key, value in parts.items() if value},
        },
        "spec": shared_spec,
    }


def _strings(fields: Fields, keys: tuple[str, ...]) -> Json:
    return {key: value for key in keys if isinstance(value := fields.data.get(key), str)}


def parse_usage(text: str) -> Amounts:
    pairs = [pair.partition("=") for pair in text.split(",")]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ValueError(f"{shown(text)} is not a usage: write cpu=100m,memory=200Mi")
    return {name.strip(): parse_amount(name.strip(), value) for name, _, value in pairs}


def format_usage(usage: Amounts) -> str:
    return ",".join(f"{name}={format_amount(name, amount)}" for name, amount in usage.items())
