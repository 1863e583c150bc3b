import re
from pathlib import Path

import pytest

import simulation
from simulation import InvalidInput, load, run
from simulation.model.objects import merge_patch
from tests.support.compound_jobs import (
    QUICK_STOPS,
    ending,
    every_kind,
    job_set,
    mpi_job,
    pytorch_job,
    ray_job,
    replicated,
    running,
)
from tests.support.documents import pod, pool, scenario, simulate, summary
from tests.support.inputs import text
from tests.support.invariants import run_checked
from tests.support.workloads import workload

distributed = pytest.mark.parametrize("make", [pytorch_job, mpi_job, ray_job])
QUICK_WORKER = [{"runtime": "10m"}, {"selector": "app=worker", "runtime": "1m"}]


def failing(app, code=1):
    return scenario(behaviors=[QUICK_STOPS, {"selector": f"app={app}", "exitCode": code}])


@every_kind
def test_a_job_makes_its_pods_succeeds_and_frees_its_nodes(make):
    checked = run_checked([pool(), job := make()])
    checked.assert_journal_agrees_with_engine()
    result, figures = checked.result, checked.result.summary().to_dict()

    assert len(running(result, "1m")) == (4 if make is ray_job else 3)
    assert ending(result, job) == ("succeeded", 600)
    assert running(result, "11m") == []
    assert (figures["complete"], figures["warnings"], figures["stuck"]) == (True, [], [])
    assert list(figures["jobs"]) == [f"default/{job['kind'].lower()}/j"]


def test_pods_have_the_names_that_their_operators_give():
    assert running(simulate(pool(), pytorch_job()), "1m") == [
        "j-master-0",
        "j-worker-0",
        "j-worker-1",
    ]
    names = [each["metadata"]["name"] for each in simulate(pool(), job_set()).get("jobs")]
    assert names == ["j-leader-0", "j-worker-0", "j-worker-1"]


@distributed
def test_work_begins_only_when_all_the_pods_are_up(make):
    job = make()
    (stuck,) = summary(pool(cpu=2), job)["jobs"].values()
    (late,) = summary(pool(cpu=2), pool(name="late", at="20m"), job)["jobs"].values()

    assert (stuck["state"], stuck["reason"]) == ("waiting", "Unschedulable")
    assert (late["state"], late["wait_seconds"]) == ("succeeded", 1200)
    assert ending(simulate(pool(cpu=2), pool(name="late", at="20m"), job), job) == (
        "succeeded",
        1800,
    )


@pytest.mark.parametrize("make", [pytorch_job, mpi_job])
def test_work_begins_again_when_a_worker_is_lost(make):
    loss = scenario({"at": "5m", "delete": "pod/j-worker-1"}, behaviors=[{"shutdown": "10s"}])

    assert ending(simulate(pool(), job := make(), loss), job) == ("succeeded", 910)


@every_kind
def test_a_suspended_job_has_no_pods_and_begins_again_when_it_is_resumed(make):
    job = make()

    def suspend(at, value):
        spec = {"suspend": value}
        spec = {"runPolicy": spec} if "kubeflow" in job["apiVersion"] else spec
        return {"at": at, "patch": f"{job['kind']}/j", "with": {"spec": spec}}

    result = simulate(pool(), job, scenario(suspend("2m", True), suspend("5m", False)))

    assert running(result, "4m") == []
    assert ending(result, job) == ("succeeded", 900)


@every_kind
def test_deleting_a_job_deletes_what_it_made(make):
    job = make()
    result = simulate(pool(), job, scenario({"at": "2m", "delete": f"{job['kind']}/j"}))

    assert result.get("pods") == result.get("jobs") == []


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (None, ("FailedJobs", 600)),
        ({"maxRestarts": 2}, ("ReachedMaxRestarts", 1800)),
        (
            {
                "maxRestarts": 2,
                "rules": [{"action": "FailJobSet", "targetReplicatedJobs": ["worker"]}],
            },
            ("FailJobSetFailurePolicyAction", 600),
        ),
        (
            {
                "maxRestarts": 1,
                "rules": [{"action": "FailJobSet", "onJobFailureReasons": ["PodFailurePolicy"]}],
            },
            ("ReachedMaxRestarts", 1200),
        ),
    ],
)
def test_a_job_sets_failure_policy(policy, expected):
    job = job_set(spec={"failurePolicy": policy})

    assert ending(simulate(pool(), job, failing("worker")), job) == expected


