"""Argo Rollouts."""

from collections.abc import Iterator
from dataclasses import replace

from simulation.loading.fields import Fields, dig, maps
from simulation.loading.readers.metadata import CommonFields
from simulation.loading.readers.selectors import read_selector
from simulation.loading.readers.workloads import (
    ControllerFields,
    read_controller_fields,
    read_int_or_percent,
)
from simulation.model.argo import CanaryStep, Rollout, RolloutStatus
from simulation.model.pods import PodTemplate
from simulation.model.selectors import Selector
from simulation.model.times import parse_duration
from simulation.model.workloads import IntOrPercent

_QUARTER = IntOrPercent(25, percent=True)
_STEPS = (
    *("analysis", "experiment", "pause", "plugin", "setCanaryScale", "setHeaderRoute"),
    *("setMirrorRoute", "setWeight"),
)
_ANALYSIS = ("A Rollout's analysis", "it passes at once")
_LEFT_OUT = {
    **dict.fromkeys(("analysis", "postPromotionAnalysis", "prePromotionAnalysis"), _ANALYSIS),
    "antiAffinity": ("A Rollout's antiAffinity", "new pods may share nodes with stable ones"),
    "experiment": ("A Rollout's experiment", "it passes at once, and adds no pods"),
    "plugin": ("A Rollout's step plugin", "it passes at once"),
    "replicaProgressThreshold": ("A Rollout's replicaProgressThreshold", "every pod is awaited"),
    "rollbackWindow": ("A Rollout's rollbackWindow", "an older revision takes every step"),
    "trafficRouting": ("A Rollout's traffic routing", "all its ready pods share the load evenly"),
}
_POD_METADATA = ("activeMetadata", "canaryMetadata", "previewMetadata", "stableMetadata")


def read_rollout(doc: Fields, common: CommonFields) -> Rollout:
    spec = doc.child("spec")
    doc.require("spec")
    strategies, reference = spec.child("strategy"), spec.child("workloadRef")
    blue_green = "blueGreen" in strategies
    if blue_green == ("canary" in strategies):
        spec.warn("Argo would refuse a Rollout without exactly one strategy", "strategy")
    strategy = strategies.child("blueGreen" if blue_green else "canary")
    for key in _POD_METADATA:
        if key in strategy:
            strategy.not_simulated(key, "lifecycle", "new pods have only their template's labels")
    routed = blue_green or "trafficRouting" in strategy
    full_weight = strategy.child("trafficRouting").integer("maxTrafficWeight", 100, low=1)
    shrinks_stable = routed and strategy.boolean("dynamicStableScale")
    delay_ms = strategy.seconds_as_ms("scaleDownDelaySeconds", 30_000)
    steps = _blue_green_steps(strategy) if blue_green else _canary_steps(strategy, full_weight)
    parts = [spec.data, strategy.data, *maps(strategy.data.get("steps"))]
    left_out = [
        _LEFT_OUT[key]
        for part in parts
        for key in part
        # At the top, `analysis` only limits the history.
        if key in _LEFT_OUT and (part is not spec.data or key != "analysis")
    ]
    return Rollout(
        **common,
        **_template_fields(spec, common),
        replicas=spec.integer("replicas", None),
        max_surge=read_int_or_percent(strategy, "maxSurge") or _QUARTER,
        max_unavailable=read_int_or_percent(strategy, "maxUnavailable") or _QUARTER,
        progress_deadline_ms=spec.seconds_as_ms("progressDeadlineSeconds", 600_000, low=1),
        revision_history_limit=spec.integer("revisionHistoryLimit", 10),
        paused=spec.boolean("paused"),
        steps=tuple(steps),
        blue_green=blue_green,
        routed=routed,
        full_weight=full_weight,
        shrinks_stable=shrinks_stable,
        min_pods=strategy.integer("minPodsPerReplicaSet", 0),
        scale_down_delay_ms=delay_ms if routed and not shrinks_stable else 0,
        aborts_at_deadline=spec.boolean("progressDeadlineAbort"),
        stable_service=strategy.string("activeService" if blue_green else "stableService"),
        canary_service=strategy.string("previewService" if blue_green else "canaryService"),
        workload_ref=reference.required_string("name") if "workloadRef" in spec else "",
        scales_down_ref=reference.choice(
            "scaleDown", ("never", "onsuccess", "progressively"), "never"
        ),
        status=_read_status(doc.child("status"), blue_green=blue_green),
        left_out=tuple(dict.fromkeys(left_out)),
    )


def _template_fields(spec: Fields, common: CommonFields) -> ControllerFields:
    if "workloadRef" not in spec or "template" in spec:
        return read_controller_fields(spec, common)
    # It stands in until the Deployment is found. No pod is ever made from it.
    pod = {"containers": [{"name": "none", "image": "none"}]}
    return ControllerFields(
        template=PodTemplate({"metadata": {"namespace": common["meta"].namespace}, "spec": pod}),
        selector=read_selector(spec, "selector") or Selector.of({"kubesim/unresolved": "true"}),
        min_ready_ms=spec.seconds_as_ms("minReadySeconds", 0),
    )


def _canary_steps(canary: Fields, full_weight: int) -> Iterator[CanaryStep]:
    size, follows_weight = CanaryStep("scale"), True
    for step in canary.children("steps"):
        step.warn_of_unknown(_STEPS, "a Rollout's step")
        if "pause" in step:
            pause_ms = step.child("pause").parsed("duration", parse_duration)
            yield replace(size, action="pause", pause_ms=pause_ms)
            continue
        if "setWeight" in step:
            size = replace(size, weight=step.integer("setWeight", 0, 0, full_weight))
        elif "setCanaryScale" in step:
            scale = step.child("setCanaryScale")
            follows_weight = scale.boolean("matchTrafficWeight")
            share, replicas = scale.integer("weight", 0), scale.integer("replicas", None)
            size = replace(size, scale=share, replicas=replicas)
        else:
            yield replace(size, action="pass")
            continue
        if follows_weight:
            size = replace(size, scale=size.weight, replicas=None)
        yield size


def _blue_green_steps(strategy: Fields) -> Iterator[CanaryStep]:
    preview = CanaryStep("scale", scale=100, replicas=strategy.integer("previewReplicaCount", None))
    yield preview
    if "autoPromotionEnabled" in strategy and not strategy.boolean("autoPromotionEnabled"):
        yield replace(preview, action="pause")
    elif pause_ms := strategy.seconds_as_ms("autoPromotionSeconds", 0):
        yield replace(preview, action="pause", pause_ms=pause_ms)


def _read_status(status: Fields, *, blue_green: bool) -> RolloutStatus:
    data = status.data
    is_promoted = blue_green and bool(dig(data, "blueGreen").get("scaleUpPreviewCheckPoint"))
    return RolloutStatus(
        stable_hash=status.string("stableRS"),
        current_hash=status.string("currentPodHash"),
        step=status.integer("currentStepIndex", 0),
        abort=status.boolean("abort"),
        promote=data.get("pauseConditions") == [],
        promote_full=status.boolean("promoteFull") or is_promoted,
    )
