"""How long each Service had no endpoints."""

import numpy as np

from simulation.model.objects import Json, object_key
from simulation.model.summary import ServiceFigures
from simulation.model.times import SECOND_MS
from simulation.results.index import Index
from simulation.results.index.arrays import Ints, ints, sums
from simulation.results.index.intervals import CountsByGroup, Intervals
from simulation.results.index.objects import split_key


def service_figures(index: Index) -> dict[str, ServiceFigures]:
    objects, journal = index.objects, index.journal
    versions = objects.versions
    services = versions[np.isin(versions.owner, objects.of_kind("Service"))]
    services = services[journal.each_value(services.value, _has_endpoints, np.bool_)]
    given, given_to = _given_endpoints(index)
    # Without a selector, only the input's own Endpoints can tell.
    selects = journal.each_value(services.value, has_selector, np.bool_)
    services = services[selects | np.isin(services.owner, given_to)]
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
