"""Which revision the pods of a StatefulSet or a DaemonSet have."""

from collections.abc import Callable, Iterable
from itertools import count

from simulation.cluster.controllers.workloads.templates import (
    REVISION_HASH_LABEL,
    hash_of,
    is_from_dump,
    matches_template,
)
from simulation.cluster.core import LivePod
from simulation.loading.applying.defaults import without_defaults
from simulation.model.objects import Json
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

    def is_latest(self, pod: LivePod) -> bool:
        return revision_of(pod) in self._up_to_date

    def put(self, workload: Workload) -> bool:
        """Take the workload's template as the latest, and say whether that is a change."""
        before, self._bare_template = self.latest, without_defaults(workload.template.manifest)
        for collisions in count():
            digest = hash_of(self._bare_template, collisions)
            new = (self._bare_template, [self._prefix + digest])
            template, self._up_to_date = self._revisions.setdefault(digest, new)
            if template == self._bare_template:
                break
        self.latest = self._up_to_date[0]
        return self.latest != before

    def match_dumped_pods(
        self, workload: Workload, pods: Iterable[LivePod], warn: Callable[[str, str], None]
    ) -> None:
        """Work out which dumped pods have the template, since a dump has no ControllerRevisions."""
        by_age = sorted(pods, key=lambda pod: (pod.started_ms is None, pod.started_ms or 0))
        newest = {revision_of(pod): pod for pod in by_age}
        if not newest:
            return
        claim_templates = workload.claim_templates if isinstance(workload, StatefulSet) else ()
        claims = [each["metadata"]["name"] for each in claim_templates]
        labels = [
            label
            for label, pod in newest.items()
            if matches_template(self._bare_template, pod.blueprint.manifest, claims)
        ]
        stated = (workload.manifest.get("status") or {}).get("updateRevision")
        if isinstance(stated, str) and stated:
            differs, labels = stated in newest and stated not in labels, [stated]
        elif differs := not labels and is_from_dump(workload):
            labels = [revision_of(by_age[-1])]
        if differs:
            warn(
                "Some dumped pods differ from their owner's template, as a webhook can make them, "
                "and are taken to be up to date. To roll out a change, give it beside the dump",
                workload.meta.key,
            )
        self._up_to_date[:0] = filter(None, reversed(labels))
        if "" in labels:
            self._up_to_date.append("")
        self.latest = self._up_to_date[0]
