"""The caller's overrides of a Scenario's settings."""

from dataclasses import replace

from simulation.model.errors import InvalidInput, Problem
from simulation.model.scenario import Settings
from simulation.model.times import Duration, parse_duration

# A seed is stored in a signed 64-bit column.
_SEEDS = range(-(2**63), 2**63)


def with_options(
    settings: Settings, *, scheduler: str | None, seed: int | None, until: Duration | None
) -> Settings:
    problems = []
    if scheduler is not None:
        settings = replace(settings, scheduler=scheduler)
    if seed is not None:
        if isinstance(seed, int) and seed in _SEEDS:
            settings = replace(settings, seed=seed)
        else:
            problems.append(Problem(f"{seed!r} is not a 64-bit whole number", field="seed"))
    if until is not None:
        try:
            settings = replace(settings, until_ms=parse_duration(until))
        except ValueError as error:
            problems.append(Problem(str(error), field="until"))
    if problems:
        raise InvalidInput(problems)
    return settings
