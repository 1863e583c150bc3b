"""When a PodStream's pods arrive, and how long each runs."""

from collections.abc import Iterator
from itertools import count, pairwise, repeat
from math import log, sqrt
from random import Random
from statistics import NormalDist

from simulation.model.times import MAX_MS, MINUTE_MS
from simulation.model.workloads import (
    Arrivals,
    Every,
    Exponential,
    Fixed,
    LogNormal,
    Poisson,
    RateCurve,
    Runtime,
    Uniform,
)


def arrival_offsets(arrivals: Arrivals | None, rng: Random) -> Iterator[int]:
    """Milliseconds from the stream's start, in order. It ends only if the rate falls to 0."""
    match arrivals:
        case None:
            return repeat(0)
        case Every(interval_ms):
            return count(0, interval_ms)
        case Poisson(per_minute):
            return _steady(0, per_minute / MINUTE_MS, rng.expovariate(1), rng)
        case RateCurve(points):
            return _along_curve(points, rng)


def runtimes(runtime: Runtime | None, rng: Random) -> Iterator[int | None]:
    """In milliseconds, without end."""
    match runtime:
        case None:
            return repeat(None)
        case Fixed(runtime_ms):
            return repeat(runtime_ms)
        case Uniform(min_ms, max_ms):
            return (rng.randint(min_ms, max_ms) for _ in repeat(None))
        case Exponential(mean_ms):
            draws_ms: Iterator[float] = (rng.expovariate(1) * mean_ms for _ in repeat(None))
        case LogNormal(median_ms, p95_ms):
            mu, sigma = log(median_ms), log(p95_ms / median_ms) / NormalDist().inv_cdf(0.95)
            draws_ms = map(rng.lognormvariate, repeat(mu), repeat(sigma))
    return map(min, map(round, draws_ms), repeat(MAX_MS))


def _steady(at_ms: float, per_ms: float, threshold: float, rng: Random) -> Iterator[int]:
    """Poisson arrivals. The first comes when the expected number of them reaches `threshold`."""
    while per_ms > 0 and (at_ms := at_ms + threshold / per_ms) <= MAX_MS:
        yield round(at_ms)
        threshold = rng.expovariate(1)


def _along_curve(points: tuple[tuple[int, float], ...], rng: Random) -> Iterator[int]:
    """Each arrival comes when the area under the curve has grown by an exponential draw."""
    corners = [
        (at_ms, per_minute / MINUTE_MS) for at_ms, per_minute in ((0, points[0][1]), *points)
    ]
    threshold = rng.expovariate(1)
    for (start_ms, start_rate), (end_ms, end_rate) in pairwise(corners):
        if end_ms == start_ms:
            continue
        slope = (end_rate - start_rate) / (end_ms - start_ms)
        area = (start_rate + end_rate) / 2 * (end_ms - start_ms)
        while threshold < area:
            # The root of start_rate * t + slope * t^2 / 2 = wanted, in a form safe for slope 0.
            rate_then = sqrt(max(start_rate**2 + 2 * slope * threshold, 0))
            yield round(start_ms + 2 * threshold / (start_rate + rate_then))
            threshold += rng.expovariate(1)
        threshold -= area
    yield from _steady(*corners[-1], threshold, rng)
