"""KEDA's ScaledObjects."""

from functools import partial

from simulation.loading.fields import MAX_INT32, Fields, Validation, shown
from simulation.loading.readers.autoscaling import OTHER_METRICS_INSTEAD, read_behavior
from simulation.loading.readers.metadata import CommonFields, read_name, read_reference
from simulation.model.autoscaling import ScaledObject
from simulation.model.objects import Json, merge_patch
from simulation.model.quantities import CPU, MEMORY, parse_amount

_PAUSED = "autoscaling.keda.sh/paused"
_PAUSED_DIRECTIONS = {"scaleDown": f"{_PAUSED}-scale-in", "scaleUp": f"{_PAUSED}-scale-out"}
_METRIC_TYPES = ("Utilization", "AverageValue")
_DEFAULT_TARGET = {"apiVersion": "apps/v1", "kind": "Deployment"}
_DEFAULT_MAX_REPLICAS = 100


def read_scaled_object(doc: Fields, common: CommonFields) -> ScaledObject:
    spec, meta = doc.child("spec"), common["meta"]
    written, advanced = spec.child("scaleTargetRef"), spec.child("advanced")
    target = _DEFAULT_TARGET | written.texts(("apiVersion", "kind", "name"))
    annotations = Fields(dict(meta.annotations), doc.validation, ("metadata", "annotations"))
    paused_replicas = annotations.parsed(f"{_PAUSED}-replicas", _whole_number)
    paused = paused_replicas is not None or _is_on(annotations, _PAUSED)
    if not (triggers := spec.children("triggers")):
        spec.fail("triggers", "must list at least one trigger")
    metrics = [_read_trigger(trigger, paused=paused) for trigger in triggers]

    fewest = spec.integer("minReplicaCount", 0)
    most = spec.integer("maxReplicaCount", _DEFAULT_MAX_REPLICAS, 1)
    if fewest > most:
        spec.fail("minReplicaCount", f"must not be more than maxReplicaCount, which is {most}")
    autoscaler_spec: Json = {
        "scaleTargetRef": target,
        "minReplicas": max(fewest, 1),
        "maxReplicas": most,
        "metrics": [metric for metric in metrics if metric],
    }
    config = advanced.child("horizontalPodAutoscalerConfig")
    if (behavior := _behavior(config, annotations)) is not None:
        autoscaler_spec["behavior"] = behavior
    status = Fields(doc.data, Validation()).child("status")
    return ScaledObject(
        **common,
        target=read_reference(Fields(target, doc.validation, written.path)),
        min_replicas=max(fewest, 1),
        max_replicas=most,
        has_other_metrics=None in metrics,
        autoscaler_name=read_name(config, "name") or f"keda-hpa-{meta.name}"[:253],
        autoscaler_spec=autoscaler_spec,
        may_be_idle=None in metrics and (not fewest or "idleReplicaCount" in spec),
        paused=paused,
        paused_replicas=paused_replicas,
        restores_replicas=advanced.boolean("restoreToOriginalReplicaCount"),
        original_replicas=status.integer("originalReplicaCount", None),
    )


def _read_trigger(trigger: Fields, *, paused: bool) -> Json | None:
    """The metric that KEDA makes of a CPU or memory trigger."""
    resource = trigger.required_string("type")
    if resource not in (CPU, MEMORY):
        if not paused:
            what = f"A ScaledObject's {resource[:63]} trigger"
            trigger.not_simulated("type", "pods", OTHER_METRICS_INSTEAD, what)
        return None
    settings = trigger.child("metadata")
    # Before KEDA 2.18, the metric's type could be among the settings.
    older = settings.choice("type", _METRIC_TYPES, None)
    if older is None:
        trigger.require("metricType", " or ".join(_METRIC_TYPES))
    metric_type = trigger.choice("metricType", _METRIC_TYPES, older)
    settings.require("value")
    by_percent = metric_type == "Utilization"
    value = settings.parsed(
        "value", _whole_number if by_percent else partial(parse_amount, resource)
    )
    if value == 0:
        settings.fail("value", "must be more than 0")
    amount = (
        {"averageUtilization": value}
        if by_percent
        else {"averageValue": str(settings.data.get("value"))}
    )
    source = {"name": resource, "target": {"type": metric_type, **amount}}
    if container := settings.string("containerName"):
        return {"type": "ContainerResource", "containerResource": source | {"container": container}}
    return {"type": "Resource", "resource": source}


def _behavior(config: Fields, annotations: Fields) -> Json | None:
    read_behavior(config.child("behavior"))
    disabled = {
        direction: {"selectPolicy": "Disabled"}
        for direction, key in _PAUSED_DIRECTIONS.items()
        if _is_on(annotations, key)
    }
    if not disabled and "behavior" not in config:
        return None
    return merge_patch(config.child("behavior").data, disabled)


def _is_on(annotations: Fields, key: str) -> bool:
    """To KEDA, whatever does not say false is true."""
    return key in annotations and annotations.string(key).lower() not in ("false", "f", "0")


def _whole_number(value: object) -> int:
    text = str(value)
    if not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) <= MAX_INT32):
        raise ValueError(f"{shown(value)} is not a whole number")
    return int(text)
