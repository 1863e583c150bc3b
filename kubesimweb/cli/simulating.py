"""Runs a scenario in this process, showing progress."""

import simulation
from kubesimweb.cli.output import progress_bar
from simulation.model.times import SECOND_MS, format_duration, parse_duration


def simulate(
    scenario: simulation.Scenario,
    *,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    at: str | None = None,
) -> simulation.Result:
    """With `at`, stop once that instant is over: nothing later can change it."""
    run = simulation.Simulation(scenario, scheduler=scheduler, seed=seed, until=until)
    result = simulation.Result()
    with progress_bar() as show:
        for chunk in run:
            result.append(chunk)
            show(run.progress, f"{format_duration(run.now_ms // SECOND_MS * SECOND_MS)} simulated")
            if at is not None and run.now_ms > parse_duration(at):
                break
    return result
