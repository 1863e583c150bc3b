"""HorizontalPodAutoscalers."""

from functools import partial
from math import ceil
from typing import Literal

from simulation.loading.fields import Fields, Validation
from simulation.loading.readers.metadata import CommonFields, read_reference
from simulation.model import autoscaling
from simulation.model.autoscaling import MetricTarget, ScalingRules
from simulation.model.quantities import CPU, MEMORY, parse_amount, parse_milli

# Each type of metric, and the field that describes it.
_SOURCES = {
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}
_SELECTIONS: tuple[Literal["Max", "Min", "Disabled"], ...] = ("Max", "Min", "Disabled")
_DEFAULT_METRIC = MetricTarget(CPU, utilization=80)
OTHER_METRICS_INSTEAD = "it is taken to go on asking for the replicas that there are at first"


def read_autoscaler(doc: Fields, common: CommonFields) -> autoscaling.PodAutoscaler:
    spec = doc.child("spec")
    known = ("scaleTargetRef", "minReplicas", "maxReplicas", "metrics", "behavior")
    spec.warn_of_unknown(known, "a HorizontalPodAutoscaler's spec")
    spec.require("maxReplicas")
    fewest, written = spec.integer("minReplicas", 1), spec.children("metrics")
    metrics = [_read_metric(metric) for metric in written] or [_DEFAULT_METRIC]
    scale_up, scale_down = read_behavior(spec.child("behavior"))
    others = [place for place, metric in enumerate(metrics) if metric is None]
    # Nothing in a status is ever refused.
    status = Fields(doc.data, Validation()).child("status")
    return autoscaling.PodAutoscaler(
        **common,
        target=read_reference(spec.child("scaleTargetRef")),
        min_replicas=fewest,
        max_replicas=spec.integer("maxReplicas", 1, max(fewest, 1)),
        metrics=tuple(metric for metric in metrics if metric),
        has_other_metrics=bool(others),
        has_behavior="behavior" in spec,
        scale_up=scale_up,
        scale_down=scale_down,
        observed=_observed(status),
        other_replicas=_other_replicas(written, others, status, scale_down.tolerance),
    )


def read_behavior(behavior: Fields) -> tuple[ScalingRules, ScalingRules]:
    """The rules for scaling up, and those for scaling down."""
    return (
        _read_rules(behavior.child("scaleUp"), autoscaling.DEFAULT_SCALE_UP),
        _read_rules(behavior.child("scaleDown"), autoscaling.DEFAULT_SCALE_DOWN),
    )


def _source(metric: Fields) -> Fields:
    return metric.child(_SOURCES.get(metric.string("type"), "resource"))


def _read_metric(metric: Fields) -> MetricTarget | None:
    metric.require("type", f"one of {', '.join(_SOURCES)}")
    kind = metric.choice("type", tuple(_SOURCES), None)
    if kind is None:
        return None
    source = _source(metric)
    resource = source.required_string("name") if kind.endswith("Resource") else ""
    if resource not in (CPU, MEMORY):
        what = f"A HorizontalPodAutoscaler's {resource or kind} metric"
        metric.not_simulated("type", "pods", OTHER_METRICS_INSTEAD, what)
        return None
    container = source.required_string("container") if kind == "ContainerResource" else ""
    target = source.child("target")
    if "averageUtilization" in target:
        return MetricTarget(resource, target.integer("averageUtilization", 1, 1), None, container)
    target.require("averageValue", "or else averageUtilization")
    amount = target.parsed("averageValue", partial(parse_amount, resource))
    if amount == 0:
        target.fail("averageValue", "must be more than 0")
    return MetricTarget(resource, None, amount, container)


def _observed(status: Fields) -> tuple[MetricTarget, ...]:
    found = []
    for source in map(_source, status.children("currentMetrics")):
        resource, current = source.string("name"), source.child("current")
        if resource in (CPU, MEMORY):
            amount = current.parsed("averageValue", partial(parse_amount, resource))
            percent = current.integer("averageUtilization", None)
            found.append(MetricTarget(resource, percent, amount, source.string("container")))
    # This is all that autoscaling/v1 has.
    if (percent := status.integer("currentCPUUtilizationPercentage", None)) is not None:
        found.append(MetricTarget(CPU, percent))
    return tuple(found)


def _other_replicas(
    metrics: list[Fields], places: list[int], status: Fields, tolerance: float
) -> int | None:
    """`currentMetrics` are in the order of `metrics`. One that failed is there, but is empty."""
    readings, replicas = status.children("currentMetrics"), status.integer("currentReplicas", 0)
    if not (places and replicas and len(readings) == len(metrics)):
        return None
    ratios = []
    for place in places:
        target = _source(Fields(metrics[place].data, Validation())).child("target")
        key = "averageValue" if "averageValue" in target else "value"
        wanted = target.parsed(key, parse_milli)
        current = _source(readings[place]).child("current").parsed(key, parse_milli)
        if current is None or not wanted:
            return None
        ratios.append(current / wanted)
    return replicas if max(ratios) >= 1 - tolerance else ceil(max(ratios) * replicas)


def _read_rules(rules: Fields, default: ScalingRules) -> ScalingRules:
    tolerance_milli = rules.parsed("tolerance", parse_milli)
    return ScalingRules(
        rules.seconds_as_ms("stabilizationWindowSeconds", default.stabilization_ms),
        tuple(map(_read_policy, rules.children("policies"))) or default.policies,
        rules.choice("selectPolicy", _SELECTIONS, default.select),
        default.tolerance if tolerance_milli is None else tolerance_milli / 1000,
    )


def _read_policy(policy: Fields) -> autoscaling.ScalingPolicy:
    for key in ("type", "value", "periodSeconds"):
        policy.require(key)
    return autoscaling.ScalingPolicy(
        value=policy.integer("value", 1, 1),
        percent=policy.choice("type", ("Pods", "Percent"), None) == "Percent",
        period_ms=policy.seconds_as_ms("periodSeconds", 1000, low=1),
    )
