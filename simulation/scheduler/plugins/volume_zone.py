"""A volume with zone or region labels can be used only there."""

from collections.abc import Iterator

import numpy as np

from simulation.model.pods import Pod
from simulation.model.selectors import REGION_LABEL, ZONE_LABEL, Operator, Requirement
from simulation.model.shapes import PodShape
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.node_info import BETA_REGION_LABEL, BETA_ZONE_LABEL
from simulation.scheduler.steps import FilterStep, FrameworkPlugin

# For each label of a volume, the label to read on a node that lacks that one.
_FALLBACKS = {
    BETA_ZONE_LABEL: ZONE_LABEL,
    BETA_REGION_LABEL: REGION_LABEL,
    ZONE_LABEL: ZONE_LABEL,
    REGION_LABEL: REGION_LABEL,
}


class VolumeZone(FrameworkPlugin):
    points = ("preFilter", "filter")

    def pre_filter(self, pod: Pod) -> str | None:
        storage = self.cache.storage
        for name in (volume.name for volume in pod.shape.claims if not volume.ephemeral):
            claim = storage.claims.get(f"{pod.shape.namespace}/{name}")
            if claim is None:
                return f'persistentvolumeclaim "{name}" not found'
            if claim.volume_name:
                if claim.volume_name not in storage.volumes:
                    return f'persistentvolume "{claim.volume_name}" not found'
            elif not claim.storage_class:
                return "PersistentVolumeClaim had no pv name and storageClass name"
            elif claim.storage_class not in storage.classes:
                return f'storageclass.storage.k8s.io "{claim.storage_class}" not found'
            elif not storage.classes[claim.storage_class].wait_for_consumer:
                return "PersistentVolume had no name"
        return None

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        return _SameZone(self.cache) if shape.claims else None


class _SameZone(FilterStep):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        topology, places = self._cache.topology, list(self._places(pod))
        if not places:
            return
        elsewhere = np.zeros(topology.size, np.bool_)
        for place in places:
            own, fallback = (topology.domains(place.key), topology.domains(_FALLBACKS[place.key]))
            elsewhere |= ~np.where(own.outside, fallback.accepted(place), own.accepted(place))
        nowhere = np.all([topology.domains(key).outside for key in _FALLBACKS], axis=0)
        detail = f"its volumes need {' and '.join(map(str, places))}"
        reason = "node(s) had no available volume zone"
        yield Rejection(reason, elsewhere & ~nowhere, False, lambda _: detail)

    def _places(self, pod: Pod) -> Iterator[Requirement]:
        storage = self._cache.storage
        for name in (volume.name for volume in pod.shape.claims if not volume.ephemeral):
            claim = storage.claims.get(f"{pod.shape.namespace}/{name}")
            if claim and (volume := storage.volumes.get(claim.volume_name or "")):
                for key in _FALLBACKS:
                    values = tuple(z.strip() for z in volume.meta.labels.get(key, "").split("__"))
                    if all(values):
                        yield Requirement(key, Operator.IN, values)
