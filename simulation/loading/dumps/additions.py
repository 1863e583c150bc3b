"""What webhooks added to a dumped pod: all that neither its template nor a policy explains."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from simulation.loading.fields import dig
from simulation.loading.readers.observed import OVERRIDDEN_FIELDS, SIDES, without_empty
from simulation.model.objects import ApiObject, Json
from simulation.model.observed import FIELD_DEFAULTS, KUBERNETES_FINALIZERS, injection_switches
from simulation.model.policies import LimitRange, Namespace, PriorityClass, RuntimeClass
from simulation.model.quantities import parse_milli
from simulation.model.taints import NO_EXECUTE, NOT_READY_TAINT, UNREACHABLE_TAINT

_UNREAD = ("args", "command", "env", "envFrom", "securityContext", "volumeMounts")
_DEFAULT_TOLERATIONS = [
    {"key": key, "operator": "Exists", "effect": NO_EXECUTE, "tolerationSeconds": 300}
    for key in (NOT_READY_TAINT, UNREACHABLE_TAINT)
]


class Policies:
    """The input's own admission policies. A run applies those itself, as they are by then."""

    def __init__(self, objects: Iterable[ApiObject]) -> None:
        self.defaulted: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        self.runtime_classes: dict[str, RuntimeClass] = {}
        self.default_priorities: set[str] = set()
        self.namespaces: dict[str, Json] = {}
        for obj in objects:
            if obj.at_ms:
                continue
            if isinstance(obj, LimitRange):
                self.defaulted[obj.meta.namespace].update(_defaulted_by(obj))
            elif isinstance(obj, RuntimeClass):
                self.runtime_classes[obj.meta.name] = obj
            elif isinstance(obj, PriorityClass) and obj.global_default:
                self.default_priorities.add(obj.meta.name)
            elif isinstance(obj, Namespace):
                self.namespaces.setdefault(obj.meta.name, obj.manifest["metadata"])


def _defaulted_by(limit_range: LimitRange) -> Iterator[tuple[str, str]]:
    for rule in limit_range.rules:
        if rule.type == "Container":
            yield from ((side, name) for name in rule.default | rule.max for side in SIDES)
            yield from (("requests", name) for name in rule.default_request | rule.min)


def additions(
    template: Json, pod: Json, policies: Policies, *, is_daemon: bool, exact: bool
) -> Json:
    """As `status.kubesim.admission` has them.

    `exact` says that the pod was surely made from this template. If not, a value that differs
    may be a change to the template, and only what the template lacks counts.
    """
    written, spec = template["spec"], pod["spec"]
    namespace = pod["metadata"]["namespace"]
    runtime = policies.runtime_classes.get(spec.get("runtimeClassName"))
    own = {each["name"] for each in _containers(written)}
    inits = spec.get("initContainers") or []
    known = [*(written.get("tolerations") or ()), *_DEFAULT_TOLERATIONS]
    known += runtime.tolerations if runtime else ()
    selected = {**dig(written, "nodeSelector"), **(runtime.node_selector if runtime else {})}
    added = without_empty(
        containers=[_slim(each) for each in spec["containers"] if each["name"] not in own],
        initContainers=[_slim(each) for each in inits if each["name"] not in own],
        tolerations=[
            each
            for each in spec.get("tolerations") or ()
            if each not in known
            and not (is_daemon and str(each.get("key")).startswith("node.kubernetes.io/"))
        ],
        nodeSelector={k: v for k, v in dig(spec, "nodeSelector").items() if k not in selected},
        affinity={
            section: rules
            for section, rules in dig(spec, "affinity").items()
            if not dig(written, "affinity", section)
            and not (is_daemon and section == "nodeAffinity")
        },
        topologySpreadConstraints=None
        if written.get("topologySpreadConstraints")
        else spec.get("topologySpreadConstraints"),
    )
    overrides = [
        *_resource_overrides(written, spec, policies.defaulted[namespace]),
        *_field_overrides(written, spec, policies),
    ]
    injected = "containers" in added or "initContainers" in added
    first_own = next((place for place, each in enumerate(inits) if each["name"] in own), 0)
    return without_empty(
        spec=added,
        initContainersFirst=first_own,
        overrides=[each for each in overrides if exact or "written" not in each],
        finalizers=[
            name
            for name in pod["metadata"].get("finalizers", ())
            if name not in KUBERNETES_FINALIZERS
        ],
        switches=injected and injection_switches(template["metadata"]),
        namespaceSwitches=injected and injection_switches(policies.namespaces.get(namespace, {})),
    )


def _containers(spec: Json) -> list[Json]:
    return [*(spec.get("initContainers") or ()), *spec["containers"]]


def _slim(container: Json) -> Json:
    return {key: value for key, value in container.items() if key not in _UNREAD}


def _override(path: list[str], written: object, value: object) -> Json:
    return {"path": path, "value": value} | ({} if written is None else {"written": written})


def _resource_overrides(
    written: Json, spec: Json, defaulted: set[tuple[str, str]]
) -> Iterator[Json]:
    asked = {each["name"]: dig(each, "resources") for each in _containers(written)}
    for container in _containers(spec):
        own = asked.get(container["name"])
        if own is None or own == container.get("resources"):
            continue
        for side in SIDES:
            for name, value in dig(container, "resources", side).items():
                # A request that is left out is the same as the limit.
                before = dig(own, side).get(name, dig(own, "limits").get(name))
                if before is None and (side, name) in defaulted:
                    continue
                if before is None or parse_milli(before) != parse_milli(value):
                    yield _override([container["name"], side, name], before, value)


def _field_overrides(written: Json, spec: Json, policies: Policies) -> Iterator[Json]:
    explained = set()
    priority_class = spec.get("priorityClassName")
    if priority_class in (None, "", written.get("priorityClassName"), *policies.default_priorities):
        explained |= {"priority", "priorityClassName"}
    if spec.get("runtimeClassName"):
        explained.add("overhead")  # A RuntimeClass that the input lacks is inferred.
    for name in OVERRIDDEN_FIELDS:
        default = FIELD_DEFAULTS.get(name)
        before, value = written.get(name, default), spec.get(name, default)
        if name not in explained and value not in (None, "", before):
            yield _override([name], None if before == default else before, value)
