"""Which revision the pods of a StatefulSet or a DaemonSet have."""

from collections.abc import Iterable
from itertools import count

from simulation.cluster.controllers.workloads.templates import (
    REVISION_HASH_LABEL,
    hash_of,
    is_from_dump,
    matches_template,
)
from simulation.cluster.core import Cluster, LivePod
from simulation.loading.applying.defaults import without_defaults
from simulation.loading.fields import dig
from simulation.model.objects import Json, OwnerRef
from simulation.model.pods import PodTemplate
from simulation.model.revisions import ControllerRevision
from simulation.model.workloads import StatefulSet, Workload


def revision_of(pod: LivePod) -> str:
    return pod.shape.labels.get(REVISION_HASH_LABEL, "")


class ControllerRevisions:
    """`latest` is the label of new pods. An earlier template gets its old label again."""

    def __init__(self, prefix: str = "") -> None:
        self.latest = ""
        self._prefix = prefix
        self._bare_template: Json = {}
        # By our own hash: each template, with its label and the others that dumped pods have.
        self._revisions: dict[str, tuple[Json, list[str]]] = {}
        self._up_to_date: list[str] = []
        # By label: the templates of a dump's ControllerRevisions.
        self.dumped_templates: dict[str, PodTemplate] = {}
        # By label: the manifest of a dumped pod whose template is not known.
        self._unexplained: dict[str, Json] = {}

    def is_latest(self, pod: LivePod) -> bool:
        return revision_of(pod) in self._up_to_date

    def put(self, workload: Workload) -> bool:
        """Take the workload's template as the latest, and say whether that is a change."""
        before, bare_template = self.latest, without_defaults(workload.template.manifest)
        if bare_template != self._bare_template:
            self._bare_template, self._up_to_date = bare_template, self._labels_of(bare_template)
            # A rollback finds the dumped pods that the rollout had not yet replaced.
            self._claim(self._fitting(workload))
        return self.latest != before

    def match_dumped_pods(
        self, workload: Workload, pods: Iterable[LivePod], cluster: Cluster
    ) -> None:
        """Work out which template each dumped pod has."""
        meta = workload.meta
        history = cluster.store.owned(
            "ControllerRevision", meta.namespace, OwnerRef(meta.kind, meta.name)
        )
        for each in history:
            if isinstance(each, ControllerRevision) and each.template:
                self.dumped_templates[each.label] = each.template
                self._labels_of(without_defaults(each.template.manifest)).insert(0, each.label)
        by_age = sorted(pods, key=lambda pod: (pod.started_ms is None, pod.started_ms or 0))
        self._unexplained = {
            revision_of(pod): pod.blueprint.manifest
            for pod in by_age
            if revision_of(pod) not in self.dumped_templates
        }
        labels = self._fitting(workload)
        status, differs = dig(workload.manifest, "status"), False
        if isinstance(stated := status.get("updateRevision"), str) and stated and by_age:
            differs, labels = stated in self._unexplained and stated not in labels, [stated]
        elif _none_is_updated(status):
            labels = []
        elif differs := bool(self._unexplained) and not labels and is_from_dump(workload):
            labels = [each for each in map(revision_of, by_age) if each in self._unexplained][-1:]
        if differs:
            cluster.reports.warn(
                "Some dumped pods differ from their owner's template, as a webhook can make them, "
                "and are taken to be up to date. To roll out a change, give it beside the dump",
                meta.key,
            )
        self._claim(labels)

    def _labels_of(self, bare_template: Json) -> list[str]:
        for collisions in count():
            digest = hash_of(bare_template, collisions)
            new = (bare_template, [self._prefix + digest])
            template, labels = self._revisions.setdefault(digest, new)
            if template == bare_template:
                break
        return labels

    def _fitting(self, workload: Workload) -> list[str]:
        """The labels of the unexplained pods that have all that the latest template asks for."""
        claim_templates = workload.claim_templates if isinstance(workload, StatefulSet) else ()
        claims = [each["metadata"]["name"] for each in claim_templates]
        pods = self._unexplained.items()
        return [label for label, pod in pods if matches_template(self._bare_template, pod, claims)]

    def _claim(self, labels: list[str]) -> None:
        """Dumped pods with these labels have the latest template."""
        for label in labels:
            self._unexplained.pop(label, None)
        self._up_to_date[:0] = filter(None, reversed(labels))
        if "" in labels:
            self._up_to_date.append("")
        self.latest = self._up_to_date[0]


def _none_is_updated(status: Json) -> bool:
    """A DaemonSet's status leaves `updatedNumberScheduled` out where it is 0."""
    is_whole = "observedGeneration" in status and "currentNumberScheduled" in status
    return is_whole and not status.get("updatedNumberScheduled")
