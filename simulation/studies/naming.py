"""Finding the object that a user names as `kind/name` or `namespace/kind/name`."""

from difflib import get_close_matches

from simulation.kinds import KINDS
from simulation.loading.fields import NOT_FOUND
from simulation.model.objects import ApiObject
from simulation.model.scenario import Scenario
from simulation.studies.study import refuse


def find_object(scenario: Scenario, target: str, field: str) -> ApiObject:
    """Its first version. Without a namespace it is in `default`, or in the one that has it."""
    *namespace, spelling, name = target.split("/") if "/" in target else ("", target)
    kind = KINDS.input_named(spelling)
    if kind is None or len(namespace) > 1:
        message = f"write KIND/NAME or NAMESPACE/KIND/NAME, as in deployment/web, not {target!r}"
        raise refuse(field, message)
    of_kind = [obj for obj in scenario.objects if obj.meta.kind == kind.id]
    if namespace:
        of_kind = [obj for obj in of_kind if obj.meta.namespace == namespace[0]]
    found = [obj for obj in of_kind if obj.meta.name == name]
    found = [obj for obj in found if obj.meta.namespace == "default"] or found
    if not found:
        stem = target.removesuffix(name)
        names = {obj.meta.name for obj in of_kind[:2000]}
        hint = "".join(
            f". Did you mean {stem}{near}?" for near in get_close_matches(name, names, 1)
        )
        raise refuse(field, f"the input has no {target}{hint}", NOT_FOUND)
    if len(keys := sorted({obj.meta.key for obj in found})) > 1:
        raise refuse(field, f"{target} is in several namespaces: write {' or '.join(keys)}")
    return min(found, key=lambda obj: obj.at_ms)
