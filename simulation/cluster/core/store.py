"""The objects other than pods and nodes, each with its controller if its kind has one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from simulation.cluster.core.controller import Controller
from simulation.cluster.core.signal import Signal
from simulation.journal import NONE, RowKind
from simulation.kinds import KINDS, imported
from simulation.model.objects import (
    APPLIED_FIELDS,
    NULL_FIELDS,
    ApiObject,
    Json,
    OwnerRef,
    merge_patch,
)

if TYPE_CHECKING:
    from simulation.cluster.core.cluster import Cluster

# A kind, a namespace and an owner.
_OwnerKey = tuple[str, str, OwnerRef | None]
_NOT_SHOWN = dict.fromkeys((APPLIED_FIELDS, NULL_FIELDS))


class Store:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.objects: dict[str, ApiObject] = {}
        self.controllers: dict[str, Controller[Any]] = {}
        self._by_kind: defaultdict[str, dict[str, ApiObject]] = defaultdict(dict)
        self._by_owner: defaultdict[_OwnerKey, dict[str, ApiObject]] = defaultdict(dict)
        self._values: dict[str, int] = {}  # Their manifests' numbers in the journal.
        self._statuses: dict[str, Json] = {}
        self._watchers: defaultdict[str, Signal[ApiObject]] = defaultdict(Signal)
        self.before_update: Signal[Controller[Any]] = Signal()

    def of_kind(self, kind: str, namespace: str | None = None) -> list[ApiObject]:
        found = self._by_kind[kind].values()
        return [obj for obj in found if obj.meta.namespace == namespace] if namespace else [*found]

    def owned(self, kind: str, namespace: str, owner: OwnerRef | None) -> list[ApiObject]:
        """The objects that name this owner as their controller, or that name none."""
        return list(self._by_owner.get((kind, namespace, owner), {}).values())

    def watch(self, kind: str, watcher: Callable[[ApiObject], None]) -> None:
        """Call `watcher` after an object of this kind is put or deleted."""
        self._watchers[kind].subscribe(watcher)

    def store_manifest(self, manifest: Json) -> int:
        """Add it to the journal's values, and give its number."""
        if APPLIED_FIELDS in manifest["metadata"] or NULL_FIELDS in manifest["metadata"]:
            manifest = merge_patch(manifest, {"metadata": _NOT_SHOWN})
        return self._cluster.journal.unique_value(manifest)

    def put(self, obj: ApiObject, value: int = NONE) -> None:
        """Create or replace an object. Give `value` if the journal has its manifest already."""
        key, cluster = obj.meta.key, self._cluster
        if self.before_update and key in self.controllers:
            self.before_update.notify(self.controllers[key])
        if (before := self.objects.get(key)) and before.meta.owner != obj.meta.owner:
            del self._siblings(before)[key]
        self.objects[key] = self._by_kind[obj.meta.kind][key] = self._siblings(obj)[key] = obj
        cluster.admission.put(obj)
        cluster.dispatcher.put_object(obj)
        self._values[key] = self.store_manifest(obj.manifest) if value == NONE else value
        self._record(key, self._statuses.get(key))
        if key in self.controllers:
            self.controllers[key].update(obj)
        elif (kind := KINDS.get(obj.meta.kind)) and kind.controller:
            controller = self.controllers[key] = imported(kind.controller)(cluster, obj)
            controller.start()
        self._watchers[obj.meta.kind].notify(obj)

    def patch_status(self, key: str, patch: Json) -> None:
        """Show the object with this merge patch from now on: its status, or an assigned field."""
        if key in self.objects and self._statuses.get(key) != patch:
            self._statuses[key] = patch
            self._record(key, patch)

    def delete(self, key: str) -> None:
        """Delete an object, and through its controller all that it owns."""
        obj = self.objects.pop(key, None)
        if obj is None:
            return
        del self._by_kind[obj.meta.kind][key], self._siblings(obj)[key], self._values[key]
        self._statuses.pop(key, None)
        self._cluster.admission.remove(obj)
        self._cluster.dispatcher.remove_object(obj)
        self._cluster.reports.record(RowKind.OBJECT_DELETED, key)
        if controller := self.controllers.pop(key, None):
            controller.stop()
        self._watchers[obj.meta.kind].notify(obj)

    def _siblings(self, obj: ApiObject) -> dict[str, ApiObject]:
        return self._by_owner[obj.meta.kind, obj.meta.namespace, obj.meta.owner]

    def _record(self, key: str, status: Json | None) -> None:
        value = self._values[key]
        if status:
            value = self._cluster.journal.unique_value(status, value)
        self._cluster.reports.record(RowKind.OBJECT_PUT, key, value)
