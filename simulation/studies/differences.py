"""The fields in which inputs differ."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from typing_extensions import TypedDict

from simulation.kinds import KINDS
from simulation.loading.fields import dig
from simulation.loading.inventory import EMPTY_SCENARIO
from simulation.model.objects import Json, merge_patch, object_key

MOST_SHOWN = 200
_LONGEST_VALUE = 200


class InputDifference(TypedDict):
    """`values` has one for each variant: `None` where it lacks the field or the object."""

    object: str
    field: str
    values: list[str | None]


def differences(inputs: Sequence[Sequence[Json]]) -> Iterator[InputDifference]:
    """Each input is a list of manifests. An object that some lack is one row, with no field."""
    keyed = [{_key(manifest): manifest for manifest in manifests} for manifests in inputs]
    for key in dict.fromkeys(key for each in keyed for key in each):
        versions = [each.get(key) for each in keyed]
        if all(version == versions[0] for version in versions):
            continue
        # Without a Scenario or a scheduler's configuration, all their fields are simply unset.
        if None in versions and "/" in key:
            present = ["present" if version else None for version in versions]
            yield {"object": key, "field": "", "values": present}
        if "/" not in key:
            versions = [version and version | {"metadata": {}} for version in versions]
        flat = [dict(leaves(version)) if version else {} for version in versions]
        comparable = [each for each in flat if each or "/" not in key]
        for field in dict.fromkeys(field for each in flat for field in each):
            if len({each.get(field) for each in comparable}) > 1:
                values = [each.get(field) for each in flat]
                yield {"object": key, "field": field, "values": values}


def _key(manifest: Json) -> str:
    metadata, kind = dig(manifest, "metadata"), KINDS.id_of(manifest)
    if kind in ("Scenario", "KubeSchedulerConfiguration"):
        return kind.lower()
    at = dig(metadata, "annotations").get("kubesim/at")
    key = object_key(kind, metadata.get("namespace", ""), metadata.get("name", ""))
    return f"{key} at {at}" if at else key


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and not path.startswith("spec.events["):
        for key, each in value.items():
            if path or key not in ("apiVersion", "kind"):
                yield from leaves(each, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        for place, each in enumerate(value):
            yield from leaves(each, f"{path}[{place}]")
    else:
        text = value if isinstance(value, str) else orjson.dumps(value).decode()
        yield path, text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def with_run_options(
    manifests: Sequence[Json],
    scheduler: str | None,
    seed: int | None = None,
    until: str | None = None,
) -> list[Json]:
    """Writes a run's options into its Scenario document. One that is `None` is removed from it."""
    document = next((each for each in manifests if each["kind"] == "Scenario"), EMPTY_SCENARIO)
    options = {"spec": {"scheduler": scheduler, "seed": seed, "until": until}}
    return [merge_patch(document, options), *(each for each in manifests if each is not document)]
