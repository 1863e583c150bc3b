"""Finds where an input later undoes the change that a comparison is about.

Each object that differs is followed through its later versions and events, on both sides. A step
that both sides take, and after which a field no longer differs, has overridden the change.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from simulation.cluster.admission import Refused
from simulation.engine.actions import template_path, with_image
from simulation.loading import strategic_merge
from simulation.loading.fields import dig
from simulation.model.autoscaling import Autoscaler
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject, Json, merge_patch, object_key
from simulation.model.scenario import NODE_ACTIONS, Scenario, ScenarioEvent
from simulation.model.times import format_duration
from simulation.studies.differences import leaves

_MOST_TOLD = 3
_SIZE_FIELDS = {"NodePool": "count", "Job": "parallelism"}
# What these events leave behind on a node, as if it were in the node's manifest.
_NODE_STATES: dict[str, Json] = {
    "fail": {"failed": True},
    "recover": {"failed": None},
    "drain": {"cordoned": True},
    "cordon": {"cordoned": True},
    "uncordon": {"cordoned": None},
}
_VERBS = {"setImage": "sets the image of", "patch": "patches"}


@dataclass(frozen=True)
class _Step:
    """A manifest that is applied, or an event."""

    at_ms: int
    what: Json | ScenarioEvent


class _Side:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.objects: dict[str, ApiObject] = {}
        self.steps: defaultdict[str, list[_Step]] = defaultdict(list)
        for obj in scenario.objects:
            self.objects[obj.meta.key] = obj
            self.steps[obj.meta.key].append(_Step(obj.at_ms, obj.given))
        for event in scenario.settings.events:
            for obj in self._targets(event):
                self.objects.setdefault(obj.meta.key, obj)
                self.steps[obj.meta.key].append(_Step(event.at_ms, event))

    @cached_property
    def _by_kind(self) -> dict[str, list[ApiObject]]:
        by_kind: defaultdict[str, list[ApiObject]] = defaultdict(list)
        for obj in self.objects.values():
            by_kind[obj.meta.kind].append(obj)
            if isinstance(obj, NodePool):
                by_kind["Node"] += map(obj.node, range(obj.count))
        return by_kind

    def _targets(self, event: ScenarioEvent) -> list[ApiObject]:
        target = event.target
        found = [obj for obj in self._by_kind.get(target.kind, ()) if target.matches(obj.meta)]
        if target.kind == "NodePool" and event.action in NODE_ACTIONS:
            pools = [each for each in found if isinstance(each, NodePool)]
            return [pool.node(number) for pool in pools for number in range(pool.count)]
        in_default = [obj for obj in found if obj.meta.namespace == "default"]
        return (target.name and in_default) or found


def overrides(baseline: Scenario, variant: Scenario, until_ms: int | None) -> list[str]:
    """A sentence for each way in which the variant's change does not last, or never happens."""
    if baseline is variant:
        return []
    before, after = _Side(baseline), _Side(variant)
    texts = (
        text
        for key, obj in after.objects.items()
        if before.steps[key] != after.steps[key]
        for text in _follow(obj, before, after, until_ms)
    )
    return list(dict.fromkeys(texts))[:_MOST_TOLD]


def _follow(obj: ApiObject, before: _Side, after: _Side, until_ms: int | None) -> Iterator[str]:
    theirs, ours = before.steps[obj.meta.key], after.steps[obj.meta.key]
    steps = [*ours, *(each for each in theirs if each not in ours)]
    steps.sort(key=lambda each: (each.at_ms, isinstance(each.what, ScenarioEvent)))
    old: Json = {}
    new: Json = {}
    differing: set[str] = set()
    was_resized = False
    for step in steps:
        when = format_duration(step.at_ms)
        if until_ms is not None and step.at_ms > until_ms:
            is_new = step not in theirs and step.what not in before.scenario.settings.events
            if is_new and (isinstance(step.what, ScenarioEvent) or not differing):
                end = format_duration(until_ms)
                yield f"The change at {when} never happens, because the run ends at {end}."
            continue
        old = _after(old, obj, step) if step in theirs else old
        new = _after(new, obj, step) if step in ours else new
        fields = {field for field, _ in set(leaves(old)) ^ set(leaves(new))}
        if differing - fields and step in theirs and step in ours:
            yield f"At {when} {_describe(obj, step)}."
        differing = fields
        was_resized |= bool(old and new and fields & {"spec.count", "spec.replicas"})
    if was_resized:
        yield from _autoscalers(obj, after.scenario)


def _after(manifest: Json, obj: ApiObject, step: _Step) -> Json:
    event = step.what
    if not isinstance(event, ScenarioEvent):
        return strategic_merge(manifest, event) if manifest else event
    match event.action:
        case "delete":
            return {}
        case "patch":
            return strategic_merge(manifest, event.patch or {})
        case "scale":
            patch: Json = {"spec": {_SIZE_FIELDS.get(obj.meta.kind, "replicas"): event.replicas}}
        case "label":
            patch = {"metadata": {"labels": dict(event.labels)}}
        case "taint":
            added = {each.key: str(each) for each in event.add_taints}
            patch = {"taints": dict.fromkeys(each.key for each in event.remove_taints) | added}
        case "setImage":
            patch = _image_patch(manifest, obj, event)
        case action:
            patch = _NODE_STATES.get(action, {})
    return merge_patch(manifest, patch)


def _image_patch(manifest: Json, obj: ApiObject, event: ScenarioEvent) -> Json:
    path = ("spec",) if obj.meta.kind == "Pod" else (*template_path(obj), "spec")
    try:
        patch = with_image(dig(manifest, *path), event)
    except Refused:
        return {}
    for name in reversed(path):
        patch = {name: patch}
    return patch


def _describe(obj: ApiObject, step: _Step) -> str:
    event = step.what
    if not isinstance(event, ScenarioEvent):
        return f"the input overrides the change: it applies {obj.meta.key} again"
    size = f" to {event.replicas}" if event.action == "scale" else ""
    verb = _VERBS.get(event.action, f"{event.action}s")
    return f"the Scenario overrides the change: it {verb} {event.target}{size}"


def _autoscalers(obj: ApiObject, scenario: Scenario) -> Iterator[str]:
    key = obj.meta.key
    if isinstance(obj, NodePool) and obj.autoscale and scenario.settings.autoscaler.enabled:
        limits = f"{obj.autoscale.min} and {obj.autoscale.max}"
        yield f"The cluster autoscaler can override the change: it sizes {key} between {limits}."
    for each in scenario.objects:
        if isinstance(each, Autoscaler) and key == _target_of(each):
            limits = f"{each.min_replicas} and {each.max_replicas}"
            yield f"An autoscaler can override the change: it scales {key} between {limits}."


def _target_of(autoscaler: Autoscaler) -> str:
    return object_key(autoscaler.target.kind, autoscaler.meta.namespace, autoscaler.target.name)
