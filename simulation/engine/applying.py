"""Applies the input's objects when their times come, as `kubectl apply` would."""

from collections.abc import Iterable
from functools import cached_property
from typing import cast

from simulation.cluster.core import Cluster, Stage
from simulation.engine.helm_hooks import HelmHooks
from simulation.engine.input_pods import InputPods
from simulation.loading import read_object
from simulation.loading.applying.update import (
    ChangeRefused,
    applied_over,
    as_written,
    doubt_about,
    updated,
)
from simulation.loading.catalogue.pricing import Pricer
from simulation.model.autoscaling import PodAutoscaler
from simulation.model.errors import InvalidInput
from simulation.model.instance_types import InstanceType
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject, Json
from simulation.model.placeholders import keys_of
from simulation.model.pods import PodObject
from simulation.model.scenario import Binding
from simulation.model.workloads import Workload

_NOTHING: Json = {"metadata": {}}


def _stage_of(obj: ApiObject) -> int:
    match obj:
        case Node() | NodePool():
            return Stage.NODES
        case PodObject() if obj.node_name or obj.meta.owner or obj.phase:
            return Stage.EXISTING
        case Workload() if obj.meta.owner:
            return Stage.EXISTING
        case PodObject() | Workload() | PodAutoscaler():
            return Stage.WORKLOADS
        case Binding():
            return Stage.EVENTS
    return Stage.POLICIES


class Applier:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._last_applied: dict[str, Json] = {}
        self._hooks = HelmHooks(cluster)
        self.pods = InputPods(cluster)

    def set_timers(self, objects: Iterable[ApiObject]) -> None:
        for obj in objects:
            self._cluster.clock.call_at(obj.at_ms, _stage_of(obj), self.apply, obj, True)

    def apply(self, obj: ApiObject) -> None:
        self._hooks.make_way_for(obj)
        if isinstance(obj, PodObject):
            is_live = f"{obj.meta.namespace}/{obj.meta.name}" in self._cluster.pods.by_key
            self.pods.apply(obj if is_live else cast(PodObject, self._as_given(obj)))
        elif isinstance(obj, Binding):
            self.pods.bind(obj)
        else:
            self._apply_object(obj)
        self._hooks.applied(obj)

    def _apply_object(self, obj: ApiObject) -> None:
        key, start, reports = obj.meta.key, self._cluster.settings.start, self._cluster.reports
        live = self.live_object(obj)
        if live is None:
            self._last_applied[key] = obj.given
            self._put(self._as_given(obj))
            return
        previous = self._last_applied.get(key, _NOTHING)
        try:
            changed = self._priced(applied_over(live, previous, obj.given, start))
        except ChangeRefused as refusal:
            reports.change_refused(key, str(refusal))
            return
        if doubt := doubt_about(live, previous, obj.given):
            reports.assume("last-applied", doubt, key)
        self._last_applied[key] = as_written(obj.given)
        self._replace(live, changed)

    def _as_given(self, obj: ApiObject) -> ApiObject:
        """A manifest alone, for when the dumped object under it has gone."""
        start = self._cluster.settings.start
        return self._priced(read_object(obj.written, start=start)) if obj.written else obj

    def _priced(self, obj: ApiObject) -> ApiObject:
        """A pool that was read again lacks what its instance type gave it. Raises ChangeRefused."""
        if isinstance(obj, InstanceType):
            raise ChangeRefused("an InstanceType holds for the whole run")
        try:
            return self._pricer.priced(obj) if isinstance(obj, NodePool) else obj
        except InvalidInput as error:
            raise ChangeRefused("; ".join(map(str, error.problems))) from None

    @cached_property
    def _pricer(self) -> Pricer:
        return Pricer(self._cluster.foresight.objects(InstanceType), self._cluster.settings.pricing)

    def live_object(self, obj: ApiObject) -> ApiObject | None:
        if isinstance(obj, Node):
            node = self._cluster.nodes.by_name.get(obj.name)
            return node.spec if node else None
        return self._cluster.store.objects.get(obj.meta.key)

    def rewrite(self, live: ApiObject, manifest: Json) -> None:
        """Replace an object's manifest. One that the API server would refuse changes nothing."""
        try:
            self._replace(live, self._priced(updated(live, manifest, self._cluster.settings.start)))
        except ChangeRefused as refusal:
            self._cluster.reports.change_refused(live.meta.key, str(refusal))

    def _replace(self, live: ApiObject, changed: ApiObject) -> None:
        if (keys := keys_of(live.manifest)) and keys_of(changed.manifest) - keys:
            self._cluster.reports.warn(
                f"Values of {live.meta.key}, such as env and args, were redacted by another "
                "server. They cannot be compared with the new ones, and are taken as changed"
            )
        self._put(changed)

    def _put(self, obj: ApiObject) -> None:
        nodes = self._cluster.nodes
        if not isinstance(obj, Node):
            self._cluster.store.put(obj)
        elif obj.name in nodes.by_name:
            nodes.reconfigure(nodes.by_name[obj.name], obj)
        else:
            nodes.add(obj)
