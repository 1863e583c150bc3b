"""The status of the kinds that own or guard pods, counted from their pods."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from simulation.journal import NONE, Kind
from simulation.model.objects import Json
from simulation.model.times import SECOND_MS
from simulation.model.workloads import Portion
from simulation.results.index import Index, kept
from simulation.results.index.arrays import Flags, Groups, Ints, ints
from simulation.results.index.nodes import CORDONED, READY, labels_of
from simulation.results.index.pods import FAILED, PENDING, RUNNING, SUCCEEDED, TERMINATING
from simulation.results.index.pods import controller_key as owner_of
from simulation.results.query import is_among

_AVAILABLE = {
    True: {
        "status": "True",
        "reason": "MinimumReplicasAvailable",
        "message": "Deployment has minimum availability.",
    },
    False: {
        "status": "False",
        "reason": "MinimumReplicasUnavailable",
        "message": "Deployment does not have minimum availability.",
    },
}


@kept
def _template_owners(index: Index) -> Ints:
    values = index.pods.templates.values
    return ints(index.objects.number(owner_of(value["manifest"])) for value in values)


class Census:
    """The pods at one instant, by the object that controls them."""

    def __init__(self, index: Index, at_ms: int, stop: int, manifests: dict[int, Json]) -> None:
        self.index, self.at_ms, self.stop, self.manifests = index, at_ms, stop, manifests
        self.created = index.objects.created(stop)

    def status(self, number: int, manifest: Json) -> Json:
        """What a controller has written itself is kept, but for the counts of live pods."""
        given = manifest.get("status") or {}
        derive = _DERIVERS.get(manifest["kind"])
        status = given | (derive(self, number, manifest, given) if derive else {})
        if manifest["kind"] == "DaemonSet":
            status.pop("updateRevision", None)  # Recorded for our own use: it is no real field.
        return status

    def pods_of(self, number: int) -> Ints:
        """Those that are gone too, since the object was created."""
        pods = self._by_owner.of(number + 1)
        its_own: Flags = self.index.pods.gone[pods] > self.created[number]
        return pods[its_own]

    def in_state(self, pods: Ints, *states: int) -> Ints:
        return pods[np.isin(self._states[pods], states)]

    def active(self, number: int) -> Ints:
        return self.in_state(self.pods_of(number), PENDING, RUNNING)

    def ready(self, pods: Ints, for_seconds: int = 0) -> int:
        return int((self._ready_ms[pods] >= for_seconds * SECOND_MS).sum())

    def available(self, pods: Ints, manifest: Json) -> int:
        return self.ready(pods, manifest["spec"].get("minReadySeconds") or 0)

    def children(self, number: int) -> list[int]:
        return self._children.get(self.index.objects.keys[number], [])

    def desired(self, number: int) -> int | None:
        row = self._desired[number]
        return None if row == NONE else int(self.index.journal.a[row])

    def of_revision(self, pods: Ints, revision: str | None, manifest: Json) -> int:
        """How many have this revision or, where none is recorded, the template's images."""
        wanted = _images(manifest["spec"]["template"])

        def is_current(template: int) -> bool:
            own = self.index.pods.templates.values[template]["manifest"]
            if revision is None:
                return _images(own) == wanted
            return labels_of(own).get("controller-revision-hash") == revision

        templates, counts = np.unique(self._template[pods], return_counts=True)
        return sum(
            n for t, n in zip(templates.tolist(), counts.tolist(), strict=True) if is_current(t)
        )

    def budget(self, number: int) -> int:
        return int(self._budgets[number])

    @cached_property
    def _template(self) -> Ints:
        pods = self.index.pods
        return pods.versions.value[pods.version_at(self.stop)]

    @cached_property
    def _states(self) -> Ints:
        return self.index.pods.states(self.stop)

    @cached_property
    def _by_owner(self) -> Groups:
        made = np.flatnonzero(self.index.pods.created < self.stop)
        owner = _template_owners(self.index)[self._template[made]]
        return Groups(owner + 1, made, self.index.objects.count + 1)

    @cached_property
    def _ready_ms(self) -> Ints:
        """For how long each pod has been ready, or -1. An adopted pod has been for long enough."""
        pods = self.index.pods
        ready = pods.readiness.current(self.stop)
        from_before = pods.inherited[ready.owner] & (ready.start == pods.running[ready.owner])
        result = np.full(pods.count, -1)
        result[ready.owner] = np.where(from_before, 2**62, self.at_ms - ready.start_ms)
        return result

    @cached_property
    def _children(self) -> dict[str | None, list[int]]:
        children: dict[str | None, list[int]] = {}
        for number, manifest in self.manifests.items():
            children.setdefault(owner_of(manifest), []).append(number)
        return children

    @cached_property
    def _desired(self) -> Ints:
        return self.index.objects.latest((Kind.DESIRED,), self.stop)

    @cached_property
    def _budgets(self) -> Ints:
        return self.index.objects.latest((Kind.BUDGET_STATUS,), self.stop)


def _images(template: Json) -> list[str | None]:
    return [container.get("image") for container in template["spec"]["containers"]]


def _replicas(census: Census, pods: Ints, manifest: Json) -> Json:
    return {
        "replicas": len(pods),
        "readyReplicas": census.ready(pods),
        "availableReplicas": census.available(pods, manifest),
    }


def _replica_set(census: Census, number: int, manifest: Json, given: Json) -> Json:
    pods = census.active(number)
    return _replicas(census, pods, manifest) | {"fullyLabeledReplicas": len(pods)}


