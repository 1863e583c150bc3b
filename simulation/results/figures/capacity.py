"""The demand for resources in a run, and how it was met. Plans and headroom rest on this."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from simulation.journal import NONE, Cause, RowKind
from simulation.model.objects import Json
from simulation.model.quantities import PODS
from simulation.model.room import Room
from simulation.model.selectors import HOSTNAME_LABEL, ZONE_LABEL
from simulation.results.figures.end_state import has_claims
from simulation.results.figures.peaks import Peak, covering_peaks, peak_of, placement
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Floats, Groups, flags, ints, numbered, sums
from simulation.results.index.intervals import Intervals, StepFunction
from simulation.results.index.nodes import labels_of
from simulation.results.index.objects import split_key
from simulation.results.index.pods import DISRUPTED, controller_key

# By resource, with GPUs in thousandths.
Demand = dict[str, float]

_MIRROR = "kubernetes.io/config.mirror"


class NodeShare(NamedTuple):
    """A node at one instant. Losing either of two with the same `equivalence_key` is the same.

    `share` is the largest part of any of the cluster's resources that its pods request.
    """

    name: str
    zone: str | None
    share: float
    equivalence_key: object


def _kind(key: str | None) -> str | None:
    return split_key(key)[1] if key else None


def _is_daemon(template: Json) -> bool:
    return _kind(controller_key(template["manifest"])) == "daemonset"


def _is_mirror(template: Json) -> bool:
    return _MIRROR in (template["manifest"]["metadata"].get("annotations") or ())


def _is_zonal(template: Json) -> bool:
    """Whether its pods may have to be replaced in the same zone."""
    return ZONE_LABEL in placement(template) or has_claims(template)


class Capacity:
    """Pods that come and go with their node, a DaemonSet's and mirror pods, are not demand."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._journal, self._pods, self._nodes = index.journal, index.pods, index.nodes
        templates = self._pods.templates
        self._requests = templates.requests
        self._daemon = flags(map(_is_daemon, templates.values))
        self._movable = ~self._daemon & ~flags(map(_is_mirror, templates.values))
        self._resources = self._requests.resources()

    @cached_property
    def _wanting(self) -> Intervals:
        pods = self._pods
        wanting = pods.versions.within(pods.created, pods.ending)
        return wanting[self._movable[wanting.value]]

    @cached_property
    def _demand(self) -> dict[str, StepFunction]:
        wanting = self._wanting
        return {
            name: wanting.total(self._requests[name][wanting.value]) for name in self._resources
        }

    def peak_demand(self) -> Demand:
        """The most of each resource that was wanted at once, by pods that waited too."""
        return {name: float(steps.values.max()) for name, steps in self._demand.items()}

    @cached_property
    def _most_allocatable(self) -> Demand:
        members, allocatable = self._nodes.members, self._nodes.allocatable
        return {
            name: float(members.total(allocatable[name][members.value]).values.max())
            for name in self._resources
        }

    def peak_ms(self) -> Peak:
        """That of the demand for the scarcest resource."""

        def scarcity(name: str) -> tuple[bool, float]:
            capacity, wanted = self._most_allocatable[name], self._demand[name].values.max()
            return bool(name != PODS and wanted > 0), wanted / capacity if capacity else 0

        if not self._resources:
            return Peak(0, None)
        return peak_of(self._demand[max(self._resources, key=scarcity)])

    def peaks(self) -> list[Peak]:
        """`peak_ms`, and then those of other resources and of pods with rules of their own."""
        wanting, sorts = self._wanting, dict[str, int]()
        templates = self._pods.templates.values
        sort = ints(sorts.setdefault(placement(each), len(sorts)) for each in templates)
        sort = sort[wanting.value]
        parts = [wanting[sort == each] for each in np.unique(sort)] if len(sorts) > 1 else []
        demands = [
            (part.total(self._requests[name][part.value]), capacity)
            for name, capacity in self._most_allocatable.items()
            if capacity
            for part in (wanting, *parts)
        ]
        return covering_peaks(self.peak_ms(), demands)

    def replicated_demand(self, replicas: dict[str, int]) -> Demand:
        """The demand of so many pods of each workload, each as small as its smallest pod was."""
        templates = self._pods.templates
        counts = np.array([replicas.get(key, 0) for key in templates.workloads], np.float64)
        own = self._movable & (templates.workload != NONE)

        def total(amounts: Floats) -> float:
            least = np.full(len(counts), np.inf)
            np.minimum.at(least, templates.workload[own], amounts[own])
            return float(np.where(np.isfinite(least), least, 0) @ counts)

        return {name: total(self._requests[name]) for name in self._resources}

    def standalone_pod_demand(self) -> Demand:
        """The demand of pods without a controller that never waited and last to the end."""
        pods, journal = self._pods, self._journal
        alone = flags(
            _kind(each["workload"]) in (None, "podstream") for each in pods.templates.values
        )
        at_once = journal.ms(pods.bound) == journal.ms(pods.created)
        lasting = (alone & self._movable)[pods.template] & at_once & (pods.ending == journal.never)
        chosen = pods.template[lasting]
        return {name: float(self._requests[name][chosen].sum()) for name in self._resources}

    def daemon_overhead(self, pool: str) -> Demand:
        """The least that DaemonSets request on any of the pool's nodes, at the end."""
        never = self._journal.never
        members = self._members(pool) & self._nodes.exists(never)
        if not members.any():
            return {}
        held = self._pods.reservations.current(never)
        held = held[self._daemon[held.value] & (self._pods.ending[held.owner] == never)]
        on = self._pods.node[held.owner]
        return {
            name: float(sums(on, self._requests[name][held.value], len(members))[members].min())
            for name in self._resources
        }

    def unused_nodes(self, pool: str) -> list[str | None]:
        """The zone of each of the pool's nodes that only ever had DaemonSet and mirror pods."""
        pods, unused = self._pods, self._members(pool)
        unused[pods.node[self._movable[pods.template] & (pods.node != NONE)]] = False
        return [self._nodes.zones[node] for node in np.flatnonzero(unused).tolist()]

    def _members(self, pool: str) -> Flags:
        nodes = self._nodes
        members: Flags = nodes.pool == (nodes.pools.index(pool) if pool in nodes.pools else NONE)
        return members

    def node_loads(self, at_ms: int) -> list[NodeShare]:
        pods, nodes, stop = self._pods, self._nodes, self._journal.stop(at_ms)
        members = nodes.members.current(stop)
        held = pods.reservations.current(stop)
        held = held[self._movable[held.value]]
        on = pods.node[held.owner]
        share = np.zeros(nodes.count)
        for name in self._resources:
            if capacity := nodes.allocatable[name][members.value].sum():
                requested = sums(on, self._requests[name][held.value], nodes.count)
                share = np.maximum(share, requested / capacity)
        # A StatefulSet's pods share a template, but each has volumes of its own.
        named = flags(_kind(each["workload"]) == "statefulset" for each in pods.templates.values)
        contents = Groups(on, np.where(named[held.value], -1 - held.owner, held.value), nodes.count)

        def node_share(node: int, version: int) -> NodeShare:
            value = nodes.values[version]
            labels = {**labels_of(value["manifest"]), HOSTNAME_LABEL: ""}
            machine = labels, value["allocatable"], value["manifest"].get("spec")
            key = repr(machine), *sorted(contents.of(node).tolist())
            return NodeShare(nodes.names[node], nodes.zones[node], float(share[node]), key)

        return list(map(node_share, members.owner.tolist(), members.value.tolist()))

    def hardest_to_empty(self, at_ms: int) -> list[str]:
        """The nodes, by how few have room for each of their pods. It is a guess."""
        pods, nodes, stop = self._pods, self._nodes, self._journal.stop(at_ms)
        names = self._resources or [PODS]
        members, held = nodes.members.current(stop), pods.reservations.current(stop)
        on, movable = pods.node[held.owner], self._movable[held.value]
        asked = np.stack([self._requests[name][held.value] for name in names])
        used = np.stack([sums(on, each, nodes.count)[members.owner] for each in asked])
        free = np.stack([nodes.allocatable[name][members.value] for name in names]) - used
        _, zone = numbered(nodes.zones)
        is_zonal = flags(map(_is_zonal, pods.templates.values))[held.value]
        needs = np.vstack([np.where(is_zonal, zone[on], NONE), asked])[:, movable]
        sorts, sort = np.unique(needs.T, axis=0, return_inverse=True)
        free_in = {each: free.T[zone[members.owner] == each] for each in set(zone.tolist())}
        rooms = ints(
            int((each[1:] <= free_in.get(int(each[0]), free.T)).all(axis=1).sum()) for each in sorts
        )
        risk = sums(on[movable], 1 / (1 + rooms[sort.ravel()]) ** 2, nodes.count)[members.owner]
        return [nodes.names[each] for each in members.owner[np.argsort(-risk, kind="stable")]]

    def unplaced_demand(self) -> Demand:
        """The demand of the pods that have no node at the end. `pods` counts them."""
        pods = self._pods
        waiting = pods.template[np.minimum(pods.bound, pods.ending) == self._journal.never]
        return {name: float(self._requests[name][waiting].sum()) for name in self._resources}

    def had_unplaced_or_stopped_pods(self) -> bool:
        """Whether any pod ever fit no node, or was preempted, evicted, refused or lost."""
        return len(self._index.waiting.members) > 0 or bool(
            np.isin(self._pods.cause, DISRUPTED).any()
        )

    def had_kubelet_refusals(self) -> bool:
        """Whether a node refused a pod that it was sent."""
        return bool((self._pods.cause == Cause.REFUSED).any())

    def longest_waited_message(self) -> str | None:
        """The scheduler's message under which pods spent the most time waiting."""
        waiting = self._index.waiting
        members = waiting.members
        if not len(members):
            return None
        rows, places = np.unique(
            waiting.message_rows(members.value, members.end), return_inverse=True
        )
        return waiting.text(int(rows[sums(places, members.duration_ms, len(rows)).argmax()]))[1]

    def room(self) -> Room | None:
        """What a run with `headroomOf` found at its end."""
        journal = self._journal
        rows = journal.rows(RowKind.MARK)[-1:].tolist()
        return journal.values[journal.a[rows[0]]].get("room") if rows else None
