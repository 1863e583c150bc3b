"""Earlier API versions of today's kinds. Where their defaults differed, those are written out."""

import re
from contextlib import suppress

import orjson

from simulation.kinds import Kind, imported
from simulation.loading.fields import dig, maps, without_nulls
from simulation.model.objects import Json, merge_patch

_EXTENSIONS = "extensions/v1beta1"
_NO_DEADLINE = 2**31 - 1
_V1_METRICS = "autoscaling.alpha.kubernetes.io/metrics"
_V1_BEHAVIOR = "autoscaling.alpha.kubernetes.io/behavior"


def upgrade(manifest: Json, kind: Kind) -> Json:
    """The manifest in the kind's current version. A converter may change the copy it is given."""
    copy: Json = without_nulls(manifest)
    if kind.converter and dig(copy, "spec"):
        copy["spec"] = imported(kind.converter)(copy)
    return copy | kind.type_meta


def convert_budget(manifest: Json) -> Json:
    spec = dig(manifest, "spec")
    if not any(dig(spec, "selector").values()):
        # An empty selector used to match no pod.
        spec.pop("selector", None)
    return spec


def convert_workload(manifest: Json) -> Json:
    spec = dig(manifest, "spec")
    spec.pop("rollbackTo", None)
    return merge_patch(_workload_defaults(manifest["kind"], manifest["apiVersion"], spec), spec)


def _workload_defaults(kind: str, version: str, spec: Json) -> Json:
    defaults: Json = {}
    if version == "apps/v1beta2":
        return defaults
    if "selector" not in spec:
        defaults["selector"] = {"matchLabels": dig(spec, "template", "metadata", "labels")}
    if kind in ("DaemonSet", "StatefulSet"):
        defaults["updateStrategy"] = {"type": "OnDelete"}
    if kind == "Deployment" and version == _EXTENSIONS:
        defaults["progressDeadlineSeconds"] = _NO_DEADLINE
        if dig(spec, "strategy").get("type") != "Recreate":
            defaults["strategy"] = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}}
    return defaults


def convert_autoscaler(manifest: Json) -> Json:
    spec, version = dig(manifest, "spec"), manifest["apiVersion"]
    annotations = dig(manifest, "metadata", "annotations")
    metrics = maps(spec.get("metrics"))
    if (percent := spec.pop("targetCPUUtilizationPercentage", None)) is not None:
        cpu = {"name": "cpu", "targetAverageUtilization": percent}
        metrics.append({"type": "Resource", "resource": cpu})
    if version == "autoscaling/v1" and isinstance(text := annotations.get(_V1_METRICS), str):
        # This is where the API server keeps the metrics that v1 has no field for.
        with suppress(orjson.JSONDecodeError):
            metrics += maps(orjson.loads(text))
    if version != "autoscaling/v2beta2" and isinstance(text := annotations.get(_V1_BEHAVIOR), str):
        # The same goes for `behavior`, whose fields begin with a capital there.
        with suppress(orjson.JSONDecodeError):
            spec["behavior"] = orjson.loads(
                re.sub(r'"[A-Z]\w*" *:', lambda key: key[0][:2].lower() + key[0][2:], text)
            )
    return spec | {"metrics": list(map(_metric, metrics))} if metrics else spec


def _metric(metric: Json) -> Json:
    key = "containerResource" if "containerResource" in metric else "resource"
    source = dig(metric, key)
    if "targetAverageUtilization" in source:
        target = {"type": "Utilization", "averageUtilization": source["targetAverageUtilization"]}
    elif "targetAverageValue" in source:
        target = {"type": "AverageValue", "averageValue": source["targetAverageValue"]}
    else:
        return metric
    names = {name: source[name] for name in ("name", "container") if name in source}
    return metric | {key: names | {"target": target}}
