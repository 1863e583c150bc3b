from math import factorial
from random import Random

import pytest

from simulation.studies.statistics import critical_t, estimate
from tests.support.documents import pool, scenario, stream
from tests.support.studies import compare


@pytest.mark.parametrize(
    ("degrees", "t"),
    [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042), (999, 1.962)],
)
def test_critical_values_are_those_of_the_tables(degrees, t):
    assert critical_t(degrees) == pytest.approx(t, abs=0.0005)


def test_19_intervals_in_20_hold_the_true_mean():
    rng = Random(0)

    intervals = [estimate([rng.gauss(7, 3) for _ in range(4)]) for _ in range(4000)]

    assert sum(low < 7 < high for _, low, high in intervals) / 4000 == pytest.approx(0.95, abs=0.01)


def erlang_c_wait(servers, load, service_seconds):
    offered = servers * load
    queueing = offered**servers / factorial(servers) / (1 - load)
    share_that_waits = queueing / (
        sum(offered**n / factorial(n) for n in range(servers)) + queueing
    )
    return share_that_waits * service_seconds / (servers - offered)


@pytest.mark.slow
def test_the_mean_wait_of_an_m_m_c_queue_is_that_of_erlang_c():
    servers, load = 4, 0.8
    arrivals, runtime = {"poisson": {"perMinute": servers * load}}, {"exponential": {"mean": "1m"}}
    jobs = stream("job", cpu=1, count=2500, arrivals=arrivals, runtime=runtime)

    # The jobs take about 13 hours.
    found = compare(pool(servers, cpu=1), jobs, scenario(until="1d"), seeds=10)

    wait = found["variants"][0]["metrics"]["wait_seconds.mean"]
    assert wait["low"] < erlang_c_wait(servers, load, 60) < wait["high"]
    assert wait["high"] - wait["low"] < 0.5 * wait["mean"], "so wide an interval shows nothing"
