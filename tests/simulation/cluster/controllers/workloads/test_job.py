import pytest

from tests.support.documents import pool, scenario, simulate
from tests.support.workloads import (
    as_dumped,
    creation_seconds,
    dumped_pod,
    pods_at,
    seconds,
    workload,
)

IGNORE_DISRUPTION = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}


def run(*events, runtime="100s", exit_code=0, others=(), **spec):
    behaviors = [{"selector": "app=work", "runtime": runtime, "exitCode": exit_code}]
    job = workload("Job", "work", **spec)
    return simulate(pool(2), job, *others, scenario(*events, behaviors=behaviors, until="2h"))


def ending(result):
    last = result.get("jobs")[0]["status"]["conditions"][-1]
    return last["reason"], seconds(last["lastTransitionTime"])


def on_exit(action, operator, *codes):
    return {
        "rules": [{"action": action, "onExitCodes": {"operator": operator, "values": [*codes]}}]
    }


@pytest.mark.parametrize(
    ("spec", "created", "end"),
    [
        pytest.param({}, [0], 100, id="one pod by default"),
        pytest.param({"completions": 3}, [0, 100, 200], 300, id="completions come one by one"),
        pytest.param({"completions": 2, "parallelism": 5}, [0, 0], 100, id="no more than needed"),
        pytest.param({"parallelism": 3}, [0, 0, 0], 100, id="a work queue stops at a success"),
        pytest.param({"completions": 0}, [], 0, id="no completions is complete at once"),
    ],
)
def test_completion(spec, created, end):
    result = run(**spec)

    assert creation_seconds(result.get("pods")) == created
    assert ending(result) == ("CompletionsReached", end)


def test_the_delay_after_a_failure_doubles_up_to_ten_minutes():
    result = run(runtime=1, exit_code=1, backoffLimit=8)

    assert creation_seconds(result.get("pods")) == [0, 11, 32, 73, 154, 315, 636, 1237, 1838]
    assert ending(result) == ("BackoffLimitExceeded", 1839)


def test_a_success_resets_the_delay():
    deletions = [
        {"at": at, "delete": "pods", "selector": "app=work", "gracePeriod": 0} for at in (1, 150)
    ]

    result = run(*deletions, completions=2)

    assert creation_seconds(result.get("pods", at=140)) == [11, 111]
    assert creation_seconds(result.get("pods")) == [160]


def test_restarts_count_against_the_limit_and_the_pod_is_deleted():
    result = run(runtime=5, exit_code=1, backoffLimit=2, pod={"restartPolicy": "OnFailure"})

    assert ending(result)[0] == "BackoffLimitExceeded"
    assert result.summary().to_dict()["disruptions"]["restarts"] == 2
    assert pods_at(result) == {}


def test_the_deadline_ends_the_job_once_its_pods_have_stopped():
    result = run(activeDeadlineSeconds=150, completions=5)

    assert ending(result) == ("DeadlineExceeded", 180)
    assert pods_at(result) == {"work:1 succeeded": 1}


def test_suspension_stops_the_deadline():
    resume = {"at": "1h", "patch": "job/work", "with": {"spec": {"suspend": False}}}

    assert ending(run(resume, suspend=True, activeDeadlineSeconds=150)) == (
        "CompletionsReached",
        3700,
    )


def test_a_finished_job_and_its_pods_go_after_their_time_to_live():
    result = run(ttlSecondsAfterFinished=50)

    assert [len(result.get(kind, at=149)) for kind in ("jobs", "pods")] == [1, 1]
    assert [len(result.get(kind, at=150)) for kind in ("jobs", "pods")] == [0, 0]


def test_an_index_that_fails_is_run_again_before_new_ones():
    label = "batch.kubernetes.io/job-completion-index"
    delete = {"at": 50, "delete": "pods", "selector": f"{label}=0", "gracePeriod": 0}

    result = run(delete, completionMode="Indexed", completions=3, parallelism=2)

    pods = result.get("pods")
    assert [each["metadata"]["name"][:7] for each in pods] == ["work-0-", "work-1-", "work-2-"]
    assert [creation_seconds([each]) for each in pods] == [[60], [0], [100]]


@pytest.mark.parametrize(
    ("spec", "end", "lost"),
    [
        pytest.param({}, ("CompletionsReached", 160), 0, id="the pod is replaced as it terminates"),
        pytest.param(
            {"podReplacementPolicy": "Failed"},
            ("CompletionsReached", 190),
            0,
            id="or once it has gone",
        ),
        pytest.param({"backoffLimit": 0}, ("BackoffLimitExceeded", 80), 1, id="it is a failure"),
        pytest.param(
            {"backoffLimit": 0, "podFailurePolicy": {"rules": [IGNORE_DISRUPTION]}},
            ("CompletionsReached", 190),
            0,
            id="unless the policy ignores disruptions",
        ),
    ],
)
def test_a_drain(spec, end, lost):
    events = [{"at": 0, "cordon": "node/general-1"}, {"at": 1, "uncordon": "node/general-1"}]

    result = run(*events, {"at": 50, "drain": "node/general-0"}, **spec)

    assert ending(result) == end
    assert result.summary().to_dict()["disruptions"]["lost"] == lost


