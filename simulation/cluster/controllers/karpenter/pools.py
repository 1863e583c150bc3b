"""The NodePools, each with its choices as its node class and the DaemonSets now make them."""

from collections.abc import Iterator
from contextlib import suppress

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.autoscaling.lost_zones import is_lost
from simulation.cluster.controllers.karpenter.choices import Choices
from simulation.cluster.controllers.karpenter.needs import (
    ANY_SOFT_TAINT,
    NeedsReader,
    alternatives_of,
)
from simulation.cluster.controllers.karpenter.offerings import Offerings, union
from simulation.cluster.controllers.karpenter.provider import Provider
from simulation.cluster.controllers.karpenter.topology import NodeFilter
from simulation.cluster.controllers.workloads.daemon_set import DaemonSetController
from simulation.cluster.core import Cluster
from simulation.model.instance_types import INSTANCE_TYPE_LABEL, ON_DEMAND, InstanceType
from simulation.model.karpenter import POOL_KIND, KarpenterPool, NodeClass, NodeSource
from simulation.model.objects import ApiObject
from simulation.model.quantities import Amounts
from simulation.model.selectors import ZONE_LABEL, Labels, Operator
from simulation.model.shapes import PodShape
from simulation.model.times import MINUTE_MS

SOURCE = "karpenter"

# For this long after a spot node is taken back, no other is bought of that type in that zone.
_INTERRUPTED_MS = 3 * MINUTE_MS
_PROVIDERS = ("karpenter.k8s.", "karpenter.azure.com/", "eks.amazonaws.com/instance-", "topology.")
_ADD_ON_RESOURCES = ("vpc.amazonaws.com/", "aws.amazon.com/neuroncore", "habana.ai/")
_NO_CLASS = (
    "The input lacks a Karpenter NodePool's node class, so its nodes are taken to have the "
    "default pod limit, reservations and disk"
)


def daemon_sets(cluster: Cluster) -> list[DaemonSetController]:
    found = (cluster.store.controllers[obj.meta.key] for obj in cluster.store.of_kind("DaemonSet"))
    return [each for each in found if isinstance(each, DaemonSetController)]


