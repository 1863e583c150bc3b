"""How a run's input is put together, at once if it is small and otherwise by a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from kubesimweb.common.status import Refusal
from kubesimweb.inputs import reading
from kubesimweb.inputs.sealing import seal, unseal
from kubesimweb.runs import overlay
from kubesimweb.runs.models import Run, RunInput
from simulation import Scenario, Source
from simulation.loading import export, freeze, thaw


@dataclass(frozen=True)
class Recipe:
    """Files, or with a frozen `base` the changes to it: files, pools' counts and events.

    `not_simulated` are the warnings that a saved input got. It no longer holds the objects that
    some of them name, but its runs still lack what those would have done.
    """

    sources: Sequence[Source] = ()
    base: bytes | None = None
    pools: Mapping[str, int] = field(default_factory=dict)
    events: Sequence[dict[str, Any]] = ()
    not_simulated: Sequence[str] = ()

    def build(self) -> Scenario:
        if self.base is None:
            return _also_warning(reading.load(self.sources), self.not_simulated)
        base = thaw(self.base)
        changed = overlay.changed(base, self.sources, self.pools, self.events)
        # What was skipped or inferred at the first reading leaves no trace in the objects.
        return _also_warning(changed, base.warnings)

    def seal(self) -> bytes:
        return seal(**vars(self))

    @classmethod
    def unseal(cls, sealed: bytes) -> Self:
        sources, more = unseal(sealed)
        return cls(sources, **more)


def _also_warning(scenario: Scenario, earlier: Sequence[str]) -> Scenario:
    def gist(warning: str) -> str:
        return warning.partition(" (")[0]  # What follows says which objects it concerns.

    given = set(map(gist, scenario.warnings))
    missing = [warning for warning in earlier if gist(warning) not in given]
    return replace(scenario, warnings=(*scenario.warnings, *missing))


def prepare_input(recipe: Recipe, *, base_size_bytes: int = 0) -> RunInput:
    """An input that is not saved yet. Raises InvalidInput, unless it is left to a worker."""
    size_bytes = base_size_bytes + reading.size_of(recipe.sources)
    if reading.is_small(size_bytes):
        return RunInput(size_bytes=size_bytes, **frozen_fields(recipe.build()))
    return RunInput(size_bytes=size_bytes, sealed=recipe.seal())


def frozen_fields(scenario: Scenario) -> dict[str, Any]:
    settings = scenario.settings
    return {
        "frozen": freeze(scenario),
        "sealed": None,
        "scheduler": settings.scheduler,
        "seed": settings.seed,
        "until_ms": settings.until_ms,
    }


def frozen_bytes(run_input: RunInput) -> bytes:
    if run_input.frozen is None:
        raise Refusal(409, "No worker has read this run's input, so there is no copy of it.")
    return bytes(run_input.frozen)


def exported_input(run: Run) -> str:
    """One YAML file that reproduces the run, its options included."""
    scenario = thaw(frozen_bytes(run.input))
    options = {"scheduler": run.scheduler or None, "seed": run.seed, "until_ms": run.until_ms}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    return export(replace(scenario, settings=replace(scenario.settings, **given)))