@pytest.mark.parametrize(
    ("policy", "reason", "pods"),
    [
        pytest.param(on_exit("FailJob", "In", 42), "PodFailurePolicy", 1, id="a listed code"),
        pytest.param(on_exit("FailJob", "NotIn", 1), "PodFailurePolicy", 1, id="an unlisted code"),
        pytest.param(on_exit("FailJob", "In", 1), "BackoffLimitExceeded", 3, id="no rule matches"),
    ],
)
def test_exit_codes_can_fail_the_job(policy, reason, pods):
    result = run(exit_code=42, backoffLimit=2, podFailurePolicy=policy)

    assert (ending(result)[0], len(result.get("pods"))) == (reason, pods)


def test_a_dumped_job_carries_on_from_its_status():
    job = as_dumped(workload("Job", "work", completions=5), succeeded=3)
    behaviors = [{"selector": "app=work", "runtime": 100}]

    result = simulate(
        pool(), job, dumped_pod(job, "work-x", "general-0"), scenario(behaviors=behaviors)
    )

    assert pods_at(result) == {"work:1 succeeded": 2}
    assert ending(result) == ("CompletionsReached", 200)


def test_a_dumped_job_that_has_finished_makes_no_pods():
    job = as_dumped(workload("Job", "work"), conditions=[{"type": "Complete", "status": "True"}])

    assert pods_at(simulate(pool(), job)) == {}


def test_a_new_template_is_refused():
    result = run(completions=2, others=[workload("Job", "work", tag="2", at=50, completions=2)])

    assert pods_at(result) == {"work:1 succeeded": 2}
    assert "spec.template: field is immutable" in " ".join(result.summary().to_dict()["warnings"])


def behaving(*behaviors, events=(), **spec):
    plan = scenario(
        *events, behaviors=[{"image": "work:1", "runtime": "100s"}, *behaviors], until="2h"
    )
    return simulate(pool(2), workload("Job", "work", **spec), plan)


@pytest.mark.parametrize(
    ("shutdown", "event", "ignored", "reason"),
    [
        pytest.param("2s", {}, 143, "CompletionsReached", id="a pod that stops in time gives 143"),
        pytest.param("2s", {}, 137, "BackoffLimitExceeded", id="and not 137"),
        pytest.param("1m", {}, 137, "CompletionsReached", id="one that is killed gives 137"),
        pytest.param("9s", {"gracePeriod": 5}, 137, "CompletionsReached", id="also when hurried"),
    ],
)
def test_the_exit_code_of_a_deleted_pod(shutdown, event, ignored, reason):
    delete = {"at": "1m", "delete": "pods", "selector": "app=work"} | event
    policy = on_exit("Ignore", "In", ignored)

    result = behaving(
        {"image": "work:1", "shutdown": shutdown},
        events=[delete],
        backoffLimit=0,
        podFailurePolicy=policy,
    )

    assert ending(result)[0] == reason


@pytest.mark.parametrize(
    ("policy", "reason"), [("Never", "CompletionsReached"), ("OnFailure", "BackoffLimitExceeded")]
)
def test_a_sidecars_restarts_count_only_under_on_failure(policy, reason):
    sidecar = {"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}
    crashes = {"image": "proxy:1", "runtime": "40s", "exitCode": 1}

    result = behaving(
        crashes, backoffLimit=0, pod={"restartPolicy": policy, "initContainers": [sidecar]}
    )

    assert ending(result)[0] == reason


def of_index(index, **behavior):
    return {"selector": f"batch.kubernetes.io/job-completion-index={index}", **behavior}


INDEXED = {"completionMode": "Indexed", "completions": 4, "parallelism": 4}


@pytest.mark.parametrize(
    ("rule", "end", "completed"),
    [
        pytest.param({"succeededIndexes": "2"}, 50, "1,2", id="a leader"),
        pytest.param({"succeededCount": 1}, 40, "1", id="any one"),
        pytest.param(
            {"succeededIndexes": "0,2-3", "succeededCount": 1}, 50, "1,2", id="one of some"
        ),
    ],
)
def test_a_success_policy_stops_the_other_pods(rule, end, completed):
    early = of_index(1, runtime="10s"), of_index(2, runtime="20s", shutdown="30s")

    result = behaving(*early, **INDEXED, successPolicy={"rules": [rule]})

    status = result.get("jobs")[0]["status"]
    assert (ending(result), status["conditions"][-1]["type"]) == (
        ("SuccessPolicy", end),
        "Complete",
    )
    assert not status.get("failed")
    assert status["completedIndexes"] == completed


@pytest.mark.parametrize(
    ("spec", "end", "failures"),
    [
        pytest.param({"backoffLimitPerIndex": 2}, ("FailedIndexes", 100), 3, id="the others go on"),
        pytest.param(
            {"backoffLimitPerIndex": 7}, ("FailedIndexes", 1310), 8, id="past six failures"
        ),
        pytest.param(
            {"backoffLimitPerIndex": 7, "podFailurePolicy": on_exit("FailIndex", "In", 1)},
            ("FailedIndexes", 100),
            1,
            id="FailIndex gives up at once",
        ),
        pytest.param(
            {"backoffLimitPerIndex": 0, "maxFailedIndexes": 0},
            ("MaxFailedIndexesExceeded", 40),
            4,
            id="too many failed indexes stop the others",
        ),
    ],
)
def test_each_index_has_its_own_backoff_limit(spec, end, failures):
    result = behaving(of_index(1, runtime="10s", exitCode=1), **INDEXED, **spec)

    status = result.get("jobs")[0]["status"]
    assert (ending(result), status["failed"]) == (end, failures)
    assert status["failedIndexes"] == "1"
