"""Admits templates once each, and finds pods and their watchers by label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from simulation.cluster.admission import Admission, Admitted
from simulation.cluster.live import Blueprint, LivePod, PodWatcher
from simulation.cluster.room import Lanes
from simulation.journal import JournalWriter
from simulation.loading import read_pod_spec, read_variant
from simulation.model.objects import Json, OwnerRef, merge_patch
from simulation.model.pods import PodTemplate
from simulation.model.selectors import Operator, Selector

if TYPE_CHECKING:
    from simulation.cluster.controller import PodOwner

# A namespace with one label and its value, or with no label for all that is in it.
_Bucket = tuple[str, str, str]


def _bucket_of(namespace: str, selector: Selector) -> _Bucket:
    """A bucket that holds every blueprint that the selector can match."""
    for each in selector.requirements:
        if each.operator is Operator.IN and len(each.values) == 1:
            return namespace, each.key, each.values[0]
    return namespace, "", ""


def _owner_bucket(namespace: str, owner: OwnerRef) -> _Bucket:
    return namespace, f"owner {owner.kind}", owner.name  # No label's key has a space.


class Blueprints:
    def __init__(self, admission: Admission, journal: JournalWriter, lanes: Lanes) -> None:
        self._admission = admission
        self._journal = journal
        self._lanes = lanes
        self._shared: dict[tuple[Admitted, PodOwner | None], Blueprint] = {}
        self._adopted: dict[tuple[Blueprint, PodOwner | None], Blueprint] = {}
        self._buckets: defaultdict[_Bucket, list[Blueprint]] = defaultdict(list)
        self._watches: defaultdict[_Bucket, dict[PodWatcher, Selector]] = defaultdict(dict)
        self._watching_all: tuple[PodWatcher, ...] = ()
        # Each is called with the pods whose watchers are about to change.
        self.before_watching: list[Callable[[Iterable[LivePod]], None]] = []

    def admit(
        self, template: PodTemplate, owner: PodOwner | None, patch: Json | None = None
    ) -> Blueprint:
        """The blueprint for a pod that is made now. Raises Refused."""
        admitted = self._admission.admit(template)
        shared = self._shared.get((admitted, owner))
        if shared is None:
            shared = self._shared[admitted, owner] = self._make(template, admitted, owner)
        if not patch:
            return shared
        manifest = merge_patch(shared.manifest, patch)
        patch_value = self._journal.value(patch)
        spec = read_variant(shared.spec, manifest, patch)
        size = self._lanes.size(spec.shape.requests)
        return self._index(
            Blueprint(template, patch, manifest, spec, size, shared.value, patch_value), owner
        )

    def with_owner(self, blueprint: Blueprint, owner: PodOwner | None) -> Blueprint:
        """The same pod under another owner. It is not admitted again."""
        key = (blueprint, owner)
        if key not in self._adopted:
            admitted = Admitted(blueprint.manifest, blueprint.spec)
            self._adopted[key] = self._make(blueprint.template, admitted, owner)
        return self._adopted[key]

    def edited(self, blueprint: Blueprint, manifest: Json, owner: PodOwner | None) -> Blueprint:
        """The blueprint of a pod whose admitted manifest has been changed."""
        return self._make(blueprint.template, Admitted(manifest, read_pod_spec(manifest)), owner)

    def matching(self, namespace: str, selector: Selector) -> Iterator[Blueprint]:
        for blueprint in self._buckets.get(_bucket_of(namespace, selector), ()):
            if selector.matches(blueprint.spec.shape.labels):
                yield blueprint

    def pods(self, namespace: str, selector: Selector) -> list[LivePod]:
        """The pods that match and are not gone, oldest first."""
        found = [pod for each in self.matching(namespace, selector) for pod in each.pods.values()]
        return sorted(found, key=lambda pod: pod.id)

    def named_by(self, namespace: str, owner: OwnerRef) -> list[LivePod]:
        """The pods whose ownerReferences name this controller."""
        named = self._buckets.get(_owner_bucket(namespace, owner), ())
        return [pod for each in named for pod in each.pods.values()]

    def watch(self, namespace: str, selector: Selector, watcher: PodWatcher) -> None:
        """Tell `watcher` of every later change to a pod that matches."""
        self._watches[_bucket_of(namespace, selector)][watcher] = selector
        for blueprint in self.matching(namespace, selector):
            self._prepare(blueprint)
            blueprint.add_watcher(watcher)

    def watch_all(self, watcher: PodWatcher) -> None:
        """Tell `watcher` of every later change to any pod."""
        self._watching_all += (watcher,)
        for (_, key, _), blueprints in self._buckets.items():
            for blueprint in () if key else blueprints:
                self._prepare(blueprint)
                blueprint.add_watcher(watcher)

    def unwatch(self, namespace: str, selector: Selector, watcher: PodWatcher) -> None:
        del self._watches[_bucket_of(namespace, selector)][watcher]
        for blueprint in self.matching(namespace, selector):
            self._prepare(blueprint)
            blueprint.watchers = tuple(each for each in blueprint.watchers if each != watcher)

    def _prepare(self, blueprint: Blueprint) -> None:
        for prepare in self.before_watching:
            prepare(blueprint.pods.values())

    def _make(self, template: PodTemplate, admitted: Admitted, owner: PodOwner | None) -> Blueprint:
        spec = admitted.spec
        entry = {
            "manifest": admitted.manifest,
            "workload": owner.workload if owner else None,
            "requests": dict(spec.shape.requests),
            "limits": dict(spec.limits),
            "gpu_milli": spec.shape.gpu_milli,
            "priority": spec.shape.priority,
            "qos": spec.qos,
            "service": bool(owner and owner.keeps_pods_ready),
        }
        value = self._journal.unique_value(entry)
        size = self._lanes.size(spec.shape.requests)
        return self._index(Blueprint(template, None, admitted.manifest, spec, size, value), owner)

    def _index(self, blueprint: Blueprint, owner: PodOwner | None) -> Blueprint:
        shape = blueprint.spec.shape
        blueprint.start_is_heard = owner is not None and owner.hears_starts
        for watcher in self._watching_all:
            blueprint.add_watcher(watcher)
        if shape.owner is not None:
            self._buckets[_owner_bucket(shape.namespace, shape.owner)].append(blueprint)
        for key, value in (("", ""), *shape.labels.items()):
            bucket = shape.namespace, key, value
            self._buckets[bucket].append(blueprint)
            for watcher, selector in self._watches.get(bucket, {}).items():
                if selector.matches(shape.labels):
                    blueprint.add_watcher(watcher)
        return blueprint
