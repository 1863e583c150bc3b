import pytest

from tests.support.documents import (
    condition,
    deployment,
    names,
    pod,
    pool,
    scenario,
    simulate,
    summary,
)


def images(result, at=None):
    pods = result.get("pods", at=at)
    return [[container["image"] for container in each["spec"]["containers"]] for each in pods]


def with_proxy_first(workload):
    workload["spec"]["template"]["spec"]["containers"].insert(0, {"name": "side", "image": "proxy"})
    return workload


@pytest.mark.parametrize(
    ("change", "after"),
    [
        pytest.param({"image": "web:2"}, ["proxy", "web:2"], id="the same repository"),
        pytest.param({"image": "other:2"}, ["other:2", "web:1"], id="or else the first container"),
        pytest.param({"image": "x", "container": "main"}, ["proxy", "x"], id="or the one named"),
    ],
)
def test_set_image(change, after):
    plan = scenario({"at": "1m", "setImage": "deployment/web", **change})

    assert images(simulate(pool(), with_proxy_first(deployment("web")), plan)) == [after]


def test_patch_merges_containers_by_name():
    containers = [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]
    patch = {"spec": {"template": {"spec": {"containers": containers}}}}
    plan = scenario({"at": "1m", "patch": "deploy/web", "with": patch})

    result = simulate(pool(), with_proxy_first(deployment("web")), plan)

    assert images(result) == [["proxy", "web:1"]]
    assert result.summary().to_dict()["resources"]["cpu"]["requested_final"] == 0.5


def test_restart_replaces_every_pod():
    result = simulate(pool(), deployment("web", 3), scenario({"at": "1m", "restart": "deploy/web"}))

    before, after = names(result.get("pods", at=0)), names(result.get("pods"))
    assert len(after) == 3
    assert not set(before) & set(after)


@pytest.mark.parametrize(
    ("written", "final"),
    [
        pytest.param(2, 2, id="written replicas undo a scale"),
        pytest.param(None, 5, id="replicas that were never written are left alone"),
    ],
)
def test_applying_again_after_a_scale(written, final):
    versions = deployment("web", written), deployment("web", written, at="5m", cpu="200m")
    plan = scenario({"at": "1m", "scale": "deployment/web", "replicas": 5})

    assert len(simulate(pool(), *versions, plan).get("pods")) == final


def test_a_label_on_a_node_wakes_the_pod_that_wants_it():
    plan = scenario({"at": "1m", "label": "node/general-0", "labels": {"disk": "ssd"}})

    figures = summary(pool(), pod("db", nodeSelector={"disk": "ssd"}), plan)

    assert (figures["pods"]["running"], figures["wait_seconds"]["max"]) == (1, 60)


def test_a_gated_pod_is_scheduled_once_its_gate_is_removed():
    gated = pod("p", schedulingGates=[{"name": "example.com/quota"}])

    result = simulate(pool(), gated, pod("p", at="1m"))

    assert condition(result.get("pods", at=0)[0], "PodScheduled")["reason"] == "SchedulingGated"
    assert result.get("pods", at="1m")[0]["status"]["phase"] == "Running"


def test_a_change_that_the_api_server_would_refuse_is_a_warning():
    figures = summary(pool(), pod("p", cpu=1), pod("p", cpu=2, at="1m"))

    assert figures["resources"]["cpu"]["requested_final"] == 0.25
    assert "default/pod/p at 1m was refused" in figures["warnings"][0]


def test_an_event_that_matches_nothing_is_a_warning():
    plan = scenario({"at": "1m", "delete": "pods", "selector": "app=nobody"})

    (warning,) = summary(pool(), pod("p"), plan)["warnings"]

    assert "app=nobody" in warning


def test_a_name_is_found_in_the_one_namespace_that_has_it():
    plan = scenario({"at": "1m", "delete": "deployment/web"})

    assert simulate(pool(), deployment("web", 2, namespace="shop"), plan).get("pods") == []
