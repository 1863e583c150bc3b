"""What every object of the input has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simulation.model.selectors import Labels

Json = dict[str, Any]

# Two fields of our own in `metadata`, for `loading/applying`: what was last applied to a dumped
# object, and what a manifest gave as null.
APPLIED_FIELDS = "appliedFields"
NULL_FIELDS = "nullFields"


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


class OwnerRef(NamedTuple):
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
    key: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", object_key(self.kind, self.namespace, self.name))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ApiObject:
    """An object of the input, applied at `at_ms`.

    `manifest` is the document in today's API version. It is shared, so never change it.
    For a manifest over a dumped object, it is the two merged, and `written` is the manifest alone.
    """

    meta: Meta
    manifest: Json
    at_ms: int = 0
    written: Json | None = None

    @property
    def given(self) -> Json:
        """The document that the input has."""
        return self.written or self.manifest
