import pytest

import simulation
from simulation.model.summary import worst_first
from tests.support import random_workloads
from tests.support.documents import deployment, document, pool, scenario, simulate, summary
from tests.support.random_scenarios import scenario_of
from tests.support.workloads import quota, workload

WEB = "default/deployment/web"
FAIL = {"at": 600, "fail": "node/general-0"}


def figures(*documents, events=(), key=WEB, behavior=None, until=1800):
    behaviors = [{"startup": 20, "shutdown": 0} | (behavior or {})]
    settings = scenario(*events, behaviors=behaviors, **({"until": until} if until else {}))
    return summary(*documents, settings)["workloads"][key]


def shortfall(of):
    names = ("shortfall_max", "shortfall_max_at_seconds", "shortfall_pod_seconds")
    return *(of[name] for name in names), of["availability_min"]


def scale(at, replicas, kind="deployment"):
    return {"at": at, "scale": f"{kind}/web", "replicas": replicas}


@pytest.mark.parametrize("kind", ["Deployment", "ReplicaSet", "StatefulSet"])
def test_pods_that_start_for_the_first_time_are_no_shortfall(kind):
    web, name = workload(kind, "web", replicas=3, minReadySeconds=5), kind.lower()
    events = [scale(300, 9, name), scale(310, 12, name), scale(900, 0, name), scale(1000, 4, name)]
    found = figures(pool(), web, events=events, key=f"default/{name}/web")

    assert shortfall(found) == (0, None, 0, 1)


def test_new_pods_that_wait_for_the_autoscalers_node_are_no_shortfall():
    nodes = pool(1, autoscale={"min": 1, "max": 4}, bootTime="5m")
    found = figures(nodes, deployment("web", 2, cpu=2), events=[scale(300, 6)])

    assert (found["ready_final"], shortfall(found)) == (6, (0, None, 0, 1))


def test_new_pods_that_no_node_is_coming_for_are_a_shortfall_until_they_have_one():
    events = [scale(300, 3), {"at": 900, "scale": "nodepool/general", "replicas": 2}]
    found = figures(pool(1), deployment("web", 2, cpu=2), events=events)

    assert shortfall(found) == (1, 300, 600, 2 / 3)


@pytest.mark.parametrize("until", [1800, None])
def test_pods_that_never_get_ready_are_a_shortfall(until):
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}}}
    web = deployment("web", 2, container=probe)
    found = figures(pool(), web, behavior={"startup": "never"}, until=until)

    assert (found["shortfall_max"], found["availability_min"]) == (2, 0)


def test_pods_that_a_quota_refuses_are_a_shortfall():
    found = figures(pool(), quota({"pods": 3}), deployment("web", 4))

    assert shortfall(found) == (1, 20, 1780, 0.75)


def test_pods_that_do_not_fit_count_against_all_that_do_once_those_have_started():
    found = figures(pool(2), deployment("web", 1, cpu=1), events=[scale(300, 10)])

    assert shortfall(found) == (2, 320, 2 * 1480, 0.8)


def test_a_workload_that_is_still_starting_has_no_share_yet():
    assert shortfall(figures(pool(), deployment("web", 2), until=10)) == (0, None, 0, None)


def test_an_outage_is_measured_against_what_the_workload_had_grown_to():
    events = [scale(300, 8), FAIL, {"at": 700, "recover": "node/general-0"}]
    found = figures(pool(2), deployment("web", 2, cpu=1), events=events)

    assert (found["shortfall_max"], found["shortfall_max_at_seconds"]) == (4, 600)
    assert (found["availability_min"], found["wanted_at_shortfall_max"]) == (0.5, 8)
    assert found["ready_min"] == 2


def test_a_scale_up_neither_hides_an_outage_nor_adds_to_it():
    delete = {"at": 605, "delete": "pod/web-0"}
    web = workload("StatefulSet", "web", replicas=2, podManagementPolicy="Parallel")
    events = [scale(600, 10, "statefulset"), delete]
    found = figures(pool(), web, events=events, key="default/statefulset/web")

    assert shortfall(found) == (1, 605, 20, 0.5)


