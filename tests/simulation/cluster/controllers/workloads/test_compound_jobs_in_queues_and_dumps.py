import pytest

from tests.support.compound_jobs import (
    ending,
    every_kind,
    mpi_job,
    pytorch_job,
    ray_job,
    running,
)
from tests.support.documents import document, pod, pool, scenario, simulate


@pytest.mark.parametrize(
    "job",
    [
        pytorch_job(spec={"runPolicy": {"schedulingPolicy": {"minAvailable": 3}}}),
        mpi_job(spec={"runPolicy": {"schedulingPolicy": {"queue": "default"}}}),
        ray_job(labels={"ray.io/scheduler-name": "volcano"}),
    ],
)
def test_a_job_that_asks_for_a_gang_gets_a_pod_group(job):
    result = simulate(pool(), pod("busy", cpu=2, runtime="5m"), job)

    assert running(result, "1m") == ["busy"]
    assert ending(result, job) == ("succeeded", 900)


def queues(cpu):
    version = "kueue.x-k8s.io/v1beta2"
    flavor = {
        "name": "fast",
        "resources": [{"name": n, "nominalQuota": q} for n, q in (("cpu", cpu), ("memory", "9Gi"))],
    }
    spec = {
        "namespaceSelector": {},
        "preemption": {"withinClusterQueue": "LowerPriority"},
        "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": [flavor]}],
    }
    return [
        pool(2),
        pool(2, name="fast", labels={"speed": "fast"}),
        document(version, "ResourceFlavor", "fast", spec={"nodeLabels": {"speed": "fast"}}),
        document(version, "ClusterQueue", "all", spec=spec),
        document(version, "LocalQueue", "q", spec={"clusterQueue": "all"}),
        document(version, "WorkloadPriorityClass", "high", value=9),
    ]


QUEUED = {"kueue.x-k8s.io/queue-name": "q"}


@every_kind
def test_a_job_goes_through_a_queue_as_one_workload(make):
    jobs = make("a", labels=QUEUED), make("b", labels=QUEUED, at="1m")
    result = simulate(*queues(cpu=5), *jobs)
    figures = result.summary().to_dict()

    assert {each["metadata"]["name"][0] for each in result.get("pods", at="5m")} == {"a"}
    assert all(each["spec"]["nodeName"].startswith("fast") for each in result.get("pods", at="15m"))
    assert [(each["state"], each["wait_seconds"]) for each in figures["jobs"].values()] == [
        ("succeeded", 0),
        ("succeeded", 540),
    ]
    assert figures["wait_seconds"]["mean"] == 270  # Every pod of the second waited with it.
    assert figures["complete"]


@every_kind
def test_a_job_that_kueue_preempts_loses_all_its_pods_and_runs_again(make):
    urgent = make("b", labels=QUEUED | {"kueue.x-k8s.io/priority-class": "high"}, at="1m")
    result = simulate(*queues(cpu=5), low := make("a", labels=QUEUED), urgent)

    assert {name[0] for name in running(result, "5m")} == {"b"}
    assert ending(result, low) == ("succeeded", 1260)
    figures = result.summary().to_dict()
    job, queue = figures["jobs"][f"default/{low['kind'].lower()}/a"], figures["queues"]["all"]
    assert (job["queue"], job["preemptions"], job["completion_seconds"]) == ("all", 1, 1260)
    assert (queue["jobs"], queue["succeeded"], queue["preemptions"]) == (2, 2, 1)
    assert "It was preempted by" in str(result.explain(f"{low['kind']}/a", "5m"))


@every_kind
def test_a_dumped_job_keeps_its_quota_and_the_next_waits(make):
    jobs = make("a", labels=QUEUED), make("b", labels=QUEUED, at="30s")
    before = simulate(*queues(cpu=5), *jobs)
    after = simulate(*queues(cpu=5)[2:], *dump_of(before, jobs[0]["kind"]))

    assert running(after, "10s") == running(before, "1m")
    assert {name[0] for name in running(after, "10s")} == {"a"}


def dump_of(result, *kinds):
    return [
        each for kind in ("nodes", "pods", "jobs", *kinds) for each in result.get(kind, at="1m")
    ]


@every_kind
def test_a_dumped_job_keeps_its_pods_and_runs_on(make):
    job = make(runtime=None)
    before = simulate(
        pool(), job, scenario(behaviors=[{"selector": "!ray.io/group", "runtime": "1h"}])
    )
    after = simulate(*dump_of(before, job["kind"]))
    figures = after.summary().to_dict()

    assert running(after, "50m") == running(before, "1m")
    assert len(after.get("pods")) == len(running(before, "1m"))
    assert list(figures["jobs"]) == [f"default/{job['kind'].lower()}/j"]
    assert (figures["complete"], figures["warnings"]) == (True, [])


def test_the_pods_of_a_dumped_ray_cluster_are_its_ray_jobs():
    objects = dump_of(simulate(pool(), ray_job()), "rayjobs")
    reference = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "name": "j-x", "controller": True}
    for each in objects:
        if "ray.io/group" in each["metadata"].get("labels", {}):
            each["metadata"]["ownerReferences"] = [reference]
    objects[-1]["status"]["rayClusterName"] = "j-x"
    cluster = document("ray.io/v1", "RayCluster", "j-x", spec=objects[-1]["spec"]["rayClusterSpec"])
    result = simulate(*objects, cluster)

    assert len(result.get("pods", at="10s")) == 4
    assert result.summary().to_dict()["missing"] == []
