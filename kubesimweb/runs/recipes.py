"""How a run's input is put together, at once if it is small and otherwise by a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from kubesimweb.common.status import Refusal
from kubesimweb.inputs import reading
from kubesimweb.inputs.sealing import seal, unseal
from kubesimweb.runs.models import Run, RunInput
from simulation import Scenario, Source
from simulation.change import Change
from simulation.change.manifests import with_warnings
from simulation.loading import export, freeze, thaw


@dataclass(frozen=True)
class Recipe:
    """Files, or with a frozen `base` the changes to it: files, pools' counts and events.

    `not_simulated` are the warnings that a saved input got. It no longer holds the objects that
    some of them name, but its runs still lack what those would have done. `until` is the run's
    option, on which the number of its pods depends.
    """

    sources: Sequence[Source] = ()
    base: bytes | None = None
    pools: Mapping[str, int] = field(default_factory=dict)
    events: Sequence[dict[str, Any]] = ()
    not_simulated: Sequence[str] = ()
    until: str | None = None

    def build(self) -> Scenario:
        load = partial(reading.load, until=self.until)
        if self.base is None:
            return with_warnings(load(self.sources), self.not_simulated)
        base, manifests = thaw(self.base), []
        if self.sources:
            # Loaded alone, their problems come with file and line.
            base = with_warnings(base, load(self.sources, partial=True).not_simulated)
            manifests = reading.documents(self.sources)
        return Change(manifests, pools=self.pools, events=self.events).apply(base, load)

    def seal(self) -> bytes:
        return seal(**vars(self))

    @classmethod
    def unseal(cls, sealed: bytes) -> Self:
        sources, more = unseal(sealed)
        return cls(sources, **more)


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
