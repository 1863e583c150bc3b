"""What every object of the input has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from simulation.model.selectors import Labels

Json = dict[str, Any]


def object_key(kind: str, namespace: str, name: str) -> str:
    """`shop/deployment/web`, or `node/a-0` for a kind without namespaces."""
    return f"{namespace}/{kind.lower()}/{name}" if namespace else f"{kind.lower()}/{name}"


def merge_patch(target: Json, patch: Json) -> Json:
    """A copy of `target` with a JSON merge patch applied. Untouched parts are shared."""
    merged = dict(target)
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            current = merged.get(key)
            merged[key] = merge_patch(current if isinstance(current, dict) else {}, value)
        else:
            merged[key] = value
    return merged


def apply_over(live: Json, last_applied: Json, new: Json) -> Json:
    """What `kubectl apply` makes of `live`: fields that neither version mentions are kept."""

    def patch(before: Json, after: Json) -> Json:
        changes: Json = {key: None for key in before if key not in after}
        for key, value in after.items():
            both_maps = isinstance(value, dict) and isinstance(before.get(key), dict)
            changes[key] = patch(before[key], value) if both_maps else value
        return changes

    return merge_patch(live, patch(last_applied, new))


@dataclass(frozen=True, slots=True)
class OwnerRef:
    """The controller of an object, in the object's own namespace."""

    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Meta:
    """`kind` is the `id` of a Kind. `namespace` is empty for a cluster-scoped kind."""

    kind: str
    name: str
    namespace: str = ""
    labels: Labels = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    owner: OwnerRef | None = None

    @property
    def key(self) -> str:
        return object_key(self.kind, self.namespace, self.name)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ApiObject:
    """An object of the input, applied at `at_ms`.

    `manifest` is the document in today's API version. It is shared, so never change it.
    """

    meta: Meta
    manifest: Json
    at_ms: int = 0
