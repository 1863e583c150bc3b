"""What the controllers promise, worked out from the pods themselves and not from their counts."""

from collections import Counter
from math import ceil, floor

from simulation.cluster.controllers.policy.quotas import Quotas
from simulation.cluster.controllers.workloads.daemon_pods import target_of
from simulation.journal import Cause


def _controllers(cluster, *kinds):
    return [cluster.store.controllers[o.meta.key] for k in kinds for o in cluster.store.of_kind(k)]


def _pods_of(cluster, key):
    return [pod for pod in cluster.pods.by_key.values() if pod.owner and pod.owner.workload == key]


def _quiet_ms(cluster):
    """The clock has moved on to the next instant, at which nothing has happened yet."""
    return cluster.clock.now_ms - 1


def _replicas(obj):
    return 1 if obj.replicas is None else obj.replicas


def _amount(portion, total, rounding):
    return rounding(portion.value * total / 100) if portion.percent else portion.value


def _is_available(pod, min_ready_ms, now_ms):
    return pod.active and pod.ready and pod.ready_since_ms + min_ready_ms <= now_ms


def _slack(deployment):
    replicas = _replicas(deployment)
    surge = _amount(deployment.max_surge, replicas, ceil)
    unavailable = _amount(deployment.max_unavailable, replicas, floor)
    return surge, unavailable or int(not surge)


def a_quiet_cluster_has_the_pods_that_its_controllers_want(cluster):
    for owner in _controllers(cluster, "ReplicaSet", "ReplicationController"):
        active = sum(pod.active for pod in owner.pods.values())
        assert active == _replicas(owner.obj) or (owner.refusal and active < owner.replicas), (
            owner.key
        )
    for owner in _controllers(cluster, "Deployment"):
        _check_deployment(owner)
    for owner in _controllers(cluster, "StatefulSet"):
        _check_stateful_set(cluster, owner)
    for owner in _controllers(cluster, "DaemonSet"):
        _check_daemon_set(cluster, owner)
    for owner in _controllers(cluster, "Job"):
        _check_job(cluster, owner)
    for pod in cluster.pods.by_key.values():
        assert not (pod.owner and pod.owner.stopped and pod.active), f"{pod} outlives its owner"


def _check_deployment(owner):
    obj, sizes = owner.obj, [each.obj.replicas for each in owner.sets]
    if obj.recreate:
        revisions = {id(each) for each in owner.sets for pod in each.pods.values() if pod.active}
        assert len(revisions) <= 1, owner.key
    else:
        assert sum(sizes) >= _replicas(obj), owner.key
        if sum(map(bool, sizes)) <= 1 and owner.new.replicas:
            assert sum(sizes) == _replicas(obj), owner.key


def _check_stateful_set(cluster, owner):
    obj, now_ms = owner.obj, _quiet_ms(cluster)
    members = {int(pod.name.rpartition("-")[2]): pod for pod in owner.pods.values()}
    for ordinal in range(_replicas(obj)):
        if ordinal not in members:
            assert owner.refusal, f"{owner.key} lacks member {ordinal}"
            return
        if not obj.parallel and not _is_available(members[ordinal], obj.min_ready_ms, now_ms):
            return
    surplus = [pod for ordinal, pod in members.items() if ordinal >= _replicas(obj)]
    if obj.parallel:
        assert not any(pod.active for pod in surplus), owner.key
    elif all(_is_available(pod, obj.min_ready_ms, now_ms) for pod in members.values()):
        assert not surplus, owner.key


def _check_daemon_set(cluster, owner):
    # An adopted pod that is pending belongs to no node yet.
    placed = [pod for pod in owner.pods.values() if target_of(pod)]
    present = Counter(map(target_of, placed))
    active = Counter(target_of(pod) for pod in placed if pod.active)
    assert set(active) <= set(cluster.nodes.by_name), owner.key
    assert max(active.values(), default=0) <= 1 + bool(owner.obj.max_surge.value), owner.key
    for node in cluster.nodes.running():
        barred = [t for t in node.spec.taints if not t.key.endswith(("unschedulable", "pressure"))]
        assert barred or present[node.name] or owner.refusal, f"{owner.key} on {node.key}"


