"""Puts manifests into a scenario. Only they are parsed, so a small change to a dump is quick."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from simulation import loading
from simulation.cluster.controllers.workloads.immutable import forbidden_change
from simulation.loading.inventory import EMPTY_SCENARIO
from simulation.model.not_simulated import combined
from simulation.model.objects import ApiObject, Json, apply_over
from simulation.model.scenario import Scenario

# `load(sources, partial=..., fold_nodes=...)`. A server passes its own, which has its settings.
Loader = Callable[..., Scenario]

# Fields of a `spec` that the cluster fills in or keeps up, where a manifest leaves them out.
_SET_BY_THE_CLUSTER = ("replicas", "nodeName", "clusterIP", "volumeName")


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
        if not others:
            return
        loaded = self._load_part(others)
        dumped = {_identity(obj): obj for obj in self.scenario.objects if _is_dumped(obj)}
        objects = [
            self._applied_over(dumped[_identity(obj)], obj) if _identity(obj) in dumped else obj
            for obj in loaded.objects
        ]
        self._put(replace(loaded, objects=tuple(objects)))

    def overwrite(self, manifests: Sequence[Json]) -> None:
        """Each takes the place of its object whole, even where the API server would refuse."""
        self._put(self._load_part(manifests))

    def update_settings(self, spec: Json) -> None:
        document = scenario_document(self.scenario)
        self.overwrite([document | {"spec": document["spec"] | spec}])

    def reload(self, more: Sequence[Json] = (), *, fold_nodes: bool = False) -> Scenario:
        """Loads it all again, and keeps what the loader said about the original files."""
        old = self.scenario
        new = self._load([*loading.scenario_documents(old), *more], fold_nodes=fold_nodes)
        not_simulated = combined(old.not_simulated, new.not_simulated)
        new = replace(new, not_simulated=not_simulated, skipped=old.skipped)
        return with_warnings(new, old.warnings)

    def _load(
        self, manifests: Sequence[Json], *, partial: bool = False, fold_nodes: bool = False
    ) -> Scenario:
        if self._loader:
            return self._loader([list(manifests)], partial=partial, fold_nodes=fold_nodes)
        limits = self.scenario.limits
        return loading.load(manifests, limits=limits, partial=partial, fold_nodes=fold_nodes)

    def _load_part(self, manifests: Sequence[Json]) -> Scenario:
        """With the Scenario document, since the limit on a stream's pods depends on `until`."""
        if not any(each["kind"] == "Scenario" for each in manifests):
            manifests = [*manifests, *_settings_if_any(self.scenario)]
        return self._load(manifests, partial=True)

    def _applied_over(self, live: ApiObject, new: ApiObject) -> ApiObject:
        """The engine's merge and its refusals, for an object that exists in a real cluster."""
        manifest = apply_over(
            live.manifest, _last_applied(live.manifest, new.manifest), new.manifest
        )
        (merged,) = self._load_part([manifest]).objects
        if why := forbidden_change(live, merged):
            warning = f"The change to {live.meta.key} was refused: {why}"
            self.scenario = with_warnings(self.scenario, [warning])
            return live
        return merged

    def _put(self, loaded: Scenario) -> None:
        """An object keeps its place in the input, since that decides what is scheduled first."""
        scenario = self.scenario
        if loaded.objects:
            objects = {_identity(obj): obj for obj in (*scenario.objects, *loaded.objects)}
            scenario = replace(scenario, objects=tuple(objects.values()))
        if loaded.manifest:
            scenario = replace(scenario, manifest=loaded.manifest, settings=loaded.settings)
        if loaded.scheduler_config:
            scenario = replace(scenario, scheduler_config=loaded.scheduler_config)
        self.scenario = scenario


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


def _identity(obj: ApiObject) -> tuple[str, str, str, int]:
    return obj.meta.kind, obj.meta.namespace, obj.meta.name, obj.at_ms


def _is_dumped(obj: ApiObject) -> bool:
    return not {"uid", "resourceVersion"}.isdisjoint(obj.manifest["metadata"])


def _last_applied(dumped: Json, new: Json) -> Json:
    """The part of a dumped object that a person wrote. What `new` omits of it is removed."""
    written = {key: value for key, value in dumped.items() if key != "status" or key in new}
    written["metadata"] = {"labels": dumped["metadata"].get("labels") or {}}
    if spec := dumped.get("spec"):
        written["spec"] = {key: spec[key] for key in spec if key not in _SET_BY_THE_CLUSTER}
    return written