def _deployment(census: Census, number: int, manifest: Json, given: Json) -> Json:
    by_set = {child: census.active(child) for child in census.children(number)}
    status = _replicas(census, np.concatenate([ints(()), *by_set.values()]), manifest)
    sets = [(census.manifests[child], pods) for child, pods in by_set.items()]
    newest = [pods for each, pods in sets if _without_hash(each) == _without_hash(manifest)]
    asked = sum(each["spec"].get("replicas") or 0 for each, _ in sets)
    enough = status["availableReplicas"] >= _least_available(manifest, census.desired(number) or 0)
    return status | {
        "updatedReplicas": max(map(len, newest), default=0),
        "unavailableReplicas": max(asked - status["availableReplicas"], 0),
        # The controller does not hear of a pod's readiness while its loop is folded.
        "conditions": [
            each | _AVAILABLE[enough] if each["type"] == "Available" else each
            for each in given.get("conditions") or ()
        ],
    }


def _least_available(deployment: Json, replicas: int) -> int:
    strategy = deployment["spec"].get("strategy") or {}
    if strategy.get("type") == "Recreate":
        return replicas
    rolling = strategy.get("rollingUpdate") or {}
    surge, unavailable = (
        Portion(int(str(value).removesuffix("%")), str(value).endswith("%"))
        for name in ("maxSurge", "maxUnavailable")
        for value in ["25%" if rolling.get(name) is None else rolling[name]]
    )
    spare = unavailable.of(replicas, round_up=False)
    return replicas - (spare or not surge.of(replicas, round_up=True))


def _without_hash(manifest: Json) -> tuple[object, ...]:
    template = manifest["spec"]["template"]
    metadata = template.get("metadata") or {}
    labels = {k: v for k, v in (metadata.get("labels") or {}).items() if k != "pod-template-hash"}
    return labels, metadata.get("annotations") or {}, template["spec"]


def _stateful_set(census: Census, number: int, manifest: Json, given: Json) -> Json:
    active = census.active(number)
    held = census.in_state(census.pods_of(number), PENDING, RUNNING, TERMINATING)
    return _replicas(census, held, manifest) | {
        "currentReplicas": census.of_revision(active, given.get("currentRevision"), manifest),
        "updatedReplicas": census.of_revision(active, given.get("updateRevision"), manifest),
    }


def _daemon_set(census: Census, number: int, manifest: Json, given: Json) -> Json:
    pods, desired = census.active(number), census.desired(number) or 0
    available = min(census.available(pods, manifest), desired)
    return {
        "desiredNumberScheduled": desired,
        "currentNumberScheduled": min(len(pods), desired),
        "numberMisscheduled": 0,
        "numberReady": min(census.ready(pods), desired),
        "numberAvailable": available,
        "numberUnavailable": desired - available,
        "updatedNumberScheduled": census.of_revision(pods, given.get("updateRevision"), manifest),
    }


def _job(census: Census, number: int, manifest: Json, given: Json) -> Json:
    """The controller's own counts win, because they include pods that it has long forgotten."""
    pods, active = census.pods_of(number), census.active(number)
    return {
        "active": len(active),
        "ready": census.ready(active),
        "terminating": len(census.in_state(pods, TERMINATING)),
        "succeeded": max(given.get("succeeded") or 0, len(census.in_state(pods, SUCCEEDED))),
        "failed": max(given.get("failed") or 0, len(census.in_state(pods, FAILED))),
    }


def _cron_job(census: Census, number: int, manifest: Json, given: Json) -> Json:
    jobs = [census.manifests[child] for child in census.children(number)]
    return {
        "active": [
            {
                "apiVersion": "batch/v1",
                "kind": "Job",
                "name": job["metadata"]["name"],
                "namespace": job["metadata"].get("namespace"),
            }
            for job in jobs
            if not job_outcome(job)
        ]
    }


def job_outcome(job: Json) -> str | None:
    conditions = (job.get("status") or {}).get("conditions") or ()
    held = [each["type"] for each in conditions if each.get("status") == "True"]
    return next((each for each in held if each in ("Complete", "Failed")), None)


def _budget(census: Census, number: int, manifest: Json, given: Json) -> Json:
    journal, row = census.index.journal, census.budget(number)
    if row == NONE:
        return {}
    return {
        "disruptionsAllowed": int(journal.a[row]),
        "currentHealthy": int(journal.b[row]),
        "desiredHealthy": int(journal.node[row]),
    }


def _pod_stream(census: Census, number: int, manifest: Json, given: Json) -> Json:
    pods = census.index.pods
    key = census.index.objects.keys[number]
    own = is_among(pods.workload, pods.templates.workloads, key) & (pods.created < census.stop)
    made = np.flatnonzero(own)
    states = {"pending": PENDING, "running": RUNNING, "succeeded": SUCCEEDED, "failed": FAILED}
    return {"created": len(made)} | {n: len(census.in_state(made, s)) for n, s in states.items()}


def _node_pool(census: Census, number: int, manifest: Json, given: Json) -> Json:
    nodes = census.index.nodes
    own = is_among(nodes.pool, nodes.pools, manifest["metadata"]["name"]) & nodes.exists(
        census.stop
    )
    ready = np.isin(nodes.states(census.stop), (READY, CORDONED))
    return {"nodes": int(own.sum()), "readyNodes": int((own & ready).sum())}


_DERIVERS: dict[str, Callable[[Census, int, Json, Json], Json]] = {
    "ReplicaSet": _replica_set,
    "ReplicationController": _replica_set,
    "Deployment": _deployment,
    "StatefulSet": _stateful_set,
    "DaemonSet": _daemon_set,
    "Job": _job,
    "CronJob": _cron_job,
    "PodDisruptionBudget": _budget,
    "PodStream": _pod_stream,
    "NodePool": _node_pool,
    "Namespace": lambda *_: {"phase": "Active"},
}
