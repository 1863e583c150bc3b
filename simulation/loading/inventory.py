"""All that has been read of one input, and where each part came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from simulation.kinds import KUBESIM_API_VERSION
from simulation.loading.applying.resource_patches import (
    is_resource_patch,
    target_key,
    why_inapplicable,
)
from simulation.loading.applying.update import as_written, is_dumped
from simulation.loading.applying.versions import as_they_will_stand, without_duplicates
from simulation.loading.catalogue.copies import missing_copies
from simulation.loading.catalogue.pricing import Pricer
from simulation.loading.diagnostics import Diagnostics, Document, Origin
from simulation.loading.fields import (
    DUPLICATE,
    NOT_FOUND,
    Fields,
    Validation,
    dig,
    parse_path,
    without_nulls,
)
from simulation.loading.patching import strategic_merge
from simulation.loading.readers.metadata import DEFAULTS
from simulation.loading.readers.objects import ObjectReader
from simulation.loading.readers.resources import read_amounts
from simulation.loading.recognition import POD_METRICS, SCENARIO, SCHEDULER_CONFIG
from simulation.loading.redaction.manifests import redacted
from simulation.model.copies import copy_with
from simulation.model.errors import InvalidInput
from simulation.model.limits import Limits
from simulation.model.objects import ApiObject, Json
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario, Settings
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.times import DEFAULT_START

EMPTY_SCENARIO: Json = {"apiVersion": KUBESIM_API_VERSION, "kind": SCENARIO}
_NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


class Inventory:
    """`usage` has PodMetrics by namespace (empty if none was given) and pod, then by container."""

    def __init__(self, limits: Limits, diagnostics: Diagnostics) -> None:
        self.limits = limits
        self.diagnostics = diagnostics
        self.objects: list[ApiObject] = []
        self.manifests: list[Json] = []
        self.patches: list[Document] = []
        self.usage: dict[tuple[str, str], dict[str, dict[str, int]]] = {}
        self.settings = Settings()
        self.scenario: Document | None = None
        self.scheduler_config: SchedulerConfig | None = None
        self._default_spec: Json = {}
        self._origins: dict[ApiObject, Origin] = {}
        self._first_of_kind: dict[str, Origin] = {}
        self._reader = ObjectReader()

    @classmethod
    def of(cls, scenario: Scenario) -> "Inventory":
        """One that has been loaded. Its objects no longer have a place in a file."""
        inventory = cls(scenario.limits, Diagnostics())
        inventory.objects, inventory.settings = list(scenario.objects), scenario.settings
        inventory._origins = dict.fromkeys(scenario.objects, Origin())
        return inventory

    def add(self, document: Document) -> None:
        """Reads a manifest that `recognize` has passed."""
        body = document.body
        validation = Validation()
        subject = kind = body["kind"]
        if kind == SCENARIO:
            body = self._add_scenario(document, validation)
        elif kind == SCHEDULER_CONFIG:
            body = self._add_scheduler_config(document)
        elif kind == POD_METRICS:
            self._add_usage(Fields(body, validation))
            body = redacted(body)
        elif is_resource_patch(body):
            body = redacted(body)
            self.patches.append(Document(body, document.origin))
        elif obj := self._reader.read(self._named(body), validation):
            self.objects.append(obj)
            self._origins[obj] = document.origin
            subject, body = obj.meta.key, obj.manifest
        self.manifests.append(body)
        self.diagnostics.collect(validation, document.origin, subject)

    def origin_of(self, obj: ApiObject) -> Origin:
        return self._origins.get(obj) or Origin()

    def derive(self, manifest: Json, source: ApiObject) -> ApiObject:
        """Reads a manifest that the loader made from `source`. Its problems point at `source`."""
        return self._read_made(manifest, self.origin_of(source))

    def _read_made(self, manifest: Json, origin: Origin) -> ApiObject:
        try:
            obj = self._reader.read_or_raise(manifest)
        except InvalidInput as error:
            placed = (replace(each, file=origin.file, line=origin.line) for each in error.problems)
            raise InvalidInput(placed) from None
        self._origins[obj] = origin
        return obj

    def pods(self) -> list[PodObject]:
        return [obj for obj in self.objects if isinstance(obj, PodObject)]

    def replace_objects(self, changes: Mapping[Any, ApiObject | None]) -> None:
        """Puts each new object in the place of an old one. `None` removes it."""
        for old, new in changes.items():
            origin = self._origins.pop(old)
            if new is not None:
                self._origins[new] = origin
        if changes:
            swapped = (changes.get(obj, obj) for obj in self.objects)
            self.objects = [obj for obj in swapped if obj is not None]

    def drop_duplicates(self) -> None:
        def warn(obj: ApiObject) -> None:
            message = "An object is given twice for the same time, and the later one counts"
            self.diagnostics.warn(message, obj.meta.key, self.origin_of(obj))

        kept = without_duplicates(self.objects, self.settings.start, warn)
        if made := [obj for obj in kept if obj not in self._origins]:
            origins = {obj.meta.key: origin for obj, origin in self._origins.items()}
            self._origins |= {obj: origins[obj.meta.key] for obj in made}
        self.objects = kept

    def apply_patches(self) -> None:
        """A dumped workload stays, so that its pods are rolled out as by a manifest over it."""
        if not self.patches:
            return
        latest = {obj.meta.key: obj for obj in sorted(self.objects, key=lambda o: -o.at_ms)}
        for patch in self.patches:
            target = latest.get(target_key(patch.body))
            if why := why_inapplicable(patch.body, target.manifest if target else None):
                self.diagnostics.fail(patch.origin, ("metadata", "name"), why, NOT_FOUND)
                continue
            assert target is not None
            manifest = strategic_merge(as_written(target.manifest), {"spec": patch.body["spec"]})
            patched = latest[target.meta.key] = self._read_made(manifest, patch.origin)
            if is_dumped(target.manifest):
                self.objects.append(patched)
            else:
                self.objects[self.objects.index(target)] = patched

    def set_scenario(self, manifest: Json) -> None:
        from simulation.loading.kubesim_kinds.scenario import read_settings

        origin = self.scenario.origin if self.scenario else Origin()
        self.scenario = Document(manifest, origin)
        self.settings = read_settings(manifest, Validation()) or self.settings

    def apply_defaults(self) -> None:
        """Fills in the Scenario from the settings that another simulator's config gave."""
        if self._default_spec:
            given = self.scenario.body if self.scenario else EMPTY_SCENARIO
            self.set_scenario(given | {"spec": self._default_spec | dig(given, "spec")})

    def copy_built_in_types(self) -> None:
        copies = missing_copies(self.objects, self.settings)
        self.objects += copies
        self._origins |= dict.fromkeys(copies, Origin())

    def price_machines(self) -> None:
        pricer = Pricer(self.objects, self.settings.pricing)
        changes = {}
        for obj in self.objects:
            try:
                if (priced := pricer.priced(obj)) is not obj:
                    changes[obj] = priced
            except InvalidInput as error:
                for each in error.problems:
                    path = parse_path(each.field)
                    self.diagnostics.fail(self.origin_of(obj), path, each.message, each.reason)
        self.diagnostics.raise_problems()
        self.replace_objects(changes)

    def to_scenario(self) -> Scenario:
        return Scenario(
            objects=as_they_will_stand(self._with_starts_before_zero(), self.settings.start),
            settings=self.settings,
            scheduler_config=self.scheduler_config,
            warnings=self.diagnostics.warnings(),
            not_simulated=self.diagnostics.not_simulated(),
            placed_warnings=self.diagnostics.placed_warnings(),
            skipped=dict(self.diagnostics.skipped),
            limits=self.limits,
            manifest=self.scenario.body if self.scenario else None,
        )

    def _with_starts_before_zero(self) -> tuple[ApiObject, ...]:
        """If a dumped pod started after time 0, shifts all start times back by the same amount."""
        starts = [pod.started_ms for pod in self.pods()]
        zero_ms = (self.settings.start - DEFAULT_START) // timedelta(milliseconds=1)
        zero_ms = max([zero_ms, *(start for start in starts if start is not None)])
        return tuple(
            copy_with(obj, started_ms=obj.started_ms - zero_ms)
            if zero_ms and isinstance(obj, PodObject) and obj.started_ms is not None
            else obj
            for obj in self.objects
        )

    def _named(self, body: Json) -> Json:
        metadata = dig(body, "metadata")
        prefix = metadata.get("generateName")
        if metadata.get("name") or not isinstance(prefix, str):
            return body
        digest = hashlib.sha256(f"{prefix}{len(self.objects)}".encode()).digest()
        suffix = "".join(_NAME_LETTERS[byte % len(_NAME_LETTERS)] for byte in digest[:5])
        return body | {"metadata": metadata | {"name": prefix + suffix}}

    def _check_is_first(self, document: Document) -> None:
        kind = document.body["kind"]
        if first := self._first_of_kind.get(kind):
            message = f"an input has at most one {kind}, and there is another at {first}"
            self.diagnostics.fail(document.origin, ("kind",), message, DUPLICATE)
        self._first_of_kind.setdefault(kind, document.origin)

    def _add_scenario(self, document: Document, validation: Validation) -> Json:
        from simulation.loading.kubesim_kinds.scenario import normalize_scenario, read_settings

        manifest = redacted(normalize_scenario(document.body))
        settings = read_settings(manifest, validation)
        if DEFAULTS in dig(manifest, "metadata", "annotations"):
            self._default_spec |= dig(manifest, "spec")
        else:
            self._check_is_first(document)
            self.scenario = Document(manifest, document.origin)
            self.settings = settings or self.settings
        return manifest

    def _add_scheduler_config(self, document: Document) -> Json:
        from simulation.loading.scheduler_config import read_scheduler_config

        self._check_is_first(document)
        manifest: Json = redacted(without_nulls(document.body))
        try:
            self.scheduler_config = read_scheduler_config(manifest)
        except InvalidInput as error:
            for each in error.problems:
                path = parse_path(each.field)
                self.diagnostics.fail(document.origin, path, each.message, each.reason)
        return manifest

    def _add_usage(self, metrics: Fields) -> None:
        metadata = metrics.child("metadata")
        key = (metadata.string("namespace"), metadata.required_string("name"))
        containers = self.usage.setdefault(key, {})
        for container in metrics.children("containers"):
            containers[container.string("name")] = read_amounts(container, "usage")
