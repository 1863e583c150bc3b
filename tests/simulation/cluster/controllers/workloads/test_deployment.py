import pytest

from simulation.model.objects import merge_patch
from tests.support.documents import condition, names, pool, scenario, simulate
from tests.support.workloads import as_dumped, dumped_pod, pods_at, rolling, stuck, workload

PROBED = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}
UPDATE = {"at": "10m", "setImage": "deployment/web", "image": "web:2"}
MISSING = [{"name": "web:2", "missing": True}]


def web(replicas, **options):
    return workload("Deployment", "web", replicas=replicas, **options)


def progress(result, at):
    return condition(result.get("deployments", at=at)[0], "Progressing")["reason"]


def test_min_ready_seconds_paces_a_rollout():
    slow = web(3, minReadySeconds=60, strategy=rolling(maxSurge=1, maxUnavailable=0))

    result = simulate(pool(), slow, scenario(UPDATE, until="20m"))

    updated = [pods_at(result, at)["web:2 running"] for at in (600, 659, 660, 719, 720)]
    assert updated == [1, 1, 2, 2, 3]
    assert [progress(result, at) for at in (779, 780)] == [
        "ReplicaSetUpdated",
        "NewReplicaSetAvailable",
    ]


def test_recreate_starts_when_the_old_pods_have_gone():
    result = simulate(pool(), web(2, strategy={"type": "Recreate"}), scenario(UPDATE, until="20m"))

    assert pods_at(result, 629) == {"web:1 terminating": 2}
    assert pods_at(result, 630) == {"web:2 running": 2}


def test_the_deadline_counts_from_the_last_progress_and_ends_nothing():
    slow = web(2, container=PROBED, progressDeadlineSeconds=120)
    behaviors = [{"image": "web:2", "startup": "3m"}]

    result = simulate(pool(), slow, scenario(UPDATE, behaviors=behaviors, until="30m"))

    assert [progress(result, at) for at in (719, 720, 790, 905, None)] == [
        "ReplicaSetUpdated",
        "ProgressDeadlineExceeded",
        "ReplicaSetUpdated",
        "ProgressDeadlineExceeded",
        "NewReplicaSetAvailable",
    ]
    assert stuck(result) == {}


def test_a_finished_rollout_has_no_deadline_for_later_scaling():
    grow = {"at": "5m", "scale": "deployment/web", "replicas": 9}

    result = simulate(pool(), web(2, cpu=1), scenario(grow, until="1h"))

    assert progress(result, None) == "NewReplicaSetAvailable"
    assert list(stuck(result)) == ["Unschedulable"]


@pytest.mark.parametrize(
    ("options", "settings", "words"),
    [
        pytest.param({"cpu": 1}, {}, "fits no node: 0/1 nodes are available", id="no room"),
        pytest.param({}, {"images": MISSING}, 'cannot pull the image "web:2"', id="no image"),
        pytest.param(
            {"container": PROBED},
            {"behaviors": [{"image": "web:2", "startup": "never"}]},
            "runs, but is not ready",
            id="never ready",
        ),
        pytest.param(
            {"container": PROBED},
            {"behaviors": [{"image": "web:2", "startup": 9, "runtime": 1, "exitCode": 1}]},
            "keeps being restarted",
            id="crashing",
        ),
    ],
)
def test_a_stalled_rollout_says_why(options, settings, words):
    result = simulate(pool(cpu=3), web(3, **options), scenario(UPDATE, until="30m", **settings))

    message = stuck(result)["ProgressDeadlineExceeded"]
    assert "0 of 3 new pods available" in message
    assert words in message
    assert "keeps 3 old pods, because maxUnavailable is 0 (25% of 3, rounded down)" in message


def test_recreate_says_that_a_failed_node_holds_it_up():
    events = ({"at": "9m", "fail": "node/general-0"}, UPDATE)

    result = simulate(
        pool(2), web(2, cpu=3, strategy={"type": "Recreate"}), scenario(*events, until="30m")
    )

    assert "its node general-0 has failed" in stuck(result)["RolloutStalled"]


def test_a_deleted_replica_set_is_made_again():
    delete = {"at": "1m", "delete": "replicasets", "selector": "app=web"}

    result = simulate(pool(), web(2), scenario(delete, until="5m"))

    assert pods_at(result, "1m") == {"web:1 running": 2, "web:1 terminating": 2}


def test_a_new_selector_is_refused_whole():
    changed = web(5, at="1m")
    changed["spec"]["selector"]["matchLabels"]["tier"] = "front"
    changed["spec"]["template"]["metadata"]["labels"]["tier"] = "front"

    result = simulate(pool(), web(2), changed, until="5m")

    assert pods_at(result) == {"web:1 running": 2}
    assert "spec.selector: field is immutable" in " ".join(result.summary().to_dict()["warnings"])


def dump():
    """A ReplicaSet and its pods, with the defaults that an API server writes out."""
    defaults = {"imagePullPolicy": "IfNotPresent", "terminationMessagePath": "/dev/termination-log"}
    pod_defaults = {"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "securityContext": {}}
    hashed = {"pod-template-hash": "7c9f8d6b5"}
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": True}
    replica_set = merge_patch(
        workload("ReplicaSet", "web", replicas=2, cpu="0.1", container=defaults, pod=pod_defaults),
        {
            "metadata": {"name": "web-7c9f8d6b5", "ownerReferences": [owner]},
            "spec": {
                "selector": {"matchLabels": hashed},
                "template": {"metadata": {"labels": hashed}},
            },
        },
    )
    pods = [dumped_pod(replica_set, f"web-7c9f8d6b5-{end}", "general-0") for end in "xz"]
    return [*pods, as_dumped(replica_set)]


def test_a_handwritten_manifest_neither_doubles_nor_rolls_its_dumped_pods():
    result = simulate(pool(), web(2, minReadySeconds=300), *dump(), until="1m")

    assert names(result.get("pods")) == ["web-7c9f8d6b5-x", "web-7c9f8d6b5-z"]
    assert progress(result, 0) == "NewReplicaSetAvailable"
    assert list(result.summary().to_dict()["workloads"]) == ["default/deployment/web"]


def test_a_manifest_that_differs_from_the_dump_is_rolled_out():
    result = simulate(pool(), web(2, tag="2"), *dump(), until="5m")

    assert pods_at(result) == {"web:2 running": 2}


@pytest.mark.parametrize(
    ("labels", "events"),
    [
        pytest.param({"app": "web"}, [], id="one that comes later"),
        pytest.param(
            {},
            [{"at": "2m", "label": "replicaset/old", "labels": {"app": "web"}}],
            id="one that comes to match",
        ),
    ],
)
def test_a_matching_replica_set_is_adopted_and_scaled_away(labels, events):
    old = workload("ReplicaSet", "web", tag="0", at="1m", replicas=3)
    old["metadata"] |= {"name": "old", "labels": labels}

    result = simulate(pool(), workload("Deployment", "web", replicas=2), old, scenario(*events))

    assert pods_at(result) == {"web:1 running": 2}


def test_a_replica_set_that_stops_matching_is_released_and_replaced():
    relabel = {"at": "1m", "label": "replicasets", "labels": {"app": "other"}}

    result = simulate(pool(), workload("Deployment", "web", replicas=2), scenario(relabel))

    assert pods_at(result) == {"web:1 running": 4}
    owned = ["ownerReferences" in each["metadata"] for each in result.get("replicasets")]
    assert sorted(owned) == [False, True]
