from math import exp
from random import Random

import pytest

import simulation
from kubesimweb.examples import FOLDER
from simulation.model.pod_mix import mix_of
from simulation.scheduler import Unschedulable
from simulation.scheduler.gpu.best_fit import BestFit
from simulation.scheduler.gpu.fgd import Fgd
from simulation.scheduler.gpu.gpu_pack import GpuPack
from simulation.scheduler.interfaces import Context
from simulation.testing import FakeCache, make_node, make_pod
from tests.support.documents import deployment, document, pool, scenario, simulate, summary
from tests.support.gpus import POLICIES, gpu_pod, gpu_pool, gpu_stream, unusable_milli

T4 = {"model": "t4"}


def started(kind, *mix):
    scheduler = kind()
    scheduler.start(Context(pod_mix=mix_of((pod.shape, 1) for pod in mix)))
    return scheduler


def node(name, gpus=4, cpu=32, memory="128Gi", **options):
    return make_node(name, gpus=gpus, cpu=cpu, memory=memory, **options)


def share_on(name, gpus, device):
    pod = make_pod(gpus=gpus, node=name)
    pod.gpu_devices = 1 << device
    return pod


@pytest.mark.parametrize(
    ("kind", "nodes", "mix", "asks"),
    [
        pytest.param(
            BestFit,
            [node("worse", 2, cpu=8), node("best", 1, cpu=23)],
            [],
            {"gpus": 1},
            id="best-fit counts a GPU as more than 15 cores",
        ),
        pytest.param(
            BestFit,
            [node("best", 2, cpu=8), node("worse", 1, cpu=25)],
            [],
            {"gpus": 1},
            id="and as less than 17",
        ),
        pytest.param(
            Fgd,
            [node("worse", 4), node("best", 1)],
            [{"gpus": 4}],
            {"gpus": 1},
            id="fgd keeps a node whole for the pods that need all of it",
        ),
        pytest.param(
            GpuPack,
            [node("worse", cpu=32), node("best", cpu=64)],
            [{"gpus": 1, "cpu": 8}],
            {"cpu": 8},
            id="gpu-pack leaves idle GPUs the CPU that they will need",
        ),
        pytest.param(
            GpuPack,
            [node("worse", memory="64Gi"), node("best", memory="128Gi")],
            [{"gpus": 1, "memory": "16Gi"}],
            {"memory": "16Gi"},
            id="and the memory",
        ),
        pytest.param(
            GpuPack,
            [node("worse", cpu=500), node("best", gpus=0)],
            [{"gpus": 1, "cpu": 1}, {"gpus": 1, "cpu": 2}],
            {"cpu": 1},
            id="gpu-pack sends a pod that needs no GPU to a node that has none",
        ),
        pytest.param(
            GpuPack,
            [node("worse", labels=T4), node("best")],
            [{"gpus": 1}, {"gpus": 1, "nodeSelector": T4}, {"gpus": 0.5, "nodeSelector": T4}],
            {"gpus": 1},
            id="gpu-pack weighs what a node is worth to pods that are tied to its model",
        ),
    ],
)
def test_the_choice_of_node(kind, nodes, mix, asks):
    for seed in range(6):
        scheduler = kind()
        pod_mix = mix_of((make_pod(**each).shape, 1) for each in mix)
        scheduler.start(Context(random=Random(seed), pod_mix=pod_mix))

        assert FakeCache(nodes).schedule(scheduler, make_pod(**asks)) == "best"


@pytest.mark.parametrize(("kind", "device"), [(BestFit, 0), (Fgd, 1), (GpuPack, 1)])
def test_the_fullest_device_is_not_always_the_one_that_wastes_least(kind, device):
    cache = FakeCache([node("a", 2)], [share_on("a", 0.5, 0), share_on("a", 0.3, 1)])
    pod = make_pod(gpus=0.2)

    cache.schedule(started(kind, make_pod(gpus=0.5)), pod)

    assert pod.gpu_devices == 1 << device


@pytest.mark.parametrize("seed", range(4))
def test_fgd_scores_as_the_definition_has_it_while_pods_come_and_go(seed):
    random = Random(seed)
    sizes = [(random.choice([1, 4, 9]), gpus) for gpus in (0, 0.2, 0.35, 0.5, 0.8, 1, 2, 4)]
    fgd = started(Fgd, *(make_pod(cpu=cpu, gpus=gpus) for cpu, gpus in sizes))
    cache = FakeCache([node(f"n{n}", random.choice([1, 4, 8]), cpu=24) for n in range(5)])

    def fragmentation(devices, free_cpu):
        each = (unusable_milli(devices, free_cpu, c * 1000, round(g * 1000)) for c, g in sizes)
        return sum(each) / len(sizes)

    def score(devices, free_cpu, cpu, gpus):
        idle = [at for at, left in enumerate(devices) if left == 1000]
        milli = min(round(gpus * 1000), 1000)
        ways = [[at] for at, left in enumerate(devices) if left >= milli]
        after = min(
            fragmentation([n - milli * (at in way) for at, n in enumerate(devices)], free_cpu - cpu)
            for way in (ways if 0 < gpus < 1 else [idle[:gpus]])
        )
        return int(100 / (1 + exp((after - fragmentation(devices, free_cpu)) / 1000)))

    compared = 0
    for cpu, gpus in random.choices(sizes, k=80):
        pod, nodes = make_pod(cpu=cpu, gpus=gpus), cache.snapshot()
        found = fgd.examine(pod, nodes, None)
        devices, free_cpu = nodes.gpu_free_milli.tolist(), nodes.free("cpu").tolist()
        expected = [score(devices[n], free_cpu[n], cpu * 1000, gpus) for n in found.scored]
        assert list(found.scores.get("fgd", [])) == expected
        compared += len(expected)
        if isinstance(cache.schedule(fgd, pod), Unschedulable):
            cache.remove_pod(random.choice(cache.list()))
    assert compared > 80


