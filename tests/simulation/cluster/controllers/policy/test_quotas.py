import pytest

from tests.support.documents import document, pod, pool, scenario, simulate
from tests.support.workloads import creation_seconds, pods_at, quota, stuck, workload


def web(replicas=3, **options):
    return workload("Deployment", "web", replicas=replicas, **options)


def scope(name, operator, *values):
    expression = {"scopeName": name, "operator": operator, "values": [*values]}
    return {"scopeSelector": {"matchExpressions": [expression]}}


@pytest.mark.parametrize(
    ("scopes", "running"),
    [
        pytest.param({}, 1, id="no scope covers every pod"),
        pytest.param({"scopes": ["NotBestEffort"]}, 1, id="a pod with requests is not best effort"),
        pytest.param({"scopes": ["Terminating"]}, 3, id="only a deadline makes it Terminating"),
        pytest.param(scope("PriorityClass", "In", "gold"), 1, id="its class is listed"),
        pytest.param(scope("PriorityClass", "NotIn", "gold"), 3, id="its class is left out"),
        pytest.param({"scopes": ["CrossNamespacePodAffinity"]}, 3, id="it has no such affinity"),
    ],
)
def test_scopes(scopes, running):
    gold = document("scheduling.k8s.io/v1", "PriorityClass", "gold", value=1, globalDefault=True)

    result = simulate(pool(), gold, quota({"pods": 1}, **scopes), web(), until="1m")

    assert pods_at(result) == {"web:1 running": running}


def test_the_refusal_is_stuck_under_the_deployment_until_the_quota_is_raised():
    documents = [pool(), quota({"cpu": "250m"}), quota({"cpu": 1}, at="5m"), web()]

    before, after = (simulate(*documents, until=until) for until in ("4m", "6m"))

    (entry,) = before.summary().to_dict()["stuck"]
    assert entry["object"] == "default/deployment/web"
    assert entry["message"].endswith(
        "exceeded quota: limits, requested: cpu=100m, used: cpu=200m, limited: cpu=250m"
    )
    assert (pods_at(after), stuck(after)) == ({"web:1 running": 3}, {})


def test_a_limit_range_states_what_the_pod_does_not():
    limits = [{"type": "Container", "default": {"memory": "1Gi"}}]
    defaults = document("v1", "LimitRange", "defaults", spec={"limits": limits})

    result = simulate(pool(), defaults, quota({"limits.memory": "2Gi"}), web(), until="1m")

    assert pods_at(result) == {"web:1 running": 2}


def test_a_quota_that_comes_later_deletes_nothing_and_counts_what_there_is():
    result = simulate(pool(), web(), quota({"pods": 2}, at="1m"), pod("late", at="2m"), until="5m")

    assert pods_at(result) == {"web:1 running": 3}
    assert "used: pods=3, limited: pods=2" in stuck(result)["FailedCreate"]


def test_a_job_takes_its_turns_within_a_quota():
    job = workload("Job", "work", completions=4, parallelism=4)

    result = simulate(pool(), quota({"pods": 2}), job)

    assert creation_seconds(result.get("pods")) == [0, 0, 60, 60]


def test_a_pod_that_a_failed_node_keeps_is_let_off():
    fail = {"at": 10, "fail": "node/general-0"}

    result = simulate(pool(2), quota({"pods": 2}), web(2, cpu=2), scenario(fail, until="1h"))

    assert creation_seconds(result.get("pods")) == [0, 0, 10 + 50 + 300 + 60]


@pytest.mark.parametrize("limit", [0, 1])
def test_a_count_that_is_not_enforced_is_missing_once_it_would_refuse(limit):
    result = simulate(pool(), quota({"count/deployments.apps": limit}), web(), until="1m")

    missing = [each["object"] for each in result.summary().to_dict()["missing"]]
    assert missing == ([] if limit else ["default/resourcequota/limits"])
