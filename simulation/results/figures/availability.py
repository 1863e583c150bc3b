"""How many pods of each workload could serve, and how long each Service had no endpoints."""

import numpy as np

from simulation.journal import NONE
from simulation.model.objects import Json, object_key
from simulation.model.summary import ServiceFigures, WorkloadFigures
from simulation.model.times import SECOND_MS
from simulation.results.figures.load import unserved_load
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Ints, firsts, ints, sums
from simulation.results.index.intervals import CountsByGroup, Intervals
from simulation.results.index.objects import split_key

READY, DESIRED = range(2)


@cached_per_index
def workload_counts(index: Index) -> CountsByGroup:
    """READY and DESIRED pods by object. Pods terminating or on a failed node are not ready."""
    pods, objects = index.pods, index.objects
    # The last cell is for pods with no workload, whose place is NONE.
    owner = ints([*map(objects.number, pods.templates.workloads), NONE])[pods.workload]
    wanted = np.isin(owner, objects.desired.owner)
    ready = pods.readiness[wanted[pods.readiness.owner]].within(pods.created, pods.deleted)
    lost, _ = ready.overlaps(pods.node[ready.owner], index.nodes.outages)
    return CountsByGroup(
        index.journal,
        [(ready, owner[ready.owner], 1), (lost, owner[lost.owner], -1)],
        [(objects.desired, objects.desired.owner, objects.desired.value)],
    )


@cached_per_index
def workload_figures(index: Index) -> dict[str, WorkloadFigures]:
    objects, counts = index.objects, workload_counts(index)
    group, (ready, desired) = counts.group, counts.counts
    places = np.arange(len(group))

    full = (desired > 0) & (ready >= desired)
    first_full = np.full(objects.count, len(group))
    np.minimum.at(first_full, group[full], places[full])
    since_full = places >= first_full[group]
    down = since_full & (ready == 0) & (desired > 0)
    down_ms = sums(group[down], counts.duration_ms[down], objects.count).tolist()

    by_ready = places[since_full][np.lexsort((ready[since_full], group[since_full]))]
    worst = by_ready[firsts(group[by_ready])]
    lowest = {
        int(group[i]): (int(ready[i]), int(counts.at_ms[i]), int(desired[i]))
        for i in worst.tolist()
    }

    last_ready, last_desired = (counts.final(c, objects.count).tolist() for c in (READY, DESIRED))
    loads = unserved_load(index)
    figures: dict[str, WorkloadFigures] = {}
    for number in sorted(np.unique(objects.desired.owner).tolist(), key=objects.keys.__getitem__):
        low, load = lowest.get(number), loads.get(number)
        figures[objects.keys[number]] = {
            "desired": last_desired[number],
            "ready_final": last_ready[number],
            "ready_min": low[0] if low else None,
            "ready_min_at_seconds": low[1] / SECOND_MS if low else None,
            "desired_at_min": low[2] if low else last_desired[number],
            "unavailable_seconds": down_ms[number] / SECOND_MS if low else None,
            "unserved_cpu_seconds": load[0] if load else None,
            "saturated_seconds": load[1] if load else None,
        }
    return figures


def service_figures(index: Index) -> dict[str, ServiceFigures]:
    objects, journal = index.objects, index.journal
    versions = objects.versions
    services = versions[np.isin(versions.owner, objects.of_kind("Service"))]
    services = services[journal.each_value(services.value, _has_endpoints, np.bool_)]
    given, given_to = _given_endpoints(index)
    counts = CountsByGroup(
        journal,
        [(services, services.owner, 1)],
        [
            (objects.endpoints, objects.endpoints.owner, 1),
            (given, given_to, journal.each_value(given.value, _address_count)),
        ],
    )
    exists, endpoints = counts.counts
    empty = (exists > 0) & (endpoints == 0)
    empty_ms = sums(counts.group[empty], counts.duration_ms[empty], objects.count).tolist()
    final = counts.final(1, objects.count).tolist()
    return {
        objects.keys[number]: {
            "endpoints_final": final[number],
            "no_endpoints_seconds": empty_ms[number] / SECOND_MS,
        }
        for number in sorted(np.unique(services.owner).tolist(), key=objects.keys.__getitem__)
    }


def _given_endpoints(index: Index) -> tuple[Intervals, Ints]:
    """The input's Endpoints, while their Service has no selector, and that Service's number."""
    objects = index.objects
    versions = objects.versions
    given = versions[np.isin(versions.owner, objects.of_kind("Endpoints"))]
    names = (split_key(objects.keys[number]) for number in given.owner.tolist())
    service = ints(objects.number(object_key("Service", ns, name)) for ns, _, name in names)
    manual = versions[np.isin(versions.owner, service)]
    manual = manual[~index.journal.each_value(manual.value, has_selector, np.bool_)]
    given, which = given.overlaps(service, manual)
    return given, manual.owner[which]


def has_selector(service: Json) -> bool:
    return bool((service.get("spec") or {}).get("selector"))


def _has_endpoints(service: Json) -> bool:
    return (service.get("spec") or {}).get("type") != "ExternalName"


def _address_count(endpoints: Json) -> int:
    return sum(len(subset.get("addresses") or ()) for subset in endpoints.get("subsets") or ())
