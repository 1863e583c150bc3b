"""Running a scenario to its end, and the result."""

from collections.abc import Iterable

from simulation.engine import Simulation, Submitter
from simulation.explaining import Explanation, explain_recorded
from simulation.model.scenario import Scenario
from simulation.model.times import Duration
from simulation.results import RunView


class Result(RunView):
    """Everything that a run's journal can tell."""

    def explain(self, pod: str, at: Duration | None = None) -> Explanation:
        """Why the pod (`name` or `namespace/name`) is where it is, or is pending.

        For a workload (`kind/name` or `namespace/kind/name`), it is the pod that has waited the
        longest, or else the newest.
        """
        return explain_recorded(self, pod, at)


def run(
    scenario: Scenario,
    *,
    scheduler: str | None = None,
    seed: int | None = None,
    until: Duration | None = None,
    submitters: Iterable[Submitter] = (),
) -> Result:
    """Simulate the scenario. The options override those of its Scenario document."""
    return Result(
        Simulation(scenario, scheduler=scheduler, seed=seed, until=until, submitters=submitters)
    )
