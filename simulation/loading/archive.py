"""A Scenario written out: for people as one file, and for the database as compressed bytes.

Both hold manifests, which every later release can read, and never the model itself.
"""

import io
from collections.abc import Iterator
from dataclasses import asdict, replace

import orjson
import zstandard

from simulation.loading.fields import dig
from simulation.loading.findings import Document, Findings, Origin, refuse
from simulation.loading.inventory import EMPTY_SCENARIO, Inventory
from simulation.model.collector import collector_paused
from simulation.model.limits import Limits
from simulation.model.objects import Json
from simulation.model.scenario import Scenario, Settings
from simulation.model.times import format_duration

FORMAT_VERSION = 1

# Past this many objects nobody reads the file, and JSON is ten times as fast to write and load.
_MOST_OBJECTS_AS_YAML = 10_000


def scenario_documents(scenario: Scenario) -> list[Json]:
    """The manifests that reproduce a scenario. They are shared with it, so never change them."""
    manifests = [obj.manifest for obj in scenario.objects]
    if scenario.scheduler_config:
        manifests.append(scenario.scheduler_config.manifest)
    if settings := _settings_document(scenario):
        manifests.append(settings)
    return manifests


def _settings_document(scenario: Scenario) -> Json | None:
    """The Scenario document, with the options that a run may have laid over it."""
    settings, default = scenario.settings, Settings()
    spec = dict(dig(scenario.manifest, "spec"))
    spec.pop("until", None)
    if settings.until_ms is not None:
        spec = {"until": format_duration(settings.until_ms), **spec}
    for key in ("seed", "scheduler"):
        if key in spec or getattr(settings, key) != getattr(default, key):
            spec[key] = getattr(settings, key)
    if not spec and not scenario.manifest:
        return None
    return (scenario.manifest or EMPTY_SCENARIO) | {"spec": spec}


def export(scenario: Scenario) -> str:
    """One file that loads as this scenario. A very large one is a JSON List, which is YAML too."""
    manifests = scenario_documents(scenario)
    if len(manifests) <= _MOST_OBJECTS_AS_YAML:
        from simulation.loading.writing import dump

        return dump(manifests)
    items = ",\n".join(orjson.dumps(manifest).decode() for manifest in manifests)
    return f'{{"apiVersion": "v1", "kind": "List", "items": [\n{items}\n]}}\n'


def freeze(scenario: Scenario) -> bytes:
    header = {
        "version": FORMAT_VERSION,
        "warnings": scenario.warnings,
        "not_simulated": scenario.not_simulated,
        "skipped": dict(scenario.skipped),
        "limits": asdict(scenario.limits),
    }
    compressor = zstandard.ZstdCompressor().compressobj()
    parts = [
        compressor.compress(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        for line in (header, *scenario_documents(scenario))
    ]
    return b"".join([*parts, compressor.flush()])


def _unfrozen(frozen: bytes) -> tuple[Json, Iterator[Json]]:
    lines = io.TextIOWrapper(zstandard.open(io.BytesIO(frozen), "rb"), "utf-8", newline="\n")
    header = orjson.loads(next(lines))
    if header["version"] > FORMAT_VERSION:
        raise refuse("This input was stored by a later release of kubesim: upgrade to open it")
    return header, map(orjson.loads, lines)


def frozen_documents(frozen: bytes) -> Iterator[Json]:
    """The manifests alone, in a fraction of the time that `thaw` takes."""
    return _unfrozen(frozen)[1]


@collector_paused()
def thaw(frozen: bytes) -> Scenario:
    header, manifests = _unfrozen(frozen)
    inventory = Inventory(Limits(**header["limits"]), Findings())
    origin = Origin("stored input")
    for manifest in manifests:
        inventory.add(Document(manifest, origin))
    inventory.findings.raise_problems()
    return replace(
        inventory.to_scenario(),
        warnings=tuple(header["warnings"]),
        not_simulated=tuple(header["not_simulated"]),
        skipped=header["skipped"],
    )
