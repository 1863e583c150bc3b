import pytest

from tests.support.documents import document, pod, pool, scenario, simulate
from tests.support.workloads import claim_spec, claim_template, pods_at, stuck, workload

MOUNTS = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
ZONES = pool(2, zones=["a", "b"])
LATE_BINDING = document(
    "storage.k8s.io/v1",
    "StorageClass",
    "disk",
    provisioner="disk.csi.example.com",
    volumeBindingMode="WaitForFirstConsumer",
)


def claim(at=None, **spec):
    return document("v1", "PersistentVolumeClaim", "data", at=at, spec=claim_spec(**spec))


def pinned(name="p", node="general-0", **options):
    return pod(name, nodeName=node, volumes=MOUNTS, **options)


def failed_mounts(result):
    return [each["message"] for each in result.get("events") if each["reason"] == "FailedMount"]


def test_a_pinned_pod_starts_when_its_claim_comes():
    result = simulate(ZONES, pinned(runtime=10), claim(at="5m"))

    assert pods_at(result, "299.999s") == {"p:1 pending": 1}
    assert pods_at(result, "5m") == {"p:1 running": 1}
    assert result.summary().to_dict()["makespan_seconds"] == 310
    assert len(failed_mounts(result)) == 1


def test_a_claim_that_is_bound_at_the_same_instant_holds_nothing_up():
    result = simulate(ZONES, pinned(), claim())

    assert (pods_at(result, 0), failed_mounts(result)) == ({"p:1 running": 1}, [])


@pytest.mark.parametrize(
    ("others", "said"),
    [
        pytest.param([], '"data" not found', id="no claim"),
        pytest.param(
            [LATE_BINDING, claim(at="5m", storageClassName="disk")],
            "PVC is not bound",
            id="a class that waits for the scheduler",
        ),
        pytest.param(
            [claim(), pinned("first", "general-1")],
            "NodeAffinity check failed",
            id="a volume in another zone",
        ),
    ],
)
def test_a_pod_that_cannot_mount_is_stuck(others, said):
    result = simulate(ZONES, *others, pinned(at=1))

    assert pods_at(result, app="p") == {"p:1 pending": 1}
    assert said in stuck(result)["FailedMount"]


def test_a_pod_that_has_mounted_is_stuck_only_on_what_comes_next():
    missing = scenario(images=[{"name": "p:1", "missing": True}])

    assert list(stuck(simulate(ZONES, pinned(), claim(at=60), missing))) == ["ImagePullBackOff"]


def test_a_pod_deleted_while_it_waits_never_starts():
    result = simulate(ZONES, pinned(), claim(at=60), scenario({"at": 30, "delete": "pod/p"}))

    assert (pods_at(result, 30), pods_at(result)) == ({}, {})


def test_a_classic_scheduler_has_volumes_provisioned_where_it_puts_pods():
    claims = [claim_template(storageClassName="disk")]
    members = workload("StatefulSet", "db", replicas=2, volumeClaimTemplates=claims)

    result = simulate(ZONES, LATE_BINDING, members, scheduler="round-robin")

    assert pods_at(result, 0) == {"db-0 db:1 running": 1, "db-1 db:1 running": 1}
