"""The config file of pfnet's k8s-cluster-simulator."""

from collections.abc import Iterator

from simulation.kinds import KUBESIM_API_VERSION
from simulation.loading.fields import Fields
from simulation.loading.readers.metadata import DEFAULTS, parse_timestamp
from simulation.loading.readers.resources import read_milli
from simulation.model.objects import Json

_DEFAULT_TICK_SECONDS = 10


def recognizes(body: Json) -> bool:
    return "kind" not in body and isinstance(body.get("cluster"), list)


def convert(config: Fields) -> Iterator[Json]:
    for node in config.children("cluster"):
        node.child("metadata").required_string("name")
        read_milli(node.child("status"), "allocatable")
        yield {**node.data, "apiVersion": "v1", "kind": "Node"}

    tick = config.integer("tick", 0) or _DEFAULT_TICK_SECONDS
    spec: Json = {"metricsTick": config.integer("metricsTick", 0) or tick}
    if config.data.get("startClock") and (start := config.parsed("startClock", parse_timestamp)):
        spec["start"] = start.isoformat()
    yield {
        "apiVersion": KUBESIM_API_VERSION,
        "kind": "Scenario",
        "metadata": {"annotations": {DEFAULTS: "true"}},
        "spec": spec,
    }

    if "tick" in config:
        config.warn("tick has no meaning here: time moves from one event to the next")
    if config.data.get("metricsLogger"):
        config.warn(
            "The destinations in metricsLogger are never opened: "
            "kubesim run --export pfnet=FILE writes that log"
        )
