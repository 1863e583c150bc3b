"""The scenarios that a study is asked about."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from simulation.change.lookup import pools_of
from simulation.change.manifests import Loader
from simulation.engine import with_options
from simulation.loading import with_nodes_folded
from simulation.loading.sizes import check_run_size
from simulation.model.scenario import Scenario
from simulation.model.times import Duration
from simulation.scheduler.catalogue import scheduler_named


@dataclass(frozen=True)
class StudyInput:
    """Where there are alternatives, `choices` names this one's cluster and workload.

    `load` is the loader that read it. A Change that holds the user's text must be given it.
    """

    scenario: Scenario
    choices: Mapping[str, str] = field(default_factory=dict)
    load: Loader | None = None


def with_overrides(
    scenario: Scenario, *, scheduler: str | None, seed: int | None, until: Duration | None
) -> Scenario:
    """Raises InvalidInput for a bad option now, before any run has started."""
    settings = with_options(scenario.settings, scheduler=scheduler, seed=seed, until=until)
    scheduler_named(settings.scheduler)
    scenario = replace(scenario, settings=settings)
    check_run_size(scenario)
    return scenario


def with_pools(scenario: Scenario) -> Scenario:
    """Only a pool can be resized, so Nodes are grouped into pools, unless somebody wrote one."""
    is_dump = all(pool.nodes for pool in pools_of(scenario).values())
    return with_nodes_folded(scenario) if is_dump else scenario