def test_a_job_set_succeeds_with_its_targets_and_then_deletes_the_rest():
    parts = [replicated("leader", runtime="2m"), replicated("worker", 2, 2)]
    policy = {"operator": "All", "targetReplicatedJobs": ["leader"]}
    result = simulate(
        pool(2), job := job_set(spec={"replicatedJobs": parts, "successPolicy": policy})
    )

    assert (len(running(result, "1m")), running(result, "3m")) == (5, [])
    assert ending(result, job) == ("succeeded", 120)


@pytest.mark.parametrize(("status", "seconds"), [("Complete", 1230), ("Ready", 630)])
def test_a_replicated_job_waits_for_those_it_depends_on(status, seconds):
    parts = [replicated("a"), replicated("b", dependsOn=[{"name": "a", "status": status}])]
    job = job_set(spec={"replicatedJobs": parts})

    assert ending(simulate(pool(at="30s"), job), job) == ("succeeded", seconds)


@pytest.mark.parametrize(
    ("policy", "code", "expected"),
    [
        ("Never", 137, ("PyTorchJobFailed", 600)),
        ("ExitCode", 1, ("PyTorchJobFailed", 600)),
        ("ExitCode", 137, ("BackoffLimitExceeded", 1200)),
        ("OnFailure", 1, ("BackoffLimitExceeded", 610)),
    ],
)
def test_a_pytorch_workers_restart_policy(policy, code, expected):
    limit = {"runPolicy": {"backoffLimit": 1}}
    job = pytorch_job(workers=1, spec=limit, master=False, worker={"restartPolicy": policy})

    assert ending(simulate(pool(), job, failing("worker", code)), job) == expected


@pytest.mark.parametrize("action", ["drain", "delete"])
def test_a_worker_that_has_succeeded_still_counts_once_it_has_gone_with_its_node(action):
    job = pytorch_job(workers=1, runtime=None)
    for role, node in (("Master", "general-0"), ("Worker", "spare-0")):
        job["spec"]["pytorchReplicaSpecs"][role]["template"]["spec"]["nodeName"] = node
    plan = scenario({"at": "5m", action: "node/spare-0"}, behaviors=QUICK_WORKER)

    result = simulate(pool(), pool(name="spare"), job, plan)

    assert ending(result, job) == ("succeeded", 600)
    assert result.summary().to_dict()["pods"]["total"] == 2


def test_a_worker_that_has_succeeded_and_gone_is_made_again_if_the_work_begins_anew():
    events = {"at": "2m", "delete": "pod/j-worker-0"}, {"at": "3m", "delete": "pod/j-master-0"}
    job = pytorch_job(workers=1, runtime=None)

    result = simulate(pool(), job, scenario(*events, behaviors=[QUICK_STOPS, *QUICK_WORKER]))

    assert running(result, at=150) == ["j-master-0"]
    assert running(result, at=200) == ["j-master-0", "j-worker-0"]
    assert ending(result, job) == ("succeeded", 780)


def test_a_resumed_job_runs_again_the_workers_that_had_succeeded():
    job = pytorch_job(workers=1, runtime=None)
    events = [
        {"at": at, "patch": "pytorchjob/j", "with": {"spec": {"runPolicy": {"suspend": suspend}}}}
        for at, suspend in (("2m", True), ("3m", False))
    ]

    result = simulate(pool(), job, scenario(*events, behaviors=QUICK_WORKER))

    assert running(result, at=200) == ["j-master-0", "j-worker-0"]


def test_an_elastic_pytorch_job_works_with_its_minimum():
    job = pytorch_job(workers=6, master=False, spec={"elasticPolicy": {"minReplicas": 2}})

    assert ending(simulate(pool(cpu=2), job), job) == ("succeeded", 600)


