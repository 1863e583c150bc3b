"""Finds the objects of a scenario that a user names."""

from difflib import get_close_matches

from simulation.kinds import KINDS
from simulation.loading.fields import NOT_FOUND
from simulation.model.errors import invalid_field
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject
from simulation.model.scenario import Scenario

# Comparing a misspelt name with more names than this takes too long.
_MOST_NAMES_COMPARED = 2000


def pools_of(scenario: Scenario) -> dict[str, NodePool]:
    """Each pool by its name, as it is first applied."""
    pools: dict[str, NodePool] = {}
    for obj in scenario.objects:
        if isinstance(obj, NodePool):
            first = pools.get(obj.meta.name)
            pools[obj.meta.name] = first if first and first.at_ms <= obj.at_ms else obj
    return pools


def find_object(scenario: Scenario, target: str, field: str) -> ApiObject:
    """`KIND/NAME` or `NAMESPACE/KIND/NAME` as it first stands. An error names `field`.

    Without a namespace it is looked for in `default`, and then in the one namespace that has it.
    """
    *namespace, spelling, name = target.split("/") if "/" in target else ("", target)
    kind = KINDS.input_named(spelling)
    if kind is None or len(namespace) > 1:
        message = f"write KIND/NAME or NAMESPACE/KIND/NAME, as in deployment/web, not {target!r}"
        raise invalid_field(field, message)
    of_kind = [obj for obj in scenario.objects if obj.meta.kind == kind.id]
    if namespace:
        of_kind = [obj for obj in of_kind if obj.meta.namespace == namespace[0]]
    found = [obj for obj in of_kind if obj.meta.name == name]
    found = [obj for obj in found if obj.meta.namespace == "default"] or found
    if not found:
        names = {obj.meta.name for obj in of_kind[:_MOST_NAMES_COMPARED]}
        close = get_close_matches(name, names, 1)
        hint = f". Did you mean {target.removesuffix(name)}{close[0]}?" if close else ""
        raise invalid_field(field, f"the input has no {target}{hint}", NOT_FOUND)
    if len(keys := sorted({obj.meta.key for obj in found})) > 1:
        raise invalid_field(field, f"{target} is in several namespaces: write {' or '.join(keys)}")
    return min(reversed(found), key=lambda obj: obj.at_ms)
