import pytest

from tests.support.documents import deployment, document, pod, pool, scenario, simulate, summary

WEB = "default/deployment/web"


def priority_class(name, value):
    return document("scheduling.k8s.io/v1", "PriorityClass", name, value=value)


def service(name, **spec):
    return document("v1", "Service", name, spec={"ports": [{"port": 80}], **spec})


def test_each_pod_counts_once_by_its_state_at_the_end():
    found = summary(
        pool(),
        pod("runs"),
        pod("done", runtime=5),
        pod("tidied", runtime=5),
        pod("refused", cpu=9, nodeName="general-0"),
        pod("big", cpu=9),
        pod("leaving"),
        pod("left"),
        scenario(
            {"at": 10, "delete": "pod/left"},
            {"at": 10, "delete": "pod/tidied"},
            {"at": 50, "delete": "pod/leaving"},
            until=60,
        ),
    )

    assert found["pods"] == {
        "total": 7,
        "pending": 1,
        "running": 1,
        "terminating": 1,
        "succeeded": 2,
        "failed": 1,
        "deleted": 1,
    }
    assert found["disruptions"]["lost"] == 1


def test_a_wait_ends_at_binding_at_deletion_or_with_the_run():
    found = summary(
        pool(),
        pod("first", cpu=4, runtime=10),
        pod("second", cpu=4),
        pod("given-up", cpu=9),
        pod("never", cpu=9),
        scenario({"at": 30, "delete": "pod/given-up"}, until=100),
    )

    assert found["wait_seconds"] == {"mean": 35, "p50": 10, "p95": 100, "p99": 100, "max": 100}


def test_what_is_unknown_is_null():
    found = summary(pool(), scenario(until=60))

    assert set(found["wait_seconds"].values()) == {None}
    assert found["makespan_seconds"] is found["cost"] is found["cost_breakdown"] is None
    assert found["resources"]["cpu"]["used_mean"] is None
    assert found["resources"]["cpu"]["requested_mean"] == 0


@pytest.mark.parametrize(
    ("others", "makespan"),
    [
        pytest.param([], 25, id="it is when the last pod ends"),
        pytest.param([deployment("web")], 25, id="a service does not hold it open"),
        pytest.param([pod("endless")], None, id="an unfinished pod leaves it unknown"),
    ],
)
def test_makespan(others, makespan):
    found = summary(pool(), pod("a", at=5, runtime=20), *others, until=60)

    assert found["makespan_seconds"] == makespan


def test_resources_are_weighted_by_time_and_by_what_was_allocatable():
    found = summary(
        pool(),
        pool(name="late", at=50),
        pod("short", cpu=2, runtime=30),
        pod("long", cpu=1),
        scenario(until=100, behaviors=[{"selector": "app=long", "usage": {"cpu": "600m"}}]),
    )

    assert found["nodes"] == {"initial": 1, "peak": 2, "final": 2}
    assert found["resources"]["cpu"] == pytest.approx(
        {
            "requested_mean": 160 / 600,
            "requested_peak": 3 / 4,
            "requested_final": 1 / 8,
            "used_mean": 0.1,
        },
        abs=1e-6,
    )
    assert found["resources"]["memory"]["used_mean"] is None


def test_shares_of_a_gpu_count_as_gpus():
    shared = pod("shared")
    shared["metadata"]["annotations"] = {"kubesim/gpu-milli": "250"}
    whole = pod("whole", container={"resources": {"limits": {"nvidia.com/gpu": 1}}})
    nodes = pool(allocatable={"cpu": 4, "memory": "16Gi", "nvidia.com/gpu": 2})

    result = simulate(nodes, shared, whole, until=10)

    assert result.summary().metric('resources["nvidia.com/gpu"].requested_final') == 0.625
    assert result.pod_metrics("shared")["request"]["nvidia.com/gpu"] == "250m"


@pytest.mark.parametrize(
    ("victim", "lost"),
    [
        pytest.param(pod("low", cpu=4), 1, id="a bare pod is lost"),
        pytest.param(deployment("low", cpu=4), 0, id="a Deployment's pod is replaced"),
    ],
)
def test_preemption(victim, lost):
    urgent = pod("urgent", at=10, cpu=4, priorityClassName="high")

    found = summary(pool(), priority_class("high", 100), victim, urgent, until=100)

    assert (found["disruptions"]["preemptions"], found["disruptions"]["lost"]) == (1, lost)


@pytest.mark.parametrize(
    ("events", "lowest", "lowest_at", "unavailable"),
    [
        pytest.param([], 2, 20, 0, id="the start-up does not count"),
        pytest.param(
            [{"at": 100, "fail": "node/general-0"}, {"at": 130, "recover": "node/general-0"}],
            0,
            100,
            30,
            id="pods are lost from a failure that nobody notices",
        ),
        pytest.param(
            [{"at": 100, "fail": "node/general-0"}], 0, 100, 400, id="an outage lasts to the end"
        ),
        pytest.param(
            [{"at": 100, "delete": "pods", "selector": "app=web"}],
            0,
            100,
            20,
            id="terminating pods do not serve",
        ),
        pytest.param(
            [{"at": 100, "scale": "deployment/web", "replicas": 0}],
            0,
            100,
            0,
            id="wanting no pods is not being unavailable",
        ),
    ],
)
def test_availability(events, lowest, lowest_at, unavailable):
    slow = [{"selector": "app=web", "startup": 20}]

    web = summary(pool(), deployment("web", 2), scenario(*events, until=500, behaviors=slow))
    web = web["workloads"][WEB]

    assert (web["ready_min"], web["ready_min_at_seconds"]) == (lowest, lowest_at)
    assert web["unavailable_seconds"] == unavailable


