"""A dump that is left alone for a day changes nothing."""

import random

import pytest

from simulation import load, run
from simulation.loading import freeze, thaw
from tests.support.documents import budget, document, template
from tests.support.dumped_workloads import (
    FAULTS,
    INIT,
    ago,
    deleted,
    dumped,
    is_ready,
    live_node,
    pod_of,
    ready,
    replica_set,
    unready,
    workload,
)

UP = ["n1", "n2", "cordoned"]
NODES = [
    live_node("n1"),
    live_node("n2"),
    live_node("cordoned", unschedulable=True),
    live_node("dead", "Unknown"),
]
UNSCHEDULABLE = {"phase": "Pending"}
EVICTED = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory"}


def any_status(rng):
    return rng.choice(
        [ready(took=rng.randrange(90)), *[rng.choice(list(FAULTS.values()))] * rng.randrange(2)]
    )


def placed(rng):
    return [(rng.choice(UP), any_status(rng)) for _ in range(rng.randint(1, 4))]


def sidecar(spec):
    spec["containers"].append({"name": "proxy", "image": "proxy:1"})


def replicated(rng, name):
    kind, admit = rng.choice(["Deployment", "StatefulSet"]), rng.choice([None, sidecar])
    dump = workload(kind, name, placed(rng), admit=admit, cpu="10m", **INIT)
    return [
        *rng.choice([dump, [each for each in dump if each["kind"] == "Pod"]]),
        budget(name, minAvailable=1),
    ]


def daemons(rng, name):
    pods = [*((each, any_status(rng)) for each in UP), ("dead", unready())]
    return workload(
        "DaemonSet", name, pods, cpu="10m", tolerations=[{"operator": "Exists"}], **INIT
    )


def with_leftovers(rng, name):
    dump = workload("Deployment", name, placed(rng), cpu="10m", **INIT)
    return [
        *dump,
        pod_of(dump[1], f"{name}-evicted", "n1", EVICTED),
        deleted(pod_of(dump[1], f"{name}-held", "n2", unready()), "example.com/cleanup"),
        deleted(pod_of(dump[1], f"{name}-lost", "dead", unready())),
    ][rng.choice([0, 2]) :]


def stuck_rollout(rng, name):
    (deployment, *_) = workload("Deployment", name, [], cpu="10m", **INIT)
    paused = rng.random() < 0.5
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    deployment["spec"] |= {"replicas": 2, "paused": paused, "strategy": surge}
    new = ready() if paused else rng.choice(list(FAULTS.values()))
    old = replica_set(deployment, "old", [("n1", ready()), ("n2", ready())], image="old:1")
    return [deployment, *old, *replica_set(deployment, "new", [("n1", new)])]


def too_big(rng, name):
    return workload(rng.choice(["Deployment", "Job"]), name, [(None, UNSCHEDULABLE)], cpu="64")


def job(rng, name):
    dump = workload("Job", name, placed(rng), cpu="10m", **INIT)
    return [*dump, pod_of(dump[0], f"{name}-done", "n1", {"phase": "Succeeded"})][
        rng.randrange(2) :
    ]


def finished_job(rng, name):
    outcome, phase = rng.choice([("Complete", "Succeeded"), ("Failed", "Failed")])
    made, pod = workload("Job", name, [("n1", {"phase": phase})])
    return [made | {"status": {"conditions": [{"type": outcome, "status": "True"}]}}, pod]


def operated(rng, name):
    owner = {"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": name}}
    owner["spec"] = {"template": template(name, cpu="10m", **INIT)}
    return [pod_of(owner, f"{name}-{n}", *each) for n, each in enumerate(placed(rng))]


def static(rng, name):
    host = rng.choice(UP)
    owner = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": host}}
    pod = pod_of(
        owner | {"spec": {"template": template(name, **INIT)}}, name, host, any_status(rng)
    )
    pod["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "abc"}
    return [pod]


def unbound_claim(rng, name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = dumped("PersistentVolumeClaim", name, spec=spec | {"storageClassName": name})
    claim |= {"apiVersion": "v1", "status": {"phase": "Pending"}}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    provisioner = rng.choice(["kubernetes.io/no-provisioner", "disk.example.com"])
    storage_class = document("storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner)
    return [
        storage_class,
        claim,
        *workload("Deployment", name, [(None, UNSCHEDULABLE)], volumes=volumes),
    ]


PARTS = [
    *(replicated, daemons, with_leftovers, stuck_rollout, too_big, job, finished_job),
    *(operated, static, unbound_claim),
]


def standing(pods):
    return {
        each["metadata"]["name"]: (
            each["spec"].get("nodeName"),
            each["status"]["phase"],
            each["status"].get("reason"),
            is_ready(each),
            "deletionTimestamp" in each["metadata"],
        )
        for each in pods
    }


@pytest.mark.parametrize("seed", range(20))
def test_no_pod_is_made_moved_or_healed(seed):
    rng = random.Random(seed)
    dump = [each for n in range(8) for each in rng.choice(PARTS)(rng, f"app{n}")]
    pods = standing(each for each in dump if each["kind"] == "Pod")
    loaded = load([*NODES, *dump])

    result = run(thaw(freeze(loaded)) if seed % 2 else loaded, until="24h")

    for at in ("0s", "7m", "24h"):
        assert standing(result.get("pods", at=at)) == pods


@pytest.mark.parametrize(("age", "phase"), [(5, "Bound"), (600, "Pending")])
def test_a_pending_claim_is_provisioned_only_if_it_is_new(age, phase):
    storage_class, claim, *_ = unbound_claim(random.Random(0), "data")
    storage_class["provisioner"] = "disk.example.com"
    claim["metadata"]["creationTimestamp"] = ago(age)

    (found,) = run(load([*NODES, storage_class, claim])).get("pvc")

    assert found["status"]["phase"] == phase


def test_a_pending_pod_that_fits_is_placed_with_a_word():
    status = UNSCHEDULABLE | {"conditions": [{"type": "PodScheduled", "status": "False"}]}
    host = live_node("n1")
    host["metadata"]["uid"] = "uid-n1"

    summary = run(load([host, *workload("Deployment", "web", [(None, status)])])).summary()

    assumed = {each["name"]: each["objects"] for each in summary.to_dict()["assumptions"]}
    assert assumed["pending pods"] == ["default/deployment/web"]
