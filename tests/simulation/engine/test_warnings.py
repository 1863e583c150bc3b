"""What a run says where its outcome could mislead."""

import pytest

from tests.support.documents import deployment, pod, pool, scenario, summary
from tests.support.workloads import workload


def test_a_first_rollout_that_outlasts_a_run_without_until():
    slow = scenario(behaviors=[{"startup": "8m"}])
    documents = [pool(), workload("StatefulSet", "web", replicas=10), slow]

    (warning,) = summary(*documents)["warnings"]

    assert "in the middle of the rollout of default/statefulset/web" in warning
    assert summary(*documents, until="4h")["warnings"] == []


def test_a_rollout_that_is_stuck_was_not_cut_short():
    found = summary(pool(), deployment("web"), scenario(behaviors=[{"startup": "never"}]))

    assert (found["stuck"][0]["reason"], found["warnings"]) == ("ProgressDeadlineExceeded", [])


def test_an_image_that_no_pod_has():
    images = [{"name": name, "pullTime": 1} for name in ("docker.io/library/p:1", "p:typo")]

    found = summary(pool(), pod("p"), scenario(images=images))

    assert found["warnings"] == ["images lists p:typo, which no pod on a node had"]


@pytest.mark.parametrize(("failed", "warnings"), [("general-0", 1), ("general-1", 0)])
def test_a_new_node_in_a_zone_that_is_down(failed, warnings):
    grow = {"at": "2m", "scale": "nodepool/general", "replicas": 3}

    found = summary(pool(2, zones=["a", "b"]), scenario({"at": 60, "fail": f"node/{failed}"}, grow))

    assert sum("healthy node in zone a" in each for each in found["warnings"]) == warnings


def test_pods_that_ask_for_disk_on_nodes_without_any():
    web = deployment("web", container={"resources": {"requests": {"ephemeral-storage": "50Mi"}}})
    with_disk = pool(allocatable={"cpu": 1, "ephemeral-storage": "1Gi"})

    assert "add it to allocatable (default/deployment/web)" in summary(pool(), web)["warnings"][0]
    assert summary(with_disk, web)["warnings"] == []


def test_a_pool_that_starts_under_its_minimum():
    found = summary(pool(1, autoscale={"min": 3, "max": 5}))

    assert found["nodes"]["final"] == 1
    assert "count is under autoscale.min" in found["warnings"][0]