def test_an_mpi_job_fails_with_its_launcher():
    job = mpi_job(spec={"runPolicy": {"backoffLimit": 0}})

    assert ending(simulate(pool(), job, failing("leader")), job) == ("BackoffLimitExceeded", 610)


@pytest.mark.parametrize(
    ("job", "left"),
    [(mpi_job(spec={"runPolicy": {}}), 2), (ray_job(spec={"shutdownAfterJobFinishes": False}), 3)],
)
def test_workers_outlive_their_job_unless_it_asks_for_a_clean_up(job, left):
    assert len(running(simulate(pool(), job), "30m")) == left


def test_a_ray_job_without_a_submitter_takes_its_runtime_from_any_of_its_pods():
    head = {"template": {"metadata": {"annotations": {"kubesim/runtime": "2h"}}}}
    job = ray_job(spec={"submissionMode": "HTTPMode", "ttlSecondsAfterFinished": 60}, runtime=None)
    job = merge_patch(job, {"spec": {"rayClusterSpec": {"headGroupSpec": head}}})
    result = simulate(pool(), job)

    assert ending(result, job) == ("succeeded", 7200)
    assert [len(running(result, at)) for at in ("7230s", "7300s")] == [3, 0]


@distributed
def test_a_deadline_counts_while_pods_wait(make):
    limit = {"activeDeadlineSeconds": 90}
    job = make(spec=limit if make is ray_job else {"runPolicy": limit})

    assert ending(simulate(pool(cpu=2), job), job) == ("DeadlineExceeded", 90)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (job_set(spec={"replicatedJobs": []}), "spec.replicatedJobs"),
        (job_set(spec={"successPolicy": {"targetReplicatedJobs": ["workers"]}}), "worker"),
        (job_set(spec={"replicatedJobs": [{"name": "a"}]}), "template"),
        (pytorch_job(spec={"pytorchReplicaSpecs": {"Chief": {}}}), "Master and Worker"),
        (pytorch_job(worker={"replicas": "two"}), "Worker.replicas"),
        (mpi_job(spec={"mpiReplicaSpecs": {"Worker": {}}}), "Launcher"),
        (ray_job(spec={"rayClusterSpec": {}}), "headGroupSpec"),
        (pytorch_job(workers=10**9), "pods"),
    ],
)
def test_a_job_that_cannot_run_is_refused(job, message):
    with pytest.raises(InvalidInput, match=message):
        load([pool(), job])


def test_a_run_keeps_nothing_that_a_ray_job_tells_its_program():
    told = {
        "entrypoint": "tune hunter2",
        "runtimeEnvYAML": "a: hunter2",
        "metadata": {"a": "hunter2"},
    }
    job = ray_job(spec=told) | {"status": {"jobDeploymentStatus": "Failed", "message": "hunter2"}}
    result = simulate(pool(), job)

    assert "hunter2" not in str((result.get("rayjobs"), result.summary().to_dict()))


def test_the_example_of_the_docs():
    page = (Path(simulation.__file__).parents[1] / "docs" / "gangs.md").read_text()
    manifests, said = re.findall(r"```\w+\n(.*?)\n```", page, re.S)
    result = run(load(text(manifests)))

    assert said in result.summary().to_dict()["stuck"][0]["text"]
    assert said in result.explain("pytorchjob/train").to_dict()["message"]


@pytest.mark.parametrize(
    ("make", "kind", "name"),
    [
        (job_set, "job", "j-worker-0"),
        (mpi_job, "job", "j-launcher"),
        (pytorch_job, "pod", "j-worker-0"),
    ],
)
def test_a_job_whose_childs_name_is_taken_says_so_until_the_name_is_free(make, kind, name):
    other = workload("Job", name) if kind == "job" else pod(name)
    documents = [pool(cpu=8), other, job := make(runtime="10m")]
    freed = scenario({"at": "20m", "delete": f"{kind}/{name}"}, behaviors=[QUICK_STOPS])

    held = summary(*documents, until="15m")["jobs"][f"default/{job['kind'].lower()}/j"]
    assert (held["state"], held["reason"]) == ("waiting", "FailedCreate")
    assert f'"{name}" already exists' in held["message"]
    assert ending(simulate(*documents, freed), job) == ("succeeded", 1800)
