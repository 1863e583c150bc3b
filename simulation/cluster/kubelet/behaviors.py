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
    """`shutdown` and `usage` are read from `pod_wide`, and the rest from `containers`.

    `usage_index` is the index of the container that the usage was given for, if an image named one.
    """

    pod_wide: Behavior
    containers: tuple[Behavior, ...]
    usage_index: int | None = None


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
                and (indexes := _container_indexes(entry, spec))
            ):
                self._used.add(number)
                matched.append((entry, indexes))
        if not matched:
            return PodBehavior(_NOTHING_SET, (_NOTHING_SET,) * len(spec.containers))

        usage_index = None
        for entry, indexes in matched:
            if entry.usage is not None:
                usage_index = indexes[0] if entry.image else None
        containers = tuple(
            _merged(entry for entry, indexes in matched if index in indexes)
            for index in range(len(spec.containers))
        )
        return PodBehavior(_merged(entry for entry, _ in matched), containers, usage_index)

    def unused(self) -> list[str]:
        """Names the entries that no pod has matched, which is most often a typing mistake."""
        return [
            f"behaviors[{number}] ({_describe(entry)})"
            for number, entry in enumerate(self._entries)
            if number not in self._used
        ]


def _container_indexes(entry: Behavior, spec: PodSpec) -> list[int]:
    """The containers that an entry is about: those that match, and main ones if there are any."""
    image = entry.image and canonical_name(entry.image)
    having = [
        index
        for index, container in enumerate(spec.containers)
        if not image or canonical_name(container.image) == image
    ]
    return [index for index in having if spec.containers[index].role == "main"] or having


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
