"""Gives new pods the faults that a dump shows, for as long as their template is the same.

A fault of all a template's pods goes to every new one. The fault of one pod among healthy ones
goes to its replacement alone, so that as many pods as before are broken.
"""

from collections import defaultdict

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.templates import REVISION_HASH_LABEL
from simulation.cluster.core import Blueprint, Cluster, LiveNode, LivePod
from simulation.cluster.kubelet import Kubelet
from simulation.loading.applying.defaults import without_defaults
from simulation.model.objects import Json, OwnerRef, merge_patch, object_key
from simulation.model.observed import CANNOT_PULL, Fault, Observed
from simulation.model.pods import PodTemplate

# A namespace, an owner, a revision, and the pod's name or node where its owner keeps to that.
_Place = tuple[str, OwnerRef | None, str | None, str | None]

# What controllers add to a template, and what `kubectl rollout restart` does, which mends nothing.
_NOT_A_CHANGE: Json = {
    "annotations": {"kubectl.kubernetes.io/restartedAt": None},
    "labels": dict.fromkeys(
        (
            *(REVISION_HASH_LABEL, "controller-uid", "job-name"),
            *("batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"),
        )
    ),
}
_ASSUMED = (
    "Pods that the dump shows as not ready stay so, and so do their replacements, "
    "until their template changes"
)
_FAILS_AGAIN = "A CronJob whose dumped Jobs fail is taken to fail again, until its template changes"
_PULL_CREDENTIALS = ("imagePullSecrets", "serviceAccountName")


class DumpedFaults:
    def __init__(self, cluster: Cluster) -> None:
        self._observations = cluster.admission.observations
        self._assume = cluster.reports.assume
        self._of_pod: dict[int, Fault | None] = {}
        # The pods that have a fault of their own. One that is not active any more hands it down.
        self._carriers: defaultdict[_Place, list[tuple[LivePod, Fault]]] = defaultdict(list)
        self._of_template: dict[PodTemplate, Fault | None] = {}
        self._kubelet = cluster.component(Kubelet)
        self._kubelet.lifecycles.use_faults(self.of)
        self._kubelet.on_recover.subscribe(self._node_recovered)
        if any(each.refusal for each in self._observations.by_workload.values()):
            cluster.pods.admission_checks.subscribe(self._refuse)

    def give(self, pod: LivePod, fault: Fault, node_name: str | None) -> None:
        """The dump shows this pod with this fault."""
        workload = self._observations.workload_of(pod.blueprint.template)
        self._assume(
            "broken pods", _ASSUMED, workload or object_key("Pod", pod.shape.namespace, pod.name)
        )
        self._of_pod[pod.id] = fault
        self._carriers[_place(pod, node_name)].append((pod, fault))

    def of(self, pod: LivePod) -> Fault | None:
        """Of a pod that has reached a node."""
        template = pod.blueprint.template
        if pod.id not in self._of_pod and not template.is_dumped:
            if template not in self._of_template:
                self._of_template[template] = _template_fault(
                    template, self._observations.of(template)
                )
                workload = self._observations.workload_of(template)
                if self._of_template[template] and "/cronjob/" in workload:
                    self._assume("failing jobs", _FAILS_AGAIN, workload)
            self._of_pod[pod.id] = self._of_template[template] or self._inherit(pod)
        fault = self._of_pod.get(pod.id)
        return fault if fault and _applies(fault, pod) else None

    def _inherit(self, pod: LivePod) -> Fault | None:
        carriers = self._carriers.get(_place(pod, pod.node_name), [])
        for index, (carrier, fault) in enumerate(carriers):
            if not carrier.active and _applies(fault, pod):
                carriers[index] = pod, fault
                return fault
        return None

    def _node_recovered(self, node: LiveNode) -> None:
        for carriers in self._carriers.values():
            carriers[:] = [each for each in carriers if each[1].node != node.name]
        for pod in list(node.pods.values()):
            if (fault := self._of_pod.get(pod.id)) and fault.node == node.name:
                self._of_pod[pod.id] = None
                self._kubelet.edited(pod, pod.blueprint)

    def _refuse(self, blueprint: Blueprint) -> None:
        observed = self._observations.of(blueprint.template)
        if observed and observed.refusal and _is_unchanged(blueprint.template, observed):
            raise Refused(observed.refusal)


def _place(pod: LivePod, node_name: str | None) -> _Place:
    shape = pod.shape
    kind = shape.owner.kind if shape.owner else ""
    identity = {"StatefulSet": pod.name, "DaemonSet": node_name, "": str(pod.id)}.get(kind)
    return shape.namespace, shape.owner, shape.labels.get(REVISION_HASH_LABEL), identity


def _applies(fault: Fault, pod: LivePod) -> bool:
    return fault.node in ("", pod.node_name) and any(
        each.name == fault.container and _is_same_image(each.image, fault.image)
        for each in pod.blueprint.spec.containers
    )


def _is_same_image(written: str, dumped: str) -> bool:
    """A webhook may have sent the pod to a mirror, or pinned the tag's digest."""
    name, _, digest = written.rpartition("/")[2].partition("@")
    dumped_name, _, dumped_digest = dumped.rpartition("/")[2].partition("@")
    return name == dumped_name and digest in ("", dumped_digest)


def _template_fault(template: PodTemplate, observed: Observed | None) -> Fault | None:
    if observed is None or observed.fault is None or observed.template is None:
        return None
    if _is_unchanged(template, observed):
        return observed.fault
    # No other change lets a node pull an image that it could not.
    before, now = (
        _pull_of(each, observed.fault) for each in (observed.template, template.manifest)
    )
    return observed.fault if observed.fault.reason == CANNOT_PULL and before == now else None


def _pull_of(template: Json, fault: Fault) -> list[object]:
    spec = without_defaults(template)["spec"]
    containers = (*spec.get("initContainers", ()), *spec["containers"])
    return [
        *(spec.get(key) for key in _PULL_CREDENTIALS),
        *(
            (c["image"], c.get("imagePullPolicy"))
            for c in containers
            if c["name"] == fault.container
        ),
    ]


def _is_unchanged(template: PodTemplate, observed: Observed) -> bool:
    owners = template.manifest["metadata"].get("ownerReferences") or ()
    patch = {"metadata": _NOT_A_CHANGE, "spec": {}}
    if any(each.get("kind") == "DaemonSet" for each in owners):
        patch["spec"] = {"tolerations": None}
    return observed.template is not None and (
        without_defaults(merge_patch(template.manifest, patch))
        == without_defaults(merge_patch(observed.template, patch))
    )