def _check_job(cluster, owner):
    obj, counts = owner.obj, owner.counts
    active = [pod for pod in owner.pods.values() if pod.active]
    wanted = min(obj.parallelism, obj.completions - counts.succeeded)
    assert len(active) <= wanted, owner.key
    held_up = owner.refusal or any(pod.terminating for pod in owner.pods.values())
    if owner.outcome is not None:
        assert not active, owner.key
    elif not held_up and counts.backoff_ends_ms <= _quiet_ms(cluster):
        assert len(active) == wanted, owner.key
    if obj.indexed:
        indexes = [
            pod.name.split("-")[-2]
            for pod in owner.pods.values()
            if pod.active or pod.exit_code == 0
        ]
        assert len(set(indexes)) == len(indexes), owner.key


class Witness:
    """Checks each creation and deletion as it happens. `seen` counts those that it could judge."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._delete = cluster.pods.delete
        self._scaled_ms = {}
        self._sizes = {}
        self.seen = Counter()
        cluster.pods.delete = self._deleting
        cluster.pods.admission_checks.subscribe(self._creating)
        cluster.store.watch("Deployment", self._note_scale)

    def _note_scale(self, obj):
        if self._sizes.setdefault(obj.meta.key, obj.replicas) != obj.replicas:
            self._sizes[obj.meta.key] = obj.replicas
            self._scaled_ms[obj.meta.key] = self._cluster.clock.now_ms

    def _rolling(self, namespace, owner):
        """The Deployment that a set rolls for, unless a change of size explains what it does."""
        key = owner and f"{namespace}/replicaset/{owner.name}"
        deployment = getattr(self._cluster.store.controllers.get(key), "deployment", None)
        if deployment is None or deployment.obj.recreate or len(deployment.sets) < 2:
            return None
        return (
            None
            if self._scaled_ms.get(deployment.key) == self._cluster.clock.now_ms
            else deployment
        )

    def _creating(self, blueprint):
        shape, cluster = blueprint.spec.shape, self._cluster
        cluster.component(Quotas).admit_pod(blueprint)  # Judge only pods that will be made.
        for limits in cluster.store.of_kind("ResourceQuota"):
            pods = cluster.pods.by_key.values()
            assert sum(pod.active for pod in pods) < limits.hard["pods"] // 1000, limits.meta.key
            self.seen["quota"] += 1
        if deployment := self._rolling(shape.namespace, shape.owner):
            active = sum(pod.active for pod in _pods_of(cluster, deployment.key))
            assert active < _replicas(deployment.obj) + _slack(deployment.obj)[0], deployment.key
            self.seen["surge"] += 1

    def _deleting(self, pod, cause, grace_ms=None):
        if cause is Cause.DRAINED and pod.ready:
            self._check_eviction(pod)
        elif cause is Cause.CONTROLLER and (
            deployment := self._rolling(pod.shape.namespace, pod.shape.owner)
        ):
            self._check_availability(pod, deployment)
        self._delete(pod, cause, grace_ms)

    def _check_availability(self, pod, deployment):
        obj, now_ms = deployment.obj, self._cluster.clock.now_ms
        if pod.ready and not obj.min_ready_ms:
            pods = _pods_of(self._cluster, deployment.key)
            left = sum(_is_available(each, 0, now_ms) for each in pods) - 1
            assert left >= _replicas(obj) - _slack(obj)[1], deployment.key
            self.seen["unavailability"] += 1

    def _check_eviction(self, pod):
        cluster = self._cluster
        for budget in cluster.store.of_kind("PodDisruptionBudget"):
            covered = [
                p for p in cluster.pods.by_key.values() if budget.selector.matches(p.shape.labels)
            ]
            if pod not in covered:
                continue
            owners = {cluster.store.objects.get(p.owner.workload) for p in covered if p.owner}
            scale = sum(_replicas(each) for each in owners if hasattr(each, "replicas"))
            if budget.min_available:
                needed = _amount(budget.min_available, scale, ceil)
            else:
                needed = scale - _amount(budget.max_unavailable, scale, ceil)
            assert sum(p.ready and p.active for p in covered) - 1 >= needed, budget.meta.key
            self.seen["eviction"] += 1
