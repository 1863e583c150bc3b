"""A brief run of an input, since only the scheduler can say whether its pods fit together."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from typing_extensions import TypedDict

from simulation import InvalidInput, Result, Scenario, Simulation, SimulationError
from simulation.loading.capacity import capacity_of

# A web process does this while the user types. Steps are bounded by work, but making nodes is not.
_STEPS = 3
_MOST_NODES = 2000
_MOST_REPORTED = 50


class TrialRun(TypedDict):
    """`stuck` and `warnings` are as of `until_seconds`, which is the run's end if it `finished`.

    No node fails in it. `warnings` has only those that the preview lacks, or why it failed.
    `complete` is false if the run leaves out something that would change its figures.
    `unmet` has the expectations that fail. Only a whole run, with no event left out, has any.
    """

    finished: bool
    until_seconds: float
    complete: bool | None
    stuck: list[str]
    unmet: list[str]
    warnings: list[str]


def try_briefly(scenario: Scenario, known_warnings: Collection[str]) -> TrialRun | None:
    if capacity_of(scenario)["most_nodes"] > _MOST_NODES:
        return None
    # What an outage does is the question that a run answers, and no fault of the input.
    events = tuple(e for e in scenario.settings.events if e.action not in ("fail", "recover"))
    try:
        run = Simulation(replace(scenario, settings=replace(scenario.settings, events=events)))
        summary = Result(list(islice(run, _STEPS))).summary().to_dict()
    except (InvalidInput, SimulationError) as error:
        failure = f"A run would fail: {error}"
        return TrialRun(
            finished=False, until_seconds=0, complete=None, stuck=[], unmet=[], warnings=[failure]
        )
    arisen = [text for text in summary["warnings"] if text not in known_warnings]
    mishaps = {
        "Out-of-memory kills": summary["disruptions"]["oom_kills"],
        "Failed pods": summary["pods"]["failed"],
    }
    arisen[:0] = (f"{what}: {count:,}" for what, count in mishaps.items() if count)
    is_whole = run.done and len(events) == len(scenario.settings.events)
    return TrialRun(
        finished=run.done,
        until_seconds=run.now_ms / 1000,
        complete=summary["complete"],
        stuck=[each["text"] for each in summary["stuck"][:_MOST_REPORTED]],
        unmet=[e["text"] for e in summary["expectations"] if is_whole and not e["passed"]],
        warnings=arisen[:_MOST_REPORTED],
    )
