"""What the API server does to a pod before a scheduler sees it: defaults, then policies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from simulation.cluster.observations import Observations, apply_additions
from simulation.cluster.resource_rules import apply_limit_ranges, violations, with_defaults
from simulation.loading import own_fields, read_pod_spec, read_sibling
from simulation.model.errors import InvalidInput
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.observed import Additions
from simulation.model.pods import PodSpec, PodTemplate
from simulation.model.policies import LimitRange, Namespace, PriorityClass, RuntimeClass
from simulation.model.storage import StorageClass, VolumeClaim
from simulation.model.taints import NO_EXECUTE, NOT_READY_TAINT, UNREACHABLE_TAINT
from simulation.model.workloads import Workload

DEFAULT_TOLERATION_SECONDS = 300
SYSTEM_PRIORITIES = {
    "system-cluster-critical": 2_000_000_000,
    "system-node-critical": 2_000_001_000,
}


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
        spec = with_defaults(template.manifest["spec"])
        # Only an API server writes both, so this pod is from a dump. The policies that
        # admitted it may have changed since, or be missing from the dump.
        was_admitted = spec.get("priority") is not None and "enableServiceLinks" in spec
        if added := self._additions(template):
            namespace = self._namespaces.get(template.namespace)
            outer = namespace.manifest["metadata"] if namespace else None
            apply_additions(spec, template.manifest["metadata"], outer, added)
        if was_admitted:
            return spec
        rules = apply_limit_ranges(spec, self._limit_ranges.get(template.namespace, {}).values())
        self._set_priority(spec)
        _add_default_tolerations(spec)
        self._apply_runtime_class(spec)
        if texts := [text for rule in rules for text in violations(spec, rule)]:
            raise Refused(texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]")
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
