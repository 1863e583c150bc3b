"""Copies a Deployment's template into each Rollout whose `workloadRef` names it."""

from collections import defaultdict

from simulation.loading.applying.update import is_dumped
from simulation.loading.inventory import Inventory
from simulation.model.argo import Rollout
from simulation.model.objects import ApiObject, Json, object_key


def referred_key(rollout: Rollout) -> str:
    kind = rollout.manifest["spec"]["workloadRef"].get("kind") or "Deployment"
    return object_key(str(kind), rollout.meta.namespace, rollout.workload_ref)


def with_template_of(rollout: Json, workload: Json) -> Json:
    spec, theirs = rollout["spec"], workload["spec"]
    copied = {
        "selector": spec.get("selector") or theirs["selector"],
        "template": theirs["template"],
    }
    return rollout | {"spec": spec | copied}


def resolve_workload_refs(inventory: Inventory) -> None:
    """So that the input can be sized without a run. In a run, the controller keeps it up."""
    rollouts = [obj for obj in inventory.objects if isinstance(obj, Rollout) and obj.workload_ref]
    versions: defaultdict[str, list[ApiObject]] = defaultdict(list)
    for obj in inventory.objects if rollouts else ():
        if obj.meta.kind in ("Deployment", "ReplicaSet"):
            versions[obj.meta.key].append(obj)
    changes = {}
    for rollout in rollouts:
        if earlier := [
            obj for obj in versions[referred_key(rollout)] if obj.at_ms <= rollout.at_ms
        ]:
            # A dumped Rollout goes with the dumped Deployment, and a manifest with the manifest.
            dumped = is_dumped(rollout.manifest)
            source = max(earlier, key=lambda obj: (obj.at_ms, is_dumped(obj.manifest) == dumped))
            manifest = with_template_of(rollout.manifest, source.manifest)
            changes[rollout] = inventory.derive(manifest, rollout)
    inventory.replace_objects(changes)
