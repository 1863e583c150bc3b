"""How long a pod runs and what it uses, by its manifest and the Scenario's `behaviors`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simulation.cluster.kubelet.images import canonical_name
from simulation.cluster.kubelet.steps import PodStep, StepKind
from simulation.model.pods import Container, PodSpec, RestartPolicy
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

    def runtimes(self, spec: PodSpec, default_ms: int | None) -> list[int | None]:
        """Each container's runtime. The manifest overrides `behaviors`."""
        written_ms = spec.runtime_ms
        if written_ms is None and spec.phases:
            written_ms = sum(phase.duration_ms for phase in spec.phases)
        pairs = list(zip(spec.containers, self.containers, strict=True))
        given = [b.runtime_ms for c, b in pairs if c.role == "main" and b.runtime_ms is not None]
        if given and restart_policy(spec, True) != "Always":
            default_ms = max(given)  # A pod that has a runtime ends, whichever container it is for.

        def runtime_ms(container: Container, own: Behavior) -> int | None:
            if container.role == "main" and written_ms is not None:
                return written_ms
            if own.runtime_ms is not None:
                return own.runtime_ms
            return {"main": default_ms, "init": 0, "sidecar": None}[container.role]

        return [runtime_ms(container, own) for container, own in pairs]

    def usage_steps(self, spec: PodSpec) -> tuple[PodStep, ...]:
        if not spec.phases:
            usage = self.pod_wide.usage
            return () if usage is None else (PodStep(0, StepKind.SET_USAGE, usage),)
        steps, at_ms = [], 0
        for phase in spec.phases:
            if phase.duration_ms:
                steps.append(PodStep(at_ms, StepKind.SET_USAGE, phase.usage))
                at_ms += phase.duration_ms
        return tuple(steps)


def restart_policy(spec: PodSpec, has_runtime: bool) -> RestartPolicy:
    return spec.restart_policy or ("Never" if has_runtime and not spec.shape.owner else "Always")


def restarts(policy: RestartPolicy, exit_code: int) -> bool:
    return policy == "Always" or (policy == "OnFailure" and exit_code != 0)


class Behaviors:
    def __init__(self, entries: Sequence[Behavior]) -> None:
        self._entries = entries
        self._used: set[int] = set()

    def matching(self, spec: PodSpec) -> dict[int, list[int]]:
        """By the number of each entry that applies, the containers that it is about."""
        shape = spec.shape
        return {
            number: indexes
            for number, entry in enumerate(self._entries)
            if entry.namespace in (None, shape.namespace)
            and (entry.selector is None or entry.selector.matches(shape.labels))
            and (indexes := _container_indexes(entry, spec))
        }

    def of(self, spec: PodSpec) -> PodBehavior:
        self._used.update(matching := self.matching(spec))
        matched = [(self._entries[number], indexes) for number, indexes in matching.items()]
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
