"""The identity of a StatefulSet's pods: each one's name, labels and claims."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.storage.volumes import Volumes
from simulation.cluster.controllers.workloads.templates import REVISION_HASH_LABEL
from simulation.cluster.core import LivePod
from simulation.cluster.core.claims import CLAIM
from simulation.cluster.core.skipping import skip_always
from simulation.model.objects import Json, merge_patch, object_key
from simulation.model.pods import PodTemplate
from simulation.model.selectors import Selector

if TYPE_CHECKING:
    from simulation.cluster.controllers.workloads.stateful_set import StatefulSetController

_LONGEST_LABEL = 63


class StatefulPods:
    def __init__(self, owner: StatefulSetController) -> None:
        self._owner = owner
        self._cluster = owner.cluster
        self._prefix = f"{owner.obj.meta.name}-"
        # The ordinals whose claims are deleted with the StatefulSet.
        self._deleted_with_owner: dict[int, None] = {}
        self._same_name: LivePod | None = None

    def ordinal(self, pod: LivePod) -> int | None:
        digits = pod.name[len(self._prefix) :]
        return int(digits) if pod.name.startswith(self._prefix) and digits.isdecimal() else None

    def create(self, ordinal: int, template: PodTemplate) -> bool:
        """Make a pod, after its claims. If either is refused, the owner is woken to try again."""
        owner, name = self._owner, f"{self._prefix}{ordinal}"
        if same_name := self._cluster.pods.by_key.get(f"{owner.namespace}/{name}"):
            self._wait_for(same_name)
            return False
        if len(revision := template.labels[REVISION_HASH_LABEL]) > _LONGEST_LABEL:
            fault = f'Invalid value: "{revision}": must be no more than {_LONGEST_LABEL} characters'
            owner.note_refusal("pods", name, f'Pod "{name}" is invalid: metadata.labels: {fault}')
            return False
        self.apply_retention(ordinal)
        volumes = []
        for claim, claim_name in self._claims(ordinal):
            try:
                self._cluster.component(Volumes).ensure_claim(
                    claim, owner.namespace, claim_name, None
                )
            except Refused as refused:
                owner.note_refusal("persistentvolumeclaims", claim_name, str(refused))
                return False
            source = {"claimName": claim_name}
            volumes.append({"name": claim["metadata"]["name"], "persistentVolumeClaim": source})
        spec: Json = {"hostname": name}
        if owner.obj.service_name:
            spec["subdomain"] = owner.obj.service_name
        if volumes:
            taken = [each["name"] for each in volumes]
            written = template.manifest["spec"].get("volumes") or ()
            spec["volumes"] = volumes + [each for each in written if each.get("name") not in taken]
        labels = {
            "statefulset.kubernetes.io/pod-name": name,
            "apps.kubernetes.io/pod-index": str(ordinal),
        }
        patch = {"metadata": {"labels": labels}, "spec": spec}
        return owner.create(template, name, patch) is not None

    def claim_for_adopted(self, ordinal: int, pod: LivePod) -> None:
        """A dump may lack the claims of a pod that runs. They are wherever the pod is."""
        for claim, name in self._claims(ordinal):
            with suppress(Refused):
                self._cluster.component(Volumes).ensure_claim(
                    claim, self._owner.namespace, name, pod
                )

    def delete_claims(self, ordinal: int) -> None:
        for _, name in self._claims(ordinal):
            self._cluster.store.delete(object_key(CLAIM, self._owner.namespace, name))

    def apply_retention(self, ordinal: int) -> None:
        """As upstream, the policy covers only claims that have a pod, and not ones left earlier."""
        if self._owner.obj.delete_claims_when_deleted:
            self._deleted_with_owner[ordinal] = None
        else:
            self._deleted_with_owner.pop(ordinal, None)

    def delete_claims_except(self, in_use: Container[int]) -> None:
        for ordinal in self._deleted_with_owner:
            if ordinal not in in_use:
                self.delete_claims(ordinal)

    def _wait_for(self, same_name: LivePod) -> None:
        """Most often it is a pod of an earlier StatefulSet of this name, on its way out."""
        owner, informer = self._owner, self._cluster.informer
        if self._same_name is None:
            informer.watch(owner.namespace, Selector(), self._pod_changed, skip_always)
        self._same_name = same_name
        owner.note_refusal("pods", same_name.name, f'pods "{same_name.name}" already exists')

    def _pod_changed(self, pod: LivePod, _change: int) -> None:
        if pod is self._same_name and pod.gone:
            self._same_name = None
            self._cluster.informer.unwatch(self._owner.namespace, Selector(), self._pod_changed)
            self._owner.wake()

    def _claims(self, ordinal: int) -> Iterator[tuple[Json, str]]:
        obj = self._owner.obj
        for claim in obj.claim_templates:
            labels = obj.manifest["spec"]["selector"].get("matchLabels") or {}
            labelled = merge_patch(claim, {"metadata": {"labels": labels}})
            yield labelled, f"{claim['metadata']['name']}-{self._prefix}{ordinal}"
