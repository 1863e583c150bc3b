import re
from pathlib import Path

import pytest

from simulation import load, run
from simulation.kinds import KINDS
from simulation.loading import describe
from tests.support.documents import deployment, pool, scenario
from tests.support.inputs import dumped_pod, node, of_kind, text

NODES = [node("n1"), node("n2"), node("n3")]
DRAIN = scenario({"at": "1m", "drain": "node/n1"}, until="10m")


def placed(documents, at=None, **options):
    pods = run(load(documents, **options), until="10m").get("pods", at=at)
    return {each["metadata"]["name"]: each["spec"].get("nodeName") for each in pods}


def daemon(node_name):
    field = {"key": "metadata.name", "operator": "In", "values": [node_name]}
    terms = {"nodeSelectorTerms": [{"matchFields": [field]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return dumped_pod(
        f"agent-{node_name}", node_name, owner="DaemonSet/agent", app="agent", affinity=affinity
    )


def test_alike_pods_share_one_template():
    web = [dumped_pod(f"web-{n}", f"n{n}", owner="ReplicaSet/web") for n in (1, 2, 3)]

    pods = of_kind(load([*NODES, *web, daemon("n1"), daemon("n2")]), "Pod")

    assert len({pod.template for pod in pods}) == 2
    assert [pod.node_name for pod in pods] == ["n1", "n2", "n3", "n1", "n2"]
    assert "managedFields" not in pods[0].manifest["metadata"]


@pytest.mark.parametrize(
    "owner", ["ReplicaSet/db", "ReplicationController/db", "StatefulSet/db", "PodSet/db"]
)
def test_a_pod_whose_owner_is_absent_is_replaced_and_not_doubled(owner):
    claim = {"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}
    pods = [dumped_pod("db-0", "n1", owner=owner, volumes=[claim])]
    documents = [*NODES, *pods, dumped_pod("db-1", "n2", owner=owner), DRAIN]

    assert placed(documents, at="30s") == {"db-0": "n1", "db-1": "n2"}
    assert [host in ("n2", "n3") for host in placed(documents).values()] == [True, True]
    assert "inferred" in load(documents).warnings[0]


def test_an_inferred_daemon_set_keeps_to_its_nodes_and_takes_new_ones():
    found = placed([*NODES, daemon("n1"), daemon("n2"), pool(1, at="1m")])

    assert sorted(found.values()) == ["general-0", "n1", "n2"]


def test_a_deployment_adopts_its_pods_without_their_replica_set():
    hashed = {"owner": "ReplicaSet/web-5d8", "labels": {"pod-template-hash": "5d8"}}
    pods = [dumped_pod("web-5d8-a", "n1", **hashed), dumped_pod("web-5d8-b", "n2", **hashed)]

    assert placed([*NODES, deployment("web", 2), *pods]) == {"web-5d8-a": "n1", "web-5d8-b": "n2"}


def test_mirror_pods_stay_and_finished_pods_get_no_owner():
    mirror = dumped_pod("etcd", "n1", owner="Node/n1")
    mirror["metadata"]["annotations"]["kubernetes.io/config.mirror"] = "abc"
    done = dumped_pod("once", "n2", owner="Job/once", phase="Succeeded")

    assert placed([*NODES, mirror, done, DRAIN]) == {"etcd": "n1", "once": "n2"}
    assert load([*NODES, mirror, done]).warnings == ()


def test_a_pod_that_was_being_deleted_is_left_out():
    leaving = dumped_pod("old", "n1")
    leaving["metadata"]["deletionTimestamp"] = "2024-05-01T11:00:00Z"

    assert load([*NODES, leaving]).skipped == {"Pod": 1}


def test_pods_alone_run_on_inferred_nodes():
    assert placed([dumped_pod("big", "n1", cpu="12")]) == {"big": "n1"}


def test_on_other_nodes_dumped_pods_are_scheduled_anew():
    found = placed([pool(1), dumped_pod("web", "n1"), daemon("n1"), daemon("n2")])

    assert list(found.values()) == ["general-0", "general-0"]


def test_pods_of_a_later_date_started_before_time_zero_in_their_order():
    pods = [dumped_pod("a", "n1"), dumped_pod("b", "n1")]
    for pod, second in zip(pods, (10, 30), strict=True):
        pod["status"]["startTime"] = f"2031-01-01T00:00:{second}Z"

    assert [pod.started_ms for pod in of_kind(load([*NODES, *pods]), "Pod")] == [-20_000, 0]


METRICS = """
    kind: PodMetricsList
    apiVersion: metrics.k8s.io/v1beta1
    items:
    - metadata: {name: web, namespace: default}
      containers:
      - {name: a, usage: {cpu: 100000000n, memory: 1024Ki}}
      - {name: b, usage: {cpu: 20m, memory: 2Mi}}
"""


@pytest.mark.parametrize(
    "usage",
    [
        pytest.param(METRICS, id="a PodMetricsList"),
        pytest.param(
            "NAMESPACE NAME CPU(cores) MEMORY(bytes)\ndefault web 120m 3Mi\n", id="top -A"
        ),
        pytest.param("NAME   CPU(cores)   MEMORY(bytes)\nweb   120m   3Mi\n", id="top"),
        pytest.param(
            "POD NAME CPU(cores) MEMORY(bytes)\nweb a 100m 1Mi\nweb b 20m 2Mi", id="by container"
        ),
    ],
)
def test_real_usage(usage):
    (pod,) = of_kind(load([*NODES, dumped_pod("web", "n1")], text(usage)), "Pod")

    assert pod.usage == {"cpu": 120, "memory": 3 * 2**20}


def test_a_description_counts_each_pod_once():
    web = [dumped_pod(f"web-{n}", "n1", owner="ReplicaSet/web") for n in (1, 2)]
    priced = pool(3, zones=["a", "b"], pricePerHour=0.5)

    found = describe(load([node("n1"), priced, *web, deployment("api", 3, cpu=1)]))

    assert found["understood"] == {
        "Node": 1,
        "NodePool": 1,
        "Pod": 2,
        "Deployment": 1,
        "ReplicaSet": 1,
    }
    assert found["totals"] == {
        "nodes": 4,
        "zones": {"a": 2, "b": 1},
        "allocatable": {"cpu": 16_000, "memory": 64 * 2**30, "pods": 440},
        "price_per_hour": 1.5,
        "pods": 5,
        "requested": {"cpu": 3200},
    }


def test_the_documented_command_dumps_every_kind_that_a_cluster_holds():
    manual = Path(__file__).parents[3] / "docs" / "formats.md"
    dumped = set(re.search(r"kubectl get (nodes,\S+)", manual.read_text())[1].split(","))

    assert dumped == {kind.plural for kind in KINDS.inputs() if kind.is_built_in and kind.listed}
    assert {"nodes", "pods", "deployments", "csinodes"} <= dumped
    assert dumped.isdisjoint({"bindings", "events", "nodepools", "podstreams", "secrets"})
