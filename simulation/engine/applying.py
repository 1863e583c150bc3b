"""Applies the input's objects when their times come, as `kubectl apply` would."""

from collections.abc import Iterable
from dataclasses import replace

from simulation.cluster.controllers.workloads.immutable import forbidden_change
from simulation.cluster.core import Cluster, Stage
from simulation.engine.input_pods import InputPods
from simulation.loading import read_object
from simulation.model.autoscaling import PodAutoscaler
from simulation.model.errors import InvalidInput
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject, Json, apply_over, merge_patch
from simulation.model.placeholders import keys_of
from simulation.model.pods import PodObject
from simulation.model.scenario import Binding
from simulation.model.workloads import Job, Workload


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


def _with_defaulted_completions(live: Job, job: Job) -> Job:
    """The API server wrote 1 into a Job that gave no size, and it stays when one is given."""
    if job.completions is None and live.completions == 1:
        manifest = merge_patch(job.manifest, {"spec": {"completions": 1}})
        return replace(job, completions=1, manifest=manifest)
    return job


class Applier:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._last_applied: dict[str, Json] = {}
        self.pods = InputPods(cluster)

    def set_timers(self, objects: Iterable[ApiObject]) -> None:
        for obj in objects:
            self._cluster.clock.call_at(obj.at_ms, _stage_of(obj), self.apply, obj, True)

    def apply(self, obj: ApiObject) -> None:
        if isinstance(obj, PodObject):
            self.pods.apply(obj)
        elif isinstance(obj, Binding):
            self.pods.bind(obj)
        else:
            live, last_applied = self.live_object(obj), self._last_applied.get(obj.meta.key, {})
            self._last_applied[obj.meta.key] = obj.manifest
            if live is None or live.manifest is last_applied:
                self.put(obj)
            else:
                self.rewrite(live, apply_over(live.manifest, last_applied, obj.manifest))

    def live_object(self, obj: ApiObject) -> ApiObject | None:
        if isinstance(obj, Node):
            node = self._cluster.nodes.by_name.get(obj.name)
            return node.spec if node else None
        return self._cluster.store.objects.get(obj.meta.key)

    def rewrite(self, live: ApiObject, manifest: Json) -> None:
        """Replace an object's manifest. One that the API server would refuse changes nothing."""
        cluster = self._cluster
        try:
            changed = read_object(manifest, start=cluster.settings.start)
        except InvalidInput as error:
            self._cluster.reports.change_refused(live.meta.key, "; ".join(map(str, error.problems)))
            return
        if changed.meta.key != live.meta.key:
            self._cluster.reports.change_refused(
                live.meta.key, "its kind, namespace and name cannot change"
            )
        elif isinstance(changed, Node) and isinstance(live, Node):
            self.put(replace(changed, price_per_hour=live.price_per_hour))
        else:
            self.put(changed)

    def put(self, obj: ApiObject) -> None:
        nodes = self._cluster.nodes
        if not isinstance(obj, Node):
            live = self.live_object(obj)
            if isinstance(live, Job) and isinstance(obj, Job):
                obj = _with_defaulted_completions(live, obj)
            if why := live and forbidden_change(live, obj):
                self._cluster.reports.change_refused(obj.meta.key, why)
                return
            if live and (keys := keys_of(live.manifest)) and keys_of(obj.manifest) - keys:
                self._cluster.reports.warn(
                    f"Values of {obj.meta.key}, such as env and args, were redacted by another "
                    "server. They cannot be compared with the new ones, and are taken as changed"
                )
            self._cluster.store.put(obj)
        elif obj.name in nodes.by_name:
            nodes.reconfigure(nodes.by_name[obj.name], obj)
        else:
            nodes.add(obj)
