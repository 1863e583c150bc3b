"""Finds the pool of each node group that a real cluster autoscaler names.

It knows a group by the cloud's name for it, and nodes do not carry that. But the name is made
from the one in their label, or their own names begin with it.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

from simulation.loading.dumps.node_groups import is_control_plane, zone_of
from simulation.model.cluster_autoscaler import NodeGroup
from simulation.model.node_groups import group_name
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import Json, merge_patch

# Where the owner's name for a group is in the cloud's: on EKS, by eksctl, on AKS, by kOps and by
# Terraform.
_CLOUD_NAMES = (
    r"(.+)",
    r"eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"eksctl-.+-nodegroup-(.+)-NodeGroup-\w+",
    r"aks-?([a-z0-9]+)(?:-\d+-vmss)?",
    r"([^.]+)\..+",
    r"(.+?)-?\d{26}",
)
_ZONE_IN_URL = re.compile(r"/zones/([^/]+)/")


def groups_by_node_name(groups: Sequence[NodeGroup], nodes: Sequence[Node]) -> dict[str, str]:
    """The short name of the group of each node that is named after it."""
    stems = {_stem(group) for group in groups}
    found = {}
    for node in nodes:
        # AKS appends six characters, others a dash and a few, and Cluster API does that twice.
        shorter = node.name.rpartition("-")[0]
        prefixes = node.name[:-6], shorter, shorter.rpartition("-")[0]
        if stem := next((each for each in prefixes if each in stems), None):
            found[node.name] = stem
    return found


def match_groups(
    groups: Sequence[NodeGroup], pools: Sequence[NodePool]
) -> dict[NodePool, list[NodeGroup]]:
    stems = {pool: groups_by_node_name(groups, pool.nodes) for pool in pools}
    found: dict[NodeGroup, NodePool] = {}
    by_name = _pools_by_name(stems)
    for group in groups:
        forms = (re.fullmatch(form, _stem(group)) for form in _CLOUD_NAMES)
        if pool := next((by_name[each[1]] for each in forms if each and each[1] in by_name), None):
            found[group] = pool
    siblings = {_on_gke(group): pool for group, pool in found.items() if _on_gke(group)}
    for group in (group for group in groups if group not in found):
        if pool := siblings.get(_on_gke(group)):
            found[group] = pool
    for group in (group for group in groups if group not in found and group.size != 0):
        others = [each for each in groups if each not in found and each is not group]
        if pool := _only_possible_pool(group, others, set(pools) - set(found.values())):
            found[group] = pool
    matched = defaultdict(list)
    for group, pool in found.items():
        matched[pool].append(group)
    return {
        pool: [replace(each, zone=_zone(each, pool, stems[pool])) for each in own]
        if own[1:]
        else own
        for pool, own in matched.items()
    }


def with_groups(pool: NodePool, groups: Sequence[NodeGroup]) -> Json:
    """The pool's manifest. An `autoscale` that somebody wrote or removed stays as it is, until the
    bounds in the input change."""
    if _bounds(pool.node_groups) == _bounds(groups):
        return pool.manifest
    spec: Json = {"nodeGroups": [_as_written(group) for group in groups]}
    if pool.node_groups or not pool.autoscale:
        least, most = sum(each.min for each in groups), sum(each.max for each in groups)
        spec |= {"count": pool.count, "autoscale": {"min": least, "max": most}}
    if pool.zones and pool.nodes:
        zones = (*pool.zones, *(group.zone for group in groups if group.zone))
        spec["zones"] = list(dict.fromkeys(zones))
    return merge_patch(pool.manifest, {"spec": spec})


def _bounds(groups: Sequence[NodeGroup]) -> set[tuple[str, int, int]]:
    return {(group.name, group.min, group.max) for group in groups}


def _as_written(group: NodeGroup) -> Json:
    return {key: value for key, value in asdict(group).items() if value or key in ("min", "max")}


def _stem(group: NodeGroup) -> str:
    return group.name.rpartition("/")[2].removesuffix("-grp")


def _on_gke(group: NodeGroup) -> str:
    """What a pool's groups, one in each zone, have in common. An empty one is known only by it."""
    stem = _stem(group)
    return stem.rpartition("-")[0] if stem.startswith(("gke-", "gk3-")) else ""


def _pools_by_name(stems: dict[NodePool, dict[str, str]]) -> dict[str, NodePool]:
    """By every name that a group may go by. The surer kinds of name come later, and win."""
    return (
        {pool.meta.name: pool for pool in stems}
        | {name: pool for pool in stems if (name := group_name(pool.node_labels))}
        | {stem: pool for pool, by_node in stems.items() for stem in by_node.values()}
        | {_stem(group): pool for pool in stems for group in pool.node_groups}
    )


def _only_possible_pool(
    group: NodeGroup, others: list[NodeGroup], pools: set[NodePool]
) -> NodePool | None:
    """A group that is made by hand may have any name. Its size can still single out its nodes."""

    def may_be(each: NodeGroup, pool: NodePool) -> bool:
        size = len(pool.nodes)
        return each.min <= size <= each.max if each.size is None else size == each.size

    possible = [
        pool
        for pool in pools
        if pool.nodes and may_be(group, pool)
        if not is_control_plane(pool.nodes[0]) and not _is_karpenters(pool)
    ]
    words = f"-{re.sub(r'[^a-z0-9]+', '-', _stem(group).lower())}-"
    if len(named := [pool for pool in possible if f"-{pool.meta.name}-" in words]) == 1:
        return named[0]
    is_alone = len(possible) == 1 and not any(may_be(each, possible[0]) for each in others)
    return possible[0] if is_alone else None


def _is_karpenters(pool: NodePool) -> bool:
    return any(key.startswith("karpenter.sh/") for key in pool.node_labels)


def _zone(group: NodeGroup, pool: NodePool, stems: dict[str, str]) -> str | None:
    if in_url := _ZONE_IN_URL.search(group.name):
        return in_url[1]
    zones = {zone_of(node) for node in pool.nodes if stems.get(node.name) == _stem(group)}
    return zones.pop() if len(zones) == 1 else None
