"""What is missing at the end of an outage, from the pods that it touched and with no summary."""

from collections import Counter
from collections.abc import Hashable, Iterable

from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.workloads.stalls import pod_state
from simulation.model.obstacles import obstacles_in
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario
from simulation.results.index.objects import split_key
from simulation.studies.plan.set_aside import is_bare_server
from simulation.studies.rehearsal.availability import Workload
from simulation.studies.rehearsal.run import FollowedRun


class Missing:
    """Make it once the run has begun, and ask it in a fork."""

    def __init__(self, run: FollowedRun, scenario: Scenario) -> None:
        self._run = run
        pods = (obj for obj in scenario.objects if isinstance(obj, PodObject))
        self._bare_servers = {pod.meta.key for pod in pods if is_bare_server(pod)}
        workloads = run.availability.workloads.values()
        self._joined = {workload: workload.joined for workload in workloads}
        self._short_before = self._short(workloads)

    def workloads(self) -> list[Workload]:
        """`Triage` is sure to find nothing missing of the others."""
        run = self._run
        restarted = [pod.id for pod in run.touched_pods() if pod.restarts and not pod.finished]
        run.availability.mark_crashing(restarted, run.cluster.clock.now_ms)
        return self._short({*run.availability.effects, *self._short_before})

    def _short(self, workloads: Iterable[Workload]) -> list[Workload]:
        on_failed_nodes = self._run.availability.on_failed_nodes()
        left = Counter(pod.workload for pod in on_failed_nodes if not pod.leaving)
        stuck = {each["object"] for each in self._run.records.stuck()}

        def is_short(workload: Workload) -> bool:
            if workload.desired is None:
                return bool(workload.not_serving) and workload.key in self._bare_servers
            if workload.ready >= workload.desired:
                return False
            # A dead node has no use for its DaemonSet's pod.
            is_excused = split_key(workload.key)[1] == "daemonset" and workload.key not in stuck
            return not is_excused or len(workload.not_serving) > left[workload]

        return list(filter(is_short, workloads))

    def likeness(self, short: list[Workload]) -> Hashable | None:
        """It is equal after two nodes' outages only if `Triage` would set the same aside.

        Most real clusters have a pod that is broken whichever node fails. There is no telling
        where such a workload has made new pods.
        """
        if any(each.joined != self._joined.get(each) for each in short):
            return None
        return frozenset(map(self._of_workload, short))

    def _of_workload(self, workload: Workload) -> Hashable:
        key, budgets = workload.key, self._run.cluster.component(Budgets).by_namespace
        return (
            (key, workload.desired, workload.ready),
            frozenset(Counter(map(self._of_pod, workload.not_serving)).items()),
            tuple(each.status() for each in budgets.get(split_key(key)[0], {}).values()),
            tuple(repr(each) for each in self._run.records.stuck() if each["object"] == key),
        )

    def _of_pod(self, number: int) -> Hashable:
        cluster, pod = self._run.cluster, self._run.old_pods[number]
        reason, _ = pod_state(cluster, pod)
        if reason == "NodeDown" and pod.running:
            return pod.terminating
        message = None if pod.node else cluster.binder.wait_message(pod)
        rules = frozenset(each.rule for each in obstacles_in(message or ""))
        return number, reason, pod.ready, pod.restarts, pod.terminating, rules
