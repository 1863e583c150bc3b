"""Admits and parses each template once, into a blueprint that its pods share."""

from collections import defaultdict

from simulation.cluster.admission import Admission, Admitted
from simulation.cluster.core.informer import PodInformer
from simulation.cluster.core.live import Blueprint, PodOwner
from simulation.cluster.core.packed_resources import ResourcePacker
from simulation.cluster.core.signal import Signal
from simulation.journal import JournalWriter
from simulation.loading import read_pod_spec, read_sibling, read_variant
from simulation.model.objects import Json, merge_patch
from simulation.model.pods import PodTemplate


class Blueprints:
    def __init__(
        self,
        admission: Admission,
        journal: JournalWriter,
        packer: ResourcePacker,
        informer: PodInformer,
    ) -> None:
        self._admission = admission
        self._journal = journal
        self._packer = packer
        self._informer = informer
        self._shared: defaultdict[PodOwner | None, dict[Admitted, Blueprint]] = defaultdict(dict)
        self._of_owner: defaultdict[PodOwner | None, list[Blueprint]] = defaultdict(list)
        self._bases: dict[tuple[Admitted, str], int] = {}
        self.on_forget: Signal[Blueprint] = Signal()
        self._adopted: dict[tuple[Blueprint, PodOwner | None], Blueprint] = {}

    def admit(
        self, template: PodTemplate, owner: PodOwner | None, patch: Json | None = None
    ) -> Blueprint:
        """The blueprint for a pod that is made now. Raises Refused."""
        admission, source = self._admission, (owner and template.like) or template
        admitted = admission.admitted.get(source) or admission.admit(source)
        shared = self._shared[owner].get(admitted)
        if shared is None:
            if owner and template.like:
                shared = self._make_like(template, admitted, owner)
            else:
                shared = self._make(template, admitted, owner)
            self._shared[owner][admitted] = shared
        if not patch:
            return shared
        manifest = merge_patch(shared.manifest, patch)
        patch_value = self._journal.value(patch)
        spec = read_variant(shared.spec, manifest, patch)
        size = self._packer.size(spec.shape.requests)
        return self._index(
            Blueprint(template, patch, manifest, spec, size, shared.value, patch_value), owner
        )

    def with_owner(self, blueprint: Blueprint, owner: PodOwner | None) -> Blueprint:
        """The same pod under another owner. It is not admitted again."""
        key = (blueprint, owner)
        if key not in self._adopted:
            admitted = Admitted(blueprint.manifest, blueprint.spec)
            self._adopted[key] = self._make(blueprint.template, admitted, owner)
        return self._adopted[key]

    def edited(self, blueprint: Blueprint, manifest: Json, owner: PodOwner | None) -> Blueprint:
        """The blueprint of a pod whose admitted manifest has been changed."""
        return self._make(blueprint.template, Admitted(manifest, read_pod_spec(manifest)), owner)

    def forget(self, owner: PodOwner) -> None:
        """Free what was kept for an owner that has gone with all its pods, and its templates.

        A month of CronJobs would otherwise keep a blueprint and a controller for every Job.
        """
        self._shared.pop(owner, None)
        for blueprint in self._of_owner.pop(owner, ()):
            self._informer.remove(blueprint)
            if not blueprint.template.like:
                self._admission.forget(blueprint.template)
            self.on_forget.notify(blueprint)

    def _make(self, template: PodTemplate, admitted: Admitted, owner: PodOwner | None) -> Blueprint:
        spec, value = admitted.spec, self._store(admitted, owner)
        size = self._packer.size(spec.shape.requests)
        return self._index(Blueprint(template, None, admitted.manifest, spec, size, value), owner)

    def _make_like(self, template: PodTemplate, like: Admitted, owner: PodOwner) -> Blueprint:
        """The journal gets only the template's own metadata."""
        key = like, owner.workload
        if (base := self._bases.get(key)) is None:
            base = self._bases[key] = self._store(like, owner)
        value = self._journal.unique_value({"manifest": {"metadata": template.own_metadata}}, base)
        manifest = template.manifest | {"spec": like.manifest["spec"]}
        spec = read_sibling(like.spec, manifest)
        size = self._packer.size(spec.shape.requests)
        return self._index(Blueprint(template, None, manifest, spec, size, value), owner)

    def _store(self, admitted: Admitted, owner: PodOwner | None) -> int:
        spec = admitted.spec
        entry = {
            "manifest": admitted.manifest,
            "workload": owner.workload if owner else None,
            "requests": dict(spec.shape.requests),
            "limits": dict(spec.limits),
            "gpu_milli": spec.shape.gpu_milli,
            "priority": spec.shape.priority,
            "qos": spec.qos,
            "service": bool(owner and owner.keeps_pods_ready),
        }
        return self._journal.unique_value(entry)

    def _index(self, blueprint: Blueprint, owner: PodOwner | None) -> Blueprint:
        blueprint.has_start_watchers = owner is not None and owner.watches_starts
        self._informer.add(blueprint, is_owned=owner is not None)
        self._of_owner[owner].append(blueprint)
        return blueprint
