"""A change to a scenario, as plain data. What-ifs and studies all change their input with it.

A scenario's objects and their manifests are changed together, so the result can be stored and
exported like any other input.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from simulation.change.fields import set_field, set_pool_count
from simulation.change.lookup import pools_of
from simulation.change.manifests import Editor, Loader, scenario_document
from simulation.model.copies import copy_with
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.observed import STATUS_KEY
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario


@dataclass(frozen=True)
class Change:
    """The parts are applied in this order. `asdict` gives JSON, and `Change(**json)` reads it."""

    # Applied over the objects of the same kind, namespace, name and time, or added. They must come
    # from the loader, which takes out what may be secret.
    manifests: Sequence[Json] = ()
    # Values by `TARGET:FIELD`, such as `deployment/web:replicas`. `None` removes the field.
    fields: Mapping[str, Any] = field(default_factory=dict)
    # A new node count for each of these pools.
    pools: Mapping[str, int] = field(default_factory=dict)
    # Added to the Scenario's events.
    events: Sequence[Json] = ()

    def apply(
        self, scenario: Scenario, load: Loader | None = None, *, check: bool = True
    ) -> Scenario:
        """The changed scenario. Raises InvalidInput.

        Whatever changes is validated. `check` also loads the whole result again, to find such
        faults as an event on a node that is gone. A study skips that slow step for the changes
        that it makes up itself.
        """
        editor = Editor(scenario, load)
        editor.apply(self.manifests)
        for name, value in self.fields.items():
            set_field(editor, name, value)
        for pool, count in self.pools.items():
            set_pool_count(editor, pool, count)
        if self.events:
            earlier = scenario_document(editor.scenario)["spec"].get("events") or []
            editor.update_settings({"events": [*earlier, *self.events]})
        editor.scenario = _reschedule_pods_of_removed_nodes(scenario, editor.scenario)
        if not check:
            return editor.scenario
        # Usage is not an object of its own: the loader writes it into the pods that it names.
        return editor.reload([each for each in self.manifests if each["kind"] == "PodMetrics"])


def _reschedule_pods_of_removed_nodes(before: Scenario, after: Scenario) -> Scenario:
    """Where a pool has shrunk, a dump's pods wait for another node, as they would after a drain."""
    pools = pools_of(after)
    removed = {
        pool.node_name(number)
        for name, pool in pools_of(before).items()
        for number in range(pools[name].count, pool.count)
    }
    objects: list[ApiObject] = []
    for obj in after.objects:
        if not (isinstance(obj, PodObject) and obj.node_name in removed and obj.phase):
            objects.append(obj)
        elif not (_belongs_to_its_node(obj) or obj.terminating):
            objects.append(obj if obj.phase in ("Succeeded", "Failed") else _unscheduled(obj))
    return replace(after, objects=tuple(objects))


def _belongs_to_its_node(pod: PodObject) -> bool:
    owner = pod.meta.owner
    is_mirror = "kubernetes.io/config.mirror" in pod.meta.annotations
    return is_mirror or (owner is not None and owner.kind in ("DaemonSet", "Node"))


def _unscheduled(pod: PodObject) -> PodObject:
    manifest = merge_patch(pod.manifest, {"spec": {"nodeName": None}})
    state = {key: value for key, value in pod.manifest["status"].items() if key == STATUS_KEY}
    manifest["status"] = {"phase": "Pending", **state}
    return copy_with(pod, node_name=None, phase="Pending", started_ms=None, manifest=manifest)
