"""What the API server does to a pod before a scheduler sees it: defaults, then policies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from simulation.cluster.observations import Observations, apply_additions
from simulation.loading import own_fields, read_pod_spec, read_sibling
from simulation.model.errors import InvalidInput
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.observed import Additions
from simulation.model.pods import PodSpec, PodTemplate
from simulation.model.policies import LimitRange, LimitRule, Namespace, PriorityClass, RuntimeClass
from simulation.model.quantities import CPU, MEMORY, format_amount, parse_milli
from simulation.model.storage import StorageClass, VolumeClaim
from simulation.model.taints import NO_EXECUTE, NOT_READY_TAINT, UNREACHABLE_TAINT
from simulation.model.workloads import Workload

DEFAULT_TOLERATION_SECONDS = 300
SYSTEM_PRIORITIES = {
    "system-cluster-critical": 2_000_000_000,
    "system-node-critical": 2_000_001_000,
}

_CONTAINER_LISTS = ("containers", "initContainers")


class Refused(Exception):
    """The API server would not create the pod. The text follows `pods "NAME" is forbidden: `."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


@dataclass(frozen=True, slots=True, eq=False)
class Admitted:
    manifest: Json
    spec: PodSpec


class Admission:
    """Holds the policies in force, and admits pods and claims under them.

    It also repeats what a dump shows of webhooks. `objects` are for what was observed of them.
    """

    def __init__(self, objects: Iterable[ApiObject] = ()) -> None:
        self.observations = Observations(objects)
        self._namespaces: dict[str, Namespace] = {}
        self._priority_classes: dict[str, PriorityClass] = {}
        self._runtime_classes: dict[str, RuntimeClass] = {}
        self._limit_ranges: dict[str, dict[str, LimitRange]] = {}
        self._storage_classes: dict[str, StorageClass] = {}
        self.admitted: dict[PodTemplate, Admitted] = {}
        self._first_with_containers: dict[int, PodTemplate] = {}

    def put(self, obj: ApiObject) -> None:
        if isinstance(obj, Workload):
            self.observations.put(obj)
        else:
            self._before_change(obj)[obj.meta.name] = obj

    def remove(self, obj: ApiObject) -> None:
        if isinstance(obj, Workload):
            self.observations.remove(obj)
        else:
            self._before_change(obj).pop(obj.meta.name, None)

    def admit(self, template: PodTemplate) -> Admitted:
        """The pod as it would be stored. Raises Refused."""
        admitted = self.admitted.get(template)
        if admitted is None and (admitted := self._reuse_admitted_spec(template)):
            self.admitted[template] = admitted
        if admitted is None:
            self._first_with_containers[_containers_id(template)] = template
            manifest = self._with_spec(template, self._admit_spec(template))
            try:
                admitted = Admitted(manifest, read_pod_spec(manifest))
            except InvalidInput as error:
                raise Refused("; ".join(map(str, error.problems))) from error
            self.admitted[template] = admitted
        return admitted

    def forget(self, template: PodTemplate) -> None:
        """Its owner has gone. The first template of a spec stays, for its siblings to reuse."""
        is_first = self._first_with_containers.get(_containers_id(template)) is template
        if not (is_first or template.is_dumped):
            self.admitted.pop(template, None)

    def admit_claim(self, claim: VolumeClaim) -> VolumeClaim:
        """Give a claim that names no class the newest default StorageClass."""
        defaults = [each for each in self._storage_classes.values() if each.is_default]
        if claim.storage_class is not None or not defaults:
            return claim
        name = min(defaults, key=lambda each: (-each.at_ms, each.meta.name)).meta.name
        manifest = merge_patch(claim.manifest, {"spec": {"storageClassName": name}})
        return replace(claim, storage_class=name, manifest=manifest)

    def _before_change(self, obj: ApiObject) -> dict[str, Any]:
        """The policies of this object's kind, by name. Forgets what they may have decided."""
        if isinstance(obj, StorageClass):
            return self._storage_classes
        if isinstance(obj, Namespace) and self.observations.by_workload:
            self.admitted.clear()
            return self._namespaces
        if not isinstance(obj, PriorityClass | RuntimeClass | LimitRange):
            return {}
        self.admitted.clear()
        if isinstance(obj, LimitRange):
            return self._limit_ranges.setdefault(obj.meta.namespace, {})
        return self._priority_classes if isinstance(obj, PriorityClass) else self._runtime_classes

    def _reuse_admitted_spec(self, template: PodTemplate) -> Admitted | None:
        """The Jobs of a CronJob share one spec, and a StatefulSet's dumped pods most of one."""
        sibling = self._first_with_containers.get(_containers_id(template))
        known = sibling and self.admitted.get(sibling)
        if not (sibling and known):
            return None
        if self._additions(template) is not self._additions(sibling):
            return None
        mine, theirs = template.manifest["metadata"], known.manifest["metadata"]
        if any(mine.get(key) != theirs.get(key) for key in ("namespace", "annotations")):
            return None
        spec, own = known.manifest["spec"], {}
        if (written := template.manifest["spec"]) is not (others := sibling.manifest["spec"]):
            own = own_fields(written)
            if self._additions(template) or not _alike_but_for(own, written, others):
                return None
            spec = spec | own
        manifest = self._with_spec(template, spec)
        return Admitted(manifest, read_sibling(known.spec, manifest, own))

    def _additions(self, template: PodTemplate) -> Additions | None:
        if template.is_dumped or not self.observations.by_workload:
            return None
        observed = self.observations.of(template)
        return observed.added if observed else None

    def _with_spec(self, template: PodTemplate, spec: Json) -> Json:
        manifest = {**template.manifest, "spec": spec}
        if (added := self._additions(template)) and added.finalizers:
            manifest["metadata"] = manifest["metadata"] | {"finalizers": list(added.finalizers)}
        return manifest

    def _admit_spec(self, template: PodTemplate) -> Json:
        spec = _with_defaults(template.manifest["spec"])
        # Only an API server writes both, so this pod is from a dump. The policies that
        # admitted it may have changed since, or be missing from the dump.
        was_admitted = spec.get("priority") is not None and "enableServiceLinks" in spec
        if added := self._additions(template):
            namespace = self._namespaces.get(template.namespace)
            outer = namespace.manifest["metadata"] if namespace else None
            apply_additions(spec, template.manifest["metadata"], outer, added)
        if was_admitted:
            return spec
        ranges = self._limit_ranges.get(template.namespace, {}).values()
        rules = [_with_rule_defaults(rule) for each in ranges for rule in each.rules]
        _apply_limit_ranges(spec, rules)
        self._set_priority(spec)
        _add_default_tolerations(spec)
        self._apply_runtime_class(spec)
        if violations := [text for rule in rules for text in _violations(spec, rule)]:
            raise Refused(violations[0] if len(violations) == 1 else f"[{', '.join(violations)}]")
        return spec

    def _set_priority(self, spec: Json) -> None:
        name = spec.get("priorityClassName")
        if name:
            chosen = self._priority_classes.get(name)
        elif spec.get("priority") is not None:
            # The API server would refuse this, but it is how a trace gives priorities.
            return
        else:
            defaults = [each for each in self._priority_classes.values() if each.global_default]
            chosen = min(defaults, key=lambda each: each.value, default=None)
        if chosen is not None:
            spec["priorityClassName"] = chosen.meta.name
            spec["priority"] = chosen.value
            if not chosen.may_preempt:
                spec["preemptionPolicy"] = "Never"
        elif not name or name in SYSTEM_PRIORITIES:
            spec["priority"] = SYSTEM_PRIORITIES[name] if name else 0
        elif spec.get("priority") is None:
            raise Refused(f"no PriorityClass with name {name} was found")

    def _apply_runtime_class(self, spec: Json) -> None:
        name = spec.get("runtimeClassName")
        if not name:
            return
        runtime = self._runtime_classes.get(name)
        if runtime is None:
            raise Refused(f'pod rejected: RuntimeClass "{name}" not found')
        if runtime.overhead:
            spec["overhead"] = runtime.overhead
        selector = spec.get("nodeSelector") or {}
        for key, value in runtime.node_selector.items():
            if selector.get(key, value) != value:
                raise Refused(
                    f"conflict: runtimeClass.scheduling.nodeSelector[{key}] = {value}; "
                    f"pod.spec.nodeSelector[{key}] = {selector[key]}"
                )
        if runtime.node_selector:
            spec["nodeSelector"] = {**selector, **runtime.node_selector}
        spec["tolerations"] += [t for t in runtime.tolerations if t not in spec["tolerations"]]


