"""Confidence intervals by Student's t."""

from collections.abc import Sequence
from functools import cache
from math import cos, fsum, pi, sin, sqrt, tan
from typing import NamedTuple

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A mean and its confidence interval. One sample gives no interval."""

    mean: float
    low: float | None
    high: float | None


def estimate(samples: Sequence[float], confidence: float = CONFIDENCE) -> Estimate:
    count = len(samples)
    if count == 1:
        return Estimate(samples[0], None, None)
    if min(samples) == max(samples):
        return Estimate(samples[0], samples[0], samples[0])
    mean = fsum(samples) / count
    variance = fsum((sample - mean) ** 2 for sample in samples) / (count - 1)
    margin = critical_t(count - 1, confidence) * sqrt(variance / count)
    return Estimate(mean, mean - margin, mean + margin)


@cache
def critical_t(degrees: int, confidence: float = CONFIDENCE) -> float:
    """The t for which P(|T| < t) is `confidence`, by bisection on atan(t / sqrt(degrees))."""
    low, high = 0.0, pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, degrees) < confidence else (low, middle)
    return sqrt(degrees) * tan(high)


def _within(angle: float, degrees: int) -> float:
    """P(|T| < t). For whole degrees of freedom it is a finite series in the angle's cosine."""
    odd = degrees % 2
    total, term = 0.0, cos(angle) if odd else 1.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + sin(angle) * total) * 2 / pi if odd else sin(angle) * total
