"""Spot interruptions: a notice, a drain for as long as it lasts, and then the machine is gone."""

from heapq import heappop, heappush
from math import ceil

from simulation.cluster.controllers.nodes.drain import Drain, is_drainable
from simulation.cluster.controllers.nodes.replacements import Replacements
from simulation.cluster.core import Alarm, Cluster, LiveNode, NodePhase, Stage
from simulation.cluster.core.reports import counted
from simulation.cluster.core.signal import Signal
from simulation.model.instance_types import SPOT, capacity_type_of
from simulation.model.node_groups import group_name
from simulation.model.randomness import random_stream
from simulation.model.spot import INTERRUPTED, TAKEN_WITH_PODS, usual_notice_ms
from simulation.model.times import DAY_MS, format_duration

_SOURCE = "spot"
_NO_RATE = (
    "Spot nodes are taken never to be interrupted: "
    "give the real rate as `spot.interruptionsPerNodeDay` in the Scenario"
)
_NO_GROUP = "A spot node whose labels name no node group is taken not to be replaced"
_CAPACITY = "The cloud is taken to have another spot node for each one that it takes back"
_NEVER_MS = 2**53


class Spot:
    """`on_notice` tells whoever made a node that it will soon be gone, before it is drained."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._settings = cluster.settings.spot
        self.on_notice: Signal[LiveNode] = Signal()
        self._seen: set[int] = set()
        self._due: list[tuple[int, int, LiveNode]] = []
        # Interruptions go on for ever.
        self._next_notice = Alarm(cluster.clock, Stage.EVENTS, self._give_notices, background=True)
        cluster.nodes.on_change.subscribe(self._node_changed)

    def _node_changed(self, node: LiveNode) -> None:
        if node.id in self._seen or not _is_running_spot(node):
            return
        self._seen.add(node.id)
        cluster, rate = self._cluster, self._settings.interruptions_per_node_day
        if rate is None:
            cluster.reports.assume("spot_rate", _NO_RATE, node.key)
        elif rate:
            at_ms = next_notice_ms(cluster.settings.seed, node.name, rate, cluster.clock.now_ms)
            heappush(self._due, (at_ms, node.id, node))
            self._next_notice.set_no_later_than(at_ms)

    def _give_notices(self) -> None:
        due = self._due
        while due and due[0][0] <= self._cluster.clock.now_ms:
            node = heappop(due)[2]
            if _is_running_spot(node):
                self._interrupt(node)
        self._next_notice.set(due[0][0] if due else None)

    def _interrupt(self, node: LiveNode) -> None:
        cluster, notice_ms = self._cluster, self._settings.notice_ms
        if notice_ms is None:
            notice_ms = usual_notice_ms(node.spec.labels)
            text = (
                f"A spot node is taken to get {format_duration(notice_ms)} of notice: "
                "give the real time as `spot.notice` in the Scenario"
            )
            cluster.reports.assume("spot_notice", text, node.key)
        message = f"The cloud takes this spot node back in {format_duration(notice_ms)}"
        cluster.reports.event(node.key, INTERRUPTED, message, source=_SOURCE, warning=True)
        self.on_notice.notify(node)
        if node.phase is NodePhase.TERMINATED:
            return
        if group_name(node.spec.labels):
            cluster.reports.assume("spot_capacity", _CAPACITY, node.key)
            cluster.component(Replacements).launch(node, self._settings.boot_time_ms)
        else:
            cluster.reports.assume("spot_replacement", _NO_GROUP, node.key)
        if notice_ms:
            Drain(cluster, node.key, [node], one_off=False, on_drained=lambda _: None)
        # Pods that exit at that instant go first.
        cluster.clock.call_at(cluster.clock.now_ms + notice_ms, Stage.NODES, self._take, node)

    def _take(self, node: LiveNode) -> None:
        if left := sum(map(is_drainable, node.pods.values())):
            message = f"The notice has ended, with {counted(left, 'pod')} still on the node"
            reports = self._cluster.reports
            reports.event(node.key, TAKEN_WITH_PODS, message, source=_SOURCE, warning=True)
        self._cluster.nodes.remove(node)


def _is_running_spot(node: LiveNode) -> bool:
    return node.phase is NodePhase.RUNNING and capacity_type_of(node.spec.labels) == SPOT


def next_notice_ms(seed: int, name: str, per_day: float, after_ms: int) -> int:
    """The next point of a Poisson process that depends on nothing but the seed and the name.

    So two runs that both have a node of this name interrupt it at the same time, whenever it
    joined. Each span of the mean gap has a stream of its own, which saves drawing the past.
    """
    start = after_ms * per_day / DAY_MS
    span = int(start)
    while True:
        stream, offset = random_stream(seed, f"spot/{name}/{span}"), 0.0
        while (offset := offset + stream.expovariate(1)) < 1:
            if span + offset > start:
                return max(ceil(min((span + offset) * DAY_MS / per_day, _NEVER_MS)), after_ms + 1)
        span += 1
