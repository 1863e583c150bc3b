"""Finds the Scenario's `behaviors` that apply to a pod, and to each of its containers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simulation.cluster.kubelet.images import canonical_name
from simulation.model.pods import PodSpec
from simulation.model.scenario import Behavior

_FIELDS = ("startup_ms", "shutdown_ms", "runtime_ms", "exit_code", "unhealthy_after_ms", "usage")
_NOTHING_SET = Behavior()


@dataclass(frozen=True, slots=True)
class PodBehavior:
    """`shutdown` and `usage` are the whole pod's, and the rest are each container's.

    `user` is the place of the container that the usage was given for, if an image named one.
    """

    whole: Behavior
    containers: tuple[Behavior, ...]
    user: int | None = None


class Behaviors:
    def __init__(self, entries: Sequence[Behavior]) -> None:
        self._entries = entries
        self._used: set[int] = set()

    def of(self, spec: PodSpec) -> PodBehavior:
        shape = spec.shape
        matched: list[tuple[Behavior, list[int]]] = []
        for number, entry in enumerate(self._entries):
            if (
                entry.namespace in (None, shape.namespace)
                and (entry.selector is None or entry.selector.matches(shape.labels))
                and (places := _places(entry, spec))
            ):
                self._used.add(number)
                matched.append((entry, places))
        if not matched:
            return PodBehavior(_NOTHING_SET, (_NOTHING_SET,) * len(spec.containers))

        user = None
        for entry, places in matched:
            if entry.usage is not None:
                user = places[0] if entry.image else None
        containers = tuple(
            _merged(entry for entry, places in matched if place in places)
            for place in range(len(spec.containers))
        )
        return PodBehavior(_merged(entry for entry, _ in matched), containers, user)

    def unused(self) -> list[str]:
        """Names the entries that no pod has matched, which is most often a slip."""
        return [
            f"behaviors[{number}] ({_describe(entry)})"
            for number, entry in enumerate(self._entries)
            if number not in self._used
        ]


def _places(entry: Behavior, spec: PodSpec) -> list[int]:
    """An init container that shares the application's image is not what the image means."""
    image = entry.image and canonical_name(entry.image)
    having = [
        place
        for place, container in enumerate(spec.containers)
        if not image or canonical_name(container.image) == image
    ]
    return [place for place in having if spec.containers[place].role == "main"] or having


def _merged(entries: Iterable[Behavior]) -> Behavior:
    """Later entries win, field by field."""
    return Behavior(
        **{
            field: value
            for entry in entries
            for field in _FIELDS
            if (value := getattr(entry, field)) is not None
        }
    )


def _describe(entry: Behavior) -> str:
    parts = {"selector": entry.selector, "image": entry.image, "namespace": entry.namespace}
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value) or "every pod"
