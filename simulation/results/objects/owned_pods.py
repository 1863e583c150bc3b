"""Counts of pods for the objects that own them."""

from functools import cached_property

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.model.objects import Json
from simulation.model.times import SECOND_MS
from simulation.results.figures.queueing.holds import Holds
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Flags, Groups, Ints, ints
from simulation.results.index.nodes import labels_of
from simulation.results.index.pods import PENDING, RUNNING
from simulation.results.index.pods import controller_key as owner_of


@cached_per_index
def _template_owners(index: Index) -> Ints:
    return ints(map(index.objects.number, index.pods.templates.controllers))


class OwnedPods:
    """The pods at one instant, by the object that controls them."""

    def __init__(self, index: Index, at_ms: int, stop: int, manifests: dict[int, Json]) -> None:
        self.index, self.at_ms, self.stop, self.manifests = index, at_ms, stop, manifests
        self.created = index.objects.created(stop)

    def pods_of(self, number: int) -> Ints:
        """All the pods that the object has owned since it was created, even those now gone."""
        pods = self._by_owner.of(number + 1)
        since_creation: Flags = self.index.pods.gone[pods] > self.created[number]
        return pods[since_creation]

    def in_state(self, pods: Ints, *states: int) -> Ints:
        return pods[np.isin(self._states[pods], states)]

    def active(self, number: int) -> Ints:
        return self.in_state(self.pods_of(number), PENDING, RUNNING)

    def ready(self, pods: Ints, for_seconds: int = 0) -> int:
        return int((self._ready_ms[pods] >= for_seconds * SECOND_MS).sum())

    def available(self, pods: Ints, manifest: Json) -> int:
        return self.ready(pods, manifest["spec"].get("minReadySeconds") or 0)

    def replicas(self, pods: Ints, manifest: Json) -> Json:
        return {
            "replicas": len(pods),
            "readyReplicas": self.ready(pods),
            "availableReplicas": self.available(pods, manifest),
        }

    def children(self, number: int) -> list[int]:
        return self._children.get(self.index.objects.keys[number], [])

    def desired(self, number: int) -> int | None:
        row = self._desired[number]
        return None if row == NONE else int(self.index.journal.a[row])

    def of_revision(self, pods: Ints, revision: str | None, manifest: Json) -> int:
        """How many have this revision or, where none is recorded, the template's images."""
        wanted = _images(manifest["spec"]["template"])

        def is_current(template: int) -> bool:
            own = self.index.pods.templates.values[template]["manifest"]
            if revision is None:
                return _images(own) == wanted
            return labels_of(own).get("controller-revision-hash") == revision

        templates, counts = np.unique(self._template[pods], return_counts=True)
        return sum(
            n for t, n in zip(templates.tolist(), counts.tolist(), strict=True) if is_current(t)
        )

    def budget(self, number: int) -> int:
        return int(self._budgets[number])

    @cached_property
    def holds(self) -> Holds:
        return Holds(self.index, self.stop)

    @cached_property
    def _template(self) -> Ints:
        pods = self.index.pods
        return pods.versions.value[pods.version_at(self.stop)]

    @cached_property
    def _states(self) -> Ints:
        return self.index.pods.states(self.stop)

    @cached_property
    def _by_owner(self) -> Groups:
        made = np.flatnonzero(self.index.pods.created < self.stop)
        owner = _template_owners(self.index)[self._template[made]]
        return Groups(owner + 1, made, self.index.objects.count + 1)

    @cached_property
    def _ready_ms(self) -> Ints:
        """For how long each pod has been ready, or -1. An adopted pod has been for long enough."""
        pods = self.index.pods
        ready = pods.readiness.current(self.stop)
        from_before = pods.preexisting[ready.owner] & (ready.start == pods.running[ready.owner])
        result = np.full(pods.count, -1)
        result[ready.owner] = np.where(from_before, 2**62, self.at_ms - ready.start_ms)
        return result

    @cached_property
    def _children(self) -> dict[str | None, list[int]]:
        children: dict[str | None, list[int]] = {}
        for number, manifest in self.manifests.items():
            children.setdefault(owner_of(manifest), []).append(number)
        return children

    @cached_property
    def _desired(self) -> Ints:
        return self.index.objects.latest((RowKind.DESIRED,), self.stop)

    @cached_property
    def _budgets(self) -> Ints:
        return self.index.objects.latest((RowKind.BUDGET_STATUS,), self.stop)


def _images(template: Json) -> list[str | None]:
    return [container.get("image") for container in template["spec"]["containers"]]
