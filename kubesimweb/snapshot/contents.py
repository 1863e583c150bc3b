"""What the file keeps of each object: what a run could use, and no password."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import orjson

from simulation.kinds import KINDS
from simulation.loading.dumps.per_pod_fields import shared_spec
from simulation.loading.fields import Fields, Validation, dig, maps
from simulation.loading.formats import kueue
from simulation.loading.recognition import without_secret_fields
from simulation.loading.redaction.detection import without_inner_credentials
from simulation.loading.redaction.manifests import Use, redacted
from simulation.model.objects import Json

_CONTAINER_STATUSES = ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")
# In a custom resource these say which pods it makes or selects, so they must stay comparable.
_ABOUT_PODS = frozenset(
    (
        *("jobTargetRef", "labels", "matchExpressions", "matchLabels", "nodeLabels", "podSets"),
        *("requirements", "selector", "taints", "template", "tolerations"),
    )
)
# A node's start-up script, and a webhook's certificate and address, whose path may be its key.
_UNREAD = frozenset(("caBundle", "url", "userData"))
# `redacted` hides all the values of these, wherever they are.
_REDACTED_LISTS = ("args", "command", "env")
_KUEUE = "kueue.x-k8s.io"
_AUTOSCALER_DATA = ("priorities", "status")


def as_file(objects: Iterable[Json]) -> Iterator[bytes]:
    """A List with an object on each line. If it is cut short, it does not load."""
    yield b'{"apiVersion": "v1", "kind": "List", "items": ['
    for number, obj in enumerate(objects):
        yield (b",\n" if number else b"\n") + orjson.dumps(kept(obj))
    yield b"\n]}\n"


def kept(obj: Json) -> Json:
    kind = KINDS.of(obj)
    if obj["kind"] == "UsageHistory":  # Names and numbers, which this command put together.
        return obj
    if obj["kind"] == "Pod":
        obj = _pod(obj)
    elif obj["kind"] == "PodMetrics":
        obj = redacted(obj | {"metadata": _without(obj["metadata"], "labels")})
    elif obj["kind"] == "ConfigMap" and kueue.recognizes(obj):
        obj = redacted(next(kueue.convert(Fields(obj, Validation())), _custom(obj)))
    elif obj["kind"] == "Snapshot" or (kind and (kind.is_built_in or kind.group == _KUEUE)):
        obj = redacted(without_secret_fields(obj))
    else:
        obj = redacted(_custom(obj))
    if obj["kind"] == "RayJob":  # Its message quotes the last lines of the job's log.
        obj = obj | {"status": _without(dig(obj, "status"), "message")}
    return obj | {"status": _status(obj["status"])} if "status" in obj else obj


def _without(parent: Json, *keys: str) -> Json:
    return {key: value for key, value in parent.items() if key not in keys}


def _pod(pod: Json) -> Json:
    spec = shared_spec(pod["spec"])
    node = {"nodeName": spec.pop("nodeName")} if "nodeName" in spec else {}
    status = dict(dig(pod, "status"))
    for key in status.keys() & _CONTAINER_STATUSES:
        status[key] = [_container_status(each) for each in status[key]]
    return redacted(pod | {"spec": {}, "status": status}) | {
        "spec": _redacted_spec(orjson.dumps(spec)) | node
    }


@lru_cache(maxsize=256)
def _redacted_spec(spec: bytes) -> Json:
    """Pods are listed by name, so those with the same spec come one after another."""
    clean: Json = redacted(orjson.loads(spec))
    return clean


def _container_status(status: Json) -> Json:
    slim = _without(status, "containerID", "imageID", "user", "volumeMounts")
    for key in ("state", "lastState"):
        if ended := dig(status, key, "terminated"):
            # Its message is whatever the container wrote last.
            slim[key] = {"terminated": _without(ended, "containerID", "message")}
    return slim


def _status(value: Any) -> Any:
    """Controllers quote errors in their messages, and an error may quote a connection string."""
    if isinstance(value, list):
        return [_status(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_inner_credentials(each)
        if key == "message" and isinstance(each, str)
        else _status(each)
        for key, each in value.items()
    }


def _custom(obj: Json) -> Json:
    """In a custom resource or a ConfigMap, a password may be anywhere."""
    return {
        key: value if key == "metadata" else _free_form(key, value)
        for key, value in _without(obj, "binaryData").items()
    }


def _free_form(key: str, value: Any) -> Any:
    if key in _ABOUT_PODS or (key in _REDACTED_LISTS and isinstance(value, list)):
        return value
    if key == "data" and isinstance(value, dict):
        value = {name: text for name, text in value.items() if name in _AUTOSCALER_DATA}
    if key in _UNREAD:
        return redacted(value, Use.UNREAD)
    if key == "triggers":
        return [_trigger(each) for each in maps(value)]
    if isinstance(value, list) and value == maps(value):
        return [_free_form(key, each) for each in value]
    if isinstance(value, dict) and "value" not in value:  # A value is judged by the name beside it.
        return {name: _free_form(name, each) for name, each in value.items()}
    return redacted({key: value}, Use.FREE_FORM)[key]


def _trigger(trigger: Json) -> Json:
    """Most of KEDA's triggers hold addresses, queries and credentials, under many names."""
    if trigger.get("type") in ("cpu", "memory", "cron") or "metadata" not in trigger:
        return trigger
    settings = dig(trigger, "metadata").items()
    return trigger | {"metadata": {key: redacted(text, Use.UNREAD) for key, text in settings}}
