"""The Jobs of one template share what they can, and must be just what each would be by itself."""

import pytest

import simulation
from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.core.store import Store
from simulation.results.exports import EXPORTS
from simulation.scheduler.framework import kube
from simulation.scheduler.state import cache
from tests.support.documents import document, pool, template

_APART = {
    "topologyKey": "kubernetes.io/hostname",
    "labelSelector": {"matchLabels": {"app": "report"}},
    "matchLabelKeys": ["job-name"],
}
_AFFINITY = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [_APART]}}


def cron_job(job_spec, annotations, pod_spec):
    pod = template("report", restartPolicy="Never", **pod_spec)
    metadata = {
        "creationTimestamp": None,
        "labels": {"kubesim/team": "data"},
        "annotations": {"kubesim/runtime": "150s", **annotations},
    }
    job = {"metadata": metadata, "spec": {"template": pod, **job_spec}}
    spec = {"schedule": "*/2 * * * *", "jobTemplate": job}
    return document("batch/v1", "CronJob", "report", spec=spec)


def later_limit_range():
    limits = [{"type": "Container", "default": {"ephemeral-storage": "1Mi"}}]
    found = document("v1", "LimitRange", "small", spec={"limits": limits})
    found["metadata"]["annotations"] = {"kubesim/at": "9m"}
    return found


def results(documents):
    result = simulation.run(simulation.load(documents), until="20m")
    kinds = "pods", "jobs", "cronjobs", "events"
    return [
        result.summary().to_dict(),
        [result.get(kind, at) for kind in kinds for at in ("7m", "20m")],
        [b"".join(result.export(name)) for name in EXPORTS],
    ]


@pytest.mark.parametrize(
    ("job_spec", "annotations", "pod_spec"),
    [
        ({}, {}, {}),
        ({"suspend": True}, {}, {}),
        ({"activeDeadlineSeconds": 100, "ttlSecondsAfterFinished": 5}, {}, {}),
        ({"completionMode": "Indexed", "completions": 3, "parallelism": 2}, {}, {}),
        ({"completions": 2, "parallelism": 2}, {"kubesim/gang": "true"}, {}),
        ({"completions": 4, "parallelism": 4}, {}, {"affinity": _AFFINITY}),
    ],
)
def test_a_series_is_as_if_each_job_were_whole(job_spec, annotations, pod_spec, monkeypatch):
    documents = [pool(), cron_job(job_spec, annotations, pod_spec), later_limit_range()]
    shared = results(documents)
    put = Store.put

    monkeypatch.setattr(Store, "put", lambda store, obj, value=None: put(store, obj))
    never = property(lambda _: False, lambda *_: None)
    monkeypatch.setattr(JobController, "is_in_series", never, raising=False)

    assert shared[0]["jobs"]
    assert results(documents) == shared


@pytest.mark.parametrize("pod_spec", [{}, {"affinity": _AFFINITY}])
def test_the_scheduler_may_forget_the_shapes_of_old_jobs_at_any_time(pod_spec, monkeypatch):
    documents = [pool(), cron_job({"completions": 4, "parallelism": 4}, {}, pod_spec)]
    remembered = results(documents)

    monkeypatch.setattr("simulation.scheduler.dispatcher._CYCLES_PER_TRIM", 1)
    monkeypatch.setattr(cache, "_SHAPES_BEFORE_SWEEP", 0)
    monkeypatch.setattr(kube, "_MOST_PREPARED", 2)

    assert results(documents) == remembered
