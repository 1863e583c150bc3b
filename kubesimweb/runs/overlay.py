"""Changes laid over a frozen input, for a what-if."""

from collections.abc import Mapping, Sequence
from typing import Any

from kubesimweb.common import paths
from kubesimweb.common.status import cause, invalid
from kubesimweb.inputs import reading
from simulation import Scenario, Source
from simulation.loading import scenario_documents
from simulation.model.times import parse_duration

Json = dict[str, Any]


def changed(
    base: Scenario, sources: Sequence[Source], pools: Mapping[str, int], events: Sequence[Json]
) -> Scenario:
    manifests = scenario_documents(base)
    if sources:
        reading.load(sources, partial=True)  # Alone, its problems come with file and line.
        manifests = _applied(manifests, reading.documents(sources))
    for pool, count in pools.items():
        manifests = _resized(manifests, pool, count)
    if events:
        earlier = _settings(manifests).get("events") or []
        manifests = _with_settings(manifests, {"events": [*earlier, *events]})
    return reading.load([manifests])


def _applied(manifests: list[Json], extras: list[Json]) -> list[Json]:
    """An extra takes the place of its namesake, since input order decides what is placed first."""
    merged = list(manifests)
    places = {_identity(manifest): place for place, manifest in enumerate(manifests)}
    for extra in extras:
        if _is_scenario(extra):
            merged = _with_settings(merged, extra.get("spec") or {})
        elif paths.get(extra, "metadata.name") and _identity(extra) in places:
            merged[places[_identity(extra)]] = extra
        else:
            merged.append(extra)
    return merged


def _identity(manifest: Json) -> tuple[object, ...]:
    metadata = manifest.get("metadata") or {}
    namespace = metadata.get("namespace") or "default"
    return manifest["kind"], namespace, metadata.get("name"), _at_ms(manifest)


def _at_ms(manifest: Json) -> int:
    return parse_duration(paths.get(manifest, "metadata.annotations.kubesim/at") or 0)


def _resized(manifests: list[Json], pool: str, count: int) -> list[Json]:
    pools = [
        (paths.get(manifest, "metadata.name"), place)
        for place, manifest in enumerate(manifests)
        if manifest["kind"] == "NodePool"
    ]
    places = [place for name, place in pools if name == pool]
    if not places:
        names = ", ".join(sorted({name for name, _ in pools})) or "none"
        message = f"the run has no NodePool {pool}; it has {names}"
        raise invalid(cause(f"pools.{pool}", message, "FieldValueNotFound"))
    # A pool that is applied again later keeps those later counts.
    place = min(places, key=lambda place: _at_ms(manifests[place]))
    resized = paths.having(manifests[place], "spec.count", count)
    return [*manifests[:place], resized, *manifests[place + 1 :]]


def _is_scenario(manifest: Json) -> bool:
    return bool(manifest["kind"] == "Scenario" and manifest["apiVersion"] == "kubesim/v1")


def _settings(manifests: list[Json]) -> Json:
    return next((m.get("spec") or {} for m in manifests if _is_scenario(m)), {})


def _with_settings(manifests: list[Json], settings: Json) -> list[Json]:
    spec = _settings(manifests) | settings
    if any(map(_is_scenario, manifests)):
        return [m | {"spec": spec} if _is_scenario(m) else m for m in manifests]
    scenario = {"apiVersion": "kubesim/v1", "kind": "Scenario", "metadata": {"name": "run"}}
    return [*manifests, scenario | {"spec": spec}]
