"""Seeded dumps with all that a live cluster has wrong with it."""

import random

from tests.support.documents import budget, document, template
from tests.support.dumped_workloads import (
    FAULTS,
    INIT,
    deleted,
    dumped,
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


def dump_of(seed):
    rng = random.Random(seed)
    return [*NODES, *(each for n in range(8) for each in rng.choice(PARTS)(rng, f"app{n}"))]
