"""NodeClaims: it launches nodes, adopts those of the input, and shows the status of both."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import median_low

from simulation.cluster.controllers.karpenter.domains import Draft
from simulation.cluster.controllers.karpenter.manifests import (
    claim_manifest,
    condition,
    new_node,
    quantities,
)
from simulation.cluster.controllers.karpenter.offerings import lowest, members
from simulation.cluster.controllers.karpenter.pools import SOURCE, Pools
from simulation.cluster.controllers.karpenter.tracking import Claim, TrackedNode, Tracker
from simulation.cluster.controllers.nodes.csi_nodes import CsiNodes
from simulation.cluster.core import Cluster
from simulation.loading.fields import Fields, Validation, dig
from simulation.loading.readers.resources import read_amounts
from simulation.model.instance_types import SPOT, instance_type_of
from simulation.model.karpenter import (
    CLAIM_KIND,
    DEFAULT_BOOT_MS,
    NODE_POOL_LABEL,
    NODES,
    KarpenterPool,
    NodeClaim,
    NodeClass,
    NodeSource,
)
from simulation.model.nodes import Node
from simulation.model.objects import Meta, object_key
from simulation.model.quantities import Amounts
from simulation.model.randomness import random_stream
from simulation.model.selectors import HOSTNAME_LABEL, ZONE_LABEL, Labels
from simulation.model.times import format_duration, timestamp

_NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_LONGEST_PREFIX = 57
_BOOT = (
    f"A node of Karpenter's is taken to be ready {format_duration(DEFAULT_BOOT_MS)} after it is "
    "launched: give the real time as `karpenter.bootTime` in the Scenario"
)
_SPOT_CHOICE = (
    "Karpenter is taken to get the cheapest spot type that would do. "
    "A real cloud also weighs how much it has of each"
)


class Claims:
    """`nodes` has the node of each NodeClaim, by the claim's name."""

    def __init__(
        self, cluster: Cluster, tracker: Tracker, pools: Pools, boot_ms: int | None
    ) -> None:
        self._cluster, self._tracker, self._pools = cluster, tracker, pools
        self._random = random_stream(cluster.settings.seed, "karpenter")
        self.nodes: dict[str, TrackedNode] = {}
        dumped = cluster.foresight.objects(NodeClaim)
        self._names = {obj.meta.name for obj in (*dumped, *cluster.foresight.objects(Node))}
        self._attach_limits: dict[str | None, Mapping[str, int]] = {}
        boots = [obj.boot_ms for obj in dumped if obj.boot_ms]
        self._boot_ms = median_low(boots) if boot_ms is None and boots else boot_ms

    def launch(self, draft: Draft, why: str) -> TrackedNode:
        """Buys the cheapest offering that is left. The seed chooses among its zones."""
        cluster, choices, source = self._cluster, draft.choices, draft.choices.source
        offerings, bit = choices.offerings, lowest(draft.options)
        machine, cheapest = offerings[bit]
        same_type = members(draft.options & offerings.of_type[offerings.type_number(bit)])
        bit = self._random.choice(
            [
                each
                for each in same_type
                if replace(offerings[each][1], zone=cheapest.zone) == cheapest
            ]
        )
        offering, size = offerings[bit][1], choices.sizes[offerings.type_number(bit)]
        name = source.meta.name if isinstance(source, NodeClaim) else self._new_name(choices.name)
        own = {key: next(choices.values(key, draft.options), None) for key in choices.own_labels}
        labels = {
            key: value
            for key, value in own.items()
            if value is not None and not draft.options & choices.own_labels[key].get(None, 0)
        }
        labels |= offerings.labels(bit)
        spec = new_node(name, labels | {HOSTNAME_LABEL: name}, source.template, size, offering)
        if self._boot_ms is None:
            cluster.reports.assume("karpenter_boot_time", _BOOT, source.meta.key)
        if offering.capacity_type == SPOT:
            cluster.reports.assume("karpenter_spot", _SPOT_CHOICE, source.meta.key)
        live = cluster.nodes.add(spec, DEFAULT_BOOT_MS if self._boot_ms is None else self._boot_ms)
        cluster.component(CsiNodes).register(live, self._attach_limits.get(machine.name, {}))
        node = self._tracker.node_changed(live)
        requests = choices.with_daemons(draft.requests, offerings.type_number(bit))
        self._own(node, self._claim_from(source, name, labels, requests), size.capacity)
        place = f" in {offering.zone}" if offering.zone else ""
        price = f"{offering.capacity_type}{place} at {offering.price_per_hour:.4g} an hour"
        message = f"Launched {machine.name}, {price}, {why}"
        cluster.reports.event(live.key, "Launched", message, source=SOURCE)
        return node

    def adopt(self) -> list[NodeClaim]:
        """Pairs the input's nodes with its NodeClaims. Gives the claims that have yet to launch.

        A node that has a pool's label and no NodeClaim is given one.
        """
        store = self._cluster.store
        free = [node for node in self._tracker.nodes.values() if node.claim is None]
        by_name = {node.live.name: node for node in free}
        by_id = {dig(node.live.spec.manifest, "spec").get("providerID"): node for node in free}
        unlaunched = []
        for obj in store.of_kind(CLAIM_KIND):
            if not isinstance(obj, NodeClaim) or obj.meta.name in self.nodes:
                continue
            node = by_name.get(obj.node_name) or (obj.provider_id and by_id.get(obj.provider_id))
            if node and node.claim is None:
                self._adopt(node, obj)
            elif obj.node_name or obj.is_deleting or obj.meta.name in self._cluster.nodes.by_name:
                text = "A NodeClaim whose node is not in the input is left out"
                self._cluster.reports.warn(text, obj.meta.key)
                store.delete(obj.meta.key)
            else:
                unlaunched.append(obj)
        for node in free:
            labels = node.live.spec.labels
            if node.claim is None and (
                pool := self._pools.by_name.get(labels.get(NODE_POOL_LABEL, ""))
            ):
                self._adopt(node, self._claim_from(self._as_made(pool), node.live.name, labels, {}))
        return unlaunched

    def forget(self, node: TrackedNode) -> None:
        if node.claim and self.nodes.pop(node.claim.obj.meta.name, None):
            self._cluster.store.delete(node.claim.obj.meta.key)

    def show(self, node: TrackedNode) -> None:
        """Records a claim's status, where a condition keeps the time of its last change."""
        claim, cluster = node.claim, self._cluster
        assert claim is not None
        now = timestamp(cluster.settings.start, cluster.clock.now_ms)
        joined = ("Unknown", "AwaitingReconciliation") if node.is_booting else ("True", "")
        states = {"Launched": ("True", "")} | dict.fromkeys(
            ("Registered", "Initialized", "Ready"), joined
        )
        if claim.drift:
            states["Drifted"] = "True", claim.drift
        before = {each["type"]: each for each in claim.status.get("conditions", ())}
        claim.status = {
            "nodeName": None if node.is_booting else node.live.name,
            "capacity": quantities({k: v for k, v in claim.capacity.items() if k != NODES}),
            "allocatable": quantities(node.live.spec.allocatable),
            "conditions": [
                condition(name, *states[name], now, before.get(name)) for name in states
            ],
        }
        patch = {"metadata": {"labels": dict(claim.labels)}, "status": claim.status}
        cluster.store.patch_status(claim.obj.meta.key, patch)

    def show_pools(self) -> None:
        start = timestamp(self._cluster.settings.start, 0)
        for name, pool in self._pools.by_name.items():
            usage, problem = self._tracker.usage[name], self._pools.why_not_ready(pool)
            ready = ("False", "NodeClassNotReady") if problem else ("True", "")
            status = {
                "nodes": usage[NODES],
                "resources": quantities({"cpu": 0, "memory": 0, NODES: 0, **usage}),
                "conditions": [condition("Ready", *ready, start, None)],
            }
            self._cluster.store.patch_status(pool.meta.key, {"status": status})

    def _adopt(self, node: TrackedNode, obj: NodeClaim) -> None:
        spec, cluster = node.live.spec, self._cluster
        status = Fields(dig(spec.manifest, "status"), Validation())
        name = instance_type_of(spec.labels)
        machine = next((each for each in self._pools.offerings.types if each.name == name), None)
        capacity = read_amounts(status, "capacity") or (
            machine.capacity if machine else spec.allocatable
        )
        self._attach_limits[name] = cluster.component(CsiNodes).limits_of(node.live)
        # Somebody who writes a node leaves out the labels that follow from its type and zone.
        labels = self._pools.implied_labels(machine, spec.labels.get(ZONE_LABEL))
        self._own(node, obj, capacity, {**labels, **obj.meta.labels, **spec.labels})
        if spec.price_per_hour is None:
            what = "Consolidation of a node whose instance type has no price here"
            cluster.reports.not_simulated(node.live.key, what, "it goes only once it is empty")

    def _own(
        self, node: TrackedNode, obj: NodeClaim, capacity: Amounts, labels: Labels | None = None
    ) -> None:
        is_adopted, labels = labels is not None, labels or node.live.spec.labels
        name = labels.get(NODE_POOL_LABEL, "")
        source: NodeSource | None = self._pools.by_name.get(name)
        node_class = source and self._pools.node_class(source)
        if source and is_adopted and not self._cluster.clock.now_ms:
            source = self._as_made(source)
            first = self._pools.first.get(source.template.node_class)
            node_class = first if isinstance(first, NodeClass) else None
        claim = Claim(
            obj=obj,
            pool=name,
            labels={key: value for key, value in labels.items() if key != HOSTNAME_LABEL},
            capacity={**capacity, NODES: 1},
            made_from=source.template if source else None,
            class_spec=dig(node_class.manifest, "spec") if node_class else None,
            created_ms=self._cluster.clock.now_ms - obj.age_ms,
        )
        self._tracker.own(node, claim)
        self.nodes[obj.meta.name] = node
        if obj.meta.key not in self._cluster.store.objects:
            self._cluster.store.put(obj)
        self.show(node)

    def _as_made(self, pool: NodeSource) -> NodeSource:
        """A dump's nodes are from the dump's pool, even if a manifest is applied over that."""
        first = self._pools.first[pool.meta.key]
        return (
            first if isinstance(first, KarpenterPool) and not self._cluster.clock.now_ms else pool
        )

    def _claim_from(
        self, source: NodeSource, name: str, labels: Labels, requests: Amounts
    ) -> NodeClaim:
        if isinstance(source, NodeClaim):
            return source
        return NodeClaim(
            meta=Meta(CLAIM_KIND, name, labels=labels, annotations=source.template.annotations),
            manifest=claim_manifest(source, name, labels, requests),
            template=source.template,
            requirements=source.requirements,
            min_values=source.min_values,
            requests=requests,
        )

    def _new_name(self, pool: str) -> str:
        """Never one that a node has had, which a volume or a pod might still name."""
        while True:
            name = f"{pool[:_LONGEST_PREFIX]}-{''.join(self._random.choices(_NAME_LETTERS, k=5))}"
            is_taken = object_key(CLAIM_KIND, "", name) in self._cluster.store.objects
            if not (is_taken or name in self._names or name in self._cluster.nodes.by_name):
                self._names.add(name)
                return name
