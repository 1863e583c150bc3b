"""Sorts a dump's nodes into the groups that their owner would name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from simulation.loading.formats.traces import GPU_MODEL_LABEL
from simulation.model.node_groups import (
    LEGACY_ZONE_LABEL,
    PLACE_LABEL,
    VOLATILE_LABEL,
    are_one_size,
    group_name,
    is_passing,
)
from simulation.model.nodes import Node
from simulation.model.quantities import EPHEMERAL_STORAGE, MEMORY
from simulation.model.selectors import HOSTNAME_LABEL, ZONE_LABEL

_ROLE = "node-role.kubernetes.io/"
_CONTROL_PLANE_ROLES = ("control-plane", "controlplane", "master")
_INSTANCE_TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
# These distributions give their own name as every node's instance type.
_NO_INSTANCE_TYPE = ("k3s", "rke2")
# What a node is, even if no other node is that.
_DEFINING_LABEL = re.compile(
    rf"kubernetes\.io/(?:arch|os|role|instance-type)$|^{_ROLE}|accelerator$|gpu\.product$"
    rf"|^{GPU_MODEL_LABEL}$"
)


class GroupedNodes(NamedTuple):
    """`is_named` if the provider or the autoscaler has named it, and not we."""

    name: str
    is_named: bool
    nodes: list[Node]


def zone_of(node: Node) -> str | None:
    return node.labels.get(ZONE_LABEL) or node.labels.get(LEGACY_ZONE_LABEL)


def is_control_plane(node: Node) -> bool:
    return any(_ROLE + role in node.labels for role in _CONTROL_PLANE_ROLES)


def group_nodes(
    nodes: Sequence[Node], selected: Collection[str], known: Mapping[str, str]
) -> list[GroupedNodes]:
    """`selected` has the labels that pods select nodes by, and `known` some nodes' groups."""
    named: dict[str, list[Node]] = defaultdict(list)
    others: list[Node] = []
    for node in nodes:
        name = group_name(node.labels) or known.get(node.name)
        (named[name] if name else others).append(node)
    return [GroupedNodes(name, True, members) for name, members in named.items()] + [
        GroupedNodes(_name_for(members[0]), False, members)
        for members in _alike(others, _labels_that_matter(others, selected))
    ]


def typical_nodes(nodes: Sequence[Node]) -> list[Node]:
    """A group may mix machine types. These are of its commonest."""
    return max(_alike(nodes, lambda key, _: bool(_DEFINING_LABEL.search(key))), key=len)


def name_labels(nodes: Sequence[Node]) -> set[str]:
    """Labels that only identify a node: no two have the same value."""
    values: dict[str, list[str]] = defaultdict(list)
    own_names = set()
    for node in nodes:
        for key, value in node.labels.items():
            if value != zone_of(node):
                values[key].append(value)
            if value in (node.name, node.labels.get(HOSTNAME_LABEL)):
                own_names.add(key)
    distinct = {key for key, found in values.items() if len(set(found)) == len(found) == len(nodes)}
    if len(nodes) == 1:
        return distinct & own_names
    return {
        key
        for key in distinct
        if key in own_names or not any(each.search(key) for each in (PLACE_LABEL, VOLATILE_LABEL))
    }


def zone_labels(nodes: Sequence[Node]) -> set[str]:
    """Labels that follow from a node's zone, as a storage driver's do."""
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for node in nodes:
        if zone := zone_of(node):
            for key, value in node.labels.items():
                values[key][zone].add(value)
    return {
        key
        for key, by_zone in values.items()
        if all(len(found) == 1 for found in by_zone.values())
        and (
            all(found == {zone} for zone, found in by_zone.items())
            or len(set().union(*by_zone.values())) == len(by_zone) > 1
        )
    }


def _labels_that_matter(nodes: list[Node], selected: Collection[str]) -> Callable[[str, str], bool]:
    """Which labels set nodes apart, where nothing names their groups."""
    shared = Counter(pair for node in nodes for pair in node.labels.items())
    zonal = zone_labels(nodes)
    zones = set(map(zone_of, nodes))
    identities = {name for node in nodes for name in (node.name, node.labels.get(HOSTNAME_LABEL))}

    def matters(key: str, value: str) -> bool:
        if _DEFINING_LABEL.search(key):
            return True
        is_own_name = value in identities and shared[key, value] == 1
        if is_own_name or PLACE_LABEL.search(key) or (key in zonal and value in zones):
            return False
        if key in selected:
            return True
        return shared[key, value] > 1 and key not in zonal and not VOLATILE_LABEL.search(key)

    return matters


def _alike(nodes: Sequence[Node], matters: Callable[[str, str], bool]) -> Iterator[list[Node]]:
    found: dict[Hashable, list[Node]] = defaultdict(list)
    for node in nodes:
        labels = frozenset(pair for pair in node.labels.items() if matters(*pair))
        taints = frozenset(taint for taint in node.taints if not is_passing(taint))
        exact = frozenset(
            (name, amount)
            for name, amount in node.allocatable.items()
            if amount and name not in (MEMORY, EPHEMERAL_STORAGE)
        )
        found[labels, taints, exact, zone_of(node) is None].append(node)
    for members in found.values():
        smallest: dict[Node, Node] = {}
        first = None
        for node in sorted(members, key=lambda node: node.allocatable.get(MEMORY, 0)):
            if first is None or not are_one_size(first.allocatable, node.allocatable):
                first = node
            smallest[node] = first
        by_size = defaultdict(list)
        for node in members:
            by_size[smallest[node]].append(node)
        yield from by_size.values()


def _name_for(node: Node) -> str:
    if is_control_plane(node):
        return "control-plane"
    labels = node.labels
    roles = (key.removeprefix(_ROLE) for key in sorted(labels) if key.startswith(_ROLE))
    types = (labels.get(key) for key in (*_INSTANCE_TYPE_LABELS, GPU_MODEL_LABEL))
    names = (*roles, *types)
    return next((name for name in names if name and name not in _NO_INSTANCE_TYPE), "pool")
