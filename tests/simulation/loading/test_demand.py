"""What an input asks for and offers, worked out before it runs."""

import pytest

from simulation import load
from simulation.loading import describe
from simulation.loading.capacity import capacity_of
from simulation.loading.demand import demand_of
from tests.support.documents import (
    deployment,
    document,
    names,
    pod,
    pool,
    scenario,
    simulate,
    stream,
    template,
)

TEN_A_MINUTE = {"poisson": {"perMinute": 10}}


def totals(*documents):
    return describe(load(list(documents), partial=True))["totals"]


def peak_cpus(*documents):
    return totals(*documents)["requested"]["cpu"] / 1000


def daemon(**spec):
    spec = {"selector": {"matchLabels": {"app": "d"}}, "template": template("d", cpu=1, **spec)}
    return document("apps/v1", "DaemonSet", "d", spec=spec)


def job(**spec):
    spec["template"] = template("j", cpu=1, restartPolicy="Never")
    return document("batch/v1", "Job", "j", spec=spec)


@pytest.mark.parametrize(
    ("runtime", "mean_minutes"),
    [
        ("5m", 5),
        ("3s", 0.05),
        ({"uniform": {"min": "2m", "max": "10m"}}, 6),
        ({"exponential": {"mean": "4m"}}, 4),
        ({"lognormal": {"median": "5m", "p95": "15m"}}, 6.25),
    ],
)
def test_a_stream_settles_where_littles_law_says(runtime, mean_minutes):
    endless = stream("s", cpu=1, arrivals=TEN_A_MINUTE, runtime=runtime)

    assert peak_cpus(endless) == pytest.approx(10 * mean_minutes, rel=0.01)


@pytest.mark.parametrize(
    ("documents", "cpus"),
    [
        pytest.param([stream("s", cpu=1, count=7, runtime="1s")], 7, id="a burst"),
        pytest.param([stream("s", cpu=1, count=20, arrivals=TEN_A_MINUTE)], 20, id="no runtime"),
        pytest.param(
            [stream("s", cpu=1, count=20, arrivals=TEN_A_MINUTE, runtime="5m", at="30d")],
            20,
            id="a short stream, late in a long run",
        ),
        pytest.param(
            [stream("s", cpu=1, count=900, arrivals={"every": "1h"}, runtime="5m")],
            1,
            id="pods that never overlap",
        ),
        pytest.param(
            [stream("s", cpu=1, arrivals=TEN_A_MINUTE), scenario(behaviors=[{"runtime": "2m"}])],
            20,
            id="a runtime from behaviors",
        ),
        pytest.param([job(completions=12, parallelism=4)], 4, id="a Job's parallelism"),
        pytest.param(
            [pod(f"p{n}", cpu=1, at=f"{n}s", runtime="2s") for n in range(9)], 2, id="a trace"
        ),
        pytest.param(
            [deployment("web", 2, cpu=1), deployment("web", 5, cpu=1, at="2h")],
            5,
            id="a Deployment that is applied again",
        ),
    ],
)
def test_requests_count_only_while_their_pods_are_there(documents, cpus):
    assert peak_cpus(*documents) == cpus


def test_a_curve_is_straight_between_its_points_and_level_after_them():
    curve = [{"at": 0, "perMinute": 0}, {"at": "1h", "perMinute": 10}]
    documents = [stream("s", cpu=1, arrivals={"curve": curve}), scenario(until="2h")]

    demand = demand_of(load(documents, partial=True))

    assert [demand["requested"]["cpu"][step] for step in (30, 60, 120)] == [75e3, 300e3, 900e3]
    assert demand["arrivals_per_minute"][-1] == 10


@pytest.mark.parametrize(
    ("spec", "count"),
    [
        ({}, 5),
        ({"tolerations": [{"operator": "Exists"}]}, 7),
        ({"nodeSelector": {"topology.kubernetes.io/zone": "a"}}, 3),
        ({"nodeSelector": {"kubernetes.io/hostname": "general-3"}}, 1),
    ],
)
def test_a_daemonset_counts_on_the_nodes_where_a_run_puts_it(spec, count):
    tainted = pool(2, name="gpu", taints=["gpu:NoSchedule"])
    documents = [pool(5, zones=["a", "b"]), tainted, daemon(**spec)]

    assert len(names(simulate(*documents).get("pods"))) == count
    assert (totals(*documents)["pods"], peak_cpus(*documents)) == (count, count)


def test_an_autoscaled_pool_starts_at_its_minimum_and_a_name_counts_once():
    scaled = pool(None, name="auto", cpu=2, autoscale={"min": 5, "max": 9}, pricePerHour=1)

    capacity = capacity_of(load([pool(3), pool(4), scaled], partial=True))

    assert (capacity["nodes"], capacity["most_nodes"], capacity["unpriced_nodes"]) == (9, 13, 4)
    assert (capacity["allocatable"]["cpu"], capacity["most_allocatable"]["cpu"]) == (26e3, 34e3)
    assert capacity["price_per_hour"] == 5


@pytest.mark.parametrize(
    "others",
    [
        [],
        [scenario(until="10m")],
        [scenario(events=[{"at": "2h", "cordon": "node/general-0"}])],
        [stream("finite", cpu=1, arrivals={"every": "10m"}, runtime="1s", count=7)],
    ],
    ids=["alone", "until", "an event", "a stream that ends"],
)
def test_an_endless_streams_pods_are_counted_to_the_end_of_the_run(others):
    endless = stream("s", cpu=1, arrivals={"every": "1m"}, runtime="30s")
    documents = [pool(3), endless, *others]

    made = simulate(*documents).summary().to_dict()["pods"]["total"]

    assert totals(*documents)["pods"] == pytest.approx(made, rel=0.1)


@pytest.mark.parametrize("policy", ["Allow", "Forbid"])
@pytest.mark.parametrize(("others", "jobs"), [([], 96), ([scenario(until="50m")], 3)])
def test_a_cronjobs_pods_are_counted_to_the_end_of_the_run(policy, others, jobs):
    each = {"spec": job(completions=2)["spec"]}
    spec = {"schedule": "*/15 * * * *", "concurrencyPolicy": policy, "jobTemplate": each}
    documents = [document("batch/v1", "CronJob", "c", spec=spec), *others]

    assert totals(*documents)["pods"] == 2 * jobs
    assert peak_cpus(*documents) == 1
