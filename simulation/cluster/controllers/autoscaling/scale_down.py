"""Removes nodes that have been under-used for long enough, if their pods can go elsewhere."""

from collections import Counter
from collections.abc import Mapping

from simulation.cluster.controllers.autoscaling.blockers import pods_to_move, why_unremovable
from simulation.cluster.controllers.autoscaling.scale_up import SOURCE
from simulation.cluster.controllers.nodes.drain import Drain
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.core import Cluster, LiveNode, NodePhase
from simulation.model.quantities import CPU, GPU, GPU_MILLI_PER_DEVICE, MEMORY
from simulation.model.selectors import POOL_LABEL
from simulation.model.taints import PREFER_NO_SCHEDULE, Taint
from simulation.model.times import MINUTE_MS, format_duration
from simulation.scheduler.dry_run import DryRun
from simulation.scheduler.state.gpus import gpu_need_milli

# The upstream defaults that a Scenario cannot set.
_UNREADY_UNNEEDED_MS = 20 * MINUTE_MS
_RECHECK_MS = 5 * MINUTE_MS
_EVICTION_TIMEOUT_MS = 2 * MINUTE_MS
_TERMINATION_TIMEOUT_MS = 10 * MINUTE_MS
_MOST_REMOVED_AT_ONCE = 10

_NEVER = 2**62

# Steers new pods away, so that a node which is about to go is not filled again.
_CANDIDATE = Taint("DeletionCandidateOfClusterAutoscaler", PREFER_NO_SCHEDULE)

Pools = Mapping[str, PoolController]


def utilization(node: LiveNode) -> float:
    """Requests over allocatable: of the GPUs if it has any, else of CPU or memory if higher."""
    allocatable = node.spec.allocatable
    if allocatable.get(GPU):
        taken_milli = sum(gpu_need_milli(pod.shape) for pod in node.pods.values())
        return taken_milli / (allocatable[GPU] * GPU_MILLI_PER_DEVICE)
    requested = node.requested()
    shares = (
        requested[name] / allocatable[name] for name in (CPU, MEMORY) if allocatable.get(name)
    )
    return max(shares, default=0)