@pytest.mark.parametrize("name", POLICIES)
def test_taints_selectors_and_cordons_are_respected(name):
    taint = {"key": "team", "effect": "NoSchedule"}
    result = simulate(
        gpu_pool(name="tainted", gpus=1, labels=T4, taints=[taint]),
        gpu_pool(name="cordoned", gpus=1, labels=T4),
        gpu_pool(name="other", gpus=1),
        gpu_pool(name="open", gpus=2, labels=T4),
        gpu_stream("job", 0.5, 6, nodeSelector=T4),
        scenario({"at": 0, "cordon": "node/cordoned-0"}),
        scheduler=name,
    )

    assert [p["spec"].get("nodeName") for p in result.get("pods")] == ["open-0"] * 4 + [None] * 2


@pytest.mark.parametrize("name", POLICIES)
def test_without_gpus_nodes_are_filled_one_after_another(name):
    result = simulate(pool(4, cpu=4), deployment("web", 8, cpu=1), scheduler=name)

    assert len({pod["spec"]["nodeName"] for pod in result.get("pods")}) == 2
    assert result.series()["gpu"] is None


@pytest.mark.parametrize("name", POLICIES)
def test_a_claim_that_waits_for_its_pod_is_bound(name):
    waiting = {"provisioner": "disks.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    claim = {
        "storageClassName": "late",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    result = simulate(
        gpu_pool(),
        document("storage.k8s.io/v1", "StorageClass", "late", **waiting),
        document("v1", "PersistentVolumeClaim", "data", spec=claim),
        gpu_pod("p", 1, volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]),
        scheduler=name,
    )

    assert [each["status"]["phase"] for each in result.get("pvc")] == ["Bound"]


@pytest.mark.parametrize("name", POLICIES)
def test_more_gpus_than_are_tracked_can_all_be_taken(name):
    streams = gpu_stream("big", 30, 2), gpu_stream("half", 0.5, 6), gpu_stream("one", 1, 8)

    pods = summary(gpu_pool(gpus=70), *streams, scheduler=name)["pods"]

    assert (pods["running"], pods["pending"]) == (15, 1)


@pytest.mark.parametrize("name", POLICIES)
def test_every_decision_of_a_changing_cluster_is_explained_as_it_was_made(name):
    timing = {"arrivals": {"poisson": {"perMinute": 1}}, "runtime": "6m"}
    result = simulate(
        gpu_pool(2, labels=T4),
        gpu_pool(1, name="big", gpus=8, cpu=48),
        gpu_stream("small", 0.3, 10, timing=timing, cpu=2),
        gpu_stream("tied", 0.6, 8, timing=timing, cpu=5, nodeSelector=T4),
        gpu_stream("pair", 2, 5, timing=timing, cpu=12),
        gpu_stream("plain", 0, 4, timing=timing, cpu=6),
        scenario({"at": "4m", "scale": "nodepool/big", "replicas": 2}),
        scheduler=name,
    )

    explained = [result.explain(pod["metadata"]["name"]).to_dict() for pod in result.get("pods")]

    assert len(explained) == 27
    assert [each["pod"] for each in explained if "note" in each] == []
    assert all(each["node"] in each["best"] for each in explained)
    assert sum(len(each["best"]) < len(each["feasible"]) for each in explained) > 10


def test_a_pod_of_the_input_is_explained_with_the_mix():
    nodes = gpu_pool(name="whole"), gpu_pool(name="single", gpus=1)
    documents = [*nodes, gpu_pod("p", 1), gpu_stream("big", 4, 3), scenario(scheduler="gpu-pack")]

    why = simulation.explain(simulation.load(documents), "p").to_dict()

    # Three pods in four could use neither 3 GPUs left on one node nor 1 used up on the other.
    assert why["scores"]["single-0"]["LeastFragmented"] == 3000
    assert why["best"] == ["single-0"]


def test_the_example_answers_its_question():
    example = simulation.load(FOLDER / "gpu-sharing.yaml")

    def longest_wait(name):
        return simulation.run(example, scheduler=name).summary().metric("wait_seconds.max")

    assert longest_wait("default") > 3600
    assert longest_wait("gpu-pack") == 0


@pytest.mark.parametrize("policy", POLICIES)
def test_a_pod_whose_claim_is_missing_waits_under_every_policy(policy):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]

    found = summary(gpu_pool(), gpu_pod("train", 1, volumes=volumes), scheduler=policy)

    assert 'persistentvolumeclaim "data" not found' in found["stuck"][0]["message"]
