"""A pod goes only where its bound volumes are, and where its other claims can be given one."""

from collections.abc import Hashable, Iterator
from itertools import chain

import numpy as np

from simulation.model.objects import OwnerRef
from simulation.model.pods import Pod
from simulation.model.selectors import NodeSelector, Selector
from simulation.model.shapes import PodShape
from simulation.model.storage import NO_PROVISIONER, PersistentVolume, VolumeClaim
from simulation.scheduler.arrays import Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.plugins.node_affinity import unmet
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.objects import VolumeBindings, claim_key, claim_keys, claim_name
from simulation.scheduler.steps import FilterStep, FrameworkPlugin

SELECTED_NODE_ANNOTATION = "volume.kubernetes.io/selected-node"

_MISSING_VOLUME = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"
_NO_VOLUME = -1


class VolumeBinding(FrameworkPlugin):
    points = ("preFilter", "filter")

    def pre_filter(self, pod: Pod) -> str | None:
        storage, claims = self.cache.storage, []
        for volume in pod.shape.claims:
            name = claim_name(pod, volume)
            claim = storage.claims.get(f"{pod.shape.namespace}/{name}")
            quoted = f'persistentvolumeclaim "{name}"'
            if claim is None:
                waiting = f"waiting for ephemeral volume controller to create the {quoted}"
                return waiting if volume.ephemeral else f"{quoted} not found"
            if claim.phase == "Lost":
                return (
                    f'{quoted} bound to non-existent persistentvolume "{claim.volume_name or ""}"'
                )
            if volume.ephemeral and claim.meta.owner != OwnerRef("Pod", pod.name):
                return (
                    f"PVC {claim_key(claim)} was not created for pod {pod.key} (pod is not owner)"
                )
            claims.append(claim)
        for claim in claims:
            storage_class = storage.classes.get(claim.storage_class or "")
            is_delayed = storage_class and storage_class.wait_for_consumer and not claim.volume_name
            if not claim.bound and not is_delayed:
                return "pod has unbound immediate PersistentVolumeClaims"
        return None

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        return _Bindable(self.cache) if shape.claims else None


class _Bindable(FilterStep):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._storage = cache.storage

    def key(self, pod: Pod) -> Hashable:
        return any(volume.ephemeral for volume in pod.shape.claims) and pod.name

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        size, claims = self._cache.topology.size, self._claims(pod)
        found = [self._storage.volumes.get(c.volume_name or "") for c in claims if c.bound]
        # Each node's check of the bound volumes stops at the first that is missing or elsewhere.
        volumes = [v for v in found[: found.index(None) if None in found else None] if v]
        elsewhere = np.zeros(size, np.bool_)
        for volume in volumes:
            elsewhere |= ~self._matching(volume.node_affinity)

        def detail(row: int) -> str:
            node = self._cache.topology.infos[row].node
            return "; ".join(
                f"volume {volume.meta.name} {unmet(node, Selector(), volume.node_affinity)}"
                for volume in volumes
                if not self._matching(volume.node_affinity)[row]
            )

        yield Rejection(
            "node(s) didn't match PersistentVolume's node affinity", elsewhere, False, detail
        )
        if waiting := [claim for claim in claims if not claim.bound]:
            unserved = [(claim, ~served) for claim, served, _, _ in self._match(waiting)]

            def names(row: int) -> str:
                return ", ".join(claim.meta.name for claim, where in unserved if where[row])

            yield Rejection(
                "node(s) didn't find available persistent volumes to bind",
                np.any([where for _, where in unserved], axis=0),
                False,
                lambda row: f"no volume can be found or made there for {names(row)}",
            )
        if None in found:
            yield Rejection(_MISSING_VOLUME, ~elsewhere, False)

    def volumes(self, pod: Pod, row: int) -> VolumeBindings:
        waiting = [claim for claim in dict.fromkeys(self._claims(pod)) if not claim.bound]
        return tuple(
            (claim, None if chosen[row] == _NO_VOLUME else volumes[chosen[row]])
            for claim, _, volumes, chosen in self._match(waiting)
        )

    def _claims(self, pod: Pod) -> list[VolumeClaim]:
        known = self._storage.claims
        # A claim that is mounted twice is listed twice, so a node needs two volumes for it.
        return [known[key] for key in claim_keys(pod) if key in known]

    def _match(
        self, claims: list[VolumeClaim]
    ) -> Iterator[tuple[VolumeClaim, Mask, list[PersistentVolume], Rows]]:
        """Each claim with the nodes that can serve it, and which volume each node would give.

        On every node at once, the smallest claim takes the smallest volume that is left.
        """
        topology = self._cache.topology
        taken: dict[str, Mask] = {}
        for claim in sorted(claims, key=lambda each: each.request_bytes):
            selected = self._storage.assumed_nodes.get(claim_key(claim))
            selected = selected or claim.meta.annotations.get(SELECTED_NODE_ANNOTATION)
            volumes = [] if selected else self._suitable(claim)
            chosen = np.full(topology.size, _NO_VOLUME)
            for number, volume in enumerate(volumes):
                gets = self._matching(volume.node_affinity) & (chosen == _NO_VOLUME)
                before = taken.get(volume.meta.name)
                if before is not None:
                    gets &= ~before
                taken[volume.meta.name] = gets if before is None else gets | before
                chosen[gets] = number
            served = chosen != _NO_VOLUME
            storage_class = self._storage.classes.get(claim.storage_class or "")
            if storage_class and storage_class.provisioner != NO_PROVISIONER:
                served |= self._matching(storage_class.allowed_topologies)
            if selected:
                served &= np.array(self._cache.columns.names) == selected
            yield claim, served, volumes, chosen

    def _suitable(self, claim: VolumeClaim) -> list[PersistentVolume]:
        """The volumes that match, smallest first. One that is pre-bound to the claim wins."""
        key, storage, suitable = claim_key(claim), self._storage, []
        offers = (storage.by_class.get((claim.storage_class or "", to), {}) for to in (key, None))
        for name, volume in chain.from_iterable(each.items() for each in offers):
            is_large_enough = volume.capacity_bytes >= claim.request_bytes
            if not is_large_enough or volume.volume_mode != claim.volume_mode:
                continue
            kept_for = volume.claim or storage.assumed_volumes.get(name)
            if kept_for == key:
                return [volume]
            if (
                not kept_for
                and volume.phase == "Available"
                and all(mode in volume.access_modes for mode in claim.access_modes)
                and (claim.selector is None or claim.selector.matches(volume.meta.labels))
            ):
                suitable.append(volume)
        return sorted(suitable, key=lambda volume: (volume.capacity_bytes, volume.meta.name))

    def _matching(self, selector: NodeSelector | None) -> Mask:
        topology = self._cache.topology
        return topology.remember(("reach", selector), lambda: topology.matching_any(selector))
