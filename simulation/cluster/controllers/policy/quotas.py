"""ResourceQuotas: what a namespace uses, and the refusal of what would take it past a limit."""

from collections import Counter, defaultdict
from functools import partial
from typing import cast

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.policy import quota_usage
from simulation.cluster.controllers.policy.quota_usage import ONE, POD_OBJECTS, listed, quantity
from simulation.cluster.controllers.policy.retries import CreateRetries
from simulation.cluster.core import Blueprint, Cluster, Controller, LivePod, PodChange, Stage, Timer
from simulation.cluster.core.claims import CLAIM
from simulation.cluster.core.skipping import skip_always
from simulation.model.objects import ApiObject
from simulation.model.policies import MilliAmounts, ResourceQuota
from simulation.model.selectors import Selector
from simulation.model.storage import VolumeClaim

_COUNTS_NOT_ENFORCED = {
    "count/cronjobs.batch": "CronJob",
    "count/daemonsets.apps": "DaemonSet",
    "count/deployments.apps": "Deployment",
    "count/jobs.batch": "Job",
    "count/replicasets.apps": "ReplicaSet",
    "count/replicationcontrollers": "ReplicationController",
    "count/services": "Service",
    "count/statefulsets.apps": "StatefulSet",
    "replicationcontrollers": "ReplicationController",
    "services": "Service",
}


