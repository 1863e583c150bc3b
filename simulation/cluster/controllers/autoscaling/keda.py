"""KEDA's ScaledObject. As in a real cluster, it works through a HorizontalPodAutoscaler."""

from simulation.cluster.core import Cluster, Controller, Stage
from simulation.kinds import KINDS
from simulation.loading import read_object
from simulation.loading.fields import dig, maps
from simulation.model.autoscaling import ScaledObject
from simulation.model.objects import ApiObject, Json, OwnerRef, object_key
from simulation.model.workloads import Replicated

_AUTOSCALER = "HorizontalPodAutoscaler"


class ScaledObjectController(Controller[ScaledObject]):
    source = "keda-operator"

    def __init__(self, cluster: Cluster, obj: ScaledObject) -> None:
        super().__init__(cluster, obj)
        self._original_replicas = obj.original_replicas
        self._autoscaler: ApiObject | None = None
        self._reconciled: ScaledObject | None = None
        self._is_due = False

    def start(self) -> None:
        obj, store = self.obj, self.cluster.store
        self._watched = obj.target_key, self._autoscaler_key
        store.watch(obj.target.kind, self._object_changed)
        store.watch(_AUTOSCALER, self._object_changed)
        self._reconcile_soon()

    def update(self, obj: ScaledObject) -> None:
        self.obj = obj
        self.start()

    def stop(self) -> None:
        super().stop()
        self._delete_autoscaler()
        target = self.cluster.store.objects.get(self.obj.target_key)
        replicas = self._original_replicas
        if self.obj.restores_replicas and replicas is not None and isinstance(target, Replicated):
            self.cluster.store.put(target.scaled(replicas))

    @property
    def _autoscaler_key(self) -> str:
        return object_key(_AUTOSCALER, self.obj.meta.namespace, self.obj.autoscaler_name)

    def _object_changed(self, obj: ApiObject) -> None:
        if obj.meta.key in self._watched:
            self._reconcile_soon()

    def _reconcile_soon(self) -> None:
        """After this instant's objects, among which a dump has the autoscaler that KEDA made."""
        if not self._is_due:
            self._is_due, clock = True, self.cluster.clock
            clock.call_at(clock.now_ms, Stage.EVENTS, ScaledObjectController.wake, self)

    def sync(self) -> None:
        obj, store = self.obj, self.cluster.store
        target = store.objects.get(obj.target_key)
        if isinstance(target, Replicated):
            current = 1 if target.replicas is None else target.replicas
            if self._original_replicas is None:
                self._original_replicas = current
            if obj.paused:
                self._delete_autoscaler()
            else:
                self._put_autoscaler()
            self._scale(target, current)
        self._record_status(has_target=isinstance(target, Replicated))
        self._is_due = False

    def _scale(self, target: Replicated, current: int) -> None:
        """The two cases that an autoscaler leaves to KEDA: a pause, and no replicas at all."""
        obj, wanted = self.obj, current
        if obj.paused_replicas is not None:
            wanted = obj.paused_replicas
        elif not (current or obj.paused or obj.may_be_idle):
            wanted = obj.min_replicas
            name = f"{target.meta.kind} {target.meta.namespace}/{target.meta.name}"
            self.event("KEDAScaleTargetActivated", f"Scaled {name} from 0 to {wanted}")
        if wanted != current:
            self.cluster.store.put(target.scaled(wanted))

    def _put_autoscaler(self) -> None:
        obj, store = self.obj, self.cluster.store
        live = store.objects.get(self._autoscaler_key)
        if live is not None and live is self._autoscaler and obj is self._reconciled:
            return
        if self._autoscaler is not None and self._autoscaler.meta.key != self._autoscaler_key:
            store.delete(self._autoscaler.meta.key)
        manifest = live.manifest if live else {}
        owner = KINDS[obj.meta.kind].type_meta | {"name": obj.meta.name, "controller": True}
        metadata = {"name": obj.autoscaler_name, "namespace": obj.meta.namespace}
        spec = obj.autoscaler_spec | {
            "metrics": self._metrics(maps(dig(manifest, "spec").get("metrics")))
        }
        manifest = (
            manifest
            | KINDS[_AUTOSCALER].type_meta
            | {
                "metadata": dig(manifest, "metadata") | metadata | {"ownerReferences": [owner]},
                "spec": spec,
            }
        )
        self._autoscaler, self._reconciled = read_object(manifest), obj
        store.put(self._autoscaler)

    def _metrics(self, live: list[Json]) -> list[Json]:
        """Other triggers keep a dump's metrics, as its status has their values. KEDA sorts them."""
        others = []
        if self.obj.has_other_metrics:
            unknown = {"type": "External", "external": {"metric": {"name": self.obj.meta.name}}}
            others = [each for each in live if each.get("type") == "External"] or [unknown]
        return sorted(
            [*self.obj.autoscaler_spec["metrics"], *others], key=lambda each: each["type"]
        )

    def _delete_autoscaler(self) -> None:
        meta, store = self.obj.meta, self.cluster.store
        for each in store.owned(_AUTOSCALER, meta.namespace, OwnerRef(meta.kind, meta.name)):
            store.delete(each.meta.key)

    def _record_status(self, *, has_target: bool) -> None:
        obj = self.obj
        active = "Unknown" if obj.has_other_metrics or obj.paused else str(has_target)
        states = {"Ready": str(has_target), "Active": active, "Paused": str(obj.paused)}
        status = {
            "conditions": [{"type": name, "status": state} for name, state in states.items()],
            "hpaName": obj.autoscaler_name if has_target else None,
            "originalReplicaCount": self._original_replicas,
            "pausedReplicaCount": obj.paused_replicas,
        }
        self.cluster.store.patch_status(self.key, {"status": status})
