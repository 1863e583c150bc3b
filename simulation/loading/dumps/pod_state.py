"""The state of dumped pods: which are terminating, and what each really uses."""

from dataclasses import replace
from functools import reduce

from simulation.loading.inventory import Inventory
from simulation.loading.readers.metadata import USAGE
from simulation.loading.readers.pods import format_usage
from simulation.loading.readers.resources import added
from simulation.model.pods import PodObject


def drop_terminating(inventory: Inventory) -> None:
    """Their controllers have replaced them already, so to keep them would double pods."""
    terminating = [
        pod for pod in inventory.pods() if "deletionTimestamp" in pod.manifest["metadata"]
    ]
    for pod in terminating:
        inventory.diagnostics.skipped["Pod"] += 1
        inventory.diagnostics.warn("Pods that were being deleted are left out", pod.meta.key)
    inventory.replace_objects(dict.fromkeys(terminating))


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