def _containers_id(template: PodTemplate) -> int:
    return id(template.manifest["spec"]["containers"])


def _alike_but_for(own: Json, spec: Json, other: Json) -> bool:
    return (
        list(spec) == list(other)
        and own.keys() == own_fields(other).keys()
        and all(name in own or value is other[name] for name, value in spec.items())
    )


def _with_defaults(written: Json) -> Json:
    """A copy of a pod's spec, deep enough that its containers can be changed."""
    spec = dict(written)
    for field in _CONTAINER_LISTS:
        if spec.get(field):
            spec[field] = [dict(container) for container in spec[field]]
    for container in _containers(spec):
        _set_defaults(container, "requests", _quantities(container, "limits"))
        if spec.get("hostNetwork") and container.get("ports"):
            container["ports"] = [
                {**port, "hostPort": port.get("hostPort") or port.get("containerPort")}
                for port in container["ports"]
            ]
    if limits := _quantities(spec, "limits"):
        totals = _container_totals_milli(spec, "requests")
        asked = {name: _text(name, totals[name]) for name in (CPU, MEMORY) if name in totals}
        _set_defaults(spec, "requests", {**limits, **asked})
    return spec


def _containers(spec: Json) -> list[Json]:
    return [container for field in _CONTAINER_LISTS for container in spec.get(field) or ()]


