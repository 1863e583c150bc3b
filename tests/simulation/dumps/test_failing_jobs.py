from copy import deepcopy

import pytest

from simulation import Source, load, run
from simulation.loading import export
from tests.support.dumped_workloads import ago, dumped, live_node
from tests.support.workloads import as_dumped, cron_job


def dump(reason="BackoffLimitExceeded", restart="Never", **spec):
    hourly = as_dumped(cron_job("report", "0 * * * *"))
    written = hourly["spec"]["jobTemplate"]["spec"]
    written |= {"backoffLimit": 1, **spec}
    written["template"]["spec"]["restartPolicy"] = restart
    ended = {
        "startTime": ago(3600),
        "conditions": [{"type": "Failed", "status": "True", "reason": reason}],
    }
    job = dumped("Job", "old", hourly, spec=deepcopy(written), status=ended)
    labels = dict.fromkeys(("job-name", "batch.kubernetes.io/job-name"), "old")
    metadata = job["spec"]["template"].setdefault("metadata", {})
    metadata["labels"] = metadata.get("labels", {}) | labels | {"controller-uid": "uid-old"}
    return hourly, job


def next_run(*objects):
    exported = export(load([live_node("a"), *objects]))
    return run(load(Source("input", exported.encode())), until="119m")


def ending(result):
    (job,) = (j for j in result.get("jobs") if j["status"]["startTime"].startswith("2025"))
    return job["status"]["conditions"][-1]["reason"]


@pytest.mark.parametrize(
    ("reason", "options"),
    [
        ("BackoffLimitExceeded", {}),
        ("BackoffLimitExceeded", {"restart": "OnFailure"}),
        ("DeadlineExceeded", {"activeDeadlineSeconds": 600}),
    ],
)
def test_a_cron_job_whose_jobs_all_failed_fails_again(reason, options):
    result = next_run(*dump(reason, **options))

    assert ending(result) == reason
    assert "failing jobs" in [each["name"] for each in result.summary().to_dict()["assumptions"]]


def test_it_takes_as_long_to_fail_as_it_did():
    hourly, job = dump()
    job["status"]["conditions"][0]["lastTransitionTime"] = ago(3600 - 1210)

    (new,) = next_run(hourly, job).get("jobs")

    assert new["status"]["conditions"][-1]["lastTransitionTime"][11:19] == "01:20:10"


def test_another_template_mends_it():
    hourly, job = dump()
    hourly["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["image"] = "new:2"

    assert ending(next_run(hourly, job)) == "CompletionsReached"


def test_a_later_success_counts_although_its_job_is_gone():
    hourly, job = dump()
    hourly["status"] = {"lastSuccessfulTime": ago(60)}

    assert ending(next_run(hourly, job)) == "CompletionsReached"
