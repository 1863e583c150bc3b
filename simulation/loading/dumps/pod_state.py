"""The state of dumped pods: which are terminating, and what each really uses."""

from dataclasses import replace
from datetime import datetime
from functools import reduce

from simulation.loading.dumps.faults import DumpClock, nodes_down
from simulation.loading.inventory import Inventory
from simulation.loading.readers.metadata import USAGE
from simulation.loading.readers.pod_status import moment
from simulation.loading.readers.pods import format_usage
from simulation.loading.readers.resources import added
from simulation.model.observed import KUBERNETES_FINALIZERS
from simulation.model.pods import PodObject


def drop_terminating(inventory: Inventory, *, partial: bool) -> None:
    """Those that are about to go. One that a finalizer or a dead node holds back stays."""
    terminating = [pod for pod in inventory.pods() if pod.terminating]
    if not terminating:
        return
    down, now = nodes_down(inventory), DumpClock(inventory).witnessed
    # A part of an input has no nodes to judge by.
    leaving = [
        pod for pod in terminating if not (partial or pod.node_name in down or _is_held(pod, now))
    ]
    for pod in leaving:
        inventory.diagnostics.skipped["Pod"] += 1
        inventory.diagnostics.warn("Pods that were being deleted are left out", pod.meta.key)
    inventory.replace_objects(dict.fromkeys(leaving))


def _is_held(pod: PodObject, now: datetime | None) -> bool:
    """Its `deletionTimestamp` is the end of its grace period."""
    metadata = pod.manifest["metadata"]
    due = moment(metadata["deletionTimestamp"])
    if not (pod.node_name and metadata.get("finalizers")):
        return False
    if KUBERNETES_FINALIZERS.issuperset(metadata["finalizers"]):
        return False
    return now is None or due is None or due <= now


def attach_usage(inventory: Inventory) -> None:
    unmatched = dict.fromkeys(inventory.usage)
    changes = {}
    for pod in inventory.pods() if inventory.usage else ():
        # Without -A, kubectl top names no namespace.
        for key in (("", pod.meta.name), (pod.meta.namespace, pod.meta.name)):
            if containers := inventory.usage.get(key):
                changes[pod] = _with_usage(pod, reduce(added, containers.values()))
                unmatched.pop(key, None)
    inventory.replace_objects(changes)
    for key in unmatched:
        message = "Usage is given for pods that are not in the input"
        inventory.diagnostics.warn(message, "/".join(filter(None, key)))


def _with_usage(pod: PodObject, usage: dict[str, int]) -> PodObject:
    if not usage:
        return pod
    annotations = {**pod.meta.annotations, USAGE: format_usage(usage)}
    metadata = pod.manifest["metadata"] | {"annotations": annotations}
    return replace(
        pod,
        meta=replace(pod.meta, annotations=annotations),
        manifest=pod.manifest | {"metadata": metadata},
        usage=usage,
    )
