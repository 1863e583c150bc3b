"""What an object of an unknown kind does, judged by the fields that it has.

Operators are too many to list, but they borrow Kubernetes' words for what they do.
"""

import re
from collections.abc import Iterator
from typing import Any

from simulation.kinds import KINDS
from simulation.kinds.kind import is_built_in_group
from simulation.loading.fields import dig, maps
from simulation.model.objects import Json
from simulation.model.omitted import Role

# Of Kubernetes' own kinds that are not simulated, the others change no pod and no node. Devices
# are reported by the pods that claim them.
_BUILT_IN: dict[str, Role] = {
    "CSIStorageCapacity": "limits-volumes",
    "MutatingAdmissionPolicy": "mutates-pods",
    "MutatingWebhookConfiguration": "mutates-pods",
    "PodGroup": "queues",
    "VerticalPodAutoscaler": "resizes",
    "Workload": "queues",
}
_WORKLOADS = [kind.name for kind in KINDS if kind.owns_pods]
# These only describe what other objects may ask for.
_BLUEPRINT_KIND = re.compile(r".+(Template|Class|Definition)")

_EVICTION_POLICY = "DeschedulerPolicy"
_IS_EVICTION_POLICY = re.compile(rf"""\bkind["']?: *["']?{_EVICTION_POLICY}\b""")

_QUEUE_FIELDS = frozenset(
    ("clusterQueue", "deserved", "minMember", "minResources", "queueName", "resourceGroups")
)
_AMOUNT_FIELDS = ("capability", "max", "min")
_NODE_FIELDS = frozenset(
    ("infrastructureRef", "nodeClassRef", "nodePoolAutoCreation", "providerRef", "providerSpec")
)
_INSTALL_FIELDS = frozenset(("chart", "chartRef", "repoURL"))
_LATER_FIELDS = frozenset(("jobTargetRef", "schedule", "schedules", "triggers"))
_POD_FIELDS = frozenset(
    """container containers entrypoint image imageName nodeAffinity nodeSets pipelineRef
    pipelineSpec podAntiAffinity podSpec podTemplate runStrategy serviceAccountName taskRef
    taskSpec tolerations topologySpreadConstraints volumeClaimTemplate volumeClaimTemplates
    workflowTemplateRef""".split()  # noqa: SIM905
)
_SIZE_FIELD = re.compile(
    r"count|size|(\w*[Rr]eplica|\w*[Ii]nstance|[Mm]ember|[Ss]hard|[Nn]ode|[Ww]orker|[Ss]erver)"
    r"(s|Count)"
)
_PLAIN_SIZE_FIELDS = ("count", "instances", "members", "numberOfInstances", "replicas", "size")
_MODE_FIELDS = ("deploymentType", "mode", "workload", "workloadType")
# A larger number is a size of something else, such as a key's.
_MOST_MEMBERS = 200
_VERSION = re.compile(r"v?\d+\.\d+\.\d+\S*")
# What is under these is matched against other objects, is free text, or runs only for a moment.
_NOT_ITS_OWN = re.compile(
    r"\w*([Ss]elector|[Ll]abels|[Aa]nnotations|[Ss]chema)|exclude|match|parameters|validat\w+"
    r"|encryptedData|solvers"
)


def role_of(kind: str, group: str, body: Json) -> Role | None:
    """None for an object that changes no pod and no node."""
    spec = dig(body, "spec")
    if kind == _EVICTION_POLICY or (kind == "ConfigMap" and _holds_eviction_policy(body)):
        return "evicts"
    if is_built_in_group(group):
        return _BUILT_IN.get(kind) if _is_active(kind, body) else None
    if _targets_a_workload(spec):
        return "scales"
    fields = list(fields_in(spec))
    names = {name for name, _, _ in fields}
    if not _QUEUE_FIELDS.isdisjoint(spec) or any("cpu" in dig(spec, k) for k in _AMOUNT_FIELDS):
        return "queues"
    if not _NODE_FIELDS.isdisjoint(names) or "requirements" in spec | dig(spec, "template", "spec"):
        return "adds-nodes"
    if "mutate" in names:
        return "mutates-pods"
    # Deeper down, a `sourceRef` is where some value comes from, such as a secret's.
    has_source = "sourceRef" in spec or isinstance(body.get("objects"), list)
    if has_source or not _INSTALL_FIELDS.isdisjoint(names):
        return "installs"
    if _BLUEPRINT_KIND.fullmatch(kind):
        return None
    if any(_describes_pods(*field) for field in fields) or _names_a_release(spec):
        return "runs-pods" if _LATER_FIELDS.isdisjoint(spec) else "starts-pods-later"
    return None


def sizes_of(body: Json) -> list[int]:
    """How many pods it asks for, in each of its parts that says so."""
    fields = fields_in(dig(body, "spec"))
    return [
        value
        for name, value, parent in fields
        if name in _PLAIN_SIZE_FIELDS and _describes_pods(name, value, parent)
    ]


def pod_webhooks(body: Json) -> list[Json]:
    """Those of a MutatingWebhookConfiguration that are called when a pod is made."""
    return [each for each in maps(body.get("webhooks")) if _match_pods(each.get("rules"))]


def _holds_eviction_policy(config_map: Json) -> bool:
    texts = dig(config_map, "data").values()
    return any(isinstance(each, str) and _IS_EVICTION_POLICY.search(each) for each in texts)


def _is_active(kind: str, body: Json) -> bool:
    if kind == "MutatingWebhookConfiguration":
        return bool(pod_webhooks(body))
    if kind == "MutatingAdmissionPolicy":
        return _match_pods(dig(body, "spec", "matchConstraints").get("resourceRules"))
    # YAML reads a bare Off as false.
    return dig(body, "spec", "updatePolicy").get("updateMode") not in ("Off", False)


def _match_pods(rules: Any) -> bool:
    def has(rule: Json, field: str, *wanted: str) -> bool:
        return isinstance(rule.get(field), list) and any(each in wanted for each in rule[field])

    return any(
        has(rule, "resources", "pods", "*", "*/*")
        and ("operations" not in rule or has(rule, "operations", "CREATE", "*"))
        and ("apiGroups" not in rule or has(rule, "apiGroups", "", "*"))
        for rule in maps(rules)
    )


def _targets_a_workload(spec: Json) -> bool:
    return "scaleTargetRef" in spec or dig(spec, "targetRef").get("kind") in _WORKLOADS


def fields_in(value: Any) -> Iterator[tuple[str, Any, Json]]:
    """Each field at any depth: its name, its value, and the map that has it."""
    if isinstance(value, list):
        for each in value:
            yield from fields_in(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield name, each, value
            if not _NOT_ITS_OWN.fullmatch(name):
                yield from fields_in(each)


def _describes_pods(name: str, value: Any, parent: Json) -> bool:
    if name == "resources":
        amounts = dig(value, "requests") | dig(value, "limits")
        return "cpu" in amounts or "memory" in amounts
    if _SIZE_FIELD.fullmatch(name) and type(value) is int:
        # Beside `partitions`, replicas are copies of data.
        return (
            value > 0 and "partitions" not in parent and (name != "size" or value <= _MOST_MEMBERS)
        )
    if name in _MODE_FIELDS:
        return str(value).lower() in ("daemonset", "deployment", "statefulset")
    return name in _POD_FIELDS and bool(value)


def _names_a_release(spec: Json) -> bool:
    """All that some operators need to be told is which version of their program to run."""
    return bool(_VERSION.fullmatch(str(spec.get("version"))))
