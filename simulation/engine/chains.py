"""Gives each of a Scenario's events its time: `at`, or once the event before it has finished."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from simulation.cluster.controllers.timetable import Timetable
from simulation.cluster.core import Alarm, Cluster, LiveNode, NodePhase, Stage
from simulation.cluster.core.skipping import skip_always
from simulation.engine.targets import find
from simulation.engine.waiting import WhenFinished
from simulation.model.scenario import ScenarioEvent
from simulation.model.workloads import Replicated


class Chains:
    """`perform` carries an event out, and says whether the cluster accepted it."""

    def __init__(self, cluster: Cluster, perform: Callable[[ScenarioEvent], bool]) -> None:
        self._cluster, self._perform = cluster, perform
        self._timetable = cluster.component(Timetable)

    def add(self, events: Iterable[ScenarioEvent]) -> None:
        for event in events:
            if event.after is None:
                self._set_timer(event)
            else:
                self._timetable.waiting[event.after].append(event)

    def _set_timer(self, event: ScenarioEvent) -> None:
        self._timetable.add(event)
        self._cluster.clock.call_at(event.at_ms, Stage.EVENTS, self._run, event, True)

    def _run(self, event: ScenarioEvent) -> None:
        cluster, name = self._cluster, event.name
        if name is None or name not in self._timetable.waiting:
            self._perform(event)
            return

        def operations_ended(finished: bool) -> None:
            if not finished or not is_accepted:
                self._timetable.failed.add(name)
            else:
                _WhenUp(cluster, new_nodes, scaled, partial(self._release, name))

        before = set(cluster.nodes.by_name.values())
        WhenFinished(cluster, operations_ended)
        is_accepted = self._perform(event)
        new_nodes = [node for node in cluster.nodes.by_name.values() if node not in before]
        targets = find(cluster, event) if event.action == "scale" else []
        scaled = [each for each in targets if isinstance(each, Replicated)]

    def _release(self, name: str) -> None:
        now_ms = self._cluster.clock.now_ms
        for event in self._timetable.waiting.pop(name):
            self._set_timer(replace(event, at_ms=now_ms + event.delay_ms))


class _WhenUp:
    """Waits for what is no operation: nodes that boot, and the pods of a scaled workload."""

    def __init__(
        self,
        cluster: Cluster,
        nodes: Sequence[LiveNode],
        workloads: Sequence[Replicated],
        then: Callable[[], object],
    ) -> None:
        self._cluster, self._nodes, self._workloads, self._then = cluster, nodes, workloads, then
        self._next_check = Alarm(cluster.clock, Stage.EVENTS, self._check)
        cluster.nodes.on_change.subscribe(self._wake)
        # The informer tells watchers apart, so each workload needs its own.
        self._watchers = [(each, partial(self._wake)) for each in workloads]
        for each, watcher in self._watchers:
            cluster.informer.watch(each.meta.namespace, each.selector, watcher, skip_always)
        self._wake()

    def _wake(self, *_: object) -> None:
        self._next_check.set_no_later_than(self._cluster.clock.now_ms)

    def _check(self) -> None:
        cluster = self._cluster
        if any(node.phase is NodePhase.PENDING for node in self._nodes):
            return
        if not all(map(self._is_ready, self._workloads)):
            return
        cluster.nodes.on_change.unsubscribe(self._wake)
        for each, watcher in self._watchers:
            cluster.informer.unwatch(each.meta.namespace, each.selector, watcher)
        self._then()

    def _is_ready(self, workload: Replicated) -> bool:
        """At the size that it has now, which an autoscaler may have changed."""
        current = self._cluster.store.objects.get(workload.meta.key)
        pods = self._cluster.informer.pods(workload.meta.namespace, workload.selector)
        ready = sum(pod.ready and not pod.terminating for pod in pods)
        return not isinstance(current, Replicated) or ready >= (current.replicas or 0)
