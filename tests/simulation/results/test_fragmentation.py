import csv

import pytest

from tests.support.documents import pool, scenario, simulate
from tests.support.gpus import GPU, gpu_pod, gpu_pool, gpu_stream, unusable_milli


def at(result, seconds, **options):
    gpu = result.series(seconds * 1000, seconds * 1000 + 1, 1, **options)["gpu"]
    return pytest.approx([gpu[name]["max"][0] for name in ("idle", "fragmented", "stranded")], 1e-4)


def test_the_figures_follow_pods_and_nodes():
    result = simulate(
        gpu_pool(gpus=2, cpu=8),
        pool(cpu=1),
        gpu_pod("share", 0.6, at=10, runtime=40, cpu=2),
        gpu_pod("hog", 0, at=20, runtime=10, cpu=5),
        gpu_pod("pair", 2, at=60, runtime=10, cpu=2),
        scenario(
            {"at": 80, "scale": "nodepool/gpu", "replicas": 2},
            {"at": 90, "taint": "node/gpu-1", "taints": ["team=a:NoSchedule"]},
            {"at": 100, "delete": "node/gpu-0"},
            until=120,
        ),
    )

    assert at(result, 5) == [2, 2 / 3, 0]
    assert at(result, 15) == [1.4, (0.4 + 1.4 + 1.4) / 3, (0.4 + 1.4) / 2]
    assert at(result, 25) == [1.4, 1.4, 1.4]
    assert at(result, 65) == [0, 0, 0]
    assert at(result, 85) == [4, 4 / 3, 0]
    assert at(result, 95) == [4, 2 + 2 / 3, 2]
    assert at(result, 105) == [2, 2, 2]
    assert at(result, 15, pool="general") == [0, 0, 0]


def test_gpus_of_another_model_are_of_no_use():
    pods = gpu_pod("p", 1, at=10, nodeSelector={"kubesim/pool": "a"}), gpu_pod("q", 1, at=10)
    result = simulate(gpu_pool(name="a"), gpu_pool(name="b"), *pods)

    assert at(result, 5, pool="a") == [4, 0, 0]
    assert at(result, 5, pool="b") == [4, 2, 2]


def test_with_no_pods_nothing_is_fragmented():
    assert at(simulate(gpu_pool(), until="1m"), 5) == [4, 0, 0]


@pytest.mark.parametrize("scheduler", ["default", "fgd"])
def test_the_series_is_what_the_definition_gives_for_each_moment(scheduler):
    sizes = {"a": (1, 250), "b": (6, 700), "c": (3, 1000), "d": (9, 2000)}
    timing = {"arrivals": {"poisson": {"perMinute": 1}}, "runtime": {"exponential": {"mean": "4m"}}}
    streams = [
        gpu_stream(n, g // 1000 or g / 1000, 12, timing=timing, cpu=c)
        for n, (c, g) in sizes.items()
    ]
    result = simulate(gpu_pool(3, cpu=16), *streams, scheduler=scheduler)

    for seconds in range(30, 900, 60):
        free = {f"gpu-{n}": [16_000, [1000] * 4] for n in range(3)}
        for pod in result.get("pods", at=seconds):
            name = pod["metadata"]["name"]
            if pod["status"]["phase"] == "Running":
                (cpu, milli), left = sizes[name[0]], free[pod["spec"]["nodeName"]]
                bits = result.decision(name, seconds).pod.gpu_devices
                left[0] -= cpu * 1000
                left[1] = [n - min(milli, 1000) * (bits >> d & 1) for d, n in enumerate(left[1])]
        idle = sum(sum(devices) for _, devices in free.values()) / 1000
        lost = sum(
            unusable_milli(devices, free_cpu, cpu * 1000, milli) / 4000
            for free_cpu, devices in free.values()
            for cpu, milli in sizes.values()
        )
        assert at(result, seconds) == [idle, lost, lost]


def test_the_csv_has_them():
    result = simulate(gpu_pool(gpus=1), gpu_pod("p", 0.75), until="1m")

    row = next(csv.DictReader(b"".join(result.export("series")).decode().splitlines()))

    assert [row[f"{GPU}_{name}"] for name in ("idle", "fragmented", "stranded")] == ["0.25"] * 3
