"""The state of dumped pods: which are terminating, and what each really uses."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime

from simulation.loading.dumps.faults import DumpClock, nodes_down
from simulation.loading.inventory import Inventory
from simulation.loading.readers.metadata import USAGE
from simulation.loading.readers.pod_status import moment
from simulation.loading.readers.usage import format_usage
from simulation.model.observed import KUBERNETES_FINALIZERS
from simulation.model.pods import PodObject
from simulation.model.usage import WHOLE_POD, PodUsage, total_usage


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
    """Writes each pod's usage into its annotation, which is stored and exported with it."""
    if not inventory.usage:
        return
    pods = inventory.pods()
    _read_rows_as_containers(pods, inventory)
    unmatched = dict.fromkeys(inventory.usage)
    unnamed = _pods_of_unnamed_namespace(pods, inventory)
    changes = {}
    for pod in pods:
        key = pod.meta.namespace, pod.meta.name
        for each in (("", pod.meta.name), key) if pod in unnamed else (key,):
            if each in inventory.usage:
                unmatched.pop(each, None)
                if usage := _for_pod(pod, inventory.usage[each]):
                    changes[pod] = _with_usage(pod, usage)
    inventory.replace_objects(changes)
    for key in unmatched:
        message = "Usage is given for pods that are not in the input"
        inventory.diagnostics.warn(message, "/".join(filter(None, key)))


def _read_rows_as_containers(pods: list[PodObject], inventory: Inventory) -> None:
    """With --no-headers, the two names in a row may be a pod's and its container's."""
    namespaces, names = {pod.meta.namespace for pod in pods}, {pod.meta.name for pod in pods}
    for first, second in list(inventory.usage):
        if (
            first in names
            and first not in namespaces
            and WHOLE_POD in inventory.usage[first, second]
        ):
            amounts = inventory.usage.pop((first, second))[WHOLE_POD]
            inventory.usage.setdefault(("", first), {})[second] = amounts


def _pods_of_unnamed_namespace(pods: list[PodObject], inventory: Inventory) -> set[PodObject]:
    """Without -A, kubectl top names no namespace. A name that several have, such as `db-0`, is
    of the one that has most of the names."""
    by_name: defaultdict[str, list[PodObject]] = defaultdict(list)
    for pod in pods:
        if ("", pod.meta.name) in inventory.usage:
            by_name[pod.meta.name].append(pod)
    matches = Counter(pod.meta.namespace for alike in by_name.values() for pod in alike)
    chosen = set()
    for name, alike in by_name.items():
        most = max(matches[pod.meta.namespace] for pod in alike)
        best = [pod for pod in alike if matches[pod.meta.namespace] == most]
        if len({pod.meta.namespace for pod in best}) > 1:
            message = "Usage with no namespace goes to each pod of its name: use kubectl top -A"
            inventory.diagnostics.warn(message, name)
        chosen.update(best)
    return chosen


def _for_pod(pod: PodObject, reported: PodUsage) -> PodUsage:
    """An input may have both a pod's total and its containers' parts of it."""
    spec = pod.template.manifest["spec"]
    parts = {name: amounts for name, amounts in reported.items() if name and amounts}
    usage = parts or {name: amounts for name, amounts in reported.items() if amounts}
    names = {each["name"] for each in (*spec["containers"], *spec.get("initContainers", ()))}
    if usage and (len(names) == 1 or not usage.keys() <= names):
        return {WHOLE_POD: total_usage(usage)}
    return usage


def _with_usage(pod: PodObject, usage: PodUsage) -> PodObject:
    annotations = {**pod.meta.annotations, USAGE: format_usage(usage)}
    metadata = pod.manifest["metadata"] | {"annotations": annotations}
    return replace(
        pod,
        meta=replace(pod.meta, annotations=annotations),
        manifest=pod.manifest | {"metadata": metadata},
        usage=total_usage(usage),
        container_usage=None if WHOLE_POD in usage else usage,
    )
