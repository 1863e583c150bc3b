"""HorizontalPodAutoscalers."""

from typing import Literal

from simulation.loading.fields import Fields
from simulation.loading.readers.metadata import CommonFields, read_reference
from simulation.model import autoscaling
from simulation.model.quantities import CPU, MEMORY, parse_amount

_METRIC_TYPES = ("Resource", "ContainerResource", "Pods", "Object", "External")
_SELECTIONS: tuple[Literal["Max", "Min", "Disabled"], ...] = ("Max", "Min", "Disabled")
_DEFAULT_METRIC = autoscaling.MetricTarget(CPU, utilization=80)


def read_autoscaler(doc: Fields, common: CommonFields) -> autoscaling.PodAutoscaler:
    spec = doc.child("spec")
    known = ("scaleTargetRef", "minReplicas", "maxReplicas", "metrics", "behavior")
    spec.warn_of_unknown(known, "a HorizontalPodAutoscaler's spec")
    target, behavior = spec.child("scaleTargetRef"), spec.child("behavior")
    spec.require("maxReplicas")
    fewest = spec.integer("minReplicas", 1)
    metrics = [_read_metric(metric) for metric in spec.children("metrics")] or [_DEFAULT_METRIC]
    return autoscaling.PodAutoscaler(
        **common,
        target=read_reference(target),
        min_replicas=fewest,
        max_replicas=spec.integer("maxReplicas", 1, max(fewest, 1)),
        metrics=tuple(metric for metric in metrics if metric),
        scale_up=_read_rules(behavior.child("scaleUp"), autoscaling.DEFAULT_SCALE_UP),
        scale_down=_read_rules(behavior.child("scaleDown"), autoscaling.DEFAULT_SCALE_DOWN),
    )


def _read_metric(metric: Fields) -> autoscaling.MetricTarget | None:
    metric.require("type", f"one of {', '.join(_METRIC_TYPES)}")
    kind = metric.choice("type", _METRIC_TYPES, None)
    source = metric.child("resource")
    resource = source.required_string("name") if kind == "Resource" else ""
    if resource not in (CPU, MEMORY):
        what = f"A HorizontalPodAutoscaler's {resource or kind} metric"
        metric.not_simulated("type", "pods", "it scales on the pods' cpu and memory alone", what)
        return None
    target = source.child("target")
    if "averageUtilization" in target:
        return autoscaling.MetricTarget(
            resource, utilization=target.integer("averageUtilization", 1, 1)
        )
    target.require("averageValue", "or else averageUtilization")
    amount = target.parsed("averageValue", lambda value: parse_amount(resource, value))
    if amount == 0:
        target.fail("averageValue", "must be more than 0")
    return autoscaling.MetricTarget(resource, average_amount=amount)


def _read_rules(rules: Fields, default: autoscaling.ScalingRules) -> autoscaling.ScalingRules:
    if "tolerance" in rules:
        what = "A HorizontalPodAutoscaler's own tolerance"
        rules.not_simulated("tolerance", "pods", "10% applies", what)
    return autoscaling.ScalingRules(
        rules.seconds_as_ms("stabilizationWindowSeconds", default.stabilization_ms),
        tuple(map(_read_policy, rules.children("policies"))) or default.policies,
        rules.choice("selectPolicy", _SELECTIONS, default.select),
    )


def _read_policy(policy: Fields) -> autoscaling.ScalingPolicy:
    for key in ("type", "value", "periodSeconds"):
        policy.require(key)
    return autoscaling.ScalingPolicy(
        value=policy.integer("value", 1, 1),
        percent=policy.choice("type", ("Pods", "Percent"), None) == "Percent",
        period_ms=policy.seconds_as_ms("periodSeconds", 1000, low=1),
    )