class QuotaController(Controller[ResourceQuota]):
    def __init__(self, cluster: Cluster, obj: ResourceQuota) -> None:
        super().__init__(cluster, obj)
        self._watched_counts: set[str] = set()
        self._namespace = obj.meta.namespace
        self._used: Counter[str] = Counter()
        self._charges: dict[int | str, MilliAmounts] = {}  # By pod number, or claim key.
        self._grace_timers: dict[int, Timer] = {}
        self._last_usage: tuple[Blueprint, MilliAmounts, str] | None = None

    def start(self) -> None:
        self.cluster.component(Quotas).add(self)
        self.watch_pods(Selector(), self._pod_changed, skip_always)
        self._recount()

    def update(self, obj: ResourceQuota) -> None:
        super().update(obj)
        self._recount()

    def stop(self) -> None:
        super().stop()
        del self.cluster.component(Quotas).by_namespace[self._namespace][self.key]

    def sync(self) -> None:
        hard = self.obj.hard
        status = {
            "hard": {name: quantity(name, milli) for name, milli in hard.items()},
            "used": {name: quantity(name, self._used[name]) for name in hard},
        }
        self.cluster.store.patch_status(self.key, {"status": status})

    def admit_pod(self, blueprint: Blueprint) -> None:
        """Raises Refused."""
        _, usage, unstated = self._usage_of(blueprint)
        if unstated:
            raise Refused(f"failed quota: {self.obj.meta.name}: must specify {unstated}")
        self._admit(usage)

    def admit_claim(self, claim: VolumeClaim) -> None:
        """Raises Refused."""
        self._admit(self._claim_usage(claim))

    def claim_changed(self, claim: VolumeClaim) -> None:
        exists = claim.meta.key in self.cluster.store.objects
        self._charge(claim.meta.key, self._claim_usage(claim) if exists else {})

    def _admit(self, usage: MilliAmounts) -> None:
        hard, used = self.obj.hard, self._used
        if over := sorted(name for name, milli in usage.items() if used[name] + milli > hard[name]):
            raise Refused(
                f"exceeded quota: {self.obj.meta.name}, requested: {listed(over, usage)}, "
                f"used: {listed(over, used)}, limited: {listed(over, hard)}"
            )

    def _usage_of(self, blueprint: Blueprint) -> tuple[Blueprint, MilliAmounts, str]:
        """A pod's usage, and what it fails to state. Cached, as pods come in batches."""
        if self._last_usage is None or self._last_usage[0] is not blueprint:
            self._last_usage = blueprint, {}, ""
            if quota_usage.in_scope(self.obj, blueprint):
                usage = self._limited(quota_usage.pod_usage(blueprint))
                self._last_usage = blueprint, usage, quota_usage.unstated(self.obj, blueprint)
        return self._last_usage

    def _claim_usage(self, claim: VolumeClaim) -> MilliAmounts:
        return {} if self.obj.scopes else self._limited(quota_usage.claim_usage(claim))

    def _limited(self, usage: MilliAmounts) -> MilliAmounts:
        return {name: milli for name, milli in usage.items() if milli and name in self.obj.hard}

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        clock = self.cluster.clock
        if change == PodChange.ADDED:
            self._charge(pod.id, self._usage_of(pod.blueprint)[1])
        elif change == PodChange.TERMINATING:
            # A pod that a dead node keeps stops counting one grace period after it is overdue.
            at_ms = clock.now_ms + 2 * pod.blueprint.spec.grace_ms
            self._grace_timers[pod.id] = clock.call_at(
                at_ms, Stage.CONTROLLERS, self._release_resources, pod
            )
        elif change == PodChange.FINISHED:
            self._release_resources(pod)
        elif change == PodChange.REMOVED:
            clock.cancel(self._grace_timers.pop(pod.id, None))
            self._charge(pod.id, {})

    def _release_resources(self, pod: LivePod) -> None:
        counted = POD_OBJECTS in self._charges.get(pod.id, ())
        self._charge(pod.id, {POD_OBJECTS: ONE} if counted else {})

    def _charge(self, key: int | str, usage: MilliAmounts) -> None:
        before = self._charges.pop(key, {})
        if usage:
            self._charges[key] = usage
        if usage != before:
            self._used.subtract(before)
            self._used.update(usage)
            self.wake()
            if before:
                self.cluster.component(CreateRetries).retry(self._namespace)

    def _recount(self) -> None:
        cluster = self.cluster
        self._last_usage = None
        self._used.clear()
        self._charges.clear()
        for pod in cluster.informer.pods(self._namespace, Selector()):
            self._pod_changed(pod, PodChange.ADDED)
            if pod.finished:
                self._release_resources(pod)
            elif pod.terminating:
                cluster.clock.cancel(self._grace_timers.get(pod.id))
                self._pod_changed(pod, PodChange.TERMINATING)
        for claim in cluster.store.of_kind(CLAIM):
            if claim.meta.namespace == self._namespace:
                self.claim_changed(cast(VolumeClaim, claim))
        for name, kind in _COUNTS_NOT_ENFORCED.items():
            if name in self.obj.hard and name not in self._watched_counts:
                self._watched_counts.add(name)
                cluster.store.watch(kind, partial(self._check_count, name))
        self.wake()

    def _check_count(self, name: str, obj: ApiObject) -> None:
        """Such a quota is not enforced, which matters only once it would refuse something."""
        limit, store = self.obj.hard.get(name), self.cluster.store
        if self.stopped or limit is None or obj.meta.namespace != self._namespace:
            return
        count = sum(each.meta.namespace == self._namespace for each in store.of_kind(obj.meta.kind))
        if count * ONE > limit and "uid" not in obj.manifest["metadata"]:
            instead = "objects past its limit are made all the same"
            self.cluster.reports.not_simulated(self.key, f"A ResourceQuota's {name}", instead)


class Quotas:
    def __init__(self, cluster: Cluster) -> None:
        self.by_namespace: defaultdict[str, dict[str, QuotaController]] = defaultdict(dict)
        self._checks = cluster.pods.admission_checks
        cluster.store.watch(CLAIM, self._claim_changed)

    def add(self, quota: QuotaController) -> None:
        self.by_namespace[quota.obj.meta.namespace][quota.key] = quota
        self._checks.subscribe(self.admit_pod)

    def admit_claim(self, claim: VolumeClaim) -> None:
        """Raises Refused."""
        for quota in self.by_namespace[claim.meta.namespace].values():
            quota.admit_claim(claim)

    def admit_pod(self, blueprint: Blueprint) -> None:
        for quota in self.by_namespace[blueprint.spec.shape.namespace].values():
            quota.admit_pod(blueprint)

    def _claim_changed(self, claim: ApiObject) -> None:
        for quota in self.by_namespace[claim.meta.namespace].values():
            quota.claim_changed(cast(VolumeClaim, claim))
