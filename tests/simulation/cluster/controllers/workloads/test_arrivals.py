from itertools import islice, takewhile
from random import Random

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


def test_nothing_is_drawn_beyond_the_longest_time():
    assert max(islice(runtimes(LogNormal(10**5, 10**11), Random(1)), 5000)) == MAX_MS
    assert 0 < max(arrival_offsets(Poisson(1e-5), Random(1))) <= MAX_MS
    assert list(arrival_offsets(Poisson(1e-310), Random(1))) == []
