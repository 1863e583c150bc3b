from itertools import accumulate, islice, takewhile
from math import log
from random import Random
from statistics import NormalDist

import numpy as np
import pytest

from simulation.cluster.controllers.workloads.arrivals import arrival_offsets, runtimes
from simulation.model.times import MAX_MS, MINUTE_MS
from simulation.model.workloads import Exponential, LogNormal, Poisson, RateCurve, Uniform


def test_poisson_gaps_have_the_mean_and_spread_of_an_exponential():
    gaps = np.diff(list(islice(arrival_offsets(Poisson(30), Random(1)), 20_000)))

    assert (gaps.mean(), gaps.std()) == pytest.approx((2000, 2000), rel=0.03)


def test_a_curve_is_linear_between_its_points_and_flat_outside():
    curve = RateCurve(((MINUTE_MS, 2000), (3 * MINUTE_MS, 10_000)))

    offsets = takewhile(lambda at_ms: at_ms < 4 * MINUTE_MS, arrival_offsets(curve, Random(1)))

    per_minute = np.bincount(np.array(list(offsets)) // MINUTE_MS)
    assert per_minute.tolist() == pytest.approx([2000, 4000, 8000, 10_000], rel=0.05)


def test_a_curve_that_falls_to_zero_ends():
    offsets = list(arrival_offsets(RateCurve(((0, 600), (MINUTE_MS, 0))), Random(1)))

    assert len(offsets) == pytest.approx(300, rel=0.15)
    assert offsets == sorted(offsets)
    assert offsets[-1] <= MINUTE_MS


@pytest.mark.parametrize(
    ("runtime", "median_and_p95"),
    [
        (LogNormal(300_000, 1_800_000), [300_000, 1_800_000]),
        (Uniform(1000, 3000), [2000, 2900]),
        (Exponential(10_000), [6931, 29_957]),
    ],
)
def test_runtimes_have_their_quantiles(runtime, median_and_p95):
    drawn = list(islice(runtimes(runtime, Random(1)), 30_000))

    assert np.percentile(drawn, [50, 95]).tolist() == pytest.approx(median_and_p95, rel=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_blocks_hold_the_numbers_that_are_drawn_one_by_one(seed):
    def one_by_one(draw):
        rng = Random(seed)
        return [draw(rng) for _ in range(5000)]

    def in_blocks(function, what):
        return list(islice(function(what, Random(seed)), 5000))

    def whole(times_ms):
        return [min(round(each), MAX_MS) for each in times_ms]

    sigma = log(10**6) / NormalDist().inv_cdf(0.95)
    lognormal = whole(one_by_one(lambda rng: rng.lognormvariate(log(10**5), sigma)))
    exponentials = one_by_one(lambda rng: rng.expovariate(1))

    assert MAX_MS in lognormal
    assert in_blocks(runtimes, LogNormal(10**5, 10**11)) == lognormal
    assert in_blocks(runtimes, Exponential(999)) == whole(each * 999 for each in exponentials)
    for per_minute in (70, 1e-5, 1e-310):
        times_ms = accumulate(each / (per_minute / MINUTE_MS) for each in exponentials)
        in_time = whole(each for each in times_ms if each <= MAX_MS)
        assert in_blocks(arrival_offsets, Poisson(per_minute)) == in_time
