"""Strategic merge patches, which `kubectl patch` sends by default."""

from typing import Any

from simulation.loading.fields import maps
from simulation.model.objects import Json

# Lists that merge entry by entry, and the fields that may identify an entry. Others are replaced.
MERGE_KEYS = {
    "conditions": ("type",),
    "containers": ("name",),
    "env": ("name",),
    "ephemeralContainers": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "initContainers": ("name",),
    "ownerReferences": ("uid",),
    "ports": ("containerPort", "port"),
    "resourceClaims": ("name",),
    "schedulingGates": ("name",),
    "topologySpreadConstraints": ("topologyKey",),
    "volumeDevices": ("devicePath",),
    "volumeMounts": ("mountPath",),
    "volumes": ("name",),
}
_DIRECTIVE = "$patch"


def strategic_merge(manifest: Json, patch: Json) -> Json:
    """A patched copy that shares what is untouched. A null, or `$patch: delete`, removes."""
    merged = {} if patch.get(_DIRECTIVE) == "replace" else dict(manifest)
    if isinstance(retained := patch.get("$retainKeys"), list):
        merged = {key: value for key, value in merged.items() if key in retained}
    for key, value in patch.items():
        current = merged.get(key)
        if key.startswith("$"):
            continue
        if value is None or (isinstance(value, dict) and value.get(_DIRECTIVE) == "delete"):
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = strategic_merge(current if isinstance(current, dict) else {}, value)
        elif isinstance(value, list) and key in MERGE_KEYS:
            merged[key] = _merge_list(maps(current), value, MERGE_KEYS[key])
        else:
            merged[key] = value
    return merged


def _merge_list(current: list[Json], patches: list[Any], keys: tuple[str, ...]) -> list[Any]:
    if {_DIRECTIVE: "replace"} in patches:
        return [entry for entry in patches if entry != {_DIRECTIVE: "replace"}]
    merged = list(current)
    # As in Kubernetes, a new entry goes first, or after the patch's previous entry.
    position = 0
    for patch in maps(patches):
        identity = [patch.get(key) for key in keys]
        identities = [[entry.get(key) for key in keys] for entry in merged]
        found = identities.index(identity) if identity in identities else None
        if patch.get(_DIRECTIVE) == "delete":
            if found is not None:
                del merged[found]
        elif found is None:
            merged.insert(position, strategic_merge({}, patch))
            position += 1
        else:
            merged[found] = strategic_merge(merged[found], patch)
            position = found + 1
    return merged
