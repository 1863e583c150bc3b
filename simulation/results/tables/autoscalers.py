"""kubectl's columns for the kinds that scale workloads."""

from simulation.model.objects import Json
from simulation.results.tables.cells import AGE, NAME, NOTHING, Column, derived, field, value_at

_UNKNOWN = "<unknown>"


def _resource_metrics(metrics: list[Json]) -> list[Json]:
    sources = (each.get("resource") or each.get("containerResource") for each in metrics)
    return [source for source in sources if source]


def _targets(autoscaler: Json) -> str:
    def figure(values: Json) -> str:
        percent = values.get("averageUtilization")
        return f"{percent}%" if percent is not None else values.get("averageValue") or _UNKNOWN

    current = {
        (each.get("name"), each.get("container")): each.get("current", {})
        for each in _resource_metrics(value_at(autoscaler, "status.currentMetrics", []))
    }
    cells = []
    for each in _resource_metrics(value_at(autoscaler, "spec.metrics", [])):
        target, now = each.get("target", {}), current.get((each["name"], each.get("container")), {})
        now = {key: now[key] for key in now.keys() & target.keys()}
        cells.append(f"{each['name']}: {figure(now)}/{figure(target)}")
    return ", ".join(cells) or NOTHING


def _condition(name: str) -> Column:
    def cell(obj: Json) -> str:
        conditions = value_at(obj, "status.conditions", [])
        return next((each["status"] for each in conditions if each["type"] == name), "Unknown")

    return derived(name, cell)


def _triggers(scaled_object: Json) -> str:
    return ",".join(dict.fromkeys(each["type"] for each in scaled_object["spec"]["triggers"]))


HORIZONTAL_POD_AUTOSCALER = (
    NAME,
    derived("Reference", lambda obj: "{kind}/{name}".format_map(obj["spec"]["scaleTargetRef"])),
    derived("Targets", _targets),
    field("MinPods", "spec.minReplicas", 1),
    field("MaxPods", "spec.maxReplicas"),
    field("Replicas", "status.currentReplicas", 0),
    AGE,
)
SCALED_OBJECT = (
    NAME,
    field("ScaleTargetKind", "spec.scaleTargetRef.kind", "Deployment"),
    field("ScaleTargetName", "spec.scaleTargetRef.name"),
    field("Min", "spec.minReplicaCount", 0),
    field("Max", "spec.maxReplicaCount", 100),
    *map(_condition, ("Ready", "Active", "Paused")),
    derived("Triggers", _triggers),
    AGE,
)
