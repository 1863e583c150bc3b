import pytest

from simulation import InvalidInput
from tests.support.documents import pool, scenario, simulate, summary
from tests.support.workloads import cron_job, quota, workload


def job(name, **spec):
    return workload("Job", name, **spec)


def run(*documents, events=(), **settings):
    return summary(pool(), *documents, scenario(*events, behaviors=[{"runtime": 100}], **settings))


def waits(found):
    return {key.split("/")[-1]: each["wait_seconds"] for key, each in found["jobs"].items()}


def suspend(at, value):
    return {"at": at, "patch": "job/a", "with": {"spec": {"suspend": value}}}


def test_a_job_waits_from_its_creation_while_a_quota_holds_it():
    found = run(quota({"pods": 1}), job("a"), job("b", at=10), job("c", at=20))

    assert waits(found) == {"a": 0, "b": 90, "c": 180}
    assert (found["wait_seconds"]["mean"], found["wait_seconds"]["max"]) == (90, 180)
    assert {each["state"] for each in found["jobs"].values()} == {"succeeded"}


def test_a_range_of_time_has_the_waits_that_began_in_it():
    documents = pool(), quota({"pods": 1}), job("a"), job("b", at=10)
    result = simulate(*documents, scenario(behaviors=[{"runtime": 100}]))

    assert result.statistics(0, 20_000)["wait_seconds"]["max"] == 90


def test_a_later_pod_waits_only_from_when_its_job_wanted_it():
    found = run(quota({"pods": 1}), job("a", parallelism=2, completions=5))

    assert waits(found) == {"a": 0}
    assert (found["wait_seconds"]["mean"], found["wait_seconds"]["max"]) == (80, 100)


def test_pods_that_wait_their_turn_in_a_job_have_not_waited():
    assert run(job("a", completions=3))["wait_seconds"]["max"] == 0


def test_a_suspended_job_waits_until_it_is_resumed():
    found = run(job("a", suspend=True, completions=2), events=[suspend(500, False)])

    assert (waits(found), found["stuck"]) == ({"a": 500}, [])
    assert (found["wait_seconds"]["mean"], found["wait_seconds"]["max"]) == (250, 500)


def test_a_job_that_stays_suspended_is_waiting_with_the_reason():
    found = run(job("a", suspend=True, at=100), until=600)
    held = found["jobs"]["default/job/a"]

    assert (held["state"], held["reason"], held["queue"]) == ("waiting", "Suspended", None)
    assert held["wait_seconds"] == found["wait_seconds"]["max"] == 500
    assert [(each["object"], each["reason"], each["since_seconds"]) for each in found["stuck"]] == [
        ("default/job/a", "Suspended", 100)
    ]


def test_a_job_that_is_suspended_while_it_runs_waits_again():
    found = run(job("a"), events=[suspend(50, True)], until=600)

    assert (found["jobs"]["default/job/a"]["state"], waits(found)) == ("waiting", {"a": 0})
    assert found["wait_seconds"]["max"] == 550


def test_each_state_and_why():
    documents = job("big", cpu=64), job("late", at=550), job("slow", activeDeadlineSeconds=10)
    found = run(*documents, job("gone"), events=[{"at": 5, "delete": "job/gone"}], until=600)

    assert [(each["state"], each["reason"]) for each in found["jobs"].values()] == [
        ("waiting", "Unschedulable"),
        ("failed", "Deleted"),
        ("running", None),
        ("failed", "DeadlineExceeded"),
    ]
    assert waits(found)["big"] == 600


def test_a_cron_jobs_jobs_wait_too_and_only_those_that_it_keeps_are_listed():
    refused = run(quota({"pods": 0}), cron_job("tick", "*/5 * * * *"), until=599)
    ran = run(cron_job("tick", "*/5 * * * *", successfulJobsHistoryLimit=2), until=3550)

    assert {each["reason"] for each in refused["jobs"].values()} == {"FailedCreate"}
    assert refused["wait_seconds"]["max"] == max(waits(refused).values()) >= 299
    assert len(ran["jobs"]) == 2


def test_an_expectation_may_name_a_job():
    def expecting(name):
        wanted = {"metric": f'jobs["default/job/{name}"].wait_seconds', "atMost": 60}
        return simulate(pool(), job("a", suspend=True), scenario(expect=[wanted], until=90))

    assert expecting("a").summary().to_dict()["expectations"][0]["value"] == 90
    with pytest.raises(InvalidInput, match="did you mean 'default/job/a'"):
        expecting("b")
