"""A plan's answer. `run` is the id of a run on a server, and otherwise `None`."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from simulation.model.caveats import Caveats

Minimum = Literal["proven", "local"]
Survive = Literal["node", "zone"]
Budget = Literal["met", "broken"]


class PlanTrial(TypedDict):
    """One run. `case` is what it loses, if anything. `passed` is `None` until it has finished.

    An outage that passed has no `run`, and may have no figures.
    """

    count: int
    case: str | None
    run: int | None
    passed: bool | None
    failures: list[str]
    cost: float | None
    wait_p95_seconds: float | None
    pending: int | None
    lost: int | None


class SetAside(TypedDict):
    """So many `pods` of a workload are missing, and no count would bring them back.

    `case` is the outage in which it does worst, or `None` if it needs no outage. `budget` is `None`
    if no PodDisruptionBudget covers it.
    """

    object: str
    pods: int
    case: str | None
    run: int | None
    budget: Budget | None
    text: str


class SizedReplicas(TypedDict):
    """The most `replicas` that a workload had, and the most that its autoscaler allows."""

    workload: str
    replicas: int
    max_replicas: int | None


class RuledOut(TypedDict):
    """An instance type that was not sized in full, and why it cannot be the cheapest."""

    instance_type: str
    text: str


class PlanCandidate(TypedDict):
    """`cost_per_hour` is that of the whole cluster with `count` nodes in this pool, less the
    `unpriced_nodes`, which are counted by pool. What release 0.1.0 stored lacks the last fields."""

    pool: str
    sentence: str
    count: int | None
    cost_per_hour: float | None
    lower_bound: int | None
    minimum: Minimum | None
    limit: str | None
    one_fewer: PlanTrial | None
    trials: list[PlanTrial]
    set_aside: NotRequired[list[SetAside]]
    unpriced_nodes: NotRequired[dict[str, int]]
    instance_type: NotRequired[str | None]


def name_of(candidate: PlanCandidate) -> str:
    """Where a plan chooses a type, its candidates are all of one pool."""
    return candidate.get("instance_type") or candidate["pool"]


class Plan(Caveats):
    """`pool`, the five fields after it and `set_aside` repeat those of the chosen candidate.

    `enough` says whether the count in the input meets the goal, if that was to be checked.
    `count_at_max_replicas` is known if an autoscaler could go higher, and that was quick to try.
    `replaces` has the pools that were emptied to make way for the candidates.
    `instance_type` is set, and the others are candidates or `ruled_out`, if a type was chosen.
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
    set_aside: NotRequired[list[SetAside]]
    replicas: NotRequired[list[SizedReplicas]]
    count_at_max_replicas: NotRequired[int | None]
    replaces: NotRequired[list[str]]
    instance_type: NotRequired[str | None]
    ruled_out: NotRequired[list[RuledOut]]
