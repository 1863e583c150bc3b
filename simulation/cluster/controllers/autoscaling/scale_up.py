"""Grows a pool when a pending pod would fit one of its new nodes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import dropwhile, takewhile

from simulation.cluster.controllers.autoscaling.bounds import BACKOFF_MS
from simulation.cluster.controllers.autoscaling.configuration import Configuration
from simulation.cluster.controllers.autoscaling.estimate import (
    Option,
    daemons_for,
    estimate,
    up_to_minimum,
)
from simulation.cluster.controllers.autoscaling.expanders import Expander
from simulation.cluster.controllers.autoscaling.lost_zones import is_lost, next_recovery_ms
from simulation.cluster.controllers.nodes.drain import is_drainable
from simulation.cluster.controllers.nodes.pools import PoolController
from simulation.cluster.core import Cluster, LivePod, NodePhase, PodChange
from simulation.model.shapes import PodShape
from simulation.model.times import SECOND_MS, parse_duration
from simulation.scheduler.state.gpus import gpu_need_milli

SOURCE = "cluster-autoscaler"

_DELAY_ANNOTATION = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
# More pods may be coming, so it waits until the oldest is this old, and the oldest with a GPU that.
_WAIT_FOR_MORE_MS = 2 * SECOND_MS
_WAIT_FOR_MORE_GPU_MS = 30 * SECOND_MS


class ScaleUp:
    """After a scan, `due_ms` is when a wait ends, and `is_waiting` whether that holds up all."""

    def __init__(self, cluster: Cluster, configuration: Configuration) -> None:
        self._cluster = cluster
        self._configuration = configuration
        self._expander = Expander(cluster, configuration)
        self.pending: dict[PodShape, dict[int, LivePod]] = {}
        self.due_ms: int | None = None
        self.is_waiting = False
        self._shapes: dict[int, PodShape] = {}
        # By shape, the last refusal and the newest pod that has an event for it.
        self._reported: dict[PodShape, tuple[str, int]] = {}

    def note(self, pod: LivePod, change: int) -> None:
        if (shape := self._shapes.pop(pod.id, None)) is not None:
            del self.pending[shape][pod.id]
            if not self.pending[shape]:
                del self.pending[shape]
        waiting = change == PodChange.ADDED and pod.node_name is None and pod.active
        served = not (self._configuration.is_expendable(pod) or pod.shape.gates)
        if waiting and served and is_drainable(pod):
            self._shapes[pod.id] = pod.shape
            self.pending.setdefault(pod.shape, {})[pod.id] = pod

    def grow(self, pools: Sequence[PoolController]) -> list[PoolController]:
        """Grow the pool that the expander likes best, if any would help. Gives those that grew."""
        self.due_ms, self.is_waiting = None, False
        cluster, settings = self._cluster, self._configuration.settings
        chosen = self._for_pending_pods(pools) if self.pending else []
        for option in chosen:
            self._add_nodes(option)
        for pool in pools if settings.enforce_min_size else ():
            if (option := up_to_minimum(cluster, settings, pool)).numbers:
                chosen.append(option)
                self._add_nodes(option)
        return [option.pool for option in chosen]

    def _for_pending_pods(self, pools: Sequence[PoolController]) -> list[Option]:
        cluster, settings = self._cluster, self._configuration.settings
        with cluster.dispatcher.dry_run() as dry_run:
            for node in cluster.nodes.by_name.values():
                if node.phase is NodePhase.PENDING:
                    dry_run.add_node(node.spec, daemons_for(cluster, node.spec))
            # What fits a node that is there, or on its way, needs no other.
            unplaced = (
                self._old_enough(list(dropwhile(dry_run.place, self._unschedulable(pods.values()))))
                for pods in self.pending.values()
            )
            groups = [group for group in unplaced if group]
            self.is_waiting = bool(groups) and self._waits_for_more(groups)
            if self.is_waiting or not groups:
                return []
            options = [estimate(cluster, settings, pool, groups) for pool in pools]
        self._note_unknowns(pools)
        recovery_ms = next_recovery_ms(cluster)
        if recovery_ms and any(is_lost(cluster, zone) for pool in pools for zone in pool.obj.zones):
            self._waits_until(recovery_ms)
        if useful := [option for option in options if option.numbers]:
            return self._expander.choose(useful)
        for group in groups:
            self._report_no_scale_up(group, options)
        return []

    def _old_enough(self, pods: list[LivePod]) -> list[LivePod]:
        """The pods have one shape, and so the same annotations."""
        delay_ms = self._configuration.settings.new_pod_scale_up_delay_ms
        for pod in pods[:1]:
            annotations = pod.blueprint.manifest["metadata"].get("annotations") or {}
            if _DELAY_ANNOTATION in annotations:
                with suppress(ValueError):  # The real one logs that, and goes on.
                    delay_ms = max(delay_ms, parse_duration(annotations[_DELAY_ANNOTATION]))
        return [pod for pod in pods if not self._waits_until(pod.created_ms + delay_ms + 1)]

    def _waits_for_more(self, groups: list[list[LivePod]]) -> bool:
        oldest = {group[0].shape: min(pod.created_ms for pod in group) for group in groups}
        with_gpu = [at_ms for shape, at_ms in oldest.items() if gpu_need_milli(shape)]
        return self._waits_until(min(oldest.values()) + _WAIT_FOR_MORE_MS) or (
            bool(with_gpu) and self._waits_until(min(with_gpu) + _WAIT_FOR_MORE_GPU_MS)
        )

    def _waits_until(self, at_ms: int) -> bool:
        if at_ms <= self._cluster.clock.now_ms:
            return False
        self.due_ms = min(self.due_ms or at_ms, at_ms)
        return True

    def _note_unknowns(self, pools: Sequence[PoolController]) -> None:
        """What the input cannot tell matters once pods need a node."""
        reports = self._cluster.reports
        for pool in pools:
            if any(each.backoff for each in pool.obj.node_groups) and self._waits_until(BACKOFF_MS):
                text = "A node group whose last scale-up had failed can grow again after 5 minutes"
                reports.assume("node_group_backoff", text, pool.key)
        self._configuration.report_unknown_flags()
        self._configuration.report_groups_without_nodes()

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
        text = f"Scale-up: group {name} size set to {after} instead of {before} (max: {most})"
        if option.helped:
            text += f", for {len(option.helped)} pending, such as {option.helped[0].key}"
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
