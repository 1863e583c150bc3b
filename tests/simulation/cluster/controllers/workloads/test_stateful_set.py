import pytest

from tests.support.documents import names, pool, scenario, simulate
from tests.support.workloads import (
    as_dumped,
    claim_template,
    creation_seconds,
    dumped_pod,
    pods_at,
    stuck,
    workload,
)

UPDATE = {"at": "10m", "setImage": "statefulset/db", "image": "db:2"}


def db(replicas, **options):
    return workload("StatefulSet", "db", replicas=replicas, serviceName="peers", **options)


@pytest.mark.parametrize(
    ("policy", "created"),
    [
        pytest.param(
            "OrderedReady", [0, 20, 40], id="each waits for the one before to be available"
        ),
        pytest.param("Parallel", [0, 0, 0], id="parallel members start together"),
    ],
)
def test_start(policy, created):
    result = simulate(pool(), db(3, minReadySeconds=20, podManagementPolicy=policy), until="5m")

    assert creation_seconds(result.get("pods")) == created


@pytest.mark.parametrize("policy", ["OrderedReady", "Parallel"])
def test_an_update_goes_down_the_ordinals_one_at_a_time(policy):
    result = simulate(pool(), db(3, podManagementPolicy=policy), scenario(UPDATE, until="20m"))

    assert [creation_seconds([each]) for each in result.get("pods")] == [[690], [660], [630]]
    status = result.get("statefulsets")[0]["status"]
    assert status["currentRevision"] == status["updateRevision"]


def test_a_member_has_its_identity_and_its_claim():
    owner = db(2, volumeClaimTemplates=[claim_template()], pod={"volumes": [{"name": "tmp"}]})

    second = simulate(pool(), owner, until="1m").get("pods")[1]

    assert second["metadata"]["labels"]["apps.kubernetes.io/pod-index"] == "1"
    assert (second["spec"]["hostname"], second["spec"]["subdomain"]) == ("db-1", "peers")
    assert second["spec"]["volumes"] == [
        {"name": "data", "persistentVolumeClaim": {"claimName": "data-db-1"}},
        {"name": "tmp"},
    ]


def test_claims_that_go_with_scaling_wait_for_their_pods():
    policy = {"whenScaled": "Delete"}
    owner = db(
        2, volumeClaimTemplates=[claim_template()], persistentVolumeClaimRetentionPolicy=policy
    )
    shrink = {"at": "1m", "scale": "statefulset/db", "replicas": 1}

    result = simulate(pool(), owner, scenario(shrink, until="5m"))

    assert names(result.get("pvc", at=89)) == ["data-db-0", "data-db-1"]
    assert names(result.get("pvc", at=90)) == ["data-db-0"]
    assert len(result.get("pv", at=90)) == 1


def test_one_that_is_made_again_waits_for_its_namesakes_to_go():
    delete = {"at": 60, "delete": "statefulset/db"}

    result = simulate(pool(), db(2), db(2, tag="2", at=70), scenario(delete, until="5m"))

    assert creation_seconds(result.get("pods")) == [90, 90]
    assert stuck(result) == {}


def test_a_fix_that_cannot_reach_the_broken_pod_says_so():
    fix = {"at": "15m", "setImage": "statefulset/db", "image": "db:3"}
    images = [{"name": "db:2", "missing": True}]

    result = simulate(pool(), db(3), scenario(UPDATE, fix, images=images, until="30m"))

    message = stuck(result)["RolloutStalled"]
    assert 'db-2 cannot pull the image "db:2"' in message
    assert "only if it is deleted" in message


def test_a_member_on_a_failed_node_is_reported():
    fail = {"at": "1m", "fail": "node/general-0"}

    result = simulate(pool(2), db(2, cpu=3), scenario(fail, until="30m"))

    assert "general-0 has failed" in stuck(result)["RolloutStalled"]


def test_a_name_too_long_for_the_revision_label_makes_no_pods():
    owner = db(1)
    owner["metadata"]["name"] = "d" * 58

    result = simulate(pool(), owner, until="1m")

    assert "must be no more than 63" in stuck(result)["FailedCreate"]
    assert pods_at(result) == {}


@pytest.mark.parametrize(
    ("owner", "images"),
    [
        pytest.param(as_dumped(db(2)), ["db:1", "db:1"], id="a dumped owner keeps its pods"),
        pytest.param(db(2), ["db:1", "db:1"], id="so does a manifest that agrees with them"),
        pytest.param(db(2, tag="2"), ["db:2", "db:2"], id="a manifest that differs rolls them"),
        pytest.param(
            as_dumped(db(2, tag="2"), updateRevision="db-new"),
            ["db:2", "db:2"],
            id="an update that the dump caught goes on",
        ),
        pytest.param(
            as_dumped(db(2, tag="2"), updateRevision="db-old"),
            ["db:1", "db:1"],
            id="pods that a webhook changed are left alone",
        ),
    ],
)
def test_dumped_members(owner, images):
    labels = {"controller-revision-hash": "db-old"}
    members = [dumped_pod(db(2), f"db-{n}", "general-0", labels=labels) for n in range(2)]

    pods = simulate(pool(), owner, *members, until="10m").get("pods")

    assert [each["spec"]["containers"][0]["image"] for each in pods] == images
    assert (max(creation_seconds(pods)) > 0) == (images[0] == "db:2")
