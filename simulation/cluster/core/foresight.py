"""What a cluster knows of its input before the objects' times have come."""

from collections.abc import Callable
from typing import TypeVar

from simulation.model.objects import ApiObject, object_key
from simulation.model.scenario import Scenario
from simulation.model.usage import Owners
from simulation.model.workloads import Workload

T = TypeVar("T")
ObjectT = TypeVar("ObjectT", bound=ApiObject)


class Foresight:
    """The only way to the whole input, so that it knows all that the run so far has rested on.

    A run can take more objects only if it would have gone the same way with them in sight.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._readers: list[Callable[[Scenario], object]] = [_workloads_with_a_past]
        self.owners = Owners(scenario.objects)

    def read(self, reader: Callable[[Scenario], T]) -> T:
        """What `reader` gives must compare equal for two inputs that are alike to it."""
        self._readers.append(reader)
        return reader(self._scenario)

    def objects(self, *types: type[ObjectT]) -> list[ObjectT]:
        return self.read(lambda scenario: [o for o in scenario.objects if isinstance(o, types)])

    def holds_for(self, longer: Scenario) -> bool:
        return all(read(self._scenario) == read(longer) for read in self._readers)

    def extend_to(self, longer: Scenario) -> None:
        self.owners.add(longer.objects[len(self._scenario.objects) :])
        self._scenario = longer


def _workloads_with_a_past(scenario: Scenario) -> set[str]:
    """Those that were observed, or own something. Others matter only once they are applied."""
    owners = {(obj.meta.namespace, obj.meta.owner) for obj in scenario.objects}
    keys = {object_key(owner.kind, namespace, owner.name) for namespace, owner in owners if owner}
    workloads = (obj for obj in scenario.objects if isinstance(obj, Workload))
    return {obj.meta.key for obj in workloads if obj.observed or obj.meta.key in keys}
