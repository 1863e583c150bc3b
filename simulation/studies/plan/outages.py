"""The distinct ways in which a cluster can lose one node or one zone."""

from collections import Counter
from collections.abc import Sized

from simulation.model.objects import Json
from simulation.model.selectors import ZONE_LABEL
from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.results.figures.capacity import Capacity
from simulation.results.figures.peaks import Peak
from simulation.studies.plan.answer import Survive
from simulation.studies.plan.goal import RECOVERY_MS

# Kubernetes starts to evict from one dead node of a zone every 10 s, so a large zone takes longer.
_EVICTION_INTERVAL_MS = 10 * SECOND_MS
_NODES_EVICTED_IN_TIME = 30
# In a large cluster, about so many outages take as long as the run that they branch from.
_OUTAGES_TO_A_RUN = 64


def distinct_outages(capacity: Capacity, survive: Survive, peak: Peak) -> tuple[int, list[str]]:
    """When to lose them, and the nodes or zones. The fullest, on which most fail, come first.

    Among very many nodes, a count that is nearly enough fails only a few, with the largest pods.
    """
    # An event happens before the pods of the same instant are scheduled. At the very start of the
    # peak, its pods would not yet be on the node that is lost.
    begins_ms, ends_ms = peak
    at_ms = begins_ms + MINUTE_MS
    if ends_ms is not None:
        at_ms = max(min(at_ms, ends_ms - 1), begins_ms + 1)
    nodes = sorted(capacity.node_loads(at_ms - 1), key=lambda node: -node.share)
    if survive == "node":
        distinct: dict[object, str] = {}
        for node in nodes:
            distinct.setdefault(node.equivalence_key, node.name)
        places = list(distinct.values())
        if cost_in_runs(places):
            rank = {name: n for n, name in enumerate(capacity.hardest_to_empty(at_ms - 1))}
            places[1:] = sorted(places[1:], key=rank.__getitem__)
        return at_ms, places
    sizes = Counter(node.zone for node in nodes)
    shares: dict[str, float] = {}
    for node in nodes:
        if node.zone is not None:
            shares[node.zone] = shares.get(node.zone, 0) + node.share
    return at_ms, sorted(shares, key=lambda zone: (-sizes[zone], -round(shares[zone], 9), zone))


def cost_in_runs(places: Sized) -> int:
    """Roughly what it takes to lose each of them."""
    return max(len(places) - 1, 0) // _OUTAGES_TO_A_RUN


def likeliest(places: Sized) -> int:
    """How many of the first are tried to see whether a count is worth putting through the rest."""
    return 1 + 2 * cost_in_runs(places)


def recovery_ms(capacity: Capacity, survive: Survive, at_ms: int) -> int:
    """How long after an outage every workload must be ready again."""
    zones = Counter(node.zone for node in capacity.node_loads(at_ms - 1) if node.zone)
    lost = max(zones.values(), default=0) if survive == "zone" else 1
    return RECOVERY_MS + max(lost - _NODES_EVICTED_IN_TIME, 0) * _EVICTION_INTERVAL_MS


def failure_event(survive: Survive, place: str, at_ms: int) -> Json:
    """The same as the dashboard's What if."""
    if survive == "node":
        return {"at": f"{at_ms}ms", "fail": f"node/{place}"}
    return {"at": f"{at_ms}ms", "fail": "nodes", "selector": f"{ZONE_LABEL}={place}"}
