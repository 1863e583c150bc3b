"""Finds what a dump showed of a pod's workload, and repeats what its webhooks did."""

import re
from collections.abc import Iterable, Mapping

from simulation.model.objects import ApiObject, Json, Meta, object_key
from simulation.model.observed import (
    FIELD_DEFAULTS,
    Additions,
    Observed,
    Override,
    injection_switches,
)
from simulation.model.pods import CONTAINER_LISTS, PodTemplate
from simulation.model.quantities import parse_milli
from simulation.model.workloads import Workload

_OFF = ("false", "disabled", "no", "n", "off", "0", "")
# The words of an injection switch that do not name its injector.
_COMMON_WORDS = ("com", "enabled", "inject", "injection", "io", "rev", "sidecar")


class Observations:
    """What was observed of a workload is kept when it is replaced, or deleted and made again."""

    def __init__(self, objects: Iterable[ApiObject] = ()) -> None:
        self.by_workload: dict[str, Observed] = {}
        self._parents: dict[str, str] = {}
        self._by_template: dict[PodTemplate, str] = {}
        for obj in objects:
            if isinstance(obj, Workload):
                self.put(obj)

    def put(self, workload: Workload) -> None:
        meta = workload.meta
        if workload.observed is not None:
            self.by_workload[meta.key] = workload.observed
        if meta.owner:
            self._parents[meta.key] = object_key(meta.owner.kind, meta.namespace, meta.owner.name)
        elif meta.key in self.by_workload:
            self._by_template[workload.template] = meta.key

    def remove(self, workload: Workload) -> None:
        self._parents.pop(workload.meta.key, None)

    def workload_of(self, template: PodTemplate) -> str:
        """The key of the observed workload that this is the template of a pod of, or nothing."""
        if not self.by_workload:
            return ""
        for owner in template.manifest["metadata"].get("ownerReferences") or ():
            key = object_key(owner.get("kind", ""), template.namespace, owner.get("name", ""))
            if owner.get("kind") == "Job" and key in self.by_workload:
                return key  # One that hangs is unlike its CronJob's others.
            return next((k for k in (self._parents.get(key), key) if k in self.by_workload), "")
        return self._by_template.get(template, "")

    def cover(self, workload: Meta, template: PodTemplate) -> bool:
        """Whether anything was observed of a workload, of its owner or of its template."""
        seen, key = self.by_workload, workload.key
        return bool(seen and (key in seen or self._parents.get(key) in seen or self.of(template)))

    def of(self, template: PodTemplate) -> Observed | None:
        return self.by_workload.get(self.workload_of(template))


def apply_additions(spec: Json, metadata: Json, namespace: Json | None, added: Additions) -> None:
    """Changes `spec` and its containers. What the template now sets by itself is left alone."""
    _apply_overrides(spec, added.overrides)
    own = {each["name"] for key in CONTAINER_LISTS for each in spec.get(key) or ()}
    left_out = own | _opted_out(added, metadata, namespace)

    def wanted(containers: list[Json]) -> list[Json]:
        return [dict(each) for each in containers if each["name"] not in left_out]

    spec["containers"] = spec["containers"] + wanted(added.spec.get("containers", []))
    if inits := added.spec.get("initContainers"):
        first, last = wanted(inits[: added.init_first]), wanted(inits[added.init_first :])
        spec["initContainers"] = [*first, *(spec.get("initContainers") or ()), *last]
    if tolerations := added.spec.get("tolerations"):
        had = spec.get("tolerations") or []
        covered = [(each.get("key"), each.get("effect")) for each in had]
        more = [
            each for each in tolerations if (each.get("key"), each.get("effect")) not in covered
        ]
        spec["tolerations"] = had + more
    for key in ("nodeSelector", "affinity"):
        if key in added.spec:
            spec[key] = added.spec[key] | {
                k: v for k, v in (spec.get(key) or {}).items() if v != {}
            }
    if "topologySpreadConstraints" in added.spec and not spec.get("topologySpreadConstraints"):
        spec["topologySpreadConstraints"] = added.spec["topologySpreadConstraints"]


def _apply_overrides(spec: Json, overrides: Iterable[Override]) -> None:
    containers = {each["name"]: each for key in CONTAINER_LISTS for each in spec.get(key) or ()}
    changed: dict[str, dict[tuple[str, str], object]] = {}
    for override in overrides:
        if len(override.path) == 1:
            (name,) = override.path
            default = FIELD_DEFAULTS.get(name)
            if (spec.get(name) or default) == (override.written or default):
                spec[name] = override.value
        elif (container := containers.get(override.path[0])) is not None:
            name, side, resource = override.path
            now = ((container.get("resources") or {}).get(side) or {}).get(resource)
            if _milli(now) == _milli(override.written):
                changed.setdefault(name, {})[side, resource] = override.value
    for name, values in changed.items():
        resources = containers[name].get("resources") or {}
        sides = {side: dict(resources.get(side) or {}) for side in ("requests", "limits")}
        for (side, resource), value in values.items():
            sides[side][resource] = value
        for side, resource in values:
            request, limit = sides["requests"].get(resource), sides["limits"].get(resource)
            # What the webhook set gives way to what the template now sets.
            if (
                request is not None
                and limit is not None
                and parse_milli(request) > parse_milli(limit)
            ):
                sides[side][resource] = limit if side == "requests" else request
        containers[name]["resources"] = resources | {k: v for k, v in sides.items() if v}


def _milli(quantity: object) -> int | None:
    return None if quantity is None else parse_milli(quantity)


def _opted_out(added: Additions, metadata: Json, namespace: Json | None) -> set[str]:
    """The names of the added containers whose injection has been turned off since the dump."""
    own = injection_switches(metadata)
    outer = added.namespace_switches if namespace is None else injection_switches(namespace)
    still_on = {word for key in _on(own) for word in _injector_words(key)}
    vetoes = [
        key for key, value in own.items() if value in _OFF and added.switches.get(key) not in _OFF
    ]
    before, now = _on(added.switches) + _on(added.namespace_switches), _on(own) + _on(outer)
    still_on |= {word for key in _on(outer) for word in _injector_words(key)}
    dropped = [
        key for key in before if key not in now and still_on.isdisjoint(_injector_words(key))
    ]
    containers = [each for key in CONTAINER_LISTS for each in added.spec.get(key, ())]

    def of_injectors(keys: list[str]) -> set[str]:
        words = [word for key in keys for word in _injector_words(key)]
        return {
            c["name"] for c in containers if any(w in f"{c['name']} {c['image']}" for w in words)
        }

    if not (turned_off := vetoes + dropped):
        return set()
    # Where no name shows whose they are, they are taken to be of the injector that is off.
    return of_injectors(turned_off) or {each["name"] for each in containers} - of_injectors(now)


def _on(switches: Mapping[str, str]) -> list[str]:
    return [key for key, value in switches.items() if value not in _OFF]


def _injector_words(key: str) -> list[str]:
    domain = key.partition("/")[0]
    return [word for word in re.split(r"[.-]", domain) if word and word not in _COMMON_WORDS]
