"""Writes a group of nodes as a NodePool: what a new one is like, and how each differs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest

from simulation.kinds import KINDS
from simulation.loading.dumps.node_groups import name_labels, typical_nodes, zone_labels, zone_of
from simulation.loading.fields import dig
from simulation.loading.readers.objects import read_object
from simulation.model.node_groups import is_passing
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import Json
from simulation.model.quantities import Amounts, format_amount
from simulation.model.selectors import HOSTNAME_LABEL, POOL_LABEL, ZONE_LABEL

# Every node of a pool gets these.
_GIVEN_LABELS = (HOSTNAME_LABEL, POOL_LABEL, ZONE_LABEL)


def pool_manifest(
    name: str, nodes: Sequence[Node], attach_limits: Mapping[str, Amounts], pinned: Collection[str]
) -> Json:
    """`attach_limits` are by node. The input names the `pinned` nodes, so they are removed last."""
    nodes, typical = _in_order_of_keeping(nodes, pinned), typical_nodes(nodes)
    zones = list(dict.fromkeys(filter(None, map(zone_of, nodes))))
    zonal = zone_labels(nodes).difference(_GIVEN_LABELS)
    own = name_labels(typical).difference(_GIVEN_LABELS)
    # With one node in each zone, a node's own labels seem to follow from its zone too.
    zonal -= own
    by_zone: dict[str, Json] = defaultdict(dict)
    for node in nodes:
        if zone := zone_of(node):
            by_zone[zone] |= {key: value for key, value in node.labels.items() if key in zonal}
    taints = Counter(taint for node in typical for taint in node.taints if not is_passing(taint))
    limits = [attach_limits[node.name] for node in typical if node.name in attach_limits]
    spec: Json = {
        "allocatable": {
            resource: format_amount(resource, amount)
            for resource, amount in _least(node.allocatable for node in typical).items()
        },
        "zones": zones,
        "labels": _usual_labels(typical, {*zonal, *own, *_GIVEN_LABELS}),
        "zoneLabels": _without_empty(by_zone),
        "nameLabels": sorted(own),
        "taints": [taint.to_manifest() for taint, n in taints.items() if 2 * n > len(typical)],
        "attachLimits": _least(limits),
    }
    spec = {"count": len(nodes), **_without_empty(spec)}
    manifest = KINDS["NodePool"].type_meta | {"metadata": {"name": name}, "spec": spec}
    pool = read_object(manifest)
    assert isinstance(pool, NodePool)
    return manifest | {"spec": spec | {"nodes": [_differences(node, pool) for node in nodes]}}


def _in_order_of_keeping(nodes: Sequence[Node], pinned: Collection[str]) -> list[Node]:
    """A pool that shrinks loses its last. Those out of service go first, and zones stay even."""
    by_zone = defaultdict(list)
    for node in nodes:
        by_zone[zone_of(node)].append(node)

    def rank(node: Node) -> tuple[bool, bool]:
        is_pinned = node.name in pinned or node.labels.get(HOSTNAME_LABEL) in pinned
        return not node.in_service, not is_pinned

    zones = (sorted(each, key=rank) for each in sorted(by_zone.values(), key=len, reverse=True))
    return sorted((node for turn in zip_longest(*zones) for node in turn if node), key=rank)


def _least(amounts: Iterable[Amounts]) -> dict[str, int]:
    least: dict[str, int] = {}
    for each in amounts:
        least |= {name: min(amount, least.get(name, amount)) for name, amount in each.items()}
    return least


def _usual_labels(nodes: Sequence[Node], apart: Collection[str]) -> dict[str, str]:
    """Those that most of the nodes have, each with its commonest value."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for node in nodes:
        for key, value in node.labels.items():
            values[key][value] += 1
    return {
        key: found.most_common(1)[0][0]
        for key, found in values.items()
        if key not in apart and 2 * found.total() > len(nodes)
    }


def _differences(node: Node, pool: NodePool) -> Json:
    zone = zone_of(node)
    given = pool.labels_for(node.name, zone)
    labels = {**node.labels, POOL_LABEL: pool.meta.name, **({ZONE_LABEL: zone} if zone else {})}
    own = {key: labels[key] for key in labels if labels[key] != given.get(key) or key == ZONE_LABEL}
    lacks = [key for key in given if key not in labels]
    lacks += [taint.key for taint in pool.taints if taint not in node.taints]
    taints = [each for each in node.taints if each not in pool.taints or each.key in lacks]
    offsets = {
        name: "-" * (offset < 0) + format_amount(name, abs(offset))
        for name in {**pool.allocatable, **node.allocatable}
        if (offset := node.allocatable.get(name, 0) - pool.allocatable.get(name, 0))
    }
    manifest = node.manifest
    parts = {
        "metadata": manifest["metadata"] | {"labels": own},
        "spec": dig(manifest, "spec") | {"taints": [taint.to_manifest() for taint in taints]},
        "status": dig(manifest, "status") | {"allocatable": {}},
    }
    kept = {key: _without_empty(part) for key, part in parts.items()}
    return _without_empty(kept | {"lacks": lacks, "allocatableOffset": offsets})


def _without_empty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value not in ({}, [])}
