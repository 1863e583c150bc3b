"""Which fields of an object were last applied.

A merge needs only their names, to remove those that the next manifest omits. So a dump's
last-applied annotation and managed fields are reduced to a field set, which holds no value and
therefore no password.

A field set mirrors its manifest. `WHOLE` stands for a value, and a list whose entries merge one by
one is a map from each entry's id.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import orjson

from simulation.kinds import KINDS
from simulation.loading.fields import dig, maps
from simulation.loading.patching import MERGE_KEYS
from simulation.model.objects import APPLIED_FIELDS, NULL_FIELDS, Json

FieldSet = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
WHOLE = 1
# Marks a map in which others own something. If a manifest omits the map, their part stays.
SHARED = "+"
# Marks the field set of an object that is applied server-side, as its next manifest will be.
SERVER_SIDE = "+server-side"

_NEVER_APPLIED = ("apiVersion", "kind", "metadata", "status")
_DEEPEST = 40
# Fields of a `spec` that the cluster fills in or keeps up, where a manifest leaves them out.
_SET_BY_THE_CLUSTER = (
    *("claimRef", "clusterIP", "clusterIPs", "nodeName", "replicas", "selector"),
    *("storageClassName", "volumeName"),
)
# How `kubectl rollout restart`, Reloader and Rancher restart pods, and how a Job finds its own.
_ADDED_TO_TEMPLATES = re.compile(r"(?i)restart|reload|cattle\.io/timestamp|controller-uid|job-name")


def by_id(name: str, entries: Any) -> dict[str, Json]:
    """The entries of a list that merges, such as `env`. Repeated ones are numbered."""
    seen: Counter[str] = Counter()
    found = {}
    for entry in maps(entries):
        text = next((str(entry[key]) for key in MERGE_KEYS[name] if key in entry), "")
        if name == "ports":
            text += f"/{entry.get('protocol') or 'TCP'}"
        found[f"{text}#{seen[text]}" if seen[text] else text] = entry
        seen[text] += 1
    return found


def merges_by_entry(name: str, value: Any) -> bool:
    return name in MERGE_KEYS and isinstance(value, list) and len(maps(value)) == len(value)


def fields_of(manifest: Json) -> FieldSet:
    """The fields that a manifest gives. A Node's status is among them, since users write it."""
    metadata = dig(manifest, "metadata")
    parts = {key: value for key, value in manifest.items() if key not in _NEVER_APPLIED}
    if manifest.get("kind") == "Node" and "status" in manifest:
        parts["status"] = manifest["status"]
    fields: FieldSet = _fields("", parts, 0)
    # Controllers write here too, and nothing is gained by removing what they wrote.
    fields["metadata"] = {
        key: _fields(key, dig(metadata, key), 0) | {SHARED: WHOLE}
        for key in ("labels", "annotations")
    }
    return fields


def _fields(name: str, value: Any, depth: int) -> Any:
    if merges_by_entry(name, value):
        return {key: _fields("", each, depth + 1) for key, each in by_id(name, value).items()}
    if isinstance(value, dict) and depth < _DEEPEST:
        return {key: _fields(key, each, depth + 1) for key, each in value.items()}
    return {} if value is None else WHOLE


def nulls_of(value: Any, name: str = "") -> FieldSet:
    """The fields that are written as null, which tells kubectl to remove them."""
    is_list = merges_by_entry(name, value)
    children = by_id(name, value) if is_list else dig(value)
    found = {
        key: WHOLE if each is None else nulls_of(each, "" if is_list else key)
        for key, each in children.items()
        if key != "creationTimestamp" and not isinstance(each, str)
    }
    return {key: each for key, each in found.items() if each}


def with_applied_fields(manifest: Json) -> Json:
    """An object with a field set in the place of kubectl's and the API server's bookkeeping."""
    metadata = dig(manifest, "metadata")
    annotations = dig(metadata, "annotations")
    if "managedFields" not in metadata and LAST_APPLIED not in annotations:
        return manifest
    kept = {key: value for key, value in metadata.items() if key != "managedFields"}
    if LAST_APPLIED in annotations:
        kept["annotations"] = {k: text for k, text in annotations.items() if k != LAST_APPLIED}
    if _may_be_applied_over(manifest):
        written = _parsed(annotations.get(LAST_APPLIED))
        fields = _managed_fields(metadata) if written is None else fields_of(written)
        if fields is not None:
            kept[APPLIED_FIELDS] = orjson.dumps(fields).decode()
    return manifest | {"metadata": kept}


