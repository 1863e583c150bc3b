"""The history of a StatefulSet or a DaemonSet, as a dump has it."""

from dataclasses import dataclass

from simulation.model.objects import ApiObject
from simulation.model.pods import PodTemplate


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ControllerRevision(ApiObject):
    """`label` is the `controller-revision-hash` of the pods that were made from `template`.

    Operators keep revisions too, which have no template.
    """

    label: str
    template: PodTemplate | None
