"""Warns where attaching a volume, which is not simulated, would have held a pod up."""

from collections import defaultdict

from simulation.cluster.core import Blueprint, Cluster, LivePod, PodChange
from simulation.cluster.core.claims import CLAIM
from simulation.cluster.core.skipping import skip_always
from simulation.model.objects import object_key
from simulation.model.selectors import Selector
from simulation.model.storage import VolumeClaim


class Attachments:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._watched_namespaces: set[str] = set()
        self._consumers: defaultdict[str, list[LivePod]] = defaultdict(list)
        cluster.pods.before_create_with_claims.subscribe(self._watch_namespace)

    def _watch_namespace(self, blueprint: Blueprint) -> None:
        shape, informer = blueprint.spec.shape, self._cluster.informer
        if shape.namespace not in self._watched_namespaces:
            self._watched_namespaces.add(shape.namespace)
            informer.watch(shape.namespace, Selector(), self._pod_changed, skip_always)
            for pod in informer.pods(shape.namespace, Selector()):
                self._pod_changed(pod, PodChange.BOUND)

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        if change != PodChange.BOUND or pod.node is None:
            return
        for volume in pod.shape.claims:
            key = object_key(CLAIM, pod.shape.namespace, volume.name)
            claim = self._cluster.store.objects.get(key)
            if not isinstance(claim, VolumeClaim) or claim.access_modes != ("ReadWriteOnce",):
                continue
            consumers = self._consumers[key]
            while consumers and consumers[-1].node is None:
                consumers.pop()
            if consumers and consumers[-1].node is not pod.node:
                self._cluster.reports.warn(
                    f"{key} is ReadWriteOnce, yet pods on two nodes use it at once. Attaching is "
                    "not simulated: with a real disk the later pod would wait (Multi-Attach error)"
                )
            consumers.append(pod)
