import orjson
import pytest

import simulation
from simulation.cluster.demand import gpu_pod_mix, pod_counts
from simulation.model.pod_mix import PodClass, mix_from_json, mix_of, mix_to_json, typical
from simulation.model.shapes import PodShape
from tests.support.documents import deployment, document, pod, pool, scenario, stream, template
from tests.support.gpus import gpu_pod, gpu_pool, gpu_stream

JOB = {"completions": 7, "parallelism": 2, "template": template("j", restartPolicy="Never")}
RAMP = [{"at": 0, "perMinute": 0}, {"at": "10m", "perMinute": 10}]


def owned(name):
    made = pod(name, nodeName="general-0")
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": True}
    made["metadata"] |= {"labels": {"app": "web"}, "ownerReferences": [owner | {"uid": "1"}]}
    return made


@pytest.mark.parametrize(
    ("documents", "count"),
    [
        pytest.param([deployment("web", 3), pod("p")], 4, id="replicas and pods count"),
        pytest.param([deployment("w", 3), deployment("w", 5, at=9)], 5, id="an update wins"),
        pytest.param(
            [deployment("web", 0), scenario({"at": 5, "scale": "deployment/web", "replicas": 6})],
            6,
            id="a workload counts at its largest",
        ),
        pytest.param([owned("a"), owned("b")], 2, id="dumped pods are not counted twice"),
        pytest.param([document("batch/v1", "Job", "j", spec=JOB)], 7, id="a Job's completions"),
        pytest.param([stream("s", until="1h", arrivals={"every": "1m"})], 60, id="a stream's span"),
        pytest.param(
            [stream("s", until="20m", arrivals={"curve": RAMP})], 150, id="a curve's area"
        ),
        pytest.param(
            [stream("s", count=9, until="1h", arrivals={"poisson": {"perMinute": 5}})],
            9,
            id="whichever ends a stream first",
        ),
    ],
)
def test_pods_are_counted_without_a_run(documents, count):
    assert pod_counts(simulation.load([pool(), *documents])).total() == count


def test_the_mix_does_not_tell_the_order_of_the_pods():
    pods = [gpu_pod(f"p{n}", gpus, at=n) for n, gpus in enumerate([1, 0.5, 0.25, 0.5, 2])]
    backwards = [gpu_pod(f"p{n}", gpus, at=n) for n, gpus in enumerate([2, 0.5, 0.25, 0.5, 1])]

    one, other = (gpu_pod_mix(simulation.load([gpu_pool(), *each])) for each in (pods, backwards))

    assert list(one.items()) == list(other.items())
    assert {each.gpu_milli: n for each, n in one.items()} == {500: 2, 250: 1, 1000: 1, 2000: 1}


def test_a_mix_is_stored_with_its_rules():
    term = {
        "matchExpressions": [{"key": "memory", "operator": "Gt", "values": ["16"]}],
        "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["gpu-0"]}],
    }
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    tied = gpu_stream("a", 1, 2, affinity={"nodeAffinity": required}, nodeSelector={"a": "b"})
    mix = gpu_pod_mix(simulation.load([gpu_pool(), tied, gpu_stream("b", 0.5, 1), pod("p")]))

    assert len(mix) == 3
    assert mix_from_json(orjson.loads(orjson.dumps(mix_to_json(mix)))) == mix


def test_typical_pods_are_the_commonest_95_percent_whatever_their_memory():
    mix = {PodClass(1, 1, 500): 45, PodClass(1, 2, 500): 45, PodClass(2, 0, 0): 5}
    rare = {PodClass(3, 0, 1000): 4, PodClass(4, 0, 8000): 1}

    assert typical(mix | rare) == {PodClass(1, 0, 500): 90, PodClass(2, 0, 0): 5}


def test_requests_that_all_differ_are_rounded_and_no_pod_is_lost():
    shapes = (PodShape(requests={"cpu": 1000 + n}, gpu_milli=500) for n in range(3000))

    mix = mix_of((shape, 1) for shape in shapes)

    assert (len(mix), sum(mix.values())) == (31, 3000)
