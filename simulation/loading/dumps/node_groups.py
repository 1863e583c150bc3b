"""`--fold-nodes`: groups similar nodes into pools, renames them, and updates what names them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import count, zip_longest
from typing import Any

from simulation.kinds import KINDS, KUBESIM_API_VERSION
from simulation.loading.formats.traces import GPU_MODEL_LABEL
from simulation.loading.inventory import Inventory
from simulation.model.nodes import Node
from simulation.model.objects import ApiObject, Json
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.quantities import format_amount, is_bytes
from simulation.model.selectors import HOSTNAME_LABEL, ZONE_LABEL

_NAMING_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "karpenter.sh/nodepool",
    "node.kubernetes.io/instance-type",
    GPU_MODEL_LABEL,
)
_NODE_NAME_KEYS = ("nodeName", HOSTNAME_LABEL, "volume.kubernetes.io/selected-node")
# Machines of one type report memory that differs by a few pages.
_SIZE_STEP_BYTES = 64 * 2**20


def group_into_pools(inventory: Inventory) -> None:
    nodes = [obj for obj in inventory.objects if isinstance(obj, Node)]
    changing = {node.name for node in nodes if node.at_ms}
    groups: dict[Hashable, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.name not in changing and node.ready == "True" and not node.unschedulable:
            groups[_group_key(node)].append(node)

    taken = {obj.meta.name for obj in inventory.objects if obj.meta.kind == "NodePool"}
    taken |= {node.name.rpartition("-")[0] for node in nodes}
    changes: dict[ApiObject, ApiObject | None] = {}
    names = {}
    for members in (
        each for group in groups.values() for each in _split_by_zone(group) if each[1:]
    ):
        name = _pool_name(members[0], taken)
        changes |= dict.fromkeys(members)
        changes[members[0]] = inventory.derive(_pool(name, members), members[0])
        for index, node in enumerate(members):
            names[node.name] = names[node.labels.get(HOSTNAME_LABEL, node.name)] = f"{name}-{index}"
        message = "Alike nodes were folded into pools: they are renamed, and hold no images"
        inventory.diagnostics.warn(message, f"{name} of {len(members):,}")
    inventory.replace_objects(changes)
    _rename_everywhere(inventory, names)


def _shared_labels(node: Node) -> Json:
    identifying = (node.name, node.labels.get(HOSTNAME_LABEL))
    return {
        key: value
        for key, value in node.labels.items()
        if key != ZONE_LABEL and value not in identifying
    }


def _group_key(node: Node) -> Hashable:
    sizes = {
        resource: round(amount / _SIZE_STEP_BYTES) if is_bytes(resource) else amount
        for resource, amount in node.allocatable.items()
    }
    labels = _shared_labels(node)
    return (
        frozenset(sizes.items()),
        frozenset(labels.items()),
        node.taints,
        ZONE_LABEL in node.labels,
    )


def _split_by_zone(nodes: list[Node]) -> Iterator[list[Node]]:
    """A pool spreads its nodes evenly over zones, so zones of uneven size get a pool each."""
    by_zone = defaultdict(list)
    for node in nodes:
        by_zone[node.labels.get(ZONE_LABEL)].append(node)
    zones = sorted(by_zone.values(), key=len, reverse=True)
    if len(zones[0]) - len(zones[-1]) > 1:
        yield from zones
    else:
        yield [node for turn in zip_longest(*zones) for node in turn if node]


def _pool_name(node: Node, taken: set[str]) -> str:
    label = next(filter(None, map(node.labels.get, _NAMING_LABELS)), "")
    stem = re.sub(r"[^a-z0-9]+", "-", label.lower())[:40].strip("-") or "pool"
    candidates = (f"{stem}.{number}" if number > 1 else stem for number in count(1))
    name = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(name)
    return name


def _pool(name: str, nodes: list[Node]) -> Json:
    first = nodes[0]
    zones = dict.fromkeys(node.labels.get(ZONE_LABEL) for node in nodes)
    spec = {
        "count": len(nodes),
        "allocatable": {
            resource: format_amount(resource, min(node.allocatable[resource] for node in nodes))
            for resource in first.allocatable
        },
        "zones": [zone for zone in zones if zone] or None,
        "labels": _shared_labels(first) or None,
        "taints": [taint.to_manifest() for taint in first.taints] or None,
    }
    return {
        "apiVersion": KUBESIM_API_VERSION,
        "kind": "NodePool",
        "metadata": {"name": name},
        "spec": spec,
    }


def _rename_everywhere(inventory: Inventory, names: dict[str, str]) -> None:
    changes: dict[ApiObject, ApiObject] = {}
    is_unaffected: dict[PodTemplate, bool] = {}
    for obj in inventory.objects:
        if isinstance(obj, PodObject):
            if (template := obj.template) not in is_unaffected:
                is_unaffected[template] = _renamed(template.manifest, names) == template.manifest
            if is_unaffected[template]:
                if obj.node_name in names:
                    changes[obj] = _moved(obj, names[obj.node_name])
                continue
        manifest = _renamed(obj.manifest, names)
        if obj.meta.kind == "CSINode" and obj.meta.name in names:
            manifest["metadata"]["name"] = names[obj.meta.name]
        if manifest != obj.manifest:
            changes[obj] = inventory.derive(manifest, obj)
    inventory.replace_objects(changes)
    if inventory.scenario and inventory.settings.events:
        body = inventory.scenario.body
        events = [_renamed_event(event, names) for event in body["spec"]["events"]]
        inventory.set_scenario(body | {"spec": body["spec"] | {"events": events}})


def _moved(pod: PodObject, node_name: str) -> PodObject:
    manifest = pod.manifest | {"spec": pod.manifest["spec"] | {"nodeName": node_name}}
    return replace(pod, node_name=node_name, manifest=manifest)


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _renamed(each, names) for key, each in value.items()}
    for key in (*_NODE_NAME_KEYS, *(["name"] if value.get("kind") == "Node" else [])):
        if isinstance(value.get(key), str):
            copy[key] = names.get(value[key], value[key])
    if value.get("key") in (HOSTNAME_LABEL, "metadata.name") and isinstance(
        value.get("values"), list
    ):
        copy["values"] = [names.get(str(each), each) for each in value["values"]]
    return copy


def _renamed_event(event: Json, names: dict[str, str]) -> Json:
    renamed: Json = _renamed(event, names)
    for key, value in event.items():
        kind, _, name = str(value).partition("/")
        if key != "image" and KINDS.input_named(kind) is KINDS["Node"] and name in names:
            renamed[key] = f"node/{names[name]}"
    return renamed