def test_a_workload_that_was_never_fully_ready_has_its_outage():
    found = figures(pool(1), deployment("web", 3, cpu=2), events=[FAIL])

    assert shortfall(found) == (3, 600, 580 + 3 * 1200, 0)
    assert (found["unavailable_seconds"], found["ready_min"]) == (1200, None)


def test_a_dip_that_takes_no_time_is_in_the_figures_and_the_series():
    drain = {"at": 300, "drain": "node/general-0"}
    grow = {"at": 100, "scale": "nodepool/general", "replicas": 2}
    result = simulate(pool(1), deployment("web", 1), scenario(grow, drain, until=600))
    found = result.summary().to_dict()["workloads"][WEB]

    assert (shortfall(found), found["ready_min"]) == ((1, 300, 0, 0), 0)
    assert min(result.series()["availability"][WEB]["ready"]["min"]) == 0


@pytest.mark.parametrize("startup", [0, 20])
def test_a_daemon_set_is_not_short_when_nodes_come_and_go(startup):
    events = [
        {"at": 300, "scale": "nodepool/spare", "replicas": 1},
        {"at": 310, "delete": "node/general-0"},
        {"at": 600, "delete": "node/general-1"},
        {"at": 600, "scale": "nodepool/spare", "replicas": 2},
        {"at": 900, "scale": "nodepool/spare", "replicas": 1},
    ]
    documents = pool(3), pool(0, name="spare"), workload("DaemonSet", "logs")
    key = "default/daemonset/logs"
    found = figures(*documents, events=events, key=key, behavior={"startup": startup})

    assert shortfall(found) == (0, None, 0, 1)


def test_workloads_are_ranked_by_share_and_then_by_the_pods_missing():
    def having(share, most):
        return {"availability_min": share, "shortfall_max": most, "ready_final": 1, "desired": 1}

    workloads = {"a": having(1, 0), "b": having(0.5, 1), "c": having(0.5, 9), "d": having(0.2, 4)}

    assert worst_first(workloads) == ["d", "c", "b", "a"]


def test_a_service_whose_endpoints_the_input_cannot_tell_has_no_figures():
    service = document("v1", "Service", "kubernetes", spec={"ports": [{"port": 443}]})

    assert summary(pool(), service, until=60)["services"] == {}


CONTROLLERS = {"workloads": random_workloads.WORKLOADS, "events": random_workloads.EVENTS}


@pytest.mark.parametrize("makers", [{}, CONTROLLERS], ids=["pods", "controllers"])
@pytest.mark.parametrize("seed", range(20))
def test_the_worst_shortfall_agrees_with_the_series(seed, makers):
    result = simulation.run(simulation.load(scenario_of(seed, span_s=600, **makers)))
    whole = result.summary().to_dict()
    end_ms = round(whole["simulated_seconds"] * 1000)
    drawn = result.series(workloads=list(whole["workloads"]))

    for key, found in whole["workloads"].items():
        bands, most = drawn["availability"][key], found["shortfall_max"]
        missing, ready = bands["shortfall"]["max"], bands["ready"]["min"]
        desired = bands["desired"]["max"]
        assert max(missing) == most
        if found["availability_min"] is not None:
            assert min(bands["share"]["min"]) == pytest.approx(found["availability_min"], abs=1e-4)
        assert all(m <= max(d - r, 0) for m, d, r in zip(missing, desired, ready, strict=True))
        total = result.series(buckets=1, workloads=[key])["availability"][key]["shortfall"]
        assert total["mean"][0] * end_ms / 1000 == pytest.approx(
            found["shortfall_pod_seconds"], abs=0.01
        )
        if most:
            bucket = round(found["shortfall_max_at_seconds"] * 1000) // drawn["bucket_ms"]
            assert missing.index(most) == bucket
            assert ready[bucket] <= found["wanted_at_shortfall_max"] - most
        # Once a workload of one size has been fully ready, every pod that it lacks is a shortfall.
        size = bands["desired"]["min"][0]
        if (
            "daemonset" not in key
            and size in ready
            and set(bands["desired"]["min"] + desired) == {size}
        ):
            full = ready.index(size)
            assert missing[full:] == [max(size - each, 0) for each in ready[full:]]
