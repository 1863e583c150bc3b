"""Namespaces, classes, limits, quotas and budgets."""

from simulation.loading.fields import Fields
from simulation.loading.readers.metadata import CommonFields
from simulation.loading.readers.pod_spec import PREEMPTION_POLICIES
from simulation.loading.readers.resources import read_milli
from simulation.loading.readers.selectors import (
    LABEL_OPERATORS,
    read_requirements,
    read_selector,
    read_toleration,
)
from simulation.loading.readers.workloads import read_int_or_percent
from simulation.model import policies
from simulation.model.objects import Json
from simulation.model.quantities import parse_milli
from simulation.model.selectors import Operator, Requirement

MAX_USER_PRIORITY = 1_000_000_000

_NAMESPACE_DEFAULTS = (
    "scheduler.alpha.kubernetes.io/node-selector",
    "scheduler.alpha.kubernetes.io/defaultTolerations",
    "openshift.io/node-selector",
)
_BUDGET_FIELDS = ("selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy")


def read_namespace(doc: Fields, common: CommonFields) -> policies.Namespace:
    annotations = doc.child("metadata").child("annotations")
    for key in filter(annotations.data.get, _NAMESPACE_DEFAULTS):
        instead = "pods keep their own node selectors and tolerations"
        annotations.not_simulated(key, "placement", instead)
    return policies.Namespace(**common)


def read_priority_class(doc: Fields, common: CommonFields) -> policies.PriorityClass:
    is_system = common["meta"].name.startswith("system-")
    highest = 2**31 - 1 if is_system else MAX_USER_PRIORITY
    if "spec" in doc:
        doc.fail("spec", "a PriorityClass has no spec: write value beside metadata")
    return policies.PriorityClass(
        **common,
        value=doc.integer("value", 0, -(2**31), highest),
        global_default=doc.boolean("globalDefault"),
        may_preempt=doc.choice("preemptionPolicy", PREEMPTION_POLICIES, None) != "Never",
    )


def _as_written(parent: Fields, key: str) -> Json:
    """A list of resources, checked, for admission to copy into pods."""
    read_milli(parent, key)
    return parent.child(key).data


def read_runtime_class(doc: Fields, common: CommonFields) -> policies.RuntimeClass:
    scheduling = doc.child("scheduling")
    tolerations = scheduling.children("tolerations")
    for toleration in tolerations:
        read_toleration(toleration)
    return policies.RuntimeClass(
        **common,
        overhead=_as_written(doc.child("overhead"), "podFixed"),
        node_selector=scheduling.string_map("nodeSelector"),
        tolerations=tuple(toleration.data for toleration in tolerations),
    )


def read_limit_range(doc: Fields, common: CommonFields) -> policies.LimitRange:
    rules = tuple(
        policies.LimitRule(
            type=rule.required_string("type"),
            min=_as_written(rule, "min"),
            max=_as_written(rule, "max"),
            default=_as_written(rule, "default"),
            default_request=_as_written(rule, "defaultRequest"),
            max_ratio=_read_ratios(rule.child("maxLimitRequestRatio")),
        )
        for rule in doc.child("spec").children("limits")
    )
    if any(rule.type == "PersistentVolumeClaim" for rule in rules):
        what = "A LimitRange on PersistentVolumeClaims"
        doc.child("spec").not_simulated("limits", "placement", "claims may be of any size", what)
    return policies.LimitRange(**common, rules=rules)


def _read_ratios(ratios: Fields) -> Json:
    for resource in ratios.data:
        ratios.parsed(resource, parse_milli)
    return ratios.data


def read_quota(doc: Fields, common: CommonFields) -> policies.ResourceQuota:
    spec = doc.child("spec")
    listed = tuple(Requirement(scope, Operator.EXISTS) for scope in spec.strings("scopes"))
    selected = read_requirements(
        spec.child("scopeSelector"), "matchExpressions", LABEL_OPERATORS, "scopeName"
    )
    return policies.ResourceQuota(
        **common, hard=read_milli(spec, "hard"), scopes=listed + selected.requirements
    )


def read_budget(doc: Fields, common: CommonFields) -> policies.DisruptionBudget:
    spec = doc.child("spec")
    spec.warn_of_unknown(_BUDGET_FIELDS, "a PodDisruptionBudget's spec")
    if "minAvailable" in spec and "maxUnavailable" in spec:
        spec.fail("maxUnavailable", "cannot be set together with minAvailable")
    policy = spec.choice("unhealthyPodEvictionPolicy", ("IfHealthyBudget", "AlwaysAllow"), None)
    return policies.DisruptionBudget(
        **common,
        selector=read_selector(spec, "selector"),
        min_available=read_int_or_percent(spec, "minAvailable"),
        max_unavailable=read_int_or_percent(spec, "maxUnavailable"),
        always_evict_unhealthy=policy == "AlwaysAllow",
        disruptions_allowed=doc.child("status").integer("disruptionsAllowed", 0),
        sync_failed=any(
            each.string("reason") == "SyncFailed" and str(each.data.get("status")) != "True"
            for each in doc.child("status").children("conditions")
        ),
    )
