"""The status of the kinds that own or guard pods, counted from their pods."""

import numpy as np

from simulation.journal import NONE
from simulation.kinds import Kind, imported
from simulation.model.objects import Json
from simulation.results.index.nodes import CORDONED, READY
from simulation.results.index.pods import FAILED, PENDING, RUNNING, SUCCEEDED, TERMINATING
from simulation.results.objects.owned_pods import OwnedPods
from simulation.results.query import is_among


def status_of(kind: Kind, owned: OwnedPods, number: int, manifest: Json) -> Json:
    """What a controller has written itself is kept, but for the counts of live pods."""
    recorded: Json = manifest.get("status") or {}
    status = recorded | (
        imported(kind.status)(owned, number, manifest, recorded) if kind.status else {}
    )
    if kind.id == "DaemonSet":
        status.pop("updateRevision", None)  # Recorded for our own use: it is no real field.
    return status


def replica_set_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    pods = owned.active(number)
    return owned.replicas(pods, manifest) | {"fullyLabeledReplicas": len(pods)}


def stateful_set_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    active = owned.active(number)
    held = owned.in_state(owned.pods_of(number), PENDING, RUNNING, TERMINATING)
    return owned.replicas(held, manifest) | {
        "currentReplicas": owned.of_revision(active, recorded.get("currentRevision"), manifest),
        "updatedReplicas": owned.of_revision(active, recorded.get("updateRevision"), manifest),
    }


def daemon_set_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    pods, desired = owned.active(number), owned.desired(number) or 0
    available = min(owned.available(pods, manifest), desired)
    return {
        "desiredNumberScheduled": desired,
        "currentNumberScheduled": min(len(pods), desired),
        "numberMisscheduled": 0,
        "numberReady": min(owned.ready(pods), desired),
        "numberAvailable": available,
        "numberUnavailable": desired - available,
        "updatedNumberScheduled": owned.of_revision(pods, recorded.get("updateRevision"), manifest),
    }


def job_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    """The controller's own counts win, because they include pods that it has long forgotten."""
    pods, active = owned.pods_of(number), owned.active(number)
    return {
        "active": len(active),
        "ready": owned.ready(active),
        "terminating": len(owned.in_state(pods, TERMINATING)),
        "succeeded": max(recorded.get("succeeded") or 0, len(owned.in_state(pods, SUCCEEDED))),
        "failed": max(recorded.get("failed") or 0, len(owned.in_state(pods, FAILED))),
    }


def cron_job_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    jobs = [owned.manifests[child] for child in owned.children(number)]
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


def budget_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    journal, row = owned.index.journal, owned.budget(number)
    if row == NONE:
        return {}
    return {
        "disruptionsAllowed": int(journal.a[row]),
        "currentHealthy": int(journal.b[row]),
        "desiredHealthy": int(journal.node[row]),
    }


def pod_stream_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    pods = owned.index.pods
    key = owned.index.objects.keys[number]
    own = is_among(pods.workload, pods.templates.workloads, key) & (pods.created < owned.stop)
    made = np.flatnonzero(own)
    states = {"pending": PENDING, "running": RUNNING, "succeeded": SUCCEEDED, "failed": FAILED}
    return {"created": len(made)} | {n: len(owned.in_state(made, s)) for n, s in states.items()}


def node_pool_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    nodes = owned.index.nodes
    own = is_among(nodes.pool, nodes.pools, manifest["metadata"]["name"]) & nodes.exists(owned.stop)
    ready = np.isin(nodes.states(owned.stop), (READY, CORDONED))
    return {"nodes": int(own.sum()), "readyNodes": int((own & ready).sum())}


def namespace_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    return {"phase": "Active"}
