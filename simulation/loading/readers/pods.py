"""Pod objects: a shared template, and the few fields that differ from pod to pod."""

from datetime import datetime, timedelta
from typing import Any

from simulation.loading.fields import Fields, Validation
from simulation.loading.readers.metadata import (
    AT,
    RUNTIME,
    USAGE,
    parse_timestamp,
    read_annotations,
    read_name,
)
from simulation.loading.readers.observed import pod_state_json, read_pod_state
from simulation.loading.readers.pod_status import read_state, with_held_resources
from simulation.loading.readers.templates import NOT_IN_TEMPLATES, TemplateCache
from simulation.loading.readers.usage import parse_usage
from simulation.model.objects import Json, Meta
from simulation.model.observed import STATUS_KEY, PodState
from simulation.model.pods import PodObject
from simulation.model.times import parse_duration
from simulation.model.usage import WHOLE_POD, total_usage

_KEPT_METADATA = ("uid", "creationTimestamp", "deletionTimestamp")
_KEPT_STATUS = ("phase", "startTime", "podIP", "reason", "message", "nominatedNodeName")
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_MILLISECOND = timedelta(milliseconds=1)


class PodReader:
    def __init__(self, start: datetime) -> None:
        self._start = start
        self._templates = TemplateCache()
        self._states: dict[PodState, tuple[PodState, Json]] = {}

    def read(self, doc: Fields) -> PodObject:
        metadata, spec, status = doc.child("metadata"), doc.child("spec"), doc.child("status")
        name = read_name(metadata, "name") if metadata.require("name") else ""
        annotations = read_annotations(metadata)
        node_name = spec.string("nodeName") or None
        phase = status.choice("phase", _PHASES, None)
        spec.data = with_held_resources(spec.data, status.data)
        template, owner = self._templates.of(metadata, spec, annotations, has_phase=bool(phase))
        shared = template.manifest
        annotations |= shared["metadata"].get("annotations", ())  # There they are redacted.
        started = status.parsed("startTime", parse_timestamp)

        manifest: Json = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, **shared["metadata"], **metadata.texts(_KEPT_METADATA)},
            "spec": {**shared["spec"], "nodeName": node_name} if node_name else shared["spec"],
        }
        if annotations:
            manifest["metadata"]["annotations"] = annotations
        kept_status: Json = status.texts(_KEPT_STATUS)
        if state := _state_of(metadata, shared["spec"], status):
            if state not in self._states:
                self._states[state] = state, pod_state_json(state)
            state, kept_status[STATUS_KEY] = self._states[state]
        if kept_status:
            manifest["status"] = kept_status
        return PodObject(
            meta=Meta("Pod", name, template.namespace, template.labels, annotations, owner),
            manifest=manifest,
            template=template,
            node_name=node_name,
            phase=phase,
            started_ms=(started - self._start) // _MILLISECOND if started else None,
            state=state,
            **_annotated(annotations, doc.validation),
        )


def _annotated(annotations: dict[str, str], validation: Validation) -> dict[str, Any]:
    """The fields of a pod that our annotations give."""
    if annotations.keys().isdisjoint(NOT_IN_TEMPLATES):
        return {}
    fields = Fields(annotations, validation, ("metadata", "annotations"))
    usage = fields.parsed(USAGE, parse_usage)
    return {
        "at_ms": fields.parsed(AT, parse_duration) or 0,
        "runtime_ms": fields.parsed(RUNTIME, parse_duration),
        "usage": total_usage(usage) if usage else None,
        "container_usage": usage if usage and WHOLE_POD not in usage else None,
    }


def _state_of(metadata: Fields, spec: Json, status: Fields) -> PodState | None:
    if STATUS_KEY in status:
        return read_pod_state(status.child(STATUS_KEY))
    return None if status.validation.errors else read_state(metadata.data, spec, status.data)
