"""Binds claims to volumes, provisions volumes, and makes the claims of ephemeral ones."""

from collections import defaultdict
from itertools import count
from typing import cast

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.policy.quotas import Quotas
from simulation.cluster.controllers.policy.retries import CreateRetries
from simulation.cluster.controllers.storage import provisioning
from simulation.cluster.controllers.storage.provisioning import (
    ASSUMED_PROVISIONER,
    claim_key,
    satisfies,
)
from simulation.cluster.core import Blueprint, Cluster, LiveNode, LivePod, PodChange, Stage
from simulation.cluster.core.binder import VolumeChoices
from simulation.cluster.core.claims import CLAIM, claim_keys
from simulation.cluster.core.skipping import skip_always
from simulation.cluster.kubelet import Kubelet
from simulation.loading import read_object
from simulation.model.nodes import Node
from simulation.model.objects import ApiObject, Json, merge_patch, object_key
from simulation.model.observed import was_dumped_pending
from simulation.model.selectors import Selector
from simulation.model.storage import NO_PROVISIONER, PersistentVolume, StorageClass, VolumeClaim

_VOLUME = "PersistentVolume"
_CLASS = "StorageClass"
_SOURCE = "persistentvolume-controller"


class Volumes:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._store = cluster.store
        self._has_classes = bool(cluster.foresight.objects(StorageClass))
        self._due: dict[str, None] = {}
        self._unbound: dict[str, None] = {}
        self._free: defaultdict[str, dict[str, PersistentVolume]] = defaultdict(dict)
        self._reserved: dict[str, str] = {}
        self._consumers: dict[str, Node] = {}
        self._consumers_found_ms = -1
        self._selected: dict[str, Node] = {}
        self._watched_namespaces: set[str] = set()
        self._serials = count()
        self._store.watch(CLAIM, self._claim_changed)
        self._store.watch(_VOLUME, self._volume_changed)
        self._store.watch(_CLASS, lambda _: self._review(*self._unbound))
        cluster.pods.before_create_with_claims.subscribe(self._watch_namespace)
        cluster.binder.on_volumes_chosen.subscribe(self._bind_chosen)
        cluster.binder.on_claims_placed.subscribe(self._select_node)
        if not self._has_classes:
            cluster.component(Kubelet).mounts.on_wait.subscribe(self._select_node)

    def _bind_chosen(self, volumes: VolumeChoices, node: LiveNode) -> None:
        """Carry out the scheduler's choice. A claim without a volume is provisioned."""
        for claim, volume in volumes:
            if volume is not None:
                self._bind(claim, volume)
            elif storage := self._class_of(claim):
                self._provision(claim, storage, node.spec)

    def _select_node(self, pod: LivePod, node: LiveNode) -> None:
        """Have the pod's claims that wait for a consumer provisioned where it is."""
        for key in claim_keys(pod):
            claim = cast("VolumeClaim | None", self._store.objects.get(key))
            if claim is None or not claim.volume_name:
                self._selected.setdefault(key, node.spec)
                self._review(key)

    def ensure_claim(
        self, template: Json, namespace: str, name: str, consumer: LivePod | None
    ) -> None:
        """Make a claim from a template, unless it exists. Raises Refused."""
        key = object_key(CLAIM, namespace, name)
        if key in self._store.objects:
            return
        identity = {"name": name, "namespace": namespace}
        patch = {"apiVersion": "v1", "kind": CLAIM, "metadata": identity, "status": None}
        claim = cast(VolumeClaim, read_object(merge_patch(template, patch)))
        claim = self._cluster.admission.admit_claim(claim)
        self._cluster.component(Quotas).admit_claim(claim)
        if consumer is not None and consumer.node is not None:
            self._consumers[key] = consumer.node.spec
        self._store.put(claim)

    def _claim_changed(self, obj: ApiObject) -> None:
        claim, key = cast(VolumeClaim, obj), obj.meta.key
        if key in self._store.objects:
            self._review(key)
            return
        self._stop_waiting(key)
        self._consumers.pop(key, None)
        volume = self._volume(claim.volume_name)
        if volume is not None and volume.claim == claim_key(claim):
            if volume.manifest["spec"].get("persistentVolumeReclaimPolicy") == "Delete":
                self._store.delete(volume.meta.key)
            else:
                self._store.put(provisioning.in_phase(volume, "Released"))

    def _volume_changed(self, obj: ApiObject) -> None:
        volume = cast(PersistentVolume, obj)
        self._free[volume.storage_class].pop(volume.meta.name, None)
        if obj.meta.key not in self._store.objects or volume.phase in ("Released", "Failed"):
            return
        if volume.phase == "Pending":
            self._store.put(provisioning.in_phase(volume, "Available"))
            return
        if volume.claim is None:
            self._free[volume.storage_class][volume.meta.name] = volume
        else:
            self._reserved[volume.claim] = volume.meta.name
        if volume.phase != "Bound":
            self._review(*self._unbound)

    def _review(self, *keys: str) -> None:
        """Look at these claims once all the policies and bound pods of this instant are in."""
        if keys and not self._due:
            clock = self._cluster.clock
            clock.call_at(clock.now_ms, Stage.CONTROLLERS, Volumes._sync, self)
        self._due.update(dict.fromkeys(keys))

    def _sync(self) -> None:
        due, self._due = self._due, {}
        for key in due:
            if (claim := self._store.objects.get(key)) is not None:
                self._sync_claim(cast(VolumeClaim, claim))

    def _sync_claim(self, claim: VolumeClaim) -> None:
        if claim.volume_name:
            self._sync_named(claim)
            return
        admitted = self._cluster.admission.admit_claim(claim)
        if admitted.storage_class != claim.storage_class:
            self._store.put(admitted)
            return
        storage = self._class_of(claim)
        # An assumed class must not keep a claim from a volume that the input offers it.
        waits = bool(storage and storage.wait_for_consumer and self._has_classes)
        if volume := self._reserved_for(claim) or (None if waits else self._best_free(claim)):
            self._bind(claim, volume)
        elif storage is None and not self._has_classes:
            self._give_assumed_class(claim)
        elif storage is None and claim.storage_class:
            message = f'storageclass.storage.k8s.io "{claim.storage_class}" not found'
            self._leave_unbound(claim, "ProvisioningFailed", message)
        elif storage is not None and storage.wait_for_consumer:
            self._await_consumer(claim, storage)
        elif storage is None or storage.provisioner == NO_PROVISIONER:
            message = "no persistent volumes available for this claim"
            suffix = "" if storage else " and no storage class is set"
            self._leave_unbound(claim, "FailedBinding", message + suffix)
        elif was_dumped_pending(claim) and self._has_classes:
            message = f"{storage.provisioner} had made no volume for it by the time of the dump"
            self._leave_unbound(claim, "ExternalProvisioning", message)
        else:
            nodes = [node.spec for node in self._cluster.nodes.running()]
            node = self._consumer_node(claim) or provisioning.immediate_node(storage, claim, nodes)
            self._provision(claim, storage, node)

    def _sync_named(self, claim: VolumeClaim) -> None:
        volume, name = self._volume(claim.volume_name), claim.volume_name
        if volume is None and (claim.bound or claim.phase == "Bound"):
            self._cluster.reports.warn(
                "Some bound claims name a PersistentVolume that is not in the input, "
                "so each is taken to be in the zone of the pod that uses it"
            )
            storage = self._class_of(claim) or provisioning.assumed_class(claim.storage_class or "")
            self._provision(claim, storage, self._consumer_node(claim))
        elif volume is None:
            self._leave_unbound(claim, "FailedBinding", f'volume "{name}" does not exist')
        elif volume.claim == claim_key(claim) and volume.phase != "Released":
            if not claim.bound or volume.phase != "Bound":
                self._bind(claim, volume)
        elif volume.claim is not None:
            message = f'volume "{name}" already bound to a different claim.'
            self._leave_unbound(claim, "FailedBinding", message)
        elif claim.bound or (
            satisfies(volume, claim) and volume.storage_class == (claim.storage_class or "")
        ):
            self._bind(claim, volume)
        else:
            message = f'Cannot bind to requested volume "{name}": its class, size or mode differs'
            self._leave_unbound(claim, "VolumeMismatch", message)

    def _await_consumer(self, claim: VolumeClaim, storage: StorageClass) -> None:
        if storage.provisioner != NO_PROVISIONER and (node := self._selected.get(claim.meta.key)):
            self._provision(claim, storage, node)
            return
        self._cluster.reports.unstuck(claim.meta.key, "binding")
        if claim.meta.key not in self._unbound:
            self._unbound[claim.meta.key] = None
            message = "waiting for first consumer to be created before binding"
            self._cluster.reports.event(
                claim.meta.key, "WaitForFirstConsumer", message, source=_SOURCE
            )

    def _give_assumed_class(self, claim: VolumeClaim) -> None:
        self._cluster.reports.warn(
            "The input has no StorageClass, "
            "so claims are provisioned in the zone of their first pod"
        )
        name = claim.storage_class or "default"
        if object_key(_CLASS, "", name) not in self._store.objects:
            self._store.put(provisioning.assumed_class(name))
        self._store.put(provisioning.in_class(claim, name))

    def _leave_unbound(self, claim: VolumeClaim, reason: str, message: str) -> None:
        key, reports = claim.meta.key, self._cluster.reports
        if key not in self._unbound:
            self._unbound[key] = None
            reports.event(key, reason, message, source=_SOURCE, warning=True)
        reports.stuck(key, "binding", reason, f"It cannot be bound: {message}")

    def _provision(self, claim: VolumeClaim, storage: StorageClass, node: Node | None) -> None:
        volume = provisioning.new_volume(claim, storage, node, next(self._serials))
        self._bind(claim, volume)
        if storage.provisioner != ASSUMED_PROVISIONER and not claim.volume_name:
            message = f"Successfully provisioned volume {volume.meta.name}"
            self._cluster.reports.event(
                claim.meta.key, "ProvisioningSucceeded", message, source=storage.provisioner
            )

    def _bind(self, claim: VolumeClaim, volume: PersistentVolume) -> None:
        self._stop_waiting(claim.meta.key)
        self._store.put(provisioning.bound_volume(volume, claim))
        self._store.put(provisioning.bound_claim(claim, volume))

    def _stop_waiting(self, key: str) -> None:
        self._unbound.pop(key, None)
        self._selected.pop(key, None)
        self._cluster.reports.unstuck(key, "binding")

    def _reserved_for(self, claim: VolumeClaim) -> PersistentVolume | None:
        volume = self._volume(self._reserved.get(claim_key(claim)))
        if volume is None or volume.claim != claim_key(claim) or volume.phase == "Released":
            return None
        return volume if satisfies(volume, claim) else None

    def _best_free(self, claim: VolumeClaim) -> PersistentVolume | None:
        fitting = (
            volume
            for volume in self._free[claim.storage_class or ""].values()
            if satisfies(volume, claim)
            and (claim.selector is None or claim.selector.matches(volume.meta.labels))
        )
        return min(fitting, key=lambda v: (len(v.access_modes), v.capacity_bytes), default=None)

    def _class_of(self, claim: VolumeClaim) -> StorageClass | None:
        key = object_key(_CLASS, "", claim.storage_class or "")
        return cast("StorageClass | None", self._store.objects.get(key))

    def _volume(self, name: str | None) -> PersistentVolume | None:
        key = object_key(_VOLUME, "", name or "")
        return cast("PersistentVolume | None", self._store.objects.get(key))

    def _consumer_node(self, claim: VolumeClaim) -> Node | None:
        """The node of a pod that had the claim in use when the input gave both."""
        now_ms = self._cluster.clock.now_ms
        if claim.at_ms == now_ms != self._consumers_found_ms:
            self._consumers_found_ms = now_ms
            for pod in self._cluster.pods.by_key.values():
                if pod.node is not None and pod.shape.claims:
                    self._consumers.update(dict.fromkeys(claim_keys(pod), pod.node.spec))
        return self._consumers.get(claim.meta.key)

    def _watch_namespace(self, blueprint: Blueprint) -> None:
        """Watch a namespace's pods only from the first that has an ephemeral volume."""
        shape = blueprint.spec.shape
        if shape.namespace not in self._watched_namespaces and any(
            volume.ephemeral for volume in shape.claims
        ):
            self._watched_namespaces.add(shape.namespace)
            self._cluster.informer.watch(
                shape.namespace, Selector(), self._pod_changed, skip_always
            )

    def _pod_changed(self, pod: LivePod, change: int) -> None:
        if not pod.shape.claims or change not in (PodChange.ADDED, PodChange.REMOVED):
            return
        for volume in pod.blueprint.manifest["spec"].get("volumes") or ():
            if template := (volume.get("ephemeral") or {}).get("volumeClaimTemplate"):
                name = f"{pod.name}-{volume['name']}"
                if change == PodChange.ADDED:
                    self._make_ephemeral(pod, template, name)
                else:
                    self._store.delete(object_key(CLAIM, pod.shape.namespace, name))

    def _make_ephemeral(self, pod: LivePod, template: Json, name: str) -> None:
        if pod.gone:
            return
        owner = {"apiVersion": "v1", "kind": "Pod", "name": pod.name, "controller": True}
        owned = merge_patch(template, {"metadata": {"ownerReferences": [owner]}})
        try:
            self.ensure_claim(owned, pod.shape.namespace, name, pod)
        except Refused as refused:
            self._cluster.pods.event(
                pod, "FailedBinding", str(refused), source="ephemeral_volume", warning=True
            )
            self._cluster.component(CreateRetries).wait(
                pod.shape.namespace, lambda: self._make_ephemeral(pod, template, name)
            )
