"""What a pod or a claim is charged by a ResourceQuota, in thousandths of each unit."""

from collections.abc import Iterable

from simulation.cluster.core import Blueprint
from simulation.model.policies import MilliAmounts, ResourceQuota
from simulation.model.quantities import CPU, EPHEMERAL_STORAGE, MEMORY, format_amount
from simulation.model.selectors import Requirement
from simulation.model.storage import VolumeClaim

ONE = 1000
# The one thing that a finished pod is still charged.
POD_OBJECTS = "count/pods"

# A quota that has any of these refuses pods that do not state it.
_MUST_BE_STATED = (CPU, "limits.cpu", "limits.memory", MEMORY, "requests.cpu", "requests.memory")


def pod_usage(blueprint: Blueprint) -> dict[str, int]:
    spec = blueprint.spec
    usage = {"pods": ONE, POD_OBJECTS: ONE}
    for resource, amount in spec.shape.requests.items():
        usage[f"requests.{resource}"] = milli = amount if resource == CPU else amount * ONE
        if "/" not in resource:
            usage[resource] = milli
    for resource in (CPU, MEMORY, EPHEMERAL_STORAGE):
        lasting = (each.limits.get(resource, 0) for each in spec.containers if each.role != "init")
        amount = spec.limits.get(resource) or sum(lasting)
        usage[f"limits.{resource}"] = amount if resource == CPU else amount * ONE
    return usage


def claim_usage(claim: VolumeClaim) -> dict[str, int]:
    usage = {"persistentvolumeclaims": ONE, "requests.storage": claim.request_bytes * ONE}
    if claim.storage_class:
        prefix = f"{claim.storage_class}.storageclass.storage.k8s.io/"
        usage |= {prefix + name: milli for name, milli in usage.items()}
    return usage | {"count/persistentvolumeclaims": ONE}


def in_scope(quota: ResourceQuota, blueprint: Blueprint) -> bool:
    return all(_has_scope(scope, blueprint) for scope in quota.scopes)


def unstated(quota: ResourceQuota, blueprint: Blueprint) -> str:
    """What the quota limits and the pod's containers do not state, in the API server's words."""
    spec = blueprint.manifest["spec"]
    if spec.get("resources"):
        return ""
    containers = [*(spec.get("initContainers") or ()), *spec["containers"]]
    missing = []
    for name in _MUST_BE_STATED:
        if name in quota.hard:
            side, _, resource = name.rpartition(".")
            lacking = [
                each["name"]
                for each in containers
                if resource not in ((each.get("resources") or {}).get(side or "requests") or {})
            ]
            if lacking:
                missing.append(f"{name} for: {','.join(sorted(lacking))}")
    return "; ".join(missing)


def quantity(name: str, milli: int) -> str:
    if name == CPU or milli % ONE:
        return format_amount(CPU, milli)
    return format_amount(name, milli // ONE)


def listed(names: Iterable[str], amounts: MilliAmounts) -> str:
    return ",".join(f"{name}={quantity(name, amounts.get(name, 0))}" for name in names)


def _has_scope(scope: Requirement, blueprint: Blueprint) -> bool:
    spec, shape = blueprint.spec, blueprint.spec.shape
    match scope.key:
        case "Terminating" | "NotTerminating":
            return (spec.active_deadline_ms is not None) == (scope.key == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return (spec.qos == "BestEffort") == (scope.key == "BestEffort")
        case "PriorityClass":
            return scope.accepts(blueprint.manifest["spec"].get("priorityClassName") or None)
        case "CrossNamespacePodAffinity":
            terms = (
                *shape.required_affinity,
                *shape.required_anti_affinity,
                *shape.preferred_affinity,
                *shape.preferred_anti_affinity,
            )
            return any(
                term.namespace_selector is not None or term.namespaces != (shape.namespace,)
                for term in terms
            )
    return False