class Pools:
    """`first` has each pool and node class as it was at first, which is how a dump shows it."""

    def __init__(self, cluster: Cluster, needs: NeedsReader) -> None:
        self._cluster, self._needs = cluster, needs
        self._provider = Provider(cluster)
        self.offerings = Offerings(self._provider)
        self.by_name: dict[str, KarpenterPool] = {}
        self.first: dict[str, ApiObject] = {}
        self.changed_ms = 0
        self._choices: list[Choices] | None = None
        self._interrupted: list[tuple[int, int]] = []

    def changed(self) -> None:
        pools = self._cluster.store.of_kind(POOL_KIND)
        self.by_name = {
            pool.meta.name: pool
            for pool in pools
            if isinstance(pool, KarpenterPool) and not pool.is_static
        }
        self._choices, self.changed_ms = None, self._cluster.clock.now_ms

    def node_class(self, source: NodeSource) -> NodeClass | None:
        found = self._cluster.store.objects.get(source.template.node_class)
        return found if isinstance(found, NodeClass) else None

    def why_not_ready(self, pool: KarpenterPool) -> str | None:
        key, node_class = pool.template.node_class, self.node_class(pool)
        if node_class is None:
            return f"its node class, {key}, was deleted" if key in self.first else None
        if node_class.is_windows:
            what, instead = "A Karpenter NodePool for Windows", "it launches no nodes"
            self._cluster.reports.not_simulated(pool.meta.key, what, instead)
            return "Windows nodes are not simulated"
        return None if node_class.is_ready else f"its node class, {key}, is not ready"

    def choices(self) -> list[Choices]:
        """Of the pools that are ready, in the order in which they are tried."""
        asked = self._needs.asked
        for each in self._choices or ():
            if any(len(asked.get(key, ())) != count for key, count in each.open_labels.items()):
                self._choices = None
        if self._choices is None:
            pools = sorted(self.by_name.values(), key=lambda each: (each.weight, each.meta.name))
            ready = (pool for pool in reversed(pools) if not self.why_not_ready(pool))
            self._choices = list(map(self.choices_of, ready))
        return self._choices

    def choices_of(self, source: NodeSource) -> Choices:
        node_class = self.node_class(source)
        first_pool = self.first.get(source.meta.key)
        is_as_dumped = (
            isinstance(first_pool, KarpenterPool)
            and self.first.get(first_pool.template.node_class) is node_class
        )
        like_pool = source.meta.name if is_as_dumped else ""
        sizes = [self._provider.size(each, node_class, like_pool) for each in self.offerings.types]
        daemons, zones = list(self._daemons()), node_class.zones if node_class else {}
        choices = Choices(source, self.offerings, sizes, daemons, self._needs.asked, zones)
        if isinstance(source, KarpenterPool):
            self._report_gaps(choices, node_class)
        return choices

    def implied_labels(self, machine: InstanceType | None, zone: str | None) -> Labels:
        own = self._provider.type_labels(machine) if machine else {}
        return {**own, **self._provider.place_labels(zone, ON_DEMAND)}

    def report_unknown_resources(self, requests: Amounts) -> None:
        """An add-on may give real nodes a resource that the catalogue knows nothing of."""
        for name in requests if self._provider.is_built_in else ():
            if name.startswith(_ADD_ON_RESOURCES):
                what = f"The resource {name} of Karpenter's new nodes"
                instead = "only a type of which the pool has a node in the input can have it"
                self._cluster.reports.not_simulated(SOURCE, what, instead)

    def unavailable(self) -> int:
        """The offerings that cannot be had now."""
        now_ms, zones = self._cluster.clock.now_ms, self.offerings.in_zone
        self._interrupted = [each for each in self._interrupted if each[0] > now_ms]
        lost = (bits for zone, bits in zones.items() if is_lost(self._cluster, zone))
        return union(lost) | union(bits for _, bits in self._interrupted)

    def note_interruption(self, labels: Labels) -> int:
        """Gives the time from which such a node is sold again."""
        bits = self.offerings.spot
        for key in (INSTANCE_TYPE_LABEL, ZONE_LABEL):
            if key in labels:
                bits &= self.offerings.by_label.get(key, {}).get(labels[key], 0)
        until_ms = self._cluster.clock.now_ms + _INTERRUPTED_MS
        self._interrupted.append((until_ms, bits))
        return until_ms

    def _daemons(self) -> Iterator[tuple[PodShape, NodeFilter]]:
        for daemon_set in daemon_sets(self._cluster):
            with suppress(Refused):
                shape = daemon_set.shape()
                tolerations = (*shape.tolerations, ANY_SOFT_TAINT)
                yield shape, self._needs.filter((alternatives_of(shape),), tolerations)

    def _report_gaps(self, choices: Choices, node_class: NodeClass | None) -> None:
        """Says what the real cloud knows of this pool, and the input does not."""
        reports, source, key = self._cluster.reports, choices.source, choices.source.meta.key
        if node_class is None and source.template.node_class and self._provider.is_built_in:
            reports.assume("karpenter_node_class", _NO_CLASS, key)
        if self._provider.is_built_in and not (node_class and node_class.zones):
            zones = ", ".join(sorted(choices.values(ZONE_LABEL, choices.options)))
            reports.assume("karpenter_zones", f"Karpenter's nodes are taken to be in {zones}", key)
        known = self.offerings.by_label
        for each in source.requirements.requirements:
            if each.key not in known and each.key.startswith(_PROVIDERS):
                what = f"A requirement on {each.key}, a label that no instance type here has,"
                reports.not_simulated(key, what, "every type is taken to meet it")
            elif self._provider.is_built_in and each.operator is Operator.IN:
                is_type = each.key == INSTANCE_TYPE_LABEL or each.key.endswith("-family")
                lacked = [v for v in each.values if v not in known.get(each.key, each.values)]
                if lacked and is_type:
                    what = f"A type that the catalogue lacks ({', '.join(lacked[:5])})"
                    reports.not_simulated(key, what, "Karpenter chooses among the others")
        if not choices.is_possible(choices.options):
            message = "NodePool requirements filtered out all compatible available instance types"
            reports.event(key, "NoCompatibleInstanceTypes", message, source=SOURCE, warning=True)
            reports.warn("No instance type meets a Karpenter NodePool's requirements", key)
