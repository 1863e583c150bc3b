"""Notices where attaching a volume, which is not simulated, would have held a pod up."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from simulation.cluster.controllers.volumes import CLAIM
from simulation.cluster.live import Blueprint, Change, LivePod
from simulation.model.objects import object_key
from simulation.model.selectors import Selector
from simulation.model.storage import VolumeClaim

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster


class Attachments:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._watched_namespaces: set[str] = set()
        self._users: defaultdict[str, list[LivePod]] = defaultdict(list)
        cluster.pods.claim_gates.append(self._notice_claims)

    def _notice_claims(self, blueprint: Blueprint) -> None:
        shape, blueprints = blueprint.spec.shape, self._cluster.blueprints
        if shape.namespace not in self._watched_namespaces:
            self._watched_namespaces.add(shape.namespace)
            blueprints.watch(shape.namespace, Selector(), self._pod_changed)
            for pod in blueprints.pods(shape.namespace, Selector()):
                self._pod_changed(pod, Change.BOUND)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        if change != Change.BOUND or pod.node is None:
            return
        for volume in pod.shape.claims:
            key = object_key(CLAIM, pod.shape.namespace, volume.name)
            claim = self._cluster.store.objects.get(key)
            if not isinstance(claim, VolumeClaim) or claim.access_modes != ("ReadWriteOnce",):
                continue
            users = self._users[key]
            while users and users[-1].node is None:
                users.pop()
            if users and users[-1].node is not pod.node:
                self._cluster.reports.warn(
                    f"{key} is ReadWriteOnce, yet pods on two nodes use it at once. Attaching is "
                    "not simulated: with a real disk the later pod would wait (Multi-Attach error)"
                )
            users.append(pod)
