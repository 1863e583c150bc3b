"""Real files from other projects, which are kept beside the repository and not in it."""

from pathlib import Path

import pytest

from simulation import load, run
from tests.support.documents import pool

SAMPLES = Path(__file__).parents[4] / "shared" / "samples"
DUMPED_NODES = "cluster-dump-nodes.json"
TRACE_NODES = "openb_node_list_all_node.csv"

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="there is no ../shared/samples")


@pytest.mark.parametrize(
    ("files", "nodes", "pods"),
    [
        (["pfnet-config.yaml"], 2, {"total": 0}),
        ([DUMPED_NODES], 3, {"total": 0}),
        (["cluster-dump-pods-kube-system.json"], 3, {"total": 15, "running": 15}),
        ([DUMPED_NODES, "cluster-dump-pods-kube-system.json"], 3, {"total": 15, "running": 15}),
        ([DUMPED_NODES, "cluster-dump-pods-projectcontour.json"], 3, {"total": 6, "running": 5}),
        ([TRACE_NODES, "openb_pod_list_default.csv"], 1523, {"total": 8152}),
        ([TRACE_NODES, "openb_pod_list_gpuspec33.csv"], 1523, {"total": 8152}),
    ],
)
@pytest.mark.slow
def test_clusters(files, nodes, pods):
    summary = run(load(*(SAMPLES / name for name in files))).summary().to_dict()

    assert summary["nodes"]["final"] == nodes
    assert pods.items() <= summary["pods"].items()


@pytest.mark.parametrize(
    ("name", "pods"),
    [
        ("microservices-demo.yaml", 12),
        ("v1beta1-guestbook-frontend-controller.json", 3),
        ("v1beta1-guestbook-redis-master.json", 1),
        ("v1beta1-guestbook-redis-slave-controller.json", 2),
        ("v1beta1-walkthrough-replication-controller.yaml", 2),
    ],
)
def test_workloads(name, pods):
    summary = run(load([pool(3)], SAMPLES / name)).summary().to_dict()

    assert (summary["pods"]["total"], summary["pods"]["running"]) == (pods, pods)
    assert summary["warnings"] == []
