"""A finished pod holds nothing on its node, but is deleted by what empties that node."""

import pytest

from tests.support.documents import budget, names, pod, pool, scenario, simulate
from tests.support.workloads import workload

NODE = "node/general-0"
ONCE = {"nodeName": "general-0", "restartPolicy": "Never"}
TAINT = {"at": "1m", "taint": NODE, "taints": "repair:NoExecute"}
# With the second at which the pod goes. A failure is noticed after 50 s, and tolerated for 300.
EVENTS = [
    ({"at": "1m", "drain": NODE}, 60),
    ({"at": "1m", "delete": NODE}, 60),
    (TAINT, 60),
    ({"at": "1m", "fail": NODE}, 410),
]


def lasting(runtime, **spec):
    return pod("done", runtime=runtime, **ONCE, **spec)


@pytest.mark.parametrize(("event", "second"), EVENTS)
def test_it_is_deleted_and_keeps_its_outcome(event, second):
    result = simulate(pool(2), lasting("10s"), scenario(event, until="10m"))

    assert [names(result.get("pods", at=at)) for at in (second - 1, second)] == [["done"], []]
    figures = result.summary().to_dict()
    assert (figures["pods"]["succeeded"], figures["pods"]["deleted"]) == (1, 0)
    assert not any(figures["disruptions"].values())
    assert figures["warnings"] == []


@pytest.mark.parametrize("event", [event for event, _ in EVENTS])
def test_its_job_still_counts_it(event):
    job = workload("Job", "migrate", pod=ONCE)
    job["spec"]["template"]["metadata"]["annotations"] = {"kubesim/runtime": "10s"}

    result = simulate(pool(2), job, scenario(event, until="10m"))

    assert result.get("pods") == []
    assert [each["status"]["succeeded"] for each in result.get("jobs")] == [1]


def test_one_that_finishes_during_its_toleration_goes_when_that_ends():
    toleration = {"key": "repair", "operator": "Exists", "tolerationSeconds": 100}
    toleration["effect"] = "NoExecute"

    result = simulate(
        pool(1), lasting("90s", tolerations=[toleration]), scenario(TAINT, until="10m")
    )

    assert [names(result.get("pods", at=at)) for at in (159, 160)] == [["done"], []]


def test_it_stays_if_its_node_recovers_in_time():
    events = {"at": "1m", "fail": NODE}, {"at": "5m", "recover": NODE}

    result = simulate(pool(2), lasting("10s"), scenario(*events, until="1h"))

    assert names(result.get("pods")) == ["done"]


def test_a_run_does_not_wait_for_its_eviction():
    result = simulate(pool(2), lasting("10s"), scenario({"at": "1m", "fail": NODE}))

    assert result.end_ms == 110_000


def test_a_drain_takes_a_pod_that_finishes_while_a_budget_holds_it():
    plan = scenario({"at": "1m", "drain": NODE}, until="10m")

    result = simulate(pool(1), lasting("2m"), budget("done", minAvailable=1), plan)

    assert [names(result.get("pods", at=at)) for at in (119, 120)] == [["done"], []]
    assert result.summary().to_dict()["pods"]["succeeded"] == 1
