import pytest

from tests.support.documents import names, pool, scenario, simulate
from tests.support.workloads import creation_seconds, cron_job, pods_at

DAY = 86400


def run(schedule, *events, runtime="10s", exit_code=0, until="1h", **spec):
    behaviors = [{"selector": "app=report", "runtime": runtime, "exitCode": exit_code}]
    spec = {"successfulJobsHistoryLimit": 100} | spec
    return simulate(
        pool(),
        cron_job("report", schedule, **spec),
        scenario(*events, behaviors=behaviors, until=until),
    )


def suspend(at, value):
    return {"at": at, "patch": "cronjob/report", "with": {"spec": {"suspend": value}}}


# The run starts on Wednesday, 1 January 2025, at midnight in UTC.
@pytest.mark.parametrize(
    ("schedule", "spec", "until", "started"),
    [
        pytest.param(
            "*/20 * * * *", {}, "1h", [1200, 2400, 3600], id="not at the moment of creation"
        ),
        pytest.param("@daily", {"at": "30h"}, "3d", [2 * DAY, 3 * DAY], id="nor before it"),
        pytest.param(
            "0 9 * * *", {"timeZone": "Asia/Kolkata"}, "1d", [12600], id="in its time zone"
        ),
        pytest.param("0 0 2 * sat", {}, "5d", [DAY, 3 * DAY], id="on the date or the weekday"),
        pytest.param("0 0 */4 * thu", {}, "5d", [DAY, 4 * DAY], id="even if the date has a star"),
    ],
)
def test_when_jobs_start(schedule, spec, until, started):
    assert creation_seconds(run(schedule, until=until, **spec).get("jobs")) == started


@pytest.mark.parametrize(
    ("spec", "started"),
    [
        pytest.param({}, [600, 1200, 1800, 2400], id="Allow lets runs overlap"),
        pytest.param({"concurrencyPolicy": "Forbid"}, [600, 1500, 2400], id="Forbid starts late"),
        pytest.param(
            {"concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 60},
            [600, 1800],
            id="or skips a run that is past its deadline",
        ),
        pytest.param({"concurrencyPolicy": "Replace"}, [2400], id="Replace lets none finish"),
    ],
)
def test_runs_that_outlast_their_period(spec, started):
    result = run("*/10 * * * *", runtime="15m", until="45m", **spec)

    assert creation_seconds(result.get("jobs")) == started


def test_resuming_starts_the_latest_missed_run_under_its_own_name():
    result = run("*/10 * * * *", suspend("5m", True), suspend("35m", False), until="39m")

    assert names(result.get("jobs")) == [f"report-{1735689600 // 60 + 30}"]
    assert creation_seconds(result.get("jobs")) == [2100]


@pytest.mark.parametrize(
    ("exit_code", "kept"),
    [
        pytest.param(0, {"report:1 succeeded": 3}, id="three that succeeded"),
        pytest.param(1, {"report:1 failed": 1}, id="one that failed"),
    ],
)
def test_history(exit_code, kept):
    options = {"job": {"backoffLimit": 0}, "successfulJobsHistoryLimit": None}

    assert pods_at(run("*/5 * * * *", exit_code=exit_code, until="59m", **options)) == kept


def test_deleting_it_deletes_its_jobs_and_their_pods():
    result = run("*/5 * * * *", {"at": "22m", "delete": "cronjob/report"}, runtime="7m")

    assert (result.get("jobs"), pods_at(result)) == ([], {})


def test_without_until_it_runs_for_a_day():
    result = simulate(pool(), cron_job("report", "@hourly"))

    assert result.summary().to_dict()["simulated_seconds"] == DAY
    assert result.summary().to_dict()["pods"]["total"] == 24
