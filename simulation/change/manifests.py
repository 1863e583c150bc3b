"""Puts manifests into a scenario. Only they are parsed, so a small change to a dump is quick."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from simulation import loading
from simulation.loading.applying.update import is_dumped
from simulation.loading.applying.versions import as_they_will_stand, without_duplicates
from simulation.loading.catalogue.copies import missing_copies
from simulation.loading.catalogue.offered import types_among
from simulation.loading.catalogue.pricing import Pricer
from simulation.loading.fields import dig
from simulation.loading.inventory import EMPTY_SCENARIO
from simulation.model.instance_types import InstanceType
from simulation.model.not_simulated import combined
from simulation.model.objects import ApiObject, Json
from simulation.model.scenario import Scenario

# `load(sources, partial=...)`. A server passes its own, which has its settings.
Loader = Callable[..., Scenario]


class Editor:
    """Holds a `scenario`, and replaces it with each edit."""

    def __init__(self, scenario: Scenario, load: Loader | None = None) -> None:
        self.scenario = scenario
        self._loader = load

    def apply(self, manifests: Sequence[Json]) -> None:
        """As `kubectl apply`. A Scenario document replaces only the fields that it gives."""
        for manifest in manifests:
            if manifest["kind"] == "Scenario":
                self.update_settings(manifest.get("spec") or {})
        others = [each for each in manifests if each["kind"] != "Scenario"]
        if others:
            self._put(self._load_part(others))

    def overwrite(self, manifests: Sequence[Json]) -> None:
        """Each takes the place of its object whole, even where the API server would refuse."""
        loaded = self._load_part(manifests)
        new = {_identity(obj): obj for obj in loaded.objects}
        names = {obj.meta.name for obj in loaded.objects}
        objects = tuple(
            new.get(_identity(obj), obj) if obj.meta.name in names else obj
            for obj in self.scenario.objects
        )
        self.scenario = replace(self.scenario, objects=objects)
        self._put(loaded)

    def update_settings(self, spec: Json) -> None:
        document = scenario_document(self.scenario)
        self.overwrite([document | {"spec": document["spec"] | spec}])

    def reload(self, more: Sequence[Json] = ()) -> Scenario:
        """Loads it all again, and keeps what the loader said about the original files."""
        old = self.scenario
        new = self._load([*loading.scenario_documents(old), *more])
        # What is not simulated of the objects that are still there has just been judged anew.
        keys = {obj.meta.key for obj in old.objects}
        dropped = [each for each in old.not_simulated if keys.isdisjoint(each.keys)]
        not_simulated = combined(dropped, new.not_simulated)
        new = replace(new, not_simulated=not_simulated, skipped=old.skipped)
        outdated = {str(each) for each in old.not_simulated if each not in dropped}
        return with_warnings(new, (each for each in old.warnings if each not in outdated))

    def _load(self, manifests: Sequence[Json], *, partial: bool = False) -> Scenario:
        if self._loader:
            return self._loader([list(manifests)], partial=partial)
        return loading.load(manifests, limits=self.scenario.limits, partial=partial)

    def _load_part(self, manifests: Sequence[Json]) -> Scenario:
        """With the Scenario document, since the limit on a stream's pods depends on `until`."""
        if not any(each["kind"] == "Scenario" for each in manifests):
            manifests = [*manifests, *_settings_if_any(self.scenario)]
        named = {str(dig(each, "spec").get("instanceType")).lower() for each in manifests}
        given = {each["metadata"]["name"] for each in manifests if each["kind"] == "InstanceType"}
        needed = [
            each.given
            for each in types_among(self.scenario.objects)
            if each.name.lower() in named and each.name not in given
        ]
        loaded = self._load([*needed, *manifests], partial=True)
        # The scenario's copies of built-in types stay, since the catalogue may have changed.
        objects = (
            o for o in loaded.objects if not isinstance(o, InstanceType) or o.meta.name in given
        )
        return replace(loaded, objects=tuple(objects))

    def _put(self, loaded: Scenario) -> None:
        scenario = self.scenario
        if loaded.objects:
            start = scenario.settings.start
            objects = without_duplicates((*scenario.objects, *loaded.objects), start)
            scenario = replace(scenario, objects=as_they_will_stand(objects, start))
        if loaded.manifest:
            scenario = replace(scenario, manifest=loaded.manifest, settings=loaded.settings)
        if loaded.scheduler_config:
            scenario = replace(scenario, scheduler_config=loaded.scheduler_config)
        objects = [*scenario.objects, *missing_copies(scenario.objects, scenario.settings)]
        pricer = Pricer(objects, scenario.settings.pricing)
        self.scenario = replace(scenario, objects=tuple(map(pricer.priced, objects)))


def scenario_document(scenario: Scenario) -> Json:
    """Its Scenario document, with the run's scheduler, seed and until."""
    documents = _settings_if_any(scenario)
    return documents[0] if documents else EMPTY_SCENARIO | {"spec": {}}


def _settings_if_any(scenario: Scenario) -> list[Json]:
    return loading.scenario_documents(replace(scenario, objects=(), scheduler_config=None))


def with_warnings(scenario: Scenario, warnings: Iterable[str]) -> Scenario:
    """Adds those that it lacks. Two that differ only in the objects that they list count as one."""
    present = {warning.partition(" (")[0] for warning in scenario.warnings}
    missing = [warning for warning in warnings if warning.partition(" (")[0] not in present]
    return replace(scenario, warnings=(*scenario.warnings, *missing))


def _identity(obj: ApiObject) -> tuple[str, str, str, int, bool]:
    return obj.meta.kind, obj.meta.namespace, obj.meta.name, obj.at_ms, is_dumped(obj.given)
