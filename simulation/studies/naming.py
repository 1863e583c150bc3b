"""Finding the object that a user names as `kind/name` or `namespace/kind/name`."""

from simulation.loading import kind_named
from simulation.loading.fields import NOT_FOUND, did_you_mean
from simulation.model.objects import ApiObject
from simulation.model.scenario import Scenario
from simulation.studies.study import refuse


def find_object(scenario: Scenario, target: str, field: str) -> ApiObject:
    """Its first version. Without a namespace it is in `default`, or in the one that has it."""
    *namespace, spelling, name = target.split("/") if "/" in target else ("", target)
    kind = kind_named(spelling)
    if kind is None or len(namespace) > 1:
        message = f"write KIND/NAME or NAMESPACE/KIND/NAME, as in deployment/web, not {target!r}"
        raise refuse(field, message)
    of_kind = [obj for obj in scenario.objects if obj.meta.kind == kind]
    found = [obj for obj in of_kind if obj.meta.name == name]
    if namespace:
        found = [obj for obj in found if obj.meta.namespace == namespace[0]]
    else:
        found = [obj for obj in found if obj.meta.namespace == "default"] or found
    if not found:
        hint = did_you_mean(target, [obj.meta.key for obj in of_kind[:2000]])
        raise refuse(field, f"the input has no {target}{hint}", NOT_FOUND)
    if len(keys := sorted({obj.meta.key for obj in found})) > 1:
        raise refuse(field, f"{target} is in several namespaces: write {' or '.join(keys)}")
    return min(found, key=lambda obj: obj.at_ms)