def _quantities(holder: Json, side: str) -> Json:
    return (holder.get("resources") or {}).get(side) or {}


def _set_defaults(holder: Json, side: str, defaults: Json) -> None:
    if defaults:
        merged = {**defaults, **_quantities(holder, side)}
        holder["resources"] = {**(holder.get("resources") or {}), side: merged}


def _milli(quantities: Json) -> dict[str, int]:
    return {name: parse_milli(value) for name, value in quantities.items()}


def _text(resource: str, milli: int) -> str:
    if resource == CPU:
        return format_amount(CPU, milli)
    return f"{milli}m" if milli % 1000 else format_amount(resource, milli // 1000)


def _container_totals_milli(spec: Json, side: str) -> dict[str, int]:
    """The most that the containers need at any one time."""
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    ordered = [(c, c.get("restartPolicy") == "Always") for c in spec.get("initContainers") or ()]
    for container, stays in ordered + [(c, True) for c in spec.get("containers") or ()]:
        for name, milli in _milli(_quantities(container, side)).items():
            now = running.get(name, 0) + milli
            peak[name] = max(peak.get(name, 0), now)
            if stays:
                running[name] = now
    return peak


def _with_rule_defaults(rule: LimitRule) -> LimitRule:
    if rule.type != "Container":
        return rule
    default = {**rule.max, **rule.default}
    request = {**rule.min, **default, **rule.default_request}
    return replace(rule, default=default, default_request=request)


def _apply_limit_ranges(spec: Json, rules: list[LimitRule]) -> None:
    for rule in rules:
        if rule.type == "Container":
            for container in _containers(spec):
                _set_defaults(container, "limits", rule.default)
                _set_defaults(container, "requests", rule.default_request)


def _violations(spec: Json, rule: LimitRule) -> Iterator[str]:
    if rule.type == "Container":
        for container in _containers(spec):
            sides = (_milli(_quantities(container, side)) for side in ("requests", "limits"))
            yield from _out_of_range(rule, *sides)
    elif rule.type == "Pod":
        requests, limits = (
            _container_totals_milli(spec, side) | _milli(_quantities(spec, side))
            for side in ("requests", "limits")
        )
        yield from _out_of_range(rule, requests, limits)


def _out_of_range(
    rule: LimitRule, requests: dict[str, int], limits: dict[str, int]
) -> Iterator[str]:
    sides = {"request": requests, "limit": limits}
    for word, sign, bounds, order in (
        ("minimum", -1, rule.min, ("request", "limit")),
        ("maximum", 1, rule.max, ("limit", "request")),
    ):
        for name, bound in _milli(bounds).items():
            lead = f"{word} {name} usage per {rule.type} is {_text(name, bound)}"
            beyond = [side for side in order if sign * (sides[side].get(name, bound) - bound) > 0]
            if name not in sides[order[0]]:
                yield f"{lead}.  No {order[0]} is specified"
            elif beyond:
                yield f"{lead}, but {beyond[0]} is {_text(name, sides[beyond[0]][name])}"
    for name, ratio in _milli(rule.max_ratio).items():
        lead = f"{name} max limit to request ratio per {rule.type} is {_text(CPU, ratio)}"
        if missing := [side for side, amounts in sides.items() if not amounts.get(name)]:
            yield f"{lead}, but no {missing[0]} is specified or {missing[0]} is 0"
        elif limits[name] * 1000 > ratio * requests[name]:
            yield f"{lead}, but provided ratio is {limits[name] / requests[name]:f}"


def _add_default_tolerations(spec: Json) -> None:
    tolerations = list(spec.get("tolerations") or ())
    covered = [t.get("key") or "" for t in tolerations if t.get("effect") in (None, "", NO_EXECUTE)]
    spec["tolerations"] = tolerations + [
        {
            "key": key,
            "operator": "Exists",
            "effect": NO_EXECUTE,
            "tolerationSeconds": DEFAULT_TOLERATION_SECONDS,
        }
        for key in (NOT_READY_TAINT, UNREACHABLE_TAINT)
        if key not in covered and "" not in covered
    ]