def _may_be_applied_over(manifest: Json) -> bool:
    kind, owners = KINDS.of(manifest), maps(manifest["metadata"].get("ownerReferences"))
    is_made = manifest.get("kind") == "ReplicaSet" and bool(owners)
    return kind is not None and kind.name != "Pod" and not is_made


def stored_fields(manifest: Json, key: str = APPLIED_FIELDS) -> FieldSet | None:
    return _parsed(manifest["metadata"].get(key))


def with_nulls_removed(fields: FieldSet, manifest: Json) -> FieldSet:
    """`fields`, and also those that the manifest gave as null."""

    def union(ours: Any, nulls: Any) -> Any:
        if not isinstance(nulls, dict) or ours == WHOLE:
            return WHOLE
        ours = ours if isinstance(ours, dict) else {}
        return ours | {key: union(ours.get(key), each) for key, each in nulls.items()}

    result: FieldSet = union(fields, stored_fields(manifest, NULL_FIELDS) or {})
    return result


def _parsed(text: object) -> Json | None:
    try:
        value = orjson.loads(text) if isinstance(text, str) else None
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def is_helms(metadata: Json) -> bool:
    return (
        "meta.helm.sh/release-name" in dig(metadata, "annotations")
        or dig(metadata, "labels").get("app.kubernetes.io/managed-by") == "Helm"
    )


def _managed_fields(metadata: Json) -> FieldSet | None:
    """Those of the manager that deploys the object. It is empty if none does."""
    managers = [each for each in maps(metadata.get("managedFields")) if dig(each, "fieldsV1")]
    if not managers:
        return None
    deployers = [
        each
        for each in managers
        if "f:spec" in each["fieldsV1"] or "f:metadata" in each["fieldsV1"]
        if not each.get("subresource") and _deploys(each, metadata)
    ]
    if not deployers:
        return {}
    ours = max(deployers, key=lambda each: len(orjson.dumps(each["fieldsV1"])))
    others = [each["fieldsV1"] for each in managers if each is not ours]
    fields = _owned("", ours["fieldsV1"], others, 0)
    fields.pop("status", None)
    return fields | {SERVER_SIDE: WHOLE} if ours.get("operation") == "Apply" else fields


def _deploys(manager: Json, metadata: Json) -> bool:
    name = str(manager.get("manager"))
    if manager.get("operation") == "Apply" or name == "kubectl-client-side-apply":
        return True
    # Flux, Terraform and others run Helm under their own names.
    return "helm" in name or (is_helms(metadata) and not name.startswith("kube"))


def _owned(name: str, ours: Json, others: Iterable[Json], depth: int) -> FieldSet:
    """Converts from the API server's form, `{"f:env": {"k:{\\"name\\":\\"A\\"}": {...}}}`."""
    others = list(others)
    keys = {key: key[2:] for key in ours if key.startswith("f:")}
    if name in MERGE_KEYS:
        entries = {key: _parsed(key[2:]) or {} for key in ours if key.startswith("k:")}
        keys |= zip(entries, by_id(name, [*entries.values()]), strict=True)
    fields: FieldSet = {}
    for key, field in keys.items():
        theirs = [dig(each, key) for each in others if key in each]
        is_entry = key.startswith("k:")
        if dig(ours, key) and depth < _DEEPEST:
            fields[field] = _owned("" if is_entry else field, ours[key], theirs, depth + 1)
            # A container or a variable goes with the manifest that added it, whoever changed it.
            if theirs and not (is_entry and "." in ours[key]):
                fields[field][SHARED] = WHOLE
        elif not theirs:
            fields[field] = WHOLE
    return fields


def likely_fields(live: Json) -> FieldSet:
    """What a chart probably gave of an object, for a dump that does not say."""
    spec = dig(live, "spec")
    fields = _fields("", {k: v for k, v in spec.items() if k not in _SET_BY_THE_CLUSTER}, 0)
    for key, names in dig(fields, "template", "metadata").items():
        if isinstance(names, dict) and any(map(_ADDED_TO_TEMPLATES.search, names)):
            given = {name: WHOLE for name in names if not _ADDED_TO_TEMPLATES.search(name)}
            fields["template"]["metadata"] = fields["template"]["metadata"] | {
                key: given | {SHARED: WHOLE},
                SHARED: WHOLE,
            }
    return {"spec": fields}
