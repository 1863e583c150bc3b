import pytest

from simulation import Source, load, run
from simulation.loading import export
from tests.support.documents import document
from tests.support.dumped_workloads import ago, dumped, live_node, pod_of, ready
from tests.support.workloads import as_dumped, cron_job

HOURLY = as_dumped(cron_job("report", "0 * * * *"))


def finished(name, minutes, *, failed=0, **spec):
    status = {
        "startTime": ago(7200),
        "completionTime": ago(7200 - 60 * minutes),
        "failed": failed,
        "conditions": [{"type": "Complete", "status": "True"}],
    }
    return dumped(
        "Job", name, HOURLY, spec=HOURLY["spec"]["jobTemplate"]["spec"] | spec, status=status
    )


def next_run(*objects):
    """When the Job of 01:00 ends, and whether that rests on an assumption."""
    exported = export(load([live_node("a"), HOURLY, *objects]))
    result = run(load(Source("input", exported.encode())), until="119m")
    (job,) = (j for j in result.get("jobs") if j["status"]["startTime"].startswith("2025"))
    assumed = [each["name"] for each in result.summary().to_dict()["assumptions"]]
    return job["status"]["completionTime"][11:16], "runtime" in assumed


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        ([finished("a", 20), finished("b", 50), finished("c", 19)], ("01:20", False)),
        ([finished("a", 40, completions=4, parallelism=2)], ("01:20", False)),
        ([finished("a", 40, failed=2)], ("01:01", True)),
        ([], ("01:01", True)),
    ],
)
def test_a_cron_jobs_pods_run_as_long_as_its_dumped_jobs_did(jobs, expected):
    assert next_run(*jobs) == expected


def test_a_runtime_that_is_given_wins():
    scenario = document("kubesim/v1", "Scenario", "s", spec={"behaviors": [{"runtime": "5m"}]})

    assert next_run(finished("a", 20), scenario) == ("01:05", False)


@pytest.mark.parametrize(
    ("age", "earlier", "hangs"),
    [
        (600, 20, False),
        (4000, 50, False),
        (4000, 20, True),
        (4000, None, False),
        (10**5, None, True),
    ],
)
def test_a_job_that_has_run_for_far_too_long_is_not_healed(age, earlier, hangs):
    spec = HOURLY["spec"]["jobTemplate"]["spec"]
    job = dumped("Job", "late", HOURLY, spec=spec, status={"startTime": ago(age), "active": 1})
    objects = [live_node("a"), HOURLY, job, pod_of(job, "late-x", "a", ready(age=age))]
    objects += [finished("a", earlier)] if earlier else []

    result = run(load(objects), until="119m")

    unfinished = [j for j in result.get("jobs") if "completionTime" not in j["status"]]
    assert [each["metadata"]["name"] for each in unfinished] == ["late"] * hangs


def jobs_at(objects, until):
    exported = export(load([live_node("a"), *objects]))
    return run(load(Source("input", exported.encode())), until=until).get("jobs")


@pytest.mark.parametrize(("until", "failed"), [("9m", False), ("11m", True)])
def test_a_deadline_counts_from_the_jobs_real_start(until, failed):
    spec = HOURLY["spec"]["jobTemplate"]["spec"] | {"activeDeadlineSeconds": 3600}
    job = dumped("Job", "long", spec=spec, status={"startTime": ago(3000), "active": 1})

    (after,) = jobs_at([job, pod_of(job, "long-x", "a", ready(age=3000))], until)

    assert ("DeadlineExceeded" in str(after["status"])) == failed


@pytest.mark.parametrize(
    ("ttl", "until", "left"), [(6600, "9m", 1), (6600, "11m", 0), (60, "1h", 1)]
)
def test_a_time_to_live_counts_from_the_jobs_real_end(ttl, until, left):
    job = finished("done", 20, ttlSecondsAfterFinished=ttl)
    del job["metadata"]["ownerReferences"]

    assert len(jobs_at([job], until)) == left


def test_a_time_to_live_that_a_manifest_adds_deletes_an_old_job():
    job = finished("done", 20)
    del job["metadata"]["ownerReferences"]
    manifest = document(
        "batch/v1", "Job", "done", spec=job["spec"] | {"ttlSecondsAfterFinished": 60}
    )

    assert jobs_at([job, manifest], "10s") == []
