"""The Pods that the input names one by one: new ones, dumped ones, and later changes."""

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.policy.finalizers import Finalizers
from simulation.cluster.controllers.workloads.faults import DumpedFaults
from simulation.cluster.controllers.workloads.templates import is_from_dump
from simulation.cluster.core import Cluster, LiveNode, LivePod, NodePhase, PodChange, Stage
from simulation.cluster.core.addresses import parse_address
from simulation.cluster.kubelet.pressure import bear_dumped
from simulation.loading.applying.defaults import without_defaults
from simulation.loading.applying.field_sets import fields_of
from simulation.loading.applying.three_way import three_way_merge
from simulation.model.errors import InvalidInput
from simulation.model.objects import Json, merge_patch, object_key
from simulation.model.observed import Observed
from simulation.model.pods import PodObject
from simulation.model.scenario import Binding, Scenario
from simulation.model.times import format_duration
from simulation.model.workloads import Workload

_EXIT_CODES = {"Succeeded": 0, "Failed": 1}
# All that the API server lets change in a pod's spec, besides its containers' images.
_MUTABLE = ("activeDeadlineSeconds", "schedulingGates", "tolerations")
_MUTABLE_WHILE_GATED = ("affinity", "nodeSelector")


class InputPods:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        foresee = cluster.foresight.read
        if foresee(lambda given: any(each.fault or each.refusal for each in _observed_in(given))):
            cluster.component(DumpedFaults)
        if foresee(lambda given: any(each.stuck_finalizers for each in _observed_in(given))):
            cluster.component(Finalizers).enable()

    def apply(self, obj: PodObject) -> None:
        cluster = self._cluster
        if obj.terminating and obj.node_name not in cluster.nodes.by_name:
            return
        live = cluster.pods.by_key.get(f"{obj.meta.namespace}/{obj.meta.name}")
        try:
            if live is None:
                self.create(obj)
            else:
                self.update(live, obj)
                if not live.active:
                    cluster.reports.warn(
                        f"{obj.meta.key} was applied again at {format_duration(obj.at_ms)}, which "
                        "started nothing: the earlier pod of that name had not gone"
                    )
        except Refused as refusal:
            if live is None:
                cluster.reports.creation_refused(obj.meta.key, str(refusal))
            else:
                cluster.reports.change_refused(obj.meta.key, str(refusal))

    def create(self, obj: PodObject) -> LivePod:
        """Raises Refused. A pod that shows a phase was admitted long ago, so no quota stops it."""
        cluster = self._cluster
        blueprint = cluster.blueprints.admit(obj.template, None)
        if obj.phase is None:
            cluster.pods.run_admission_checks(blueprint)
        pod = cluster.pods.register(blueprint, obj.meta.name, None, obj.runtime_ms)
        cluster.reports.unstuck(obj.meta.key, "create")
        pod.usage = obj.usage
        node = cluster.nodes.by_name.get(obj.node_name or "")
        if obj.fault:
            cluster.component(DumpedFaults).give(pod, obj.fault, obj.node_name)
        if obj.terminating and node is not None:
            self._resume(pod, obj, node)
            cluster.component(Finalizers).hold(pod)
            if obj.phase in _EXIT_CODES and not pod.gone:
                self._finish(pod, obj, node)
        elif obj.phase in _EXIT_CODES:
            pod.node_name = obj.node_name
            cluster.binder.mark_unqueued(pod)
            self._finish(pod, obj, node)
        elif obj.node_name is None:
            cluster.dispatcher.enqueue(pod)
            if obj.state is not None and obj.state.unschedulable:
                clock = cluster.clock
                clock.call_at(clock.now_ms + 1, Stage.EVENTS, self._check_still_pending, pod)
        elif obj.phase is not None and node is not None and node.phase is NodePhase.RUNNING:
            self._resume(pod, obj, node)
        else:
            cluster.binder.bind_directly(pod, obj.node_name)
        return pod

    def update(self, pod: LivePod, obj: PodObject) -> None:
        """Raises Refused."""
        blueprint = pod.blueprint
        written, admitted = blueprint.template.manifest, blueprint.manifest
        applied = self._cluster.admission.admit(obj.template).manifest
        _check_only_mutable_changed(written, obj.template.manifest, gated=bool(pod.shape.gates))
        ours = fields_of({"metadata": written["metadata"]})["metadata"]
        metadata = three_way_merge(admitted["metadata"], ours, applied["metadata"])
        spec = admitted["spec"] | {"schedulingGates": None}
        for name in (*_MUTABLE, *_MUTABLE_WHILE_GATED):
            spec[name] = applied["spec"].get(name)
        for name in ("containers", "initContainers"):
            images = [each.get("image") for each in applied["spec"].get(name) or ()]
            pairs = zip(spec.get(name) or (), images, strict=True)
            spec[name] = [each | {"image": image} for each, image in pairs] or None
        self.edit(pod, merge_patch({}, {"metadata": metadata, "spec": spec}))

    def edit(self, pod: LivePod, manifest: Json) -> None:
        """Give a pod a changed copy of its admitted manifest. Raises Refused."""
        cluster, before = self._cluster, pod.blueprint
        if manifest["metadata"] == before.manifest["metadata"] and (
            manifest["spec"] == before.manifest["spec"]
        ):
            return
        _check_only_mutable_changed(before.manifest, manifest, gated=bool(pod.shape.gates))
        try:
            cluster.pods.edit(pod, manifest)
        except InvalidInput as error:
            raise Refused("; ".join(map(str, error.problems))) from error
        if pod.node is not None:
            pod.node.on_pod_change.notify(pod, pod.node, PodChange.ADDED)
            cluster.kubelet.edited(pod, before)
        if pod.terminating:
            cluster.component(Finalizers).edited(pod)

    def bind(self, binding: Binding) -> None:
        meta = binding.meta
        pod = self._cluster.pods.by_key.get(f"{meta.namespace}/{meta.name}")
        if pod is None or pod.node_name is not None or not pod.active:
            self._cluster.reports.warn(
                f"The Binding of {meta.namespace}/{meta.name} did nothing: no such pod was pending"
            )
        else:
            self._cluster.binder.bind_pending(pod, binding.node_name)

    def _finish(self, pod: LivePod, obj: PodObject, node: LiveNode | None) -> None:
        status = obj.manifest["status"]
        why = {key: status[key] for key in ("reason", "message") if key in status}
        self._cluster.pods.finish_dumped(pod, _EXIT_CODES[status["phase"]], node, why)

    def _check_still_pending(self, pod: LivePod) -> None:
        node = pod.node
        if node is not None and pod.started_ms == pod.created_ms and is_from_dump(node.spec):
            self._cluster.reports.assume(
                "pending pods",
                "Pods that the real scheduler had not placed fit on the dump's nodes, and were "
                "placed there. Unless the input made room, it does not show what held them back",
                _workload_of(pod),
            )

    def _resume(self, pod: LivePod, obj: PodObject, node: LiveNode) -> None:
        now_ms = self._cluster.clock.now_ms
        started_ms = now_ms if obj.started_ms is None else min(obj.started_ms, now_ms)
        starting = obj.phase == "Pending" or (obj.state is not None and obj.state.starting)
        if obj.state is not None and obj.state.starting:
            self._cluster.reports.assume(
                "starting pods",
                "Pods that were new and not yet ready in the dump are taken to be starting",
                _workload_of(pod),
            )
        self._keep_address(pod, obj)
        self._cluster.binder.resume(pod, node, started_ms, running=not starting)
        bear_dumped(pod, node, obj.usage)

    def _keep_address(self, pod: LivePod, obj: PodObject) -> None:
        address = parse_address((obj.manifest.get("status") or {}).get("podIP"))
        pool = self._cluster.pod_addresses
        if address is None or pod.blueprint.spec.host_network:
            return
        if address not in pool or pool.allocate(address):
            pod.address = address


def _observed_in(scenario: Scenario) -> list[Observed]:
    return [obj.observed for obj in scenario.objects if isinstance(obj, Workload) and obj.observed]


def _workload_of(pod: LivePod) -> str:
    return pod.owner.workload if pod.owner else object_key("Pod", pod.shape.namespace, pod.name)


def _check_only_mutable_changed(before: Json, after: Json, *, gated: bool) -> None:
    def fixed_part(manifest: Json) -> Json:
        mutable = _MUTABLE + _MUTABLE_WHILE_GATED * gated
        spec = {key: value for key, value in manifest["spec"].items() if key not in mutable}
        for name in ("containers", "initContainers"):
            spec[name] = [each | {"image": ""} for each in spec.get(name) or ()]
        return without_defaults({"spec": spec})

    if fixed_part(before) != fixed_part(after):
        raise Refused(
            "a pod's spec may change only in its images, tolerations, scheduling gates and "
            "activeDeadlineSeconds. Delete the pod first"
        )
