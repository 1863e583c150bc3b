"""The cluster autoscaler's two ConfigMaps, cut down to what a run reads of them."""

import re
from collections.abc import Iterator
from typing import Any

from simulation.kinds import KINDS
from simulation.loading.fields import Fields, Validation, dig, maps
from simulation.loading.formats.yaml_text import parse_embedded
from simulation.loading.readers.metadata import AT
from simulation.loading.readers.objects import ObjectReader
from simulation.model.errors import InvalidInput
from simulation.model.objects import Json

_PRIORITIES = "cluster-autoscaler-priority-expander"
_STATUS = "cluster-autoscaler-status"
_TEXT_NAME = re.compile(r"^ *Name: +(\S+)", re.MULTILINE)
_TEXT_NUMBER = re.compile(r"\b(registered|minSize|maxSize)=(\d{1,9})")


def recognizes(body: Json) -> bool:
    name = dig(body, "metadata").get("name")
    return body.get("kind") == "ConfigMap" and name in (_PRIORITIES, _STATUS)


def convert(doc: Fields) -> Iterator[Json]:
    """One that cannot be read is left out, as the real autoscaler ignores invalid priorities."""
    written, data = dig(doc.data, "metadata"), dig(doc.data, "data")
    metadata: Json = {key: written[key] for key in ("name", "namespace") if key in written}
    if AT in (annotations := dig(written, "annotations")):
        metadata["annotations"] = {AT: annotations[AT]}
    try:
        if metadata["name"] == _PRIORITIES:
            spec = {"priorities": _priorities(parse_embedded(str(data.get("priorities"))))}
        else:
            spec = {"nodeGroups": list(_node_groups(str(data.get("status"))))}
    except (InvalidInput, ValueError):
        spec = {}
    manifest = KINDS["AutoscalerConfig"].type_meta | {"metadata": metadata, "spec": spec}
    if spec and ObjectReader().read(manifest, Validation()):
        yield manifest
    else:
        doc.warn(f"The ConfigMap {metadata['name']} is not valid, and is ignored")


def _priorities(parsed: Any) -> list[Json]:
    if not isinstance(parsed, dict):
        raise ValueError("not a map")
    return [{"priority": int(key), "patterns": value or []} for key, value in parsed.items()]


def _node_groups(status: str) -> Iterator[Json]:
    """Before release 1.30, the status was a text for people."""
    if "Cluster-wide:" in status:
        _, *parts = _TEXT_NAME.split(status)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            numbers = {key: int(value) for key, value in _TEXT_NUMBER.findall(text)}
            backoff = bool(re.search(r"ScaleUp: +Backoff", text))
            yield _node_group(name, numbers, numbers.get("registered"), backoff=backoff)
    else:
        for group in maps(dig({"it": parse_embedded(status)}, "it").get("nodeGroups")):
            health, backoff = dig(group, "health"), dig(group, "scaleUp").get("status") == "Backoff"
            size = dig(health, "nodeCounts", "registered").get("total")
            yield _node_group(group.get("name"), health, size, backoff=backoff)


def _node_group(name: object, bounds: Json, size: object, *, backoff: bool) -> Json:
    group = {"name": name, "min": bounds.get("minSize", 0), "max": bounds.get("maxSize")}
    return group | {"size": size, "backoff": backoff or None}
