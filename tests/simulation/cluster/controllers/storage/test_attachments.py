import pytest

from tests.support.documents import document, pod, pool, scenario, simulate
from tests.support.workloads import claim_spec, claim_template, workload

MOUNTS = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
FAIL = {"at": "1m", "fail": "node/general-0"}
FORCE = {"at": "10m", "delete": "pod/db-0", "gracePeriod": 0}
OUT_OF_SERVICE = {
    "taint": "node/general-0",
    "taints": "node.kubernetes.io/out-of-service:NoExecute",
}
EBS = "ebs.csi.aws.com"


def storage(provisioner=EBS):
    fields = {"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}
    return document("storage.k8s.io/v1", "StorageClass", "disk", **fields)


def claim(**spec):
    spec = claim_spec(storageClassName="disk", **spec)
    return document("v1", "PersistentVolumeClaim", "data", spec=spec)


def database(replicas=1, **spec):
    claims = [claim_template(storageClassName="disk")]
    return workload("StatefulSet", "db", replicas=replicas, volumeClaimTemplates=claims, **spec)


def web(**spec):
    return workload("Deployment", "web", cpu=3, pod={"volumes": MOUNTS}, **spec)


def phases(result, at=None):
    return sorted(each["status"]["phase"] for each in result.get("pods", at=at))


def reasons(result):
    return {each["reason"] for each in result.summary().to_dict()["stuck"]}


@pytest.mark.parametrize(
    ("strategy", "provisioner", "modes", "is_stuck"),
    [
        pytest.param({}, EBS, ["ReadWriteOnce"], True, id="a rolling update"),
        pytest.param({"type": "Recreate"}, EBS, ["ReadWriteOnce"], False, id="Recreate"),
        pytest.param({}, EBS, ["ReadWriteMany"], False, id="a shared disk"),
        pytest.param({}, "nfs.csi.k8s.io", ["ReadWriteOnce"], False, id="a file system"),
    ],
)
def test_a_new_pod_cannot_take_the_old_pods_disk(strategy, provisioner, modes, is_stuck):
    restart = scenario({"at": "1m", "restart": "deployment/web"}, until="20m")

    result = simulate(
        pool(2), storage(provisioner), claim(accessModes=modes), web(strategy=strategy), restart
    )

    assert phases(result) == (["Pending", "Running"] if is_stuck else ["Running"])
    expected = {"FailedAttachVolume", "ProgressDeadlineExceeded"} if is_stuck else set()
    assert reasons(result) == expected


def test_pods_on_one_node_share_a_disk():
    pods = [pod(name, volumes=MOUNTS) for name in "ab"]

    assert phases(simulate(pool(1), storage(), claim(), *pods)) == ["Running", "Running"]


def test_a_replacement_waits_for_as_long_as_the_old_pod_is_on_the_failed_node():
    cluster = pool(1), pool(1, name="spare", at="30s"), storage(), claim(), web()
    recover = {"at": "1h", "recover": "node/general-0"}

    result = simulate(*cluster, scenario(FAIL, recover, until="2h"))

    assert (phases(result, "59m"), phases(result, "1h")) == (["Pending", "Running"], ["Running"])
    assert any("Multi-Attach error" in each["message"] for each in result.get("events", at="10m"))


@pytest.mark.parametrize(
    ("events", "runs_at_s"),
    [
        pytest.param([FORCE], 960, id="six minutes after the pod is deleted by force"),
        pytest.param([{"at": "10m", "delete": "node/general-0"}], 960, id="or its node is"),
        pytest.param([OUT_OF_SERVICE | {"at": "10m"}], 600, id="at once if it is out of service"),
        pytest.param([FORCE, OUT_OF_SERVICE | {"at": "12m"}], 720, id="or when it becomes so"),
        pytest.param([FORCE, {"at": "12m", "recover": "node/general-0"}], 720, id="or recovers"),
    ],
)
def test_a_disk_leaves_a_failed_node(events, runs_at_s):
    cluster = pool(1), pool(1, name="spare", at="30s"), storage(), database()

    result = simulate(*cluster, scenario(FAIL, *events, until="30m"))

    (before,), (after,) = (result.get("pods", at=at) for at in (runs_at_s - 1, runs_at_s))
    assert (before["spec"]["nodeName"], before["status"]["phase"]) != ("spare-0", "Running")
    assert (after["spec"]["nodeName"], after["status"]["phase"]) == ("spare-0", "Running")


def limited(driver):
    drivers = [{"name": driver, "nodeID": "general-0", "allocatable": {"count": 2}}]
    return pool(1), document("storage.k8s.io/v1", "CSINode", "general-0", spec={"drivers": drivers})


@pytest.mark.parametrize(
    ("provisioner", "driver"),
    [
        ("kubernetes.io/aws-ebs", EBS),
        ("kubernetes.io/azure-disk", "disk.csi.azure.com"),
        ("kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    ],
)
def test_an_in_tree_class_counts_against_the_driver_in_its_place(provisioner, driver):
    members = database(4, podManagementPolicy="Parallel")

    result = simulate(*limited(driver), storage(provisioner), members)

    assert phases(result) == ["Pending", "Pending", "Running", "Running"]


def test_so_does_an_in_tree_volume():
    def volume(name):
        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"]}
        spec |= {"storageClassName": "disk", "gcePersistentDisk": {"pdName": name}}
        return document("v1", "PersistentVolume", name, spec=spec)

    result = simulate(*limited("pd.csi.storage.gke.io"), *map(volume, "abc"), database(3))

    assert phases(result) == ["Pending", "Running", "Running"]