def test_a_workload_that_was_never_fully_ready_has_no_minimum():
    web = summary(pool(), deployment("web", 3, cpu=2), until=60)["workloads"][WEB]

    assert (web["desired"], web["ready_final"]) == (3, 2)
    assert (web["ready_min"], web["unavailable_seconds"]) == (None, 0)


def test_a_pod_that_is_replaced_within_the_instant_is_a_dip():
    events = scenario({"at": 10, "delete": "pods", "selector": "app=web"}, until=60)

    assert summary(pool(), deployment("web", 2), events)["workloads"][WEB]["ready_min"] == 0


def test_how_long_each_service_had_no_endpoints():
    given = [{"addresses": [{"ip": "192.0.2.1"}], "ports": [{"port": 80}]}]

    found = summary(
        pool(),
        deployment("web", 2, at=15),
        service("web", selector={"app": "web"}),
        service("nobody", selector={"app": "nobody"}),
        service("manual"),
        document("v1", "Endpoints", "manual", at=40, subsets=given),
        service("alias", type="ExternalName", externalName="example.com"),
        until=100,
    )

    assert found["services"] == {
        "default/service/manual": {"endpoints_final": 1, "no_endpoints_seconds": 40},
        "default/service/nobody": {"endpoints_final": 0, "no_endpoints_seconds": 100},
        "default/service/web": {"endpoints_final": 2, "no_endpoints_seconds": 15},
    }


def test_stuck_groups_alike_pods_in_plain_words():
    found = summary(
        pool(),
        deployment("web", 3, cpu=9, at=10),
        pod("big", cpu=20, at=20),
        pod("typo", at=30),
        scenario(until=300, images=[{"name": "typo:1", "missing": True}]),
    )

    web, big, typo = found["stuck"]
    assert (web["count"], web["workload"], web["since_seconds"]) == (3, WEB, 10)
    assert web["text"].startswith("3 pods of Deployment default/web fit no node: 0/1 nodes")
    assert (big["object"], big["reason"]) == ("default/pod/big", "Unschedulable")
    assert typo["text"].startswith("Pod default/typo cannot pull its image: ")
    assert typo["since_seconds"] == 30


def test_what_moves_again_is_not_stuck():
    assert summary(pool(), pool(name="big", cpu=16, at=60), pod("big", cpu=9))["stuck"] == []


def test_a_pod_on_a_dead_node_is_stuck_terminating():
    found = summary(
        pool(2),
        pod("a", nodeName="general-0"),
        scenario({"at": 10, "fail": "node/general-0"}, until=900),
    )

    assert [(each["reason"], each["since_seconds"]) for each in found["stuck"]] == [
        ("NodeDown", 390)
    ]


def test_cost_is_shared_out_by_requests_and_the_rest_is_idle():
    half = {"resources": {"requests": {"cpu": 2, "memory": "8Gi"}}}

    found = summary(
        pool(pricePerHour=2),
        pool(name="late", pricePerHour=10, at="90m"),
        deployment("web", namespace="shop", container=half),
        pod("job", runtime="30m", container=half),
        until="2h",
    )

    assert found["cost"] == 9
    assert found["cost_breakdown"] == {
        "idle": 6.5,
        "pools": {"general": 4, "late": 5},
        "namespaces": {"default": 0.5, "shop": 2},
        "workloads": {"shop/deployment/web": 2},
    }


def test_nodes_without_a_price_are_named():
    found = summary(pool(pricePerHour=1), pool(name="free"), until="1h")

    assert found["cost_breakdown"]["pools"] == {"general": 1, "free": None}
    assert any("no price" in warning and "free-0" in warning for warning in found["warnings"])


@pytest.mark.parametrize(
    ("expectation", "value", "passed"),
    [
        pytest.param({"metric": "pods.running", "atLeast": 2}, 2, True, id="a bound is inclusive"),
        pytest.param({"metric": "pods.running", "atMost": 1}, 2, False, id="too much fails"),
        pytest.param({"metric": "cost", "atMost": 5}, None, False, id="null fails"),
        pytest.param(
            {"metric": f'workloads["{WEB}"].ready_min', "atLeast": 3},
            2,
            False,
            id="keys are quoted",
        ),
    ],
)
def test_expectations(expectation, value, passed):
    found = simulate(
        pool(), deployment("web", 2), scenario(until=10, expect=[expectation])
    ).summary()

    (checked,) = found.to_dict()["expectations"]
    assert (checked["value"], checked["passed"], found.passed) == (value, passed, passed)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        pytest.param("wait_second.p95", "did you mean 'wait_seconds'", id="a typo gets a hint"),
        pytest.param("pods", "add one of total", id="a section is no figure"),
        pytest.param("cost.total", "cost has no parts", id="nothing is under a number"),
        pytest.param("scheduler", "not a number", id="text cannot be compared"),
        pytest.param("pods..total", "not a path", id="the syntax is checked"),
        pytest.param('workloads["default/deployment/wbe"].desired', WEB, id="a key gets a hint"),
    ],
)
def test_a_bad_path(path, message):
    found = simulate(pool(), deployment("web"), until=1).summary()

    with pytest.raises(ValueError, match=message):
        found.metric(path)