class ScaleDown:
    """`changed_nodes` names the nodes that have changed since the last scan."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._settings = cluster.settings.autoscaler
        self.changed_nodes: dict[str, None] = {}
        self.changed_ms = 0
        self.grown_ms: int | None = None
        self._unneeded_since: dict[LiveNode, int] = {}
        # Under-used nodes that must stay: when each was last checked, and why.
        self._unremovable: dict[LiveNode, tuple[int, str]] = {}
        self._draining: tuple[LiveNode, int] | None = None

    def shrink(self, pools: Pools) -> int | None:
        """One scan. Gives the time at which the next is due, if nothing changes before."""
        now_ms = self._cluster.clock.now_ms
        self._follow_drain()
        candidates = self._newly_under_used(pools)
        candidates += [node for node in self._unremovable if self._recheck_ms(node) <= now_ms]
        if candidates or self._due():
            self._find_unneeded(candidates, pools)
        self._remove_due()
        times = [self._recheck_ms(node) for node in self._unremovable]
        times += map(self._removal_ms, self._unneeded_since)
        if self._draining:
            began_ms = self._draining[1]
            times += began_ms + _EVICTION_TIMEOUT_MS, began_ms + _TERMINATION_TIMEOUT_MS
        return min((at_ms for at_ms in times if now_ms < at_ms < _NEVER), default=None)

    def _newly_under_used(self, pools: Pools) -> list[LiveNode]:
        nodes, candidates = self._cluster.nodes, []
        for known in [*self._unneeded_since, *self._unremovable]:
            if known.phase is NodePhase.TERMINATED or _pool_name(known) not in pools:
                self._forget(known)
        changed_nodes, self.changed_nodes = self.changed_nodes, {}
        for name in changed_nodes:
            node = nodes.by_name.get(name)
            if node is None or node.phase is not NodePhase.RUNNING or _pool_name(node) not in pools:
                continue
            if (
                utilization(node) >= self._settings.utilization_threshold
                and node.spec.ready == "True"
            ):
                self._forget(node)
            elif not (
                node in self._unneeded_since or node in self._unremovable or self._is_draining(node)
            ):
                candidates.append(node)
        return candidates

    def _find_unneeded(self, candidates: list[LiveNode], pools: Pools) -> None:
        """Empty the nodes one after another in a dry run, so no free space is used twice."""
        now_ms = self._cluster.clock.now_ms
        leaving = Counter([_pool_name(self._draining[0])] if self._draining else [])
        reasons: dict[LiveNode, str | None] = {}
        with self._cluster.dispatcher.dry_run() as dry_run:
            for node in [*self._unneeded_since, *sorted(candidates, key=utilization)]:
                pool = pools[_pool_name(node)]
                assert pool.obj.autoscale is not None
                if len(pool.members()) - leaving[_pool_name(node)] <= pool.obj.autoscale.min:
                    reasons[node] = f"its pool would fall below {pool.obj.autoscale.min} nodes"
                else:
                    reasons[node] = why_unremovable(self._cluster, node) or _evacuate(dry_run, node)
                    leaving[_pool_name(node)] += reasons[node] is None
        for node, why in reasons.items():
            if why is None:
                self._unremovable.pop(node, None)
                self._unneeded_since.setdefault(node, now_ms)
                self._cluster.nodes.edit_taints(node, add=[_CANDIDATE])
            else:
                self._mark_unremovable(node, why)

    def _mark_unremovable(self, node: LiveNode, why: str) -> None:
        if why != self._unremovable.get(node, (0, ""))[1]:
            self._event(node, "ScaleDownBlocked", f"The node is under-used, but stays: {why}")
        self._forget(node)
        self._unremovable[node] = self._cluster.clock.now_ms, why

    def _forget(self, node: LiveNode) -> None:
        self._unremovable.pop(node, None)
        if self._unneeded_since.pop(node, None) is not None and node.phase is NodePhase.RUNNING:
            self._cluster.nodes.edit_taints(node, remove=[_CANDIDATE])

    def _due(self) -> list[LiveNode]:
        now_ms = self._cluster.clock.now_ms
        waiting = () if self._draining else self._unneeded_since
        return [node for node in waiting if self._removal_ms(node) <= now_ms]

    def _remove_due(self) -> None:
        """Empty nodes go together. Of the others, one is drained at a time."""
        cluster, now_ms = self._cluster, self._cluster.clock.now_ms
        for node in self._due()[:_MOST_REMOVED_AT_ONCE]:
            moving = 0 if node.failed else len(pods_to_move(node))
            if moving and self._draining:
                continue
            unneeded = format_duration(now_ms - self._unneeded_since.pop(node))
            what = f"its {moving} pods fit elsewhere" if moving != 1 else "its pod fits elsewhere"
            if not moving:
                what = "it is not ready" if node.failed else "it is empty"
            text = f"Scale-down: removing node {node.name}, unneeded for {unneeded}: {what}"
            self._event(node, "ScaleDown", text)
            if moving:
                self._draining = node, now_ms
                Drain(cluster, node.key, [node], one_off=False, on_drained=cluster.nodes.remove)
            else:
                cluster.nodes.remove(node)

    def _follow_drain(self) -> None:
        if self._draining is None:
            return
        (node, began_ms), nodes = self._draining, self._cluster.nodes
        waited_ms = self._cluster.clock.now_ms - began_ms
        if node.phase is NodePhase.TERMINATED:
            self._draining = None
        elif not node.spec.unschedulable or (
            waited_ms >= _EVICTION_TIMEOUT_MS and pods_to_move(node)
        ):
            self._draining = None
            nodes.cordon(node, False)
            nodes.edit_taints(node, remove=[_CANDIDATE])
            self._mark_unremovable(node, "its pods could not be evicted in time")
        elif waited_ms >= _TERMINATION_TIMEOUT_MS:
            self._draining = None
            nodes.remove(node)

    def _is_draining(self, node: LiveNode) -> bool:
        return self._draining is not None and self._draining[0] is node

    def _removal_ms(self, node: LiveNode) -> int:
        wait_ms = _UNREADY_UNNEEDED_MS if node.failed else self._settings.unneeded_ms
        at_ms = self._unneeded_since[node] + wait_ms
        if self.grown_ms is None:
            return at_ms
        return max(at_ms, self.grown_ms + self._settings.delay_after_add_ms)

    def _recheck_ms(self, node: LiveNode) -> int:
        checked_ms = self._unremovable[node][0]
        return checked_ms + _RECHECK_MS if self.changed_ms > checked_ms else _NEVER

    def _event(self, node: LiveNode, reason: str, message: str) -> None:
        self._cluster.reports.event(node.key, reason, message, source=SOURCE)


def _pool_name(node: LiveNode) -> str:
    return node.spec.labels.get(POOL_LABEL, "")


def _evacuate(dry_run: DryRun, node: LiveNode) -> str | None:
    staying = set(node.pods) - {pod.id for pod in pods_to_move(node)}
    stranded = dry_run.evacuate(node.name, staying)
    return None if stranded is None else f"pod {stranded.key} fits on no other node"
