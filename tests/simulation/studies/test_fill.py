from pathlib import Path

import pytest

import simulation
from simulation.studies.fill import fill
from tests.support.documents import deployment, document, pool, template
from tests.support.gpus import gpu_pod, gpu_pool, gpu_stream

SAMPLES = Path(__file__).parents[4] / "shared" / "samples"
MIXED = (
    gpu_pool(30, cpu=32),
    gpu_pool(10, name="rich", cpu=96, memory="512Gi"),
    gpu_stream("small", 0.3, 30, cpu=2),
    gpu_stream("large", 0.7, 30, cpu=4),
    gpu_stream("hungry", 1, 30, cpu=18),
    gpu_stream("lean", 1, 30, cpu=3),
    gpu_stream("plain", 0, 15, cpu=12),
)


def filled(*documents, **options):
    return fill(simulation.load(list(documents)), **options)


@pytest.mark.parametrize(
    ("pods", "to", "offered"),
    [
        pytest.param(3, 1.3, 13, id="too few pods are repeated"),
        pytest.param(500, 1.3, 13, id="too many are dropped"),
        pytest.param(3, 0.5, 5, id="demand may stop short of capacity"),
    ],
)
def test_pods_are_offered_up_to_the_demand(pods, to, offered):
    found = filled(gpu_pool(5, gpus=2), pool(3), gpu_stream("job", 1, pods), to=to)

    (run,) = found["runs"]
    assert (found["nodes"], found["capacity"]) == (5, 10)
    assert (run["pods_offered"], run["pods_placed"]) == (offered, min(offered, 10))
    assert found["curve"][0] == {"demand": 0, "allocated": 0}
    assert found["curve"][-1] == {"demand": to, "allocated": found["allocated"]}
    assert found["allocated"] == min(to, 1)


@pytest.mark.parametrize("scheduler", simulation.scheduler_names()[:10])
def test_no_scheduler_gets_more_onto_a_device_than_fits(scheduler):
    pod = gpu_pod("p", 0.6, runtime=1, nodeSelector={"kubesim/pool": "gpu"})

    found = filled(gpu_pool(2), gpu_pool(2, name="other"), pod, scheduler=scheduler, to=5)

    assert found["allocated"] == 0.3


def test_nothing_is_preempted():
    pods = gpu_pod("low", 0.6), gpu_pod("high", 0.7, priority=100)

    runs = filled(gpu_pool(gpus=1), *pods, to=10, seeds=8)["runs"]

    assert {(run["allocated"], run["pods_placed"]) for run in runs} == {(0.6, 1), (0.7, 1)}


def test_daemon_sets_take_their_room_first():
    spec = {"selector": {"matchLabels": {"app": "agent"}}, "template": template("agent", cpu=1)}
    agent = document("apps/v1", "DaemonSet", "agent", spec=spec)

    assert filled(gpu_pool(2, cpu=4), agent, gpu_pod("p", 1))["allocated"] == 0.75


def test_any_resource_can_be_filled():
    assert filled(pool(2, cpu=4), deployment("web", cpu=3), resource="cpu")["allocated"] == 0.75


def test_pods_that_could_not_be_created_are_named():
    found = filled(gpu_pool(), gpu_pod("p", 1), gpu_stream("s", 1, 1, cpu=9), _at_most_two_cores())

    assert "maximum cpu usage per Container is 2" in found["warnings"][0]
    assert found["allocated"] == 1


def _at_most_two_cores():
    limits = [{"type": "Container", "max": {"cpu": 2}}]
    return document("v1", "LimitRange", "small", spec={"limits": limits})


def test_seeds_count_up_and_each_repeats():
    several = filled(*MIXED, scheduler="fgd", seed=4, seeds=3)
    shares = [run["allocated"] for run in several["runs"]]

    assert several["runs"][2:] == filled(*MIXED, scheduler="fgd", seed=6)["runs"]
    assert len(set(shares)) > 1
    assert several["allocated"] == pytest.approx(sum(shares) / 3, abs=1e-6)


def test_gpu_pack_allocates_more_than_fgd_where_cpu_is_tight():
    fgd, ours = (filled(*MIXED, scheduler=n, seeds=3)["allocated"] for n in ("fgd", "gpu-pack"))

    assert ours > fgd + 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resource": "gpu"}, "no node of the input has gpu: use one of cpu, memory, nvidia"),
        ({"resource": "memory"}, "no pod of the input asks for memory"),
        ({"to": 0}, "to: must be over 0"),
        ({"to": float("nan")}, "to: must be over 0"),
        ({"seeds": 0}, "seeds: must be from 1"),
        ({"scheduler": "fdg"}, "there is no scheduler 'fdg'"),
        ({"resource": "cpu", "to": 100}, "the limit is 10,000,000"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(simulation.InvalidInput, match=message):
        filled(gpu_pool(10), gpu_pod("p", 1, cpu="1m", memory=0), **options)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="there is no ../shared/samples")
@pytest.mark.parametrize(
    ("trace", "best_fit", "fgd"), [("default", 0.9308, 0.9539), ("gpuspec33", 0.9309, 0.9455)]
)
@pytest.mark.slow
def test_one_seed_is_near_the_published_means_and_gpu_pack_is_ahead(trace, best_fit, fgd):
    files = "openb_node_list_all_node.csv", f"openb_pod_list_{trace}.csv"
    scenario = simulation.load(*(SAMPLES / name for name in files))

    found = [fill(scenario, scheduler=name) for name in ("best-fit", "fgd", "gpu-pack")]

    assert (found[0]["nodes"], found[0]["capacity"]) == (1213, 6212)
    assert [each["allocated"] for each in found[:2]] == pytest.approx([best_fit, fgd], abs=0.003)
    assert found[2]["allocated"] > found[1]["allocated"] + 0.003
