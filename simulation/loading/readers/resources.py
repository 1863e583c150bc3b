"""Lists of resources, and what a pod's containers add up to."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from simulation.loading.fields import NOT_SUPPORTED, Fields, did_you_mean
from simulation.loading.readers.metadata import GPU_MILLI
from simulation.model.pods import QosClass
from simulation.model.quantities import (
    CPU,
    EPHEMERAL_STORAGE,
    GPU,
    MEMORY,
    from_milli,
    is_bytes,
    parse_amount,
    parse_milli,
)

Milli = dict[str, int]

STANDARD = (CPU, MEMORY, EPHEMERAL_STORAGE)
# What the scheduler's scoring counts for a container that omits a request.
NON_ZERO_REQUESTS: Milli = {CPU: 100, MEMORY: 200 * 2**20 * 1000}


class Resources(NamedTuple):
    """Kept in thousandths until they are summed, because only the total is rounded."""

    requests: Milli
    limits: Milli
    role: str = "main"


def unit_mistake(resource: str, value: object) -> str | None:
    """Advice for a quantity that is valid but almost surely a mistake, such as memory: 512m."""
    if resource == CPU and (near := re.fullmatch(r"([0-9.]+)[KMG]i?", str(value))):
        return f"cpu: {value} is {parse_milli(value) // 1000:,} cores. Did you mean {near[1]}m?"
    if is_bytes(resource) and (near := re.fullmatch(r"([1-9][0-9]{0,4})(m?)", str(value))):
        size = "thousandths of a byte" if near[2] else "bytes"
        suffix = "Mi" if near[2] or int(near[1]) > 64 else "Gi"
        if resource == MEMORY or near[2]:
            return f"{resource}: {value} is {near[1]} {size}. Did you mean {near[1]}{suffix}?"
    return None


def resource_hint(name: str) -> str:
    if "gpu" in name.lower():
        return f". Did you mean {GPU}?"
    return did_you_mean(name, (*STANDARD, "pods"))


def read_milli(parent: Fields, key: str) -> Milli:
    if key not in parent:
        return {}
    fields = parent.child(key)
    found = {}
    for resource, value in fields.data.items():
        if fields.parsed(resource, lambda each: parse_amount(resource, each)) is not None:  # noqa: B023
            found[resource] = parse_milli(value)
            if mistake := unit_mistake(resource, value):
                fields.warn(mistake)
    return found


def read_amounts(parent: Fields, key: str) -> dict[str, int]:
    return {name: from_milli(name, milli) for name, milli in read_milli(parent, key).items()}


def read_resources(parent: Fields, role: str = "main") -> Resources:
    if "resources" not in parent:
        return Resources({}, {}, role)
    fields = parent.child("resources")
    fields.warn_of_unknown(("requests", "limits", "claims"), "resources")
    resources = Resources(read_milli(fields, "requests"), read_milli(fields, "limits"), role)
    for key, listed in (("requests", resources.requests), ("limits", resources.limits)):
        for name, milli in listed.items():
            if name in STANDARD or name.startswith("hugepages-"):
                continue
            if "/" not in name:
                message = f"must be {', '.join(STANDARD)}, or a name with a domain"
                fields.fail((key, name), message + resource_hint(name), NOT_SUPPORTED)
            elif milli % 1000:
                share = f". For a share of one GPU, use {GPU_MILLI}" if name == GPU else ""
                fields.fail((key, name), f"must be a whole number{share}")
    for name, milli in resources.requests.items():
        if milli > resources.limits.get(name, milli):
            limit = fields.data["limits"][name]
            fields.fail(
                ("requests", name), f"must be less than or equal to {name} limit of {limit}"
            )
    return resources


def amounts(milli: Mapping[str, int]) -> dict[str, int]:
    return {name: from_milli(name, value) for name, value in milli.items() if value}


def added(first: Milli, second: Milli) -> Milli:
    total = dict(first)
    for name, value in second.items():
        total[name] = total.get(name, 0) + value
    return total


def _peak(containers: Iterable[tuple[str, Milli]]) -> Milli:
    """The most that is needed at once. An init container runs beside the sidecars before it."""
    long_running: Milli = {}
    stages = []
    for role, needs in containers:
        if role == "init":
            stages.append(added(long_running, needs))
        else:
            long_running = added(long_running, needs)
    for stage in stages:
        long_running |= {
            name: max(long_running.get(name, 0), value) for name, value in stage.items()
        }
    return long_running


class PodResources(NamedTuple):
    containers: list[Resources]
    pod_level: Resources
    overhead: Milli

    def _total(self, defaults: Milli, pod_level: Milli) -> Milli:
        containers = _peak((each.role, defaults | each.requests) for each in self.containers)
        return added(containers | pod_level, self.overhead)

    def requests(self) -> dict[str, int]:
        return amounts(self._total({}, self.pod_level.requests))

    def incoming_scoring_requests(self) -> dict[str, int]:
        return amounts(self._total(NON_ZERO_REQUESTS, {}))

    def bound_scoring_requests(self) -> dict[str, int]:
        pod_level = self.pod_level.requests
        requested = self._total({}, pod_level) if pod_level else {}
        defaults = {
            name: value for name, value in NON_ZERO_REQUESTS.items() if name not in requested
        }
        return amounts(self._total(defaults, pod_level))

    def limits(self) -> dict[str, int]:
        """A pod has a limit on a resource only if all its main containers and sidecars do."""
        long_running = [each.limits for each in self.containers if each.role != "init"]
        peak = _peak((each.role, each.limits) for each in self.containers)
        bounded = {
            name: peak[name] for name in peak if all(each.get(name) for each in long_running)
        }
        bounded |= self.pod_level.limits
        return amounts({name: each + self.overhead.get(name, 0) for name, each in bounded.items()})

    def qos(self) -> QosClass:
        has_pod_level = self.pod_level.requests or self.pod_level.limits
        pairs = [
            (each.requests.get(name, 0), each.limits.get(name, 0))
            for each in ([self.pod_level] if has_pod_level else self.containers)
            for name in (CPU, MEMORY)
        ]
        if not any(request or limit for request, limit in pairs):
            return "BestEffort"
        guaranteed = all(limit and request == limit for request, limit in pairs)
        return "Guaranteed" if guaranteed else "Burstable"
