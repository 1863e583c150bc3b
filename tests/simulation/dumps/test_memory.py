import pytest

from simulation import Source, load, run
from simulation.loading import export
from tests.support.documents import document
from tests.support.dumped_workloads import live_node, ready, workload


def overfull(pressure):
    nodes = [live_node(name, memory="4Gi") for name in "ab"]
    nodes[0]["status"]["conditions"].append({"type": "MemoryPressure", "status": pressure})
    objects = workload("Deployment", "web", [("a", ready())] * 2)
    containers = [{"name": "main", "usage": {"cpu": "10m", "memory": "2100Mi"}}]
    metrics = [
        document("metrics.k8s.io/v1beta1", "PodMetrics", name, containers=containers)
        for name in (pod["metadata"]["name"] for pod in objects[-2:])
    ]
    return [*nodes, *objects, *metrics]


def evicts(objects):
    result = run(load(Source("input", export(load(objects)).encode())), until="10m")
    return any(pod["status"].get("reason") == "Evicted" for pod in result.get("pods"))


@pytest.mark.parametrize(("pressure", "expected"), [("False", False), ("True", True)])
def test_a_node_bears_what_it_was_measured_at_unless_it_reports_pressure(pressure, expected):
    assert evicts(overfull(pressure)) == expected


def test_more_memory_on_such_a_node_evicts():
    spec = {"nodeName": "a", "containers": [{"name": "main", "image": "extra:1"}]}
    extra = document("v1", "Pod", "extra", spec=spec)
    extra["metadata"]["annotations"] = {"kubesim/usage": "memory=200Mi"}

    assert evicts([*overfull("False"), extra])
