import pytest

from tests.support.documents import condition, document, names, pod, pool, scenario, simulate
from tests.support.workloads import (
    as_dumped,
    claim_spec,
    claim_template,
    dumped_pod,
    pods_at,
    stuck,
    workload,
)

ZONES = pool(4, zones=["a", "b"])
MOUNTS = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]


def storage(name="disk", *, provisioner="disk.csi.example.com", default=True, at=None, **fields):
    made = document(
        "storage.k8s.io/v1", "StorageClass", name, at=at, provisioner=provisioner, **fields
    )
    mark = {"storageclass.kubernetes.io/is-default-class": str(default).lower()}
    made["metadata"]["annotations"] = made["metadata"].get("annotations", {}) | mark
    return made


def waiting(**options):
    return storage(volumeBindingMode="WaitForFirstConsumer", **options)


def claim(**spec):
    return document("v1", "PersistentVolumeClaim", "data", spec=claim_spec(**spec))


def db(replicas=1, **options):
    claims = [claim_template(**options)]
    return workload("StatefulSet", "db", replicas=replicas, volumeClaimTemplates=claims)


def nodes_of(result, at=None):
    return [each["spec"].get("nodeName") for each in result.get("pods", at=at)]


@pytest.mark.parametrize(
    ("classes", "options", "drained", "moves_to"),
    [
        pytest.param([], {}, [0], "general-2", id="with no class a volume is in its first zone"),
        pytest.param([], {}, [0, 2], None, id="and cannot leave it"),
        pytest.param([], {"storageClassName": "gp3"}, [0, 2], None, id="whatever class it names"),
        pytest.param([waiting()], {}, [0, 2], None, id="nor can a class's disk"),
        pytest.param(
            [waiting(provisioner="rancher.io/local-path")], {}, [0], None, id="a local one"
        ),
        pytest.param([waiting(provisioner="nfs.csi.k8s.io")], {}, [0, 2, 3], "general-1", id="NFS"),
    ],
)
def test_where_a_pod_can_go_after_its_first_node(classes, options, drained, moves_to):
    events = [
        *({"at": 0, "cordon": f"node/general-{n}"} for n in (1, 2, 3)),
        *({"at": 1, "uncordon": f"node/general-{n}"} for n in (1, 2, 3)),
        *({"at": "5m", "drain": f"node/general-{n}"} for n in drained),
    ]

    result = simulate(ZONES, *classes, db(**options), scenario(*events, until="10m"))

    assert (nodes_of(result, "1m"), nodes_of(result)) == (["general-0"], [moves_to])
    warnings = " ".join(result.summary().to_dict()["warnings"])
    assert ("no StorageClass" in warnings) == (not classes)


def test_an_immediate_class_deals_a_stateful_set_round_the_zones():
    result = simulate(ZONES, storage(), db(4), until="1m")

    zones = [int(name[-1]) % 2 for name in nodes_of(result)]
    assert zones in ([0, 1, 0, 1], [1, 0, 1, 0])


def test_an_immediate_class_may_choose_a_zone_that_the_pod_cannot_use():
    zone = "topology.kubernetes.io/zone"
    only_a = [{"matchLabelExpressions": [{"key": zone, "values": ["a"]}]}]
    user = pod("user", volumes=MOUNTS, nodeSelector={zone: "b"})

    result = simulate(ZONES, storage(allowedTopologies=only_a), claim(), user, until="1m")

    assert (
        "PersistentVolume's node affinity"
        in condition(result.get("pods")[0], "PodScheduled")["message"]
    )


def test_a_claim_of_a_missing_class_is_stuck():
    result = simulate(ZONES, storage(), db(storageClassName="fast"), until="1m")

    assert '"fast" not found' in stuck(result)["ProvisioningFailed"]
    assert pods_at(result) == {"db-0 db:1 pending": 1}


def test_a_default_class_that_comes_later_serves_the_claims_that_wait():
    result = simulate(ZONES, storage(at="5m"), db(), until="10m")

    assert pods_at(result, "4m") == {"db-0 db:1 pending": 1}
    assert (pods_at(result), stuck(result)) == ({"db-0 db:1 running": 1}, {})


def test_without_classes_a_volume_of_the_input_comes_before_a_new_one():
    spec = {"capacity": {"storage": "5Gi"}, "accessModes": ["ReadWriteOnce"]}

    result = simulate(ZONES, document("v1", "PersistentVolume", "given", spec=spec), claim())

    assert result.get("pvc")[0]["spec"]["volumeName"] == "given"


def test_an_ephemeral_volume_lasts_as_long_as_its_pod():
    volumes = [{"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec()}}}]
    delete = {"at": "1m", "delete": "pod/user"}

    result = simulate(ZONES, waiting(), pod("user", volumes=volumes), scenario(delete, until="5m"))

    assert pods_at(result, 0) == {"user:1 running": 1}
    assert names(result.get("pvc", at=89)) == ["user-scratch"]
    assert (result.get("pvc"), result.get("pv")) == ([], [])


@pytest.mark.parametrize(
    "claims",
    [
        pytest.param([], id="the claim is missing"),
        pytest.param([as_dumped(claim(volumeName="pvc-1"), phase="Bound")], id="its volume is"),
    ],
)
def test_a_dumped_pods_volume_is_where_the_pod_runs(claims):
    owner = workload("ReplicaSet", "web", pod={"volumes": MOUNTS})
    running = dumped_pod(owner, "web-x", "general-1")

    result = simulate(
        ZONES,
        owner,
        running,
        *claims,
        scenario({"at": "1m", "drain": "node/general-1"}, until="5m"),
    )

    assert nodes_of(result) == ["general-3"]
