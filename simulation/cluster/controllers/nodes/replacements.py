"""Starts the node that takes another's place, as the group that owns the old one would."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.assumptions import Assumptions
from simulation.cluster.controllers.nodes.csi_nodes import CsiNodes
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.core import Cluster, LiveNode, LivePod, NodePhase, Stage
from simulation.kinds import KINDS
from simulation.model.karpenter import NODE_POOL_LABEL, active_pools
from simulation.model.node_groups import is_passing
from simulation.model.nodes import Node
from simulation.model.objects import Meta, merge_patch, object_key
from simulation.model.selectors import HOSTNAME_LABEL, POOL_LABEL
from simulation.model.upgrades import REPLACES, replacement_name

_BOOT = (
    "A new node in place of a dumped one is taken to be ready at once: "
    "give the real time as `bootTime` in the upgrade event, or in the Scenario's spot"
)
_KEPT_STATUS = ("capacity", "allocatable", "nodeInfo")


class Replacements:
    """A new node is in the old one's zone, and has a name that no node has had: a volume or a
    pod that is tied to the old machine by name must not find it again."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._karpenters = cluster.foresight.read(
            lambda given: active_pools(given.objects, given.settings.karpenter)
        )
        self._successors: dict[LiveNode, LiveNode] = {}
        self._generations: dict[str, tuple[str, int]] = {}  # A copy's first ancestor, and number.

    def pool_of(self, node: LiveNode) -> PoolController | None:
        key = object_key("NodePool", "", node.spec.labels.get(POOL_LABEL, ""))
        pool = self._cluster.store.controllers.get(key)
        return pool if isinstance(pool, PoolController) and pool.has(node) else None

    def is_left_to_karpenter(self, node: LiveNode) -> bool:
        """Karpenter starts a node only for pods that need one."""
        return node.spec.labels.get(NODE_POOL_LABEL) in self._karpenters and not self.pool_of(node)

    def launch(
        self, old: LiveNode, boot_ms: int | None, *, remove: bool = False
    ) -> LiveNode | None:
        """The node that replaces `old`, unless its group wants none. Asking again gives the same.

        With `remove`, the old node is removed first.
        """
        pool, new = self.pool_of(old), self._successors.get(old)
        is_wanted = not (self.is_left_to_karpenter(old) or (pool and pool.is_leaving(old)))
        limits = self._cluster.component(CsiNodes).limits_of(old)
        static_pods = [pod for pod in old.pods.values() if pod.blueprint.spec.mirror]
        number = pool.succeed(old) if pool and is_wanted and not new else 0
        if remove:
            self._cluster.nodes.remove(old)
        if new or not is_wanted:
            return new
        if pool:
            if boot_ms is not None:
                self._cluster.component(Assumptions).timed_boots.add(pool.obj.node_name(number))
            boot_ms = pool.obj.boot_ms if boot_ms is None else boot_ms
            new = pool.add_node(number, boot_ms, _succeeding(pool.obj.node(number), old))
        else:
            if boot_ms is None:
                self._cluster.reports.assume("boot_time", _BOOT, old.key)
            spec = _succeeding(_copy(old.spec, self._next_name(old.name)), old)
            new = self._cluster.nodes.add(spec, boot_ms or 0)
            self._cluster.component(CsiNodes).register(new, limits)
        self._successors[old] = new
        clock = self._cluster.clock
        for pod in static_pods:
            joins_ms = clock.now_ms + (boot_ms or 0)
            clock.call_at(joins_ms, Stage.NODES, self._start_static_pod, (pod, old, new))
        return new

    def _start_static_pod(self, copied: tuple[LivePod, LiveNode, LiveNode]) -> None:
        """It is on the machine's image, as kube-proxy is on GKE."""
        pod, old, new = copied
        if new.phase is NodePhase.RUNNING:
            name = f"{pod.name.removesuffix(f'-{old.name}')}-{new.name}"
            owner = {"apiVersion": "v1", "kind": "Node", "name": new.name, "controller": True}
            patch = {"metadata": {"ownerReferences": [owner]}, "spec": {"nodeName": new.name}}
            with suppress(Refused):  # As when a quota refuses its mirror.
                self._cluster.pods.create(pod.blueprint.template, name, patch=patch)

    def cancel(self, old: LiveNode) -> None:
        """The old node stays after all, and counts in its pool again."""
        self._successors.pop(old, None)
        if pool := self.pool_of(old):
            pool.keep(old)

    def _next_name(self, old_name: str) -> str:
        first, last = self._generations.get(old_name, (old_name, 0))
        for number in count(last + 1):
            name = replacement_name(first, number)
            if name not in self._cluster.nodes.by_name and name not in self._generations:
                break
        self._generations[name] = first, number
        return name


def _succeeding(new: Node, old: LiveNode) -> Node:
    patch = {"metadata": {"annotations": {REPLACES: old.name}}}
    return replace(new, manifest=merge_patch(new.manifest, patch))


def _copy(old: Node, name: str) -> Node:
    """The same machine, fresh: healthy, with no images, and with no taint that was passing."""
    own_names = (old.name, old.labels.get(HOSTNAME_LABEL))
    labels = {key: name if value in own_names else value for key, value in old.labels.items()}
    taints = tuple(taint for taint in old.taints if not is_passing(taint))
    status = old.manifest.get("status") or {}
    manifest = KINDS["Node"].type_meta | {
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [taint.to_manifest() for taint in taints]},
        "status": {key: status[key] for key in _KEPT_STATUS if key in status},
    }
    return Node(
        meta=Meta("Node", name, labels=labels),
        manifest=manifest,
        allocatable=old.allocatable,
        taints=taints,
        price_per_hour=old.price_per_hour,
        price_assumptions=old.price_assumptions,
    )
