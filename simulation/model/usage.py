"""Measured usage, and the workload that it belongs to."""

from collections.abc import Iterable, Mapping

from simulation.model.objects import ApiObject, OwnerRef, object_key
from simulation.model.pods import PodObject
from simulation.model.quantities import Amounts
from simulation.model.workloads import Workload

WHOLE_POD = ""
# What a pod uses, by container. Where that is not known, it is all under WHOLE_POD.
PodUsage = Mapping[str, Amounts]


def total_usage(usage: PodUsage) -> Amounts:
    if len(usage) == 1:
        return next(iter(usage.values()))
    total: dict[str, int] = {}
    for amounts in usage.values():
        for resource, amount in amounts.items():
            total[resource] = total.get(resource, 0) + amount
    return total


def usage_of(pod: PodObject) -> PodUsage:
    if pod.container_usage:
        return pod.container_usage
    spec = pod.template.manifest["spec"]
    has_sidecar = any(
        each.get("restartPolicy") == "Always" for each in spec.get("initContainers", ())
    )
    alone = len(spec["containers"]) == 1 and not has_sidecar
    return {spec["containers"][0]["name"] if alone else WHOLE_POD: pod.usage or {}}


class Owners:
    """Finds the top-level workload of a pod from its owner reference."""

    def __init__(self, objects: Iterable[ApiObject]) -> None:
        # Each one's first version. Where a manifest is applied over a dump, that is the dumped one.
        self.workloads: dict[str, Workload] = {}
        self.add(objects)

    def add(self, objects: Iterable[ApiObject]) -> None:
        for obj in objects:
            if isinstance(obj, Workload):
                self.workloads.setdefault(obj.meta.key, obj)

    def workload_of(
        self, namespace: str, owner: OwnerRef | None, live: Mapping[str, ApiObject] | None = None
    ) -> str:
        """Its key, or nothing. `live` has the objects that controllers have made in a run."""
        if owner is None:
            return ""
        key = object_key(owner.kind, namespace, owner.name)
        maker = (live or {}).get(key) or self.workloads.get(key)
        if maker is None:
            return ""
        above = maker.meta.owner
        top = object_key(above.kind, namespace, above.name) if above else ""
        return top if top in self.workloads else key
