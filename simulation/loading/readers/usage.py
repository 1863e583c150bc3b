"""The text of a usage: `cpu=100m,memory=200Mi`, or by container, `app:cpu=90m,proxy:cpu=10m`."""

from simulation.loading.fields import shown
from simulation.model.quantities import format_amount, parse_amount
from simulation.model.usage import PodUsage


def parse_usage(text: object) -> PodUsage:
    usage: dict[str, dict[str, int]] = {}
    for pair in str(text).split(","):
        name, equals, value = pair.partition("=")
        container, _, resource = name.strip().rpartition(":")
        if not (resource and equals):
            raise ValueError(f"{shown(text)} is not a usage: write cpu=100m,memory=200Mi")
        usage.setdefault(container, {})[resource] = parse_amount(resource, value)
    return usage


def format_usage(usage: PodUsage) -> str:
    return ",".join(
        f"{container}{':' * bool(container)}{resource}={format_amount(resource, amount)}"
        for container, amounts in usage.items()
        for resource, amount in amounts.items()
    )
