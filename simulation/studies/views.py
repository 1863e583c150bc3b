"""The answers of studies, as the command line prints them and the API serves them.

`run` is the id of a run on a server, and `None` on the command line.
"""

from typing import Literal

# pydantic does not accept typing.TypedDict before Python 3.12.
from typing_extensions import TypedDict

Unit = Literal["count", "seconds", "fraction", "money"]
# "noise": the interval includes zero. "unknown": one seed, so there is no interval.
Verdict = Literal["better", "worse", "higher", "lower", "same", "noise", "unknown"]
Minimum = Literal["proven", "local"]
Survive = Literal["node", "zone"]


class ComparedMetric(TypedDict):
    path: str
    title: str
    unit: Unit
    lower_is_better: bool | None


class PairedDifference(TypedDict):
    """This variant minus the baseline, seed by seed. `relative` is a share of the baseline."""

    mean: float
    low: float | None
    high: float | None
    relative: float | None
    verdict: Verdict


class MetricEstimate(TypedDict):
    """`low` and `high` bound the mean with 95% confidence. `values` has one figure per seed."""

    mean: float | None
    low: float | None
    high: float | None
    values: list[float | None]
    difference: PairedDifference | None


class VariantRun(TypedDict):
    seed: int | None
    run: int | None
    finished: bool


class ComparedVariant(TypedDict):
    name: str
    choices: dict[str, str]
    sentence: str
    runs: list[VariantRun]
    metrics: dict[str, MetricEstimate]
    failed_expectations: list[str]


class InputDifference(TypedDict):
    """`values` has one for each variant: `None` where it lacks the field or the object."""

    object: str
    field: str
    values: list[str | None]


class Comparison(TypedDict):
    """The first variant is the baseline."""

    sentence: str
    seeds: int
    horizon_seconds: float | None
    metrics: list[ComparedMetric]
    variants: list[ComparedVariant]
    warnings: list[str]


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


class Plan(TypedDict):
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


class Headroom(TypedDict):
    """`more` replicas fit beside the `replicas` that there are. `limit` stops the next one."""

    sentence: str
    workload: str
    replicas: int | None
    more: int | None
    at_seconds: float | None
    limit: str | None
    run: int | None
    warnings: list[str]
