"""Runs a scenario in this process, showing progress."""

import simulation
from kubesimweb.cli.output import progress_bar, warn
from simulation.model.times import SECOND_MS, format_duration, parse_duration


def simulate(
    scenario: simulation.Scenario,
    *,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    at: str | None = None,
) -> simulation.Result:
    """With `at`, the run stops just after that time. It runs on to it, unless it has `until`."""
    run = simulation.Simulation(scenario, scheduler=scheduler, seed=seed, until=until)
    result = simulation.Result()
    with progress_bar() as show:
        for chunk in run:
            result.append(chunk)
            show(run.progress, f"{format_duration(run.now_ms // SECOND_MS * SECOND_MS)} simulated")
            if at is not None and run.now_ms > parse_duration(at):
                break
    if at is not None and run.now_ms < parse_duration(at):
        if run.scenario.settings.until_ms is None:
            return simulate(scenario, scheduler=scheduler, seed=seed, until=at)
        warn([f"{at} is after the run's until, so this is its end, {format_duration(run.now_ms)}"])
    return result
