import pytest

from tests.support.documents import (
    condition,
    deployment,
    document,
    names,
    pod,
    pool,
    scenario,
    simulate,
    summary,
    terminating,
)
from tests.support.workloads import workload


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


def test_deleting_a_namespace_deletes_what_is_in_it_declared_or_not():
    declared = document("v1", "Namespace", "a")
    inside = [deployment("web", 2, namespace="a"), pod("p", namespace="b")]
    plan = scenario(*({"at": "1m", "delete": f"namespace/{name}"} for name in "ab"))

    result = simulate(pool(), declared, *inside, pod("kept"), plan)

    assert len(terminating(result.get("pods", at="1m"))) == 3
    assert names(result.get("pods")) == ["kept"]
    assert result.get("deployments") == result.get("replicasets") == []


def mirror_pod():
    made = pod("etcd", nodeName="general-0")
    made["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "hash"}
    return made


@pytest.mark.parametrize(
    ("target", "said"),
    [
        pytest.param("pod/etcd", "mirrors a static pod", id="a mirror pod"),
        pytest.param("namespace/default", "may not be deleted", id="the default namespace"),
    ],
)
def test_what_cannot_be_deleted_stays_with_a_warning(target, said):
    found = summary(pool(), mirror_pod(), scenario({"at": "1m", "delete": target}))

    assert found["pods"]["running"] == 1
    assert said in found["warnings"][0]


OUT_OF_SERVICE = {"taint": "node/old-0", "taints": "node.kubernetes.io/out-of-service:NoExecute"}


@pytest.mark.parametrize(
    ("remedy", "at_seconds"),
    [
        pytest.param({"delete": "pod/db-0", "gracePeriod": 0}, 600, id="a forced delete"),
        pytest.param(OUT_OF_SERVICE, 600, id="out of service after the eviction"),
        pytest.param(OUT_OF_SERVICE, 120, id="out of service before the eviction"),
    ],
)
def test_a_member_on_a_dead_node_is_replaced_once_it_is_forced_out(remedy, at_seconds):
    plan = scenario({"at": 60, "fail": "node/old-0"}, {"at": at_seconds, **remedy})

    found = summary(pool(name="old"), pool(at=1), workload("StatefulSet", "db"), plan)

    assert found["workloads"]["default/statefulset/db"]["unavailable_seconds"] == at_seconds - 60
    assert found["stuck"] == []


def test_a_job_that_gave_no_size_can_be_scaled_and_still_completes_once():
    plan = scenario({"at": 1, "scale": "job/work", "replicas": 3}, behaviors=[{"runtime": 10}])

    found = summary(pool(), workload("Job", "work"), plan)

    assert (found["pods"]["total"], found["warnings"]) == (1, [])


def test_applying_a_pod_over_one_that_has_ended_is_a_warning():
    found = summary(pool(), pod("p", runtime=10), pod("p", runtime=10, at=60))

    assert found["pods"]["total"] == 1
    assert "default/pod/p was applied again at 1m" in found["warnings"][0]
