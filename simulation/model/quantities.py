"""Kubernetes quantities. Amounts are integers: millicores for CPU, whole units for the rest."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from math import ceil

CPU = "cpu"
MEMORY = "memory"
PODS = "pods"
EPHEMERAL_STORAGE = "ephemeral-storage"
GPU = "nvidia.com/gpu"
GPU_MILLI_PER_DEVICE = 1000

# Leaves room in an int64 to multiply an amount by a score of 100.
MAX_AMOUNT = 2**56

Amounts = Mapping[str, int]

_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", start=1)}
_DECIMAL = {letter: 1000**power for power, letter in enumerate("kMGTPE", start=1)}
_LARGEST_FIRST = sorted((_BINARY | _DECIMAL).items(), key=lambda item: -item[1])
_SUFFIXES: dict[str, Fraction | int] = {
    "n": Fraction(1, 10**9),
    "u": Fraction(1, 10**6),
    "m": Fraction(1, 1000),
    "": 1,
    **_DECIMAL,
    **_BINARY,
}
_QUANTITY = re.compile(
    r"([+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}))(?:[eE]([+-]?[0-9]{1,2})|([a-zA-Z]*))"
)


def parse_milli(value: object) -> int:
    """Thousandths in a quantity, rounded up as the API server does."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(_not_a_quantity(value))
    return _parse_milli(str(value).strip())


@lru_cache(maxsize=4096)
def _parse_milli(text: str) -> int:
    match = _QUANTITY.fullmatch(text)
    if not match or (match[3] or "") not in _SUFFIXES:
        raise ValueError(_not_a_quantity(text))
    scale = Fraction(10) ** int(match[2]) if match[2] else _SUFFIXES[match[3]]
    number = int(match[1]) if match[1].isdecimal() else Fraction(match[1])
    milli = ceil(number * 1000 * scale)
    if milli < 0:
        raise ValueError(f"{text!r} is negative: a quantity is 0 or more")
    return milli


def _not_a_quantity(value: object) -> str:
    message = f"{value!r:.80} is not a quantity: write a number with an optional suffix"
    near = re.fullmatch(r"([0-9.]+) ?([kmgt])(?:ib?|b|1)?", str(value).lower())
    if near:
        return f"{message}. Did you mean {near[1]}{near[2].upper()}i?"
    return f"{message}, such as 500m, 2, 128Mi or 1G"


def from_milli(resource: str, milli: int) -> int:
    """The amount that the scheduler counts: whole units are rounded up."""
    return milli if resource == CPU else -(-milli // 1000)


def parse_amount(resource: str, value: object) -> int:
    amount = from_milli(resource, parse_milli(value))
    if amount > MAX_AMOUNT:
        raise ValueError(f"{value!r} is too large: the most is 64Pi")
    return amount


def is_bytes(resource: str) -> bool:
    return resource.endswith((MEMORY, "storage")) or "hugepages-" in resource


def format_amount(resource: str, amount: int) -> str:
    """An amount as a Kubernetes quantity, exactly."""
    if resource == CPU:
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and is_bytes(resource):
        for suffix, size in _LARGEST_FIRST:
            if amount % size == 0:
                return f"{amount // size}{suffix}"
    return str(amount)
