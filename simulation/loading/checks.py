"""Checks on all objects together: each is there once, and they are not too many."""

from collections.abc import Iterator
from itertools import pairwise

from simulation.loading.environment import past_limit
from simulation.loading.fields import Path, dig
from simulation.loading.findings import Origin
from simulation.loading.inventory import Inventory
from simulation.model.autoscaling import PodAutoscaler
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject, object_key
from simulation.model.pods import PodObject
from simulation.model.scenario import ScenarioEvent, Settings
from simulation.model.times import MINUTE_MS
from simulation.model.workloads import CronJob, Every, Job, PodStream, Poisson, Replicated

_SIZE_FIELDS = ("replicas", "count", "minReplicas")


def drop_duplicates(inventory: Inventory) -> None:
    latest: dict[tuple[str, int], ApiObject] = {}
    superseded = []
    for obj in inventory.objects:
        identity = (obj.meta.key, obj.at_ms)
        if identity in latest:
            superseded.append(latest[identity])
            message = "An object is given twice for the same time, and the later one counts"
            inventory.findings.warn(message, obj.meta.key)
        latest[identity] = obj
    inventory.swap(dict.fromkeys(superseded))


def check_size(inventory: Inventory) -> None:
    """Refuses what is sure to be past a limit. What grows later is stopped as it runs."""
    limits = inventory.limits
    totals = {"nodes": 0, "pods": 0}
    counted: dict[str, int] = {}

    def count(limit: str, key: str, number: int, origin: Origin, path: Path) -> None:
        # An object that is applied or scaled again counts at its largest.
        more = max(number - counted.get(key, 0), 0)
        counted[key] = counted.get(key, 0) + more
        totals[limit] += more
        if totals[limit] - more <= getattr(limits, limit) < totals[limit]:
            what = f"with this the input has {totals[limit]:,} {limit}"
            inventory.findings.fail(origin, path, past_limit(what, limit, limits))

    for obj in inventory.objects:
        if isinstance(obj, Node | NodePool):
            number, path = (obj.count, ("spec", "count")) if isinstance(obj, NodePool) else (1, ())
            count("nodes", obj.meta.key, number, inventory.origin_of(obj), path)
        elif isinstance(obj, PodAutoscaler):
            key = object_key(obj.target.kind, obj.meta.namespace, obj.target.name)
            count("pods", key, obj.min_replicas, inventory.origin_of(obj), ("spec", "minReplicas"))
        # What has an owner is among the pods that the owner asks for.
        elif not obj.meta.owner:
            number, field = pods_asked_by(obj, inventory.settings)
            count("pods", obj.meta.key, number, inventory.origin_of(obj), field)
    origin = inventory.scenario.origin if inventory.scenario else Origin()
    for index, event in enumerate(inventory.settings.events):
        target = event.target
        is_pool = target.kind == "NodePool"
        namespace = "" if is_pool else target.namespace or "default"
        key = object_key(target.kind, namespace, target.name or "")
        for number, field in _sizes_set_by(event):
            place = ("spec", "events", index, *field)
            count("nodes" if is_pool else "pods", key, number, origin, place)


def _sizes_set_by(event: ScenarioEvent) -> Iterator[tuple[int, Path]]:
    if event.replicas:
        yield event.replicas, ("replicas",)
    for field in _SIZE_FIELDS:
        if isinstance(number := dig(event.patch or {}, "spec").get(field), int):
            yield number, ("with", "spec", field)


def pods_asked_by(obj: ApiObject, settings: Settings) -> tuple[int, Path]:
    """How many pods an object stands for, where that is known, and the field that says so."""
    match obj:
        case PodObject():
            return 1, ()
        case Replicated():
            return 1 if obj.replicas is None else obj.replicas, ("spec", "replicas")
        case Job(completions=None):
            return obj.parallelism, ("spec", "parallelism")
        case Job():
            return obj.completions or 0, ("spec", "completions")
        case CronJob():
            number, path = pods_asked_by(obj.job, settings)
            return number, ("spec", "jobTemplate", *path)
        case PodStream():
            expected = _expected_arrivals(obj, settings)
            if obj.count is not None and (expected is None or obj.count <= expected):
                return obj.count, ("spec", "count")
            return expected or 0, ("spec", "arrivals")
    return 0, ()


def _expected_arrivals(stream: PodStream, settings: Settings) -> int | None:
    run_ms = None if settings.until_ms is None else max(settings.until_ms - stream.at_ms, 0)
    span_ms = min((end for end in (stream.until_ms, run_ms) if end is not None), default=None)
    if span_ms is None or stream.arrivals is None:
        return None
    if isinstance(stream.arrivals, Every):
        return -(-span_ms // stream.arrivals.interval_ms)
    if isinstance(stream.arrivals, Poisson):
        return round(stream.arrivals.per_minute * span_ms / MINUTE_MS)
    points = stream.arrivals.points
    flat_ends = [(0, points[0][1]), *points, (max(span_ms, points[-1][0]), points[-1][1])]
    area = 0.0
    for (from_ms, first), (to_ms, last) in pairwise(flat_ends):
        if (width_ms := min(to_ms, span_ms) - from_ms) > 0:
            area += width_ms * (first + (last - first) * width_ms / (to_ms - from_ms) / 2)
    return round(area / MINUTE_MS)
