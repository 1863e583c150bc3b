"""The status of the kinds that own or guard pods, counted from their pods."""

import numpy as np

from simulation.journal import NONE
from simulation.kinds import Kind, imported
from simulation.model.objects import Json
from simulation.results.index.nodes import CORDONED, READY
from simulation.results.index.pods import FAILED, PENDING, RUNNING, SUCCEEDED, TERMINATING
from simulation.results.objects.census import Census
from simulation.results.query import is_among


def status_of(kind: Kind, census: Census, number: int, manifest: Json) -> Json:
    """What a controller has written itself is kept, but for the counts of live pods."""
    given: Json = manifest.get("status") or {}
    status = given | (imported(kind.status)(census, number, manifest, given) if kind.status else {})
    if kind.id == "DaemonSet":
        status.pop("updateRevision", None)  # Recorded for our own use: it is no real field.
    return status


def replica_set_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    pods = census.active(number)
    return census.replicas(pods, manifest) | {"fullyLabeledReplicas": len(pods)}


def stateful_set_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    active = census.active(number)
    held = census.in_state(census.pods_of(number), PENDING, RUNNING, TERMINATING)
    return census.replicas(held, manifest) | {
        "currentReplicas": census.of_revision(active, given.get("currentRevision"), manifest),
        "updatedReplicas": census.of_revision(active, given.get("updateRevision"), manifest),
    }


def daemon_set_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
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


def job_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    """The controller's own counts win, because they include pods that it has long forgotten."""
    pods, active = census.pods_of(number), census.active(number)
    return {
        "active": len(active),
        "ready": census.ready(active),
        "terminating": len(census.in_state(pods, TERMINATING)),
        "succeeded": max(given.get("succeeded") or 0, len(census.in_state(pods, SUCCEEDED))),
        "failed": max(given.get("failed") or 0, len(census.in_state(pods, FAILED))),
    }


def cron_job_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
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


def budget_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    journal, row = census.index.journal, census.budget(number)
    if row == NONE:
        return {}
    return {
        "disruptionsAllowed": int(journal.a[row]),
        "currentHealthy": int(journal.b[row]),
        "desiredHealthy": int(journal.node[row]),
    }


def pod_stream_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    pods = census.index.pods
    key = census.index.objects.keys[number]
    own = is_among(pods.workload, pods.templates.workloads, key) & (pods.created < census.stop)
    made = np.flatnonzero(own)
    states = {"pending": PENDING, "running": RUNNING, "succeeded": SUCCEEDED, "failed": FAILED}
    return {"created": len(made)} | {n: len(census.in_state(made, s)) for n, s in states.items()}


def node_pool_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    nodes = census.index.nodes
    own = is_among(nodes.pool, nodes.pools, manifest["metadata"]["name"]) & nodes.exists(
        census.stop
    )
    ready = np.isin(nodes.states(census.stop), (READY, CORDONED))
    return {"nodes": int(own.sum()), "readyNodes": int((own & ready).sum())}


def namespace_status(census: Census, number: int, manifest: Json, given: Json) -> Json:
    return {"phase": "Active"}
