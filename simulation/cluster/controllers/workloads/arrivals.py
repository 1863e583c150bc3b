"""When a PodStream's pods arrive, and how long each runs.

Most are drawn a block at a time, and are the very numbers that `Random` would give one by one.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, pairwise, repeat, starmap
from math import exp, log, sqrt
from random import Random
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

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

Floats = NDArray[np.float64]

_BLOCK = 256
# The width of the box around the normal distribution's region of ratios, which is √(8/e).
_RATIOS_WIDTH = 4 * exp(-0.5) / sqrt(2)


def arrival_offsets(arrivals: Arrivals | None, rng: Random) -> Iterator[int]:
    """Milliseconds from the stream's start, in order. It ends only if the rate falls to 0."""
    match arrivals:
        case None:
            return repeat(0)
        case Every(interval_ms):
            return count(0, interval_ms)
        case Poisson(per_minute):
            return _whole(_steady(0, per_minute / MINUTE_MS, rng.expovariate(1), rng))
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
            blocks = (_exponentials(rng) * mean_ms for _ in repeat(None))
        case LogNormal(median_ms, p95_ms):
            mu, sigma = log(median_ms), log(p95_ms / median_ms) / NormalDist().inv_cdf(0.95)
            blocks = (_of_each(exp, mu + _normals(rng) * sigma) for _ in repeat(None))
    return _whole(block.clip(max=MAX_MS) for block in blocks)


def _steady(at_ms: float, per_ms: float, threshold: float, rng: Random) -> Iterator[Floats]:
    """Poisson arrivals. The first comes when the expected number of them reaches `threshold`."""
    thresholds = np.array([threshold])
    while per_ms > 0 and at_ms <= MAX_MS:
        with np.errstate(over="ignore"):
            times_ms = np.append(at_ms, thresholds / per_ms).cumsum()[1:]
        yield times_ms[times_ms <= MAX_MS]
        at_ms, thresholds = times_ms[-1], _exponentials(rng)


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
    yield from _whole(_steady(*corners[-1], threshold, rng))


def _exponentials(rng: Random) -> Floats:
    return -_of_each(log, 1 - _uniforms(rng, _BLOCK))


def _normals(rng: Random) -> Floats:
    """By the ratio of two uniform draws, of which about three pairs in four are kept."""
    across, up = _uniforms(rng, 2 * _BLOCK).reshape(-1, 2).T
    ratios = _RATIOS_WIDTH * (across - 0.5) / (1 - up)
    kept: Floats = ratios[ratios * ratios / 4 <= -_of_each(log, 1 - up)]
    return kept


def _uniforms(rng: Random, size: int) -> Floats:
    return np.fromiter(starmap(rng.random, repeat((), size)), np.float64, size)


def _of_each(function: Callable[[float], float], numbers: Floats) -> Floats:
    """NumPy's own `log` and `exp` differ in the last bit from one processor to another."""
    return np.fromiter(map(function, numbers.tolist()), np.float64, len(numbers))


def _whole(blocks_ms: Iterable[Floats]) -> Iterator[int]:
    return chain.from_iterable(np.rint(block).astype(np.int64).data for block in blocks_ms)
