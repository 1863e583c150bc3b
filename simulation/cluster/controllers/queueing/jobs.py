"""What passes between Kueue and the controller of a job, whatever the job's kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.pods import PodTemplate


class PodSet(NamedTuple):
    """Pods that are alike and run at once. With a `min_count`, fewer may be admitted."""

    name: str
    count: int  # type: ignore[assignment]
    template: PodTemplate
    min_count: int | None = None


@dataclass(frozen=True, slots=True)
class Placement:
    """How many pods of a pod set to run, and where.

    `patch` is a merge patch of their spec, with the flavors' node labels and tolerations.
    """

    count: int
    patch: Json = field(default_factory=dict)
    # The patched spec of each spec that was met, by its id. The original is kept alive with it.
    _specs: dict[int, tuple[Json, Json]] = field(default_factory=dict, compare=False, repr=False)
    _kept: dict[PodTemplate, PodTemplate] = field(default_factory=dict, compare=False, repr=False)

    def apply(self, template: PodTemplate, *, keep: bool = False) -> PodTemplate:
        """Templates that share a spec go on sharing one, so that it is parsed only once.

        With `keep`, the next call for that template gives the very same.
        """
        if not self.patch:
            return template
        if template in self._kept:
            return self._kept[template]
        spec = template.manifest["spec"]
        if id(spec) not in self._specs:
            self._specs[id(spec)] = spec, merge_patch(spec, self.patch)
        placed = PodTemplate({**template.manifest, "spec": self._specs[id(spec)][1]})
        if keep:
            self._kept[template] = placed
        return placed


class QueuedJob(Protocol):
    """A job's side. It makes no pods until `run` is called, whatever its own `suspend` says.

    Its queue and its WorkloadPriorityClass are in the labels of `obj`. Both calls have a placement
    for each pod set, in order. The job gets to sync between any two of them.
    """

    @property
    def obj(self) -> ApiObject: ...

    def pod_sets(self) -> Sequence[PodSet]:
        """As the object has them, before any placement."""

    def run(self, placements: Sequence[Placement]) -> None:
        """It is admitted. For a job that a dump shows running, this comes during `submit`."""

    def suspend(self, placements: Sequence[Placement]) -> None:
        """It is evicted, and must delete its pods. The placements undo a dump's flavors."""


class Submission(Protocol):
    """Kueue's side. Repeating a call is harmless, and so is any call after the last two."""

    def update(self) -> None:
        """The job's object has changed. If its pod sets have, it is queued again."""

    def set_pods_ready(self, ready: bool) -> None:
        """Whether every pod that was admitted is ready, or has succeeded."""

    def reclaim(self, counts: Mapping[str, int]) -> None:
        """How many pods of each pod set, in all, it will never need again."""

    def finish(self, *, succeeded: bool) -> None: ...

    def withdraw(self) -> None:
        """The job was deleted."""
