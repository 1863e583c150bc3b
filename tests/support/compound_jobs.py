"""Short ways to write JobSets, PyTorchJobs, MPIJobs and RayJobs, and to see how they end.

Each pod asks for one cpu.
"""

from datetime import datetime

import pytest

from simulation.model.compound_jobs import outcome_of
from tests.support.documents import document


def template(app, **spec):
    container = {"name": "main", "image": app, "resources": {"requests": {"cpu": 1}}}
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container], **spec}}


def _job(version, kind, name, spec, runtime="10m", at=None, labels=None):
    job = document(version, kind, name, at=at, spec=spec)
    annotations = job["metadata"].get("annotations") or {}
    job["metadata"]["annotations"] = annotations | ({"kubesim/runtime": runtime} if runtime else {})
    job["metadata"]["labels"] = labels or {}
    return job


def replicated(name, replicas=1, pods=1, *, runtime=None, **fields):
    pod = template(name, restartPolicy="Never")
    job = {"spec": {"parallelism": pods, "completions": pods, "backoffLimit": 0, "template": pod}}
    if runtime:
        job["metadata"] = {"annotations": {"kubesim/runtime": runtime}}
    return {"name": name, "replicas": replicas, "template": job, **fields}


def job_set(name="j", workers=2, spec=None, **options):
    spec = {"replicatedJobs": [replicated("leader"), replicated("worker", workers)]} | (spec or {})
    return _job("jobset.x-k8s.io/v1alpha2", "JobSet", name, spec, **options)


def pytorch_job(name="j", workers=2, spec=None, *, master=True, worker=None, **options):
    specs = {"Worker": {"replicas": workers, "template": template("worker"), **(worker or {})}}
    if master:
        specs["Master"] = {"template": template("leader")}
    spec = {"pytorchReplicaSpecs": specs} | (spec or {})
    return _job("kubeflow.org/v1", "PyTorchJob", name, spec, **options)


def mpi_job(name="j", workers=2, spec=None, **options):
    specs = {
        "Launcher": {"template": template("leader")},
        "Worker": {"replicas": workers, "template": template("worker")},
    }
    spec = {"mpiReplicaSpecs": specs, "runPolicy": {"cleanPodPolicy": "Running"}} | (spec or {})
    return _job("kubeflow.org/v2beta1", "MPIJob", name, spec, **options)


def ray_job(name="j", workers=2, spec=None, **options):
    """Its submitter asks for another half of a cpu."""
    group = {"groupName": "small", "replicas": workers, "template": template("worker")}
    cluster = {"headGroupSpec": {"template": template("leader")}, "workerGroupSpecs": [group]}
    spec = {"rayClusterSpec": cluster, "shutdownAfterJobFinishes": True} | (spec or {})
    return _job("ray.io/v1", "RayJob", name, spec, **options)


EVERY_KIND = (job_set, pytorch_job, mpi_job, ray_job)
every_kind = pytest.mark.parametrize("make", EVERY_KIND)
QUICK_STOPS = {"shutdown": "0s"}


def ending(result, job):
    """The reason of a failure or else "succeeded", and the second of the run at which it came."""
    (shown,) = (
        e for e in result.get(job["kind"]) if e["metadata"]["name"] == job["metadata"]["name"]
    )
    if (outcome := outcome_of(shown)) is None:
        return None
    status = shown["status"]
    at = status.get("endTime") or status["conditions"][-1]["lastTransitionTime"]
    began = shown["metadata"]["creationTimestamp"]
    seconds = (datetime.fromisoformat(at) - datetime.fromisoformat(began)).total_seconds()
    return "succeeded" if outcome.succeeded else outcome.reason, seconds


def running(result, at):
    pods = result.get("pods", at=at)
    return sorted(each["metadata"]["name"] for each in pods if each["status"]["phase"] == "Running")
