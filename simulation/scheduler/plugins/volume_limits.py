"""A node can attach only so many volumes of each CSI driver."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.model.storage import MIGRATED_PLUGINS
from simulation.scheduler.arrays import Ints
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.columns import VOLUMES
from simulation.scheduler.state.objects import claim_keys
from simulation.scheduler.steps import FilterStep, FrameworkPlugin

_UNLIMITED = 2**31


class NodeVolumeLimits(FrameworkPlugin):
    points = ("filter",)

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        return _Attachments(self.cache) if shape.claims or shape.disks else None


class _Attachments(FilterStep):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def rejections(self, pod: Pod) -> Iterator[Rejection]:
        if not self._cache.storage.attach_limits:
            return
        columns, wanted = self._cache.columns, self._attachments(pod)
        full: dict[int, str] = {}
        for driver in dict.fromkeys(driver for driver, _ in wanted):
            limits = self._limits(driver)
            # Only a node with this many volumes of any kind can be at its limit.
            for row in np.flatnonzero(
                columns.used[columns.resources[VOLUMES]] + len(wanted) > limits
            ):
                pods = columns.infos[row].pods
                held = {each for other in pods for each in self._attachments(other)}
                attached = sum(owner == driver for owner, _ in held)
                new = sum(each[0] == driver and each not in held for each in wanted)
                if new and attached + new > limits[row]:
                    full[int(row)] = (
                        f"needs {new} more of {driver}, has {attached} of {limits[row]}"
                    )
        where = np.zeros(len(columns.infos), np.bool_)
        where[list(full)] = True
        yield Rejection(
            "node(s) exceed max volume count", where, True, lambda row: full.get(row, "")
        )

    def concerns(self, other: PodShape) -> bool:
        return bool((other.claims or other.disks) and self._cache.storage.attach_limits)

    def _attachments(self, pod: Pod) -> dict[tuple[str, str], None]:
        """The driver and handle of each volume, or of the one that a claim will be given."""
        storage = self._cache.storage
        inline = (disk for disk in pod.shape.disks if disk.kind in MIGRATED_PLUGINS)
        found = {(MIGRATED_PLUGINS[disk.kind].driver, disk.identity): None for disk in inline}
        for key in claim_keys(pod) if pod.shape.claims else ():
            if claim := storage.claims.get(key):
                if volume := storage.volumes.get(claim.volume_name or ""):
                    if volume.driver:
                        found[volume.driver, volume.handle or volume.meta.name] = None
                elif storage_class := storage.classes.get(claim.storage_class or ""):
                    found[storage_class.driver, f"for {key}"] = None
        return found

    def _limits(self, driver: str) -> Ints:
        key = ("attach limits", driver, self._cache.storage.limits_version)
        return self._cache.topology.remember(key, partial(self._read_limits, driver))

    def _read_limits(self, driver: str) -> Ints:
        found = map(self._cache.storage.attach_limits.get, self._cache.columns.names)
        limits = [n.attach_limits.get(driver, _UNLIMITED) if n else _UNLIMITED for n in found]
        return np.array(limits, np.int64)
