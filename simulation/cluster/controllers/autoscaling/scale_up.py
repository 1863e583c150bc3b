"""Grows a pool when a pending pod would fit one of its new nodes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile

from simulation.cluster.controllers.autoscaling.estimate import Option, daemons_for, estimate
from simulation.cluster.controllers.nodes.drain import is_drainable
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.core import Cluster, LivePod, NodePhase, PodChange
from simulation.model.shapes import PodShape

SOURCE = "cluster-autoscaler"
# Pods of a lower priority neither get a node nor keep one.
EXPENDABLE_PRIORITY_CUTOFF = -10


class ScaleUp:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.pending: dict[PodShape, dict[int, LivePod]] = {}
        self._shapes: dict[int, PodShape] = {}
        # By shape, the last refusal and the newest pod that has an event for it.
        self._reported: dict[PodShape, tuple[str, int]] = {}

    def note(self, pod: LivePod, change: int) -> None:
        if (shape := self._shapes.pop(pod.id, None)) is not None:
            del self.pending[shape][pod.id]
            if not self.pending[shape]:
                del self.pending[shape]
        waiting = change == PodChange.ADDED and pod.node_name is None and pod.active
        served = pod.shape.priority >= EXPENDABLE_PRIORITY_CUTOFF and not pod.shape.gates
        if waiting and served and is_drainable(pod):
            self._shapes[pod.id] = pod.shape
            self.pending.setdefault(pod.shape, {})[pod.id] = pod

    def grow(self, pools: Sequence[PoolController]) -> bool:
        """Grow the one pool that the expander likes best, if any would help."""
        if not self.pending:
            return False
        cluster = self._cluster
        with cluster.dispatcher.dry_run() as dry_run:
            for node in cluster.nodes.by_name.values():
                if node.phase is NodePhase.PENDING:
                    dry_run.add_node(node.spec, daemons_for(cluster, node.spec))
            # What fits a node that is there, or on its way, needs no other.
            unplaced = (
                list(dropwhile(dry_run.place, self._unschedulable(pods.values())))
                for pods in self.pending.values()
            )
            groups = [group for group in unplaced if group]
            options = [estimate(cluster, pool, groups) for pool in pools] if groups else []
        useful = [option for option in options if option.numbers]
        if useful:
            by_price = cluster.settings.autoscaler.expander == "price"
            self._add_nodes(min(useful, key=Option.price_per_worth if by_price else Option.waste))
        else:
            for group in groups:
                self._report_no_scale_up(group, options)
        return bool(useful)

    def _unschedulable(self, pods: Iterable[LivePod]) -> list[LivePod]:
        """Those that the scheduler has refused, and that are not waiting for a preemption."""
        binder, cache = self._cluster.binder, self._cluster.dispatcher.cache
        return [
            pod
            for pod in pods
            if binder.wait_message(pod) and pod not in cache.nominated and not cache.node_of(pod)
        ]

    def _add_nodes(self, option: Option) -> None:
        pool, cluster = option.pool, self._cluster
        assert pool.obj.autoscale is not None
        name, most, before = pool.obj.meta.name, pool.obj.autoscale.max, len(pool.members())
        after = before + len(option.numbers)
        text = (
            f"Scale-up: group {name} size set to {after} instead of {before} (max: {most}), "
            f"for {len(option.helped)} pending, such as {option.helped[0].key}"
        )
        cluster.reports.event(pool.key, "ScaledUpGroup", text, source=SOURCE)
        text = f"pod triggered scale-up: [{{{name} {before}->{after} (max: {most})}}]"
        for pod in option.helped:
            cluster.pods.event(pod, "TriggeredScaleUp", text, source=SOURCE)
        for number in option.numbers:
            pool.add_node(number, pool.obj.boot_ms)

    def _report_no_scale_up(self, group: list[LivePod], options: list[Option]) -> None:
        shape = group[0].shape
        counts = Counter(reason for option in options for reason in option.refusals[shape])
        reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
        text = f"pod didn't trigger scale-up: {reasons}"
        reported, newest_id = self._reported.get(shape, ("", -1))
        unreported = takewhile(lambda pod: reported != text or pod.id > newest_id, reversed(group))
        for pod in reversed(list(unreported)):
            self._cluster.pods.event(pod, "NotTriggerScaleUp", text, source=SOURCE)
        self._reported[shape] = text, group[-1].id
