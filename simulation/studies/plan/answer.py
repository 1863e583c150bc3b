"""A plan's answer. `run` is the id of a run on a server, and otherwise `None`."""

from typing import Literal

from typing_extensions import TypedDict

from simulation.model.caveats import Caveats

Minimum = Literal["proven", "local"]
Survive = Literal["node", "zone"]


class PlanTrial(TypedDict):
    """One run. `case` is what it loses, if anything. `passed` is `None` until it has finished."""

    count: int
    case: str | None
    run: int | None
    passed: bool | None
    failures: list[str]
    cost: float | None
    wait_p95_seconds: float | None
    pending: int | None
    lost: int | None


class PlanCandidate(TypedDict):
    """`cost_per_hour` is that of the whole cluster with `count` nodes in this pool."""

    pool: str
    sentence: str
    count: int | None
    cost_per_hour: float | None
    lower_bound: int | None
    minimum: Minimum | None
    limit: str | None
    one_fewer: PlanTrial | None
    trials: list[PlanTrial]


class Plan(Caveats):
    """`pool` and the five fields after it repeat those of the chosen candidate.

    `enough` says whether the count in the input meets the goal, if that was to be checked.
    """

    sentence: str
    pool: str | None
    count: int | None
    cost_per_hour: float | None
    minimum: Minimum | None
    limit: str | None
    one_fewer: PlanTrial | None
    enough: bool | None
    goal: list[str]
    survive: Survive | None
    candidates: list[PlanCandidate]
    warnings: list[str]
